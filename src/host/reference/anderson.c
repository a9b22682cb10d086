/* Anderson's mixing: Walker and Ni, "Anderson Acceleration for Fixed-Point Iterations". An
 * iteration takes x to F(x), a move of f = F(x) - x. From the latest changes of both,
 *
 *     gamma minimises |f - Delta f gamma|,    and the next x is F(x) - Delta F gamma
 *
 * with lengths in the metric g. A mixed point whose own move is much longer than the last is given
 * up, along with the memory, for the plain iterate. */
#include "host/reference/anderson.h"

#include <math.h>

#include "host/reference/watch.h"

#define RIDGE knob("AR", 1e-10)
#define MOST_GROWTH knob("AG", 2)

Anderson anderson_open(const Problem *problem, Arena *arena) {
    size_t ring = ANDERSON_MEMORY * (size_t)problem->rows;
    Anderson mixing = {.last_size = INFINITY};
    mixing.scale = new_vector(arena, problem->rows);
    mixing.start = new_vector(arena, problem->rows);
    mixing.end = new_vector(arena, problem->rows);
    mixing.move = new_vector(arena, problem->rows);
    mixing.end_changes = ARENA_ARRAY(arena, double, ring);
    mixing.move_changes = ARENA_ARRAY(arena, double, ring);
    FOR_CONSTRAINTS(c, problem) {
        for (int k = 0; mixing.scale && k < c->rows; k++)
            mixing.scale[c->first_row + k] = sqrt(c->g);
    }
    return mixing;
}
#define MEM ((int)knob("AM", 10))
static int remembered(const Anderson *m) {
    return m->stored < MEM ? m->stored : MEM;
}

/* The new move is in `start`. */
static void remember_changes(Anderson *m, const double *end, int rows) {
    int slot = m->stored++ % MEM;
    double *end_change = ROW(m->end_changes, slot, rows),
           *change = ROW(m->move_changes, slot, rows);
    for (int row = 0; row < rows; row++) {
        end_change[row] = end[row] - m->end[row];
        change[row] = m->start[row] - m->move[row];
    }
    for (int other = 0, count = remembered(m); other < count; other++)
        m->gram[slot][other] = m->gram[other][slot] =
            dense_dot(change, ROW(m->move_changes, other, rows), rows);
}

static void extrapolate(Anderson *m, double *lambda, int rows) {
    int count = remembered(m);
    double matrix[ANDERSON_MEMORY * ANDERSON_MEMORY], gamma[ANDERSON_MEMORY];
    for (int i = 0; i < count; i++) {
        dense_copy(ROW(matrix, i, count), m->gram[i], count);
        ROW(matrix, i, count)[i] += RIDGE * (m->gram[i][i] + m->last_size * m->last_size);
        gamma[i] = dense_dot(ROW(m->move_changes, i, rows), m->move, rows);
    }
    if (!cholesky_factor(matrix, count)) {
        m->stored = 0;
        return;
    }
    cholesky_solve(matrix, gamma, count);
    for (int i = 0; i < count; i++)
        dense_add_scaled(lambda, ROW(m->end_changes, i, rows), -gamma[i], rows);
}

void anderson_mix(Anderson *mixing, Problem *problem) {
    Anderson *m = mixing;
    int rows = problem->rows;
    double *lambda = problem->lambda;
    for (int row = 0; row < rows; row++)
        m->start[row] = m->scale[row] * (lambda[row] - m->start[row]);
    double size = sqrt(dense_dot(m->start, m->start, rows));
    if (m->stored > 0 && !(size <= MOST_GROWTH * m->last_size)) {
        dense_copy(lambda, m->end, rows);
        m->stored = 0;
        m->calls = 0;
    } else if (m->calls > 0) {
        if (m->calls > 1)
            remember_changes(m, lambda, rows);
        dense_copy(m->end, lambda, rows);
        dense_copy(m->move, m->start, rows);
        m->last_size = knob("AB", 0) && m->stored > 1 ? fmin(size, m->last_size) : size;
        extrapolate(m, lambda, rows);
    }
    m->calls++;
    dense_copy(m->start, lambda, rows);
    spend(problem, 4.0 * rows * (remembered(m) + 2));
}
