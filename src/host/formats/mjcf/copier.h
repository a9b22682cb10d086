/* Copies elements under new names, together with the elements elsewhere that refer to them. */
#pragma once

#include "host/formats/mjcf/part.h"

typedef struct Copier {
    Reader *reader;
    NameTable names; /* of the originals, each after its kind */
    XmlNode **carried;
    int carried_count;
    int stamp; /* which the originals bear */
    const char *prefix, *suffix;
} Copier;

/* The originals are `first` and, if `with_siblings`, those after it. An element of their part is
 * carried along if any of its references is to one of them or, with `closed`, if all are. */
Copier open_copier(Reader *r, XmlNode *first, bool with_siblings, bool closed);

/* NULL after a failure. */
XmlNode *copy_element(const Copier *c, XmlNode *node);

/* Adds copies of the carried elements to the end of a document. */
void copy_carried(const Copier *c, XmlNode *root);

/* An element like `model` in place and part, with no attributes or children. NULL after a failure.
 */
XmlNode *new_element(Reader *r, const char *tag, const XmlNode *model);

/* Attributes are names and values by turns, up to a NULL. */
void set_attributes(Reader *r, XmlNode *node, const char *const *attributes);
XmlNode *new_element_with(Reader *r, const char *tag, const XmlNode *model,
                          const char *const *attributes);
