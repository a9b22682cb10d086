/* Converts between joint space and the mass-scaled coordinates w of a RowSystem, and computes Y. */
#pragma once

#include "kernels/linear/aba.h"
#include "kernels/linear/node_rows.h"
#include "kernels/linear/products.h"

STX_INLINE int last_dof(const Plan *plan, int link) {
    return plan->links[link].dofs.end - 1;
}

/* Adds a dof and all its ancestors to a block's support. */
STX_INLINE void extend_support(const RowSystem *s, RowBlock *b, int dof) {
    int *dofs = support_of(s, b);
    for (int place = 0; dof != NONE; dof = s->pack.plan->dofs[dof].parent) {
        while (place < b->width && dofs[place] > dof)
            place++;
        if (place < b->width && dofs[place] == dof)
            return;
        STX_ASSERT(b->width < s->pack.plan->count.max_row_width);
        for (int k = b->width++; k > place; k--)
            dofs[k] = dofs[k - 1];
        dofs[place] = dof;
    }
}

STX_INLINE vec6 side_wrench(const RowBlock *b, int side, vec3 direction) {
    return row_wrench(b->angular, b->point[side], on_side(direction, side));
}

/* Runs the inward pass from a dof to its root, for a wrench beyond that dof and an impulse on it,
 * and adds the result to one row of the block's Y. */
STX_NOINLINE void add_path(const RowSystem *s, const RowBlock *b, int row, int dof,
                           const vec6 *wrench, real impulse) {
    const Pack *p = &s->pack;
    const int *dofs = support_of(s, b);
    const real *root_pivot = dof_vector(s, ROOT_PIVOT);
    real *entries = &entries_of(s, b)->x + row;
    vec6 force = b->relinearized ? zero6() : *wrench;
    for (int place = 0; dof != NONE; dof = p->plan->dofs[dof].parent, impulse = ZERO) {
        while (dofs[place] != dof)
            place++;
        if (b->relinearized)
            impulse = add_dot6(impulse, s->moved->axis[dof], *wrench);
        real u = add_dot6(impulse, p->axis[dof], force);
        force = add_scaled6(force, p->aba_gain[dof], u);
        entries[3 * (ptrdiff_t)place] = mad(u, root_pivot[dof], entries[3 * (ptrdiff_t)place]);
    }
}

STX_INLINE void find_support(const RowSystem *s, RowBlock *b) {
    const Pack *p = &s->pack;
    b->width = 0;
    for (int side = 0; side < 2 && b->link[side] != NONE; side++)
        if (acts_through_link(p, b, side))
            extend_support(s, b, last_dof(p->plan, b->link[side]));
    for (int k = 0; k < count_block_nodes(p, b); k++)
        extend_support(s, b, block_node_force(p, b, 0, k).dof);
    if (b->row != NONE) {
        FOR_ROW_ENTRIES(entry, p, b->row) {
            extend_support(s, b, p->plan->row_entries[entry].dof);
        }
    }
}

STX_INLINE void find_entries(const RowSystem *s, const RowBlock *b) {
    const Pack *p = &s->pack;
    ROLLED
    for (int k = 0; k < b->width; k++)
        entries_of(s, b)[k] = zero3();
    for (int side = 0; side < 2 && b->link[side] != NONE; side++) {
        if (!acts_through_link(p, b, side))
            continue;
        ROLLED
        for (int row = 0; row < rows_of(b); row++) {
            vec6 wrench = side_wrench(b, side, column_of(b->axes, row));
            add_path(s, b, row, last_dof(p->plan, b->link[side]), &wrench, ZERO);
        }
    }
    for (int row = 0, nodes = count_block_nodes(p, b); nodes && row < rows_of(b); row++) {
        for (int k = 0; k < nodes; k++) {
            NodeForce own = block_node_force(p, b, row, k);
            vec6 wrench = v6(zero3(), own.force);
            add_path(s, b, row, own.dof, &wrench, ZERO);
        }
    }
    if (b->row == NONE)
        return;
    const real *coefficient = (b->relinearized ? s->moved : p)->coefficient;
    vec6 none = zero6();
    FOR_ROW_ENTRIES(entry, p, b->row) {
        add_path(s, b, 0, p->plan->row_entries[entry].dof, &none,
                 sel(lanes_mask(b->lanes), coefficient[entry], ZERO));
    }
}

/* A block's g is at least this. */
#define MIN_BLOCK_WEIGHT 1e-6 /* of the inverse weight of its link or dof */

/* Each diagonal entry of a block is at least this. */
#define MIN_DELASSUS_DIAGONAL 1e-6 /* of the block's g */

/* Computes a block's part of the Delassus matrix G. The diagonal has a floor, since a row may point
 * where no joint can move. */
STX_INLINE void find_delassus(const RowSystem *s, RowBlock *b) {
    const Pack *p = &s->pack;
    sym3 block = sym3_diagonal(row_compliances(b));
    ROLLED
    for (int k = 0; k < b->width; k++)
        block = sym3_add_outer(block, entries_of(s, b)[k], entries_of(s, b)[k]);
    real typical = IS_LARGE && b->element != NONE ? ZERO
                   : b->row == NONE ? word_at(ENTRY_WORDS(p, LinkWeight, b->link[0]), b->angular)
                                    : entry_invweight(p, p->plan->rows[b->row].first_entry);
    b->g = rmax(sym3_trace(block) / (scalar)rows_of(b), K(MIN_BLOCK_WEIGHT) * typical);
    real min_diagonal = K(MIN_DELASSUS_DIAGONAL) * b->g;
    b->delassus = s3(rmax(block.xx, min_diagonal), rmax(block.yy, min_diagonal),
                     rmax(block.zz, min_diagonal), block.xy, block.xz, block.yz);
}

/* Factors A without constraints, and computes SCALED_FREE_DV, Y and each diagonal block of G. */
STX_NOINLINE void mass_scale(const RowSystem *s) {
    const Pack *p = &s->pack;
    real *root_pivot = dof_vector(s, ROOT_PIVOT), *free_dv = dof_vector(s, SCALED_FREE_DV);
    team_sync();
    tree_factor(p);
    tree_pass_inward(p, free_dv);
    TEAM_FOR(dof, s->dofs) {
        root_pivot[dof] = square_root(p->pivot[dof]);
        free_dv[dof] /= root_pivot[dof];
    }
    team_sync();
    TEAM_BLOCKS(b, s) {
        find_support(s, b);
        find_entries(s, b);
        find_delassus(s, b);
    }
    team_sync();
    partition_dofs(s);
}

STX_NOINLINE void to_mass_scaled(const RowSystem *s, real *dv, real *w) {
    const Pack *p = &s->pack;
    tree_propagate(p, dv);
    TEAM_FOR(link, p->plan->count.links) {
        int parent = p->plan->links[link].parent;
        vec6 velocity = parent == NONE ? zero6() : p->link_dv[parent];
        FOR_RANGE(dof, p->plan->links[link].dofs) {
            w[dof] = (dv[dof] - dot6(p->aba_gain[dof], velocity)) / dof_vector(s, ROOT_PIVOT)[dof];
            velocity = add_scaled6(velocity, p->axis[dof], dv[dof]);
        }
    }
    team_sync();
}

STX_NOINLINE void from_mass_scaled(const RowSystem *s, const real *w, real *dv) {
    TEAM_FOR(dof, s->dofs) {
        dv[dof] = w[dof] * dof_vector(s, ROOT_PIVOT)[dof];
    }
    team_sync();
    tree_pass_outward(&s->pack, dv, true);
}
