/* The state of reading one model, and the reading of its attributes.
 *
 * The first failure sticks: later ones are dropped, and values stay as they were. So a run of reads
 * needs no test in between, and only code that follows an index asks reader_ok(). */
#pragma once

#include "host/formats/xml.h"
#include "host/model/model.h"

typedef struct Reader {
    stx_model *model;
    Arena *scratch;
    Files files;
    XmlBudget spent;
    int assets, copiers; /* how many there have been */
    const XmlNode **carvings;
    NameTable carved_geoms; /* the place of each among those */
    NameTable paired_geoms; /* made when it is first needed */
    struct QueuedFlex *queued_flexes;
    bool skip_unsupported;
    stx_status status;
    stx_error *error; /* NULL once it holds a failure */
} Reader;

static inline bool reader_ok(const Reader *r) {
    return r->status == STX_OK;
}

/* Takes the result of a call that was given r->error. */
void reader_take(Reader *r, stx_status status);

/* Whether all is well after an allocation from the scratch arena. */
static inline bool reader_has(Reader *r, const void *memory) {
    if (!memory || r->scratch->exhausted)
        reader_take(r, fail_memory(r->error));
    return memory && reader_ok(r);
}

PRINTF_LIKE(3, 4) void reader_fail(Reader *r, Source source, const char *format, ...);

/* Something that changes the physics and is not built: a failure, or a warning if asked for. The
 * text is a subject, to which "is not supported" is added. */
PRINTF_LIKE(3, 4) void reader_unsupported(Reader *r, Source source, const char *format, ...);

/* How many words an attribute has. */
int count_numbers(const XmlNode *node, const char *name);

/* Each leaves its target alone if the attribute is absent, and says whether it read any. */

/* Returns how many numbers there were, between `least` and `most`. */
int read_numbers(Reader *r, const XmlNode *node, const char *name, double *values, int least,
                 int most);
bool read_number(Reader *r, const XmlNode *node, const char *name, double *value);
bool read_nonnegative(Reader *r, const XmlNode *node, const char *name, double *value);
bool read_integer(Reader *r, const XmlNode *node, const char *name, int *value);
bool read_vec3(Reader *r, const XmlNode *node, const char *name, vec3 *value);
bool read_bool(Reader *r, const XmlNode *node, const char *name, bool *value);

/* Into the scratch arena. Returns how many groups of `group` numbers there are. */
int read_list(Reader *r, const XmlNode *node, const char *name, int group, double **values);

/* A list of whole numbers from 0 up to a bound, in groups. Returns the number of groups. */
int read_indices(Reader *r, const XmlNode *node, const char *name, int group, int bound,
                 int **indices);

/* From one to three numbers. */
bool read_vec3_prefix(Reader *r, const XmlNode *node, const char *name, vec3 *value);

/* The place of the value among `choices`, which spaces separate, or `otherwise`. */
int read_choice(Reader *r, const XmlNode *node, const char *name, const char *choices,
                int otherwise);

/* A failure, and "", if it is absent. */
const char *read_required(Reader *r, const XmlNode *node, const char *name);

/* The index of the object with a name, or with the name in a required attribute; else NONE. */
int find_reference(Reader *r, const XmlNode *node, const char *wanted, stx_object kind);
int read_reference(Reader *r, const XmlNode *node, const char *name, stx_object kind);

Label read_label(const XmlNode *node);

/* As read_reference(), for a hinge or a slide. */
int read_scalar_joint(Reader *r, const XmlNode *node, const char *name);

/* A failure if the length is of no use. `name` is the attribute that it came from. */
bool check_length(Reader *r, const XmlNode *node, const char *name, double length);

/* The same for a vector, which is then the z axis. */
vec3 unit_direction(Reader *r, const XmlNode *node, const char *name, vec3 vector);
