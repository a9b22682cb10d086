/* Describes a geom's surface around one of its points, to second order and in the tangent plane of
 * a contact. The colliders need not say which features they used, since the point itself tells: it
 * lies inside a face, on an edge, or at a vertex. */
#pragma once

#include "kernels/constraints/projection.h"
#include "kernels/geometry/convex/height_grid.h"

/* Both matrices are zero along the normal, which is z. */
typedef struct Surface {
    sym3 flat;  /* the projection onto the directions in which its face or edge goes on straight */
    sym3 radii; /* its radii of curvature in the others, which are zero where it is sharp */
    vec3 rise;  /* the slope of that face or edge along the normal */
    real misalignment; /* the least sine between the normal and that of a face, or 1 */
} Surface;

/* A LocalPoint is in the geom's own axes. */
typedef struct LocalPoint {
    vec3 position;
    mat3 plane; /* the two tangents, and the normal in either sense */
    vec3 size;
    real slop; /* how near a feature the point must be, to lie on it */
} LocalPoint;

STX_INLINE sym3 zero_sym3(void) {
    return sym3_diagonal(zero3());
}

STX_INLINE Surface sharp_surface(void) {
    Surface surface = {zero_sym3(), zero_sym3(), zero3(), ONE};
    return surface;
}

STX_INLINE sym3 plane_identity(void) {
    return sym3_diagonal(v3(ONE, ONE, ZERO));
}

STX_INLINE sym3 add_scaled_sym3(sym3 a, sym3 b, real s) {
    return sym3_add(a, sym3_scale(b, s));
}

/* Adds s d d^T, for the part of a direction d that is in the tangent plane. */
STX_INLINE sym3 add_direction(sym3 sum, const LocalPoint *at, vec3 direction, real s) {
    vec3 d = flattened(unrotate(at->plane, direction));
    return sym3_add_outer(sum, d, mul(d, s));
}

/* Returns the projection onto the directions in which a matrix of the plane is below a bound. */
STX_INLINE sym3 null_projection(sym3 m, scalar bound) {
    real trace = m.xx + m.yy, determinant = mad(m.xx, m.yy, -square(m.xy));
    sym3 across = add_scaled_sym3(plane_identity(), m, -ONE / rmax(trace, splat(bound)));
    return sel_sym3(less(trace, splat(bound)), plane_identity(),
                    sel_sym3(less(determinant, bound * trace), across, zero_sym3()));
}

/* Faces count as one if their normals differ by less than this. */
#define COPLANAR_SINE_SQUARED 1e-5 /* squared sine of about 0.2 degrees */

/* Creases sums how the faces at a point differ from the first, in the axes of the tangent plane. */
typedef struct Creases {
    vec3 first, nearest; /* The nearest is the normal that agrees best with the contact's. */
    sym3 sum;
} Creases;

STX_INLINE Creases no_creases(void) {
    Creases creases = {zero3(), zero3(), zero_sym3()};
    return creases;
}

STX_INLINE void add_face(Creases *creases, const LocalPoint *at, mask lanes, vec3 normal) {
    normal = unrotate(at->plane, normal);
    creases->first = sel3(lanes & at_most(max_abs3(creases->first), ZERO), normal, creases->first);
    creases->nearest =
        sel3(lanes & less(rabs(creases->nearest.z), rabs(normal.z)), normal, creases->nearest);
    vec3 change = sel3(lanes, flattened(sub(normal, creases->first)), zero3());
    creases->sum = sym3_add_outer(creases->sum, change, change);
}

/* A face or an edge that is steeper than this holds no contact of a manifold. */
#define STEEPEST_FEATURE_COSINE 0.5 /* cosine of 60 degrees */

STX_INLINE Surface polyhedral_surface(const Creases *creases) {
    vec3 across = flattened(creases->nearest);
    mask faces = less(splat(K(STEEPEST_FEATURE_COSINE)), rabs(creases->nearest.z));
    Surface surface = {null_projection(creases->sum, K(COPLANAR_SINE_SQUARED)), zero_sym3(),
                       sel3(faces, mul(across, -ONE / creases->nearest.z), zero3()),
                       sel(faces, norm(across), ONE)};
    return surface;
}

/* Returns a surface that goes on along the geom's axis, in some lanes. */
STX_INLINE Surface ruled_surface(const LocalPoint *at, mask lanes) {
    vec3 axis = unrotate(at->plane, unit3(2)), along = flattened(axis);
    real inverse = sel(lanes & less(splat(K(STEEPEST_FEATURE_COSINE)), norm(along)),
                       ONE / dot(along, along), ZERO);
    Surface surface = {sym3_add_outer(zero_sym3(), along, mul(along, inverse)), zero_sym3(),
                       mul(along, axis.z * inverse), ONE};
    return surface;
}

STX_INLINE Surface box_surface(const LocalPoint *at) {
    Creases creases = no_creases();
    vec3 height = sub(abs3(at->position), at->size);
    real least = rmin(rmax(rmax(height.x, height.y), height.z), ZERO) - at->slop;
    ROLLED
    for (int k = 0; k < 3; k++)
        add_face(&creases, at, less(least, component(height, k)),
                 mul(unit3(k), sign_of(component(at->position, k))));
    return polyhedral_surface(&creases);
}

STX_NOINLINE Surface hull_surface(const Plan *plan, int hull, const LocalPoint *at, mask lanes) {
    Creases creases = no_creases();
    real highest = splat(-UNBOUNDED);
    FOR_RANGE(face, plan->hulls[hull].faces) {
        FaceParams plane = shared_face(plan, face);
        highest = rmax(highest, dot(plane.normal, at->position) - plane.offset);
    }
    real least = rmin(highest, ZERO) - at->slop;
    FOR_RANGE(face, plan->hulls[hull].faces) {
        FaceParams plane = shared_face(plan, face);
        mask touches = lanes & less(least, dot(plane.normal, at->position) - plane.offset);
        if (any_lane(touches))
            add_face(&creases, at, touches, plane.normal);
    }
    return polyhedral_surface(&creases);
}

STX_NOINLINE Surface hfield_surface(const Plan *plan, int asset, const LocalPoint *at, mask lanes) {
    Creases creases = no_creases();
    HfieldView hfield;
    open_hfield(&hfield, plan, asset);
    place_hfield(&hfield, at->size, zero3());
    ROLLED
    for (int k = 0; k < 4; k++) {
        vec3 beside = add_scaled(at->position, unit3(k / 2), k & 1 ? at->slop : -at->slop);
        add_face(&creases, at, lanes,
                 triangle_at(&hfield, sel3(lanes, beside, zero3()), lanes).normal);
    }
    return polyhedral_surface(&creases);
}

/* A collider's point at the end of two shapes' common interval can be this far from either's end.
 */
#define END_SLOP 1e-2 /* of the radius */

STX_INLINE Surface capsule_surface(const LocalPoint *at) {
    real on_axis = at->position.z -
                   at->size.x * at->plane.z.z * sign_of(dot(flattened(at->position), at->plane.z));
    Surface surface = ruled_surface(at, less(rabs(on_axis), at->size.y - K(END_SLOP) * at->size.x));
    surface.radii = sym3_scale(add_scaled_sym3(plane_identity(), surface.flat, -ONE), at->size.x);
    return surface;
}

/* The colliders sample a cap that lies flatter than this at fixed points. */
#define ROLLING_RIM_SINE 1e-3 /* sine of about 0.06 degrees */

/* Otherwise a point rolls along the rim if it is within this angle of the farthest one. */
#define FARTHEST_POINT_SINE 0.05 /* sine of about 3 degrees */

STX_INLINE Surface cylinder_surface(const LocalPoint *at) {
    vec3 normal = at->plane.z, around = normalized(cross(unit3(2), at->position));
    real to_side = at->size.x - norm(flattened(at->position)),
         to_cap = at->size.y - rabs(at->position.z);
    real reach = rmax(rmin(to_side, to_cap), ZERO) + at->slop, sine = norm(flattened(normal));
    mask on_side = less(to_side, reach), on_cap = less(to_cap, reach);
    mask rolls = on_side & less(splat(K(ROLLING_RIM_SINE)), sine) &
                 less(rabs(dot(normal, around)), K(FARTHEST_POINT_SINE) * sine);
    Creases creases = no_creases();
    add_face(&creases, at, on_cap, unit3(2));
    Surface surface = polyhedral_surface(&creases),
            side = ruled_surface(at, and_not(on_side, on_cap));
    store_words_if(&surface, and_not(on_side, on_cap), &side, WORDS(Surface));
    surface.flat = sel_sym3(on_side, side.flat, surface.flat);
    surface.radii = add_direction(zero_sym3(), at, around, sel(rolls, at->size.x / sine, ZERO));
    return surface;
}

/* The radii are the Hessian of the support function |D n|, for the semi-axes D. */
STX_INLINE Surface ellipsoid_surface(const LocalPoint *at) {
    vec3 squares = times(at->size, at->size), farthest = times(squares, at->plane.z);
    real inverse = ONE / square_root(dot(farthest, at->plane.z));
    Surface surface = sharp_surface();
    surface.radii = add_direction(surface.radii, at, farthest, -inverse * square(inverse));
    ROLLED
    for (int k = 0; k < 3; k++)
        surface.radii = add_direction(surface.radii, at, unit3(k), component(squares, k) * inverse);
    return surface;
}

STX_INLINE Surface mesh_surface(const Pack *p, int geom, const LocalPoint *at, mask lanes) {
    Surface surface = sharp_surface();
    real hulls = is_per_world(p, TABLE_MeshChoice) ? PARAM(p, MeshChoice, geom, asset)
                                                   : splat((scalar)p->plan->geoms[geom].asset);
    for (mask same; any_lane(lanes);) {
        int hull = take_index(hulls, &lanes, &same);
        Surface own = hull_surface(p->plan, hull, at, same);
        store_words_if(&surface, same, &own, WORDS(Surface));
    }
    return surface;
}

/* Returns a geom's surface in some lanes. */
STX_NOINLINE Surface surface_at(const Pack *p, int geom, const LocalPoint *at, mask lanes) {
    Surface surface = sharp_surface();
    switch (p->plan->geoms[geom].type) {
    case GEOM_PLANE:
        surface.flat = plane_identity();
        surface.misalignment = -ONE; /* It is the reference, even if the other geom lies flat. */
        break;
    case GEOM_SPHERE:
        surface.radii = sym3_scale(plane_identity(), at->size.x);
        break;
    case GEOM_HFIELD:
        return hfield_surface(p->plan, p->plan->geoms[geom].asset, at, lanes);
    case GEOM_CAPSULE:
        return capsule_surface(at);
    case GEOM_ELLIPSOID:
        return ellipsoid_surface(at);
    case GEOM_CYLINDER:
        return cylinder_surface(at);
    case GEOM_BOX:
        return box_surface(at);
    case GEOM_MESH:
        return mesh_surface(p, geom, at, lanes);
    case GEOM_SDF:
        STX_ASSERT(false);
    }
    return surface;
}
