/* What a model is made of, with units and defaults resolved. */
#pragma once

#include "host/support/error.h"
#include "kernels/geometry/sdf/surface.h"

/* The first member of every object that can have a name. */
typedef struct Label {
    const char *name;
    Source source;
} Label;

typedef struct Bounds {
    int limited;
    double range[2];
} Bounds;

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
    bool is_segment; /* of a rod */
} ModelBody;

typedef struct ModelJoint {
    Label label;
    JointType type;
    int body, qpos, dof;
    vec3 position, axis;
    Bounds travel, force;
    double margin, reference, spring_reference;
    double stiffness, damping, armature, friction;
    vec3 rod_stiffness; /* on each of its dofs, if they are the strains of a rod */
} ModelJoint;

/* What MJCF has no attribute for. A negative restitution or a zero stiffness is not given. */
typedef struct Material {
    double restitution, stiffness, damping;
} Material;

typedef struct ModelGeom {
    Label label;
    GeomType type;
    int body, asset;
    int flex; /* that it is a node of, or NONE */
    vec3 position, size;
    quat rotation;
    int contype, conaffinity, priority, condim, group;
    double color[4];
    double friction[3], margin;
    Material material;
} ModelGeom;

typedef struct ModelSite {
    Label label;
    GeomType type;
    int body;
    vec3 position, size;
    quat rotation;
} ModelSite;

typedef struct ModelPair {
    Label label;
    int geom[2], condim;
    double friction[5], margin;
} ModelPair;

typedef struct ModelExclude {
    int body[2];
} ModelExclude;

/* A joint of a fixed tendon, or a site of a spatial one. */
typedef struct ModelWrap {
    int target;
    double gear;
    bool starts_branch;
} ModelWrap;

typedef struct ModelTendon {
    Label label;
    bool spatial;
    Range wraps;
    Bounds travel;
    double margin, stiffness, damping, friction;
    double slack[2]; /* -1 until the model is settled, unless given */
    double length0;
} ModelTendon;

typedef enum EqualityType {
    EQUALITY_CONNECT,
    EQUALITY_WELD,
    EQUALITY_JOINT,
    EQUALITY_TENDON
} EqualityType;

typedef struct ModelEquality {
    Label label;
    EqualityType type;
    int target[2]; /* bodies, sites, joints or tendons; a second joint or tendon may be NONE */
    bool active, by_sites, turns_freely;
    Pose frame[2]; /* in the bodies */
    double polynomial[5];
} ModelEquality;

/* Both have MuJoCo's numbers. */
typedef enum TransmissionType {
    TRANSMISSION_JOINT = 0,
    TRANSMISSION_TENDON = 3,
    TRANSMISSION_SITE = 4
} TransmissionType;
typedef enum Dynamics {
    DYNAMICS_NONE,
    DYNAMICS_INTEGRATOR,
    DYNAMICS_FILTER,
    DYNAMICS_EXACT_FILTER
} Dynamics;

enum { LAW_NUMBERS = 10 };

typedef struct ModelActuator {
    Label label;
    TransmissionType transmission;
    int target[2]; /* the second is a reference site, or NONE */
    double gear[6];
    int affine_gain, has_bias;
    double gain[LAW_NUMBERS], bias[LAW_NUMBERS];
    Dynamics dynamics;
    double time_constant;
    int act; /* or NONE */
    Bounds ctrl, force, activation;
    bool disabled, acts_early;
    bool rigid; /* a servo that prescribes its motion */
} ModelActuator;

typedef struct ModelSensor {
    Label label;
    Sensor sensor;
    double cutoff;
} ModelSensor;

typedef struct ModelKey {
    Label label;
    double time;
} ModelKey;

/* The tables of Hull in plan.h, numbered from zero. */
typedef struct ConvexHull {
    int vertex_count, face_count, corner_count;
    vec3 *positions;
    Range *vertices, *faces;
    HalfEdge *edges; /* as many as corners */
    FaceParams *planes;
    int *corners;
} ConvexHull;

/* A hollow shape, whose ranges start at zero. It is empty for a mesh that collides as its hull. */
typedef struct ModelSdf {
    Sdf sdf;
    SdfParams params;
    SdfView tables;
} ModelSdf;

/* Its hull and sdf are about its centre of mass and in its principal axes. An analytic shape's keep
 * the frame that it was made in. */
typedef struct ModelMesh {
    Inertial inertial; /* at unit density, in the frame of its file */
    vec3 half_sides;
    ConvexHull hull;
    ModelSdf hollow;
    double fill; /* the share of the hull's volume that it takes */
    bool is_reported;
} ModelMesh;

typedef struct ModelHeightField {
    int rows, columns;
    double size[4];
    double *heights; /* from 0 to 1 */
} ModelHeightField;

typedef struct ModelNode {
    int body, geom; /* the second is NONE inside */
} ModelNode;

typedef struct ModelTet {
    int node[4];
} ModelTet;

/* A soft body. */
typedef struct ModelFlex {
    Label label;
    Range nodes;
    ModelTet *tets;
    SoftFace *surface;
    int tet_count, surface_count;
    double mass, young, poisson, damping;
    bool is_neo_hookean, self_collides;
    ModelGeom skin; /* what the geoms of its nodes have in common */
} ModelFlex;

typedef struct ModelChamber {
    int actuator;
    SoftFace *walls;
    int wall_count;
} ModelChamber;
