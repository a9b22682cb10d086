/* The queries have an object file of their own, since they depend on no solver. */
#include "kernels/queries/run_query.h"
#include "kernels/targets/cpu/entries.h"

STX_EXTERN void TARGET_NAME(run_query)(const Pack *p) {
    run_query(p);
}
