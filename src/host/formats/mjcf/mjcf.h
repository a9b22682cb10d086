/* Reads MJCF, the model format of MuJoCo. */
#pragma once

#include "host/formats/reader.h"

/* Fills r->model. The caller then calls model_finish(). */
void mjcf_read(Reader *r, XmlNode *root);
