/* Each segment is a body at its first point, with a ball joint. One that can stretch has three
 * slides before that. */
#include "host/formats/mjcf/rod_chain.h"

#include "host/formats/mjcf/orientation.h"

/* A generated element has room for this many names and values of attributes. */
enum { MAX_ATTRIBUTES = 64 };

const char *format_vec3(Reader *r, vec3 v) {
    return arena_format(r->scratch, "%.17g %.17g %.17g", v.x, v.y, v.z);
}

const char *segment_name(const RodChain *c, char kind, int segment) {
    if (c->is_flex)
        return arena_format(c->reader->scratch, "%s_%d", c->prefix, segment);
    if (segment == 0 || segment == c->segments - 1)
        return arena_format(c->reader->scratch, "%s%c_%s", c->prefix, kind,
                            segment ? "last" : "first");
    return arena_format(c->reader->scratch, "%s%c_%d", c->prefix, kind, segment);
}

/* Appends an element with the attributes `own`, and then those of `pattern`. The first of two
 * attributes with one name counts. */
static void add_element(const RodChain *c, XmlNode *body, const char *tag, const XmlNode *pattern,
                        const char *const *own) {
    const char *all[MAX_ATTRIBUTES + 1] = {NULL};
    int count = 0;
    for (; own[count]; count++)
        all[count] = own[count];
    for (int k = 0; pattern && pattern->attributes[k] && count < MAX_ATTRIBUTES; k++)
        all[count++] = pattern->attributes[k];
    xml_append(body, new_element_with(c->reader, tag, c->node, all));
}

static void add_joints(const RodChain *c, XmlNode *body, int segment) {
    const char *axes[] = {"1 0 0", "0 1 0", "0 0 1"}, *name = segment_name(c, 'J', segment);
    for (int k = 0; k < 3 && (segment ? c->moduli.stretches : c->start == START_FREE); k++)
        add_element(c, body, "joint", NULL,
                    (const char *[]){"type", "slide", "axis", axes[k], "limited", "false",
                                     "damping", "0", "armature", "0", "frictionloss", "0",
                                     "stiffness", "0", NULL});
    if (segment || c->start != START_FIXED)
        add_element(c, body, "joint", segment || c->is_flex ? c->joint : NULL,
                    (const char *[]){"name", name, "type", "ball", NULL});
}

static void add_shapes(const RodChain *c, XmlNode *body, int segment, double length) {
    Arena *arena = c->reader->scratch;
    const char *name = arena_format(arena, c->is_flex ? "%s_%d" : "%sG%d", c->prefix, segment);
    if (c->is_box)
        add_element(c, body, "geom", c->geom,
                    (const char *[]){
                        "name", name, "pos", format_vec3(c->reader, v3(length / 2, 0, 0)), "size",
                        format_vec3(c->reader, v3(length / 2, c->size.y, c->size.z)), NULL});
    else
        add_element(c, body, "geom", c->geom,
                    (const char *[]){"name", name, "fromto",
                                     arena_format(arena, "0 0 0 %.17g 0 0", length), NULL});
    for (int end = 0; end < 2; end++)
        if (!c->is_flex && segment == end * (c->segments - 1))
            add_element(
                c, body, "site", NULL,
                (const char *[]){"name",
                                 arena_format(arena, "%sS_%s", c->prefix, end ? "last" : "first"),
                                 "pos", format_vec3(c->reader, v3(end * length, 0, 0)), NULL});
}

/* Excludes collisions between segments that are so close along the rod that they would touch
 * while it is straight. */
static void exclude_neighbours(const RodChain *c, XmlNode *root) {
    Reader *r = c->reader;
    double radius = c->is_box ? fmax(c->size.y, c->size.z) : c->size.x;
    XmlNode *section = new_element(r, "contact", c->node);
    xml_append(root, section);
    for (int first = 0; first < c->segments; first++) {
        int end = c->self_collides ? rod_neighbours_end(c->points, c->segments, first, radius)
                                   : c->segments;
        for (int last = first + 1; last < end && reader_ok(r); last++)
            add_element(c, section, "exclude", NULL,
                        (const char *[]){"body1", segment_name(c, 'B', first), "body2",
                                         segment_name(c, 'B', last), NULL});
    }
}

/* Each segment has its x axis along the rod, by the shortest rotation from the previous
 * segment. */
XmlNode *add_rod_chain(const RodChain *c, XmlNode *parent, XmlNode *root) {
    Reader *r = c->reader;
    vec3 start = c->points[0];
    quat previous = identity_quat();
    for (int segment = 0; segment < c->segments && reader_ok(r); segment++) {
        vec3 along = sub(c->points[segment + 1], c->points[segment]);
        if (!(norm(along) > 0))
            reader_fail(r, c->node->source,
                        "segment %d of the rod '%s' has no length, since its points coincide",
                        segment, c->prefix);
        vec3 to = unrotate(quat_matrix(previous), unit_direction(r, c->node, "vertex", along));
        quat rotation = rotation_from_x(to);
        XmlNode *body =
            new_element_with(r, "body", c->node,
                             (const char *[]){"name", segment_name(c, 'B', segment), "pos",
                                              format_vec3(c->reader, start), "quat",
                                              arena_format(r->scratch, "%.17g %s", rotation.w,
                                                           format_vec3(c->reader, rotation.v)),
                                              NULL});
        RodSegment *detail = ARENA_ARRAY(r->scratch, RodSegment, 1);
        if (!body || !reader_allocated(r, detail))
            return NULL;
        *detail = c->moduli;
        detail->span = segment ? (start.x + norm(along)) / 2 : 0;
        body->detail = detail;
        xml_append(parent, body);
        add_joints(c, body, segment);
        add_shapes(c, body, segment, norm(along));
        previous = quat_product(previous, rotation);
        start = v3(norm(along), 0, 0);
        parent = body;
    }
    exclude_neighbours(c, root);
    return parent;
}
