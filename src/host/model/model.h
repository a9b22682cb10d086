/* A model as its file describes it, with units and defaults resolved. A reader creates one, adds
 * objects in MuJoCo's order and finishes it; from then on it never changes. */
#pragma once

#include <stdatomic.h>
#include <stiction/model.h>

#include "host/support/names.h"
#include "kernels/params.h"
#include "kernels/plan.h"

enum { OBJECT_KINDS = STX_KEYFRAME + 1, NOTE_KINDS = STX_NOTE_IGNORED + 1, MOST_NOTES = 100 };

/* The first member of every object. */
typedef struct Label {
    const char *name;
    Source source;
} Label;

typedef struct Bounds {
    int limited;
    double range[2];
} Bounds;

typedef struct Inertial {
    double mass;
    vec3 center;
    quat axes;
    vec3 moments;
} Inertial;

typedef struct ModelBody {
    Label label;
    int parent;
    vec3 position;
    quat rotation;
    Inertial inertial;
    Range joints;
} ModelBody;

typedef struct ModelJoint {
    Label label;
    JointType type;
    int body, qpos, dof;
    vec3 position, axis;
    Bounds travel, force;
    double margin, reference, spring_reference;
    double stiffness, damping, armature, friction;
} ModelJoint;

/* What MJCF has no attribute for. A negative restitution or a zero stiffness is not given. */
typedef struct Material {
    double restitution, stiffness, damping;
} Material;

typedef struct Surface {
    int condim;
    double friction[3];
    double margin;
} Surface;

typedef struct ModelGeom {
    Label label;
    GeomType type;
    int body;
    vec3 position, size;
    quat rotation;
    int contype, conaffinity, priority;
    Surface surface;
    Material material;
} ModelGeom;

typedef struct ModelPair {
    int geom[2];
    Surface surface;
} ModelPair;

typedef struct ModelExclude {
    int body[2];
} ModelExclude;

typedef struct ModelActuator {
    Label label;
    int target[2]; /* the joint, and NONE */
    double gear[6];
    vec3 gain, bias;
    Bounds ctrl, force;
    bool disabled;
} ModelActuator;

typedef struct ModelKey {
    Label label;
    double time;
} ModelKey;

/* MJCF's flags, each of which switches a part of the physics off. */
#define MODEL_SWITCHES(X)                                                                          \
    X(constraint)                                                                                  \
    X(frictionloss)                                                                                \
    X(limit)                                                                                       \
    X(contact)                                                                                     \
    X(spring)                                                                                      \
    X(damper)                                                                                      \
    X(gravity)                                                                                     \
    X(clampctrl)                                                                                   \
    X(filterparent)                                                                                \
    X(actuation)

typedef struct Switches {
#define X(name) bool name;
    MODEL_SWITCHES(X)
#undef X
} Switches;

/* How many of each a model holds, or may come to hold. */
typedef struct ModelCounts {
    int objects[OBJECT_KINDS];
    int pairs, excludes;
} ModelCounts;

struct stx_model {
    atomic_int owners;
    Arena arena;
    Source source;

    ModelCounts count;
    int nq, nv;
    ModelBody *bodies;
    ModelJoint *joints;
    ModelGeom *geoms;
    ModelActuator *actuators;
    ModelKey *keys;
    ModelPair *pairs;
    ModelExclude *excludes;
    NameTable names[OBJECT_KINDS];
    double *qpos0, *key_qpos, *key_qvel, *key_ctrl;

    double timestep;
    vec3 gravity;
    Switches disabled;
    Material material;  /* of contacts where neither geom has its own */
    const char *solver; /* these three are NULL or negative unless the file sets them */
    int iterations;
    double tolerance;

    const char *notes[NOTE_KINDS][MOST_NOTES];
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

static inline Pose make_pose(vec3 position, quat rotation) {
    return (Pose){position, quat_matrix(rotation)};
}

static inline quat identity_quat(void) {
    return make_quat(1, zero3());
}

/* What a file or an option may ask for. */
#define SOLVER_NAMES "auto", "subadmm", "canal"
#define TIMESTEP_RANGE "between 1e-12 and 1000 seconds"
enum { MOST_ITERATIONS = 1000000 };

static inline bool is_timestep(double seconds) {
    return seconds >= 1e-12 && seconds <= 1000;
}

/* An empty model with room for `capacity`, or NULL. */
stx_model *model_create(const ModelCounts *capacity, const char *file);

/* Appends a copy of an object, whose label need not outlive the call. */
stx_status model_add(stx_model *model, stx_object kind, const void *object, stx_error *error);

/* Once all joints, actuators and keyframes are there: sets qpos0, and every keyframe to it. */
stx_status model_allocate_states(stx_model *model, stx_error *error);

/* Checks that the model can be simulated, and makes what the public functions read. */
stx_status model_finish(stx_model *model, stx_error *error);

const Label *model_label(const stx_model *model, stx_object kind, int index);

/* NONE if there is no such name. */
int model_find(const stx_model *model, stx_object kind, const char *name);

/* Reports that, with the names that there are. */
stx_status model_fail_unknown(const stx_model *model, stx_object kind, const char *name,
                              Source source, stx_status status, stx_error *error);

void model_note(stx_model *model, stx_note kind, const char *text);

stx_model *model_retain(const stx_model *model);
