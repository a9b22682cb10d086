#include <stdio.h>
#include <string.h>

#include "support/support.h"

enum { EXIT_SKIPPED = 77 };

/* Criterion replaces it by name in each test's own process, so it has to be visible. */
__attribute__((visibility("default"))) int main(int count, char **words) {
    struct criterion_test_set *tests = criterion_initialize();
    stx_error absence;
    int devices = 0, status = 0;
    if (strcmp(SETUPS[0].backend, "cuda") == 0 &&
        stx_cuda_device_count(&devices, &absence) != STX_OK) {
        printf("skipped: %s\n", absence.message);
        status = EXIT_SKIPPED;
    } else if (criterion_handle_args(count, words, true)) {
        status = !criterion_run_all_tests(tests);
    }
    criterion_finalize(tests);
    return status;
}
