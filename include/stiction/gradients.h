/* These functions give analytic derivatives: the Jacobians of a step, and the gradient of a loss
 * through a whole rollout. They differentiate the solved equations of contact, and not a solver's
 * iterations.
 *
 * A state has n = 2 nv + na entries: a change of position in the coordinates of `qvel`, then
 * `qvel`, then `act`. A world that is flagged, or becomes flagged, gets NaN. A model or an option
 * that has no derivative gets STX_ERROR_MISMATCH, with a message that names it. The functions
 * return when their work is done, even in an asynchronous batch, and leave the batch's state as it
 * was. */
#ifndef STICTION_GRADIENTS_H
#define STICTION_GRADIENTS_H

#include <stiction/rollout.h>

/* A query of analytic derivatives linearises the step of every world. */
typedef struct stx_analytic_derivatives {
    size_t size;
    /* Receives [worlds, n, n]. Row i is the gradient of the next state's entry i. */
    void *by_state;
    /* Receives the derivatives with respect to `ctrl` [worlds, n, nu]. */
    void *by_ctrl;
    /* The stx_type of the arrays, which must be the batch's precision. */
    int64_t type;
    /* Where the arrays are: STX_HOST, or the batch's device. */
    int64_t device;
    /* The number of steps from one state to the next. */
    int64_t steps;
    /* The speed, in m/s, over which contact and friction are smoothed. With 0 they are exact. */
    double smoothing;
} stx_analytic_derivatives;

/* Returns a query for the exact derivatives of one step, into floats on the host. */
static inline stx_analytic_derivatives stx_analytic_derivatives_defaults(void) {
    stx_analytic_derivatives derivatives = {
        sizeof(stx_analytic_derivatives), NULL, NULL, STX_FLOAT32, STX_HOST, 1, 0};
    return derivatives;
}

/* Computes the Jacobians of the chosen worlds, on the batch's backend. */
STX_API stx_status stx_batch_analytic_derivatives(stx_batch *batch, const uint8_t *chosen,
                                                  const stx_analytic_derivatives *derivatives,
                                                  stx_error *error);

/* Creates a tape for a rollout of `frames` frames with `hold` steps each. Give it to
 * stx_batch_rollout(), whose only input must then be "ctrl". Free it before its batch. */
STX_API stx_status stx_tape_create(stx_batch *batch, int64_t frames, int64_t hold, stx_tape **tape,
                                   stx_error *error);

/* Frees a tape, which may be NULL. */
STX_API void stx_tape_free(stx_tape *tape);

/* Returns the number of steps from one of a tape's checkpoints to the next. */
STX_API int64_t stx_tape_interval(const stx_tape *tape);

/* A backward pass turns the derivatives of a loss by a rollout's states into those by its inputs.
 */
typedef struct stx_backward {
    size_t size;
    /* The loss's derivatives by `qpos`, `qvel` and `act` at the end of each frame, each in the
     * shape of that array's track. Any of them may be NULL, which stands for zeros. */
    const void *qpos, *qvel, *act;
    /* Receives the derivatives by the first state [worlds, n]. */
    void *by_state;
    /* Receives the derivatives by the controls [worlds, frames, nu]. */
    void *by_ctrl;
    /* Receives the derivatives by the varied parameters, in the shape of `applied_params`. It may
     * be NULL. A parameter that has no derivative gets NaN. */
    void *by_params;
    /* The stx_type of the arrays, which must be the batch's precision. */
    int64_t type;
    /* Where the arrays are: STX_HOST, or the batch's device. */
    int64_t device;
    /* The speed, in m/s, over which contact and friction are smoothed. With 0 they are exact. */
    double smoothing;
    /* This call goes back from step `end` to step `first`. An `end` of -1 is that of the rollout.
     * Any other continues from the results of the call that stopped there. Multiples of the tape's
     * interval waste no work. */
    int64_t first, end;
} stx_backward;

/* Returns an exact pass through a whole rollout, with floats on the host. */
static inline stx_backward stx_backward_defaults(void) {
    stx_backward backward = {sizeof(stx_backward), NULL,     NULL, NULL, NULL, NULL, NULL,
                             STX_FLOAT32,          STX_HOST, 0,    0,    -1};
    return backward;
}

/* Goes back through the rollout that filled a tape. It uses the parameters of that rollout,
 * whatever the batch has done since, and can be repeated. */
STX_API stx_status stx_batch_backward(stx_batch *batch, const stx_tape *tape,
                                      const stx_backward *backward, stx_error *error);

/* Returns whether a backward pass gives the derivatives by the parameter of this name. */
STX_API int stx_parameter_has_derivative(const char *name);

#endif
