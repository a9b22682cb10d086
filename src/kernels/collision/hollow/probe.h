/* One shape on its way over another's field. The work is done in the field's frame. */
#pragma once

#include "kernels/collision/convex/touches.h"
#include "kernels/collision/hollow/descent.h"

typedef struct Probing {
    Hollow field;
    Pose frame;  /* of the field, in that of the touches */
    vec3 travel; /* of the shape against it, in a step */
    real sign;   /* -1 if the field is the first of the pair */
    Touches *touches;
} Probing;

/* How far beside a facet a point still counts as over it. */
FN real facet_slack(const Probing *s) {
    return mad(K(3e-4), s->touches->scale, s->field.params->chord_error);
}

/* The wall beyond a crease leads a point onto the facet. */
FN bool may_land_on(const Probing *s, int facet, vec3 point, real height) {
    return is_over_facet(&s->field, facet, point, facet_slack(s) + rmax(-height, 0),
                         2 * rmax(height, 0));
}

FN SdfSample sample_facet(const Hollow *h, int facet, vec3 point) {
    return make_sample(height_over_facet(h, facet, point), h->normals[facet].face);
}

/* A point that rests on a thin wall is also below the wall's far side, which the field shows up. */
FN bool agrees_with_field(SdfSample of_facet, SdfSample of_field, real slack) {
    return of_facet.distance >= rmin(K(1.5) * of_field.distance, 0) - slack;
}

enum { RECENT_TOUCHES = 8 };

/* Touches come in thousands, neighbour after neighbour. Most add nothing to the last few. */
FN bool is_covered(const Touches *t, const Touch *touch) {
    for (int k = t->count - 1; k >= 0 && k >= t->count - RECENT_TOUCHES; k--)
        if (t->touch[k].gap < mad(K(FREE_GAP), t->scale, touch->gap) &&
            touch_distance(t, &t->touch[k], touch) < t->spacing / 2)
            return true;
    return false;
}

/* A ball of the probing shape, or with no radius a point of it. */
OUTLINED void report_touch(const Probing *s, vec3 center, real radius, SdfSample at,
                           unsigned name) {
    Touch touch = ball_touch(center, radius, at.normal, at.distance);
    touch.point = add_product(s->frame.position, s->frame.rotation, touch.point);
    touch.normal = mul(rotate(s->frame.rotation, touch.normal), s->sign);
    if (!is_covered(s->touches, &touch))
        add_touch(s->touches, touch, 2 * name + (s->sign < 0));
}
