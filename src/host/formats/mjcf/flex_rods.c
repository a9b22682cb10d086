/* Reads <flexcomp dim="1"> as a rod. Point k is the origin of the body NAME_k, as in MuJoCo. */
#include "host/formats/mjcf/flexes.h"
#include "host/formats/mjcf/rod_chain.h"

/* Returns the pattern of the segments' geoms. It sets all that a default class could. */
static XmlNode *geom_pattern(const RodChain *c, const FlexSpec *spec) {
    Reader *r = c->reader;
    const ModelGeom *geom = &spec->flex.node_geom;
    const double *color = geom->color;
    const char *material = xml_attribute(c->node, "material");
    double length = 0, radius = geom->size.x;
    for (int segment = 0; segment < c->segments; segment++)
        length += norm(sub(c->points[segment + 1], c->points[segment]));
    /* A capsule's caps overlap its neighbours, and count in its volume. */
    double volume = c->is_box ? 4 * c->size.y * c->size.z * length
                              : PI * square(radius) * (length + 4.0 / 3 * radius * c->segments);
    return new_element_with(
        r, "geom", c->node,
        (const char *[]){"type",
                         c->is_box ? "box" : "capsule",
                         "size",
                         arena_format(r->scratch, "%.17g", radius),
                         "density",
                         arena_format(r->scratch, "%.17g", spec->flex.mass / volume),
                         "friction",
                         format_vec3(r, load3(geom->friction)),
                         "margin",
                         arena_format(r->scratch, "%.17g", geom->margin),
                         "contype",
                         arena_format(r->scratch, "%d", geom->contype),
                         "conaffinity",
                         arena_format(r->scratch, "%d", geom->conaffinity),
                         "condim",
                         arena_format(r->scratch, "%d", geom->condim),
                         "priority",
                         arena_format(r->scratch, "%d", geom->priority),
                         "group",
                         arena_format(r->scratch, "%d", geom->group),
                         "material",
                         material ? material : "",
                         "rgba",
                         arena_format(r->scratch, "%s %g", format_vec3(r, load3(color)), color[3]),
                         NULL});
}

/* Returns the name of the body that holds an element, or of a new child of it if it has none. */
static const char *carrier_name(Reader *r, XmlNode *node, const char *rod) {
    XmlNode *body = node->parent;
    while (body && !xml_is(body, "body"))
        body = body->parent;
    if (!body)
        return "world";
    if (*read_label(body).name)
        return read_label(body).name;
    const char *name = arena_format(r->scratch, "%s_carrier", rod);
    xml_append(node, new_element_with(r, "body", node, (const char *[]){"name", name, NULL}));
    return name;
}

/* Pins on the first two points only choose the rod's first joint. Other pins are equalities: a weld
 * for a segment with both ends pinned, and a connect for any other point. */
static void add_pins(const RodChain *c, const bool *pinned, XmlNode *node, XmlNode *root) {
    Reader *r = c->reader;
    XmlNode *section = new_element(r, "equality", node);
    const char *carrier = NULL;
    xml_append(root, section);
    bool is_clamped = c->start == START_FIXED;
    for (int point = 1; point <= c->segments && reader_ok(r); point++) {
        bool is_held = is_clamped;
        is_clamped = pinned[point] && point < c->segments && pinned[point + 1];
        if (!pinned[point] || (is_held && !is_clamped))
            continue;
        carrier = carrier ? carrier : carrier_name(r, node, c->prefix);
        xml_append(section,
                   new_element_with(r, is_clamped ? "weld" : "connect", node,
                                    (const char *[]){"body1", segment_name(c, 'B', point), "body2",
                                                     carrier, "anchor", "0 0 0", NULL}));
    }
}

void expand_rod(Reader *r, XmlNode *node, XmlNode *root, const FlexSpec *spec) {
    const ModelFlex *flex = &spec->flex;
    bool is_box = spec->box_section[0] > 0;
    double shear =
        spec->shear_modulus > 0 ? spec->shear_modulus : flex->young / (2 + 2 * flex->poisson);
    RodChain c = {.reader = r,
                  .node = node,
                  .prefix = flex->label.name,
                  .is_flex = true,
                  .points = spec->mesh.points,
                  .segments = spec->mesh.point_count - 1,
                  .moduli = {.young = flex->young,
                             .shear_modulus = shear,
                             .damping = flex->damping,
                             .edge_stiffness = spec->edge_stiffness,
                             .edge_damping = flex->shell.edge_damping,
                             .stretches = !flex->shell.is_inextensible &&
                                          (flex->young > 0 || spec->edge_stiffness > 0)},
                  .size = is_box ? v3(0, spec->box_section[0], spec->box_section[1])
                                 : flex->node_geom.size,
                  .is_box = is_box,
                  .self_collides = flex->self_collides};
    if (c.segments < 1 || c.segments > MAX_SEGMENTS)
        reader_fail(r, node->source, "a rod has from 1 to the limit of %d segments", MAX_SEGMENTS);
    if (!is_box && c.size.x == 0)
        reader_fail(r, node->source, "the rod '%s' needs a positive radius", c.prefix);
    if (!reader_ok(r))
        return;
    c.start = !spec->pinned[0] ? START_FREE : spec->pinned[1] ? START_FIXED : START_BALL;
    c.geom = geom_pattern(&c, spec);
    c.joint = new_element_with(r, "joint", node,
                               (const char *[]){"limited", "false", "damping", "0", "armature", "0",
                                                "frictionloss", "0", "stiffness", "0", "pos",
                                                "0 0 0", NULL});
    XmlNode *last = reader_ok(r) ? add_rod_chain(&c, node, root) : NULL;
    if (!reader_ok(r))
        return;
    vec3 tip = v3(norm(sub(c.points[c.segments], c.points[c.segments - 1])), 0, 0);
    xml_append(last, new_element_with(r, "body", node,
                                      (const char *[]){"name", segment_name(&c, 'B', c.segments),
                                                       "pos", format_vec3(r, tip), NULL}));
    add_pins(&c, spec->pinned, node, root);
    set_attributes(r, node, (const char *[]){NULL});
    node->tag = "frame";
}
