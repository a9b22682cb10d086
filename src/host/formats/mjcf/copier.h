/* Copies elements under new names, together with the elements elsewhere that refer to them. */
#pragma once

#include "host/formats/mjcf/document.h"

typedef struct Copier {
    Reader *reader;
    NameTable names; /* the kind and name of each original */
    XmlNode **dependents;
    int dependent_count;
    int stamp; /* the mark that the originals bear */
    const char *prefix, *suffix;
} Copier;

/* The originals are `first` and, `with_siblings`, the elements after it. Another element of their
 * document is a dependent if any of its references names an original or, with `needs_all`, if all
 * do. */
Copier make_copier(Reader *r, XmlNode *first, bool with_siblings, bool needs_all);

/* Returns a renamed copy of a subtree, or NULL after a failure. */
XmlNode *copy_element(const Copier *c, XmlNode *node);

/* Appends copies of the dependents to a document. */
void copy_dependents(const Copier *c, XmlNode *root);

/* Returns an empty element with the source and the document of `origin`, or NULL after a
 * failure. */
XmlNode *new_element(Reader *r, const char *tag, const XmlNode *origin);

/* The list of attributes alternates names and values, and ends with NULL. */
void set_attributes(Reader *r, XmlNode *node, const char *const *attributes);
XmlNode *new_element_with(Reader *r, const char *tag, const XmlNode *origin,
                          const char *const *attributes);
