/* An XML file as a tree of elements that know their lines. */
#pragma once

#include "host/formats/files.h"

enum { MAX_XML_DEPTH = 1024, MAX_XML_ELEMENTS = 1 << 21, MAX_XML_FILES = 10000 };

typedef struct XmlNode {
    const char *tag;
    const char **attributes; /* name, value, name, value, ..., NULL */
    const char *text;        /* as written after its start tag, up to the next '<' */
    Source source;
    struct XmlNode *parent, *first_child, *next;
    struct XmlNode *last_child; /* kept only by xml_append() */

    /* For the reader of a format to use as it needs. */
    void *owner;
    const void *detail;
    struct XmlNode *copy, *related[2];
    int index, stamp;
    bool lost_a_child;
} XmlNode;

/* Shared by the files of one model, so that the limits hold for all of them together. */
typedef struct XmlBudget {
    const Files *store;
    int depth, elements, files;
    size_t bytes;
} XmlBudget;

/* Reads `text`, or the file at `path` if that is NULL. `path` must outlive the tree. */
stx_status xml_load(const char *path, const char *text, Source wanted_at, XmlBudget *spent,
                    Arena *arena, XmlNode **root, stx_error *error);

/* The same for a file that has been read. */
stx_status xml_parse(Bytes file, const char *path, XmlBudget *spent, Arena *arena, XmlNode **root,
                     stx_error *error);

/* Makes an element the last child of another. It does nothing if either is NULL. */
void xml_append(XmlNode *parent, XmlNode *child);

int xml_count_children(const XmlNode *node);

/* The node itself included. */
int xml_count_subtree(const XmlNode *node);

/* NULL if absent. */
const char *xml_attribute(const XmlNode *node, const char *name);

bool xml_is(const XmlNode *node, const char *tag);

/* This node or the first after it with the tag, or NULL. */
XmlNode *xml_seek(XmlNode *node, const char *tag);

#define FOR_CHILDREN(child, node)                                                                  \
    for (XmlNode *child = (node)->first_child; child; child = child->next)
#define FOR_TAGGED(child, node, tag)                                                               \
    for (XmlNode *child = xml_seek((node)->first_child, tag); child;                               \
         child = xml_seek(child->next, tag))
