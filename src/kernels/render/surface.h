/* Finds the material, the normal and the texture where rays have hit, by MuJoCo's rules. */
#pragma once

#include "kernels/render/texture_mapping.h"
#include "kernels/render/view.h"

/* Both normals face the ray. */
typedef struct Surface {
    vec3 normal, smooth_normal;
    Color color;
    real emission, specular, shininess;
    real radius; /* of a soft body's surface, all of which is one layer */
    real extent; /* of the coordinates in its shape's frame, which round-off is in proportion to */
} Surface;

/* Returns a surface with a shape's material, which is also stored in `material` or is NONE. */
STX_INLINE Surface material_surface(const View *view, SceneShape shape, int *material) {
    const Job *job = view->job;
    Surface s = {unit3(2),      unit3(2),      {zero3(), ONE}, ZERO,
                 splat(K(0.5)), splat(K(0.5)), ZERO,           ZERO};
    *material = NONE;
    if (shape.id >= job->plan.count.geoms) {
        s.color.rgb = splat_floats(job->scene.visuals[shape.id - job->plan.count.geoms].color);
        return s;
    }
    const scalar *own = APPLIED(view, geom_rgba, 4 * (ptrdiff_t)shape.id);
    s.color.rgb = splat_scalars(own);
    *material = chosen_index(*APPLIED(view, geom_matid, shape.id), job->plan.count.materials);
    if (*material == NONE)
        return s;
    s.color.rgb =
        sel3(is_default_color(s.color.rgb, splat(own[3])),
             splat_scalars(APPLIED(view, mat_rgba, 4 * (ptrdiff_t)*material)), s.color.rgb);
    s.emission = splat(*APPLIED(view, mat_emission, *material));
    s.specular = splat(*APPLIED(view, mat_specular, *material));
    s.shininess = splat(*APPLIED(view, mat_shininess, *material));
    return s;
}

/* Returns NULL if a material has no texture to draw. */
STX_INLINE const Texture *texture_of(const View *view, int material) {
    if (material == NONE || !view->query->textures)
        return NULL;
    const scalar *roles = APPLIED(view, mat_texid, TEXTURE_ROLES * (ptrdiff_t)material);
    int index =
        chosen_index(roles[roles[TEXTURE_ROLE_RGB] < 0 ? TEXTURE_ROLE_RGBA : TEXTURE_ROLE_RGB],
                     view->job->plan.count.textures);
    return index != NONE && view->query->textures[index].levels ? &view->query->textures[index]
                                                                : NULL;
}

/* A MeshPoint has what a mesh's corners give a point between them. */
typedef struct MeshPoint {
    vec3 normal, color;
    real u, v, density; /* The density is the change of u and v in a metre. */
} MeshPoint;

STX_INLINE MeshPoint interpolate_mesh(const TriangleMesh *mesh, real triangles, vec3 point,
                                      bool is_textured, mask lanes) {
    mat3 corners = gather_corners(mesh, triangles, lanes), normals = identity3();
    vec3 normal = area_normal(corners), u = zero3(), v = zero3();
    MeshPoint found = {zero3(), zero3(), ZERO, ZERO, ZERO};
    FOR_LANES(lane, lanes_of(lanes)) {
        int index = triangle_of_lane(mesh, triangles, lane);
        const TriangleShading shading = mesh->shading[index];
        UNROLLED
        for (int k = 0; k < 3; k++) {
            UNROLLED
            for (int axis = 0; axis < 3; axis++)
                LANE(((real *)&normals)[3 * k + axis], lane) = shading.normal[k][axis];
            LANE(((real *)&found.color)[k], lane) = (scalar)shading.color[k] * K(1.0 / 255);
            if (is_textured) {
                LANE(((real *)&u)[k], lane) = mesh->texcoords[index].uv[k][0];
                LANE(((real *)&v)[k], lane) = mesh->texcoords[index].uv[k][1];
            }
        }
    }
    vec3 weights = signed_areas(measured_from(corners, point), normalized(normal));
    weights = max3(weights, v3(splat(K(1e-30)), splat(K(1e-30)), splat(K(1e-30))));
    weights = mul(weights, ONE / (weights.x + weights.y + weights.z));
    found.normal = rotate(normals, weights);
    found.u = dot(u, weights);
    found.v = dot(v, weights);
    found.density = square_root(rabs((u.y - u.x) * (v.z - v.x) - (u.z - u.x) * (v.y - v.x)) /
                                (norm(normal) + K(1e-30)));
    return found;
}

/* In daylight, the dark tiles of plain ground lose this fraction of its colour. */
#define TILE_CONTRAST 0.12

/* Returns a factor on the colour. The tiles blur over a pixel, so that they do not alias. */
STX_INLINE real ground_tiles(vec3 point, real side, real footprint) {
    real pattern = ONE;
    UNROLLED
    for (int k = 0; k < 2; k++) {
        real wave = rabs(wrapped(component(point, k) / (2 * side) + K(0.25)) - K(0.5)) - K(0.25);
        pattern *= clamp(4 * wave * side / footprint, -ONE, ONE);
    }
    return ONE - K(TILE_CONTRAST / 2) * (ONE + pattern);
}

/* A mesh file with one colour often has only its exporter's default, which a URDF's replaces. */
STX_INLINE bool shows_own_colors(const Job *job, SceneShape shape, const TriangleMesh *mesh) {
    int visual = shape.id - job->plan.count.geoms;
    return visual >= 0 && mesh->has_colors &&
           (mesh->has_several_colors || !job->scene.visuals[visual].has_color);
}

/* `depth` is that of each hit. A soft body has the mean colour of its texture. */
STX_NOINLINE Surface surface_of(const View *view, const RayPacket *rays, const TracedHit *hit,
                                real depth) {
    int material = NONE;
    Surface s = material_surface(view, hit->shape, &material);
    const Texture *texture = texture_of(view, material);
    mat3 axes = hit->target.pose.rotation;
    s.color.alpha = rmin(hit->target.opacity, ONE);
    s.radius = hit->shape.triangle == NONE ? ZERO : hit->target.radius;
    s.normal = s.smooth_normal = hit_normal(view->job, rays, hit->shape, &hit->target, hit->lanes);
    real facing = -dot(s.normal, normalized(rays->direction));
    real footprint = pixel_width(view, depth) / rmax(rabs(facing), splat(K(1e-3)));
    vec3 point = unrotate(axes, hit_from_target(rays, &hit->target));
    s.extent =
        max_abs3(point) + (is_primitive(hit->shape.type) ? max_abs3(hit->target.size) : ZERO);
    TexturePoint at = {ZERO, ZERO, ZERO, {ONE, ONE}};
    Tiling tiling = {{ONE, ONE}, false};
    if (texture && hit->shape.triangle == NONE) {
        splat_words(tiling.repeat, 2, APPLIED(view, mat_texrepeat, 2 * (ptrdiff_t)material), 1);
        tiling.is_uniform = *APPLIED(view, mat_texuniform, material) != 0;
        at =
            map_texture(texture->type, hit->shape.type, hit->target.size, tiling, point, footprint);
    }
    if (hit->shape.type == GEOM_MESH) {
        const TriangleMesh *mesh = &view->job->meshes[(int)LANE(hit->target.mesh, 0)];
        s.extent += mesh->radius;
        bool is_textured = texture && texture->type == TEXTURE_2D && mesh->texcoords;
        MeshPoint own = interpolate_mesh(mesh, rays->triangle, point, is_textured, hit->lanes);
        s.smooth_normal = rotate(axes, normalized(own.normal));
        if (shows_own_colors(view->job, hit->shape, mesh))
            s.color.rgb = own.color;
        TexturePoint given = {
            own.u, own.v, ZERO, {footprint * own.density, footprint * own.density}};
        at = is_textured ? tiled(given, tiling, hit->target.size) : at;
    }
    s.normal = mul(s.normal, sign_of(facing));
    s.smooth_normal = mul(s.smooth_normal, sign_of(facing));
    if (texture) {
        Color texel = sample_texture(texture, at, hit->lanes);
        s.color.rgb = times(s.color.rgb, texel.rgb);
        s.color.alpha *= texel.alpha;
    } else if (view->query->has_daylight && is_ground(hit->shape.type)) {
        s.color.rgb =
            mul(s.color.rgb, ground_tiles(point, splat((scalar)view->query->tile_side), footprint));
    }
    return s;
}
