/* Reads <composite type="cable">, as a rod with MuJoCo's names. */
#include <string.h>

#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/rod_chain.h"

static void read_curve(RodChain *c) {
    Reader *r = c->reader;
    const char *text = read_required(r, c->node, "curve");
    vec3 size = v3(1, 0, 0), count = zero3();
    read_vec3_prefix(r, c->node, "size", &size);
    read_vec3_prefix(r, c->node, "count", &count);
    if (count.x != floor(count.x) || count.y > 1 || count.z > 1)
        reader_fail(r, c->node->source, "count of a cable is its number of points, and then 1 1");
    c->segments = count.x >= 2 && count.x <= MAX_SEGMENTS + 1 ? (int)count.x - 1 : 0;
    vec3 *points = ARENA_ARRAY(r->scratch, vec3, c->segments + 1);
    c->points = points;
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
        sample_curve(terms, size, c->segments, points);
}

static void read_points(RodChain *c) {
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
static void read_section(RodChain *c) {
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

static void read_moduli(RodChain *c, const XmlNode *root, const XmlNode *plugin) {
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

void expand_cable(Reader *r, XmlNode *node, XmlNode *root) {
    RodChain c = {r,
                  node,
                  xml_seek(node->first_child, "geom"),
                  xml_seek(node->first_child, "joint"),
                  .prefix = xml_attribute(node, "prefix") ? xml_attribute(node, "prefix") : "",
                  .self_collides = true};
    const XmlNode *plugin = xml_seek(node->first_child, "plugin");
    bool is_cable = strcmp(read_required(r, node, "type"), "cable") == 0;
    node->first_child = node->last_child = NULL;
    if (!is_cable)
        reader_unsupported(r, node->source, "a <composite> that is not a cable");
    else if (!c.geom)
        reader_fail(r, node->source, "a cable needs a <geom>");
    if (is_cable && c.geom) {
        vec3 offset = zero3();
        c.start = (RodStart)read_choice(r, node, "initial", "free ball none", START_BALL);
        read_vec3(r, node, "offset", &offset);
        read_points(&c);
        read_section(&c);
        if (plugin)
            read_moduli(&c, root, plugin);
        c.moduli.stretches = c.moduli.young > 0; /* Without a modulus it is a plain chain. */
        if (reader_ok(r))
            add_rod_chain(&c, node, root);
        const char *rotation = xml_attribute(node, "quat");
        set_attributes(r, node,
                       (const char *[]){"pos", format_vec3(r, offset), "quat",
                                        rotation ? rotation : "1 0 0 0", NULL});
    }
    node->tag = "frame";
}
