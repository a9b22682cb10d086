/* Traces a tile of a camera's pixels, or a packet of the caller's rays. Lanes are rays of one
 * world, since neighbouring rays meet the same shapes. */
#pragma once

#include "kernels/queries/ray_arrays.h"
#include "kernels/render/lighting.h"

enum { TILE_WIDTH = LANES >= 8 ? 4 : LANES >= 2 ? 2 : 1, TILE_HEIGHT = LANES / TILE_WIDTH };

/* A pixel sees through at most this many translucent surfaces. */
enum { MAX_LAYERS = 6 };

/* Less light than this changes no byte of a pixel. */
#define LEAST_TRANSMITTED (1.0 / 512)

/* MuJoCo's skybox has its y axis up. */
STX_INLINE vec3 background(const View *view, vec3 direction, mask lanes) {
    const ImageQuery *query = view->query;
    if (!query->textures || query->skybox == NONE || !query->textures[query->skybox].levels)
        return splat_floats(query->background);
    real step = query->is_orthographic ? ZERO : view->step[0];
    TexturePoint at = cube_point(v3(direction.x, direction.z, -direction.y), v3(step, step, step));
    return sample_texture(&query->textures[query->skybox], at, lanes).rgb;
}

/* Blends the surfaces along rays that have been traced, from the front to the back. */
STX_NOINLINE vec3 color_of(const View *view, RayPacket *rays) {
    vec3 sum = zero3(), to_eye = normalized(neg(rays->direction));
    real transmitted = ONE, depth = splat((scalar)view->query->near);
    mask escaped = no_lanes();
    ROLLED
    for (int layer = 0; layer <= MAX_LAYERS; layer++) {
        mask hits = rays->wanted & has_hit(rays);
        escaped |= and_not(rays->wanted, hits);
        if (!any_lane(hits))
            break;
        real distance = sel(hits, rays->distance, ZERO);
        depth += distance;
        Surface s = {to_eye, to_eye, {zero3(), ZERO}, ZERO, ZERO, ZERO, ZERO, ZERO};
        for (mask left = hits; any_lane(left);) {
            TracedHit hit;
            take_hit(view->job, view->world, rays, &left, &hit);
            Surface own = surface_of(view, rays, &hit, depth);
            store_words_if(&s, hit.lanes, &own, WORDS(Surface));
        }
        vec3 point = add_scaled(rays->start, rays->direction, distance);
        real share = layer < MAX_LAYERS ? transmitted * s.color.alpha : transmitted;
        sum = sel3(hits, add_scaled(sum, shade(view, &s, point, to_eye, hits), share), sum);
        transmitted = sel(hits, transmitted - share, transmitted);
        real clearance = clearance_of(&s, point, depth);
        start_rays(rays, add_scaled(point, s.normal, -clearance), rays->direction,
                   hits & less(splat(K(LEAST_TRANSMITTED)), transmitted));
        /* The rounded triangles of a soft body overlap, and a ray enters none past their middle. */
        rays->soft_start = s.radius / rmax(rabs(dot(s.normal, rays->direction)), splat(K(1e-3)));
        rays->looks_out = true;
        trace_rays(view->job, view->world, rays);
    }
    if (!any_lane(escaped))
        return sum;
    return sel3(escaped, add_scaled(sum, background(view, rays->direction, escaped), transmitted),
                sum);
}

STX_INLINE size_t pixel_of_lane(const ImageQuery *query, size_t first, int lane) {
    return first + (size_t)(lane / TILE_WIDTH) * (size_t)query->width + (size_t)(lane % TILE_WIDTH);
}

/* Writes the pixels of the tile whose top left one is given. */
STX_INLINE void trace_tile(const View *view, int column, int row) {
    const ImageQuery *query = view->query;
    integer lanes = to_integer(lane_numbers());
    real columns = to_real(lanes % TILE_WIDTH + (uint32_t)column),
         rows = to_real(lanes / TILE_WIDTH + (uint32_t)row);
    mask inside =
        less(columns, splat((scalar)query->width)) & less(rows, splat((scalar)query->height));
    RayPacket rays;
    start_pixel_rays(view, columns, rows, inside, &rays);
    trace_rays(view->job, view->world, &rays);
    size_t first =
        ((size_t)view->world * (size_t)query->height + (size_t)row) * (size_t)query->width +
        (size_t)column;
    real depth = sel(has_hit(&rays), rays.distance + (scalar)query->near, ZERO);
    FOR_LANES(lane, query->depth ? lanes_of(inside) : 0) {
        query->depth[pixel_of_lane(query, first, lane)] = (float)LANE(depth, lane);
    }
    FOR_LANES(lane, query->segmentation ? lanes_of(inside) : 0) {
        query->segmentation[pixel_of_lane(query, first, lane)] = (int32_t)LANE(rays.geom, lane);
    }
    if (!query->rgb)
        return;
    vec3 color = color_of(view, &rays);
    UNROLLED
    for (int k = 0; k < 3; k++) {
        integer bytes =
            to_integer(mad(clamp(component(color, k), ZERO, ONE), splat(255), splat(K(0.5))));
        FOR_LANES(lane, lanes_of(inside)) {
            query->rgb[3 * pixel_of_lane(query, first, lane) + (size_t)k] =
                (uint8_t)LANE(bytes, lane);
        }
    }
}

/* Traces a packet of the job's rays, from `first` on. */
STX_INLINE void trace_packet(const Job *job, int world, int64_t first) {
    PacketPlace at = place_in_world(&job->rays, world, first);
    RayPacket rays;
    load_rays(&job->rays, at, &rays);
    trace_scattered_rays(job, world, &rays);
    vec3 normals = zero3();
    for (mask left = job->rays.normals ? has_hit(&rays) : no_lanes(); any_lane(left);) {
        TracedHit hit;
        take_hit(job, world, &rays, &left, &hit);
        normals =
            sel3(hit.lanes, hit_normal(job, &rays, hit.shape, &hit.target, hit.lanes), normals);
    }
    store_hits(&job->rays, at, &rays, normals);
}
