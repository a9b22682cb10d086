/* A model describes what is simulated. Its names, numbering and array layouts are MuJoCo's. */
#ifndef STICTION_MODEL_H
#define STICTION_MODEL_H

#include <stiction/base.h>

/* A model is an opaque handle. It never changes once it is loaded. */
typedef struct stx_model stx_model;

/* A file in memory stands in for any path that equals its name, or ends with "/" and its name. */
typedef struct stx_file {
    /* The name of the file. */
    const char *name;
    /* The contents of the file. */
    const void *bytes;
    /* The length of the contents, in bytes. */
    size_t size;
} stx_file;

/* These options control how a model is read. Those from `floating_base` to `package_path` apply
 * only to URDF. */
typedef struct stx_load_options {
    size_t size;
    /* If nonzero, unsupported features are left out with a warning instead of being refused. */
    int64_t skip_unsupported;
    /* Files in memory, which are searched before the disk. The model itself may be one of them. */
    const stx_file *files;
    /* The length of `files`. */
    int64_t file_count;
    /* If nonzero, the root link gets a free joint. */
    int64_t floating_base;
    /* If nonzero, the plane z = 0 is added, and the robot starts above it. */
    int64_t floor;
    /* The actuator of each joint that mimics no other: "none", "motor" or "position". */
    const char *actuators;
    /* The gains of the position servos. A `kv` of -1 gives each servo critical damping. */
    double kp, kv;
    /* The folders to search for packages, separated by colons. */
    const char *package_path;
    /* If nonzero, meshes that no geom needs are loaded too, so that `geom_dataid` can choose them.
     */
    int64_t all_meshes;
    /* If nonzero, the bytes of `files` and the data of a compiled model's arrays outlive the model
     * and its batches, so the meshes and textures in them are not copied. */
    int64_t keeps_inputs;
} stx_load_options;

/* Returns the default options, in which `kp` is 100 and `kv` is -1. */
static inline stx_load_options stx_load_defaults(void) {
    stx_load_options options = {
        sizeof(stx_load_options), 0, NULL, 0, 0, 0, NULL, 100, -1, NULL, 0, 0};
    return options;
}

/* Reads a model from an MJCF or URDF file. `options` may be NULL. */
STX_API stx_status stx_model_load(const char *path, const stx_load_options *options,
                                  stx_model **model, stx_error *error);

/* Reads a model from text. The paths of includes and assets are relative to the working
 * directory. */
STX_API stx_status stx_model_from_string(const char *text, const stx_load_options *options,
                                         stx_model **model, stx_error *error);

/* A named array holds one field of a compiled MuJoCo model, in host memory. */
typedef struct stx_named_array {
    /* The name of the field in `mjModel`, such as "body_mass", "names" or "opt.timestep". */
    const char *name;
    /* The address of the first element. */
    const void *data;
    /* The number of elements. */
    size_t count;
    /* The stx_type of the elements. Any type will do for any field but text, which is STX_UINT8. */
    int64_t type;
} stx_named_array;

/* Builds a model from the fields of a compiled MuJoCo model, whose layouts and enumerations are
 * those of MuJoCo 4.2. The numbers are copied. An error names any field that is missing. A field
 * that asks for an unsupported feature is refused, and an unknown one that is not zero gets a
 * warning. */
STX_API stx_status stx_model_from_arrays(const stx_named_array *arrays, size_t count,
                                         const stx_load_options *options, stx_model **model,
                                         stx_error *error);

/* Frees a model, which may be NULL. Batches keep their model alive, so it may be freed before
 * them. */
STX_API void stx_model_free(stx_model *model);

/* Returns the size named "nq", "nv", "na", "nu", "nactuator", "nbody", "nmocap", "njnt", "ngeom",
 * "nsite", "ncam", "nmesh", "npair", "ntendon", "neq", "nsensor", "nsensordata", "nkey", "nlight",
 * "nmat", "ntex", "nvisual" or "ntrimesh". Returns -1 for any other name. */
STX_API int stx_model_size(const stx_model *model, const char *name);

/* Looks up a read-only array, such as "qpos0" or "body_mass". The arrays of meshes describe
 * their convex hulls. */
STX_API stx_status stx_model_array(const stx_model *model, const char *name, stx_array *array,
                                   stx_error *error);

/* Returns the name of the model's array at `index`, or NULL past the last. */
STX_API const char *stx_model_array_name(const stx_model *model, int index);

/* Writes a quantity of the true triangles of a mesh, which is read when it is first needed. `index`
 * is a value of `geom_trimeshid` or `visual_trimeshid`, or of a colliding geom's `geom_dataid`.
 * `*count` gives the room in `values`, and receives the quantity's number of elements. If `values`
 * is NULL, only that number is written. It is 0 if the mesh lacks the quantity or cannot be read.
 *
 * | Quantity | Shape | Meaning |
 * |---|---|---|
 * | `corners` | [triangles, 3, 3] | The corners, in the frame of the geom or the visual. |
 * | `normals` | [triangles, 3, 3] | The normal for shading at each corner. |
 * | `texcoords` | [triangles, 3, 2] | Each corner's u and v. An image's top row has v = 0. |
 * | `colors` | [triangles, 3] | The colours, from 0 to 1, in the file of a URDF visual. |
 */
STX_API stx_status stx_model_trimesh(const stx_model *model, int index, const char *quantity,
                                     float *values, size_t *count, stx_error *error);

/* Looks up the read-only texels of a texture, which is read when it is first needed. They have the
 * shape [faces, height, width], with 1 face or a cube's 6, or with none if the texture cannot be
 * read. Each is an STX_INT32 with red in its lowest byte, and then green, blue and alpha. */
STX_API stx_status stx_model_texture(const stx_model *model, int index, stx_array *texels,
                                     stx_error *error);

/* Returns the path of one of the model's files, or NULL past the last. They are those that loading
 * read, and those of the meshes and textures that are read on demand, if they exist. */
STX_API const char *stx_model_file(const stx_model *model, int index);

/* Returns 1 if that file has been read, and 0 if it is only drawn and nothing has needed it yet. */
STX_API int stx_model_needs_file(const stx_model *model, int index);

/* Returns a hash of the model's structure, body masses, and frames of bodies and joints.
 * Trajectories and snapshots store it to identify their model. */
STX_API uint64_t stx_model_hash(const stx_model *model);

/* Returns the name of one of the parts that stx_model_hash() leaves out, such as "actuators" or
 * "shapes", and writes its hash. It returns NULL past the last. */
STX_API const char *stx_model_part_hash(const stx_model *model, int index, uint64_t *hash);

/* A model has these kinds of named object, each of which is numbered from 0. */
typedef enum stx_object {
    /* A rigid body. Body 0 is the world body. */
    STX_BODY = 0,
    /* A joint. */
    STX_JOINT = 1,
    /* A shape on a body. */
    STX_GEOM = 2,
    /* An actuator. */
    STX_ACTUATOR = 3,
    /* A stored state. */
    STX_KEYFRAME = 4,
    /* A frame on a body. */
    STX_SITE = 5,
    /* A tendon. */
    STX_TENDON = 6,
    /* A sensor. */
    STX_SENSOR = 7,
    /* An equality constraint. */
    STX_EQUALITY = 8,
    /* An explicit contact pair. */
    STX_PAIR = 9,
    /* A camera. */
    STX_CAMERA = 10,
    /* A mesh that was loaded. */
    STX_MESH = 11,
    /* A light. */
    STX_LIGHT = 12,
    /* The colour, the finish and the textures of a surface. */
    STX_MATERIAL = 13,
    /* A texture. */
    STX_TEXTURE = 14
} stx_object;

/* Returns the name of an object, which is "" if it has none. Returns NULL past the last object. */
STX_API const char *stx_model_name(const stx_model *model, stx_object kind, int index);

/* Finds the index of the object with this kind and name. */
STX_API stx_status stx_model_find(const stx_model *model, stx_object kind, const char *name,
                                  int *index, stx_error *error);

/* A model has these kinds of note. */
typedef enum stx_note {
    /* Something in the file was left out, replaced or repaired. */
    STX_NOTE_WARNING = 0,
    /* A setting is meant for another engine or for a controller, and has no effect here. */
    STX_NOTE_IGNORED = 1,
    /* A contact, limit or equality is soft under the default `compliance`. */
    STX_NOTE_SOFT = 2,
    /* A mesh or a texture could not be read, so rays and cameras do not see it. Such a note appears
     * when something first needs the file. */
    STX_NOTE_UNSEEN = 3
} stx_note;

/* Returns a note in the form "file:line: text", or NULL past the last note of its kind. */
STX_API const char *stx_model_note(const stx_model *model, stx_note kind, int index);

/* A model can be evaluated at this state. An array that is NULL takes the model's default:
 * `qpos0`, at rest, with zero controls. */
typedef struct stx_model_state {
    size_t size;
    /* The positions [nq], the velocities [nv] and the controls [nu]. */
    const double *qpos, *qvel, *ctrl;
    /* The activations [na], and the poses of the mocap bodies [nmocap, 3] and [nmocap, 4]. */
    const double *act, *mocap_pos, *mocap_quat;
} stx_model_state;

/* Returns the model's default state. */
static inline stx_model_state stx_model_state_defaults(void) {
    stx_model_state state = {sizeof(stx_model_state), NULL, NULL, NULL, NULL, NULL, NULL};
    return state;
}

/* Computes a quantity at one state, in double precision. `values` has room for `count` numbers.
 *
 * | Quantity | Shape | Meaning |
 * |---|---|---|
 * | `xpos` | [nbody, 3] | The position of each body. |
 * | `xquat` | [nbody, 4] | The orientation of each body. |
 * | `mass_matrix` | [nv, nv] | The joint-space inertia. |
 * | `bias_force` | [nv] | The Coriolis, centrifugal and gravitational forces. |
 * | `passive_force` | [nv] | The passive forces, such as those of springs and dampers. |
 * | `actuator_force` | [nv] | The forces of the actuators, in joint space. |
 * | `qacc_unconstrained` | [nv] | The acceleration without constraints. |
 */
STX_API stx_status stx_model_evaluate(const stx_model *model, const stx_model_state *state,
                                      const char *quantity, double *values, size_t count,
                                      stx_error *error);

/* Advances the positions `qpos` [rows, nq] in place by the velocities `qvel` [rows, nv], over a
 * time of `seconds`. Quaternions come out normalised. */
STX_API stx_status stx_model_integrate_pos(const stx_model *model, double *qpos, const double *qvel,
                                           double seconds, size_t rows, stx_error *error);

/* Writes the velocities `qvel` [rows, nv] that lead from the positions `from` to the positions `to`
 * [rows, nq] in a time of `seconds`. Each rotation takes the shorter way. */
STX_API stx_status stx_model_differentiate_pos(const stx_model *model, double *qvel,
                                               const double *from, const double *to, double seconds,
                                               size_t rows, stx_error *error);

#endif
