/* Turns shells into compliant rows for Newton's method, as elements.h does tetrahedra. A part's
 * rows are divided by the root of its typical stiffness k, which makes them velocities. Then
 *
 *     R = 1 / (h k (beta + a h)),    e = R h r sqrt(k) + J (beta v - a h dv') / (beta + a h)
 *
 * These rows turn smoothly with the triangle, so their impulses carry over from iterate to iterate.
 */
#pragma once

#include "kernels/linear/row_system.h"
#include "kernels/soft/shell.h"

STX_INLINE real root_stiffness(const Pack *p, int shell, ShellPart part) {
    return square_root(word_at(PARAM_WORDS(p, ShellParams, shell, stiffness), part));
}

/* Builds a shell's two blocks at the iterate dv, or at the start of the step if dv is NULL. */
STX_NOINLINE void linearize_shell(const Pack *p, int shell, const real *dv, RowBlock blocks[2]) {
    ShellRows *rows = &p->large.shell_rows[shell];
    const int *node = p->plan->shells[shell].node;
    real h = p->timestep, lookahead = end_weight(p->job) * h;
    evaluate_shell(p, shell, dv, lookahead, rows);
    for (int index = STRETCHING; index <= BENDING; index++) {
        ShellPart part = (ShellPart)index;
        real damping = shell_damping(p, shell, part), root = root_stiffness(p, shell, part);
        vec3 length = rows->value[part];
        for (int k = 1; k < count_row_nodes(part); k++) {
            if (node[k] == NONE)
                continue;
            vec3 move = mul(sub(node_vector(p, node[k], p->qvel), node_vector(p, node[0], p->qvel)),
                            dv ? damping : damping + lookahead);
            if (dv)
                move =
                    add_scaled(move, sub(node_vector(p, node[k], dv), node_vector(p, node[0], dv)),
                               -lookahead);
            length = add(length, unrotate(row_gradients(rows, part, k), move));
        }
        blocks[part].compliance = ONE / (h * square(root) * (damping + lookahead));
        blocks[part].offset = mul(length, ONE / (root * (damping + lookahead)));
        if (!dv)
            blocks[part].vector[IMPULSE] = mul(rows->value[part], -h * root);
    }
}
