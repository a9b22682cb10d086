/* Maps textures onto shapes that have no texture coordinates of their own, as MuJoCo 4.2 does. */
#pragma once

#include "kernels/render/texture.h"

/* A uniform texture repeats in proportion to a shape's size. */
typedef struct Tiling {
    real repeat[2];
    bool is_uniform;
} Tiling;

/* Returns a shape's half extents, with 1 for any that is infinite or unknown. */
STX_INLINE vec3 texture_extents(GeomType type, vec3 size) {
    if (type == GEOM_SPHERE || type == GEOM_CAPSULE || type == GEOM_CYLINDER)
        size = v3(size.x, size.x, type == GEOM_SPHERE ? size.x : size.y);
    return v3(sel(less(ZERO, size.x), size.x, ONE), sel(less(ZERO, size.y), size.y, ONE),
              sel(less(ZERO, size.z), size.z, ONE));
}

STX_INLINE TexturePoint tiled(TexturePoint at, Tiling tiling, vec3 extents) {
    real along = tiling.repeat[0], across = tiling.repeat[1];
    if (tiling.is_uniform) {
        along *= sel(less(ZERO, extents.x), extents.x, ONE);
        across *= sel(less(ZERO, extents.y), extents.y, ONE);
    }
    TexturePoint scaled = {at.u * along,
                           at.v * across,
                           ZERO,
                           {at.footprint[0] * rabs(along), at.footprint[1] * rabs(across)}};
    return scaled;
}

/* Returns the point of a texture that covers the square from -1 to 1. A pixel has that `width` and
 * `height` there. */
STX_INLINE TexturePoint on_square(real right, real up, real width, real height) {
    TexturePoint at = {
        (ONE + right) * K(0.5), (ONE - up) * K(0.5), ZERO, {width * K(0.5), height * K(0.5)}};
    return at;
}

/* `unit` is the point, and `pixel` the width of a pixel, in half extents. A texture goes once
 * around a round shape. It then covers each end of a cylinder or of a capsule again. */
STX_INLINE TexturePoint on_round_shape(GeomType type, vec3 extents, vec3 unit, vec3 pixel) {
    real across = norm(flattened(unit)), turn = polar_angle(unit.x, unit.y) * K(0.5 / PI);
    TexturePoint at = on_square(ZERO, unit.z, rmax(pixel.x, pixel.y) * K(1 / PI), pixel.z),
                 end = on_square(unit.x, -unit.y, pixel.x, pixel.y);
    at.u = turn + one_if(less(turn, ZERO));
    if (type == GEOM_CYLINDER) {
        store_words_if(&at, less(across, rabs(unit.z)), &end, WORDS(TexturePoint));
    } else if (type == GEOM_CAPSULE) {
        real beyond = (rabs(unit.z) - ONE) * extents.z / extents.x,
             latitude = polar_angle(across, beyond) * K(2 / PI);
        at.v = sel(less(beyond, ZERO), at.v, sel(less(unit.z, ZERO), latitude, ONE - latitude));
        at.footprint[1] = sel(less(beyond, ZERO), at.footprint[1], pixel.x * K(2 / PI));
    } else {
        real meridian = norm(v3(unit.z * rmin(extents.x, extents.y), across * extents.z, ZERO));
        at.v = K(0.5) - polar_angle(across, unit.z) * K(1 / PI);
        at.footprint[1] = pixel.x * extents.x * K(1 / PI) / meridian;
    }
    return at;
}

/* A texture starts at the edges of a finite plane, whose `size` is given. Any other shape has its
 * origin in the middle of a tile. */
STX_INLINE TexturePoint from_above(vec3 size, vec3 extents, Tiling tiling, vec3 unit, vec3 pixel) {
    TexturePoint at = tiled(on_square(unit.x - one_if(at_most(size.x, ZERO)),
                                      unit.y + one_if(at_most(size.y, ZERO)), pixel.x, pixel.y),
                            tiling, extents);
    real shift = K(0.5) * one_if(at_most(rmin(size.x, size.y), ZERO));
    at.u -= shift;
    at.v -= shift;
    return at;
}

/* `point` is in the shape's frame, and `footprint` is the width of a pixel there. */
STX_INLINE TexturePoint map_texture(TextureType texture, GeomType type, vec3 size, Tiling tiling,
                                    vec3 point, real footprint) {
    vec3 extents = texture_extents(type, size),
         scale = v3(ONE / extents.x, ONE / extents.y, ONE / extents.z), unit = times(point, scale);
    vec3 pixel = mul(scale, footprint);
    if (texture != TEXTURE_2D)
        return tiling.is_uniform || !is_primitive(type)
                   ? cube_point(point, v3(footprint, footprint, footprint))
                   : cube_point(unit, pixel);
    if (!is_primitive(type))
        return from_above(type == GEOM_PLANE ? size : zero3(), extents, tiling, unit, pixel);
    if (type != GEOM_BOX)
        return tiled(on_round_shape(type, extents, unit, pixel), tiling, extents);
    vec3 face = abs3(dominant_axis(unit));
    mask is_x = less(ZERO, face.x), is_z = less(ZERO, face.z);
    return tiled(on_square(sel(is_x, unit.y, unit.x), sel(is_z, unit.y, unit.z),
                           sel(is_x, pixel.y, pixel.x), sel(is_z, pixel.y, pixel.z)),
                 tiling, extents);
}
