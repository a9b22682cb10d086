/* The geometry and stiffness of a Cosserat rod that is modelled as a chain of bodies. Each body is
 * a segment with a ball and perhaps three slides, whose coordinates are the rod's strains. */
#pragma once

#include "host/model/model.h"

/* One coordinate of a curve is one of these functions of s, which runs from 0 to 1. */
typedef enum CurveTerm {
    CURVE_ZERO,
    CURVE_LINEAR, /* size.x s */
    CURVE_COSINE, /* size.y cos(pi s size.z) */
    CURVE_SINE    /* size.y sin(pi s size.z) */
} CurveTerm;

typedef struct RodSegment {
    double young, shear_modulus; /* Pa */
    double damping;              /* s; the damping is this time multiplied by the stiffness */
    double edge_stiffness,
        edge_damping; /* along a segment; a stiffness of 0 means the material's */
    bool stretches;   /* whether it has slides */
    double span; /* distance from the previous segment's middle to this one's; 0 for the first */
} RodSegment;

/* Samples a curve at equal steps of s, into `segments` + 1 points that start as zero. */
void sample_curve(const CurveTerm terms[3], vec3 size, int segments, vec3 *points);

/* Returns the end of the run of segments after `first` that must not collide with it. They are
 * within half the rod's circumference of it, so they could touch it without any fold. */
int rod_neighbours_end(const vec3 *points, int segments, int first, double radius);

/* Makes a body a segment, and sets its joints' stiffness from the cross-section of its geom, which
 * must be the model's last. */
void model_set_rod_segment(stx_model *model, int body, const RodSegment *segment);
