/* Adds the meshes of analytic SDFs to a model. */
#pragma once

#include "host/model/model.h"

/* Gives the index of the mesh of a dish, a bolt or a nut. Equal shapes share one mesh. */
stx_status model_add_analytic_mesh(stx_model *model, ModelSdf shape, Label label, int *mesh,
                                   stx_error *error);
