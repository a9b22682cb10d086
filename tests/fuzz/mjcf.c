/* Fuzzes the MJCF reader. A second model is available to include or attach. */
#include "fuzz/harness.h"

static const char PART[] = "<mujoco><worldbody><body name='arm'><joint name='elbow'/>"
                           "<geom size='.1'/><site name='tip'/></body></worldbody>"
                           "<actuator><motor joint='elbow'/></actuator></mujoco>";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const stx_file files[] = {{"model.xml", data, size}, {"part.xml", PART, sizeof PART - 1}};
    stx_load_options options = stx_load_defaults();
    options.skip_unsupported = size % 2 == 0;
    load_and_step(options, files, 2, size);
    return 0;
}
