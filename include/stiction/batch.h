/* A batch holds many worlds of one model, and steps them together.
 *
 * Several functions take `chosen`, a mask with one byte for each world, on the host or on the
 * batch's device. They act on the worlds whose byte is nonzero, or on all worlds if it is NULL. */
#ifndef STICTION_BATCH_H
#define STICTION_BATCH_H

#include <stiction/model.h>

/* A batch is an opaque handle. */
typedef struct stx_batch stx_batch;

/* These keyframe numbers stand for the model's `qpos0`, and for a choice that is left open. */
enum { STX_NO_KEYFRAME = -1, STX_OPEN_KEYFRAME = -2 };

/* These options are fixed when a batch is created. A name that is NULL or a number that is -1
 * leaves the choice to the model, and then to the library. */
typedef struct stx_batch_options {
    size_t size;
    /* The number of worlds. */
    int64_t worlds;
    /* The parameters that differ from world to world, separated by commas. */
    const char *vary;

    /* The backend: "auto", "cuda", "cpu" or "reference". "auto" takes a GPU if the batch is large
     * enough to be faster there. */
    const char *backend;
    /* The precision of the cuda and cpu backends: "single" or "double". */
    const char *precision;
    /* The CPU's instruction set: "auto", "avx512", "avx2", "scalar", "sse2" or "portable". */
    const char *simd;
    /* The number of CPU threads. */
    int64_t threads;
    /* Where the cuda backend builds dynamics and contact lists: "device" or "host". */
    const char *pipeline;
    /* The number of the CUDA device. The default is the stream's, or else the current one. */
    int64_t device;
    /* The `cudaStream_t` to work on. With NULL, the batch creates its own. */
    void *stream;
    /* If nonzero, calls only queue their work on the stream, and a CUDA graph can capture them. */
    int64_t asynchronous;

    /* The time step, in seconds. */
    double timestep;
    /* The integrator: "euler" or "midpoint". */
    const char *integrator;
    /* The friction model: "exact" for Coulomb's law, or "convex" for its relaxation. */
    const char *cone;
    /* How penetration is removed: by "velocity", or by "position" in a second solve. */
    const char *recovery;
    /* The solver: "auto", "subadmm", "canal", "cond", "newton", "pgs", "pgj", "apgd" or "kkt". */
    const char *solver;
    /* The largest number of iterations in a step. */
    int64_t iterations;
    /* The residual at which a world's solve stops, in m/s. With 0, every iteration runs. */
    double tolerance;

    /* The fraction of a step's change of velocity that "auto" adds to the tolerance. */
    double relative_tolerance;
    /* The penalty of "subadmm": "fixed" or "adaptive". */
    const char *penalty;
    /* The complementarity function of "newton": "fischer-burmeister" or "minimum-map". */
    const char *complementarity;
    /* The rows that "newton" evaluates again at each iterate: "equalities", "contacts" (which
     * includes the equalities) or "none". */
    const char *relinearize;
    /* The step size of "cond": "chebyshev", "frobenius" or "barzilai-borwein". */
    const char *step_rule;
    /* The compliance of contacts under "cond", in m/s for each newton. */
    double softness;

    /* If nonzero, `residual` is exact and not an estimate. That costs several times as much. */
    int64_t exact_residual;
    /* The number of contacts of each world that the `contact_` arrays hold. */
    int64_t listed_contacts;
    /* The initial room for contacts. A batch grows beyond it unless it is asynchronous. */
    int64_t contact_capacity;
    /* Which constraints have the softness of their solref and solimp: "auto" for those that the
     * file has made soft on purpose, "rigid" for none, or "mujoco" for all. */
    const char *compliance;
    /* The keyframe at which the worlds start, or STX_NO_KEYFRAME. A snapshot keeps it. With
     * STX_OPEN_KEYFRAME they start at `qpos0`, and stx_batch_load() takes the snapshot's. */
    int64_t keyframe;
    /* The factor omega on the step of "pgs" or "pgj", above 0 and below 2. With it, "pgj" takes its
     * paper's step, which can diverge, instead of splitting the masses. */
    double overrelaxation;
    /* The fraction lambda of each update that "pgs" or "pgj" applies, above 0 and up to 1. */
    double underrelaxation;
    /* The largest number of conjugate residual iterations in one iteration of "newton". */
    int64_t linear_iterations;
} stx_batch_options;

/* Returns one of the names that `vary` accepts, such as "body_mass", or NULL past the last. */
STX_API const char *stx_parameter_name(int index);

/* Returns options for one world, with every choice left open. */
static inline stx_batch_options stx_batch_defaults(void) {
    /* clang-format off */
    stx_batch_options options = {sizeof(stx_batch_options), 1, NULL,
                                 NULL, NULL, NULL, -1, NULL, -1, NULL, 0,
                                 -1, NULL, NULL, NULL, NULL, -1, -1,
                                 -1, NULL, NULL, NULL, NULL, -1,
                                 0, -1, -1, NULL, STX_OPEN_KEYFRAME, -1, -1, -1};
    /* clang-format on */
    return options;
}

/* Creates a batch. `options` may be NULL. */
STX_API stx_status stx_batch_create(const stx_model *model, const stx_batch_options *options,
                                    stx_batch **batch, stx_error *error);

/* Frees a batch, which may be NULL. */
STX_API void stx_batch_free(stx_batch *batch);

/* Fills `options` with the values that the batch uses. Initialise it with stx_batch_defaults(). */
STX_API stx_status stx_batch_chosen_options(const stx_batch *batch, stx_batch_options *options,
                                            stx_error *error);

/* Returns the batch's model, which lives at least as long as the batch. */
STX_API const stx_model *stx_batch_model(const stx_batch *batch);

/* Returns the name of the processor or GPU on which the batch runs. */
STX_API const char *stx_batch_device_name(const stx_batch *batch);

/* Returns why "auto" took the CPU, or NULL if it did not. Sets `gpu_is_unusable`, which may be
 * NULL, to whether it would have taken a GPU that this build cannot use. */
STX_API const char *stx_batch_backend_reason(const stx_batch *batch, int *gpu_is_unusable);

/* Looks up one of the arrays below, or a parameter that was named in `vary`. The array has a
 * fixed address on the batch's device. Its first index is the world, and the table gives the
 * shape for one world, where n is `listed_contacts`.
 *
 * An array of the kind "input" may be written between calls, and the others are read-only. The
 * kind "step" describes the last step. The kinds "sensor" and "pose" describe the state from
 * which the last step started, or the present state after a forward or a reset. A lazy array costs
 * nothing until it is first looked up, and then describes the present.
 * Vectors are in the world frame, and the velocity of a frame is angular, then linear. As in
 * MuJoCo, the centre of a body's `cvel`, `cinert` and `cfrc_ext` is the `subtree_com` of its root
 * body.
 *
 * | Array | Shape | Kind | Meaning |
 * |---|---|---|---|
 * | `time` | [] | input | The simulated time, in seconds. |
 * | `qpos` | [nq] | input | The generalised positions. |
 * | `qvel` | [nv] | input | The generalised velocities. |
 * | `act` | [na] | input | The activations of the actuators. |
 * | `ctrl` | [nu] | input | The controls. |
 * | `mocap_pos` | [nmocap, 3] | input | The positions of the mocap bodies. |
 * | `mocap_quat` | [nmocap, 4] | input | The orientations of the mocap bodies. |
 * | `qfrc_applied` | [nv] | input, lazy | The applied forces in joint space. |
 * | `xfrc_applied` | [nbody, 6] | input, lazy | A force, then a torque, at each centre of mass. |
 * | `eq_active` | [neq] | input | 1 for each equality that acts, and 0 for each that is off. |
 * | `status` | [] | step | The reason why the world is flagged, or 0 if it is healthy. |
 * | `residual` | [] | step | The solver's residual, in m/s. |
 * | `iterations` | [] | step | The number of iterations that the solver took. |
 * | `missed_steps` | [] | step | The number of steps since the reset that missed the tolerance. |
 * | `ncon` | [] | sensor | The number of contacts, including any that are not listed. |
 * | `sensordata` | [nsensordata] | sensor | The readings of the sensors. |
 * | `xpos` | [nbody, 3] | pose, lazy | The positions of the bodies. |
 * | `xquat` | [nbody, 4] | pose, lazy | The orientations of the bodies. |
 * | `xvel` | [nbody, 6] | pose, lazy | The velocities of the bodies. |
 * | `xmat` | [nbody, 9] | pose, lazy | The rotation matrices of the bodies. |
 * | `xipos` | [nbody, 3] | pose, lazy | The centres of mass of the bodies. |
 * | `ximat` | [nbody, 9] | pose, lazy | The rotation matrices of their principal axes. |
 * | `subtree_com` | [nbody, 3] | pose, lazy | The centre of mass of each body's subtree. |
 * | `cvel` | [nbody, 6] | pose, lazy | The velocities of the bodies, at their centre. |
 * | `cinert` | [nbody, 10] | pose, lazy | Their inertias, first moments and masses about it. |
 * | `site_xpos` | [nsite, 3] | pose, lazy | The positions of the sites. |
 * | `site_xmat` | [nsite, 9] | pose, lazy | The rotation matrices of the sites. |
 * | `site_xvel` | [nsite, 6] | pose, lazy | The velocities of the sites. |
 * | `geom_xpos` | [ngeom, 3] | pose, lazy | The positions of the geoms. |
 * | `geom_xmat` | [ngeom, 9] | pose, lazy | The rotation matrices of the geoms. |
 * | `geom_xvel` | [ngeom, 6] | pose, lazy | The velocities of the geoms. |
 * | `node_pos` | [nodes, 3] | pose, lazy | The positions of the nodes of soft bodies and cables. |
 * | `cam_xpos` | [ncam, 3] | pose, lazy | The positions of the cameras. |
 * | `cam_xmat` | [ncam, 9] | pose, lazy | The rotation matrices of the cameras. |
 * | `ten_length` | [ntendon] | pose, lazy | The lengths of the tendons. |
 * | `ten_velocity` | [ntendon] | pose, lazy | The rates of those lengths. |
 * | `actuator_length` | [nactuator] | pose, lazy | The lengths of the transmissions. |
 * | `actuator_velocity` | [nactuator] | pose, lazy | The rates of those lengths. |
 * | `actuator_force` | [nactuator] | sensor, lazy | The force of each actuator. |
 * | `qfrc_actuator` | [nv] | sensor, lazy | The actuators' forces in joint space. |
 * | `qfrc_bias` | [nv] | sensor, lazy | The Coriolis, centrifugal and gravitational forces. |
 * | `qfrc_passive` | [nv] | sensor, lazy | Springs, dampers, `gravcomp`, fluid and adhesion. |
 * | `qfrc_constraint` | [nv] | sensor, lazy | Contacts, equalities, limits and dry friction. |
 * | `qacc` | [nv] | sensor, lazy | The solver's change of velocity, over the time step. |
 * | `cfrc_ext` | [nbody, 6] | sensor, lazy | The external torque and force, at the centre. |
 * | `contact_geom` | [n, 2] | sensor, lazy | The two geoms of each contact. |
 * | `contact_dist` | [n] | sensor, lazy | The separation, which is negative in penetration. |
 * | `contact_pos` | [n, 3] | sensor, lazy | The contact point. |
 * | `contact_normal` | [n, 3] | sensor, lazy | The contact normal. |
 * | `contact_force` | [n, 3] | sensor, lazy | The force on the second geom, in newtons. |
 * | `contact_torque` | [n, 3] | sensor, lazy | The torque on the second geom. |
 * | `applied_params` | [varied] | step | The varied parameters that are in effect, end to end. |
 */
STX_API stx_status stx_batch_array(stx_batch *batch, const char *name, stx_array *array,
                                   stx_error *error);

/* Returns the name of one of this batch's arrays or varied parameters, or NULL past the last. */
STX_API const char *stx_batch_array_name(const stx_batch *batch, int index);

/* Returns the name of one of the arrays that every batch has, which excludes the parameters, or
 * NULL past the last. No batch is needed. */
STX_API const char *stx_array_name(int index);

/* Returns 1 if the array that stx_array_name() lists at `index` is an input, which may be
 * written between calls. Returns 0 for a result, and for an index that is out of range. */
STX_API int stx_array_is_input(int index);

/* Copies a whole array of `count` numbers to host memory, on any backend. It converts between
 * the two floating-point types. */
STX_API stx_status stx_batch_read(stx_batch *batch, const char *name, stx_type type, void *values,
                                  size_t count, stx_error *error);

/* Copies a whole array from host memory, as stx_batch_read() copies to it. If `count` is the
 * size of one world's row, every world gets that row. */
STX_API stx_status stx_batch_write(stx_batch *batch, const char *name, stx_type type,
                                   const void *values, size_t count, stx_error *error);

/* Advances every healthy world by `steps` steps, with constant controls. A world that fails is
 * flagged in `status`, and the call still succeeds.
 *
 * Except on the reference backend, the call allocates only if a world has more contacts than
 * there is room for. The batch then grows, and no contact is lost. */
STX_API stx_status stx_batch_step(stx_batch *batch, int steps, stx_error *error);

/* Waits for the work that an asynchronous batch has queued.
 *
 * In such a batch, step, reset, forward, update_parameters, raycast, jacobian and rollout only
 * queue their work, provided that no operand is in host memory. The batch cannot grow, so a
 * world that runs out of room for contacts is flagged. In any other batch, every call returns
 * when its work is done. */
STX_API stx_status stx_batch_synchronize(stx_batch *batch, stx_error *error);

/* Makes the later work of a batch on cuda wait for what a `cudaStream_t` holds now. It does nothing
 * while a graph captures the batch's stream. */
STX_API stx_status stx_batch_wait_for_stream(stx_batch *batch, void *stream, stx_error *error);

/* Puts the chosen worlds at a keyframe or at `qpos0`. It applies their written parameters, makes
 * them healthy, restores `eq_active`, clears their applied forces and warm start, and then does
 * what stx_batch_forward() does. */
STX_API stx_status stx_batch_reset(stx_batch *batch, const uint8_t *chosen, int keyframe,
                                   stx_error *error);

/* A start gives each world its own position or velocity at a reset. */
typedef struct stx_start {
    size_t size;
    /* The keyframe that supplies whatever is not given, or STX_NO_KEYFRAME. */
    int64_t keyframe;
    /* The positions [worlds, nq] and the velocities [worlds, nv]. Either may be NULL. */
    const void *qpos, *qvel;
    /* The stx_type of both arrays, which must be the batch's. */
    int64_t type;
    /* The device that holds both arrays: STX_HOST, or the batch's. */
    int64_t device;
} stx_start;

/* Returns a start at `qpos0`. */
static inline stx_start stx_start_defaults(void) {
    stx_start start = {sizeof(stx_start), STX_NO_KEYFRAME, NULL, NULL, STX_FLOAT32, STX_HOST};
    return start;
}

/* Resets the chosen worlds as stx_batch_reset() does, to the positions and velocities in
 * `start`. */
STX_API stx_status stx_batch_reset_to(stx_batch *batch, const uint8_t *chosen,
                                      const stx_start *start, stx_error *error);

/* Updates the poses, sensors and contact lists of the chosen worlds. It keeps the warm start. */
STX_API stx_status stx_batch_forward(stx_batch *batch, const uint8_t *chosen, stx_error *error);

/* Applies the values that were written to the varied parameters. A world with an invalid value
 * is flagged. */
STX_API stx_status stx_batch_update_parameters(stx_batch *batch, const uint8_t *chosen,
                                               stx_error *error);

/* Adds parameters to `vary`, which start at the model's values. `names` is separated by commas.
 *
 * If any is new, the call also does what stx_batch_update_parameters() does. Every array but
 * `applied_params` keeps its address, but a CUDA graph that was captured before must not be
 * launched again. After a failure the batch is unchanged. */
STX_API stx_status stx_batch_vary(stx_batch *batch, const char *names, stx_error *error);

/* Returns the smallest `width` that stx_batch_get_state() accepts. It grows when the batch does.
 *
 * A state is a row of doubles in host memory that holds a world's inputs, status and warm start.
 * With the parameters, it determines the next step. It fits any batch of the same model, on any
 * backend. */
STX_API size_t stx_batch_state_size(const stx_batch *batch);

/* Writes the state of every world to `states`, which has the shape [worlds, width]. */
STX_API stx_status stx_batch_get_state(stx_batch *batch, double *states, size_t width,
                                       stx_error *error);

/* Restores the chosen worlds from `states`, which has the shape [rows, width]. If `rows` is 1,
 * every chosen world gets that row. Poses and sensors are not updated. */
STX_API stx_status stx_batch_set_state(stx_batch *batch, const uint8_t *chosen,
                                       const double *states, size_t rows, size_t width,
                                       stx_error *error);

/* Copies the states from another batch, which has either as many worlds or one. */
STX_API stx_status stx_batch_copy_state(stx_batch *to, stx_batch *from, stx_error *error);

/* The statistics cover every step since the batch was created. */
typedef struct stx_statistics {
    size_t size;
    /* The number of steps that healthy worlds took, summed over the worlds. */
    int64_t world_steps;
    /* The number of those steps that missed the tolerance. */
    int64_t unconverged_steps;
    /* The number of worlds that are flagged now. */
    int64_t failed_worlds;
    /* The present size of the arrays and the working memory, on the host and the device. */
    int64_t bytes;
    /* The mean number of iterations in a step, and the mean and the largest residual in m/s. */
    double iterations_mean, residual_mean, residual_max;
} stx_statistics;

/* Returns empty statistics, for stx_batch_statistics() to fill. */
static inline stx_statistics stx_statistics_defaults(void) {
    stx_statistics statistics = {sizeof(stx_statistics), 0, 0, 0, 0, 0, 0, 0};
    return statistics;
}

/* Fills `statistics` with the batch's totals. */
STX_API stx_status stx_batch_statistics(stx_batch *batch, stx_statistics *statistics,
                                        stx_error *error);

#endif
