/* Questions to a batch that change nothing in it: rays, Jacobians, constrained dynamics and
 * derivatives. */
#ifndef STICTION_QUERIES_H
#define STICTION_QUERIES_H

#include <stiction/batch.h>

typedef struct stx_rays {
    size_t size;
    int64_t count;                    /* for each world */
    const void *origins, *directions; /* [worlds, count, 3] */
    void *distances;       /* [worlds, count], in lengths of the direction; -1 for a miss */
    int32_t *geoms;        /* the same shape, or NULL */
    int64_t type;          /* the stx_type of the first three, which is the batch's */
    int64_t device;        /* where all four are: STX_HOST, or the batch's */
    int64_t groups;        /* bit g lets them hit geoms of group g */
    int64_t excluded_body; /* or -1 */
} stx_rays;

static inline stx_rays stx_rays_defaults(void) {
    stx_rays rays = {sizeof(stx_rays), 0, NULL, NULL, NULL, NULL, STX_FLOAT32, STX_HOST, 0x3F, -1};
    return rays;
}

/* Against the geoms as qpos places them now. A mesh counts as its hull, if it was loaded. */
STX_API stx_status stx_batch_raycast(stx_batch *batch, const uint8_t *chosen, const stx_rays *rays,
                                     stx_error *error);

typedef struct stx_inverse_contact {
    size_t size;
    const void *next_qvel; /* [worlds, nv]: the velocities after a step from the present state */
    int64_t type;          /* their stx_type, which is the batch's */
    int64_t device;        /* where they are: STX_HOST, or the batch's */
} stx_inverse_contact;

static inline stx_inverse_contact stx_inverse_contact_defaults(void) {
    stx_inverse_contact query = {sizeof(stx_inverse_contact), NULL, STX_FLOAT32, STX_HOST};
    return query;
}

/* Fills "ncon", the sensors and those contact_ arrays that have been asked for, with the forces
 * that go with those velocities. It solves nothing, and needs a batch with a softness. Equalities,
 * spin and rolling get no force. */
STX_API stx_status stx_batch_inverse_contact(stx_batch *batch, const uint8_t *chosen,
                                             const stx_inverse_contact *query, stx_error *error);

typedef struct stx_jacobian {
    size_t size;
    int64_t kind, index; /* of the STX_BODY, STX_SITE or STX_GEOM that the point rides on */
    const void *points;  /* [worlds, 3], in the world; NULL means that object's origin */
    void *values;        /* [worlds, 6, nv]: the point's velocity, then the angular one, by qvel */
    int64_t type;        /* the stx_type of both, which is the batch's */
    int64_t device;      /* where both are: STX_HOST, or the batch's */
} stx_jacobian;

static inline stx_jacobian stx_jacobian_defaults(void) {
    stx_jacobian jacobian = {sizeof(stx_jacobian), STX_BODY, 0, NULL, NULL, STX_FLOAT32, STX_HOST};
    return jacobian;
}

/* As qpos is now. */
STX_API stx_status stx_batch_jacobian(stx_batch *batch, const uint8_t *chosen,
                                      const stx_jacobian *jacobian, stx_error *error);

/* A frame that is held: its origin in three rows, and perhaps its orientation in three more. */
typedef struct stx_held_frame {
    int64_t kind, index; /* of a STX_BODY, STX_SITE or STX_GEOM */
    int64_t rows;        /* 3 or 6 */
} stx_held_frame;

/* m is the sum of the frames' rows, which are in the world's axes, and linear before angular. Each
 * array may be NULL. */
typedef struct stx_constrained_dynamics {
    size_t size;
    const stx_held_frame *frames; /* on the host */
    int64_t frame_count;          /* at most 32 */
    const void *targets;          /* [worlds, m]: the accelerations to have, instead of zero */
    void *qacc;                   /* [worlds, nv] */
    void *forces;                 /* [worlds, m]: on the frames; redundant rows share theirs */
    void *inertia;                /* [worlds, m, m], in operational space, and damped */
    void *inverse_inertia;        /* [worlds, m, m]: J M^-1 J^T, with the equalities kept */
    void *residual;               /* [worlds]: the most by which a row misses its acceleration */
    int64_t type;                 /* the stx_type of the arrays, which is the batch's */
    int64_t device;               /* where they are: STX_HOST, or the batch's */
    double damping;     /* a share of the diagonal; -1 for 1e-10, or 1e-5 in single precision */
    int64_t iterations; /* that take the damping out of qacc and the forces */
} stx_constrained_dynamics;

static inline stx_constrained_dynamics stx_constrained_dynamics_defaults(void) {
    /* clang-format off */
    stx_constrained_dynamics dynamics = {sizeof(stx_constrained_dynamics), NULL, 0, NULL, NULL,
                                         NULL, NULL, NULL, NULL, STX_FLOAT32, STX_HOST, -1, 3};
    /* clang-format on */
    return dynamics;
}

/* At the present state and controls, with the frames held and the model's equalities kept.
 * Contacts, limits and dry friction play no part, and a model with a rigid servo is refused. A
 * call with more frames than any before allocates. */
STX_API stx_status stx_batch_constrained_dynamics(stx_batch *batch, const uint8_t *chosen,
                                                  const stx_constrained_dynamics *dynamics,
                                                  stx_error *error);

/* A state x is a change of position (nv numbers, as qvel times a second), qvel and act: n in all.
 */
typedef struct stx_derivatives {
    size_t size;
    double *by_state;   /* [worlds, n, n], on the host: row i is of the next x's entry i */
    double *by_ctrl;    /* [worlds, n, nu] */
    double epsilon;     /* of the central differences */
    int64_t steps;      /* from x to the next x */
    int64_t iterations; /* that each takes, all of them; -1 for four times the batch's */
} stx_derivatives;

static inline stx_derivatives stx_derivatives_defaults(void) {
    stx_derivatives derivatives = {sizeof(stx_derivatives), NULL, NULL, 1e-6, 1, -1};
    return derivatives;
}

/* Each difference starts from the world's own state, parameters and warm start, and is taken on the
 * CPU in double precision. A control at its limit is differenced inward. A world that is flagged,
 * or would be, gets NaN. */
STX_API stx_status stx_batch_derivatives(stx_batch *batch, const uint8_t *chosen,
                                         const stx_derivatives *derivatives, stx_error *error);

#endif
