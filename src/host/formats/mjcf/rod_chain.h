/* Expands a rod into a chain of bodies, one for each segment, which model a Cosserat rod. */
#pragma once

#include "host/formats/mjcf/copier.h"
#include "host/model/rod.h"

/* A rod has at most this many segments, since each is nested in the one before. */
enum { MAX_SEGMENTS = 2 * MAX_XML_DEPTH };

typedef enum RodStart { START_FREE, START_BALL, START_FIXED } RodStart;

typedef struct RodChain {
    Reader *reader;
    const XmlNode *node;
    const XmlNode *geom, *joint; /* the patterns for each segment; the joint's may be NULL */
    const char *prefix;
    bool is_flex; /* whether it has the names of a <flexcomp>, and not of a <composite> */
    const vec3 *points;
    int segments;
    RodStart start;
    RodSegment moduli;
    vec3 size; /* the geom's size */
    bool is_box, self_collides;
} RodChain;

/* Appends the bodies to `parent`, and the exclusions among them to `root`. Returns the last body.
 */
XmlNode *add_rod_chain(const RodChain *c, XmlNode *parent, XmlNode *root);

/* Returns the name of a segment's body if `kind` is 'B', or of its joint if that is 'J'. */
const char *segment_name(const RodChain *c, char kind, int segment);

const char *format_vec3(Reader *r, vec3 v);
