/* A stx_model holds a model as its file describes it. A reader creates one, adds objects in
 * MuJoCo's order and finishes it. From then on it never changes, except that it caches the
 * meshes and textures that are read on demand, and gets notes about them. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stiction/model.h>

#include "host/model/appearance.h"
#include "host/model/objects.h"
#include "host/support/names.h"

/* A model has at most this many bodies. A node of a soft body counts as one. */
enum { MAX_BODIES = 1 << 20 };

/* The table has a row for each kind of object. The columns are its stx_object, its type, its array
 * in the model, its word in messages, and the public name of its count. */
#define MODEL_OBJECTS(X)                                                                           \
    X(STX_BODY, ModelBody, bodies, "body", "nbody")                                                \
    X(STX_JOINT, ModelJoint, joints, "joint", "njnt")                                              \
    X(STX_GEOM, ModelGeom, geoms, "geom", "ngeom")                                                 \
    X(STX_ACTUATOR, ModelActuator, actuators, "actuator", "nactuator")                             \
    X(STX_KEYFRAME, ModelKey, keys, "keyframe", "nkey")                                            \
    X(STX_SITE, ModelSite, sites, "site", "nsite")                                                 \
    X(STX_TENDON, ModelTendon, tendons, "tendon", "ntendon")                                       \
    X(STX_SENSOR, ModelSensor, sensors, "sensor", "nsensor")                                       \
    X(STX_EQUALITY, ModelEquality, equalities, "equality", "neq")                                  \
    X(STX_PAIR, ModelPair, pairs, "pair", "npair")                                                 \
    X(STX_CAMERA, ModelCamera, cameras, "camera", "ncam")                                          \
    X(STX_MESH, ModelMesh, meshes, "mesh", "nmesh")                                                \
    X(STX_LIGHT, ModelLight, lights, "light", "nlight")                                            \
    X(STX_MATERIAL, ModelMaterial, materials, "material", "nmat")                                  \
    X(STX_TEXTURE, ModelTexture, textures, "texture", "ntex")

#define X(...) +1
enum { OBJECT_KINDS = 0 MODEL_OBJECTS(X) };
#undef X

enum { NOTE_KINDS = STX_NOTE_UNSEEN + 1 };

/* A model keeps at most this many notes of each kind. */
enum { MAX_NOTES = 100 };

/* Each of these flags of MJCF can switch a part of the physics off. */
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

/* These are the integrators that MJCF can name. */
typedef enum Integrator {
    INTEGRATOR_EULER,
    INTEGRATOR_RK4,
    INTEGRATOR_IMPLICIT,
    INTEGRATOR_IMPLICIT_FAST,
    INTEGRATOR_DISCRETE
} Integrator;

typedef struct Switches {
#define X(name) bool name;
    MODEL_SWITCHES(X)
#undef X
} Switches;

/* ModelCounts says how many items of each kind a model holds, or has capacity for. */
typedef struct ModelCounts {
    int objects[OBJECT_KINDS];
    int excludes, wraps, height_fields, flexes, nodes, chambers, visuals, triangle_meshes;
} ModelCounts;

/* The table gives the name and the width of each part of a keyframe. The parts are in the order of
 * the batch's fields that have FIELD_KEYFRAME. */
#define STATE_PARTS(X)                                                                             \
    X(qpos, model->nq)                                                                             \
    X(qvel, model->nv)                                                                             \
    X(act, model->na)                                                                              \
    X(ctrl, model->nu)                                                                             \
    X(mpos, 3 * model->nmocap)                                                                     \
    X(mquat, 4 * model->nmocap)

/* These are the settings of MJCF's <lengthrange>; see runtime/length_ranges.c. */
typedef struct LengthSearch {
    double acceleration, max_force, time_constant, timestep, duration, interval, tolerance;
} LengthSearch;

typedef struct ModelFile {
    const char *path;
    atomic_bool was_read; /* while loading, or since by any thread */
    struct ModelFile *next;
} ModelFile;

/* A CacheEntry holds a triangle mesh or a texture, in one allocation, once it has been read. */
typedef struct CacheEntry {
    pthread_mutex_t lock;
    void *value;
} CacheEntry;

/* A model keeps these to read its triangle meshes and textures later; see formats/visuals.h. */
typedef struct DeferredAssets {
    const struct MeshSource **drawn_meshes; /* the meshes that follow the ModelMeshes */
    int drawn_mesh_count;
    stx_file *files; /* those of the files in memory that are still needed */
    int64_t file_count;
    const char *folder;  /* the working directory at the time of loading, or NULL */
    CacheEntry *entries; /* one for each triangle mesh, and then one for each texture */
    int entry_count;
} DeferredAssets;

struct stx_model {
    atomic_int reference_count;
    Arena arena;
    Source source;
    ModelFile *files;

    ModelCounts count;
    int nq, nv, nu, na, nmocap, nsensordata;
#define X(kind, type, table, word, size) type *table;
    MODEL_OBJECTS(X)
#undef X
    ModelExclude *excludes;
    ModelWrap *wraps;
    ModelHeightField *height_fields;
    ModelFlex *flexes;
    ModelNode *nodes;
    ModelChamber *chambers;
    ModelVisual *visuals;
    NameTable names[OBJECT_KINDS];

    /* Each key_ array has a row for each keyframe, and the model's default as row -1. */
#define X(name, width) double *key_##name;
    STATE_PARTS(X)
#undef X
    double *qpos0;
    /* Each of these is NULL, or gives every dof its own value. A joint then holds its largest. */
    const double *dof_armature, *dof_damping, *dof_frictionloss;

    double timestep;
    vec3 gravity, magnetic_field, wind;
    double density, viscosity;
    Switches disabled;
    Integrator integrator;
    bool has_elliptic_cone; /* This and impratio only scale the stiffness of soft contacts. */
    bool mixes_in_series;   /* whether two geoms' softnesses act in series, or are averaged */
    double impratio;        /* 0 stands for 1 */

    LengthSearch length_search;
    bool adds_min_inertia; /* A massless dof gets min_inertia, and is not refused. */
    Material material;     /* the default for contacts where neither geom has its own */
    /* These three are NULL or negative unless the file sets them. */
    const char *solver;
    int iterations;
    double tolerance;

    Headlight headlight;
    DefaultView view;
    DeferredAssets deferred;

    pthread_mutex_t notes_lock;
    const char *notes[NOTE_KINDS][MAX_NOTES];
    int note_count[NOTE_KINDS];
    stx_array *arrays;
    Plan plan; /* the plan for the model's own time step */
};

static inline int joint_positions(JointType type) {
    switch (type) {
    case JOINT_FREE:
        return 7;
    case JOINT_BALL:
        return 4;
    case JOINT_SLIDE:
    case JOINT_HINGE:
        break;
    }
    return 1;
}

static inline int joint_dofs(JointType type) {
    switch (type) {
    case JOINT_FREE:
        return 6;
    case JOINT_BALL:
        return 3;
    case JOINT_SLIDE:
    case JOINT_HINGE:
        break;
    }
    return 1;
}

static inline quat identity_quat(void) {
    return make_quat(1, zero3());
}

static inline bool has_joints(const ModelBody *body) {
    return body->joints.end > body->joints.first;
}

/* A geom has no shape if its mesh is only drawn, or if it is the SDF of a skipped plugin. */
static inline bool has_shape(const ModelGeom *geom) {
    return !has_mesh(geom->type) || geom->asset != NONE;
}

static inline ModelBody empty_body(Label label, int parent) {
    return (ModelBody){
        .label = label, .parent = parent, .mocap = NONE, .rotation.w = 1, .inertial.axes.w = 1};
}

/* Returns a geom with MuJoCo's defaults. */
static inline ModelGeom default_geom(int body) {
    return (ModelGeom){.type = GEOM_SPHERE,
                       .body = body,
                       .asset = NONE,
                       .flex = NONE,
                       .material_id = NONE,
                       .triangle_mesh = NONE,
                       .rotation.w = 1,
                       .color = {0.5, 0.5, 0.5, 1},
                       .contype = 1,
                       .conaffinity = 1,
                       .condim = 3,
                       .friction = {1, 0.005, 0.0001},
                       .material.restitution = -1};
}

/* A file or an option may ask for a time step in this range. */
#define TIMESTEP_RANGE "between 1e-12 and 1000 seconds"

/* A file or an option may ask for at most this many iterations in a step. */
enum { MAX_ITERATIONS = 1000000 };

static inline bool is_timestep(double seconds) {
    return seconds >= 1e-12 && seconds <= 1000;
}

/* Returns an empty model, or NULL if memory runs out. */
stx_model *model_create(const char *file);

/* Allocates the model's arrays of objects. */
stx_status model_reserve(stx_model *model, const ModelCounts *capacity, stx_error *error);

/* Appends a copy of an object, whose label need not outlive the call. */
stx_status model_add(stx_model *model, stx_object kind, const void *object, stx_error *error);

/* Gives a geom copies of its surface's motion and of its ellipsoid model, unless they are off. */
void model_keep_surface(stx_model *model, const SurfaceMotion *motion, const FluidParams *fluid,
                        ModelGeom *geom);

/* Returns the label, without its name if another object of that kind has it. */
Label model_unique_label(const stx_model *model, stx_object kind, Label label);

/* Records that a file was read or will be, unless it is already listed. */
stx_status model_add_file(stx_model *model, const char *path, bool was_read, stx_error *error);

/* Records that a listed file was read on demand. */
void model_mark_file_read(const stx_model *model, const char *path);

/* Returns a body's pose in the world at qpos0. */
Pose model_pose_at_qpos0(const stx_model *model, int body);

/* Returns whether a joint lies between a body and the world. */
bool model_body_moves(const stx_model *model, int body);

/* Returns the geoms of a geom or of a body, or the site, on one side of a distance sensor. */
Range model_sensed_shapes(const stx_model *model, Object side);

/* Assigns the addresses in qpos, qvel, ctrl and act, and sets every keyframe to the default state.
 * All bodies, joints, actuators and keyframes must have been added. */
stx_status model_allocate_states(stx_model *model, stx_error *error);

/* Gives the quaternions of a keyframe unit length. Keyframe -1 is the default state. */
void model_normalize_keyframe(stx_model *model, int key);

/* Checks that the model can be simulated, and builds its plan and its public arrays. */
stx_status model_finish(stx_model *model, stx_error *error);

const Label *model_label(const stx_model *model, stx_object kind, int index);

/* Returns the index of the named object, or NONE. */
int model_find(const stx_model *model, stx_object kind, const char *name);

/* Reports an unknown name, and lists the valid ones. */
stx_status model_fail_unknown(const stx_model *model, stx_object kind, const char *name,
                              Source source, stx_status status, stx_error *error);

/* Adds a note, unless the model already has the same one. Any thread may call this. Returns false
 * if memory runs out. */
PRINTF_LIKE(4, 5)
bool model_note(stx_model *model, stx_note kind, Source source, const char *format, ...);

/* Adds a reference to the model, which stx_model_free() releases. */
stx_model *model_retain(const stx_model *model);
