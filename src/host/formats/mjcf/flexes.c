/* Reads the material, contact settings and pins of a <flexcomp>, and adds its nodes to the
 * model. */
#include "host/formats/mjcf/flexes.h"

#include <string.h>

#include "host/formats/mjcf/copier.h"
#include "host/model/soft/bodies.h"

typedef struct QueuedFlex {
    const XmlNode *node;
    Scope scope;
    struct QueuedFlex *next;
} QueuedFlex;

/* Returns whether the flex's own document turns this custom entry on for it. The entry is marked,
 * so that read_custom() knows that it was used. */
static bool has_entry(Reader *r, const XmlNode *root, const char *entry, const char *flex) {
    const char *name = arena_format(r->scratch, "stiction/%s/%s", entry, flex);
    int value = 0;
    FOR_TAGGED(section, root, "custom") {
        FOR_TAGGED(node, section, "numeric") {
            if (name && strcmp(read_label(node).name, name) == 0) {
                read_integer(r, node, "data", &value);
                node->detail = node;
            }
        }
    }
    return value;
}

static void read_elasticity(Reader *r, const XmlNode *node, FlexSpec *spec) {
    enum { BENDS = 1, STRETCHES = 2 };
    ModelFlex *flex = &spec->flex;
    int modes = read_choice(r, node, "elastic2d", "none bend stretch both", 0);
    flex->shell.bends = modes & BENDS;
    flex->shell.stretches = modes & STRETCHES;
    read_number(r, node, "thickness", &flex->shell.thickness);
    read_nonnegative(r, node, "shear", &spec->shear_modulus);
    if (flex->is_shell && modes && flex->shell.thickness <= 0)
        reader_fail(r, node->source, "flexcomp '%s' needs a positive thickness for its elastic2d",
                    flex->label.name);
    if (flex->is_shell && flex->shell.stretches && spec->shear_modulus > 0)
        reader_unsupported(r, node->source, "the shear of a shell's <elasticity>");
    if (read_choice(r, node, "section", "circle box", 0) && spec->dimensions == 1) {
        read_numbers(r, node, "sectionsize", spec->box_section, 2, 2);
        if (fmin(spec->box_section[0], spec->box_section[1]) <= 0)
            reader_fail(r, node->source, "a box section needs a sectionsize of 2 positive numbers");
    }
    read_nonnegative(r, node, "young", &flex->young);
    read_number(r, node, "poisson", &flex->poisson);
    read_nonnegative(r, node, "damping", &flex->damping);
    if (flex->poisson < 0 || flex->poisson >= 0.5)
        reader_fail(r, node->source,
                    "flexcomp '%s' has a Poisson ratio of %g, which must be from 0 to below 0.5",
                    flex->label.name, flex->poisson);
}

static void read_edge(Reader *r, const XmlNode *node, FlexSpec *spec) {
    ShellMaterial *shell = &spec->flex.shell;
    int equality = read_choice(r, node, "equality", "false true strain vert", 0);
    shell->is_inextensible = equality == 1;
    read_nonnegative(r, node, "stiffness", &spec->edge_stiffness);
    read_nonnegative(r, node, "damping", &shell->edge_damping);
    if (equality > 1 || (equality && spec->dimensions == 3))
        reader_unsupported(r, node->source, "equality=\"%s\" of <edge> with dim=\"%d\"",
                           xml_attribute(node, "equality"), spec->dimensions);
    if (spec->edge_stiffness > 0 && spec->dimensions > 1)
        reader_fail(r, node->source, "only a rod has a stiffness in <edge>");
    if (shell->edge_damping > 0 && spec->dimensions == 3)
        reader_unsupported(r, node->source, "the damping of a solid's <edge>");
}

static void read_flex_contact(Reader *r, const XmlNode *node, FlexSpec *spec) {
    ModelGeom *geom = &spec->flex.node_geom;
    read_integer(r, node, "contype", &geom->contype);
    read_integer(r, node, "conaffinity", &geom->conaffinity);
    read_integer(r, node, "priority", &geom->priority);
    read_condim(r, node, &geom->condim);
    read_friction(r, node, geom->friction, 3);
    read_nonnegative(r, node, "margin", &geom->margin);
    spec->flex.self_collides = read_choice(r, node, "selfcollide", "none narrow bvh sap auto", 1);
}

/* A box has one or two corners, each with a coordinate for each of the grid's dimensions. */
static void pin_boxes(Reader *r, const XmlNode *node, const char *name, int corners,
                      const int counts[3], FlexSpec *spec) {
    int width = spec->dimensions, *box = NULL;
    for (int count = read_indices(r, node, name, width * corners, INT32_MAX, &box); count-- > 0;
         box += (ptrdiff_t)width * corners) {
        int low[3] = {0}, high[3] = {0};
        for (int k = 0; k < width; k++)
            low[k] = box[k], high[k] = box[width * (corners - 1) + k];
        if (high[0] >= counts[0] || high[1] >= counts[1] || high[2] >= counts[2])
            reader_fail(r, node->source, "%s of <pin> is outside the grid, or there is none", name);
        if (high[0] < low[0] || high[1] < low[1] || high[2] < low[2])
            reader_fail(r, node->source, "%s of <pin> ends before it starts", name);
        for (int x = low[0]; reader_ok(r) && x <= high[0]; x++)
            for (int y = low[1]; y <= high[1]; y++)
                for (int z = low[2]; z <= high[2]; z++)
                    spec->pinned[(x * counts[1] + y) * counts[2] + z] = true;
    }
}

static void read_pin(Reader *r, const XmlNode *node, const int counts[3], FlexSpec *spec) {
    for (int ends = 1; ends <= 2; ends++) {
        int *list = NULL;
        int count =
            read_indices(r, node, ends == 1 ? "id" : "range", ends, spec->mesh.point_count, &list);
        for (const int *range = list; count-- > 0; range += ends) {
            if (range[ends - 1] < range[0])
                reader_fail(r, node->source, "range of <pin> ends before it starts");
            for (int point = range[0]; point <= range[ends - 1]; point++)
                spec->pinned[point] = true;
        }
        pin_boxes(r, node, ends == 1 ? "grid" : "gridrange", ends, counts, spec);
    }
}

static void place_points(Reader *r, const XmlNode *node, FlexMesh *mesh) {
    vec3 position = zero3(), scale = v3(1, 1, 1);
    Orientation orientation = {identity_quat(), false};
    read_vec3(r, node, "pos", &position);
    read_vec3(r, node, "scale", &scale);
    read_orientation(r, node, &orientation);
    transform_flex_mesh(mesh, scale, orientation.rotation, position);
}

/* A shell has no inside to push a node out of, so it keeps at least this radius. */
#define MIN_SHELL_RADIUS 0.01 /* of its mean edge */

static void thicken_shell(FlexSpec *spec) {
    const FlexMesh *mesh = &spec->mesh;
    double length = 0, *radius = &spec->flex.node_geom.size.x;
    for (int i = 0; i < 3 * mesh->triangle_count; i++)
        length += norm(sub(mesh->points[mesh->triangles[i / 3][i % 3]],
                           mesh->points[mesh->triangles[i / 3][(i + 1) % 3]]));
    *radius = fmax(*radius, MIN_SHELL_RADIUS * length / (3 * mesh->triangle_count));
}

/* Returns whether something holds the nodes together, and reports it if not. */
static bool has_stiffness(Reader *r, const XmlNode *node, const FlexSpec *spec) {
    const ModelFlex *flex = &spec->flex;
    bool is_elastic = flex->young > 0 && (!flex->is_shell || flex->shell.stretches);
    if (is_elastic || spec->dimensions == 1 || (flex->is_shell && flex->shell.is_inextensible))
        return true;
    reader_unsupported(r, node->source, "%s",
                       flex->is_shell ? "a shell with neither <edge equality=\"true\"/> nor a "
                                        "young and an elastic2d that stretches"
                                      : "a <flexcomp> without a young in <elasticity>");
    return false;
}

static bool read_flex_spec(Reader *r, const XmlNode *node, const XmlNode *root, FlexSpec *spec) {
    ModelFlex *flex = &spec->flex;
    int counts[3] = {0, 0, 0};
    *flex = (ModelFlex){
        .label = read_label(node), .mass = 1, .inertia_box = 0.005, .self_collides = true};
    spec->flex.node_geom = default_geom(0);
    spec->flex.node_geom.size.x = 0.005;
    read_required(r, node, "name");
    read_nonnegative(r, node, "mass", &flex->mass);
    read_nonnegative(r, node, "inertiabox", &flex->inertia_box);
    read_nonnegative(r, node, "radius", &spec->flex.node_geom.size.x);
    read_numbers(r, node, "rgba", spec->flex.node_geom.color, 4, 4);
    flex->is_neo_hookean = has_entry(r, root, "neohookean", flex->label.name);
    bool is_ellipsoid = has_entry(r, root, "round", flex->label.name);
    read_integer(r, node, "group", &flex->node_geom.group);
    if (!read_flex_mesh(r, node, counts, spec))
        return false;
    flex->is_shell = spec->dimensions == 2;
    if (is_ellipsoid && counts[1] < 2)
        reader_fail(r, node->source, "only a grid can be made round");
    else if (is_ellipsoid)
        map_grid_to_ellipsoid(&spec->mesh);
    place_points(r, node, &spec->mesh);
    check_elements(r, node, &spec->mesh);
    if (flex->is_shell && reader_ok(r))
        thicken_shell(spec);
    spec->pinned = ARENA_ARRAY(r->scratch, bool, spec->mesh.point_count);
    for (XmlNode *child = node->first_child; child && reader_allocated(r, spec->pinned);
         child = child->next) {
        if (xml_is(child, "elasticity"))
            read_elasticity(r, child, spec);
        else if (xml_is(child, "edge"))
            read_edge(r, child, spec);
        else if (xml_is(child, "contact"))
            read_flex_contact(r, child, spec);
        else if (xml_is(child, "pin"))
            read_pin(r, child, counts, spec);
    }
    if (read_choice(r, node, "dof", "full radial trilinear quadratic 2d", 0))
        reader_unsupported(r, node->source, "a <flexcomp> whose nodes have fewer dofs than three");
    if (flex->mass == 0)
        reader_fail(r, node->source, "flexcomp '%s' needs a mass", flex->label.name);
    return has_stiffness(r, node, spec) && reader_ok(r);
}

void expand_flex(Reader *r, XmlNode *node, XmlNode *root) {
    FlexSpec *spec = ARENA_ARRAY(r->scratch, FlexSpec, 1);
    node->detail = reader_allocated(r, spec) && read_flex_spec(r, node, root, spec) ? spec : NULL;
    node->first_child = node->last_child = NULL;
    if (node->detail && spec->dimensions == 1) {
        node->detail = NULL;
        expand_rod(r, node, root, spec);
    }
    for (int point = 0; node->detail && point < spec->mesh.point_count && reader_ok(r); point++) {
        const char *name = arena_format(r->scratch, "%s_%d", spec->flex.label.name, point);
        xml_append(node, new_element_with(r, "body", node, (const char *[]){"name", name, NULL}));
    }
}

void queue_flex(Reader *r, const XmlNode *node, const Scope *scope) {
    QueuedFlex *entry = ARENA_ARRAY(r->scratch, QueuedFlex, 1), **last = &r->queued_flexes;
    if (!node->detail || !reader_allocated(r, entry))
        return;
    while (*last)
        last = &(*last)->next;
    *entry = (QueuedFlex){node, *scope, NULL};
    *last = entry;
}

static bool can_move(const stx_model *model, int body) {
    for (; body > 0; body = model->bodies[body].parent)
        if (has_joints(&model->bodies[body]) || model->bodies[body].mocap != NONE)
            return true;
    return false;
}

static void read_flex(Reader *r, const XmlNode *node, const Scope *scope) {
    const FlexSpec *spec = node->detail;
    stx_model *model = r->model;
    Pose parent = model_pose_at_qpos0(model, scope->body);
    Pose frame = make_pose(scope->position, scope->rotation);
    ModelFlex flex = spec->flex;
    flex.label = read_label(node);
    flex.node_geom.material_id =
        find_drawn_asset(r, node, STX_MATERIAL, xml_attribute(node, "material"));
    flex.carrier = can_move(model, scope->body) ? scope->body : NONE;
    reader_record(r, model_add_flex(model, &flex, &spec->mesh, r->error));
    int point = 0;
    for (const XmlNode *child = node->first_child; child && reader_ok(r); child = child->next) {
        vec3 local = add_product(frame.position, frame.rotation, spec->mesh.points[point]);
        NewNode added = {read_label(child), add_product(parent.position, parent.rotation, local),
                         spec->pinned[point++], local};
        reader_record(r, model_add_node(model, &added, r->error));
    }
    if (reader_ok(r))
        reader_record(r, model_finish_flex(model, r->error));
}

void read_queued_flexes(Reader *r) {
    for (; r->queued_flexes && reader_ok(r); r->queued_flexes = r->queued_flexes->next)
        read_flex(r, r->queued_flexes->node, &r->queued_flexes->scope);
}
