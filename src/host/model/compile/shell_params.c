/* A triangle's curvature is the sum over its edges of theta l t t^T / (A + A'), with the edge's
 * dihedral angle theta, length l and outward direction t, and the areas of its two triangles. The
 * energy of bending is that of a Kirchhoff plate,
 *
 *     A D ((1 - nu) |curvature|^2 + nu trace(curvature)^2) / 2,    D = E t^3 / (12 (1 - nu^2))
 *
 * An edge on the border has no angle. It takes the one of least energy, and so bears no moment. */
#include "host/model/compile/shell_params.h"

#include "host/model/soft/bodies.h"
#include "kernels/soft/shell.h"

/* An inextensible sheet stretches by this much where it bears its own weight. Triangles that are
 * far stiffer than cloth could bend only along their edges. */
#define HANGING_STRAIN 0.01

static double inextensible_modulus(const stx_model *model, const ModelFlex *flex) {
    double area = 0, radius = 0;
    vec3 middle = zero3();
    for (int t = 0; t < flex->surface_count; t++)
        area += norm(face_area(model, &flex->surface[t]));
    FOR_RANGE(node, flex->nodes) {
        middle = add_scaled(middle, node_at_rest(model, node),
                            1.0 / (flex->nodes.end - flex->nodes.first));
    }
    FOR_RANGE(node, flex->nodes) {
        radius = fmax(radius, norm(sub(node_at_rest(model, node), middle)));
    }
    return flex->mass / area * STANDARD_GRAVITY * 2 * radius / HANGING_STRAIN;
}

ShellModuli shell_moduli(const stx_model *model, const ModelFlex *flex) {
    const ShellMaterial *shell = &flex->shell;
    double modulus = fmax(shell->stretches ? flex->young * shell->thickness : 0,
                          shell->is_inextensible ? inextensible_modulus(model, flex) : 0);
    double rigidity = flex->young * pow(shell->thickness, 3) / (12 - 12 * square(flex->poisson));
    return (ShellModuli){modulus,
                         shell->bends ? rigidity : 0,
                         flex->poisson,
                         {flex->damping + shell->edge_damping / modulus, flex->damping}};
}

static vec3 without_part_along(vec3 v, vec3 unit) {
    return add_scaled(v, unit, -dot(v, unit));
}

static void set_bending(const stx_model *model, const ShellModuli *material, const Shell *shell,
                        double area, ShellParams *params) {
    vec3 columns[3], free_rows[3];
    int borders = 0;
    for (int k = 0; k < 3; k++) {
        vec3 from = node_at_rest(model, shell->node[k]);
        vec3 edge = sub(node_at_rest(model, shell->node[(k + 1) % 3]), from),
             along = normalized(edge);
        double x = -dot(along, params->axes[1]), y = dot(along, params->axes[0]);
        double scale = area * material->rigidity;
        columns[k] = scale_by_root(
            (PlaneHessian){scale * (1 - material->poisson), scale * material->poisson, v3(1, 1, 0)},
            plane_tensor(x * x, y * y, x * y));
        if (shell->node[3 + k] == NONE) {
            for (int earlier = 0; earlier < borders; earlier++)
                columns[k] = without_part_along(columns[k], free_rows[earlier]);
            free_rows[borders++] = normalized(columns[k]);
            columns[k] = zero3();
            continue;
        }
        vec3 wing = sub(node_at_rest(model, shell->node[3 + k]), from),
             own = sub(node_at_rest(model, shell->node[(k + 2) % 3]), from);
        columns[k] = mul(columns[k], norm(edge) / (area + norm(cross(edge, wing)) / 2));
        set_component(&params->rest_angles, k, measure_hinge(edge, own, wing).angle);
        params->stiffness[1] += dot(columns[k], columns[k]) * dot(edge, edge) / square(area);
    }
    for (int i = 0; i < 3 * borders; i++)
        columns[i % 3] = without_part_along(columns[i % 3], free_rows[i / 3]);
    params->bending = m3(columns[0], columns[1], columns[2]);
}

ShellParams shell_params(const stx_model *model, const ShellModuli *material, const Shell *shell) {
    vec3 origin = node_at_rest(model, shell->node[0]);
    vec3 a = sub(node_at_rest(model, shell->node[1]), origin),
         b = sub(node_at_rest(model, shell->node[2]), origin);
    vec3 x = normalized(a), y = normalized(without_part_along(b, x));
    double base = norm(a), height = dot(b, y), foot = dot(b, x) / base, area = base * height / 2;
    double mu = area * material->modulus / (2 + 2 * material->poisson);
    ShellParams params = {
        .axes = {x, y},
        .gradients = {v3(-1 / base, 1 / base, 0), mul(v3(foot - 1, -foot, 1), 1 / height)},
        .mu = mu,
        .lambda = 2 * mu * material->poisson / (1 - 2 * material->poisson),
        .stiffness = {material->modulus, 0},
        .damping = {material->damping[0], material->damping[1]}};
    if (material->rigidity > 0)
        set_bending(model, material, shell, area, &params);
    if (params.stiffness[1] == 0) /* Without bending, this only scales rows that are zero. */
        params.stiffness[1] = material->modulus;
    return params;
}
