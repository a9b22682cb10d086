/* These are the objects of a model, with their units and defaults resolved. */
#pragma once

#include "host/support/error.h"
#include "kernels/geometry/sdf/surface.h"

/* A Label is the first member of every object that can have a name. */
typedef struct Label {
    const char *name;
    Source source;
} Label;

typedef struct Bounds {
    int limited;
    double range[2];
} Bounds;

/* A Softness has MJCF's solref and solimp, if the file gives either. */
typedef struct Softness {
    bool is_given;
    double solref[2], solimp[5];
} Softness;

static inline Softness default_softness(void) {
    return (Softness){false, {0.02, 1}, {0.9, 0.95, 0.001, 0.5, 2}};
}

/* MuJoCo too takes its default where one number of solref is a time and the other is not. */
static inline void replace_mixed_solref(Softness *softness) {
    if ((softness->solref[0] > 0) != (softness->solref[1] > 0))
        for (int k = 0; k < 2; k++)
            softness->solref[k] = default_softness().solref[k];
}

typedef struct Inertial {
    double mass;
    vec3 center;
    quat axes;
    vec3 moments;
} Inertial;

typedef struct ModelBody {
    Label label;
    int parent, mocap;
    vec3 position;
    quat rotation;
    Inertial inertial;
    double gravcomp;
    Range joints;
    bool is_segment; /* The body is a segment of a rod. */
    int root;        /* its ancestor that is a child of the world, from model_finish() on */
    double subtree_mass;
} ModelBody;

typedef struct ModelJoint {
    Label label;
    JointType type;
    int body, qpos, dof;
    vec3 position, axis;
    Bounds limit, force;
    double margin, reference, spring_reference;
    double stiffness, damping, armature, friction;
    double spring_damper[2]; /* If positive, a time constant and a ratio replace the first two. */
    Softness softness;       /* of its limit */
    vec3 rod_stiffness;      /* the stiffness of each dof, if the dofs are a rod's strains */
} ModelJoint;

/* A Material has the contact properties that MJCF has no attribute for. A negative restitution or a
 * zero stiffness means that none was given. */
typedef struct Material {
    double restitution, stiffness, damping;
} Material;

typedef struct ModelGeom {
    Label label;
    GeomType type;
    int body, asset;
    int flex; /* the soft body that the geom is a node of, or NONE */
    vec3 position, size;
    quat rotation;
    int contype, conaffinity, priority, condim, group;
    double color[4];
    int material_id;   /* its ModelMaterial, or NONE */
    int triangle_mesh; /* NONE unless its type is mesh; see formats/visuals.h */
    double friction[3], margin, gap, adhesion;
    Material material;
    Softness softness;
    const SurfaceMotion *surface_motion; /* NULL if its surface is at rest */
    const FluidParams *fluid;            /* NULL unless it has the ellipsoid model */
    bool is_adhesive; /* whether it has adhesion, or its body an actuator of it */

} ModelGeom;

typedef struct ModelSite {
    Label label;
    GeomType type;
    int body;
    vec3 position, size;
    quat rotation;
} ModelSite;

typedef struct Lens {
    CameraProjection projection;
    double fovy;           /* degrees, or metres if the projection is orthographic */
    double intrinsic[4];   /* m; the two focal lengths, and then the principal point */
    double sensor_size[2]; /* m; zero unless the intrinsics apply */
    int resolution[2];
} Lens;

/* Returns a lens with MuJoCo's defaults. */
static inline Lens default_lens(void) {
    return (Lens){.fovy = 45, .intrinsic = {0.01, 0.01}, .resolution = {1, 1}};
}

typedef struct ModelCamera {
    Label label;
    Camera camera;
    vec3 position;
    quat rotation;
    Lens lens;
} ModelCamera;

typedef struct ModelPair {
    Label label;
    int geom[2], condim;
    double friction[5], margin, gap, adhesion;
    Softness softness;

} ModelPair;

typedef struct ModelExclude {
    int body[2];
} ModelExclude;

/* A wrap is a joint of a fixed tendon, or a site of a spatial tendon. */
typedef struct ModelWrap {
    int target;
    double gear;
    bool starts_branch;
    int obstacle, side_site; /* as in a Waypoint */
} ModelWrap;

static inline ModelWrap plain_wrap(int target, double gear) {
    return (ModelWrap){target, gear, false, NONE, NONE};
}

typedef struct ModelTendon {
    Label label;
    bool spatial;
    Range wraps;
    Bounds limit;
    double margin, stiffness, damping, friction;
    double spring_length_range[2]; /* -1 until model_finish(), unless the file gives it */
    double length0;
    Softness softness; /* of its limit */

} ModelTendon;

/* The rows are in MuJoCo's order, since users see the numbers. */
/* clang-format off */
#define EQUALITY_TYPES(X) \
/*    name              joins_bodies */ \
    X(EQUALITY_CONNECT, 1) \
    X(EQUALITY_WELD,    1) \
    X(EQUALITY_JOINT,   0) \
    X(EQUALITY_TENDON,  0)
/* clang-format on */

typedef enum EqualityType { EQUALITY_TYPES(ENUMERATOR) } EqualityType;

/* An equality that joins bodies becomes body constraints, and any other becomes a joint row. */
static inline bool equality_joins_bodies(EqualityType type) {
    return HAS_TRAIT(EQUALITY_TYPES, 1, type);
}

typedef struct ModelEquality {
    Label label;
    EqualityType type;
    int target[2]; /* bodies, sites, joints or tendons; a second joint or tendon may be NONE */
    int active;
    bool by_sites, rotates_freely;
    Pose frame[2]; /* the two frames, each in its body */
    double polynomial[5];
    double torque_scale; /* m, the lever of a soft weld */
    Softness softness;

} ModelEquality;

/* The types of transmission have MuJoCo's numbers, since users see them. */
typedef enum TransmissionType {
    TRANSMISSION_JOINT = 0,
    TRANSMISSION_TENDON = 3,
    TRANSMISSION_SITE = 4,
    TRANSMISSION_BODY = 5
} TransmissionType;

/* An actuator's dynprm, gainprm and biasprm each have this many numbers, as in MuJoCo. */
enum { GAIN_BIAS_NUMBERS = 10 };

/* An ActuatorLaw says how an actuator's force follows from its controls. */
typedef struct ActuatorLaw {
    Dynamics dynamics;
    GainType gain_type;
    BiasType bias_type;
    double rates[GAIN_BIAS_NUMBERS], gain[GAIN_BIAS_NUMBERS], bias[GAIN_BIAS_NUMBERS];
    int inputs; /* a bit for each PidInput of a PID controller */
    bool acts_early;
} ActuatorLaw;

/* A servo's bias[2] may be a damping ratio, until model_finish() converts it. The ratio refers to
 * the inertia that the transmission meets with all joints free, or with all the others held. */
typedef enum DampingRatio {
    RATIO_NONE,
    RATIO_WITH_FREE_JOINTS,
    RATIO_WITH_HELD_JOINTS
} DampingRatio;

typedef struct ModelActuator {
    Label label;
    TransmissionType transmission;
    int target[2]; /* The second target is a reference site, or NONE. */
    double gear[6];
    ActuatorLaw law;
    DampingRatio damping_ratio;
    int control, act;        /* its addresses in ctrl and in act, of which the second may be NONE */
    Bounds ctrl[PID_INPUTS]; /* one for each of its controls */
    Bounds force, activation;
    double length_range[2];   /* of a muscle; unknown while it is empty */
    double unit_acceleration; /* MuJoCo's acc0 of a muscle; unknown while it is zero */
    bool disabled;
    bool rigid; /* The actuator is a servo that prescribes its motion. */
} ModelActuator;

static inline bool is_muscle(const ActuatorLaw *law) {
    return law->gain_type == GAIN_MUSCLE || law->bias_type == BIAS_MUSCLE;
}

/* Returns whether a law's first control, or its activation, is a length to track. */
static inline bool is_servo(const ActuatorLaw *law) {
    return law->bias_type == BIAS_AFFINE &&
           (law->gain_type == GAIN_PID ||
            (law->gain_type == GAIN_FIXED && law->gain[0] == -law->bias[1]));
}

static inline bool limits_slew(const ActuatorLaw *law) {
    return law->dynamics == DYNAMICS_PID && law->rates[1] > 0;
}

static inline bool integrates_error(const ActuatorLaw *law) {
    return law->dynamics == DYNAMICS_PID && law->gain[0] != 0;
}

static inline int count_controls(const ActuatorLaw *law) {
    return law->gain_type == GAIN_PID ? __builtin_popcount((unsigned)law->inputs) : 1;
}

static inline int count_activations(const ActuatorLaw *law) {
    return law->dynamics == DYNAMICS_PID ? limits_slew(law) + integrates_error(law)
                                         : law->dynamics != DYNAMICS_NONE;
}

typedef struct ModelSensor {
    Label label;
    Sensor sensor;
    double cutoff;
} ModelSensor;

typedef struct ModelKey {
    Label label;
    double time;
} ModelKey;

/* A ConvexHull has the tables of a Hull in kernels/model/collision.h, with indices from zero. */
typedef struct ConvexHull {
    int vertex_count, face_count, corner_count;
    vec3 *positions;
    Range *vertices, *faces;
    HalfEdge *edges; /* one for each corner */
    FaceParams *planes;
    int *corners;
    int resolution, support_count; /* its support map's cells on a side, and their candidates */
    Range *support_cells;
    int *support_vertices;
} ConvexHull;

/* A ModelSdf is a non-convex shape, whose ranges start at zero. It is empty for a mesh that
 * collides as its hull. */
typedef struct ModelSdf {
    Sdf sdf;
    SdfParams params;
    SdfView tables;
} ModelSdf;

/* A mesh's hull and SDF are centred on its centre of mass, in its principal axes. An analytic shape
 * keeps the frame that it was built in. A mesh that was left unread has no vertices. */
typedef struct ModelMesh {
    Label label;
    Inertial inertial; /* the mass at unit density, in the frame of the mesh's file */
    vec3 half_extents;
    vec3 full_extents; /* the half extents of all its vertices, which may pass its hull's */
    ConvexHull hull;
    ModelSdf distance_field;
    double fill; /* the fraction of the hull's volume that the mesh takes */
    bool is_reported;
    const struct MeshSource *source; /* where its true triangles are; NULL for an analytic shape */
} ModelMesh;

typedef struct ModelHeightField {
    int rows, columns;
    double size[4];
    double *heights; /* the samples, each from 0 to 1 */
} ModelHeightField;

typedef struct ModelNode {
    int body, geom; /* The geom is NONE for an interior node. */
    bool is_pinned;
} ModelNode;

typedef struct ModelTet {
    int node[4];
} ModelTet;

/* A ShellMaterial is what a shell has besides a solid's material. */
typedef struct ShellMaterial {
    double thickness;
    double edge_damping;   /* N s/m */
    bool stretches, bends; /* whether the material resists each */
    bool is_inextensible;
} ShellMaterial;

/* A flex is a soft body. A shell has no tetrahedra, and its elements are its `surface`. */
typedef struct ModelFlex {
    Label label;
    Range nodes;
    ModelTet *tets;
    SoftFace *surface;
    int tet_count, surface_count;
    double mass, young, poisson, damping, inertia_box;
    int carrier; /* the body that its pinned nodes move with, or NONE if that cannot move */
    ShellMaterial shell;
    bool is_shell, is_neo_hookean, self_collides;
    ModelGeom node_geom; /* the template for the geoms of its surface nodes */
} ModelFlex;

typedef struct ModelChamber {
    int actuator;
    SoftFace *walls;
    int wall_count;
} ModelChamber;
