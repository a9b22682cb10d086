/* A model as the kernels read it: flat tables of indices here, and of numbers in params.h.
 *
 * Bodies without joints are merged into their parents, and what remains are links. A chain is an
 * unbranched run of links. Chains are ordered by depth, those of one depth are independent, and the
 * first `trees` of them are the roots. Bodies, joints, geoms and sites keep the model's numbers. */
#pragma once

#include <stdint.h>

#include "kernels/model/collision.h"
#include "kernels/model/mechanism.h"
#include "kernels/model/sensors.h"
#include "kernels/model/soft.h"

/* Type and name of each table of indices. */
#define PLAN_TABLES(X)                                                                             \
    X(Range, levels)                                                                               \
    X(Chain, chains)                                                                               \
    X(Link, links)                                                                                 \
    X(Joint, joints)                                                                               \
    X(Dof, dofs)                                                                                   \
    X(Body, bodies)                                                                                \
    X(Site, sites)                                                                                 \
    X(Transmission, transmissions)                                                                 \
    X(MomentEntry, moment_entries)                                                                 \
    X(Waypoint, waypoints)                                                                         \
    X(Actuator, actuators)                                                                         \
    X(Drive, drives)                                                                               \
    X(int, drive_moments)                                                                          \
    X(JointRow, rows)                                                                              \
    X(RowEntry, row_entries)                                                                       \
    X(BodyEquality, body_equalities)                                                               \
    X(Geom, geoms)                                                                                 \
    X(GeomOrBvh, ray_targets)                                                                      \
    X(BvhNode, bvh_nodes)                                                                          \
    X(PairGroup, groups)                                                                           \
    X(Pair, pairs)                                                                                 \
    X(IdPair, excluded)                                                                            \
    X(IdPair, named)                                                                               \
    X(int, proxies)                                                                                \
    X(GeomOrBvh, global_geoms)                                                                     \
    X(Hull, hulls)                                                                                 \
    X(Range, vertices)                                                                             \
    X(HalfEdge, edges)                                                                             \
    X(Range, faces)                                                                                \
    X(int, corners)                                                                                \
    X(HeightField, height_fields)                                                                  \
    X(Sdf, sdfs)                                                                                   \
    SDF_TABLES(X)                                                                                  \
    X(Flex, flexes)                                                                                \
    X(SoftNode, soft_nodes)                                                                        \
    X(Tet, tets)                                                                                   \
    X(TetCorner, tet_corners)                                                                      \
    X(int, columns)                                                                                \
    X(SoftFace, surface_triangles)                                                                 \
    X(SoftFace, walls)                                                                             \
    X(int, markers)                                                                                \
    X(Sensor, sensors)

/* Type of each table of numbers that all worlds share, and the count that sizes it. */
#define FIXED_PARAMS(X)                                                                            \
    X(TreeParams, trees)                                                                           \
    X(JointParams, joints)                                                                         \
    X(SpringParams, dofs)                                                                          \
    X(BodyParams, bodies)                                                                          \
    X(SiteSize, sites)                                                                             \
    X(TransmissionParams, transmissions)                                                           \
    X(MomentParams, moment_entries)                                                                \
    X(WaypointParams, waypoints)                                                                   \
    X(ActuatorParams, actuators)                                                                   \
    X(RowParams, rows)                                                                             \
    X(BodyEqualityParams, body_equalities)                                                         \
    X(GeomParams, geoms)                                                                           \
    X(BvhNodeParams, bvh_nodes)                                                                    \
    X(PairParams, pairs)                                                                           \
    X(RestParams, soft_nodes)                                                                      \
    X(TetParams, tets)                                                                             \
    X(SensorParams, sensors)                                                                       \
    ASSET_PARAMS(X)

/* Kernels read the tables of assets by address, so no rows of these may be left out. */
#define ASSET_PARAMS(X)                                                                            \
    X(VertexParams, vertices)                                                                      \
    X(FaceParams, faces) X(HeightParams, heights) X(SdfParams, sdfs) X(FacetParams, facets)        \
        X(PointParams, fans) X(BranchParams, branches) X(CellParams, cells)

/* The same for those that derive.h makes from the parameters, which worlds may have their own of.
 */
#define DERIVED_PARAMS(X)                                                                          \
    X(WorldParams, one)                                                                            \
    X(Qpos0Params, qpos)                                                                           \
    X(MassParams, links)                                                                           \
    X(BoundParams, links)                                                                          \
    X(LinkWeight, links)                                                                           \
    X(DofParams, dofs)                                                                             \
    X(DofWeight, dofs)                                                                             \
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

/* The derived tables are the first of the enum. */
#define X(...) +1
enum { DERIVED_TABLES = 0 DERIVED_PARAMS(X) };
#undef X

/* The parameters that users may vary by world, under MuJoCo's names. The columns are the name, the
 * two sizes of a world's row, the derived tables that follow from it, whether a step reads it
 * directly, and the function of queries/parameter_checks.h that says which values are valid. */
#define FEEDS(type) (1U << TABLE_##type)
#define FEEDS_WEIGHTS (FEEDS(LinkWeight) | FEEDS(DofWeight))
#define PARAMETERS(X)                                                                              \
    X(body_mass, n->bodies, 1, FEEDS(MassParams) | FEEDS_WEIGHTS, true, is_nonnegative)            \
    X(body_ipos, n->bodies, 3, FEEDS(MassParams) | FEEDS_WEIGHTS, true, is_any_number)             \
    X(body_inertia, n->bodies, 3, FEEDS(MassParams) | FEEDS_WEIGHTS, true, is_nonnegative)         \
    X(body_iquat, n->bodies, 4, FEEDS(MassParams) | FEEDS_WEIGHTS, true, is_rotation)              \
    X(geom_friction, n->geoms, 3, FEEDS(FrictionParams), false, is_nonnegative)                    \
    X(pair_friction, n->surfaces - n->geoms, 5, FEEDS(FrictionParams), false, is_nonnegative)      \
    X(geom_size, n->geoms, 3,                                                                      \
      FEEDS(SizeParams) | FEEDS(BoundParams) | FEEDS(WorldParams) | FEEDS(LinkWeight), false,      \
      is_geom_size)                                                                                \
    X(site_pos, n->sites, 3, FEEDS(SiteParams), false, is_any_number)                              \
    X(site_quat, n->sites, 4, FEEDS(SiteParams), false, is_rotation)                               \
    X(qpos0, n->qpos, 1, FEEDS(Qpos0Params), false, is_any_number)                                 \
    X(dof_armature, n->dofs, 1, FEEDS(DofParams) | FEEDS_WEIGHTS, false, is_nonnegative)           \
    X(dof_damping, n->dofs, 1, FEEDS(DofParams) | FEEDS_WEIGHTS, false, is_nonnegative)            \
    X(dof_frictionloss, n->dofs, 1, FEEDS(DofParams), false, is_dry_friction)                      \
    X(actuator_gainprm, n->actuators, 10, FEEDS(ActuatorGainBias) | FEEDS_WEIGHTS, false,          \
      is_any_number)                                                                               \
    X(actuator_biasprm, n->actuators, 10, FEEDS(ActuatorGainBias) | FEEDS_WEIGHTS, false,          \
      is_any_number)                                                                               \
    X(actuator_forcerange, n->actuators, 2, FEEDS(ActuatorGainBias), false, is_force_range)        \
    X(gravity, 3, 1, FEEDS(WorldParams), false, is_any_number)

typedef enum Parameter {
#define X(name, ...) PARAMETER_##name,
    PARAMETERS(X)
#undef X
        PARAMETER_COUNT
} Parameter;

typedef struct Counts {
#define X(type, name) int name;
    PLAN_TABLES(X)
#undef X
    int one, qpos, trees, acts, mocaps, tendons, heights, readings;
    int surfaces;                    /* the geoms, and then the pairs that the model names */
    int geom_pose, moments;          /* lengths of a pack's arrays */
    int widest_row;                  /* no constraint has more dofs between itself and the roots */
    int jointed_dofs;                /* all after these are those of floating chains */
    int node_links;                  /* that are nodes of soft bodies */
    int is_large, collision_classes; /* see large/roamers.h */
    int64_t max_contacts;            /* that a world could ever have */
} Counts;

typedef struct Plan {
    Counts count;
    double timestep;
    double finest_radius; /* that the cells of a large world's broad phase are made for */
    int has_torsion;      /* some pair may have torsional friction */
    int has_gravity, has_damping, has_gravcomp, has_anisotropy, has_neo_hookean, filters_parents;
#define X(type, name) type *name;
    PLAN_TABLES(X)
#undef X
#define X(type, count) void *table_of_##type;
    PLAN_PARAMS(X)
#undef X
    int last_row[TABLE_COUNT]; /* a large world's kernels take it for all later rows too */
    const void *defaults[PARAMETER_COUNT]; /* the model's own values */
} Plan;
