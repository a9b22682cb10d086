/* Finds how a contact's point and normal move. The nearest points of two surfaces are a distance d
 * apart. With K their radii of curvature, a shift y and a tilt t of the first relative to the
 * second turn the normal by
 *
 *     (K_1 + K_2 + d) dn = y + (K_1 + d / 2) t
 *
 * (Montana, "The Kinematics of Contact and Grasp"). Each point rolls by K times the turn that it
 * sees. A flat direction has an endless radius, and there the point slides as far as the other one
 * needs. Where both are sharp, the normal turns with the two geoms.
 *
 * The other points of a manifold are not nearest points. Their normal is that of a reference face,
 * and their separation changes as they slide along the other geom's sloping face or edge. */
#pragma once

#include "kernels/adjoint/cotangents.h"
#include "kernels/adjoint/surfaces.h"
#include "kernels/dynamics/frames.h"

/* This stands for an endless radius. It is the root of 1 / EPSILON, which balances the error of a
 * finite one against round-off. */
#define FLAT_RADIUS BY_PRECISION(3e3, 7e7) /* of the smaller geom's radius */

/* A point lies on a feature within this distance, plus the round-off of its position. */
#define FEATURE_SLOP 1e-4 /* of the smaller geom's radius */

/* Edges count as parallel below this, and a surface as sharp below this share of the smaller geom.
 */
#define DEGENERATE_SHAPE 1e-3 /* half the squared sine of about 2.5 degrees */

/* Returns the surface of one side's geoms at a point of the first link's tree. `geoms` has each
 * lane's own. */
STX_NOINLINE Surface side_surface(const Pack *p, const BodyConstraint *c, real geoms, vec3 point,
                                  mat3 plane, real scale, mask lanes) {
    Surface surface = sharp_surface();
    for (mask same; any_lane(lanes);) {
        int geom = take_index(geoms, &lanes, &same);
        FrameState frame = geom_frame(p, geom);
        vec3 offset = add(sub(p->origin[tree_of(p, c->link[0])], frame.origin),
                          sub(point, frame.pose.position));
        real extent = max_abs3(offset) + max_abs3(point) + max_abs3(frame.origin);
        LocalPoint at = {unrotate(frame.pose.rotation, offset),
                         compose(transpose(frame.pose.rotation), plane),
                         PARAM_VEC3(p, SizeParams, geom, size),
                         mad(splat(K(FEATURE_SLOP)), scale, K(8 * EPSILON) * extent)};
        Surface own = surface_at(p, geom, &at, same);
        store_words_if(&surface, same, &own, WORDS(Surface));
    }
    return surface;
}

/* A face is the reference face if its normal is the contact's, to within this. */
#define REFERENCE_FACE_SINE (16 * EPSILON)

/* Inverts a matrix of the plane. */
STX_INLINE sym3 plane_inverse(sym3 m) {
    real inverse = ONE / mad(m.xx, m.yy, -square(m.xy));
    return s3(m.yy * inverse, m.xx * inverse, ZERO, -m.xy * inverse, ZERO, ZERO);
}

STX_INLINE ContactMotion motion_between(Surface *surfaces, mat3 plane, real separation,
                                        real scale) {
    sym3 along = add_scaled_sym3(
        plane_identity(),
        null_projection(sym3_add(surfaces[0].flat, surfaces[1].flat), K(DEGENERATE_SHAPE)), -ONE);
    mask is_one_line = less(sym3_trace(along), splat(K(1.5)));
    sym3 bluntness = zero_sym3(), radii[2], freedom[2];
    for (int side = 0; side < 2; side++) {
        Surface *own = &surfaces[side];
        own->flat = sel_sym3(is_one_line, sym3_scale(along, sym3_trace(own->flat)), own->flat);
        bluntness = sym3_add(bluntness, add_scaled_sym3(own->flat, own->radii, ONE / scale));
    }
    sym3 sharp = null_projection(bluntness, K(DEGENERATE_SHAPE));
    mask has_reference = less(rmin(surfaces[0].misalignment, surfaces[1].misalignment),
                              splat(K(REFERENCE_FACE_SINE)));
    mask is_first = less(surfaces[0].misalignment, surfaces[1].misalignment);
    for (int side = 0; side < 2; side++) {
        sym3 held =
            sel_sym3(has_reference,
                     sym3_scale(plane_identity(), side ? ONE - one_if(is_first) : one_if(is_first)),
                     sym3_add(surfaces[side].flat, sharp));
        radii[side] = add_scaled_sym3(
            add_scaled_sym3(surfaces[side].radii, plane_identity(), K(0.5) * separation), held,
            K(FLAT_RADIUS) * scale);
        freedom[side] =
            add_scaled_sym3(surfaces[side].flat, plane_identity(), splat(K(1 / FLAT_RADIUS)));
    }
    sym3 softness = plane_inverse(sym3_add(radii[0], radii[1])),
         sharing = plane_inverse(sym3_add(freedom[0], freedom[1]));
    ContactMotion motion;
    motion.tangents[0] = plane.x;
    motion.tangents[1] = plane.y;
    ROLLED
    for (int k = 0; k < 4; k++) {
        vec3 shift = k < 2 ? unit3(k) : zero3(), tilt = k < 2 ? zero3() : unit3(k - 2);
        vec3 turn = sym3_times(softness, add(shift, sym3_times(radii[0], tilt))),
             seen = sub(turn, tilt);
        vec3 second = add_scaled(sym3_times(surfaces[1].radii, turn), turn, K(0.5) * separation);
        vec3 first =
            sub(shift, add_scaled(sym3_times(surfaces[0].radii, seen), seen, K(0.5) * separation));
        vec3 slide = sym3_times(freedom[1], sym3_times(sharing, sub(first, second)));
        vec3 point = add(second, slide);
        real rises[2] = {dot(surfaces[0].rise, sub(point, first)), dot(surfaces[1].rise, slide)};
        motion.separation[k] = rises[0] - rises[1];
        motion.point[k] = rotate(plane, v3(point.x, point.y, K(0.5) * (rises[0] + rises[1])));
        motion.normal[k] = rotate(plane, turn);
    }
    return motion;
}

/* Sets a contact's motion in some lanes, and zero in the others. The first geom had moved by
 * `advance` when its collider ran. */
STX_NOINLINE void find_contact_motion(const Pack *p, const BodyConstraint *c, vec3 advance,
                                      mask lanes, ContactMotion *motion) {
    real geoms[2] = {ZERO, ZERO}, scale = ONE;
    LaneSet on_plane = 0;
    FOR_LANES(lane, lanes_of(lanes)) {
        scalar radius[2];
        for (int side = 0; side < 2; side++) {
            int geom = contact_geom(p, c, side, lane);
            LANE(geoms[side], lane) = (scalar)geom;
            radius[side] = lane_word_at(PARAM_WORDS(p, SizeParams, geom, radius), 0, lane);
        }
        GeomType other = p->plan->geoms[c->other[lane]].type;
        LANE(scale, lane) = is_ground(other) || radius[0] < radius[1] ? radius[0] : radius[1];
        /* A hull touches a plane only at its vertices, which saves a search of its faces. */
        on_plane |= (LaneSet)(other == GEOM_PLANE &&
                              p->plan->geoms[contact_geom(p, c, 0, lane)].type == GEOM_MESH)
                    << lane;
    }
    mat3 plane = basis_around(sel3(lanes, c->data.normal, unit3(2)));
    real separation = add_dot(c->data.separation, plane.z, advance);
    vec3 first = add_scaled(c->data.point[0], plane.z, K(0.5) * separation);
    vec3 second = add_scaled(add(first, advance), plane.z, -separation);
    Surface surfaces[2] = {
        side_surface(p, c, geoms[0], first, plane, scale, and_not(lanes, lanes_mask(on_plane))),
        side_surface(p, c, geoms[1], second, plane, scale, lanes)};
    ContactMotion found = motion_between(surfaces, plane, separation, scale);
    clear_words(motion, WORDS(ContactMotion));
    store_words_if(motion, lanes, &found, WORDS(ContactMotion));
}

/* Returns the cotangent of the first link's motion relative to the second, at the contact's point.
 * The cotangents of the point and the normal are relative to the second link too. */
STX_INLINE vec6 contact_motion_adjoint(const ContactMotion *motion, vec3 normal,
                                       const ManifoldPoint *of) {
    vec3 of_inputs[2] = {mul(normal, mad(splat(K(0.5)), dot(of->point, normal), of->separation)),
                         zero3()};
    UNROLLED
    for (int k = 0; k < 4; k++) {
        real own =
            add_dot(add_dot(of->separation * motion->separation[k], of->point, motion->point[k]),
                    of->normal, motion->normal[k]);
        of_inputs[k / 2] = add_scaled(of_inputs[k / 2], motion->tangents[k % 2], own);
    }
    return v6(cross(normal, of_inputs[1]), of_inputs[0]);
}
