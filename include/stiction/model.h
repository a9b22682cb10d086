/* Models: what is simulated. Names, order and layouts are MuJoCo's. */
#ifndef STICTION_MODEL_H
#define STICTION_MODEL_H

#include <stiction/base.h>

typedef struct stx_model stx_model;

/* A file in memory. It stands in for any path that is its name, or ends with "/" and its name. */
typedef struct stx_file {
    const char *name;
    const void *bytes;
    size_t size;
} stx_file;

/* Structs that start with `size` grow in later versions. Start each from its defaults function. */
typedef struct stx_load_options {
    size_t size;
    int64_t skip_unsupported; /* leave out, with a warning, what would otherwise be refused */
    const stx_file *files;    /* sought before the disk, for the model itself too */
    int64_t file_count;
    /* The rest are for URDF alone. */
    int64_t floating_base;    /* put the root link on a free joint */
    int64_t floor;            /* add the plane z = 0, and start the robot above it */
    const char *actuators;    /* on each joint that mimics none: "none", "motor", "position" */
    double kp, kv;            /* of those servos; a kv of -1 damps each critically */
    const char *package_path; /* folders to seek packages in, with colons between them */
} stx_load_options;

static inline stx_load_options stx_load_defaults(void) {
    stx_load_options options = {sizeof(stx_load_options), 0, NULL, 0, 0, 0, NULL, 100, -1, NULL};
    return options;
}

/* Reads an MJCF or URDF file. `options` may be NULL. */
STX_API stx_status stx_model_load(const char *path, const stx_load_options *options,
                                  stx_model **model, stx_error *error);

/* The same from text. Includes and assets are relative to the working directory. */
STX_API stx_status stx_model_from_string(const char *text, const stx_load_options *options,
                                         stx_model **model, stx_error *error);

/* Batches keep their model alive, so it may be freed before them. NULL is allowed. */
STX_API void stx_model_free(stx_model *model);

/* "nq", "nv", "na", "nu", "nbody", "nmocap", "njnt", "ngeom", "nsite", "npair", "ntendon", "neq",
 * "nsensor", "nsensordata" or "nkey"; -1 for any other name. */
STX_API int stx_model_size(const stx_model *model, const char *name);

/* A read-only array, such as "qpos0" or "body_mass". Those of meshes describe their hulls. */
STX_API stx_status stx_model_array(const stx_model *model, const char *name, stx_array *array,
                                   stx_error *error);

/* Lists the names of those arrays: NULL past the last. */
STX_API const char *stx_model_array_name(const stx_model *model, int index);

/* Lists the paths of the files that loading read: NULL past the last. */
STX_API const char *stx_model_file(const stx_model *model, int index);

/* Of its structure, masses and places. Files keep it, to tell whether they are of this model. */
STX_API uint64_t stx_model_hash(const stx_model *model);

typedef enum stx_object {
    STX_BODY = 0,
    STX_JOINT = 1,
    STX_GEOM = 2,
    STX_ACTUATOR = 3,
    STX_KEYFRAME = 4,
    STX_SITE = 5,
    STX_TENDON = 6,
    STX_SENSOR = 7,
    STX_EQUALITY = 8,
    STX_PAIR = 9
} stx_object;

/* "" for an object without a name, and NULL past the last. Body 0 is the world. */
STX_API const char *stx_model_name(const stx_model *model, stx_object kind, int index);

STX_API stx_status stx_model_find(const stx_model *model, stx_object kind, const char *name,
                                  int *index, stx_error *error);

typedef enum stx_note {
    STX_NOTE_WARNING = 0, /* something in the file was left out, replaced or repaired */
    STX_NOTE_IGNORED =
        1 /* a setting for another engine or a controller, which has no effect here */
} stx_note;

/* What loading found, as "file:line: text": NULL past the last of its kind. */
STX_API const char *stx_model_note(const stx_model *model, stx_note kind, int index);

/* One state. NULL stands for the model's default: qpos0, at rest, with zero controls. */
typedef struct stx_model_state {
    size_t size;
    const double *qpos, *qvel, *ctrl;
    const double *act, *mocap_pos, *mocap_quat;
} stx_model_state;

static inline stx_model_state stx_model_state_defaults(void) {
    stx_model_state state = {sizeof(stx_model_state), NULL, NULL, NULL, NULL, NULL, NULL};
    return state;
}

/* Computes a quantity at a state, in double precision, into `count` numbers:
 *
 *   "xpos" [nbody, 3], "xquat" [nbody, 4], "mass_matrix" [nv, nv],
 *   "bias_force", "passive_force", "actuator_force", "qacc_unconstrained" [nv] */
STX_API stx_status stx_model_evaluate(const stx_model *model, const stx_model_state *state,
                                      const char *quantity, double *values, size_t count,
                                      stx_error *error);

#endif
