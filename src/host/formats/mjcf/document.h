/* A document is an MJCF file with its includes. A model has several if it attaches others, and each
 * element is read with the settings, classes and assets of its own document. */
#pragma once

#include "host/formats/reader.h"
#include "host/model/mass_bounds.h"

typedef enum Tristate { IS_FALSE, IS_TRUE, IS_AUTO } Tristate;

/* These settings, most of them from <compiler>, affect how other elements are read. */
typedef struct Compiler {
    double angle_unit; /* in radians */
    char euler_sequence[4];
    bool automatic_limits, strip_paths;
    bool fuses_static, discards_visual, merges_options;
    bool keeps_length_ranges, limits_are_length_ranges;
    Tristate inertia_from_geoms;
    double inertia_groups[2];
    MassBounds mass_bounds;
    double total_mass;
    const char *mesh_folder, *texture_folder;
    uint32_t disabled_actuator_groups;
} Compiler;

typedef enum AssetKind { ASSET_MESH, ASSET_HFIELD, ASSET_MODEL, ASSET_KINDS } AssetKind;

typedef struct Asset {
    XmlNode *node;
    const char *name;
    int index;                 /* its index in the model once it is loaded, or NONE */
    int sdf_index;             /* the same for the copy of a mesh that has an SDF */
    int drawn_index;           /* its place among the meshes that are only drawn, or NONE */
    struct Document *document; /* the document of a <model>, once it is read */
} Asset;

typedef struct Document {
    XmlNode *root;
    const struct Document *outer; /* the document that attaches this one, or NULL */
    Compiler compiler;
    struct DefaultClass *classes;
    int class_count;
    NameTable class_names;
    Asset *assets;
    int asset_count;
    NameTable asset_names[ASSET_KINDS];
} Document;

static inline Document *document_of(const XmlNode *node) {
    return node->owner;
}

static inline const Compiler *compiler_of(const XmlNode *node) {
    return &document_of(node)->compiler;
}

/* Prepares a document for its elements to be read. This expands includes, checks the schema, reads
 * settings and classes, and makes the copies of <attach> and <replicate>. Returns NULL after a
 * failure. */
Document *read_document(Reader *r, XmlNode *root, const Document *outer);

/* Reads `limited` and `range` with a prefix, as in `ctrllimited` and `ctrlrange`. The member
 * `limited` is a Tristate until resolve_bounds(). */
void read_bounds(Reader *r, const XmlNode *node, const char *prefix, Bounds *bounds);
void resolve_bounds(Reader *r, const XmlNode *node, const char *prefix, Bounds *bounds);

/* Reads a stiffness or a damping. MuJoCo takes up to three coefficients of a polynomial, of which
 * only the first is supported. */
void read_linear(Reader *r, const XmlNode *node, const char *name, double *value);
