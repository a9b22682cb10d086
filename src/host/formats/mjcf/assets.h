/* <mesh>, <hfield> and <model>. A file is read when something first needs it. */
#pragma once

#include "host/formats/mjcf/defaults.h"

/* Among those of the part that `user` is in. NULL, and a failure, if there is none. */
Asset *find_asset(Reader *r, const XmlNode *user, AssetKind kind, const char *name);

/* Each gives the index in the model, or NONE after a failure. */
int load_mesh(Reader *r, Asset *asset, bool is_sdf);
int load_height_field(Reader *r, Asset *asset);

/* NULL after a failure. */
Part *load_part(Reader *r, Asset *asset);

/* For a mesh that is only drawn, and so is not read. */
void warn_if_missing(Reader *r, const Asset *asset);

/* From the part's main file, or else from the included one that names it. NULL without a file. */
const char *asset_path(Reader *r, const XmlNode *node);
