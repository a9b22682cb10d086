/* A model as its file describes it. A reader creates one, adds objects in MuJoCo's order and
 * finishes it; from then on it never changes. */
#pragma once

#include <stdatomic.h>
#include <stiction/model.h>

#include "host/model/objects.h"
#include "host/support/names.h"

/* A node of a soft body counts as one. */
enum { MAX_BODIES = 1 << 20 };

/* Kind, type, table, word for messages, and the name of its count. */
#define MODEL_OBJECTS(X)                                                                           \
    X(STX_BODY, ModelBody, bodies, "body", "nbody")                                                \
    X(STX_JOINT, ModelJoint, joints, "joint", "njnt")                                              \
    X(STX_GEOM, ModelGeom, geoms, "geom", "ngeom")                                                 \
    X(STX_ACTUATOR, ModelActuator, actuators, "actuator", "nu")                                    \
    X(STX_KEYFRAME, ModelKey, keys, "keyframe", "nkey")                                            \
    X(STX_SITE, ModelSite, sites, "site", "nsite")                                                 \
    X(STX_TENDON, ModelTendon, tendons, "tendon", "ntendon")                                       \
    X(STX_SENSOR, ModelSensor, sensors, "sensor", "nsensor")                                       \
    X(STX_EQUALITY, ModelEquality, equalities, "equality", "neq")                                  \
    X(STX_PAIR, ModelPair, pairs, "pair", "npair")

enum { OBJECT_KINDS = STX_PAIR + 1, NOTE_KINDS = STX_NOTE_IGNORED + 1, MAX_NOTES = 100 };

/* MJCF's flags, each of which switches a part of the physics off. */
#define MODEL_SWITCHES(X)                                                                          \
    X(constraint)                                                                                  \
    X(equality)                                                                                    \
    X(frictionloss)                                                                                \
    X(limit)                                                                                       \
    X(contact)                                                                                     \
    X(spring)                                                                                      \
    X(damper)                                                                                      \
    X(gravity)                                                                                     \
    X(clampctrl)                                                                                   \
    X(filterparent)                                                                                \
    X(actuation)                                                                                   \
    X(sensor)

typedef struct Switches {
#define X(name) bool name;
    MODEL_SWITCHES(X)
#undef X
} Switches;

/* How many of each a model holds, or may come to hold. */
typedef struct ModelCounts {
    int objects[OBJECT_KINDS];
    int excludes, wraps, meshes, height_fields, flexes, nodes, chambers;
} ModelCounts;

/* The rows of a keyframe, which are also the fields from qpos on: name, and width. */
#define STATE_PARTS(X)                                                                             \
    X(qpos, model->nq)                                                                             \
    X(qvel, model->nv)                                                                             \
    X(act, model->na)                                                                              \
    X(ctrl, model->count.objects[STX_ACTUATOR])                                                    \
    X(mpos, 3 * model->nmocap)                                                                     \
    X(mquat, 4 * model->nmocap)

typedef struct ModelFile {
    const char *path;
    struct ModelFile *next;
} ModelFile;

struct stx_model {
    atomic_int owners;
    Arena arena;
    Source source;
    ModelFile *files;

    ModelCounts count;
    int nq, nv, na, nmocap, nsensordata;
#define X(kind, type, table, word, size) type *table;
    MODEL_OBJECTS(X)
#undef X
    ModelExclude *excludes;
    ModelWrap *wraps;
    ModelMesh *meshes;
    ModelHeightField *height_fields;
    ModelFlex *flexes;
    ModelNode *nodes;
    ModelChamber *chambers;
    NameTable names[OBJECT_KINDS];

    /* Each has a row for each keyframe, and at index -1 the model's default. */
#define X(name, width) double *key_##name;
    STATE_PARTS(X)
#undef X
    double *qpos0;

    double timestep;
    vec3 gravity, magnetic_field;
    Switches disabled;
    bool mends_inertia; /* a dof that moves no mass is given some, where it would be refused */
    Material material;  /* of contacts where neither geom has its own */
    const char *solver; /* these three are NULL or negative unless the file sets them */
    int iterations;
    double tolerance;

    const char *notes[NOTE_KINDS][MAX_NOTES];
    int note_count[NOTE_KINDS];
    stx_array *arrays;
    Plan plan; /* at the model's own time step */
};

static inline int joint_positions(JointType type) {
    return type == JOINT_FREE ? 7 : type == JOINT_BALL ? 4 : 1;
}

static inline int joint_dofs(JointType type) {
    return type == JOINT_FREE ? 6 : type == JOINT_BALL ? 3 : 1;
}

static inline quat identity_quat(void) {
    return make_quat(1, zero3());
}

static inline Pose pose_inverse(Pose pose) {
    return (Pose){neg(unrotate(pose.rotation, pose.position)), transpose(pose.rotation)};
}

static inline bool has_joints(const ModelBody *body) {
    return body->joints.end > body->joints.first;
}

/* A mesh that is only drawn has none, nor has the sdf of a plugin that was skipped. */
static inline bool has_shape(const ModelGeom *geom) {
    return !has_mesh(geom->type) || geom->asset != NONE;
}

static inline ModelBody empty_body(Label label, int parent) {
    return (ModelBody){
        .label = label, .parent = parent, .mocap = NONE, .rotation.w = 1, .inertial.axes.w = 1};
}

/* With MuJoCo's defaults. */
static inline ModelGeom default_geom(int body) {
    return (ModelGeom){.type = GEOM_SPHERE,
                       .body = body,
                       .asset = NONE,
                       .flex = NONE,
                       .rotation.w = 1,
                       .color = {0.5, 0.5, 0.5, 1},
                       .contype = 1,
                       .conaffinity = 1,
                       .condim = 3,
                       .friction = {1, 0.005, 0.0001},
                       .material.restitution = -1};
}

/* What a file or an option may ask for. */
#define TIMESTEP_RANGE "between 1e-12 and 1000 seconds"
enum { MAX_ITERATIONS = 1000000 };

static inline bool is_timestep(double seconds) {
    return seconds >= 1e-12 && seconds <= 1000;
}

/* An empty model, or NULL. */
stx_model *model_create(const char *file);

/* Makes room for its objects. */
stx_status model_reserve(stx_model *model, const ModelCounts *capacity, stx_error *error);

/* Appends a copy of an object, whose label need not outlive the call. */
stx_status model_add(stx_model *model, stx_object kind, const void *object, stx_error *error);

/* Notes that a file was read, unless it has been before. */
stx_status model_add_file(stx_model *model, const char *path, stx_error *error);

/* In the world, at qpos0. */
Pose model_home_pose(const stx_model *model, int body);

/* Whether a joint lies between a body and the world. */
bool model_body_moves(const stx_model *model, int body);

/* Once all bodies, joints, actuators and keyframes are there: numbers the state, and sets every
 * keyframe to the default. */
stx_status model_allocate_states(stx_model *model, stx_error *error);

/* Checks that the model can be simulated, and makes what the public functions read. */
stx_status model_finish(stx_model *model, stx_error *error);

const Label *model_label(const stx_model *model, stx_object kind, int index);

/* NONE if there is no such name. */
int model_find(const stx_model *model, stx_object kind, const char *name);

/* Reports that, with the names that there are. */
stx_status model_fail_unknown(const stx_model *model, stx_object kind, const char *name,
                              Source source, stx_status status, stx_error *error);

PRINTF_LIKE(4, 5)
void model_note(stx_model *model, stx_note kind, Source source, const char *format, ...);

stx_model *model_retain(const stx_model *model);
