/* MuJoCo's model format. */
#pragma once

#include "host/formats/reader.h"

/* Fills r->model, short of finishing it. */
void mjcf_read(Reader *r, XmlNode *root);
