/* Default classes. A draft is an element before its units and "auto" values are resolved. A class
 * starts as a copy of its parent's drafts, an element as a copy of its class's, and each then
 * applies its own attributes. */
#pragma once

#include "host/formats/mjcf/orientation.h"

typedef struct GeomDraft {
    ModelGeom geom;
    Orientation orientation;
    double density, mass; /* a negative mass is not given */
    double ends[6];
    bool has_ends, has_mesh;
    int group;
} GeomDraft;

typedef struct PairDraft {
    int condim;
    double friction[5], margin;
} PairDraft;

typedef enum Law { LAW_CONSTANT, LAW_AFFINE, LAW_OTHER } Law;

typedef struct ActuatorDraft {
    ModelActuator actuator;
    Law gain_law, bias_law;
    int group;
} ActuatorDraft;

typedef struct DefaultClass {
    const char *name;
    ModelJoint joint;
    GeomDraft geom;
    PairDraft pair;
    ActuatorDraft actuator;
} DefaultClass;

void apply_joint(Reader *r, const XmlNode *node, ModelJoint *draft);
void apply_geom(Reader *r, const XmlNode *node, GeomDraft *draft);
void apply_pair(Reader *r, const XmlNode *node, PairDraft *draft);
void apply_actuator(Reader *r, const XmlNode *node, ActuatorDraft *draft);

/* The class that an attribute names, or else `inherited`. r->classes[0] is the main class. */
const DefaultClass *read_class(Reader *r, const XmlNode *node, const char *name,
                               const DefaultClass *inherited);
