/* The Reader holds the state of loading one model, and these functions parse attributes.
 *
 * Only the first failure is recorded, and a failed read leaves its target unchanged. A series of
 * reads therefore needs no checks in between, and only code that follows an index must call
 * reader_ok(). */
#pragma once

#include "host/formats/xml.h"
#include "host/model/model.h"

typedef struct Reader {
    stx_model *model;
    Arena *scratch;
    Files files;
    XmlBudget budget;
    int assets, copiers; /* the numbers of assets listed and of copiers made so far */
    const XmlNode **analytic_entries;
    NameTable analytic_geoms; /* from a geom's name to its index in analytic_entries */
    NameTable references;     /* see mjcf/references.h */
    struct QueuedFlex *queued_flexes;
    bool skip_unsupported, loads_all_meshes, keeps_inputs;
    bool fuses_static, discards_visual; /* the edits that <compiler> asks for */
    bool may_sleep;                     /* whether MuJoCo would let bodies sleep */
    stx_status status;
    stx_error *error; /* NULL after the first failure, to keep its message */
} Reader;

static inline bool reader_ok(const Reader *r) {
    return r->status == STX_OK;
}

/* Records the status of a call that was given r->error. */
void reader_record(Reader *r, stx_status status);

/* Checks an allocation from the scratch arena. Returns false if it failed, or if anything has. */
static inline bool reader_allocated(Reader *r, const void *memory) {
    if (!memory || r->scratch->exhausted)
        reader_record(r, fail_memory(r->error));
    return memory && reader_ok(r);
}

PRINTF_LIKE(3, 4) void reader_fail(Reader *r, Source source, const char *format, ...);

/* Reports an unsupported feature that affects the physics: as a failure, or as a warning under
 * skip_unsupported. The text names the feature, and "is not supported" is appended. */
PRINTF_LIKE(3, 4) void reader_unsupported(Reader *r, Source source, const char *format, ...);

/* A fault in a model's appearance is only a warning. What is read through a Lenient's reader
 * cannot fail the load, unless memory runs out. */
typedef struct Lenient {
    Reader reader;
    stx_error fault;
} Lenient;

Reader *begin_lenient(const Reader *r, Lenient *lenient);

/* Turns the first fault into a warning. Returns whether there was none. */
bool end_lenient(Reader *r, const Lenient *lenient);

/* Adds a light, a material or a texture. If its name is taken, it gets a warning and no name. */
void add_drawn_object(Reader *r, stx_object kind, Label *object);

/* Counts the words of an attribute, which has none if it is absent. */
int count_numbers(const XmlNode *node, const char *name);

/* The read_ functions leave their target unchanged if the attribute is absent. Those that return a
 * bool tell whether they read a value. */

/* Reads from `min_count` to `max_count` numbers, and returns how many it read. */
int read_numbers(Reader *r, const XmlNode *node, const char *name, double *values, int min_count,
                 int max_count);
bool read_number(Reader *r, const XmlNode *node, const char *name, double *value);
bool read_nonnegative(Reader *r, const XmlNode *node, const char *name, double *value);
bool read_integer(Reader *r, const XmlNode *node, const char *name, int *value);
bool read_vec3(Reader *r, const XmlNode *node, const char *name, vec3 *value);
bool read_bool(Reader *r, const XmlNode *node, const char *name, bool *value);

/* Reads a list into the scratch arena. Returns how many groups of `group` numbers it has. */
int read_list(Reader *r, const XmlNode *node, const char *name, int group, double **values);

/* Reads a list of whole numbers from 0 to `bound` - 1. Returns the number of groups. */
int read_indices(Reader *r, const XmlNode *node, const char *name, int group, int bound,
                 int **indices);

/* Reads one, two or three numbers into the first components. */
bool read_vec3_prefix(Reader *r, const XmlNode *node, const char *name, vec3 *value);

/* Returns the index of the value among the space-separated `choices`, or `otherwise` if the
 * attribute is absent. Any other value is a failure. */
int read_choice(Reader *r, const XmlNode *node, const char *name, const char *choices,
                int otherwise);

/* Returns the attribute's value. If it is absent or blank, fails and returns "". */
const char *read_required(Reader *r, const XmlNode *node, const char *name);

/* These return the index of the object that `wanted`, or a required attribute, names. If there is
 * none, they fail and return NONE. */
int find_reference(Reader *r, const XmlNode *node, const char *wanted, stx_object kind);
int read_reference(Reader *r, const XmlNode *node, const char *name, stx_object kind);

/* Points `*text` at the attribute's value. */
void keep_text(const XmlNode *node, const char *name, const char **text);

Label read_label(const XmlNode *node);

/* Reads a reference to a joint, which must be a hinge or a slide. */
int read_scalar_joint(Reader *r, const XmlNode *node, const char *name);

/* Fails unless a vector of this length can be normalised. `name` is its attribute. */
bool check_length(Reader *r, const XmlNode *node, const char *name, double length);

/* Normalises a vector. If that is impossible, fails and returns the z axis. */
vec3 unit_direction(Reader *r, const XmlNode *node, const char *name, vec3 vector);
