/* Solves a soft body's contacts in the classic way, as a baseline that paper_cond.py loads: CHOLMOD
 * factors A, the Delassus matrix G = J A^-1 J^T is assembled, and PGS sweeps over it. */
#include <cholmod.h>
#include <math.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

enum { COLUMNS_AT_ONCE = 32 }; /* right-hand sides in one call of CHOLMOD */

typedef struct Rows {
    int rows, columns;
    int *starts, *indices;
    double *entries;
} Rows;

/* A problem in the local form has three rows for each contact, and then the equalities. u = G
 * impulses + q is kept up to date. */
typedef struct Local {
    int rows, contacts;
    const double *G, *mu;
    double *impulses, *u;
} Local;

// NOLINTBEGIN(misc-use-internal-linkage)
/* G must start as zeros. It gets one extra row, which is J A^-1 b. */
EXPORTED void assemble_delassus(const Rows *A, const Rows *J, const double *b, double *G);
EXPORTED double exact_residual(const Local *p);
EXPORTED int sweep_until(const Local *p, double residual, int max_sweeps);
// NOLINTEND(misc-use-internal-linkage)

static void fill_columns(const Rows *J, const double *b, int first, cholmod_dense *columns) {
    for (size_t k = 0; k < columns->ncol; k++) {
        double *column = (double *)columns->x + k * columns->d;
        int row = first + (int)k;
        for (int i = 0; i < J->columns; i++)
            column[i] = row == J->rows ? b[i] : 0;
        for (int i = 0; row < J->rows && i < J->starts[row + 1] - J->starts[row]; i++)
            column[J->indices[J->starts[row] + i]] += J->entries[J->starts[row] + i];
    }
}

static void multiply(const Rows *J, const double *x, double *product) {
    for (int row = 0; row < J->rows; row++)
        for (int i = J->starts[row]; i < J->starts[row + 1]; i++)
            product[row] += J->entries[i] * x[J->indices[i]];
}

void assemble_delassus(const Rows *A, const Rows *J, const double *b, double *G) {
    size_t dofs = (size_t)A->rows;
    cholmod_common common;
    cholmod_start(&common);
    cholmod_sparse upper = {.nrow = dofs,
                            .ncol = dofs,
                            .nzmax = (size_t)A->starts[dofs],
                            .p = A->starts,
                            .i = A->indices,
                            .x = A->entries,
                            .stype = 1,
                            .itype = CHOLMOD_INT,
                            .xtype = CHOLMOD_REAL,
                            .dtype = CHOLMOD_DOUBLE,
                            .packed = 1};
    cholmod_factor *factor = cholmod_analyze(&upper, &common);
    cholmod_factorize(&upper, factor, &common);
    cholmod_dense *columns = cholmod_zeros(dofs, COLUMNS_AT_ONCE, CHOLMOD_REAL, &common);
    for (int first = 0; first <= J->rows; first += COLUMNS_AT_ONCE) {
        fill_columns(J, b, first, columns);
        cholmod_dense *solved = cholmod_solve(CHOLMOD_A, factor, columns, &common);
        for (int k = 0; k < COLUMNS_AT_ONCE && first + k <= J->rows; k++)
            multiply(J, (double *)solved->x + (size_t)k * solved->d,
                     G + (ptrdiff_t)(first + k) * J->rows);
        cholmod_free_dense(&solved, &common);
    }
    cholmod_free_dense(&columns, &common);
    cholmod_free_factor(&factor, &common);
    cholmod_finish(&common);
}

static double entry(const Local *p, int row, int column) {
    return p->G[(ptrdiff_t)row * p->rows + column];
}

static void set_impulse(const Local *p, int row, double impulse) {
    const double *restrict column = p->G + (ptrdiff_t)row * p->rows;
    double *restrict u = p->u, change = impulse - p->impulses[row];
    for (int i = 0, end = change != 0 ? p->rows : 0; i < end; i++)
        u[i] += change * column[i];
    p->impulses[row] = impulse;
}

/* Steps the tangents of the contact whose first row is `n` by 1 / g, and clips them to their
 * disc. */
static void step_tangents(const Local *p, int n, double g, double radius, double tangents[2]) {
    for (int k = 0; k < 2; k++)
        tangents[k] = p->impulses[n + 1 + k] - p->u[n + 1 + k] / g;
    double length = hypot(tangents[0], tangents[1]);
    for (int k = 0; k < 2 && length > radius; k++)
        tangents[k] *= radius / length;
}

double exact_residual(const Local *p) {
    double worst = 0, t[2];
    for (int n = 0; n < 3 * p->contacts; n += 3) {
        double g = (entry(p, n, n) + entry(p, n + 1, n + 1) + entry(p, n + 2, n + 2)) / 3;
        double normal = fmax(p->impulses[n] - p->u[n] / g, 0);
        step_tangents(p, n, g, p->mu[n / 3] * normal, t);
        worst = fmax(worst, g * hypot(p->impulses[n] - normal,
                                      hypot(p->impulses[n + 1] - t[0], p->impulses[n + 2] - t[1])));
    }
    for (int row = 3 * p->contacts; row < p->rows; row++)
        worst = fmax(worst, fabs(p->u[row]));
    return worst;
}

static void sweep(const Local *p) {
    for (int n = 0; n < 3 * p->contacts; n += 3) {
        double a = entry(p, n + 1, n + 1), c = entry(p, n + 2, n + 2), t[2];
        double largest = (a + c) / 2 + hypot((a - c) / 2, entry(p, n + 1, n + 2));
        set_impulse(p, n, fmax(p->impulses[n] - p->u[n] / entry(p, n, n), 0));
        step_tangents(p, n, largest, p->mu[n / 3] * p->impulses[n], t);
        set_impulse(p, n + 1, t[0]);
        set_impulse(p, n + 2, t[1]);
    }
    for (int row = 3 * p->contacts; row < p->rows; row++)
        set_impulse(p, row, p->impulses[row] - p->u[row] / entry(p, row, row));
}

int sweep_until(const Local *p, double residual, int max_sweeps) {
    int sweeps = 0;
    for (; sweeps < max_sweeps && exact_residual(p) > residual; sweeps++)
        sweep(p);
    return sweeps;
}
