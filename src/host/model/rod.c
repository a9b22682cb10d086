/* Lays out rods, and derives their stiffness from beam theory: E A / L in stretch, G A / L in
 * shear, E I / L in bending and G J / L in torsion. */
#include "host/model/rod.h"

void sample_curve(const CurveTerm terms[3], vec3 size, int segments, vec3 *points) {
    for (int axis = 0; axis < 3; axis++) {
        CurveTerm term = terms[axis];
        for (int i = 0; term != CURVE_ZERO && i <= segments; i++) {
            double s = (double)i / segments, angle = PI * s * size.z;
            double along = term == CURVE_LINEAR
                               ? s * size.x
                               : size.y * (term == CURVE_COSINE ? cos(angle) : sin(angle));
            points[i] = add_scaled(points[i], unit3(axis), along);
        }
    }
}

int rod_neighbours_end(const vec3 *points, int segments, int first, double radius) {
    int end = first + 1;
    double between = 0;
    for (; end < segments && between < PI * radius; end++)
        between += norm(sub(points[end + 1], points[end]));
    return end;
}

/* Returns the area of the cross-section. `moments` gets its torsion constant about x, and its
 * second moments of area about y and z. */
static double measure_section(const ModelGeom *geom, vec3 *moments) {
    if (geom->type != GEOM_BOX) {
        double bending = PI / 4 * pow(geom->size.x, 4);
        *moments = v3(2 * bending, bending, bending);
        return PI * square(geom->size.x);
    }
    vec3 half = abs3(rotate(quat_matrix(geom->rotation), geom->size));
    double wide = fmax(half.y, half.z), thin = fmin(half.y, half.z), ratio = thin / wide;
    *moments = v3(wide * pow(thin, 3) * (16.0 / 3 - 3.36 * ratio * (1 - pow(ratio, 4) / 12)),
                  4.0 / 3 * half.y * pow(half.z, 3), 4.0 / 3 * half.z * pow(half.y, 3));
    return 4 * half.y * half.z;
}

void model_set_rod_segment(stx_model *model, int body, const RodSegment *segment) {
    model->bodies[body].is_segment = true;
    if (segment->span == 0)
        return;
    vec3 moments;
    double area = measure_section(&model->geoms[model->count.objects[STX_GEOM] - 1], &moments);
    double young = segment->young / segment->span, twist = segment->shear_modulus / segment->span;
    ModelJoint *joints = &model->joints[model->bodies[body].joints.first];
    /* A rod without a shear modulus still resists shear, with G = E / 3. */
    for (int k = 0; segment->stretches && k < 3; k++, joints++) {
        double own = area * (k == 0 ? young : twist > 0 ? twist : young / 3);
        joints->rod_stiffness.x = segment->edge_stiffness > 0 ? segment->edge_stiffness : own;
        joints->damping = segment->damping * joints->rod_stiffness.x + segment->edge_damping;
    }
    joints->rod_stiffness = times(moments, v3(young > 0 ? twist : 0, young, young));
    joints->damping += segment->damping * sqrt(joints->rod_stiffness.y * joints->rod_stiffness.z);
}
