/* Declares solve_<name>() for each solver of the row form in the table SOLVERS. Each is a C file of
 * this folder. A solver starts from a built system, and leaves its solution in the pack and its
 * result in the system. */
#pragma once

#include "kernels/linear/row_system.h"

/* IF_<form>() keeps its argument for the row form alone. */
#define IF_ROWS(...) __VA_ARGS__
#define IF_TREE(...)
#define IF_NODES(...)

#define X(name, enumerator, form, ...)                                                             \
    IF_##form(STX_EXTERN void TARGET_NAME(solve_##name)(RowSystem * s);)
SOLVERS(X)
#undef X

STX_INLINE void run_row_solver(RowSystem *s) {
    STX_ASSERT(solves_in_form(s->options.solver, FORM_ROWS));
#define X(name, enumerator, form, ...)                                                             \
    IF_##form(if (s->options.solver == (enumerator)) TARGET_NAME(solve_##name)(s);)
    SOLVERS(X)
#undef X
}
