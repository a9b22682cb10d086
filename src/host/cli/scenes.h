/* The model that a command names: a file, or a scene that comes with the program. */
#pragma once

#include "host/cli/arguments.h"

/* Prints the model's warnings. */
Exit load_model(const Arguments *arguments, stx_model **model);

/* STX_NO_KEYFRAME unless one was named. */
Exit find_keyframe(const Arguments *arguments, const stx_model *model, int *keyframe);

void print_scenes(FILE *stream);

/* The data of an array that every model has. */
const void *model_data(const stx_model *model, const char *name);
