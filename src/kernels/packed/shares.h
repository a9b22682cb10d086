/* How a team shares the dofs of a System, when every block adds to them. Each member has one share,
 * which is the dofs that TEAM_FOR gives it, and goes through all blocks. */
#pragma once

#include "kernels/system/system.h"

typedef struct Share {
    int dofs;
} Share;

FN Share open_share(const System *s, int number) {
    (void)number;
    Share share = {s->dofs};
    return share;
}

#define TEAM_SHARES(number, s) for (int number = 0; number < 1; number++)
#define SHARE_DOFS(dof, share) TEAM_FOR(dof, (share).dofs)
#define SHARE_BLOCKS(b, s, share) FOR_BLOCKS(b, s)

FN bool owns(const Share *share, int dof) {
    (void)share;
    return has_turn(dof);
}

FN void divide_shares(const System *s) {
    (void)s;
}

/* Every member adds up all the blocks' terms, in order. */
OUTLINED Sums sum_terms(const System *s) {
    Sums sums = {ZERO, ZERO};
    team_sync();
    FOR_BLOCKS(b, s) {
        sums.first += b->term[0];
        sums.second += b->term[1];
    }
    team_sync();
    return sums;
}

FN real dot_of_dofs(const System *s, const real *a, const real *b) {
    real sum = ZERO;
    ROLLED
    for (int dof = 0; dof < s->dofs; dof++)
        sum = mad(a[dof], b[dof], sum);
    return sum;
}
