/* Expands <composite type="cable"> into a chain of bodies with MuJoCo's names, which model a
 * Cosserat rod. */
#include <string.h>

#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/copier.h"
#include "host/model/rod.h"

/* A cable has at most this many segments, since each is nested in the one before. */
enum { MAX_SEGMENTS = 2 * MAX_XML_DEPTH };

/* A generated element has room for this many names and values of attributes. */
enum { MAX_ATTRIBUTES = 64 };

typedef enum CableStart { START_FREE, START_BALL, START_FIXED } CableStart;

typedef struct Cable {
    Reader *reader;
    const XmlNode *node, *geom, *joint;
    const char *prefix;
    vec3 *points;
    int segments;
    CableStart start;
    RodSegment moduli;
    vec3 size; /* the geom's size */
    bool is_box;
} Cable;

static void read_curve(Cable *c) {
    Reader *r = c->reader;
    const char *text = read_required(r, c->node, "curve");
    vec3 size = v3(1, 0, 0), count = zero3();
    read_vec3_prefix(r, c->node, "size", &size);
    read_vec3_prefix(r, c->node, "count", &count);
    if (count.x != floor(count.x) || count.y > 1 || count.z > 1)
        reader_fail(r, c->node->source, "count of a cable is its number of points, and then 1 1");
    c->segments = count.x >= 2 && count.x <= MAX_SEGMENTS + 1 ? (int)count.x - 1 : 0;
    c->points = ARENA_ARRAY(r->scratch, vec3, c->segments + 1);
    CurveTerm terms[3] = {CURVE_ZERO, CURVE_ZERO, CURVE_ZERO};
    for (int axis = 0; axis < 3 && c->segments && reader_allocated(r, c->points); axis++) {
        text += strspn(text, " ");
        size_t length = strcspn(text, " ");
        const char *word = arena_format(r->scratch, "%.*s", (int)length, text);
        int term = length && word ? word_index("0 s cos(s) sin(s)", word) : CURVE_ZERO;
        if (term == NONE)
            reader_fail(r, c->node->source, "a curve has up to three of 0, s, cos(s) and sin(s)");
        else
            terms[axis] = (CurveTerm)term;
        text += length;
    }
    if (c->segments && reader_ok(r))
        sample_curve(terms, size, c->segments, c->points);
}

static void read_points(Cable *c) {
    double *vertices = NULL;
    c->segments = read_list(c->reader, c->node, "vertex", 3, &vertices) - 1;
    c->points = (vec3 *)vertices;
    if (c->segments < 0)
        read_curve(c);
    if (c->segments < 1 || c->segments > MAX_SEGMENTS)
        reader_fail(c->reader, c->node->source, "a cable has from 1 to the limit of %d segments",
                    MAX_SEGMENTS);
}

/* A geom with a class may take its type from that class. */
static void read_section(Cable *c) {
    const char *type = xml_attribute(c->geom, "type");
    read_vec3_prefix(c->reader, c->geom, "size", &c->size);
    c->is_box = type && strcmp(type, "box") == 0;
    if (type ? word_index("capsule cylinder box", type) < 0 : !xml_attribute(c->geom, "class"))
        reader_fail(c->reader, c->geom->source,
                    "the <geom> of a cable needs the type capsule, cylinder or box");
}

/* Returns the name of a plugin. If `*settings` refers to an instance, it is moved to that
 * instance's element. */
static const char *follow_instance(Reader *r, const XmlNode *root, const XmlNode **settings) {
    const char *wanted = xml_attribute(*settings, "instance");
    if (!wanted)
        return xml_attribute(*settings, "plugin");
    FOR_CHILDREN(section, root) {
        for (const XmlNode *plugin = strcmp(section->tag, "extension") ? NULL
                                                                       : section->first_child;
             plugin; plugin = plugin->next) {
            FOR_CHILDREN(instance, plugin) {
                const char *name = xml_attribute(instance, "name");
                if (name && strcmp(name, wanted) == 0) {
                    *settings = instance;
                    return xml_attribute(plugin, "plugin");
                }
            }
        }
    }
    reader_fail(r, (*settings)->source, "no <extension> has the instance '%s'", wanted);
    return NULL;
}

static void read_moduli(Cable *c, const XmlNode *root, const XmlNode *plugin) {
    Reader *r = c->reader;
    const char *name = follow_instance(r, root, &plugin);
    if (!name || strcmp(name, "mujoco.elasticity.cable") != 0)
        reader_unsupported(r, plugin->source, "a plugin other than mujoco.elasticity.cable");
    FOR_CHILDREN(config, plugin) {
        enum { BEND, TWIST, FLAT };
        int key = read_choice(r, config, "key", "bend twist flat vmax", NONE);
        bool flat = false;
        if (key == BEND || key == TWIST)
            read_nonnegative(r, config, "value",
                             key == BEND ? &c->moduli.young : &c->moduli.shear_modulus);
        if (key == FLAT && read_bool(r, config, "value", &flat) && flat)
            reader_unsupported(r, config->source,
                               "a cable that is straight at rest but not at first");
    }
}

static const char *format_vec3(const Cable *c, vec3 v) {
    return arena_format(c->reader->scratch, "%.17g %.17g %.17g", v.x, v.y, v.z);
}

static const char *segment_name(const Cable *c, char kind, int segment) {
    if (segment == 0 || segment == c->segments - 1)
        return arena_format(c->reader->scratch, "%s%c_%s", c->prefix, kind,
                            segment ? "last" : "first");
    return arena_format(c->reader->scratch, "%s%c_%d", c->prefix, kind, segment);
}

/* Appends an element with the attributes `own`, and then those of `pattern`. The first of two
 * attributes with one name counts. */
static void add_element(const Cable *c, XmlNode *body, const char *tag, const XmlNode *pattern,
                        const char *const *own) {
    const char *all[MAX_ATTRIBUTES + 1] = {NULL};
    int count = 0;
    for (; own[count]; count++)
        all[count] = own[count];
    for (int k = 0; pattern && pattern->attributes[k] && count < MAX_ATTRIBUTES; k++)
        all[count++] = pattern->attributes[k];
    xml_append(body, new_element_with(c->reader, tag, c->node, all));
}

/* A cable without a modulus is a chain of plain ball joints, as in MuJoCo. */
static void add_joints(const Cable *c, XmlNode *body, int segment) {
    const char *axes[] = {"1 0 0", "0 1 0", "0 0 1"}, *name = segment_name(c, 'J', segment);
    for (int k = 0; k < 3 && (segment ? c->moduli.young > 0 : c->start == START_FREE); k++)
        add_element(c, body, "joint", NULL,
                    (const char *[]){"type", "slide", "axis", axes[k], "limited", "false",
                                     "damping", "0", "armature", "0", "frictionloss", "0",
                                     "stiffness", "0", NULL});
    if (segment || c->start != START_FIXED)
        add_element(c, body, "joint", segment ? c->joint : NULL,
                    (const char *[]){"name", name, "type", "ball", NULL});
}

static void add_shapes(const Cable *c, XmlNode *body, int segment, double length) {
    Arena *arena = c->reader->scratch;
    const char *name = arena_format(arena, "%sG%d", c->prefix, segment);
    if (c->is_box)
        add_element(c, body, "geom", c->geom,
                    (const char *[]){"name", name, "pos", format_vec3(c, v3(length / 2, 0, 0)),
                                     "size", format_vec3(c, v3(length / 2, c->size.y, c->size.z)),
                                     NULL});
    else
        add_element(c, body, "geom", c->geom,
                    (const char *[]){"name", name, "fromto",
                                     arena_format(arena, "0 0 0 %.17g 0 0", length), NULL});
    for (int end = 0; end < 2; end++)
        if (segment == end * (c->segments - 1))
            add_element(
                c, body, "site", NULL,
                (const char *[]){"name",
                                 arena_format(arena, "%sS_%s", c->prefix, end ? "last" : "first"),
                                 "pos", format_vec3(c, v3(end * length, 0, 0)), NULL});
}

/* Excludes collisions between segments that are so close along the cable that they would touch
 * while it is straight. */
static void exclude_neighbours(const Cable *c, XmlNode *root) {
    Reader *r = c->reader;
    double radius = c->is_box ? fmax(c->size.y, c->size.z) : c->size.x;
    XmlNode *section = new_element(r, "contact", c->node);
    xml_append(root, section);
    for (int first = 0; first < c->segments; first++) {
        int end = rod_neighbours_end(c->points, c->segments, first, radius);
        for (int last = first + 1; last < end && reader_ok(r); last++)
            add_element(c, section, "exclude", NULL,
                        (const char *[]){"body1", segment_name(c, 'B', first), "body2",
                                         segment_name(c, 'B', last), NULL});
    }
}

/* Each segment has its x axis along the cable, by the shortest rotation from the previous
 * segment. */
static void add_segments(const Cable *c, XmlNode *parent, vec3 start) {
    Reader *r = c->reader;
    quat previous = identity_quat();
    for (int segment = 0; segment < c->segments && reader_ok(r); segment++) {
        vec3 along = sub(c->points[segment + 1], c->points[segment]);
        vec3 to = unrotate(quat_matrix(previous), unit_direction(r, c->node, "vertex", along));
        quat rotation = rotation_from_x(to);
        XmlNode *body = new_element_with(
            r, "body", c->node,
            (const char *[]){
                "name", segment_name(c, 'B', segment), "pos", format_vec3(c, start), "quat",
                arena_format(r->scratch, "%.17g %s", rotation.w, format_vec3(c, rotation.v)),
                NULL});
        RodSegment *detail = ARENA_ARRAY(r->scratch, RodSegment, 1);
        if (!body || !reader_allocated(r, detail))
            return;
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
}

void expand_cable(Reader *r, XmlNode *node, XmlNode *root) {
    Cable c = {r, node, xml_seek(node->first_child, "geom"), xml_seek(node->first_child, "joint"),
               .prefix = xml_attribute(node, "prefix") ? xml_attribute(node, "prefix") : ""};
    const XmlNode *plugin = xml_seek(node->first_child, "plugin");
    bool is_cable = strcmp(read_required(r, node, "type"), "cable") == 0;
    node->first_child = node->last_child = NULL;
    if (!is_cable)
        reader_unsupported(r, node->source, "a <composite> that is not a cable");
    else if (!c.geom)
        reader_fail(r, node->source, "a cable needs a <geom>");
    if (is_cable && c.geom) {
        vec3 offset = zero3();
        c.start = (CableStart)read_choice(r, node, "initial", "free ball none", START_BALL);
        read_vec3(r, node, "offset", &offset);
        read_points(&c);
        read_section(&c);
        if (plugin)
            read_moduli(&c, root, plugin);
        if (reader_ok(r)) {
            add_segments(&c, node, c.points[0]);
            exclude_neighbours(&c, root);
        }
        const char *rotation = xml_attribute(node, "quat");
        set_attributes(r, node,
                       (const char *[]){"pos", format_vec3(&c, offset), "quat",
                                        rotation ? rotation : "1 0 0 0", NULL});
    }
    node->tag = "frame";
}
