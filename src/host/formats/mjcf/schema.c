/* Every element and attribute of MJCF, by what it means here. */
#include <stdlib.h>
#include <string.h>

#include "host/formats/mjcf/sections.h"

typedef enum Effect {
    SIMULATED,
    INERT,      /* no effect on physics, and nothing inside it is looked at */
    UNSUPPORTED /* changes the physics, and is not built */
} Effect;

/* Lists are separated by spaces. */
typedef struct Rule {
    const char *tags, *parents;
    Effect effect;
    const char *simulated, *inert;
    const char *steering;    /* inert too, and noted: they tune MuJoCo's own solver */
    const char *unsupported; /* unless their value is zero, "false" or the like */
} Rule;

#define ORIENTATION " quat axisangle euler xyaxes zaxis"
#define BODIES "worldbody body"
#define ACTUATOR                                                                                   \
    "name class group joint jointinparent gear ctrllimited ctrlrange forcelimited forcerange"
#define ACTUATOR_INERT "user lengthrange cranklength nsample interp"
#define ACTUATOR_UNSUPPORTED "tendon site refsite cranksite slidersite armature damping delay"
#define SWITCH_NAME(name) #name " "

static const Rule RULES[] = {
    {"mujoco", "", SIMULATED, .inert = "model"},
    {"worldbody asset contact actuator keyframe custom equality tendon deformable", "mujoco",
     .effect = SIMULATED},
    {"size statistic visual extension sensor", "mujoco", .effect = INERT},
    {"compiler", "mujoco", SIMULATED,
     .simulated = "angle eulerseq autolimits inertiafromgeom inertiagrouprange balanceinertia "
                  "boundmass boundinertia settotalmass coordinate",
     .inert = "assetdir meshdir texturedir strippath discardvisual fusestatic saveinertial "
              "usethread fitaabb conflict",
     .unsupported = "alignfree"},
    {"lengthrange", "compiler", .effect = INERT},
    {"option", "mujoco", SIMULATED, .simulated = "timestep gravity actuatorgroupdisable",
     .inert = "magnetic wind apirate o_margin o_friction o_solref o_solimp",
     .steering = "integrator solver cone jacobian impratio iterations tolerance ls_iterations "
                 "ls_tolerance noslip_iterations noslip_tolerance ccd_iterations ccd_tolerance "
                 "sdf_iterations sdf_initpoints sleep_tolerance",
     .unsupported = "density viscosity"},
    {"flag", "option", SIMULATED, .simulated = MODEL_SWITCHES(SWITCH_NAME) "passive",
     .inert = "equality sensor energy fwdinv invdiscrete",
     .steering = "warmstart refsafe midphase eulerdamp autoreset nativeccd multiccd island sleep "
                 "diagexact",
     .unsupported = "override"},
    {"default", "mujoco default", SIMULATED, .simulated = "class"},
    {"mesh material site camera light equality tendon", "default", .effect = INERT},
    {"mesh hfield skin texture material model", "asset", .effect = INERT},

    {"body", BODIES, SIMULATED, .simulated = "name childclass pos" ORIENTATION, .inert = "user",
     .steering = "simple sleep", .unsupported = "mocap gravcomp"},
    {"inertial", "body", SIMULATED, .simulated = "pos mass diaginertia fullinertia" ORIENTATION},
    {"joint", "body default", SIMULATED,
     .simulated = "name class type pos axis limited range margin ref springref stiffness damping "
                  "armature frictionloss actuatorfrclimited actuatorfrcrange",
     .inert = "group user actuatorgravcomp",
     .steering = "solreflimit solimplimit solreffriction solimpfriction",
     .unsupported = "springdamper"},
    {"freejoint", "body", SIMULATED, .simulated = "name", .inert = "group", .unsupported = "align"},
    {"geom", BODIES " default", SIMULATED,
     .simulated = "name class type size pos fromto mass density group contype conaffinity condim "
                  "priority friction margin mesh" ORIENTATION,
     .inert = "material rgba user hfield fitscale fluidshape fluidcoef",
     .steering = "solref solimp solmix gap", .unsupported = "shellinertia adhesion surfacevel"},
    {"site camera light", BODIES, .effect = INERT},
    {"frame replicate attach composite flexcomp plugin", BODIES, .effect = UNSUPPORTED},
    {"plugin", "geom", .effect = UNSUPPORTED},

    {"pair", "contact default", SIMULATED, .simulated = "class geom1 geom2 condim friction margin",
     .inert = "name", .steering = "solref solreffriction solimp gap", .unsupported = "adhesion"},
    {"exclude", "contact", SIMULATED, .simulated = "body1 body2", .inert = "name"},
    {"connect weld joint tendon flex flexvert flexstrain", "equality", .effect = UNSUPPORTED},
    {"fixed spatial", "tendon", .effect = UNSUPPORTED},
    {"flex", "deformable", .effect = UNSUPPORTED},
    {"skin", "deformable", .effect = INERT},

    {"motor", "actuator default", SIMULATED, .simulated = ACTUATOR, .inert = ACTUATOR_INERT,
     .unsupported = ACTUATOR_UNSUPPORTED},
    {"position", "actuator default", SIMULATED, .simulated = ACTUATOR " kp kv",
     .inert = ACTUATOR_INERT,
     .unsupported = ACTUATOR_UNSUPPORTED " dampratio timeconst inheritrange"},
    {"velocity", "actuator default", SIMULATED, .simulated = ACTUATOR " kv",
     .inert = ACTUATOR_INERT, .unsupported = ACTUATOR_UNSUPPORTED},
    {"general", "actuator default", SIMULATED,
     .simulated = ACTUATOR " gaintype gainprm biastype biasprm",
     .inert = ACTUATOR_INERT " dynprm actdim actearly actlimited actrange",
     .unsupported = ACTUATOR_UNSUPPORTED " body dyntype input ffrange velrange"},
    {"intvelocity orientation pid damper cylinder muscle adhesion dcmotor plugin",
     "actuator default", .effect = UNSUPPORTED},

    {"numeric", "custom", SIMULATED, .simulated = "name data", .inert = "size"},
    {"text", "custom", SIMULATED, .simulated = "name data"},
    {"tuple", "custom", .effect = INERT},
    {"key", "keyframe", SIMULATED, .simulated = "name time qpos qvel ctrl",
     .inert = "act mpos mquat"},
};

/* Bit k is set once the rule's k-th steering attribute has been noted. */
typedef struct Checker {
    Reader *reader;
    uint32_t noted[LENGTH(RULES)];
} Checker;

static const Rule *find_rule(Reader *r, const XmlNode *node) {
    for (int i = 0; i < LENGTH(RULES); i++)
        if (word_index(RULES[i].tags, node->tag) >= 0 &&
            word_index(RULES[i].parents, node->parent->tag) >= 0)
            return &RULES[i];
    stx_error *error = r->error;
    reader_fail(r, node->source, "unknown element <%s> in <%s>", node->tag, node->parent->tag);
    for (int i = 0, listed = 0; i < LENGTH(RULES); i++)
        if (RULES[i].effect != UNSUPPORTED && word_index(RULES[i].parents, node->parent->tag) >= 0)
            error_list_words(error, RULES[i].tags, &listed);
    return NULL;
}

static bool is_neutral(const char *value) {
    return word_index("false none auto disable", value) >= 0 ||
           value[strspn(value, "0. \t\r\n")] == '\0';
}

static void check_attribute(Checker *checker, const Rule *rule, const XmlNode *node,
                            const char *name, const char *value) {
    Reader *r = checker->reader;
    int steering = word_index(rule->steering, name);
    if (steering >= 0) {
        uint32_t *noted = &checker->noted[rule - RULES];
        if (!(*noted >> steering & 1))
            reader_note(r, STX_NOTE_IGNORED, node->source, "%s of <%s>", name, node->tag);
        *noted |= 1U << steering;
    } else if (word_index(rule->unsupported, name) >= 0) {
        if (!is_neutral(value))
            reader_unsupported(r, node->source, "%s=\"%.60s\" of <%s>", name, value, node->tag);
    } else if (word_index(rule->simulated, name) < 0 && word_index(rule->inert, name) < 0) {
        stx_error *error = r->error;
        int listed = 0;
        reader_fail(r, node->source, "unknown attribute '%s' of <%s>", name, node->tag);
        error_list_words(error, rule->simulated, &listed);
        error_list_words(error, rule->inert, &listed);
        error_list_words(error, rule->steering, &listed);
    }
}

/* Drops the children that are not simulated, so that later passes see only what they read. */
static void check_element(Checker *checker, const Rule *rule, XmlNode *node) {
    Reader *r = checker->reader;
    for (const char **pair = node->attributes; *pair; pair += 2)
        check_attribute(checker, rule, node, pair[0], pair[1]);
    for (XmlNode **slot = &node->first_child; *slot && reader_ok(r);) {
        XmlNode *child = *slot;
        const Rule *child_rule = find_rule(r, child);
        if (!child_rule)
            return;
        if (child_rule->effect == SIMULATED) {
            check_element(checker, child_rule, child);
            slot = &child->next;
            continue;
        }
        if (child_rule->effect == UNSUPPORTED)
            reader_unsupported(r, child->source, "<%s> in <%s>", child->tag, node->tag);
        *slot = child->next;
    }
}

void check_schema(Reader *r, XmlNode *root) {
    Checker checker = {.reader = r};
    check_element(&checker, &RULES[0], root);
}
