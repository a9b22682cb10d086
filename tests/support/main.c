/* Runs the Criterion tests, or skips them if they need a GPU and there is none. */
#include <stdio.h>
#include <string.h>

#include "support/support.h"

enum { EXIT_SKIPPED = 77 };

/* Criterion replaces main() by name in each test's own process, so it has to be visible. */
__attribute__((visibility("default"))) int main(int count, char **arguments) {
    struct criterion_test_set *tests = criterion_initialize();
    stx_error error;
    int devices = 0, status = 0;
    if (strcmp(SETUPS[0].backend, "cuda") == 0 &&
        stx_cuda_device_count(&devices, &error) != STX_OK) {
        printf("skipped: %s\n", error.message);
        status = EXIT_SKIPPED;
    } else if (criterion_handle_args(count, arguments, true)) {
        status = !criterion_run_all_tests(tests);
    }
    criterion_finalize(tests);
    return status;
}
