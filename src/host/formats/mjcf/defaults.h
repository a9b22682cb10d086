/* Declares MJCF's default classes. A spec is an element before its units and "auto" values are
 * resolved. A class starts as a copy of its parent's specs, an element as a copy of its class's
 * spec, and each then applies its own attributes. */
#pragma once

#include "host/formats/mjcf/orientation.h"
#include "host/formats/sources.h"

typedef struct ShapeSpec {
    GeomType type;
    vec3 size, position;
    Orientation orientation;
    double fromto[6];
    bool has_fromto;
} ShapeSpec;

typedef struct GeomSpec {
    ModelGeom geom;
    ShapeSpec shape;
    const char *mesh, *height_field, *material;
    double density, mass; /* mass is negative unless it is given */
    double fit_scale;
    SurfaceMotion surface_motion;
    FluidParams fluid; /* Its scale is 0 unless the geom has the ellipsoid model. */
} GeomSpec;

typedef struct CameraSpec {
    CameraMode mode;
    vec3 position;
    Orientation orientation;
    Lens lens;
    double pixel_intrinsic[4]; /* Each of these replaces the lens's own, unless it is zero. */
} CameraSpec;

typedef struct MaterialSpec {
    ModelMaterial material;
    const char *textures[TEXTURE_ROLES];
} MaterialSpec;

typedef struct TextureSpec {
    TextureType type;
    TextureSource source;
} TextureSpec;

/* These elements are shorthands for <general>. */
#define SHORTHANDS "motor position velocity intvelocity pid damper cylinder muscle adhesion"
enum { SHORTHAND_COUNT = 9 };

typedef struct LawSpec {
    ActuatorLaw law;
    const char *unsupported; /* the type that is not supported, or NULL */
    double inherited_range;
} LawSpec;

typedef struct ActuatorSpec {
    ModelActuator actuator; /* Its `ctrl` has an entry for each PidInput, and its law is unset. */
    LawSpec latest;
    /* For each shorthand, the law of the nearest default that is that shorthand or <general>. It is
     * NULL if there is none. */
    const LawSpec *inherited[SHORTHAND_COUNT];
    int group;
} ActuatorSpec;

typedef struct DefaultClass {
    const char *name;
    const Document *document;
    ModelJoint joint;
    GeomSpec geom;
    ShapeSpec site;
    CameraSpec camera;
    ModelLight light;
    MaterialSpec material;
    TextureSpec texture;
    MeshOptions mesh;
    ModelPair pair;
    ModelTendon tendon;
    ActuatorSpec actuator;
    Softness equality_softness;
    bool equality_is_active;
} DefaultClass;

void apply_joint(Reader *r, const XmlNode *node, ModelJoint *spec);
void apply_geom(Reader *r, const XmlNode *node, GeomSpec *spec);
void apply_shape(Reader *r, const XmlNode *node, ShapeSpec *spec);
void apply_camera(Reader *r, const XmlNode *node, CameraSpec *spec);
void apply_light(Reader *r, const XmlNode *node, ModelLight *spec);
void apply_material(Reader *r, const XmlNode *node, MaterialSpec *spec);
void apply_texture(Reader *r, const XmlNode *node, TextureSpec *spec);
void apply_mesh(Reader *r, const XmlNode *node, MeshOptions *spec);
void apply_pair(Reader *r, const XmlNode *node, ModelPair *spec);
void apply_tendon(Reader *r, const XmlNode *node, ModelTendon *spec);
void apply_actuator(Reader *r, const XmlNode *node, ActuatorSpec *spec);

/* Applies the attributes of <general>, or of a shorthand, that say how the force is found. */
void apply_law(Reader *r, const XmlNode *node, ActuatorSpec *spec);

static inline ActuatorLaw default_law(void) {
    return (ActuatorLaw){.rates = {1}, .gain = {1}};
}

/* Returns the class that an attribute names, or else `inherited`. The main class of the element's
 * document replaces an `inherited` that is NULL or belongs to another document. */
const DefaultClass *read_class(Reader *r, const XmlNode *node, const char *name,
                               const DefaultClass *inherited);

/* Reads the attributes solref and solimp, each with a `suffix` such as "limit". */
void read_softness(Reader *r, const XmlNode *node, const char *suffix, Softness *softness);
