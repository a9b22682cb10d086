/* The adjoint has an object file of its own, since it depends on no solver and no collider. */
#include "kernels/adjoint/query.h"
#include "kernels/targets/cpu/entries.h"

STX_EXTERN void TARGET_NAME(run_adjoint)(const Pack *p) {
    run_adjoint(p);
}
