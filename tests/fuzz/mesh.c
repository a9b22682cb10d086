/* Fuzzes the readers of meshes that are our own. */
#include <stdio.h>

#include "fuzz/harness.h"

/* The first byte picks the format, and the input's size picks a convex hull or an SDF. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int first = size ? *data : 0;
    const char *name = first == '<'   ? "a.dae"
                       : first == 'v' ? "a.obj"
                       : first == 'p' ? "a.ply"
                       : first == 4   ? "a.msh"
                                      : "a.stl";
    char model[512];
    snprintf(model, sizeof model,
             "<mujoco><asset><mesh name='a' file='%s' inertia='%s'/></asset><worldbody>"
             "<geom type='plane' size='0 0 1'/><body><freejoint/><geom size='.05'/></body>"
             "<body><freejoint/><geom type='%s' mesh='a'/></body></worldbody></mujoco>",
             name, size % 2 ? "exact" : "convex", size % 16 ? "mesh" : "sdf");
    step_with_asset(model, name, data, size);
    /* Only a URDF's visual has the colours of its file. */
    snprintf(model, sizeof model,
             "<robot><link name='a'><visual><geometry><mesh filename='%s'/>"
             "</geometry></visual></link></robot>",
             name);
    step_with_asset(model, name, data, size);
    return 0;
}
