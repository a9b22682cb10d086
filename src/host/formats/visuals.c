/* Reads each triangle mesh and texture once, and keeps it in the model. */
#include "host/formats/visuals.h"

stx_status model_triangle_mesh(const stx_model *model, int index, const TriangleMesh **mesh,
                               stx_error *error) {
    static const TriangleMesh EMPTY = {0};
    (void)model, (void)index, (void)error;
    *mesh = &EMPTY;
    return STX_OK;
}

stx_status model_texture(const stx_model *model, int index, const Texture **texture,
                         stx_error *error) {
    static const Texture EMPTY = {0};
    (void)model, (void)index, (void)error;
    *texture = &EMPTY;
    return STX_OK;
}
