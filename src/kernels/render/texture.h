/* Samples mipmapped textures with trilinear filtering. All lanes sample one texture. */
#pragma once

#include "kernels/geometry/shape.h"
#include "kernels/math/rotation.h"
#include "kernels/model/visuals.h"

typedef struct Color {
    vec3 rgb;
    real alpha;
} Color;

/* `footprint` is the width of a pixel, in u and in v. */
typedef struct TexturePoint {
    real u, v, face, footprint[2];
} TexturePoint;

typedef struct MipmapLevel {
    real width, height;
    integer first; /* its first texel */
} MipmapLevel;

STX_INLINE real round_down(real x) {
    real nearest = round_product(x, ONE);
    return sel(less(x, nearest), nearest - ONE, nearest);
}

/* Returns the next level in the `lanes`, and this one in the others. */
STX_INLINE MipmapLevel coarser_level(MipmapLevel level, int faces, mask lanes) {
    MipmapLevel next = {sel(lanes, rmax(round_down(level.width * K(0.5)), ONE), level.width),
                        sel(lanes, rmax(round_down(level.height * K(0.5)), ONE), level.height),
                        level.first + to_integer(sel(lanes, level.width, ZERO)) *
                                          to_integer(level.height) * (uint32_t)faces};
    return next;
}

/* The two texels around a coordinate repeat on a 2D texture, and stop at the edge of a cube. */
typedef struct TexelPair {
    integer index[2];
    real fraction;
} TexelPair;

STX_INLINE TexelPair texels_around(real coordinate, real side, bool repeats) {
    real at = mad(coordinate, side, splat(K(-0.5))), low = round_down(at), high = low + ONE,
         last = side - ONE;
    TexelPair pair = {{to_integer(sel(less(low, ZERO), repeats ? last : ZERO, low)),
                       to_integer(sel(less(last, high), repeats ? ZERO : last, high))},
                      at - low};
    return pair;
}

/* Adds the bilinear sample of a level, with a weight. */
STX_INLINE void add_level(const Texture *texture, MipmapLevel level, const TexturePoint *at,
                          real weight, mask lanes, Color *sum) {
    bool repeats = texture->type == TEXTURE_2D;
    TexelPair x = texels_around(at->u, level.width, repeats),
              y = texels_around(at->v, level.height, repeats);
    integer first_row = to_integer(at->face) * to_integer(level.height);
    UNROLLED
    for (int corner = 0; corner < 4; corner++) {
        integer index = level.first + (first_row + y.index[corner >> 1]) * to_integer(level.width) +
                        x.index[corner & 1];
        integer texel = splat_integer(0);
        FOR_LANES(lane, lanes_of(lanes)) {
            LANE(texel, lane) = texture->texels[LANE(index, lane)];
        }
        real own = weight * (corner & 1 ? x.fraction : ONE - x.fraction) *
                   (corner >> 1 ? y.fraction : ONE - y.fraction);
        UNROLLED
        for (int k = 0; k < WORDS(Color); k++)
            ((real *)sum)[k] = mad(to_real(texel >> 8 * k & 255), own, ((real *)sum)[k]);
    }
}

STX_INLINE real wrapped(real coordinate) {
    coordinate = sel(within(coordinate, K(1e6)), coordinate, ZERO);
    return coordinate - round_down(coordinate);
}

STX_NOINLINE Color sample_texture(const Texture *texture, TexturePoint at, mask lanes) {
    bool repeats = texture->type == TEXTURE_2D;
    at.u = repeats ? wrapped(at.u) : clamp(at.u, ZERO, ONE);
    at.v = repeats ? wrapped(at.v) : clamp(at.v, ZERO, ONE);
    at.face = texture->faces > 1 ? at.face : ZERO;
    MipmapLevel level = {splat((scalar)texture->width), splat((scalar)texture->height),
                         splat_integer(0)};
    real texels = rmax(at.footprint[0] * level.width, at.footprint[1] * level.height);
    for (;;) {
        mask is_fine =
            lanes & at_most(splat(2), texels) & less(ONE, rmax(level.width, level.height));
        if (!any_lane(is_fine))
            break;
        level = coarser_level(level, texture->faces, is_fine);
        texels = sel(is_fine, texels * K(0.5), texels);
    }
    mask blends = lanes & less(ONE, texels) & less(ONE, rmax(level.width, level.height));
    real weight = sel(blends, texels - ONE, ZERO);
    Color sum = {zero3(), ZERO};
    add_level(texture, level, &at, (ONE - weight) * K(1.0 / 255), lanes, &sum);
    if (any_lane(blends))
        add_level(texture, coarser_level(level, texture->faces, blends), &at, weight * K(1.0 / 255),
                  blends, &sum);
    return sum;
}

/* Returns the point of a cube map in a direction, as OpenGL defines it. `footprint` is the width of
 * a pixel along each axis, at the end of that direction. */
STX_INLINE TexturePoint cube_point(vec3 direction, vec3 footprint) {
    vec3 axis = dominant_axis(direction);
    real scale = K(0.5) / rmax(max_abs3(direction), splat(K(1e-20)));
    mask is_x = less(ZERO, rabs(axis.x)), is_y = less(ZERO, rabs(axis.y));
    real right = sel(is_x, -axis.x * direction.z, sel(is_y, direction.x, axis.z * direction.x)),
         down = sel(is_y, axis.y * direction.z, -direction.y);
    real face = sel(is_x, ZERO, sel(is_y, splat(2), splat(4))) +
                one_if(less(axis.x + axis.y + axis.z, ZERO));
    TexturePoint point = {
        mad(right, scale, splat(K(0.5))),
        mad(down, scale, splat(K(0.5))),
        face,
        {sel(is_x, footprint.z, footprint.x) * scale, sel(is_y, footprint.z, footprint.y) * scale}};
    return point;
}
