/* Lists every element and attribute of MJCF with its effect here, and checks a document against
 * that list. */
#include <stdlib.h>
#include <string.h>

#include "host/formats/mjcf/sections.h"

typedef enum Effect {
    SIMULATED,
    INERT,       /* no effect on the physics; its contents are not checked */
    DRAWN,       /* only affects the appearance, so an unknown name in it is only a warning */
    UNSUPPORTED, /* a feature that affects the physics, and is refused by name */
    UNSUPPORTED_IF_USED /* the same in a default class, refused only when it is used */
} Effect;

/* Each string of a rule is a list of words, separated by spaces. */
typedef struct Rule {
    const char *tags, *parents;
    Effect effect;
    const char *simulated, *inert;
    const char *tuning;      /* inert but noted, since they tune MuJoCo's own solver */
    const char *unsupported; /* refused unless their value is zero, "false" or the like */
} Rule;

#define ORIENTATION " quat axisangle euler xyaxes zaxis"
#define BODIES "worldbody body frame replicate"
#define SHAPE "name class type size pos fromto" ORIENTATION
#define ACTUATOR                                                                                   \
    "name class group joint jointinparent tendon site refsite gear ctrllimited ctrlrange "         \
    "forcelimited forcerange lengthrange"
#define ACTUATOR_INERT "user cranklength nsample interp"
#define ACTUATOR_UNSUPPORTED "cranksite slidersite armature damping delay"
#define ACTUATOR_RULE(tag, own)                                                                    \
    {tag,                                                                                          \
     "actuator default",                                                                           \
     SIMULATED,                                                                                    \
     .simulated = ACTUATOR own,                                                                    \
     .inert = ACTUATOR_INERT,                                                                      \
     .unsupported = ACTUATOR_UNSUPPORTED}
#define OTHER_ACTUATORS "orientation dcmotor plugin"
#define SENSOR_RULE(tags, own)                                                                     \
    {tags,                                                                                         \
     "sensor",                                                                                     \
     SIMULATED,                                                                                    \
     .simulated = "name cutoff" own,                                                               \
     .inert = "noise user nsample interp",                                                         \
     .unsupported = "delay interval"}
#define EQUALITY_RULE(tag, parents, own)                                                           \
    {tag, parents, SIMULATED, .simulated = "name class active solref solimp" own}
#define TENDON_RULE(tags, parents)                                                                 \
    {tags,                                                                                         \
     parents,                                                                                      \
     SIMULATED,                                                                                    \
     .simulated = "name class limited range margin stiffness damping frictionloss springlength "   \
                  "solreflimit solimplimit",                                                       \
     .inert = "group user material rgba width tensionref",                                         \
     .tuning = "solreffriction solimpfriction",                                                    \
     .unsupported = "armature actuatorfrclimited actuatorfrcrange springyield"}

#define SWITCH_NAME(name) #name " "

static const Rule RULES[] = {
    {"mujoco", "", SIMULATED, .inert = "model"},
    {"worldbody asset contact actuator keyframe custom equality tendon sensor deformable", "mujoco",
     .effect = SIMULATED},
    {"statistic", "mujoco", DRAWN, .simulated = "extent center",
     .inert = "meaninertia meanmass meansize"},
    {"visual", "mujoco", .effect = DRAWN},
    {"global", "visual", DRAWN, .simulated = "azimuth elevation fovy",
     .inert = "bvactive cameraid ellipsoidinertia glow ipd linewidth offheight offwidth "
              "orthographic realtime"},
    {"headlight", "visual", DRAWN, .simulated = "active ambient diffuse specular"},
    {"map", "visual", DRAWN, .simulated = "znear",
     .inert = "stiffness stiffnessrot force torque alpha fogstart fogend zfar haze shadowclip "
              "shadowscale actuatortendon"},
    {"quality scale rgba", "visual", .effect = INERT},
    {"size", "mujoco", SIMULATED, .simulated = "nkey",
     .inert = "memory nconmax njmax nemax nstack nuserdata nuser_actuator nuser_body nuser_cam "
              "nuser_geom nuser_jnt nuser_sensor nuser_site nuser_tendon"},
    {"extension", "mujoco", .effect = SIMULATED},
    {"plugin", "extension", SIMULATED, .simulated = "plugin"},
    {"instance", "plugin", SIMULATED, .simulated = "name"},
    {"compiler", "mujoco", SIMULATED,
     .simulated = "angle eulerseq autolimits inertiafromgeom inertiagrouprange balanceinertia "
                  "boundmass boundinertia settotalmass coordinate assetdir meshdir strippath "
                  "discardvisual fusestatic conflict",
     .inert = "texturedir saveinertial usethread passthrough savecanonical savecompiled",
     .unsupported = "alignfree fitaabb"},
    {"lengthrange", "compiler", SIMULATED,
     .simulated =
         "useexisting uselimit accel maxforce timeconst timestep inttotal interval tolrange",
     .inert = "mode"},
    {"option", "mujoco", SIMULATED,
     .simulated = "timestep gravity magnetic actuatorgroupdisable integrator cone impratio solmix "
                  "density viscosity wind",
     .inert = "apirate o_margin o_friction o_solref o_solimp",
     .tuning = "solver jacobian iterations tolerance ls_iterations "
               "ls_tolerance noslip_iterations noslip_tolerance ccd_iterations ccd_tolerance "
               "sdf_iterations sdf_initpoints sleep_tolerance",
     .unsupported = "fricmix"},
    {"flag", "option", SIMULATED, .simulated = MODEL_SWITCHES(SWITCH_NAME) "passive",
     .inert = "energy fwdinv invdiscrete",
     .tuning = "warmstart refsafe midphase eulerdamp autoreset nativeccd multiccd island sleep "
               "diagexact speculative primalnoslip",
     .unsupported = "override ipc"},
    {"default", "mujoco default", SIMULATED, .simulated = "class"},
    {"flex", "default", .effect = UNSUPPORTED},

    {"mesh", "asset default", SIMULATED,
     .simulated =
         "name class file content_type vertex face scale refpos refquat inertia maxhullvert",
     .inert = "normal texcoord facetexcoord smoothnormal material",
     .unsupported = "builtin params"},
    {"hfield", "asset", SIMULATED, .simulated = "name file content_type nrow ncol size elevation"},
    {"model", "asset", SIMULATED, .simulated = "name file", .inert = "content_type"},
    {"skin", "asset", .effect = INERT},
    {"texture", "asset default", DRAWN,
     .simulated =
         "name class type file fileright fileleft fileup filedown filefront fileback gridsize "
         "gridlayout builtin rgb1 rgb2 mark markrgb random width height hflip vflip nchannel",
     .inert = "content_type colorspace embed"},
    {"material", "asset default", DRAWN,
     .simulated = "name class texture texrepeat texuniform emission specular shininess rgba",
     .inert = "reflectance metallic roughness"},
    {"layer", "material", DRAWN, .simulated = "texture role"},

    {"body", BODIES, SIMULATED, .simulated = "name childclass mocap gravcomp fuse pos" ORIENTATION,
     .inert = "user", .tuning = "simple sleep"},
    {"frame", BODIES, SIMULATED, .simulated = "name childclass pos" ORIENTATION},
    {"replicate", BODIES, SIMULATED, .simulated = "count offset euler sep childclass"},
    {"attach", BODIES, SIMULATED, .simulated = "model body frame prefix"},
    {"inertial", "body frame", SIMULATED,
     .simulated = "pos mass diaginertia fullinertia" ORIENTATION},
    {"joint", "body frame replicate default", SIMULATED,
     .simulated =
         "name class type pos axis limited range margin ref springref stiffness damping "
         "armature frictionloss actuatorfrclimited actuatorfrcrange solreflimit solimplimit "
         "springdamper",
     .inert = "group user", .tuning = "solreffriction solimpfriction",
     .unsupported = "actuatorgravcomp springyield"},
    {"freejoint", "body frame", SIMULATED, .simulated = "name", .inert = "group",
     .unsupported = "align"},
    {"geom", BODIES " default", SIMULATED,
     .simulated = SHAPE " mass density group contype conaffinity condim priority friction margin "
                        "mesh hfield fitscale solref solimp gap adhesion surfacevel "
                        "fluidshape fluidcoef",
     .inert = "material rgba user castshadow", .tuning = "solmix", .unsupported = "shellinertia"},
    {"site", BODIES " default", SIMULATED, .simulated = SHAPE,
     .inert = "group material rgba user mesh"},
    {"camera", BODIES " default", SIMULATED, .simulated = "name class mode target pos" ORIENTATION,
     .inert = "fovy ipd resolution output projection orthographic focal focalpixel principal "
              "principalpixel sensorsize distortion user"},
    {"light", BODIES " default", DRAWN,
     .simulated = "name class mode target type directional castshadow active pos dir attenuation "
                  "cutoff exponent ambient diffuse specular",
     .inert = "bulbradius intensity range softness texture"},
    {"flexcomp", BODIES, SIMULATED,
     .simulated =
         "name type dim dof count spacing radius mass inertiabox file point element scale pos "
         "group" ORIENTATION,
     .inert = "rgba material texcoord flatskin",
     .unsupported = "rigid origin cellcount class mesh"},
    {"elasticity", "flexcomp", SIMULATED,
     .simulated = "young poisson damping thickness elastic2d section sectionsize shear",
     .unsupported = "yield"},
    {"contact", "flexcomp", SIMULATED,
     .simulated = "contype conaffinity condim priority friction margin selfcollide",
     .tuning = "solref solimp solmix gap internal activelayers vertcollide passive",
     .inert = "adhesionside", .unsupported = "adhesion ipc"},
    {"edge", "flexcomp", SIMULATED, .simulated = "equality stiffness damping",
     .tuning = "solref solimp"},
    {"pin", "flexcomp", SIMULATED, .simulated = "id range grid gridrange"},
    {"composite", BODIES, SIMULATED,
     .simulated = "prefix type count offset quat vertex initial curve size"},
    {"geom", "composite", SIMULATED,
     .simulated = "type size mass density group contype conaffinity condim priority friction "
                  "margin solref solimp",
     .inert = "material rgba", .tuning = "gap solmix"},
    {"joint", "composite", SIMULATED,
     .simulated =
         "damping armature frictionloss stiffness limited range margin solreflimit solimplimit",
     .inert = "kind group", .tuning = " solreffriction solimpfriction solreffix solimpfix"},
    {"plugin", "composite", SIMULATED, .simulated = "plugin instance"},
    {"config", "plugin instance", SIMULATED, .simulated = "key value"},
    {"site skin", "composite", .effect = INERT},
    {"plugin", BODIES " flexcomp", .effect = UNSUPPORTED},
    {"plugin", "geom mesh", .effect = UNSUPPORTED},

    {"pair", "contact default", SIMULATED,
     .simulated = "name class geom1 geom2 condim friction margin solref solimp gap adhesion",
     .tuning = "solreffriction"},
    {"exclude", "contact", SIMULATED, .simulated = "body1 body2", .inert = "name"},
    EQUALITY_RULE("equality", "default", ""),
    EQUALITY_RULE("connect", "equality", " body1 body2 site1 site2 anchor"),
    EQUALITY_RULE("weld", "equality", " body1 body2 site1 site2 anchor relpose torquescale"),
    EQUALITY_RULE("joint", "equality", " joint1 joint2 polycoef"),
    EQUALITY_RULE("tendon", "equality", " tendon1 tendon2 polycoef"),
    {"flex flexvert flexstrain", "equality", .effect = UNSUPPORTED},
    TENDON_RULE("fixed spatial", "tendon"),
    TENDON_RULE("tendon", "default"),
    {"joint", "fixed", SIMULATED, .simulated = "joint coef"},
    {"site", "spatial", SIMULATED, .simulated = "site", .unsupported = "capstan"},
    {"pulley", "spatial", SIMULATED, .simulated = "divisor"},
    {"geom", "spatial", SIMULATED, .simulated = "geom sidesite turns", .unsupported = "capstan"},
    {"flex", "deformable", .effect = UNSUPPORTED},
    {"skin", "deformable", .effect = INERT},

    ACTUATOR_RULE("motor", ""),
    ACTUATOR_RULE("position", " kp kv dampratio timeconst inheritrange"),
    ACTUATOR_RULE("intvelocity", " kp kv dampratio inheritrange actlimited actrange"),
    ACTUATOR_RULE("velocity damper", " kv"),
    ACTUATOR_RULE("cylinder", " timeconst area diameter bias"),
    ACTUATOR_RULE("pid",
                  " kp kv dampratio ki imax slewmax input posrange velrange ffrange inheritrange"),
    ACTUATOR_RULE("muscle", " timeconst tausmooth range force scale lmin lmax vmax fpmax fvmax"),
    ACTUATOR_RULE("adhesion", " body gain"),
    {"general", "actuator default", SIMULATED,
     .simulated =
         ACTUATOR " gaintype gainprm biastype biasprm dyntype dynprm actearly actlimited actrange"
                  " body input ffrange velrange inheritrange",
     .inert = ACTUATOR_INERT " actdim", .unsupported = ACTUATOR_UNSUPPORTED},
    {OTHER_ACTUATORS, "actuator", .effect = UNSUPPORTED},
    {OTHER_ACTUATORS, "default", .effect = UNSUPPORTED_IF_USED},

#define X(name, width, object, dofs, limit, solved, attributes) SENSOR_RULE(#name, " " attributes),
    SENSORS(X)
#undef X

        {"camprojection tendonactuatorfrc insidesite e_potential e_kinetic "
         "tactile user plugin",
         "sensor", .effect = UNSUPPORTED},

    {"numeric", "custom", SIMULATED, .simulated = "name data", .inert = "size"},
    {"text", "custom", SIMULATED, .simulated = "name data"},
    {"tuple", "custom", .effect = INERT},
    {"key", "keyframe", SIMULATED, .simulated = "name time qpos qvel act ctrl mpos mquat",
     .unsupported = "plastic"},
};

/* Bit k of a rule's word is set once its k-th tuning attribute has been noted. */
typedef struct Checker {
    Reader *reader;
    uint32_t noted[LENGTH(RULES)];
} Checker;

static bool is_accepted(Effect effect) {
    return effect == SIMULATED || effect == INERT || effect == DRAWN;
}

static const Rule *find_rule(Reader *r, const XmlNode *node) {
    for (int i = 0; i < LENGTH(RULES); i++)
        if (word_index(RULES[i].tags, node->tag) >= 0 &&
            word_index(RULES[i].parents, node->parent->tag) >= 0)
            return &RULES[i];
    stx_error *error = r->error;
    reader_fail(r, node->source, "unknown element <%s> in <%s>", node->tag, node->parent->tag);
    KnownNames known = make_known_names(error, node->tag);
    for (int i = 0; i < LENGTH(RULES); i++)
        if (is_accepted(RULES[i].effect) && word_index(RULES[i].parents, node->parent->tag) >= 0)
            add_known_words(&known, RULES[i].tags);
    return NULL;
}

static bool is_neutral(const char *value) {
    return word_index("false none auto disable max", value) >= 0 ||
           value[strspn(value, "0. \t\r\n")] == '\0';
}

static void check_known(Reader *r, const Rule *rule, const XmlNode *node, const char *name) {
    if (word_index(rule->simulated, name) >= 0 || word_index(rule->inert, name) >= 0)
        return;
    stx_error *error = r->error;
    reader_fail(r, node->source, "unknown attribute '%s' of <%s>", name, node->tag);
    KnownNames known = make_known_names(error, name);
    add_known_words(&known, rule->simulated);
    add_known_words(&known, rule->inert);
    add_known_words(&known, rule->tuning);
}

static void check_attribute(Checker *checker, const Rule *rule, const XmlNode *node,
                            const char *name, const char *value) {
    Reader *r = checker->reader;
    int tuning = word_index(rule->tuning, name);
    if (tuning >= 0) {
        uint32_t *noted = &checker->noted[rule - RULES];
        if (!(*noted >> tuning & 1))
            model_note(r->model, STX_NOTE_IGNORED, node->source, "%s of <%s>", name, node->tag);
        *noted |= 1U << tuning;
    } else if (word_index(rule->unsupported, name) >= 0) {
        if (!is_neutral(value))
            reader_unsupported(r, node->source, "%s=\"%.60s\" of <%s>", name, value, node->tag);
    } else {
        check_known(r, rule, node, name);
    }
}

/* Drops the children that are not drawn, so that nothing in them can affect the physics. */
static void check_drawn_element(Reader *r, const Rule *rule, XmlNode *node) {
    Lenient lenient;
    Reader *l = begin_lenient(r, &lenient);
    for (const char **pair = node->attributes; *pair; pair += 2)
        check_known(l, rule, node, *pair);
    for (XmlNode **slot = &node->first_child; *slot;) {
        const Rule *child_rule = find_rule(l, *slot);
        if (child_rule && child_rule->effect == DRAWN) {
            check_drawn_element(r, child_rule, *slot);
            slot = &(*slot)->next;
        } else {
            *slot = (*slot)->next;
        }
    }
    end_lenient(r, &lenient);
}

/* Drops the children that are neither simulated nor drawn, so that later passes see only what they
 * read. */
static void check_element(Checker *checker, const Rule *rule, XmlNode *node) {
    Reader *r = checker->reader;
    for (const char **pair = node->attributes; *pair; pair += 2)
        check_attribute(checker, rule, node, pair[0], pair[1]);
    for (XmlNode **slot = &node->first_child; *slot && reader_ok(r);) {
        XmlNode *child = *slot;
        const Rule *child_rule = find_rule(r, child);
        if (!child_rule)
            return;
        if (child_rule->effect == SIMULATED)
            check_element(checker, child_rule, child);
        if (child_rule->effect == DRAWN)
            check_drawn_element(r, child_rule, child);
        if (child_rule->effect != INERT && child_rule->effect != UNSUPPORTED) {
            slot = &child->next;
            continue;
        }
        if (child_rule->effect == UNSUPPORTED)
            reader_unsupported(r, child->source, "<%s> in <%s>", child->tag, node->tag);
        node->has_pruned_child = true;
        *slot = child->next;
    }
}

void check_schema(Reader *r, XmlNode *root) {
    Checker checker = {.reader = r};
    check_element(&checker, &RULES[0], root);
}
