/* Knows which attributes name other objects, and indexes the names that a model refers to. */
#include "host/formats/mjcf/references.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *kind, *attributes;
} REFERENCES[] = {
    {"body", "body body1 body2 subtree1 subtree2 target"},
    {"joint", "joint joint1 joint2 jointinparent"},
    {"geom", "geom geom1 geom2"},
    {"site", "site site1 site2 refsite sidesite cranksite slidersite"},
    {"tendon", "tendon tendon1 tendon2"},
    {"actuator", "actuator"},
};

const char *referred_kind(const XmlNode *node, const char *attribute, const char **name) {
    if (xml_is(node, "numeric") && !node->detail && strcmp(attribute, "name") == 0 &&
        strncmp(*name, "stiction/", 9) == 0 && strchr(*name + 9, '/')) {
        bool of_actuator =
            strncmp(*name + 9, "rigid/", 6) == 0 || strncmp(*name + 9, "pressure/", 9) == 0;
        *name += 9 + strcspn(*name + 9, "/") + 1;
        return of_actuator ? "actuator" : "geom";
    }
    int typed = word_index("objname refname", attribute);
    const char *kind = typed < 0 ? NULL : xml_attribute(node, typed ? "reftype" : "objtype");
    for (int i = 0; typed < 0 && i < LENGTH(REFERENCES); i++)
        if (word_index(REFERENCES[i].attributes, attribute) >= 0)
            kind = REFERENCES[i].kind;
    if (kind && strcmp(kind, "xbody") == 0)
        kind = "body";
    return kind && strcmp(kind, "body") == 0 && strcmp(*name, "world") == 0 ? NULL : kind;
}

/* A key is a Use, a kind and a name. */
enum { KEY_BYTES = 1024 };

static void write_key(char key[KEY_BYTES], Use use, const char *kind, const char *name) {
    snprintf(key, KEY_BYTES, "%d %.15s %.1000s", (int)use, kind, name);
}

static void add_reference(Reader *r, Use use, const char *kind, const char *name) {
    char key[KEY_BYTES];
    write_key(key, use, kind, name);
    const char *kept = name_find(&r->references, key) < 0 ? arena_string(r->scratch, key) : NULL;
    if (kept)
        name_insert(&r->references, kept, 0);
}

/* Returns the number of references in a subtree, and adds them if the table exists. */
static int list_references(Reader *r, const XmlNode *node) {
    /* What is only drawn must not decide which bodies are fused. */
    if (word_index("light material texture visual statistic", node->tag) >= 0)
        return 0;
    Use use = word_index("pair distance normal fromto", node->tag) >= 0 ? USE_OF_SHAPE
              : word_index("force torque", node->tag) >= 0              ? USE_OF_WRENCH
                                                                        : USE_OF_ANY_KIND;
    int count = 0;
    for (const char **pair = node->attributes; *pair; pair += 2) {
        const char *name = pair[1], *kind = name ? referred_kind(node, pair[0], &name) : NULL;
        count += kind != NULL;
        if (kind && r->references.slots) {
            add_reference(r, USE_OF_ANY_KIND, kind, name);
            add_reference(r, use, kind, name);
        }
    }
    FOR_CHILDREN(child, node) {
        count += list_references(r, child);
    }
    return count;
}

bool is_referenced(Reader *r, const XmlNode *node, Use use) {
    const char *name = xml_attribute(node, "name");
    if (!name)
        return false;
    if (!r->references.slots) {
        const XmlNode *root = node;
        while (root->parent)
            root = root->parent;
        r->references = name_table(r->scratch, 2 * list_references(r, root));
        list_references(r, root);
    }
    char key[KEY_BYTES];
    write_key(key, use, node->tag, name);
    return name_find(&r->references, key) >= 0;
}
