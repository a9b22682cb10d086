/* One MJCF document. A model has several if it attaches others, and each element is read with the
 * settings, classes and assets of the one that it was written in. */
#pragma once

#include "host/formats/reader.h"

typedef enum Tristate { IS_FALSE, IS_TRUE, IS_AUTO } Tristate;

/* The <compiler> element, and what else shapes how others are read. */
typedef struct Compiler {
    double angle_unit; /* in radians */
    char euler_sequence[4];
    bool automatic_limits, balance_inertia, strip_paths;
    Tristate inertia_from_geoms;
    double inertia_groups[2];
    double least_mass, least_inertia, total_mass;
    const char *mesh_folder;
    uint32_t disabled_actuator_groups;
} Compiler;

typedef enum AssetKind { ASSET_MESH, ASSET_HFIELD, ASSET_MODEL, ASSET_KINDS } AssetKind;

typedef struct Asset {
    XmlNode *node;
    const char *name;
    int index;         /* in the model once it is loaded, or NONE */
    int hollow_index;  /* the same for a mesh with its sdf */
    struct Part *part; /* of a model that has been read */
} Asset;

typedef struct Part {
    XmlNode *root;
    const struct Part *outer; /* that attaches it */
    Compiler compiler;
    struct DefaultClass *classes;
    int class_count;
    NameTable class_names;
    Asset *assets;
    int asset_count;
    NameTable asset_names[ASSET_KINDS];
} Part;

static inline Part *part_of(const XmlNode *node) {
    return node->owner;
}

static inline const Compiler *compiler_of(const XmlNode *node) {
    return &part_of(node)->compiler;
}

/* Reads a document as far as its elements: includes, schema, settings, classes, and the copies that
 * <attach> and <replicate> make. NULL after a failure. */
Part *read_part(Reader *r, XmlNode *root, const Part *outer);

/* Such as `limited` and `range`, or with the prefix "ctrl", `ctrllimited` and `ctrlrange`. Until
 * resolve_bounds(), `limited` is a Tristate. */
void read_bounds(Reader *r, const XmlNode *node, const char *prefix, Bounds *bounds);
void resolve_bounds(Reader *r, const XmlNode *node, const char *prefix, Bounds *bounds);

/* MuJoCo takes up to three coefficients of a polynomial, of which only the first is supported. */
void read_linear(Reader *r, const XmlNode *node, const char *name, double *value);
