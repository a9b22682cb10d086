/* Reads how an actuator's force is found: from <general>, or from one of its shorthands. As in
 * MuJoCo, a shorthand sets the whole law, and takes its parameters only from a default that is the
 * same shorthand or <general>. */
#include "host/formats/mjcf/defaults.h"
#include "host/support/dense.h"

/* Reads a type of gain, bias or dynamics. An unsupported type marks the spec, and gives 0. */
static int read_kind(Reader *r, const XmlNode *node, const char *name, const char *choices,
                     int otherwise, LawSpec *spec) {
    const char *value = xml_attribute(node, name);
    if (!value || word_index("dcmotor so3 user", value) < 0)
        return read_choice(r, node, name, choices, otherwise);
    spec->unsupported = value;
    return 0;
}

/* Reads a PID controller's inputs. Other actuators may say what their control is, to no effect. */
static void read_inputs(Reader *r, const XmlNode *node, ActuatorLaw *law) {
    static const char *const NAMES[PID_INPUTS] = {"pos", "vel", "ff"};
    const char *given = xml_attribute(node, "input");
    int words = count_numbers(node, "input"), count = 0;
    if (law->gain_type != GAIN_PID) {
        law->inputs = 0;
        return;
    }
    if (given)
        law->inputs = 0;
    for (int input = 0; words && input < PID_INPUTS; input++) {
        if (word_index(given, NAMES[input]) == count) {
            law->inputs |= 1 << input;
            count++;
        }
    }
    if (count != words)
        reader_fail(r, node->source, "input of <%s> takes some of pos, vel and ff, in that order",
                    node->tag);
    if (!law->inputs)
        law->inputs = 1 << INPUT_POSITION | 1 << INPUT_VELOCITY;
}

static void apply_general(Reader *r, const XmlNode *node, LawSpec *spec) {
    ActuatorLaw *law = &spec->law;
    law->gain_type = (GainType)read_kind(
        r, node, "gaintype", "fixed affine muscle dcmotor so3 pid user", (int)law->gain_type, spec);
    law->bias_type = (BiasType)read_kind(r, node, "biastype", "none affine muscle dcmotor so3 user",
                                         (int)law->bias_type, spec);
    law->dynamics = (Dynamics)read_kind(
        r, node, "dyntype", "none integrator filter filterexact muscle dcmotor pid user",
        (int)law->dynamics, spec);
    read_numbers(r, node, "gainprm", law->gain, 1, GAIN_BIAS_NUMBERS);
    read_numbers(r, node, "biasprm", law->bias, 1, GAIN_BIAS_NUMBERS);
    read_numbers(r, node, "dynprm", law->rates, 1, GAIN_BIAS_NUMBERS);
    read_bool(r, node, "actearly", &law->acts_early);
}

/* Sets the bias of a servo. A positive bias[2] is a damping ratio. */
static void read_feedback(Reader *r, const XmlNode *node, double stiffness, double damping,
                          ActuatorLaw *law) {
    double value = 0;
    read_number(r, node, "kp", &stiffness);
    law->bias_type = BIAS_AFFINE;
    store3(law->bias, v3(0, -stiffness, damping));
    if (read_nonnegative(r, node, "kv", &value))
        law->bias[2] = -value;
    if (read_nonnegative(r, node, "dampratio", &law->bias[2]) && value > 0)
        reader_fail(r, node->source, "<%s> has both kv and dampratio", node->tag);
}

static void read_servo(Reader *r, const XmlNode *node, const ActuatorLaw *base, ActuatorLaw *law) {
    read_feedback(r, node, base->gain[0], base->bias[2], law);
    law->gain[0] = -law->bias[1];
    double time = base->dynamics == DYNAMICS_EXACT_FILTER ? base->rates[0] : 0;
    if (read_nonnegative(r, node, "timeconst", &time) || time > 0)
        law->rates[0] = time;
    law->dynamics = xml_is(node, "intvelocity") ? DYNAMICS_INTEGRATOR
                    : time > 0                  ? DYNAMICS_EXACT_FILTER
                                                : DYNAMICS_NONE;
}

static void read_pid(Reader *r, const XmlNode *node, const ActuatorLaw *base, ActuatorLaw *law) {
    *law = base->gain_type == GAIN_PID
               ? *base
               : (ActuatorLaw){.gain_type = GAIN_PID, .bias = {0, -base->gain[0], base->bias[2]}};
    read_feedback(r, node, -law->bias[1], law->bias[2], law);
    read_nonnegative(r, node, "ki", &law->gain[0]);
    read_nonnegative(r, node, "imax", &law->rates[0]);
    read_nonnegative(r, node, "slewmax", &law->rates[1]);
    law->dynamics = law->gain[0] > 0 || law->rates[1] > 0 ? DYNAMICS_PID : DYNAMICS_NONE;
}

static void read_cylinder(Reader *r, const XmlNode *node, const ActuatorLaw *base,
                          ActuatorLaw *law) {
    double diameter = 0;
    *law = (ActuatorLaw){DYNAMICS_FILTER, GAIN_FIXED, BIAS_AFFINE, .rates = {base->rates[0]},
                         .gain = {base->gain[0]}};
    store3(law->bias, load3(base->bias));
    read_number(r, node, "area", &law->gain[0]);
    if (read_nonnegative(r, node, "diameter", &diameter))
        law->gain[0] = PI / 4 * square(diameter);
    read_numbers(r, node, "bias", law->bias, 3, 3);
    read_nonnegative(r, node, "timeconst", &law->rates[0]);
}

static void read_muscle(Reader *r, const XmlNode *node, const ActuatorLaw *base, ActuatorLaw *law) {
    static const char *const NAMES[] = {"force", "scale", "lmin", "lmax", "vmax", "fpmax", "fvmax"};
    *law = (ActuatorLaw){DYNAMICS_MUSCLE, GAIN_MUSCLE, BIAS_MUSCLE, .rates = {0.01, 0.04},
                         .gain = {0.75, 1.05, -1, 200, 0.5, 1.6, 1.5, 1.3, 1.2}};
    if (base->dynamics == DYNAMICS_MUSCLE)
        dense_copy(law->rates, base->rates, GAIN_BIAS_NUMBERS);
    if (base->gain_type == GAIN_MUSCLE)
        dense_copy(law->gain, base->gain, GAIN_BIAS_NUMBERS);
    read_numbers(r, node, "timeconst", law->rates, 2, 2);
    read_nonnegative(r, node, "tausmooth", &law->rates[2]);
    read_numbers(r, node, "range", law->gain, 2, 2);
    for (int k = 0; k < LENGTH(NAMES); k++)
        read_number(r, node, NAMES[k], &law->gain[2 + k]);
    dense_copy(law->bias, law->gain, GAIN_BIAS_NUMBERS);
}

static ActuatorLaw read_shorthand(Reader *r, const XmlNode *node, const ActuatorLaw *base) {
    ActuatorLaw law = default_law();
    double gain = xml_is(node, "damper") ? -base->gain[2] : base->gain[0];
    if (xml_is(node, "velocity")) {
        read_number(r, node, "kv", &gain);
        law = (ActuatorLaw){
            .bias_type = BIAS_AFFINE, .rates = {1}, .gain = {gain}, .bias = {0, 0, -gain}};
    } else if (xml_is(node, "damper")) {
        read_nonnegative(r, node, "kv", &gain);
        law = (ActuatorLaw){.gain_type = GAIN_AFFINE, .rates = {1}, .gain = {0, 0, -gain}};
    } else if (xml_is(node, "adhesion")) {
        read_nonnegative(r, node, "gain", &gain);
        law.gain[0] = gain;
    } else if (xml_is(node, "cylinder")) {
        read_cylinder(r, node, base, &law);
    } else if (xml_is(node, "muscle")) {
        read_muscle(r, node, base, &law);
    } else if (xml_is(node, "pid")) {
        read_pid(r, node, base, &law);
    } else if (xml_is(node, "position") || xml_is(node, "intvelocity")) {
        read_servo(r, node, base, &law);
    }
    return law;
}

/* Makes a default's law the one that its shorthand inherits, or all of them if it is <general>. */
static void hand_down(Reader *r, const XmlNode *node, ActuatorSpec *spec) {
    LawSpec *kept = ARENA_ARRAY(r->scratch, LawSpec, 1);
    if (!reader_allocated(r, kept))
        return;
    *kept = spec->latest;
    for (int k = 0; k < SHORTHAND_COUNT; k++)
        if (xml_is(node, "general") || k == word_index(SHORTHANDS, node->tag))
            spec->inherited[k] = kept;
}

void apply_law(Reader *r, const XmlNode *node, ActuatorSpec *spec) {
    int shorthand = word_index(SHORTHANDS, node->tag);
    if (xml_is(node, "general")) {
        apply_general(r, node, &spec->latest);
    } else if (shorthand < 0) {
        spec->latest.unsupported = node->tag;
    } else {
        LawSpec base = spec->inherited[shorthand] ? *spec->inherited[shorthand]
                                                  : (LawSpec){.law = default_law()};
        spec->latest = (LawSpec){read_shorthand(r, node, &base.law), NULL, base.inherited_range};
    }
    read_inputs(r, node, &spec->latest.law);
    read_nonnegative(r, node, "inheritrange", &spec->latest.inherited_range);
    if (xml_is(node->parent, "default"))
        hand_down(r, node, spec);
}
