/* Queries compute rays, Jacobians, constrained dynamics and derivatives. They do not change the
 * state of a batch. */
#ifndef STICTION_QUERIES_H
#define STICTION_QUERIES_H

#include <stiction/batch.h>

/* A ray cast has the same number of rays in each world. */
typedef struct stx_rays {
    size_t size;
    /* The number of rays in each world. */
    int64_t count;
    /* The origins and the directions, each [worlds, count, 3]. */
    const void *origins, *directions;
    /* Receives the distances [worlds, count], in lengths of the direction. A miss gives -1. */
    void *distances;
    /* Receives the geom that each ray hits [worlds, count]. It may be NULL. */
    int32_t *geoms;
    /* The stx_type of the origins, directions, distances and normals, which must be the batch's. */
    int64_t type;
    /* The device that holds all the arrays: STX_HOST, or the batch's. */
    int64_t device;
    /* Rays can hit the geoms of group g if bit g is set. */
    int64_t groups;
    /* The body whose geoms the rays pass through, or -1. */
    int64_t excluded_body;
    /* A body or -1 for each ray [worlds, count], in place of `excluded_body`. It may be NULL. */
    const int32_t *excluded_bodies;
    /* Receives the outward normals [worlds, count, 3], with zeros for a miss. It may be NULL. */
    void *normals;
} stx_rays;

/* Returns an empty ray cast that can hit every group. */
static inline stx_rays stx_rays_defaults(void) {
    stx_rays rays = {sizeof(stx_rays), 0,        NULL, NULL, NULL, NULL,
                     STX_FLOAT32,      STX_HOST, 0x3F, -1,   NULL, NULL};
    return rays;
}

/* Casts rays against the geoms at the present `qpos`. A mesh counts as its triangles, which the
 * first call that can hit it reads. */
STX_API stx_status stx_batch_raycast(stx_batch *batch, const uint8_t *chosen, const stx_rays *rays,
                                     stx_error *error);

/* An inverse contact query gives the motion from which contact forces are inferred. */
typedef struct stx_inverse_contact {
    size_t size;
    /* The velocities [worlds, nv] after a step from the present state. */
    const void *next_qvel;
    /* The stx_type of the velocities, which must be the batch's. */
    int64_t type;
    /* The device that holds the velocities: STX_HOST, or the batch's. */
    int64_t device;
} stx_inverse_contact;

/* Returns an empty query. */
static inline stx_inverse_contact stx_inverse_contact_defaults(void) {
    stx_inverse_contact query = {sizeof(stx_inverse_contact), NULL, STX_FLOAT32, STX_HOST};
    return query;
}

/* Computes the contact forces that go with `next_qvel`, without a solve. It fills `ncon`, the
 * sensors, and the `contact_` arrays that have been looked up. The batch must have a `softness`.
 * Equalities, torsional friction and rolling friction get no force. */
STX_API stx_status stx_batch_inverse_contact(stx_batch *batch, const uint8_t *chosen,
                                             const stx_inverse_contact *query, stx_error *error);

/* A Jacobian query names a point that is attached to a body, a site or a geom. */
typedef struct stx_jacobian {
    size_t size;
    /* The object that carries the point: STX_BODY, STX_SITE or STX_GEOM, and its index. */
    int64_t kind, index;
    /* The points [worlds, 3] in the world frame, or NULL for the object's origin. */
    const void *points;
    /* Receives [worlds, 6, nv], which maps `qvel` to the linear, then the angular velocity. */
    void *values;
    /* The stx_type of both arrays, which must be the batch's. */
    int64_t type;
    /* The device that holds both arrays: STX_HOST, or the batch's. */
    int64_t device;
} stx_jacobian;

/* Returns a query for the origin of body 0. */
static inline stx_jacobian stx_jacobian_defaults(void) {
    stx_jacobian jacobian = {sizeof(stx_jacobian), STX_BODY, 0, NULL, NULL, STX_FLOAT32, STX_HOST};
    return jacobian;
}

/* Computes the Jacobian of a point at the present `qpos`. */
STX_API stx_status stx_batch_jacobian(stx_batch *batch, const uint8_t *chosen,
                                      const stx_jacobian *jacobian, stx_error *error);

/* A held frame has a prescribed acceleration in constrained dynamics. */
typedef struct stx_held_frame {
    /* The frame's object: STX_BODY, STX_SITE or STX_GEOM, and its index. */
    int64_t kind, index;
    /* With 3 rows the origin is held, and with 6 the orientation is held too. */
    int64_t rows;
} stx_held_frame;

/* A query of constrained dynamics lists the held frames and the arrays to fill. The frames have
 * m rows in all, which are in the world frame, with linear before angular. Any array may be
 * NULL. */
typedef struct stx_constrained_dynamics {
    size_t size;
    /* The held frames, in host memory. */
    const stx_held_frame *frames;
    /* The length of `frames`, which is at most 32. */
    int64_t frame_count;
    /* The prescribed accelerations [worlds, m]. NULL means zero. */
    const void *targets;
    /* Receives the joint accelerations [worlds, nv]. */
    void *qacc;
    /* Receives the forces on the frames [worlds, m]. Redundant rows share their force. */
    void *forces;
    /* Receives the damped operational-space inertia [worlds, m, m]. */
    void *inertia;
    /* Receives J M^-1 J^T [worlds, m, m], subject to the model's equalities. */
    void *inverse_inertia;
    /* Receives the largest error in the acceleration of any row [worlds]. */
    void *residual;
    /* The stx_type of the arrays, which must be the batch's. */
    int64_t type;
    /* The device that holds the arrays: STX_HOST, or the batch's. */
    int64_t device;
    /* The regularisation, as a fraction of the diagonal. With -1 it is 1e-10, or 1e-5 in single
     * precision, where frames near a singular pose go without it. */
    double damping;
    /* The number of proximal iterations, which remove the damping's bias from `qacc` and
     * `forces`. */
    int64_t iterations;
} stx_constrained_dynamics;

/* Returns a query with no frames and 3 iterations. */
static inline stx_constrained_dynamics stx_constrained_dynamics_defaults(void) {
    /* clang-format off */
    stx_constrained_dynamics dynamics = {sizeof(stx_constrained_dynamics), NULL, 0, NULL, NULL,
                                         NULL, NULL, NULL, NULL, STX_FLOAT32, STX_HOST, -1, 3};
    /* clang-format on */
    return dynamics;
}

/* Solves the forward dynamics at the present state and controls, subject to the held frames and
 * the model's equalities. It ignores contacts, limits and dry friction, and refuses a model with
 * a rigid servo. A call allocates only if it has more frames than any earlier one. */
STX_API stx_status stx_batch_constrained_dynamics(stx_batch *batch, const uint8_t *chosen,
                                                  const stx_constrained_dynamics *dynamics,
                                                  stx_error *error);

/* A query of derivatives linearises the step. Its state x has n = 2 nv + na entries: a change of
 * position in the coordinates of `qvel`, then `qvel`, then `act`. */
typedef struct stx_derivatives {
    size_t size;
    /* Receives [worlds, n, n] on the host. Row i is the gradient of the next state's entry i. */
    double *by_state;
    /* Receives the derivatives with respect to `ctrl` [worlds, n, nu], on the host. */
    double *by_ctrl;
    /* The step size of the central differences. */
    double epsilon;
    /* The number of steps from one state to the next. */
    int64_t steps;
    /* The exact number of iterations in each step. With -1 it is four times the batch's. */
    int64_t iterations;
} stx_derivatives;

/* Returns a query for one step, with an `epsilon` of 1e-6. */
static inline stx_derivatives stx_derivatives_defaults(void) {
    stx_derivatives derivatives = {sizeof(stx_derivatives), NULL, NULL, 1e-6, 1, -1};
    return derivatives;
}

/* Computes derivatives by central differences, on the CPU in double precision. Each difference
 * starts from the world's own state, parameters and warm start. A control at its limit gets a
 * one-sided difference. A world that is flagged, or would become flagged, gets NaN. */
STX_API stx_status stx_batch_derivatives(stx_batch *batch, const uint8_t *chosen,
                                         const stx_derivatives *derivatives, stx_error *error);

#endif
