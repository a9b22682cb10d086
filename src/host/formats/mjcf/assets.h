/* Finds and loads the <mesh>, <hfield> and <model> assets. A file is read when it is first
 * needed. */
#pragma once

#include "host/formats/mjcf/defaults.h"

/* Finds an asset in the document of the element `user`. If there is none, fails and returns
 * NULL. */
Asset *find_asset(Reader *r, const XmlNode *user, AssetKind kind, const char *name);

/* Each returns the asset's index in the model, or NONE after a failure. */
int load_mesh(Reader *r, Asset *asset, bool is_sdf);
int load_height_field(Reader *r, Asset *asset);

/* Returns the document of a <model> asset, or NULL after a failure. */
Document *load_document(Reader *r, Asset *asset);

/* Warns if the file of a visual mesh, which is never read, is missing. */
void warn_if_missing(Reader *r, const Asset *asset);

/* Returns the path of an element's file, or NULL if it names none. The file is sought beside the
 * document's main file, and then beside the included file that names it. */
const char *asset_path(Reader *r, const XmlNode *node);
