/* Refuses the fields of a compiled model that ask for what is not simulated, and warns of fields
 * that are not known. */
#include <string.h>

#include "host/formats/compiled/passes.h"

/* A Refusal names a feature that is in use wherever its field is not at the value `unused`. */
typedef struct Refusal {
    const char *field, *names; /* The second field has the addresses of the objects' names. */
    const char *feature;
    int unused;
} Refusal;

static const Refusal REFUSALS[] = {
    {"flex_dim", "name_flexadr", "a compiled soft body, which must be loaded from its MJCF file,",
     0},
    {"body_plugin", "name_bodyadr", "the plugin of a body", -1},
    {"geom_plugin", "name_geomadr", "the plugin of a geom", -1},
    {"actuator_plugin", "name_actuatoradr", "the plugin of an actuator", -1},
    {"jnt_actgravcomp", "name_jntadr", "actuatorgravcomp of a joint", 0},
    {"jnt_stiffnesspoly", "name_jntadr", "polynomial stiffness of a joint", 0},
    {"jnt_springyield", "name_jntadr", "springyield of a joint", 0},
    {"dof_dampingpoly", NULL, "polynomial damping of a joint", 0},
    {"tendon_stiffnesspoly", "name_tendonadr", "polynomial stiffness of a tendon", 0},
    {"tendon_dampingpoly", "name_tendonadr", "polynomial damping of a tendon", 0},
    {"tendon_springyield", "name_tendonadr", "springyield of a tendon", 0},
    {"tendon_armature", "name_tendonadr", "armature of a tendon", 0},
    {"tendon_actfrclimited", "name_tendonadr", "actuatorfrcrange of a tendon", 0},
    {"wrap_capstan", NULL, "capstan friction of a tendon", 0},
    {"actuator_delay", "name_actuatoradr", "delay of an actuator", 0},
    {"actuator_damping", "name_actuatoradr", "damping of an actuator", 0},
    {"actuator_dampingpoly", "name_actuatoradr", "damping of an actuator", 0},
    {"actuator_armature", "name_actuatoradr", "armature of an actuator", 0},
    {"sensor_delay", "name_sensoradr", "delay of a sensor", 0},
    {"sensor_interval", "name_sensoradr", "interval of a sensor", 0},
    {"opt.fricmix", NULL, "the option fricmix", 0},
};

/* Returns the first element that is not `unused`, or NONE. */
static int first_used(const stx_named_array *array, int unused) {
    for (size_t i = 0; i < array->count; i++)
        if (element_of(array, i) != unused)
            return (int)i;
    return NONE;
}

static void refuse_field(const Compiled *c, const Refusal *refusal) {
    int length = field_length(c, refusal->field);
    int used = length
                   ? first_used(&c->arrays[name_find(&c->by_name, refusal->field)], refusal->unused)
                   : NONE;
    if (used == NONE)
        return;
    int64_t objects = refusal->names ? field_length(c, refusal->names) : 0;
    const char *name = objects ? label_at(c, refusal->names, used * objects / length).name : "";
    COMPILED_UNSUPPORTED(c, "%s%s%s%s: %s", refusal->field, *name ? " of '" : "", name,
                         *name ? "'" : "", refusal->feature);
}

void refuse_unsupported_fields(const Compiled *c) {
    enum { OVERRIDE = 1, SLEEP = 16, IPC = 64, STARTS_ASLEEP = 5 };
    for (int i = 0; i < LENGTH(REFUSALS); i++)
        refuse_field(c, &REFUSALS[i]);
    int flags = integer_at(c, "opt.enableflags", 0);
    if (flags & (OVERRIDE | IPC))
        COMPILED_UNSUPPORTED(c, "the flag %s", flags & OVERRIDE ? "override" : "ipc");
    FOR_ROWS(tree, c, "tree_sleep_policy") {
        if (flags & SLEEP && integer_at(c, "tree_sleep_policy", tree) == STARTS_ASLEEP)
            COMPILED_UNSUPPORTED(c, "sleep=\"init\" of a body");
    }
}

/* A field with one of these beginnings is drawn, is derived from others, or is read when needed. */
static const char *const HARMLESS_FAMILIES[] = {
    "B_",      "D_",          "M_",       "map",      "bvh_",  "oct_",   "cam_",     "light_",
    "mat_",    "mesh_",       "hfield_",  "tex_",     "skin_", "name",   "numeric_", "text_",
    "tuple_",  "tree_",       "ten_J_",   "flex",     "efm",   "plugin", "cap_",     "opt.o_",
    "opt.ls_", "opt.noslip_", "opt.ccd_", "opt.sdf_", "vis.",  "stat."};

/* The same holds for these fields of any kind of object. They include what tunes MuJoCo's solver.
 */
static const char HARMLESS_MEMBERS[] =
    "user group rgba matid castshadow width sameframe simple simplenum invweight0 length0 length "
    "acc0 M0 Madr aabb rbound "
    "bvhadr bvhnum dofadr dofnum geomadr geomnum jntadr jntnum qposadr jntid parentid rootid "
    "weldid treeid treenum "
    "actuatorid subtreemass signature actadr actnum ctrladr ctrlnum outadr outnum history "
    "historyadr plasticadr "
    "capadr capnum slipadr datatype needstage noise cranklength tensionref solmix solref_fri "
    "solimp_fri solreffriction";
static const char HARMLESS_FIELDS[] =
    "body_quat body_iquat body_contype body_conaffinity body_margin dof_bodyid dof_solref "
    "dof_solimp "
    "site_dataid "
    "sensor_adr sensor_plugin "
    "sensor_intprm sensor_dim sensor_objid sensor_objtype sensor_refid sensor_reftype eq_objtype "
    "actuator_trnid actuator_ctrlspec geom_dataid tendon_type "
    "tendon_actfrcrange wrap_prm opt.iterations opt.tolerance opt.solver opt.jacobian "
    "opt.sleep_tolerance opt.disableactuator";

static bool is_harmless(const char *field) {
    for (int i = 0; i < LENGTH(HARMLESS_FAMILIES); i++)
        if (strncmp(field, HARMLESS_FAMILIES[i], strlen(HARMLESS_FAMILIES[i])) == 0)
            return true;
    const char *member = strchr(field, '_');
    return word_index(HARMLESS_FIELDS, field) >= 0 ||
           (member && word_index(HARMLESS_MEMBERS, member + 1) >= 0);
}

/* MuJoCo's fields are at 0 or at -1 while their feature is not in use. */
void warn_of_unknown_fields(const Compiled *c) {
    for (const stx_named_array *a = c->arrays; a < c->arrays + c->count; a++)
        if (!c->was_read[a - c->arrays] && !is_harmless(a->name) && first_used(a, 0) != NONE &&
            first_used(a, -1) != NONE)
            model_note(c->r->model, STX_NOTE_WARNING, c->r->model->source,
                       "the field %s is not known, and has no effect", a->name);
}
