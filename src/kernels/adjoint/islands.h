/* Differentiates the mass and the applied load of an island, which scale its recovery. Each is the
 * largest of some values; see weigh_islands() in constraints/recovery.h. */
#pragma once

#include "kernels/adjoint/link_forces.h"
#include "kernels/constraints/recovery.h"

/* Takes the cotangent of the `largest` value, in the lanes in which that is this one. */
STX_INLINE real take_if_largest(real value, real largest, mask belongs, real *of_largest) {
    real taken = sel(belongs & less(K(1 - 100 * EPSILON) * largest, value), *of_largest, ZERO);
    *of_largest -= taken;
    return taken;
}

/* An external wrench is held fixed. */
STX_NOINLINE void link_load_adjoint(const Adjoint *a, int link, real of_load) {
    const Pack *p = a->p;
    vec3 load = p->bias[link].v;
    real size = max_abs3(load);
    mask is_x = at_most(size, rabs(load.x)), is_y = at_most(size, rabs(load.y));
    vec3 axis = sel3(is_x, unit3(0), sel3(is_y, unit3(1), unit3(2)));
    InertialTerms terms = {a->start, PARAM_VEC3(p, WorldParams, 0, gravity), p->timestep, 0, false};
    link_terms_adjoint(a, &terms, link, v6(zero3(), mul(axis, sign_of(dot(axis, load)) * of_load)));
}

/* Carries the cotangents of a tree's island to its links, and to its dofs' impulses in `z`. The
 * force of an implicit servo is held fixed. */
STX_NOINLINE void weigh_island_adjoint(const Adjoint *a, int tree) {
    const Pack *p = a->p;
    const RecordedIsland *island = &a->record.islands[tree];
    IslandCotangents of = a->islands[tree];
    for (int other = 0;
         other < p->plan->count.trees && any_lane(less(ZERO, rabs(of.mass) + rabs(of.applied)));
         other++) {
        mask belongs =
            at_most(rabs(a->record.islands[other].first_tree - island->first_tree), ZERO);
        real mass = ZERO;
        FOR_RANGE(link, tree_links(p->plan, other)) {
            mass += p->inertia[link].mass;
        }
        real of_mass =
            island->size * take_if_largest(mass * island->size, island->mass, belongs, &of.mass);
        FOR_RANGE(link, tree_links(p->plan, other)) {
            if (a->has_params)
                a->links[link].of_inertia.mass += of_mass;
            real of_load =
                take_if_largest(max_abs3(p->bias[link].v), island->applied, belongs, &of.applied);
            if (any_lane(less(ZERO, rabs(of_load))))
                link_load_adjoint(a, link, of_load);
        }
        FOR_RANGE(dof, tree_dofs(p->plan, other)) {
            real of_load =
                take_if_largest(resisting_impulse(p, dof), island->applied, belongs, &of.applied) *
                (1 / dof_lever(p, dof));
            a->z[dof] +=
                sel(less(ZERO, rabs(p->impulse[dof])), sign_of(p->impulse[dof]) * of_load, ZERO);
        }
    }
}
