/* Reads the tendons, equalities and actuators of a compiled model. */
#include <limits.h>

#include "host/formats/compiled/passes.h"
#include "host/model/checks.h"
#include "host/model/frames.h"

enum { WRAP_JOINT = 1, WRAP_PULLEY, WRAP_SITE, WRAP_SPHERE, WRAP_CYLINDER, WRAP_SPOOL };

static int scalar_joint_at(const Compiled *c, const char *field, int64_t index) {
    int joint = object_at(c, field, index, STX_JOINT);
    if (reader_ok(c->r) && joint_dofs(c->r->model->joints[joint].type) != 1)
        COMPILED_FAIL(c, "element %lld of %s must be a hinge or a slide", (long long)index, field);
    return joint;
}

/* Reads an obstacle into the wrap of the site that follows it. */
static void convert_obstacle(const Compiled *c, int w, const char *tendon, ModelWrap *next) {
    const stx_model *model = c->r->model;
    if (integer_at(c, "wrap_type", w) == WRAP_SPOOL || next->obstacle != NONE) {
        COMPILED_UNSUPPORTED(c, "tendon '%s': %s", tendon,
                             next->obstacle == NONE ? "a spool"
                                                    : "a chain of geoms with no site between them");
        return;
    }
    next->obstacle = object_at(c, "wrap_objid", w, STX_GEOM);
    next->side_site = index_at(c, "wrap_prm", w, NONE, model->count.objects[STX_SITE]);
    if (reader_ok(c->r) && obstacle_fault(&model->geoms[next->obstacle]))
        COMPILED_FAIL(c, "tendon '%s': %s", tendon, obstacle_fault(&model->geoms[next->obstacle]));
}

static void convert_path(const Compiled *c, Range wraps, const char *tendon) {
    stx_model *model = c->r->model;
    double divisor = 1;
    int sites = 0;
    bool is_valid = true;
    ModelWrap wrap = plain_wrap(NONE, 0);
    for (int w = wraps.first; w < wraps.end && is_valid; w++) {
        int type = index_at(c, "wrap_type", w, WRAP_PULLEY, WRAP_SPOOL + 1);
        if (type == WRAP_SITE) {
            wrap.target = object_at(c, "wrap_objid", w, STX_SITE);
            wrap.gear = 1 / divisor;
            wrap.starts_branch = sites++ == 0;
            model->wraps[model->count.wraps++] = wrap;
            wrap = plain_wrap(NONE, 0);
        } else if (type == WRAP_PULLEY) {
            divisor = number_at(c, "wrap_prm", w);
            is_valid = divisor > 0 && sites != 1 && wrap.obstacle == NONE;
            sites = 0;
        } else {
            is_valid = sites > 0;
            convert_obstacle(c, w, tendon, &wrap);
        }
    }
    if (!is_valid || sites < 2 || wrap.obstacle != NONE)
        COMPILED_FAIL(c,
                      "each branch of tendon '%s' needs a positive divisor, and a site at each end",
                      tendon);
}

void convert_tendons(const Compiled *c) {
    stx_model *model = c->r->model;
    Range wraps = {0, 0};
    FOR_ROWS(t, c, "tendon_adr") {
        wraps.first = index_at(c, "tendon_adr", t, wraps.end, wraps.end + 1);
        wraps.end = wraps.first +
                    index_at(c, "tendon_num", t, 1, field_length(c, "wrap_type") - wraps.first + 1);
        ModelTendon tendon = {.label = label_at(c, "name_tendonadr", t),
                              .spatial = integer_at(c, "wrap_type", wraps.first) != WRAP_JOINT,
                              .wraps.first = model->count.wraps,
                              .limit = bounds_at(c, "tendon_", t),
                              .margin = number_at(c, "tendon_margin", t),
                              .stiffness = number_at(c, "tendon_stiffness", t),
                              .damping = nonnegative_at(c, "tendon_damping", t),
                              .friction = nonnegative_at(c, "tendon_frictionloss", t),
                              .softness = softness_at(c, "tendon", "_lim", t)};
        read_field_row(c, "tendon_lengthspring", t, 2, tendon.spring_length_range);
        if (tendon.spatial && reader_ok(c->r))
            convert_path(c, wraps, tendon.label.name);
        for (int w = wraps.first; !tendon.spatial && w < wraps.end && reader_ok(c->r); w++)
            model->wraps[model->count.wraps++] =
                plain_wrap(scalar_joint_at(c, "wrap_objid", w), number_at(c, "wrap_prm", w));
        tendon.wraps.end = model->count.wraps;
        add_object(c, STX_TENDON, &tendon);
    }
}

/* An equality has at least this many numbers in eq_data. */
enum { EQUALITY_NUMBERS = 11 };

/* A connect's data are its anchor in each body. A weld's are its anchor in the second body, its
 * frame in the first, and its torque scale. */
static void convert_frames(const Compiled *c, int e, const double *data, ModelEquality *equality) {
    bool is_weld = equality->type == EQUALITY_WELD;
    equality->by_sites = integer_at(c, "eq_objtype", e) == MJ_SITE;
    equality->torque_scale = is_weld ? data[10] : 1;
    equality->rotates_freely = !is_weld || equality->torque_scale == 0;
    equality->target[0] = object_at(c, "eq_obj1id", e, equality->by_sites ? STX_SITE : STX_BODY);
    equality->target[1] = object_at(c, "eq_obj2id", e, equality->by_sites ? STX_SITE : STX_BODY);
    if (equality->by_sites || !reader_ok(c->r))
        return;
    equality->frame[is_weld].position = load3(data);
    equality->frame[!is_weld] = is_weld && quat_squared_norm(load_quat(data + 6)) > 0
                                    ? make_pose(zero3(), load_quat(data + 6))
                                    : coincident_frame(c->r->model, equality, is_weld);
    equality->frame[!is_weld].position = load3(data + 3);
}

static void convert_coupling(const Compiled *c, int e, const double *data,
                             ModelEquality *equality) {
    static const char *const FIELDS[] = {"eq_obj1id", "eq_obj2id"};
    for (int k = 0; k < LENGTH(equality->polynomial); k++)
        equality->polynomial[k] = data[k];
    for (int k = 0; k < 2 && (k == 0 || integer_at(c, FIELDS[k], e) != NONE); k++)
        equality->target[k] = equality->type == EQUALITY_TENDON
                                  ? object_at(c, FIELDS[k], e, STX_TENDON)
                                  : scalar_joint_at(c, FIELDS[k], e);
}

void convert_equalities(const Compiled *c) {
    FOR_ROWS(e, c, "eq_type") {
        int64_t width = field_length(c, "eq_data") / field_length(c, "eq_type");
        double data[EQUALITY_NUMBERS];
        for (int k = 0; k < EQUALITY_NUMBERS; k++)
            data[k] = number_at(c, "eq_data", e * width + k);
        int type = index_at(c, "eq_type", e, 0, INT_MAX);
        ModelEquality equality = {.label = label_at(c, "name_eqadr", e),
                                  .type = (EqualityType)type,
                                  .target = {NONE, NONE},
                                  .active = number_at(c, "eq_active0", e) != 0,
                                  .frame = {identity_pose(), identity_pose()},
                                  .polynomial = {0, 1},
                                  .torque_scale = 1,
                                  .softness = softness_at(c, "eq", "", e)};
        if (type > EQUALITY_TENDON) {
            COMPILED_UNSUPPORTED(c, "equality '%s': an equality of a flex or of a distance",
                                 equality.label.name);
            continue;
        }
        (equality_joins_bodies(equality.type) ? convert_frames : convert_coupling)(c, e, data,
                                                                                   &equality);
        if (equality.target[0] == equality.target[1])
            COMPILED_FAIL(c, "equality %d names the same thing twice", e);
        add_object(c, STX_EQUALITY, &equality);
    }
}

/* Returns the feature of an actuator's law that is not supported, or NULL. */
static const char *convert_law(const Compiled *c, int a, ActuatorLaw *law) {
    enum {
        DC_DYNAMICS = 5,
        USER_DYNAMICS = 7,
        DC_MOTOR = 3,
        ORIENTATION = 4,
        USER_BIAS = 5,
        USER_GAIN = 6
    };
    int dynamics = index_at(c, "actuator_dyntype", a, 0, USER_DYNAMICS + 1),
        gain = index_at(c, "actuator_gaintype", a, 0, USER_GAIN + 1),
        bias = index_at(c, "actuator_biastype", a, 0, USER_BIAS + 1);
    read_field_row(c, "actuator_dynprm", a, GAIN_BIAS_NUMBERS, law->rates);
    read_field_row(c, "actuator_gainprm", a, GAIN_BIAS_NUMBERS, law->gain);
    read_field_row(c, "actuator_biasprm", a, GAIN_BIAS_NUMBERS, law->bias);
    law->acts_early = number_at(c, "actuator_actearly", a) != 0;
    if (dynamics == DC_DYNAMICS || gain == DC_MOTOR || bias == DC_MOTOR)
        return "a dcmotor";
    if (gain == ORIENTATION || bias == ORIENTATION)
        return "an orientation actuator";
    if (dynamics == USER_DYNAMICS || gain == USER_GAIN || bias == USER_BIAS)
        return "a user's callback";
    law->dynamics = (Dynamics)dynamics;
    law->gain_type = (GainType)gain;
    law->bias_type = (BiasType)bias;
    law->inputs = gain == GAIN_PID ? index_at(c, "actuator_ctrlspec", a, 1, 1 << PID_INPUTS) : 0;
    return NULL;
}

/* Returns the feature of an actuator's transmission that is not supported, or NULL. */
static const char *convert_transmission(const Compiled *c, int a, ModelActuator *actuator) {
    enum { IN_PARENT = 1, SLIDER_CRANK = 2, ORIENTATION = 6 };
    static const stx_object TARGETS[] = {STX_JOINT, STX_JOINT, [TRANSMISSION_TENDON] = STX_TENDON,
                                         STX_SITE, STX_BODY};
    int type = index_at(c, "actuator_trntype", a, 0, ORIENTATION + 1);
    if (type == SLIDER_CRANK || type == ORIENTATION)
        return type == SLIDER_CRANK ? "a slider-crank" : "an orientation actuator";
    actuator->transmission = type == IN_PARENT ? TRANSMISSION_JOINT : (TransmissionType)type;
    actuator->target[0] = object_at(c, "actuator_trnid", 2LL * a, TARGETS[type]);
    if (type == TRANSMISSION_SITE)
        actuator->target[1] =
            index_at(c, "actuator_trnid", 2LL * a + 1, NONE, c->r->model->count.objects[STX_SITE]);
    bool turns_gear = type == IN_PARENT && reader_ok(c->r) &&
                      joint_dofs(c->r->model->joints[actuator->target[0]].type) > 1;
    return turns_gear ? "jointinparent on a ball or free joint" : NULL;
}

/* An actuator that was skipped keeps a place in ctrl, and does nothing. */
void convert_actuators(const Compiled *c) {
    int disabled = integer_at(c, "opt.disableactuator", 0);
    FOR_ROWS(a, c, "actuator_trntype") {
        int group = integer_at(c, "actuator_group", a);
        int output = field_length(c, "actuator_outadr") ? integer_at(c, "actuator_outadr", a) : a;
        int control =
            field_length(c, "actuator_ctrladr") ? integer_at(c, "actuator_ctrladr", a) : a;
        ModelActuator actuator = {.label = label_at(c, "name_actuatoradr", a),
                                  .target = {NONE, NONE},
                                  .force = bounds_at(c, "actuator_force", a),
                                  .activation = bounds_at(c, "actuator_act", a),
                                  .unit_acceleration = nonnegative_at(c, "actuator_acc0", output)};
        read_field_row(c, "actuator_gear", output, LENGTH(actuator.gear), actuator.gear);
        read_field_row(c, "actuator_lengthrange", output, 2, actuator.length_range);
        const char *law = convert_law(c, a, &actuator.law),
                   *transmission = convert_transmission(c, a, &actuator);
        if (law || transmission)
            COMPILED_UNSUPPORTED(c, "actuator '%s': %s", actuator.label.name,
                                 law ? law : transmission);
        if (law_fault(&actuator.law))
            COMPILED_FAIL(c, "actuator '%s': %s", actuator.label.name, law_fault(&actuator.law));
        bool is_plugin =
            field_length(c, "actuator_plugin") && integer_at(c, "actuator_plugin", a) >= 0;
        actuator.disabled =
            law || transmission || is_plugin || (group >= 0 && group < 31 && disabled >> group & 1);
        for (int k = 0; k < count_controls(&actuator.law); k++)
            actuator.ctrl[k] = bounds_at(c, "actuator_ctrl", (int64_t)control + k);
        add_object(c, STX_ACTUATOR, &actuator);
    }
}
