/* These functions load the model that a command names: a file, or a scene that comes with the
 * program. */
#pragma once

#include "host/cli/arguments.h"

/* Loads the model, and prints its warnings. */
Exit load_model(const Arguments *arguments, stx_model **model);

/* Finds the keyframe that --keyframe names, or gives STX_NO_KEYFRAME without that option. */
Exit find_keyframe(const Arguments *arguments, const stx_model *model, int *keyframe);

void print_scenes(FILE *stream);

/* Returns the data of an array that every model has. */
const void *model_data(const stx_model *model, const char *name);
