/* Runs a large world's solve on the CPU. One thread finds CANAL's Newton direction with CXSparse's
 * Cholesky factorisation, in double precision. The minimum degree ordering also keeps islands
 * apart. */
#define NCOMPLEX /* cs.h would otherwise define I and complex. */
#include <cs.h>
#include <errno.h>
#include <stdlib.h>

#include "kernels/pipeline/solve_large.h"
#include "kernels/targets/cpu/entries.h"

/* Adds the upper triangle of H as triplets, with duplicates, and returns false if they do not fit.
 * A block's support runs from the highest dof down. */
static bool add_hessian_triplets(const RowSystem *s, cs_di *triplets) {
    bool fits = triplets != NULL;
    for (int dof = 0; fits && dof < s->dofs; dof++)
        fits = cs_di_entry(triplets, dof, dof, 1);
    FOR_BLOCKS(b, s) {
        const int *dofs = support_of(s, b);
        for (int i = 0; i < b->width && adds_to_hessian(b, true); i++) {
            vec3 row = hessian_row(s, b, i);
            for (int j = i; fits && j < b->width; j++)
                fits = triplets->nz < INT_MAX / 2 &&
                       cs_di_entry(triplets, dofs[j], dofs[i], dot(row, entries_of(s, b)[j]));
        }
    }
    return fits;
}

/* Replaces x by H^-1 x, and returns false if memory runs out. If rounding has made H indefinite, x
 * is left as it is, and is still a descent direction. */
static bool solve_sparse_hessian(const RowSystem *s, real *x) {
    enum { MINIMUM_DEGREE = 1 };
    cs_di *triplets = cs_di_spalloc(s->dofs, s->dofs, s->dofs, true, true);
    cs_di *hessian = add_hessian_triplets(s, triplets) ? cs_di_compress(triplets) : NULL;
    cs_di_spfree(triplets);
    double *solution = malloc(sizeof(double) * ((size_t)s->dofs + 1));
    bool fits = hessian && solution && cs_di_dupl(hessian);
    for (int dof = 0; fits && dof < s->dofs; dof++)
        solution[dof] = x[dof];
    errno = 0;
    if (fits && !cs_di_cholsol(MINIMUM_DEGREE, hessian, solution))
        fits = errno != ENOMEM;
    for (int dof = 0; fits && dof < s->dofs; dof++)
        x[dof] = (scalar)solution[dof];
    cs_di_spfree(hessian);
    free(solution);
    return fits;
}

static void find_direction(const World *w) {
    RowSystem s;
    restore_system(&w->pack, w->progress, &s);
    if (solve_sparse_hessian(&s, dof_vector(&s, CANAL_NEG_STEP)))
        return;
    atomic_max(&w->pack.job->status->out_of_memory, 1);
    w->progress->healthy = false;
}

STX_EXTERN void TARGET_NAME(solve_world)(const World *w, bool solves_positions) {
    for (bool resumes = false; advance_solve(*w, solves_positions, resumes); resumes = true) {
        if (TEAM_LEADER)
            find_direction(w);
        team_sync();
    }
    while (iterate_nodes(w)) {
    }
}
