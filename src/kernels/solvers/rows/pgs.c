/* Projected Gauss-Seidel follows Tasora and Anitescu, "A matrix-free cone complementarity approach
 * for solving large-scale, nonsmooth, rigid body dynamics". For each constraint in turn,
 *
 *     lambda' = T(lambda - omega u / g),    w += Y (lambda' - lambda)
 *
 * Under Coulomb's law the normal row goes first, with its own diagonal entry as g. The two tangent
 * rows follow, with the larger eigenvalue of their 2 by 2 block. Unequal steps within one disc
 * would change the law of friction.
 *
 * A constraint's colour is the first after those of all earlier ones that share a dof with it. A
 * team updates a whole colour at once, and still gets the bits of a sequential sweep. */
#include "kernels/solvers/rows/convergence.h"
#include "kernels/solvers/rows/solvers.h"

#ifdef STX_LARGE
#include "kernels/solvers/rows/colouring_large.h"
#else
#include "kernels/solvers/rows/colouring_packed.h"
#endif

/* This vector holds 1 / g of the normal row, 1 / g of the tangent rows, and the g of a whole block
 * under the convex relaxation. */
enum { PGS_STEPS = OWN_VECTORS };

STX_INLINE vec3 step_sizes(const RowBlock *b, scalar omega) {
    sym3 d = b->delassus;
    real half = (d.yy - d.zz) * K(0.5);
    real larger = mad(d.yy + d.zz, splat(K(0.5)), square_root(mad(half, half, square(d.yz))));
    return v3(omega / d.xx, omega / larger, safe_step(b, d) / omega);
}

STX_INLINE vec3 relaxed_impulse(const RowSystem *s, const RowBlock *b, vec3 u) {
    vec3 old = b->vector[IMPULSE], steps = b->vector[PGS_STEPS];
    real load = bounding_load(b, IMPULSE);
    if (s->options.convex && b->kind == BLOCK_CONE)
        return project_step(s, b, old, u, steps.z, load);
    AdmissibleSet set = admissible_set(b, load);
    real first = project_normal(&set, mad(-u.x, steps.x, old.x)), change = first - old.x;
    if (b->kind == BLOCK_SCALAR)
        return v3(first, ZERO, ZERO);
    return project_tangents(&set, v3(first, mad(-mad(b->delassus.xy, change, u.y), steps.y, old.y),
                                     mad(-mad(b->delassus.xz, change, u.z), steps.y, old.z)));
}

STX_INLINE void relax_block(const RowSystem *s, RowBlock *b, real *w) {
    vec3 impulse = underrelaxed(
        s, b, relaxed_impulse(s, b, biased_block_velocity(s, b, w, b->vector[IMPULSE])));
    vec3 change = sub(impulse, b->vector[IMPULSE]);
    b->vector[IMPULSE] = impulse;
    if (any_lane(less(ZERO, max_abs3(change))))
        add_block_impulse(s, b, change, w, NULL);
}

STX_NOINLINE void sweep_colours(const RowSystem *s, int colours) {
    real *w = dof_vector(s, SCALED_DV);
    for (int colour = 0; any_world(colour < colours); colour++) {
        ColourCursor cursor = start_colour(s, colour, colours);
        for (int index = take_coloured(s, &cursor); index != NONE;
             index = take_coloured(s, &cursor))
            relax_block(s, &s->scratch.blocks[index], w);
    }
}

STX_EXTERN void TARGET_NAME(solve_pgs)(RowSystem *s) {
    int colours = colour_blocks(s), iteration = 0;
    TEAM_BLOCKS(b, s) {
        b->vector[PGS_STEPS] = step_sizes(b, (scalar)step_factor(&s->options));
    }
    apply_impulses(s, IMPULSE, dof_vector(s, SCALED_FREE_DV), dof_vector(s, SCALED_DV));
    do
        sweep_colours(s, colours);
    while (should_continue_periodic(s, ++iteration));
}
