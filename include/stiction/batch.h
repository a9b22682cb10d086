/* Batches: many worlds of one model, stepped together. */
#ifndef STICTION_BATCH_H
#define STICTION_BATCH_H

#include <stiction/model.h>

typedef struct stx_batch stx_batch;

/* A NULL name or a negative number leaves the choice to the model, and then to the library. */
typedef struct stx_batch_options {
    size_t size;
    const char *backend;   /* "auto", "cuda", "cpu", "reference" */
    const char *pipeline;  /* of cuda: "device", "host" */
    const char *precision; /* of cuda and cpu: "single", "double" */
    const char *simd;      /* "auto", "avx512", "avx2", "sse2", "portable" */
    const char *solver;    /* "auto", "subadmm", "canal" */
    const char *penalty;   /* of subadmm: "fixed", "adaptive" */
    double timestep;       /* in seconds */
    double tolerance;      /* the residual at which a world stops (m/s); 0 runs every iteration */
    int64_t worlds;
    int64_t iterations;     /* the most that a step may take */
    int64_t threads;        /* of the CPU */
    int64_t device;         /* of CUDA */
    int64_t exact_residual; /* not 0: report the exact residual, at several times the cost */
} stx_batch_options;

static inline stx_batch_options stx_batch_defaults(void) {
    stx_batch_options options = {
        sizeof(stx_batch_options), NULL, NULL, NULL, NULL, NULL, NULL, -1, -1, 1, -1, -1, -1, 0};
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

/* The name of the processor or GPU that it runs on. */
STX_API const char *stx_batch_device_name(const stx_batch *batch);

/* An array whose first index is the world, at a fixed address on the batch's device:
 *
 *   "time", "qpos", "qvel", "ctrl"              the state, which may be written between calls
 *   "status"                                    a stx_world_status
 *   "residual", "iterations", "ncon"            of the last step
 *   "xpos", "xquat"                             poses of bodies, current after forward or reset */
STX_API stx_status stx_batch_array(stx_batch *batch, const char *name, stx_array *array,
                                   stx_error *error);

/* Lists the names of those arrays: NULL past the last. */
STX_API const char *stx_batch_array_name(const stx_batch *batch, int index);

/* Copy a whole array to or from host memory, on any backend, converting between the two float
 * types. A write of one world's worth of numbers serves every world. */
STX_API stx_status stx_batch_read(stx_batch *batch, const char *name, stx_type type, void *values,
                                  size_t count, stx_error *error);
STX_API stx_status stx_batch_write(stx_batch *batch, const char *name, stx_type type,
                                   const void *values, size_t count, stx_error *error);

/* Advances every healthy world, with `ctrl` held, and returns when that is done. A world that fails
 * is flagged in `status`, which is no error. Nothing is allocated, unless a world has more contacts
 * than there was room for: the batch then grows, and no contact is lost. */
STX_API stx_status stx_batch_step(stx_batch *batch, int steps, stx_error *error);

/* `chosen` is a mask in host memory, with one byte for each world; NULL means all of them. */

enum { STX_NO_KEYFRAME = -1 };

/* Puts worlds at a keyframe or at qpos0, heals them and forgets their warm start. */
STX_API stx_status stx_batch_reset(stx_batch *batch, const uint8_t *chosen, int keyframe,
                                   stx_error *error);

/* Brings xpos and xquat up to date with qpos. It leaves the warm start alone. */
STX_API stx_status stx_batch_forward(stx_batch *batch, const uint8_t *chosen, stx_error *error);

/* Copies all that the next step depends on, warm start included. The batches have the same model,
 * time step and number of worlds, and may differ in backend and precision. */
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
