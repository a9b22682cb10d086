/* Integrates the mass properties of a mesh, and moves it to its principal axes. */
#include "host/model/assets/mesh.h"

#include <string.h>

#include "host/model/assets/closed_mesh.h"
#include "host/model/assets/hull.h"
#include "host/model/assets/sdf.h"
#include "host/model/assets/support_map.h"
#include "host/model/mass.h"

/* A mesh that fills less than this fraction of its hull gets a warning. */
#define MIN_CONVEX_FILL 0.7

/* Moments has the integrals of 1, x and x x^T over a volume or a shell, with x taken from an
 * apex. */
typedef struct Moments {
    double size;
    vec3 first;
    sym3 second;
} Moments;

/* Sums over the tetrahedra that the triangles span with the apex. The legacy rule counts them all
 * as positive, which overstates a shape that is not wholly visible from the apex. */
static Moments integrate(const Triangles *t, vec3 apex, MeshInertia rule) {
    Moments sum = {0};
    for (int i = 0; i < t->count; i++) {
        vec3 a = sub(t->points[t->corners[i][0]], apex), b = sub(t->points[t->corners[i][1]], apex);
        vec3 c = sub(t->points[t->corners[i][2]], apex), all = add(add(a, b), c);
        double size =
            rule == MESH_SHELL ? norm(cross(sub(b, a), sub(c, a))) / 2 : dot(a, cross(b, c)) / 6;
        size = rule == MESH_LEGACY ? fabs(size) : size;
        sym3 squares = sym3_add_outer(
            sym3_add_product(sym3_diagonal(zero3()), m3(a, b, c), m3(a, b, c)), all, all);
        sum.size += size;
        sum.first = add_scaled(sum.first, all, size / (rule == MESH_SHELL ? 3 : 4));
        sum.second =
            sym3_add(sum.second, sym3_scale(squares, size / (rule == MESH_SHELL ? 12 : 20)));
    }
    return sum;
}

double signed_volume(const Triangles *t) {
    return t->count ? integrate(t, t->points[0], MESH_EXACT).size : 0;
}

static vec3 center_of(const Triangles *t, vec3 apex, MeshInertia rule) {
    Moments moments = integrate(t, apex, rule);
    return fabs(moments.size) > 1e-30 ? add_scaled(apex, moments.first, 1 / moments.size) : apex;
}

/* Returns the mass properties at unit density. A mirrored mesh is inside out, which only changes
 * the signs. */
static Inertial mesh_inertial(const Triangles *t, MeshInertia rule) {
    vec3 center = center_of(t, center_of(t, t->points[0], MESH_SHELL), rule);
    Moments moments = integrate(t, center, rule);
    sym3 second = sym3_scale(moments.second, -sign_of(moments.size));
    MassSum sum = {fabs(moments.size), center,
                   sym3_add(second, sym3_diagonal(mul(v3(1, 1, 1), -sym3_trace(second))))};
    return principal_inertial(&sum);
}

Triangles hull_triangles(const ConvexHull *hull, int (*corners)[3]) {
    Triangles t = {
        .points = hull->positions, .corners = corners, .point_count = hull->vertex_count};
    for (const Range *face = hull->faces; face < hull->faces + hull->face_count; face++) {
        for (int k = face->first + 2; k < face->end; k++, t.count++) {
            corners[t.count][0] = hull->corners[face->first];
            corners[t.count][1] = hull->corners[k - 1];
            corners[t.count][2] = hull->corners[k];
        }
    }
    return t;
}

void to_principal_axes(const Inertial *frame, vec3 *points, int count) {
    Pose inverse = pose_inverse(make_pose(frame->center, frame->axes));
    for (vec3 *point = points; point < points + count; point++)
        *point = add_product(inverse.position, inverse.rotation, *point);
}

static void move_to_principal_axes(ModelMesh *mesh, const Triangles *t) {
    Pose inverse = pose_inverse(make_pose(mesh->inertial.center, mesh->inertial.axes));
    to_principal_axes(&mesh->inertial, t->points, t->point_count);
    to_principal_axes(&mesh->inertial, mesh->hull.positions, mesh->hull.vertex_count);
    for (FaceParams *plane = mesh->hull.planes; plane < mesh->hull.planes + mesh->hull.face_count;
         plane++) {
        plane->offset -= dot(plane->normal, mesh->inertial.center);
        plane->normal = rotate(inverse.rotation, plane->normal);
    }
}

vec3 half_extents_of(const vec3 *points, int count) {
    vec3 half = zero3();
    for (const vec3 *point = points; point < points + count; point++)
        half = v3(fmax(half.x, fabs(point->x)), fmax(half.y, fabs(point->y)),
                  fmax(half.z, fabs(point->z)));
    return half;
}

stx_status transform_points(const Triangles *t, const MeshOptions *options, Label label,
                            stx_error *error) {
    mat3 rotation = quat_matrix(options->rotation);
    for (vec3 *point = t->points; point < t->points + t->point_count; point++) {
        *point = times(unrotate(rotation, sub(*point, options->position)), options->scale);
        if (!(norm(*point) < 1e9))
            return fail_at(error, STX_ERROR_MODEL, label.source,
                           "mesh '%s' has a vertex that is non-finite or out of range", label.name);
    }
    return STX_OK;
}

/* Computes the hull and the mass properties. If `t` has no triangles, it receives those of the
 * hull. */
static stx_status measure_mesh(ModelMesh *mesh, Triangles *t, const MeshOptions *options,
                               Label label, Arena *arena, Arena *scratch, stx_error *error) {
    bool made = convex_hull(t->points, t->point_count, options->max_vertices, arena, &mesh->hull);
    int (*corners)[3] = arena_allocate(scratch, (size_t)mesh->hull.corner_count, sizeof *corners);
    vec3 *points = ARENA_ARRAY(scratch, vec3, mesh->hull.vertex_count);
    if (arena->exhausted || scratch->exhausted)
        return fail_memory(error);
    if (!made)
        return fail_at(error, STX_ERROR_MODEL, label.source,
                       "mesh '%s' has no hull: it needs four distinct vertices", label.name);
    Triangles hull = hull_triangles(&mesh->hull, corners);
    hull.points = memcpy(points, hull.points, (size_t)hull.point_count * sizeof *points);
    if (!t->count)
        *t = hull;
    mesh->inertial = options->inertia == MESH_CONVEX ? mesh_inertial(&hull, MESH_EXACT)
                                                     : mesh_inertial(t, options->inertia);
    mesh->fill = fabs(signed_volume(t) / signed_volume(&hull));
    return STX_OK;
}

static stx_status make_mesh(ModelMesh *mesh, Triangles t, const MeshOptions *options, Label label,
                            Arena *arena, Arena *scratch, stx_error *error) {
    TRY(transform_points(&t, options, label, error));
    if (options->distance_field) {
        mesh->distance_field = *options->distance_field;
        if (t.count)
            TRY(close_mesh(&t, label, scratch, error));
    }
    TRY(measure_mesh(mesh, &t, options, label, arena, scratch, error));
    if (options->keeps_frame)
        mesh->inertial = options->principal;
    else if (mesh->distance_field.sdf.kind == SDF_BAKED)
        move_to_principal_axes(mesh, &t);
    mesh->full_extents = half_extents_of(t.points, t.point_count);
    mesh->half_extents = options->distance_field
                             ? mesh->full_extents
                             : half_extents_of(mesh->hull.positions, mesh->hull.vertex_count);
    return build_support_map(&mesh->hull, arena, scratch) &&
                   (!options->distance_field ||
                    build_sdf(&t, &mesh->distance_field, arena, scratch))
               ? STX_OK
               : fail_memory(error);
}

stx_status model_add_mesh(stx_model *model, Triangles triangles, const MeshOptions *options,
                          Label label, stx_error *error) {
    ModelMesh mesh = {.label = model_unique_label(model, STX_MESH, label)};
    Arena scratch = {0};
    stx_status status = make_mesh(&mesh, triangles, options, label, &model->arena, &scratch, error);
    arena_free(&scratch);
    return status == STX_OK ? model_add(model, STX_MESH, &mesh, error) : status;
}

void geom_set_mesh(const stx_model *model, int mesh, ModelGeom *geom) {
    const Inertial *frame = &model->meshes[mesh].inertial;
    geom->position = add_product(geom->position, quat_matrix(geom->rotation), frame->center);
    geom->rotation = quat_normalized(quat_product(geom->rotation, frame->axes));
    geom->size = model->meshes[mesh].half_extents;
    geom->asset = mesh;
    geom->triangle_mesh = geom->type == GEOM_MESH ? mesh : NONE;
}

void warn_if_nonconvex(stx_model *model, int mesh, Label label) {
    ModelMesh *source = &model->meshes[mesh];
    if (source->fill < MIN_CONVEX_FILL && !source->is_reported)
        model_note(model, STX_NOTE_WARNING, label.source,
                   "mesh '%s' collides as its convex hull, of which it fills only %.0f %%; a geom "
                   "of type sdf keeps its non-convex shape",
                   label.name, 100 * source->fill);
    source->is_reported = true;
}
