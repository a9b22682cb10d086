/* Provides the shell element: a triangle that stretches, and that bends against its neighbours.
 *
 * Its deformation gradient is F = R S, with R a frame in its plane and S a symmetric 2 by 2 matrix.
 * The materials are those of elasticity.h, at the thickness that leaves no stress across the sheet.
 * The co-rotational energy is then
 *
 *     mu |S - I|^2 + lambda' trace(S - I)^2 / 2,    lambda' = 2 mu lambda / (2 mu + lambda)
 *
 * Bending is quadratic in the three dihedral angles; see host/model/compile/shell_params.c.
 *
 * Each of the two has three rows, with values r and gradients J. The force is -J^T r, and J^T J is
 * the stiffness. Tension adds the geometric stiffness g_ab I, which compression does not lower. */
#pragma once

#include "kernels/data/soft_arrays.h"
#include "kernels/math/rotation.h"
#include "kernels/soft/nodes.h"

#define ROOT_TWO K(1.4142135623730951)

/* Returns a symmetric 2 by 2 matrix as a vector of the same norm. */
STX_INLINE vec3 plane_tensor(real xx, real yy, real xy) {
    return v3(xx, yy, ROOT_TWO * xy);
}

/* A PlaneHessian is the matrix `isotropic` I + `bulk` c c^T, on such vectors. */
typedef struct PlaneHessian {
    real isotropic, bulk;
    vec3 c;
} PlaneHessian;

STX_INLINE vec3 scale_along(vec3 x, vec3 c, real along, real across) {
    return add_scaled(mul(x, across), c, (along - across) * dot(c, x) / add_dot(K(1e-20), c, c));
}

STX_INLINE real root_along_c(PlaneHessian h) {
    return square_root(mad(h.bulk, dot(h.c, h.c), h.isotropic));
}

STX_INLINE vec3 scale_by_root(PlaneHessian h, vec3 x) {
    return scale_along(x, h.c, root_along_c(h), square_root(h.isotropic));
}

STX_INLINE vec3 divide_by_root(PlaneHessian h, vec3 x) {
    return scale_along(x, h.c, ONE / root_along_c(h), ONE / square_root(h.isotropic));
}

typedef struct PlaneStress {
    vec3 stress; /* the energy's gradient in S */
    PlaneHessian hessian;
} PlaneStress;

STX_INLINE PlaneStress corotational_plane_stress(vec3 stretch, real mu, real lambda) {
    vec3 identity = v3(ONE, ONE, ZERO), strain = sub(stretch, identity);
    real bulk = 2 * mu * lambda / mad(splat(2), mu, lambda);
    PlaneStress found = {add_scaled(mul(strain, 2 * mu), identity, bulk * (strain.x + strain.y)),
                         {2 * mu, bulk, identity}};
    return found;
}

/* With the ratio a of the areas and k = lambda + mu, the thickness grows by a (k + mu) / (k a^2 +
 * mu). The energy is then mu |S|^2 / 2 and a function of a, whose slope and curvature are found
 * here. */
STX_INLINE PlaneStress neo_hookean_plane_stress(vec3 stretch, real mu, real lambda) {
    vec3 adjugate = v3(stretch.y, stretch.x, -stretch.z);
    real area = K(0.5) * dot(stretch, adjugate), ratio = mu / (lambda + mu);
    real inverse = ONE / mad(area, area, ratio), scale = mu * square((ONE + ratio) * inverse);
    real slope = -scale * area, curvature = scale * mad(4 * square(area), inverse, -ONE);
    PlaneStress found = {add_scaled(mul(stretch, mu), adjugate, slope),
                         {mu - slope, rmax(curvature - scale, ZERO), adjugate}};
    return found;
}

/* Returns the positive semidefinite part of a plane tensor. */
STX_INLINE vec3 positive_part(vec3 t) {
    real mean = K(0.5) * (t.x + t.y), half = K(0.5) * (t.x - t.y);
    real radius = square_root(mad(half, half, K(0.5) * square(t.z)));
    if (any_lane(at_most(radius, rabs(mean))))
        return any_lane(less(ZERO, mean)) ? t : zero3();
    return mul(v3(radius + half, radius - half, t.z), K(0.5) * (mean + radius) / radius);
}

/* `moves` has each node's displacement from rest, less that of the first. */
STX_INLINE void find_stretching(const Pack *p, int shell, const vec3 *moves, ShellRows *rows) {
    vec3 along[2], f[2];
    UNROLLED
    for (int k = 0; k < 2; k++) {
        along[k] = vec3_at(PARAM_WORDS(p, ShellParams, shell, gradients), 3 * k);
        f[k] = add_product(vec3_at(PARAM_WORDS(p, ShellParams, shell, axes), 3 * k),
                           m3(moves[0], moves[1], moves[2]), along[k]);
    }
    vec3 normal = normalized(cross(f[0], f[1])), x = normalized(add_cross(f[0], f[1], normal)),
         y = cross(normal, x);
    vec3 stretch = plane_tensor(dot(x, f[0]), dot(y, f[1]), dot(x, f[1]));
    real mu = PARAM(p, ShellParams, shell, mu), lambda = PARAM(p, ShellParams, shell, lambda);
    PlaneStress own = p->plan->shells[shell].is_neo_hookean
                          ? neo_hookean_plane_stress(stretch, mu, lambda)
                          : corotational_plane_stress(stretch, mu, lambda);
    rows->value[STRETCHING] = divide_by_root(own.hessian, own.stress);
    vec3 tension = positive_part(own.stress);
    UNROLLED
    for (int a = 0; a < 3; a++) {
        real u = component(along[0], a), v = component(along[1], a);
        vec3 by_x = scale_by_root(own.hessian, plane_tensor(u, ZERO, K(0.5) * v)),
             by_y = scale_by_root(own.hessian, plane_tensor(ZERO, v, K(0.5) * u));
        mat3 in_plane = m3(x, y, zero3());
        rows->stretching[a] = m3(rotate(in_plane, v3(by_x.x, by_y.x, ZERO)),
                                 rotate(in_plane, v3(by_x.y, by_y.y, ZERO)),
                                 rotate(in_plane, v3(by_x.z, by_y.z, ZERO)));
        rows->geometric[a] = add_scaled(mul(along[0], mad(tension.x, u, tension.z * v / ROOT_TWO)),
                                        along[1], mad(tension.y, v, tension.z * u / ROOT_TWO));
    }
}

/* A Hinge is the dihedral angle at an edge, and its gradients at the nodes on either side. */
typedef struct Hinge {
    real angle;
    vec3 at_own, at_wing;
} Hinge;

/* A hinge's gradient takes each triangle to be at least this high, since one may be crushed flat.
 */
#define MIN_HINGE_HEIGHT 1e-4 /* of the edge's length */

/* The three vectors start at the edge's first node. */
STX_INLINE Hinge measure_hinge(vec3 edge, vec3 own, vec3 wing) {
    vec3 first = cross(edge, own), second = cross(wing, edge);
    real length = norm(edge), least = square(K(MIN_HINGE_HEIGHT) * dot(edge, edge)) + K(1e-36);
    Hinge hinge = {polar_angle(dot(normalized(first), normalized(second)),
                               dot(cross(normalized(first), normalized(second)), normalized(edge))),
                   mul(first, -length / rmax(dot(first, first), least)),
                   mul(second, -length / rmax(dot(second, second), least))};
    return hinge;
}

STX_INLINE void add_to_rows(mat3 *rows, vec3 gradient, vec3 weights) {
    *rows = m3(add_scaled(rows->x, gradient, weights.x), add_scaled(rows->y, gradient, weights.y),
               add_scaled(rows->z, gradient, weights.z));
}

STX_INLINE void find_bending(const Pack *p, int shell, const vec3 *points, ShellRows *rows) {
    rows->value[BENDING] = zero3();
    for (int a = 0; a < SHELL_NODES; a++)
        rows->bending[a] = m3(zero3(), zero3(), zero3());
    ROLLED
    for (int k = 0; k < 3; k++) {
        if (p->plan->shells[shell].node[3 + k] == NONE)
            continue;
        int to = (k + 1) % 3, third = (k + 2) % 3;
        vec3 edge = sub(points[to], points[k]), own = sub(points[third], points[k]),
             wing = sub(points[3 + k], points[k]);
        Hinge hinge = measure_hinge(edge, own, wing);
        vec3 weights = vec3_at(PARAM_WORDS(p, ShellParams, shell, bending), 3 * k);
        real change = hinge.angle - word_at(PARAM_WORDS(p, ShellParams, shell, rest_angles), k);
        change -= sel(less(splat(K(PI)), rabs(change)), K(2 * PI) * sign_of(change), ZERO);
        rows->value[BENDING] = add_scaled(rows->value[BENDING], weights, change);
        vec3 at_end =
            mul(add_scaled(mul(hinge.at_own, dot(own, edge)), hinge.at_wing, dot(wing, edge)),
                -ONE / add_dot(splat(K(1e-30)), edge, edge));
        add_to_rows(&rows->bending[k], neg(add(add(hinge.at_own, hinge.at_wing), at_end)), weights);
        add_to_rows(&rows->bending[to], at_end, weights);
        add_to_rows(&rows->bending[third], hinge.at_own, weights);
        add_to_rows(&rows->bending[3 + k], hinge.at_wing, weights);
    }
}

/* Finds a shell's rows at the start of the step, or at the iterate `dv` if that is not NULL. */
STX_NOINLINE void evaluate_shell(const Pack *p, int shell, const real *dv, real lookahead,
                                 ShellRows *rows) {
    const int *node = p->plan->shells[shell].node;
    vec3 moves[SHELL_NODES], points[SHELL_NODES];
    ROLLED
    for (int a = 0; a < SHELL_NODES; a++) {
        int own = node[a] == NONE ? node[0] : node[a];
        moves[a] = displacement_between(p, node[0], own);
        if (dv)
            moves[a] =
                add_scaled(moves[a],
                           add(sub(node_vector(p, own, p->qvel), node_vector(p, node[0], p->qvel)),
                               sub(node_vector(p, own, dv), node_vector(p, node[0], dv))),
                           lookahead);
        points[a] = add(sub(PARAM_VEC3(p, RestParams, own, position),
                            PARAM_VEC3(p, RestParams, node[0], position)),
                        moves[a]);
    }
    find_stretching(p, shell, moves, rows);
    find_bending(p, shell, points, rows);
}

STX_INLINE int count_row_nodes(ShellPart part) {
    return part == STRETCHING ? 3 : SHELL_NODES;
}

/* Returns the gradients of a part's three rows at one of the shell's nodes. */
STX_INLINE mat3 row_gradients(const ShellRows *rows, ShellPart part, int place) {
    return part == STRETCHING ? rows->stretching[place] : rows->bending[place];
}

STX_INLINE real shell_damping(const Pack *p, int shell, ShellPart part) {
    return word_at(PARAM_WORDS(p, ShellParams, shell, damping), part);
}
