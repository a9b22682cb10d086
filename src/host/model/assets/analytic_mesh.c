/* Builds the mesh of an analytic SDF, unless the model already has an equal one. */
#include "host/model/assets/analytic_mesh.h"

#include "host/model/assets/analytic_sdf.h"

static bool is_same_shape(const ModelSdf *a, const ModelSdf *b) {
    const SdfParams *p = &a->params, *q = &b->params;
    return a->sdf.kind == b->sdf.kind && p->radius == q->radius &&
           p->half_height == q->half_height && p->inner_radius == q->inner_radius &&
           p->half_wall == q->half_wall && p->pitch == q->pitch;
}

stx_status model_add_analytic_mesh(stx_model *model, ModelSdf shape, Label label, int *mesh,
                                   stx_error *error) {
    for (*mesh = 0; *mesh < model->count.objects[STX_MESH]; ++*mesh)
        if (is_same_shape(&model->meshes[*mesh].distance_field, &shape))
            return STX_OK;
    Arena scratch = {0};
    Triangles triangles;
    MeshOptions options = {.scale = v3(1, 1, 1),
                           .rotation = identity_quat(),
                           .inertia = MESH_EXACT,
                           .max_vertices = NONE,
                           .distance_field = &shape};
    stx_status status = build_analytic_sdf(&shape, &scratch, &triangles)
                            ? model_add_mesh(model, triangles, &options, label, error)
                            : fail_memory(error);
    arena_free(&scratch);
    return status;
}
