/* Expands <attach> and <replicate> into copies of elements. */
#include <stdio.h>
#include <string.h>

#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/copier.h"
#include "host/formats/mjcf/flexes.h"
#include "host/formats/mjcf/sections.h"

static XmlNode *new_frame(Reader *r, const XmlNode *origin, vec3 position, quat q) {
    return new_element_with(
        r, "frame", origin,
        (const char *[]){
            "pos",
            arena_format(r->scratch, "%.17g %.17g %.17g", position.x, position.y, position.z),
            "quat", arena_format(r->scratch, "%.17g %.17g %.17g %.17g", q.w, q.v.x, q.v.y, q.v.z),
            NULL});
}

/* Copy i is rotated by i times the angles. The next copy lies one offset further, in that rotated
 * frame. */
static void replicate(Reader *r, XmlNode *node, XmlNode *root) {
    int count = 0;
    vec3 offset = zero3(), angles = zero3(), position = zero3();
    read_required(r, node, "count");
    read_integer(r, node, "count", &count);
    read_vec3(r, node, "offset", &offset);
    read_vec3(r, node, "euler", &angles);
    if (count < 0)
        reader_fail(r, node->source, "count of <replicate> cannot be negative");
    if ((int64_t)count * xml_count_subtree(node) > MAX_XML_ELEMENTS)
        reader_fail(r, node->source, "the copies of <replicate> pass the limit of %d elements",
                    MAX_XML_ELEMENTS);
    XmlNode *originals = node->first_child;
    const char *separator = xml_attribute(node, "sep"),
               *child_class = xml_attribute(node, "childclass");
    if (!originals || !reader_ok(r))
        count = 0;
    Copier c = count ? make_copier(r, originals, true, false) : (Copier){0};
    node->tag = "frame";
    node->first_child = node->last_child = NULL;
    set_attributes(r, node, (const char *[]){child_class ? "childclass" : NULL, child_class, NULL});
    for (int i = 0; i < count && reader_ok(r); i++) {
        quat rotation = from_euler(compiler_of(node), mul(angles, i));
        XmlNode *frame = new_frame(r, node, position, rotation);
        c.suffix = arena_format(r->scratch, "%s%0*d", separator ? separator : "",
                                snprintf(NULL, 0, "%d", count), i);
        xml_append(node, frame);
        for (XmlNode *original = originals; original && reader_allocated(r, c.suffix);
             original = original->next)
            xml_append(frame, copy_element(&c, original));
        copy_dependents(&c, root);
        position = add_product(position, quat_matrix(rotation), offset);
    }
    FOR_CHILDREN(section, root) {
        for (XmlNode **slot = &section->first_child; c.dependent_count && *slot;)
            if ((*slot)->stamp == c.stamp)
                *slot = (*slot)->next;
            else
                slot = &(*slot)->next;
        section->last_child = NULL;
    }
}

/* Searches depth first, in the order in which bodies are read. A NULL name matches any element with
 * one of the tags. */
static XmlNode *find_element(XmlNode *node, const char *tags, const char *name) {
    const char *own = xml_attribute(node, "name");
    if (word_index(tags, node->tag) >= 0 && (!name || (own && strcmp(own, name) == 0)))
        return node;
    XmlNode *found = NULL;
    for (int bodies = 0; bodies < 2; bodies++)
        for (XmlNode *child = node->first_child; child && !found; child = child->next)
            if (xml_is(child, "body") == (bodies == 1))
                found = find_element(child, tags, name);
    return found;
}

/* Gathers every <worldbody> into one frame, so that a whole model can be attached. */
static XmlNode *whole_world(Reader *r, XmlNode *root) {
    XmlNode *first = xml_seek(root->first_child, "worldbody");
    if (first && first->related[0])
        return first->related[0];
    XmlNode *frame = new_element(r, "frame", root);
    FOR_TAGGED(section, root, "worldbody") {
        for (XmlNode *child = section->first_child, *next = NULL; frame && child; child = next) {
            next = child->next;
            xml_append(frame, child);
        }
        section->first_child = section->last_child = NULL;
    }
    if (first)
        xml_append(first, first->related[0] = frame);
    return frame;
}

/* An attached document's keyframes start at its first joint and its first actuator. */
static void anchor_keyframes(XmlNode *root, XmlNode *world) {
    XmlNode *actuator = NULL;
    FOR_TAGGED(section, root, "actuator") {
        actuator = actuator ? actuator : section->first_child;
    }
    FOR_TAGGED(section, root, "keyframe") {
        FOR_CHILDREN(key, section) {
            if (!key->related[0] && key->owner == root->owner) {
                key->related[0] = find_element(world, "joint freejoint", NULL);
                key->related[1] = actuator;
            }
        }
    }
}

static int count_joints(const XmlNode *node) {
    int count = xml_is(node, "joint") || xml_is(node, "freejoint");
    FOR_CHILDREN(child, node) {
        count += count_joints(child);
    }
    return count;
}

static XmlNode *attached_element(Reader *r, const XmlNode *node, Document *document) {
    XmlNode *world = whole_world(r, document->root), *chosen = world;
    const char *tag = xml_attribute(node, "frame") ? "frame" : "body",
               *name = xml_attribute(node, tag);
    if (world && name && strcmp(name, "world") != 0)
        chosen = find_element(world, tag, name);
    if (!chosen)
        reader_fail(r, node->source, "%s has no %s '%s'", document->root->source.file, tag,
                    name ? name : "");
    else if (count_joints(chosen) == count_joints(world))
        anchor_keyframes(document->root, world);
    else if (xml_seek(document->root->first_child, "keyframe"))
        model_note(r->model, STX_NOTE_WARNING, node->source,
                   "the keyframes of a model that is attached in part are left out");
    return chosen;
}

/* Each attachment has its own copies of all of its model's materials and textures, as in MuJoCo. */
static void copy_materials(const Copier *c, const XmlNode *attached, XmlNode *root) {
    XmlNode *copies = new_element(c->reader, "asset", attached);
    FOR_TAGGED(section, attached, "asset") {
        FOR_CHILDREN(node, section) {
            if (is_drawn_asset(node))
                xml_append(copies, copy_element(c, node));
        }
    }
    xml_append(root, copies);
}

static void attach(Reader *r, XmlNode *node, XmlNode *root) {
    Asset *asset = find_asset(r, node, ASSET_MODEL, read_required(r, node, "model"));
    Document *document = asset ? load_document(r, asset) : NULL;
    XmlNode *original = document ? attached_element(r, node, document) : NULL;
    if (!original || !reader_ok(r))
        return;
    if (compiler_of(root)->merges_options && xml_seek(document->root->first_child, "option"))
        reader_unsupported(
            r, node->source,
            "conflict=\"merge\" of <compiler>, for an attached model with an <option>,");
    const char *child_class = NULL;
    for (const XmlNode *outer = original->parent;
         outer && !child_class && outer->owner == original->owner; outer = outer->parent)
        child_class = xml_attribute(outer, "childclass");
    Copier c = make_copier(r, original, false, true);
    c.prefix = xml_attribute(node, "prefix") ? xml_attribute(node, "prefix") : "";
    node->tag = "frame";
    node->owner = original->owner;
    set_attributes(r, node, (const char *[]){child_class ? "childclass" : NULL, child_class, NULL});
    xml_append(node, copy_element(&c, original));
    copy_dependents(&c, root);
    copy_materials(&c, document->root, root);
}

static void expand_below(Reader *r, XmlNode *node, XmlNode *root) {
    for (XmlNode *child = node->first_child; child && reader_ok(r); child = child->next) {
        if (xml_is(child, "flexcomp"))
            expand_flex(r, child, root);
        else if (xml_is(child, "composite"))
            expand_cable(r, child, root);
        else
            expand_below(r, child, root);
        if (xml_is(child, "replicate"))
            replicate(r, child, root);
        else if (xml_is(child, "attach"))
            attach(r, child, root);
    }
}

void expand_copies(Reader *r, XmlNode *root) {
    FOR_TAGGED(section, root, "worldbody") {
        expand_below(r, section, root);
    }
}
