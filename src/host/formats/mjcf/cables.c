#include "host/formats/mjcf/cables.h"

#include <string.h>

#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/copier.h"

enum { MAX_SEGMENTS = 2 * MAX_XML_DEPTH, MAX_ATTRIBUTES = 64 };

typedef enum CableStart { START_FREE, START_BALL, START_FIXED } CableStart;

typedef struct Segment {
    double young, shear_modulus;
    double span; /* from the middle of the one before, or 0 for the first */
} Segment;

typedef struct Cable {
    Reader *reader;
    const XmlNode *node, *geom, *joint;
    const char *prefix;
    vec3 *points;
    int segments;
    CableStart start;
    Segment moduli;
    vec3 size; /* of the geom */
    bool is_box;
} Cable;

static void trace_curve(Cable *c) {
    Reader *r = c->reader;
    const char *text = read_required(r, c->node, "curve");
    vec3 size = v3(1, 0, 0), count = zero3();
    read_vec3_prefix(r, c->node, "size", &size);
    read_vec3_prefix(r, c->node, "count", &count);
    if (count.x != floor(count.x) || count.y > 1 || count.z > 1)
        reader_fail(r, c->node->source, "count of a cable is its number of points, and then 1 1");
    c->segments = count.x >= 2 && count.x <= MAX_SEGMENTS + 1 ? (int)count.x - 1 : 0;
    c->points = ARENA_ARRAY(r->scratch, vec3, c->segments + 1);
    for (int axis = 0; axis < 3 && c->segments && reader_has(r, c->points); axis++) {
        text += strspn(text, " ");
        size_t length = strcspn(text, " ");
        const char *word = arena_format(r->scratch, "%.*s", (int)length, text);
        int kind = length && word ? word_index("0 s cos(s) sin(s)", word) : 0;
        if (kind < 0)
            reader_fail(r, c->node->source, "a curve has up to three of 0, s, cos(s) and sin(s)");
        for (int i = 0; kind > 0 && i <= c->segments; i++) {
            double s = (double)i / c->segments, angle = PI * s * size.z;
            double along = kind == 1 ? s * size.x : size.y * (kind == 2 ? cos(angle) : sin(angle));
            c->points[i] = add_scaled(c->points[i], unit3(axis), along);
        }
        text += length;
    }
}

static void read_points(Cable *c) {
    double *vertices = NULL;
    c->segments = read_list(c->reader, c->node, "vertex", 3, &vertices) - 1;
    c->points = (vec3 *)vertices;
    if (c->segments < 0)
        trace_curve(c);
    if (c->segments < 1 || c->segments > MAX_SEGMENTS)
        reader_fail(c->reader, c->node->source, "a cable has from 1 to the limit of %d segments",
                    MAX_SEGMENTS);
}

/* A geom with a class may leave its type to that. */
static void read_section(Cable *c) {
    const char *type = xml_attribute(c->geom, "type");
    read_vec3_prefix(c->reader, c->geom, "size", &c->size);
    c->is_box = type && strcmp(type, "box") == 0;
    if (type ? word_index("capsule cylinder box", type) < 0 : !xml_attribute(c->geom, "class"))
        reader_fail(c->reader, c->geom->source,
                    "the <geom> of a cable needs the type capsule, cylinder or box");
}

/* Gives the plugin that an instance is of, and the element that holds its settings. */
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

static const char *numbers(const Cable *c, vec3 v) {
    return arena_format(c->reader->scratch, "%.17g %.17g %.17g", v.x, v.y, v.z);
}

static const char *part_name(const Cable *c, char kind, int segment) {
    if (segment == 0 || segment == c->segments - 1)
        return arena_format(c->reader->scratch, "%s%c_%s", c->prefix, kind,
                            segment ? "last" : "first");
    return arena_format(c->reader->scratch, "%s%c_%d", c->prefix, kind, segment);
}

/* The first of two attributes with one name counts, so `own` goes before the pattern's. */
static void add_part(const Cable *c, XmlNode *body, const char *tag, const XmlNode *pattern,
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
    const char *axes[] = {"1 0 0", "0 1 0", "0 0 1"}, *name = part_name(c, 'J', segment);
    for (int k = 0; k < 3 && (segment ? c->moduli.young > 0 : c->start == START_FREE); k++)
        add_part(c, body, "joint", NULL,
                 (const char *[]){"type", "slide", "axis", axes[k], "limited", "false", "damping",
                                  "0", "armature", "0", "frictionloss", "0", "stiffness", "0",
                                  NULL});
    if (segment || c->start != START_FIXED)
        add_part(c, body, "joint", segment ? c->joint : NULL,
                 (const char *[]){"name", name, "type", "ball", NULL});
}

static void add_shapes(const Cable *c, XmlNode *body, int segment, double length) {
    Arena *arena = c->reader->scratch;
    const char *name = arena_format(arena, "%sG%d", c->prefix, segment);
    if (c->is_box)
        add_part(c, body, "geom", c->geom,
                 (const char *[]){"name", name, "pos", numbers(c, v3(length / 2, 0, 0)), "size",
                                  numbers(c, v3(length / 2, c->size.y, c->size.z)), NULL});
    else
        add_part(c, body, "geom", c->geom,
                 (const char *[]){"name", name, "fromto",
                                  arena_format(arena, "0 0 0 %.17g 0 0", length), NULL});
    for (int end = 0; end < 2; end++)
        if (segment == end * (c->segments - 1))
            add_part(c, body, "site", NULL,
                     (const char *[]){
                         "name", arena_format(arena, "%sS_%s", c->prefix, end ? "last" : "first"),
                         "pos", numbers(c, v3(end * length, 0, 0)), NULL});
}

/* Segments that are nearer along the cable than it is thick would touch while it is straight. */
static void exclude_neighbours(const Cable *c, XmlNode *root) {
    Reader *r = c->reader;
    double radius = c->is_box ? fmax(c->size.y, c->size.z) : c->size.x;
    XmlNode *section = new_element(r, "contact", c->node);
    xml_append(root, section);
    for (int first = 0; first < c->segments; first++) {
        double between = 0;
        for (int last = first + 1; last < c->segments && between < PI * radius && reader_ok(r);
             last++) {
            add_part(c, section, "exclude", NULL,
                     (const char *[]){"body1", part_name(c, 'B', first), "body2",
                                      part_name(c, 'B', last), NULL});
            between += norm(sub(c->points[last + 1], c->points[last]));
        }
    }
}

/* Each has its x axis along the cable, and is turned no more than that takes. */
static void add_segments(const Cable *c, XmlNode *parent, vec3 start) {
    Reader *r = c->reader;
    quat before = identity_quat();
    for (int segment = 0; segment < c->segments && reader_ok(r); segment++) {
        vec3 along = sub(c->points[segment + 1], c->points[segment]);
        vec3 to = unrotate(quat_matrix(before), unit_direction(r, c->node, "vertex", along));
        quat turn = rotation_from_z(v3(to.y, to.z, to.x));
        turn.v = v3(turn.v.z, turn.v.x, turn.v.y);
        XmlNode *body = new_element_with(
            r, "body", c->node,
            (const char *[]){"name", part_name(c, 'B', segment), "pos", numbers(c, start), "quat",
                             arena_format(r->scratch, "%.17g %s", turn.w, numbers(c, turn.v)),
                             NULL});
        Segment *detail = ARENA_ARRAY(r->scratch, Segment, 1);
        if (!body || !reader_has(r, detail))
            return;
        *detail = c->moduli;
        detail->span = segment ? (start.x + norm(along)) / 2 : 0;
        body->detail = detail;
        xml_append(parent, body);
        add_joints(c, body, segment);
        add_shapes(c, body, segment, norm(along));
        before = quat_product(before, turn);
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
        reader_unsupported(r, node->source, "a <composite> that is no cable");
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
                       (const char *[]){"pos", numbers(&c, offset), "quat",
                                        rotation ? rotation : "1 0 0 0", NULL});
    }
    node->tag = "frame";
}

/* The area, and the constants for twisting about x and bending about y and z. */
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

void finish_segment(Reader *r, const XmlNode *node, int body) {
    const Segment *segment = node->detail;
    stx_model *model = r->model;
    model->bodies[body].is_segment = true;
    if (segment->span == 0 || segment->young == 0 || !reader_ok(r))
        return;
    vec3 moments;
    double area = measure_section(&model->geoms[model->count.objects[STX_GEOM] - 1], &moments);
    double young = segment->young / segment->span, twist = segment->shear_modulus / segment->span;
    ModelJoint *joints = &model->joints[model->bodies[body].joints.first];
    for (int k = 0; k < 3; k++) /* without a modulus of twist it still resists shear */
        joints[k].rod_stiffness.x = area * (k == 0 ? young : twist > 0 ? twist : young / 3);
    joints[3].rod_stiffness = times(moments, v3(twist, young, young));
}
