/* The state of reading one MJCF file, and the reading of its attributes.
 *
 * The first failure sticks: later ones are dropped, and values stay as they were. So a run of reads
 * needs no test in between, and only code that follows an index asks reader_ok(). */
#pragma once

#include "host/formats/xml.h"
#include "host/model/model.h"

typedef enum Tristate { IS_FALSE, IS_TRUE, IS_AUTO } Tristate;

/* The <compiler> element, and what else shapes how others are read. */
typedef struct Compiler {
    double angle_unit; /* in radians */
    char euler_sequence[4];
    bool automatic_limits, balance_inertia;
    Tristate inertia_from_geoms;
    double inertia_groups[2];
    double least_mass, least_inertia, total_mass;
    uint32_t disabled_actuator_groups;
} Compiler;

typedef struct Reader {
    stx_model *model;
    Arena *scratch;
    Compiler compiler;
    struct DefaultClass *classes;
    int class_count;
    NameTable class_names;
    bool skip_unsupported;
    stx_status status;
    stx_error *error; /* NULL once it holds a failure */
} Reader;

static inline bool reader_ok(const Reader *r) {
    return r->status == STX_OK;
}

/* Takes the result of a call that was given r->error. */
void reader_take(Reader *r, stx_status status);

PRINTF_LIKE(3, 4) void reader_fail(Reader *r, Source source, const char *format, ...);

/* Something that changes the physics and is not built: a failure, or a warning if asked for. The
 * text is a subject, to which "is not supported" is added. */
PRINTF_LIKE(3, 4) void reader_unsupported(Reader *r, Source source, const char *format, ...);

PRINTF_LIKE(4, 5)
void reader_note(Reader *r, stx_note kind, Source source, const char *format, ...);

/* Each leaves its target alone if the attribute is absent, and says whether it read any. */

/* Returns how many numbers there were, between `least` and `most`. */
int read_numbers(Reader *r, const XmlNode *node, const char *name, double *values, int least,
                 int most);
bool read_number(Reader *r, const XmlNode *node, const char *name, double *value);
bool read_nonnegative(Reader *r, const XmlNode *node, const char *name, double *value);
bool read_integer(Reader *r, const XmlNode *node, const char *name, int *value);
bool read_vec3(Reader *r, const XmlNode *node, const char *name, vec3 *value);
bool read_bool(Reader *r, const XmlNode *node, const char *name, bool *value);

/* Up to `most` numbers, of which only the first three are kept. */
bool read_vec3_prefix(Reader *r, const XmlNode *node, const char *name, int most, vec3 *value);

/* The place of the value among `choices`, which spaces separate, or `otherwise`. */
int read_choice(Reader *r, const XmlNode *node, const char *name, const char *choices,
                int otherwise);

/* A failure, and "", if it is absent. */
const char *read_required(Reader *r, const XmlNode *node, const char *name);

/* The index of the object with a name, or with the name in a required attribute; else NONE. */
int find_reference(Reader *r, const XmlNode *node, const char *wanted, stx_object kind);
int read_reference(Reader *r, const XmlNode *node, const char *name, stx_object kind);

Label read_label(const XmlNode *node);

/* Such as `limited` and `range`, or with the prefix "ctrl", `ctrllimited` and `ctrlrange`. Until
 * resolve_bounds(), `limited` is a Tristate. */
void read_bounds(Reader *r, const XmlNode *node, const char *prefix, Bounds *bounds);
void resolve_bounds(Reader *r, const XmlNode *node, const char *prefix, Bounds *bounds);
