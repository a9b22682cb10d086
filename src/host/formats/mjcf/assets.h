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

/* Returns the place of a mesh among those that are only drawn, and warns if its file is missing. */
int defer_mesh(Reader *r, Asset *asset);

static inline bool is_drawn_asset(const XmlNode *node) {
    return xml_is(node, "material") || xml_is(node, "texture");
}

/* Returns the name of a file without its folder and its extension, or NULL if memory runs out. */
const char *file_stem(Reader *r, const char *path);

/* Returns the path of an element's file, or NULL if it names none. The file is sought beside the
 * document's main file, and then beside the included file that names it. */
const char *asset_file(Reader *r, const XmlNode *node, const char *attribute);

static inline const char *asset_path(Reader *r, const XmlNode *node) {
    return asset_file(r, node, "file");
}
