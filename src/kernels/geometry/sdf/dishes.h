/* Collides a dish with the field of another. A dish is a disc and a cone, thickened by half its
 * wall. Two of them touch where a circle of one, its foot or its lip, meets a part of the other, or
 * where their cones cross. So only curves around the axis need a search, and no facets. */
#pragma once

#include "kernels/geometry/sdf/query.h"

/* A curve is sampled at this many angles, and its minima between them are then found. */
enum { DISH_SAMPLES = 24 };
#define DISH_SAMPLE_TURN v3(K(0.9659258262890683), K(0.25881904510252074), 0) /* 15 degrees */

/* A search bisects the angle between two samples this often, and then interpolates. */
enum { DISH_BISECTIONS = 7 };

/* The third curve joins the points at which each line of the cone is nearest to the other dish. */
typedef enum DishCurve { DISH_FOOT, DISH_LIP, DISH_CONE } DishCurve;

typedef struct DishSearch {
    const SdfQuery *query;
    const SdfParams *dish;
    const Shape *placed; /* the dish, in the field's frame */
    DishCurve curve;
    bool on_base; /* which part of the field is searched */
} DishSearch;

typedef struct CurvePoint {
    vec3 radial; /* in the dish's frame */
    SampledPoint at;
    real slope;      /* of the field, along the circle */
    bool is_exposed; /* whether no other part of either dish is plainly nearer there */
} CurvePoint;

STX_INLINE vec3 revolved(const Shape *placed, vec3 radial, vec3 profile) {
    return rotate(placed->axes, add_scaled(v3(0, 0, profile.z), radial, profile.x));
}

STX_NOINLINE CurvePoint sample_curve_at(const DishSearch *s, vec3 radial) {
    const SdfView *field = &s->query->field;
    vec3 foot = add(s->placed->center, revolved(s->placed, radial, dish_foot(s->dish))),
         lip = add(s->placed->center, revolved(s->placed, radial, dish_lip(s->dish)));
    vec3 point = s->curve == DISH_FOOT ? foot : lip, up = normalized(sub(lip, foot));
    bool crosses = false;
    if (s->curve == DISH_CONE) {
        SampledPoint low = sampled_point(field, foot), high = sampled_point(field, lip);
        crosses = dips_between(&low, &high, field->params->rounding);
        point = crosses                                      ? line_search(field, low, high).point
                : low.sample.distance < high.sample.distance ? foot
                                                             : lip;
    }
    DishOffsets offsets = dish_offsets(field->params, point);
    SdfSample sample = sample_dish_part(field->params, &offsets, s->on_base);
    bool is_inside_part = s->on_base ? offsets.from_base.x == 0 : offsets.fraction > 0;
    real wall_rise = -dot(up, sample.normal),
         base_rise = dot(rotate(s->placed->axes, radial), sample.normal);
    CurvePoint found = {radial,
                        {point, sample},
                        dot(sample.normal, rotate(s->placed->axes, v3(-radial.y, radial.x, 0))),
                        is_inside_part || (!s->on_base && offsets.from_base.x > 0)};
    found.is_exposed &= s->curve == DISH_CONE
                            ? crosses && offsets.fraction > 0 && offsets.fraction < 1
                            : (s->curve == DISH_LIP ? -wall_rise : rmax(wall_rise, base_rise)) <
                                  K(2 * FACING_SLOPE);
    return found;
}

STX_INLINE CurvePoint find_curve_minimum(const DishSearch *s, CurvePoint low, CurvePoint high) {
    ROLLED
    for (int step = 0; step < DISH_BISECTIONS; step++) {
        CurvePoint middle = sample_curve_at(s, normalized(add(low.radial, high.radial)));
        *(middle.slope < 0 ? &low : &high) = middle;
    }
    return sample_curve_at(
        s, normalized(add_scaled(mul(low.radial, high.slope), high.radial, -low.slope)));
}

STX_INLINE void add_curve_point(const DishSearch *s, const CurvePoint *point, unsigned feature_id) {
    if (point->is_exposed &&
        point->at.sample.distance - s->dish->half_wall < s->query->candidates->max_distance)
        add_sdf_candidate(s->query, point->at.point, s->dish->half_wall, point->at.sample,
                          feature_id);
}

/* Adds the curve's minima, and the samples at which it lies level on the field. */
STX_NOINLINE void search_curve(const DishSearch *s) {
    real arc = K(2 * PI / DISH_SAMPLES) * s->dish->radius;
    unsigned feature_id = 2U * DISH_SAMPLES * (2 * (unsigned)s->curve + s->on_base);
    CurvePoint low = sample_curve_at(s, unit3(0));
    ROLLED
    for (int k = 0; k < DISH_SAMPLES; k++, feature_id += 2) {
        CurvePoint high = sample_curve_at(
            s, k + 1 < DISH_SAMPLES ? turned_by(low.radial, DISH_SAMPLE_TURN) : unit3(0));
        if (s->curve != DISH_CONE && rabs(low.slope) < K(FACING_SLOPE))
            add_curve_point(s, &low, feature_id);
        real least =
            rmin(low.at.sample.distance, high.at.sample.distance) - s->dish->half_wall - arc / 2;
        bool is_level = s->curve != DISH_CONE && high.slope - low.slope < K(SLOPE_AT_MINIMUM);
        if (low.slope < 0 && high.slope >= 0 && !is_level &&
            least < s->query->candidates->max_distance) {
            CurvePoint minimum = find_curve_minimum(s, low, high);
            add_curve_point(s, &minimum, feature_id + 1);
        }
        low = high;
    }
}

/* The crossing of two cones is the same from either, so only one of them searches for it. */
STX_INLINE void dish_on_dish(const SdfQuery *query, const SdfParams *dish, const Shape *placed) {
    int searches = query->sign > 0 ? 5 : 4;
    ROLLED
    for (int k = 0; k < searches; k++) {
        DishSearch search = {query, dish, placed, (DishCurve)(k / 2), k % 2 == 1};
        search_curve(&search);
    }
}
