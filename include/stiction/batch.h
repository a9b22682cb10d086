/* Batches: many worlds of one model, stepped together. */
#ifndef STICTION_BATCH_H
#define STICTION_BATCH_H

#include <stiction/model.h>

typedef struct stx_batch stx_batch;

/* A NULL name or a number of -1 leaves the choice to the model, and then to the library. */
typedef struct stx_batch_options {
    size_t size;
    int64_t worlds;
    const char *vary; /* parameters that each world has its own of, with commas between */

    /* Where it runs. */
    const char *backend;   /* "auto", "cuda", "cpu", "reference" */
    const char *precision; /* of cuda and cpu: "single", "double" */
    const char *simd;      /* "auto", "avx512", "avx2", "scalar", "sse2", "portable" */
    int64_t threads;       /* of the CPU */
    const char *pipeline;  /* of cuda: "device", "host" */
    int64_t device;        /* of CUDA */
    void *stream;          /* the cudaStream_t to work on; NULL gives the batch its own */
    int64_t asynchronous;  /* not 0: calls queue their work on it, and can be captured in a graph */

    /* The step. */
    double timestep;        /* in seconds */
    const char *integrator; /* "euler", "midpoint" */
    const char *cone;       /* of friction: "exact", "convex" */
    const char *recovery;   /* from overlap: by "velocity", or by "position" after the step */
    const char *solver;     /* "auto", or subadmm, canal, cond, newton, pgs, pgj, apgd or kkt */
    int64_t iterations;     /* the most that a step may take */
    double tolerance;       /* the residual at which a world stops (m/s); 0 runs every iteration */

    /* Each of these belongs to one solver. */
    double relative_tolerance;   /* of auto: this share of the nearby speeds is tolerated too */
    const char *penalty;         /* of subadmm: "fixed", "adaptive" */
    const char *complementarity; /* of newton: "fischer-burmeister", "minimum-map" */
    const char *relinearize;     /* of newton: "equalities", "contacts" (as well), "none" */
    const char *step_rule;       /* of cond: "chebyshev", "frobenius", "barzilai-borwein" */
    double softness;             /* of cond: contacts give by this many m/s for each newton */

    /* What it reports, and keeps room for. */
    int64_t exact_residual;   /* not 0: report the exact residual, at several times the cost */
    int64_t listed_contacts;  /* the length of the contact_ arrays */
    int64_t contact_capacity; /* to start with; only an asynchronous batch cannot outgrow it */
} stx_batch_options;

/* Lists the names that `vary` takes, such as "body_mass": NULL past the last. */
STX_API const char *stx_parameter_name(int index);

static inline stx_batch_options stx_batch_defaults(void) {
    /* clang-format off */
    stx_batch_options options = {sizeof(stx_batch_options), 1, NULL,
                                 NULL, NULL, NULL, -1, NULL, -1, NULL, 0,
                                 -1, NULL, NULL, NULL, NULL, -1, -1,
                                 -1, NULL, NULL, NULL, NULL, -1,
                                 0, -1, -1};
    /* clang-format on */
    return options;
}

/* Every world starts at the model's qpos0. `options` may be NULL. */
STX_API stx_status stx_batch_create(const stx_model *model, const stx_batch_options *options,
                                    stx_batch **batch, stx_error *error);

/* NULL is allowed. */
STX_API void stx_batch_free(stx_batch *batch);

/* Fills `options`, which starts from its defaults, with what the batch chose for each. */
STX_API stx_status stx_batch_chosen_options(const stx_batch *batch, stx_batch_options *options,
                                            stx_error *error);

/* It lives at least as long as the batch. */
STX_API const stx_model *stx_batch_model(const stx_batch *batch);

/* The name of the processor or GPU that it runs on. */
STX_API const char *stx_batch_device_name(const stx_batch *batch);

/* An array whose first index is the world, at a fixed address on the batch's device:
 *
 *   inputs, which may be written between calls
 *     "time", "qpos", "qvel", "act", "ctrl", "mocap_pos", "mocap_quat", and the varied parameters
 *     "qfrc_applied"*, "xfrc_applied"* (force, then torque, at each body's centre of mass)
 *   results of the last step
 *     "status" (a stx_world_status), "residual", "iterations"
 *     "missed_steps": how many since the world's reset have ended short of the tolerance
 *   of the state that the last step started from, or of the present one after forward or reset
 *     "sensordata", "ncon"
 *     "contact_geom"*, "contact_dist"*, "contact_pos"*, "contact_normal"*, and "contact_force"* and
 *     "contact_torque"* on the second geom
 *   of the present state after forward or reset; velocities are angular, then linear
 *     "xpos"*, "xquat"*, "xvel"* of bodies, and "site_"* and "geom_"* with "xpos", "xmat", "xvel"
 *     "node_pos"* of the nodes of soft bodies
 *
 * All are in the world's axes. Those with a star cost nothing until they are first asked for. */
STX_API stx_status stx_batch_array(stx_batch *batch, const char *name, stx_array *array,
                                   stx_error *error);

/* Lists the names of those arrays: NULL past the last. */
STX_API const char *stx_batch_array_name(const stx_batch *batch, int index);

/* Returns the name of one of the arrays that every batch has, which excludes the parameters, or
 * NULL past the last. No batch is needed. */
STX_API const char *stx_array_name(int index);

/* Returns 1 if the array that stx_array_name() lists at `index` is an input, which may be written
 * between calls. Returns 0 for a result, and for an index that is out of range. */
STX_API int stx_array_is_input(int index);

/* Copy a whole array to or from host memory, on any backend, converting between the two float
 * types. A write of one world's worth of numbers serves every world. */
STX_API stx_status stx_batch_read(stx_batch *batch, const char *name, stx_type type, void *values,
                                  size_t count, stx_error *error);
STX_API stx_status stx_batch_write(stx_batch *batch, const char *name, stx_type type,
                                   const void *values, size_t count, stx_error *error);

/* Advances every healthy world, with `ctrl` held. A world that fails is flagged in `status`, which
 * is no error. Except on the reference backend nothing is allocated, unless a world has more
 * contacts than there was room for: the batch then grows, and no contact is lost. */
STX_API stx_status stx_batch_step(stx_batch *batch, int steps, stx_error *error);

/* Every call returns when its work is done, unless the batch is asynchronous. Then step, reset,
 * forward, update_parameters, raycast, jacobian and rollout only queue theirs, if no operand is in
 * host memory. Such a batch cannot grow: a world that runs out of room for contacts is flagged. */
STX_API stx_status stx_batch_synchronize(stx_batch *batch, stx_error *error);

/* `chosen` is a mask with one byte for each world, on the host or on the batch's device. NULL means
 * all of them. */

enum { STX_NO_KEYFRAME = -1 };

/* Puts worlds at a keyframe or at qpos0, heals them, clears their applied forces and warm start,
 * and goes forward. They keep their parameters. */
STX_API stx_status stx_batch_reset(stx_batch *batch, const uint8_t *chosen, int keyframe,
                                   stx_error *error);

typedef struct stx_start {
    size_t size;
    int64_t keyframe;
    const void *qpos, *qvel; /* [worlds, nq] and [worlds, nv]; NULL leaves the keyframe's */
    int64_t type;            /* their stx_type, which is the batch's */
    int64_t device;          /* where both are: STX_HOST, or the batch's */
} stx_start;

static inline stx_start stx_start_defaults(void) {
    stx_start start = {sizeof(stx_start), STX_NO_KEYFRAME, NULL, NULL, STX_FLOAT32, STX_HOST};
    return start;
}

/* The same, to each world's own position or velocity. */
STX_API stx_status stx_batch_reset_to(stx_batch *batch, const uint8_t *chosen,
                                      const stx_start *start, stx_error *error);

/* Brings poses, sensors and contact lists up to date. It leaves the warm start alone. */
STX_API stx_status stx_batch_forward(stx_batch *batch, const uint8_t *chosen, stx_error *error);

/* Takes in what was written to the varied parameters. A world with a bad one is flagged. */
STX_API stx_status stx_batch_update_parameters(stx_batch *batch, const uint8_t *chosen,
                                               stx_error *error);

/* A state is a row of doubles in host memory with all that a world's next step depends on but its
 * parameters: inputs, status and warm start. It suits any batch of the same model, on any backend.
 * This is the least width that stx_batch_get_state() takes; it grows when the batch does. */
STX_API size_t stx_batch_state_size(const stx_batch *batch);

/* Fills [worlds, width]. */
STX_API stx_status stx_batch_get_state(stx_batch *batch, double *states, size_t width,
                                       stx_error *error);

/* From [rows, width], where one row serves every chosen world. It does not go forward. */
STX_API stx_status stx_batch_set_state(stx_batch *batch, const uint8_t *chosen,
                                       const double *states, size_t rows, size_t width,
                                       stx_error *error);

/* Both of those, from a batch with as many worlds or with one. */
STX_API stx_status stx_batch_copy_state(stx_batch *to, stx_batch *from, stx_error *error);

/* Over every step since the batch was created. */
typedef struct stx_statistics {
    size_t size;
    int64_t world_steps;       /* taken by healthy worlds */
    int64_t unconverged_steps; /* of those, the ones that missed the tolerance */
    int64_t failed_worlds;     /* now */
    int64_t bytes;             /* that its arrays and working memory take now, on host and device */
    double iterations_mean, residual_mean, residual_max;
} stx_statistics;

static inline stx_statistics stx_statistics_defaults(void) {
    stx_statistics statistics = {sizeof(stx_statistics), 0, 0, 0, 0, 0, 0, 0};
    return statistics;
}

STX_API stx_status stx_batch_statistics(stx_batch *batch, stx_statistics *statistics,
                                        stx_error *error);

#endif
