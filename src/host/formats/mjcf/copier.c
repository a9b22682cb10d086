/* Finds the elements that refer to a subtree, and copies both with a prefix or a suffix on each
 * name. */
#include "host/formats/mjcf/copier.h"

#include <stdio.h>
#include <string.h>

#include "host/formats/mjcf/references.h"

/* The elements of each section refer only to those of earlier sections. */
static const char *const SECTIONS[] = {"tendon", "equality", "contact", "actuator",
                                       "sensor", "custom",   "keyframe"};

static bool is_original(const Copier *c, const char *kind, const char *name) {
    char key[1024];
    snprintf(key, sizeof key, "%.15s %.1000s", kind, name);
    return name_find(&c->names, key) >= 0;
}

static void mark(Copier *c, XmlNode *node, const char *kind) {
    const char *name = xml_attribute(node, "name");
    node->stamp = c->stamp;
    if (!name || is_original(c, kind, name))
        return;
    const char *key = arena_format(c->reader->scratch, "%.15s %.1000s", kind, name);
    if (reader_allocated(c->reader, key))
        name_insert(&c->names, key, 0);
}

static void mark_subtree(Copier *c, XmlNode *node) {
    mark(c, node, xml_is(node, "freejoint") ? "joint" : node->tag);
    FOR_CHILDREN(child, node) {
        mark_subtree(c, child);
    }
}

/* Counts the references to originals in counts[0], and all others in counts[1]. */
static void count_references(const Copier *c, const XmlNode *node, int counts[2]) {
    for (const char **pair = node->attributes; *pair; pair += 2) {
        const char *name = pair[1], *kind = referred_kind(node, pair[0], &name);
        if (kind)
            counts[!is_original(c, kind, name)]++;
    }
    FOR_CHILDREN(child, node) {
        count_references(c, child, counts);
    }
}

static bool is_dependent(const Copier *c, const XmlNode *node, bool needs_all) {
    int counts[2] = {0, 0};
    if (xml_is(node, "key"))
        return node->related[0] && node->related[0]->stamp == c->stamp;
    count_references(c, node, counts);
    return counts[0] && !(needs_all && counts[1]);
}

static void find_dependents(Copier *c, const XmlNode *root, bool needs_all) {
    for (int i = 0; i < LENGTH(SECTIONS); i++) {
        FOR_TAGGED(section, root, SECTIONS[i]) {
            FOR_CHILDREN(node, section) {
                if (!is_dependent(c, node, needs_all))
                    continue;
                c->dependents[c->dependent_count++] = node;
                mark(c, node, SECTIONS[i]);
            }
        }
    }
}

Copier make_copier(Reader *r, XmlNode *first, bool with_siblings, bool needs_all) {
    const XmlNode *root = first;
    while (root->parent)
        root = root->parent;
    int originals = 0, referring = 0;
    for (const XmlNode *node = first; node; node = with_siblings ? node->next : NULL)
        originals += xml_count_subtree(node);
    for (int i = 0; i < LENGTH(SECTIONS); i++) {
        FOR_TAGGED(section, root, SECTIONS[i]) {
            referring += xml_count_children(section);
        }
    }
    Copier c = {r,
                name_table(r->scratch, originals + referring),
                ARENA_ARRAY(r->scratch, XmlNode *, referring),
                0,
                ++r->copiers,
                "",
                ""};
    if (!reader_allocated(r, (const void *)c.dependents))
        return c;
    for (XmlNode *node = first; node; node = with_siblings ? node->next : NULL)
        mark_subtree(&c, node);
    find_dependents(&c, root, needs_all);
    return c;
}

XmlNode *new_element(Reader *r, const char *tag, const XmlNode *origin) {
    static const char *none[] = {NULL};
    if (++r->budget.elements > MAX_XML_ELEMENTS)
        reader_fail(r, origin->source, "with its copies, the model passes the limit of %d elements",
                    MAX_XML_ELEMENTS);
    XmlNode *node = reader_ok(r) ? ARENA_ARRAY(r->scratch, XmlNode, 1) : NULL;
    if (!reader_allocated(r, node))
        return NULL;
    *node =
        (XmlNode){.tag = tag, .attributes = none, .source = origin->source, .owner = origin->owner};
    return node;
}

void set_attributes(Reader *r, XmlNode *node, const char *const *attributes) {
    size_t count = 0;
    while (attributes[count])
        count++;
    const char **kept = ARENA_ARRAY(r->scratch, const char *, count + 1);
    if (!reader_allocated(r, (const void *)kept))
        return;
    memcpy((void *)kept, (const void *)attributes, sizeof *kept * count);
    node->attributes = kept;
}

XmlNode *new_element_with(Reader *r, const char *tag, const XmlNode *origin,
                          const char *const *attributes) {
    XmlNode *node = new_element(r, tag, origin);
    if (node)
        set_attributes(r, node, attributes);
    return node;
}

static const char *copy_value(const Copier *c, const XmlNode *node, const char *attribute,
                              const char *value) {
    if (!value) /* Memory ran out while the original was made. */
        return NULL;
    const char *name = value, *kind = referred_kind(node, attribute, &name);
    if (kind ? !is_original(c, kind, name) : strcmp(attribute, "name") != 0)
        return value;
    return arena_format(c->reader->scratch, "%.*s%s%s%s", (int)(name - value), value, c->prefix,
                        name, c->suffix);
}

XmlNode *copy_element(const Copier *c, XmlNode *node) {
    int count = 0;
    while (node->attributes[count])
        count++;
    XmlNode *copy = new_element(c->reader, node->tag, node);
    const char **attributes = ARENA_ARRAY(c->reader->scratch, const char *, count + 1);
    if (!copy || !attributes)
        return NULL;
    for (int i = 0; i < count; i += 2) {
        attributes[i] = node->attributes[i];
        attributes[i + 1] = copy_value(c, node, node->attributes[i], node->attributes[i + 1]);
    }
    copy->attributes = attributes;
    copy->detail = node->detail;
    copy->prefix = !*c->prefix ? node->prefix
                   : node->prefix
                       ? arena_format(c->reader->scratch, "%s%s", c->prefix, node->prefix)
                       : c->prefix;
    copy->has_pruned_child = node->has_pruned_child;
    node->copy = copy;
    for (int k = 0; k < 2; k++)
        copy->related[k] =
            node->related[k] && node->related[k]->stamp == c->stamp ? node->related[k]->copy : NULL;
    FOR_CHILDREN(child, node) {
        xml_append(copy, copy_element(c, child));
    }
    return reader_allocated(c->reader, copy) ? copy : NULL;
}

void copy_dependents(const Copier *c, XmlNode *root) {
    XmlNode *section = NULL;
    for (int i = 0; i < c->dependent_count && reader_ok(c->reader); i++) {
        const XmlNode *from = c->dependents[i]->parent;
        if (!section || !xml_is(section, from->tag))
            xml_append(root, section = new_element(c->reader, from->tag, from));
        if (section)
            xml_append(section, copy_element(c, c->dependents[i]));
    }
}
