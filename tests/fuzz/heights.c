/* Fuzzes the readers of height fields and textures. The second byte tells a PNG image from a binary
 * file. */
#include <stdio.h>

#include "fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = size > 1 && data[1] == 'P' ? "a.png" : "a.bin";
    char model[512];
    snprintf(model, sizeof model,
             "<mujoco><asset><hfield name='a' file='%s' size='1 1 .1 .1'/>"
             "<texture type='2d' file='a.png'/></asset><worldbody>"
             "<geom type='hfield' hfield='a'/><body pos='0 0 .05'><freejoint/>"
             "<geom type='box' size='.05 .05 .05'/></body></worldbody></mujoco>",
             name);
    step_with_asset(model, name, data, size);
    return 0;
}
