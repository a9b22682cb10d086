/* Default classes. A draft is an element before its units and "auto" values are resolved. A class
 * starts as a copy of its parent's drafts, an element as a copy of its class's, and each then
 * applies its own attributes. */
#pragma once

#include "host/formats/mjcf/orientation.h"
#include "host/model/assets/mesh.h"

typedef struct ShapeDraft {
    GeomType type;
    vec3 size, position;
    Orientation orientation;
    double ends[6];
    bool has_ends;
} ShapeDraft;

typedef struct GeomDraft {
    ModelGeom geom;
    ShapeDraft shape;
    const char *mesh, *height_field;
    double density, mass; /* a negative mass is not given */
    double fit_scale;
} GeomDraft;

typedef struct ActuatorDraft {
    ModelActuator actuator;
    const char *unsupported; /* the attribute that makes it so, or NULL */
    double inherited_range;
    int group;
} ActuatorDraft;

typedef struct DefaultClass {
    const char *name;
    const Part *part;
    ModelJoint joint;
    GeomDraft geom;
    ShapeDraft site;
    MeshRecipe mesh;
    ModelPair pair;
    ModelTendon tendon;
    ActuatorDraft actuator;
    bool equality_is_active;
} DefaultClass;

void apply_joint(Reader *r, const XmlNode *node, ModelJoint *draft);
void apply_geom(Reader *r, const XmlNode *node, GeomDraft *draft);
void apply_shape(Reader *r, const XmlNode *node, ShapeDraft *draft);
void apply_mesh(Reader *r, const XmlNode *node, MeshRecipe *draft);
void apply_pair(Reader *r, const XmlNode *node, ModelPair *draft);
void apply_tendon(Reader *r, const XmlNode *node, ModelTendon *draft);
void apply_actuator(Reader *r, const XmlNode *node, ActuatorDraft *draft);

/* The class that an attribute names, or else `inherited`. If that is NULL or of another part, the
 * element's own part's main class stands in for it. */
const DefaultClass *read_class(Reader *r, const XmlNode *node, const char *name,
                               const DefaultClass *inherited);
