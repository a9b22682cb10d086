/* Reads a model's triangle meshes and textures when they are first needed. Any thread may call
 * these functions, and their results last as long as the model.
 *
 * A file that cannot be read gives an empty result and a note of the kind STX_NOTE_UNSEEN. A mesh
 * that was loaded to collide then gives its hull. Only a lack of memory is a failure. */
#pragma once

#include "host/model/model.h"

/* An index below the number of ModelMeshes gives the true triangles of that mesh, in the frame of
 * the geoms whose asset it is. The meshes that are only drawn follow, up to
 * model->count.triangle_meshes. */
stx_status model_triangle_mesh(const stx_model *model, int index, const TriangleMesh **mesh,
                               stx_error *error);

stx_status model_texture(const stx_model *model, int index, const Texture **texture,
                         stx_error *error);
