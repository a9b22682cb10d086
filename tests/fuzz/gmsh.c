/* Fuzzes the Gmsh reader, through a soft body. */
#include "fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    step_with_asset("<mujoco><worldbody><geom type='plane' size='0 0 1'/>"
                    "<flexcomp name='f' type='gmsh' file='a.msh' dim='3'>"
                    "<elasticity young='1e4' poisson='.3'/></flexcomp></worldbody></mujoco>",
                    "a.msh", data, size);
    return 0;
}
