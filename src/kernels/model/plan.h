/* The plan is a model compiled into the flat tables that the kernels read. This file lists them
 * all. The rows of index tables are defined in mechanism.h, collision.h, soft.h and sensors.h, and
 * the rows of number tables in params.h.
 *
 * Bodies without joints are merged into their parents, and what remains are links. A chain is an
 * unbranched run of links. Chains are ordered by depth, so the first `trees` chains are the roots,
 * and chains of one depth are independent. Bodies, joints, geoms and sites keep the model's ids. */
#pragma once

#include <stdint.h>

#include "kernels/model/collision.h"
#include "kernels/model/mechanism.h"
#include "kernels/model/sensors.h"
#include "kernels/model/soft.h"
#include "kernels/model/visuals.h"

/* Each row gives the type and name of an index table. It becomes a pointer in Plan, and a length of
 * the same name in Counts. */
/* clang-format off */
#define PLAN_TABLES(X) \
    X(Range, levels)               /* the chains at each depth */ \
    X(Chain, chains) \
    X(Link, links) \
    X(Joint, joints) \
    X(Dof, dofs) \
    X(Body, bodies) \
    X(Site, sites) \
    X(Camera, mounts)              /* how each camera, and then each light, follows its body */ \
    X(CameraProjection, projections) /* of the cameras */ \
    X(Range, body_fluid_geoms)     /* in a fluid, the fluid_geoms of each body */ \
    X(int, fluid_geoms)            /* the geoms that have the ellipsoid model */ \
    X(Transmission, transmissions) \
    X(MomentEntry, moment_entries) /* the nonzeros of the transmissions' moment arms */ \
    X(Waypoint, waypoints)         /* the sites that transmissions pass through */ \
    X(Actuator, actuators) \
    X(Drive, drives) \
    X(int, drive_moments)          /* the moment entries, grouped by drive */ \
    X(JointRow, rows)              /* the scalar constraints in joint space */ \
    X(RowEntry, row_entries)       /* the nonzeros of those rows */ \
    X(BodyEquality, body_equalities) \
    X(Equality, equalities)        /* both kinds, except those with soft nodes */ \
    X(int, starts_active)          /* eq_active after a reset */ \
    X(Coupling, couplings)         /* one for each tree */ \
    X(Geom, geoms) \
    X(GeomOrBvh, ray_targets)      /* everything that a ray may hit */ \
    X(BvhNode, bvh_nodes) \
    X(PairGroup, groups)           /* the pairs, grouped by their two links */ \
    X(Pair, pairs) \
    X(PairNode, pair_nodes) \
    X(IdPair, excluded)            /* the pairs of bodies that never collide, sorted */ \
    X(IdPair, named)               /* the pairs of geoms that the model names, sorted */ \
    X(int, proxies)                /* the geoms in a large world's broad phase */ \
    X(GeomOrBvh, global_geoms)     /* the geoms that are tested against every proxy */ \
    X(Hull, hulls) \
    X(Range, vertices)             /* the edges that leave each vertex of a hull */ \
    X(HalfEdge, edges) \
    X(Range, faces)                /* the corners of each face of a hull */ \
    X(int, corners)                /* the vertex at each of those corners */ \
    X(Range, support_cells)        /* the candidates of each cell of the support maps */ \
    X(int, support_vertices)       /* the vertex of each of those candidates */ \
    X(HeightField, height_fields) \
    X(Sdf, sdfs) \
    SDF_TABLES(X) \
    X(Flex, flexes) \
    X(SoftNode, soft_nodes) \
    X(Tet, tets) \
    X(Shell, shells) \
    X(ElementCorner, element_corners) \
    X(int, columns)                /* the column node of each block of the stiffness matrix */ \
    X(SurfaceTriangle, surface_triangles) \
    X(SoftFace, walls)             /* the triangles of pressure chambers */ \
    X(int, markers)                /* the bodies whose positions node_pos reports */ \
    X(Sensor, sensors)
/* clang-format on */

/* Each row gives the type of a number table that all worlds share, and the member of Counts that is
 * its length. */
#define FIXED_PARAMS(X)                                                                            \
    X(JointParams, joints)                                                                         \
    X(SpringParams, dofs)                                                                          \
    X(BodyParams, bodies)                                                                          \
    X(SiteSize, sites)                                                                             \
    X(TransmissionParams, transmissions)                                                           \
    X(MomentParams, moment_entries)                                                                \
    X(WaypointParams, waypoints)                                                                   \
    X(MountParams, mounts)                                                                         \
    X(FluidParams, fluid_geoms)                                                                    \
    X(ControlParams, controls)                                                                     \
    X(NonlinearParams, nonlinear_actuators)                                                        \
    X(SurfaceMotion, moving_surfaces)                                                              \
    X(AdhesionParams, adhesive_surfaces)                                                           \
    X(ActuatorParams, actuators)                                                                   \
    X(RowParams, rows)                                                                             \
    X(BodyEqualityParams, body_equalities)                                                         \
    X(GeomParams, geoms)                                                                           \
    X(BvhNodeParams, bvh_nodes)                                                                    \
    X(PairNodeParams, pair_nodes)                                                                  \
    X(PairParams, pairs)                                                                           \
    X(RestParams, soft_nodes)                                                                      \
    X(TetParams, tets)                                                                             \
    X(ShellParams, shells)                                                                         \
    X(SensorParams, sensors)                                                                       \
    ASSET_PARAMS(X)

/* Kernels read the tables of assets through pointers, so these must keep all their rows, even those
 * that repeat (see Plan.last_row). */
/* clang-format off */
#define ASSET_PARAMS(X) \
    X(HullParams, hulls) \
    X(VertexParams, vertices) \
    X(FaceParams, faces) \
    X(SupportParams, support_vertices) \
    X(HeightParams, heights) \
    X(SdfParams, sdfs) \
    X(FacetParams, facets) \
    X(PointParams, fans) \
    X(BranchParams, branches) \
    X(CellParams, cells)
/* clang-format on */

/* queries/derive.h computes these number tables from the parameters. Each world has its own copy of
 * a table if a parameter that feeds it varies by world. */
#define DERIVED_PARAMS(X)                                                                          \
    X(WorldParams, one)                                                                            \
    X(Qpos0Params, qpos)                                                                           \
    X(TreeParams, trees)                                                                           \
    X(JointPose, joints)                                                                           \
    X(BodyPose, bodies)                                                                            \
    X(GeomPose, geoms)                                                                             \
    X(DofForceParams, dofs)                                                                        \
    X(RowEnds, rows)                                                                               \
    X(TendonParams, tendons)                                                                       \
    X(MuscleParams, nonlinear_actuators)                                                           \
    X(GeomOpacity, geoms)                                                                          \
    X(MeshChoice, geoms)                                                                           \
    X(MassParams, links)                                                                           \
    X(BoundParams, links)                                                                          \
    X(LinkWeight, links)                                                                           \
    X(DofParams, dofs)                                                                             \
    X(DofWeight, dofs)                                                                             \
    X(MountPose, mounts)                                                                           \
    X(SiteParams, sites)                                                                           \
    X(ActuatorGainBias, actuators)                                                                 \
    X(SizeParams, geoms)                                                                           \
    X(FrictionParams, surfaces)

#define PLAN_PARAMS(X) DERIVED_PARAMS(X) FIXED_PARAMS(X)

typedef enum Table {
#define X(type, count) TABLE_##type,
    PLAN_PARAMS(X)
#undef X
        TABLE_COUNT
} Table;

/* The derived tables come first in Table, and this is their count. */
#define X(...) +1
enum { DERIVED_TABLES = 0 DERIVED_PARAMS(X) };
#undef X

#define FEEDS(type) (1U << TABLE_##type)
#define FEEDS_WEIGHTS (FEEDS(LinkWeight) | FEEDS(DofWeight))
#define FEEDS_BOUNDS (FEEDS(BoundParams) | FEEDS(WorldParams) | FEEDS(LinkWeight))
#define FEEDS_GAINS (FEEDS(ActuatorGainBias) | FEEDS(MuscleParams) | FEEDS_WEIGHTS)
#define FEEDS_POSES                                                                                \
    (FEEDS(TreeParams) | FEEDS(JointPose) | FEEDS(BodyPose) | FEEDS(GeomPose) |                    \
     FEEDS(SiteParams) | FEEDS(MassParams) | FEEDS_BOUNDS | FEEDS_WEIGHTS)

/* This table lists the parameters that users may vary by world. Snapshots store them in this order,
 * so a new one goes last. The columns are:
 *
 *   name          The name of the array, which is MuJoCo's.
 *   sizes         The two dimensions of one world's row, in terms of the plan's counts `n`.
 *   feeds         The derived tables that are computed from the parameter.
 *   read_by_step  Whether a step also reads the parameter itself.
 *   check         The function of queries/parameter_checks.h that says which values are valid. */
#define PARAMETERS(X)                                                                              \
    X(body_mass, n->bodies, 1, FEEDS(MassParams) | FEEDS_WEIGHTS, true, is_nonnegative)            \
    X(body_ipos, n->bodies, 3, FEEDS(MassParams) | FEEDS_WEIGHTS, true, is_any_number)             \
    X(body_inertia, n->bodies, 3, FEEDS(MassParams) | FEEDS_WEIGHTS, true, is_nonnegative)         \
    X(body_iquat, n->bodies, 4, FEEDS(MassParams) | FEEDS_WEIGHTS, true, is_rotation)              \
    X(geom_friction, n->geoms, 3, FEEDS(FrictionParams), false, is_nonnegative)                    \
    X(pair_friction, n->surfaces - n->geoms, 5, FEEDS(FrictionParams), false, is_nonnegative)      \
    X(geom_size, n->geoms, 3, FEEDS(SizeParams) | FEEDS_BOUNDS, false, is_geom_size)               \
    X(site_pos, n->sites, 3, FEEDS(SiteParams), false, is_any_number)                              \
    X(site_quat, n->sites, 4, FEEDS(SiteParams), false, is_rotation)                               \
    X(qpos0, n->qpos, 1, FEEDS(Qpos0Params), false, is_any_number)                                 \
    X(dof_armature, n->dofs, 1, FEEDS(DofParams) | FEEDS_WEIGHTS, false, is_nonnegative)           \
    X(dof_damping, n->dofs, 1, FEEDS(DofParams) | FEEDS_WEIGHTS, false, is_nonnegative)            \
    X(dof_frictionloss, n->dofs, 1, FEEDS(DofParams), false, is_dry_friction)                      \
    X(actuator_gainprm, n->actuators, 10, FEEDS_GAINS, false, is_any_number)                       \
    X(actuator_biasprm, n->actuators, 10, FEEDS_GAINS, false, is_any_number)                       \
    X(actuator_forcerange, n->actuators, 2, FEEDS(ActuatorGainBias), false, is_force_range)        \
    X(gravity, 3, 1, FEEDS(WorldParams), false, is_any_number)                                     \
    X(body_pos, n->bodies, 3, FEEDS_POSES, false, is_any_number)                                   \
    X(body_quat, n->bodies, 4, FEEDS_POSES, false, is_rotation)                                    \
    X(geom_pos, n->geoms, 3, FEEDS(GeomPose) | FEEDS_BOUNDS, false, is_any_number)                 \
    X(geom_quat, n->geoms, 4, FEEDS(GeomPose) | FEEDS_BOUNDS, false, is_rotation)                  \
    X(geom_dataid, n->geoms, 1, FEEDS(MeshChoice) | FEEDS(SizeParams) | FEEDS_BOUNDS, false,       \
      is_mesh_choice)                                                                              \
    X(jnt_range, n->joints, 2, FEEDS(RowEnds), false, is_range)                                    \
    X(jnt_stiffness, n->joints, 1, FEEDS(DofForceParams) | FEEDS_WEIGHTS, false,                   \
      is_joint_stiffness)                                                                          \
    X(jnt_actfrcrange, n->joints, 2, FEEDS(DofForceParams), false, is_range)                       \
    X(tendon_range, n->tendons, 2, FEEDS(RowEnds), false, is_range)                                \
    X(tendon_stiffness, n->tendons, 1, FEEDS(TendonParams) | FEEDS_WEIGHTS, false, is_nonnegative) \
    X(tendon_damping, n->tendons, 1, FEEDS(TendonParams) | FEEDS_WEIGHTS, false, is_nonnegative)   \
    X(tendon_frictionloss, n->tendons, 1, FEEDS(RowEnds), false, is_nonnegative)                   \
    X(tendon_lengthspring, n->tendons, 2, FEEDS(TendonParams), false, is_range)                    \
    X(wind, 3, 1, FEEDS(WorldParams), false, is_any_number)                                        \
    X(cam_pos, n->cameras, 3, FEEDS(MountPose), false, is_any_number)                              \
    X(cam_quat, n->cameras, 4, FEEDS(MountPose), false, is_rotation)                               \
    X(light_pos, n->lights, 3, FEEDS(MountPose), false, is_any_number)                             \
    X(light_dir, n->lights, 3, FEEDS(MountPose), false, is_any_number)                             \
    IMAGE_PARAMETERS(X)

/* Cameras read these parameters themselves. */
#define IMAGE_PARAMETERS(X)                                                                        \
    X(cam_fovy, n->cameras, 1, 0, false, is_field_of_view)                                         \
    X(cam_intrinsic, n->cameras, 4, 0, false, is_any_number)                                       \
    X(light_type, n->lights, 1, 0, false, is_light_type)                                           \
    X(light_active, n->lights, 1, 0, false, is_any_number)                                         \
    X(light_castshadow, n->lights, 1, 0, false, is_any_number)                                     \
    X(light_ambient, n->lights, 3, 0, false, is_any_number)                                        \
    X(light_diffuse, n->lights, 3, 0, false, is_any_number)                                        \
    X(light_specular, n->lights, 3, 0, false, is_any_number)                                       \
    X(light_attenuation, n->lights, 3, 0, false, is_any_number)                                    \
    X(light_cutoff, n->lights, 1, 0, false, is_any_number)                                         \
    X(light_exponent, n->lights, 1, 0, false, is_any_number)                                       \
    X(geom_rgba, n->geoms, 4, FEEDS(GeomOpacity), false, is_any_number)                            \
    X(geom_matid, n->geoms, 1, FEEDS(GeomOpacity), false, is_material_choice)                      \
    X(mat_rgba, n->materials, 4, FEEDS(GeomOpacity), false, is_any_number)                         \
    X(mat_emission, n->materials, 1, 0, false, is_any_number)                                      \
    X(mat_specular, n->materials, 1, 0, false, is_any_number)                                      \
    X(mat_shininess, n->materials, 1, 0, false, is_any_number)                                     \
    X(mat_texrepeat, n->materials, 2, 0, false, is_any_number)                                     \
    X(mat_texuniform, n->materials, 1, 0, false, is_any_number)                                    \
    X(mat_texid, n->materials, TEXTURE_ROLES, 0, false, is_texture_choice)

typedef enum Parameter {
#define X(name, ...) PARAMETER_##name,
    PARAMETERS(X)
#undef X
        PARAMETER_COUNT
} Parameter;

/* Bit k of a ParameterSet stands for Parameter k. */
typedef uint64_t ParameterSet;

/* The adjoint gives derivatives by these parameters. */
/* clang-format off */
#define DIFFERENTIABLE_PARAMETERS(X) \
    X(body_mass) X(body_ipos) X(body_inertia) X(body_iquat) X(gravity) \
    X(geom_friction) X(pair_friction) \
    X(dof_armature) X(dof_damping) X(dof_frictionloss) X(jnt_stiffness) \
    X(actuator_gainprm) X(actuator_biasprm) X(actuator_forcerange) \
    X(tendon_stiffness) X(tendon_damping) X(tendon_frictionloss)
/* clang-format on */

STX_HOST_DEVICE bool is_differentiable(Parameter parameter) {
#define X(name) | UINT64_C(1) << PARAMETER_##name
    return (0U DIFFERENTIABLE_PARAMETERS(X)) >> parameter & 1U;
#undef X
}

/* Returns a bit for each derived table that a set of parameters feeds. */
STX_HOST_DEVICE uint32_t fed_tables(ParameterSet parameters) {
#define X(name, length, width, feeds, ...) | (parameters >> PARAMETER_##name & 1 ? (feeds) : 0)
    return 0 PARAMETERS(X);
#undef X
}

/* Counts holds the length of every index table, and the other sizes of a model. */
typedef struct Counts {
#define X(type, name) int name;
    PLAN_TABLES(X)
#undef X
    int one; /* always 1: the length of a table with a single row */
    int qpos, trees, controls, acts, mocaps, tendons, cameras, lights, materials, textures;
    /* The next three are 0 unless the model has such a thing. They then count all the actuators,
     * all the geoms, and the geoms followed by the pairs of `named`. */
    int nonlinear_actuators, moving_surfaces, adhesive_surfaces;
    int heights;            /* the numbers of all height fields */
    int readings;           /* the length of sensordata */
    int surfaces;           /* rows of friction: the geoms, and then the named pairs */
    int geom_pose, moments; /* the lengths of Pack.geom_pose and Pack.moment */
    int max_row_width;      /* the most dofs between any constraint and the roots of its trees */
    int jointed_dofs;       /* the dofs before those of floating chains, which come last */
    int node_links;         /* the links that are nodes of soft bodies */
    int is_large;           /* whether the model steps as a large world */
    int has_convex_pairs, has_sdf_pairs; /* whether any pair takes that collider */
    int longest_search;                  /* the largest `search_length` of a pair */
    int collision_classes;               /* a large world's classes of geoms; see Pair */
    int64_t max_contacts;                /* the most contacts that a world could ever have */
} Counts;

typedef struct Plan {
    Counts count;
    double timestep;           /* s */
    double finest_radius;      /* m; the proxy radius of the broad phase's finest grid */
    double thinnest_pair;      /* m; the least mean thickness of a pair within a tree, or 0 */
    double density, viscosity; /* of the fluid, in kg/m^3 and Pa s */
    int has_torsion;           /* whether any pair may have torsional friction */
    int has_restitution;       /* whether any pair has */
    int has_softness;          /* whether any constraint has SoftnessParams */
    int has_soft_pairs;        /* whether any soft body may touch itself or another */
    int senses_solution;       /* whether any sensor reads the result of a solve */
    int integrates_paths;      /* whether a PID controller integrates a length along sites */
    int has_jointed_mocap;     /* whether any mocap body carries a joint */
    int has_rods;              /* whether any dof bends a rod */
    int asks_for_accuracy;     /* whether velocity products are always taken at the midpoint */
    int has_gravity, has_springs, has_damping, has_gravcomp, has_anisotropy, has_neo_hookean,
        filters_parents;
#define X(type, name) type *name;
    PLAN_TABLES(X)
#undef X
#define X(type, count) void *table_of_##type;
    PLAN_PARAMS(X)
#undef X
    /* A large world stores a table's repeated final rows once, and reads all later rows here. */
    int last_row[TABLE_COUNT];
    Range rigid_trees; /* with soft bodies, the least range that has every tree but their nodes */
    const void *defaults[PARAMETER_COUNT]; /* the model's own value of each parameter */
} Plan;
