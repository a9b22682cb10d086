/* Parses an XML file into a tree of elements, each of which knows its file and line. */
#pragma once

#include "host/formats/files.h"

/* Elements nest at most this deep, which bounds the readers' recursion. */
enum { MAX_XML_DEPTH = 1024 };

/* A model has at most this many elements, with its includes and copies. */
enum { MAX_XML_ELEMENTS = 1 << 21 };

/* A model reads at most this many XML files. */
enum { MAX_XML_FILES = 10000 };

typedef struct XmlNode {
    const char *tag;
    const char **attributes; /* name, value, name, value, ..., NULL */
    const char *text;        /* the raw text after the start tag; it ends at the next '<' */
    Source source;
    struct XmlNode *parent, *first_child, *next;
    struct XmlNode *last_child; /* maintained only by xml_append() */

    /* The reader of each format uses these members as it needs. */
    void *owner;
    const void *detail;
    const char *prefix;
    struct XmlNode *copy, *related[2];
    int index, stamp;
    bool has_pruned_child;
} XmlNode;

/* The files of one model share a budget, so that the limits apply to them together. */
typedef struct XmlBudget {
    const Files *file_set;
    int depth, elements, files;
    size_t bytes;
} XmlBudget;

/* Parses `text`, which is UTF-8 whatever it declares, or else the file at `path`. `path` must
 * outlive the tree. */
stx_status xml_load(const char *path, const char *text, Source referrer, XmlBudget *budget,
                    Arena *arena, XmlNode **root, stx_error *error);

/* Parses a file that file_read() gave. */
stx_status xml_parse(Bytes file, const char *path, XmlBudget *budget, Arena *arena, XmlNode **root,
                     stx_error *error);

/* Makes an element the last child of another. Does nothing if either is NULL. */
void xml_append(XmlNode *parent, XmlNode *child);

int xml_count_children(const XmlNode *node);

/* Counts the node and all its descendants. */
int xml_count_subtree(const XmlNode *node);

/* Returns the attribute's value, or NULL if it is absent. */
const char *xml_attribute(const XmlNode *node, const char *name);

bool xml_is(const XmlNode *node, const char *tag);

/* Returns the first element with this tag among the node and its later siblings, or NULL. */
XmlNode *xml_seek(XmlNode *node, const char *tag);

#define FOR_CHILDREN(child, node)                                                                  \
    for (XmlNode *child = (node)->first_child; child; child = child->next)
#define FOR_TAGGED(child, node, tag)                                                               \
    for (XmlNode *child = xml_seek((node)->first_child, tag); child;                               \
         child = xml_seek(child->next, tag))
