/* Mass properties come from closed forms for primitives, and from an eigendecomposition for
 * sums. */
#include "host/model/mass.h"

#include "kernels/math/eigen.h"

static double sphere_volume(double radius) {
    return 4 * PI / 3 * radius * radius * radius;
}

static double cylinder_volume(vec3 size) {
    return 2 * PI * size.x * size.x * size.y;
}

double shape_volume(GeomType type, vec3 size) {
    switch (type) {
    case GEOM_SPHERE:
        return sphere_volume(size.x);
    case GEOM_CAPSULE:
        return cylinder_volume(size) + sphere_volume(size.x);
    case GEOM_CYLINDER:
        return cylinder_volume(size);
    case GEOM_ELLIPSOID:
        return 4 * PI / 3 * size.x * size.y * size.z;
    case GEOM_BOX:
        return 8 * size.x * size.y * size.z;
    case GEOM_PLANE:
    case GEOM_HFIELD:
    case GEOM_MESH:
    case GEOM_SDF:
        break;
    }
    return 0;
}

/* Returns the means of x^2, y^2 and z^2 over the shape. */
static vec3 mean_squares(GeomType type, vec3 size) {
    vec3 squares = v3(square(size.x), square(size.y), square(size.z));
    vec3 cylinder = v3(squares.x / 4, squares.x / 4, squares.y / 3);
    switch (type) {
    case GEOM_SPHERE:
        return mul(v3(1, 1, 1), squares.x / 5);
    case GEOM_CAPSULE: {
        double caps_fraction = sphere_volume(size.x) / shape_volume(type, size);
        vec3 caps =
            v3(squares.x / 5, squares.x / 5, squares.x / 5 + squares.y + 0.75 * size.x * size.y);
        return add_scaled(mul(cylinder, 1 - caps_fraction), caps, caps_fraction);
    }
    case GEOM_CYLINDER:
        return cylinder;
    case GEOM_ELLIPSOID:
        return mul(squares, 1.0 / 5);
    case GEOM_BOX:
        return mul(squares, 1.0 / 3);
    case GEOM_PLANE:
    case GEOM_HFIELD:
    case GEOM_MESH:
    case GEOM_SDF:
        break;
    }
    return zero3();
}

vec3 shape_moments(GeomType type, vec3 size) {
    vec3 means = mean_squares(type, size);
    return v3(means.y + means.z, means.x + means.z, means.x + means.y);
}

MassSum add_inertial(MassSum sum, const Inertial *part) {
    return add_mass(sum, part->mass, part->center,
                    sym3_rotate(quat_matrix(part->axes), sym3_diagonal(part->moments)));
}

/* Rotates two axes a quarter turn about the third, if the second has the larger moment. */
static void order_axes(sym3 matrix, double round_off, vec3 *first, vec3 *second) {
    vec3 old = *first;
    if (dot(*second, sym3_times(matrix, *second)) - dot(old, sym3_times(matrix, old)) <= round_off)
        return;
    *first = *second;
    *second = neg(old);
}

Inertial principal_inertial(const MassSum *sum) {
    sym3 matrix = sum->inertia;
    double round_off = 1e-15 * fabs(sym3_trace(matrix));
    /* Products of inertia at the level of round-off are dropped, or they would choose the axes of a
     * cube. */
    if (fabs(matrix.xy) + fabs(matrix.xz) + fabs(matrix.yz) <= 3 * round_off)
        matrix.xy = matrix.xz = matrix.yz = 0;
    mat3 axes = symmetric_eigen(matrix).vectors;
    order_axes(matrix, round_off, &axes.x, &axes.y);
    order_axes(matrix, round_off, &axes.x, &axes.z);
    order_axes(matrix, round_off, &axes.y, &axes.z);
    sym3 diagonal = sym3_rotate(transpose(axes), sum->inertia);
    return (Inertial){sum->mass, sum->center, matrix_quat(axes),
                      v3(diagonal.xx, diagonal.yy, diagonal.zz)};
}
