/* Fuzzes the URDF reader. The input's size picks the options. */
#include "fuzz/harness.h"

static const char WEDGE[] = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\n"
                            "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const stx_file files[] = {{"robot.urdf", data, size}, {"wedge.obj", WEDGE, sizeof WEDGE - 1}};
    stx_load_options options = stx_load_defaults();
    options.floating_base = size % 2 == 0;
    options.floor = size % 4 < 3;
    options.skip_unsupported = size % 8 < 4;
    options.actuators = size % 13 < 6 ? "position" : "motor";
    load_and_step(options, files, 2, size);
    return 0;
}
