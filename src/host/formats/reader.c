/* Records a reader's first failure, and parses the values of attributes. */
#include "host/formats/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SPACES[] = " \t\r\n";

void reader_record(Reader *r, stx_status status) {
    if (status == STX_OK || !reader_ok(r))
        return;
    r->status = status;
    r->error = NULL;
}

void reader_fail(Reader *r, Source source, const char *format, ...) {
    va_list values;
    va_start(values, format);
    describe_failure(r->error, STX_ERROR_MODEL, source, format, values);
    va_end(values);
    reader_record(r, STX_ERROR_MODEL);
}

void reader_unsupported(Reader *r, Source source, const char *format, ...) {
    stx_error subject;
    va_list values;
    va_start(values, format);
    describe_failure(&subject, STX_OK, (Source){NULL, 0}, format, values);
    va_end(values);
    if (r->skip_unsupported)
        model_note(r->model, STX_NOTE_WARNING, source, "%s is not supported, and was left out",
                   subject.message);
    else
        reader_record(r,
                      fail_at(r->error, STX_ERROR_UNSUPPORTED, source,
                              "%s is not supported; --skip-unsupported loads the model without it",
                              subject.message));
}

Reader *begin_lenient(const Reader *r, Lenient *lenient) {
    lenient->reader = *r;
    lenient->reader.error = reader_ok(r) ? &lenient->fault : NULL;
    return &lenient->reader;
}

bool end_lenient(Reader *r, const Lenient *lenient) {
    if (lenient->reader.status == STX_ERROR_MEMORY)
        reader_record(r, fail_memory(r->error));
    else if (reader_ok(r) && !reader_ok(&lenient->reader))
        model_note(r->model, STX_NOTE_WARNING, (Source){NULL, 0},
                   "%s; this affects only how the model looks", lenient->fault.message);
    return reader_ok(&lenient->reader);
}

void add_drawn_object(Reader *r, stx_object kind, Label *object) {
    Lenient lenient;
    Reader *l = begin_lenient(r, &lenient);
    if (reader_ok(l))
        reader_record(l, model_add(r->model, kind, object, l->error));
    if (end_lenient(r, &lenient) || !reader_ok(r))
        return;
    object->name = "";
    reader_record(r, model_add(r->model, kind, object, r->error));
}

static int count_words(const char *text) {
    int count = 0;
    for (text += strspn(text, SPACES); *text; text += strspn(text, SPACES), count++)
        text += strcspn(text, SPACES);
    return count;
}

int count_numbers(const XmlNode *node, const char *name) {
    const char *text = xml_attribute(node, name);
    return text ? count_words(text) : 0;
}

static bool parse_numbers(Reader *r, const XmlNode *node, const char *name, double *values,
                          int count) {
    const char *text = xml_attribute(node, name);
    for (int i = 0; i < count; i++) {
        text += strspn(text, SPACES);
        size_t length = strcspn(text, SPACES);
        char *end = NULL;
        double value = strtod(text, &end);
        if (end != text + length || !isfinite(value)) {
            reader_fail(r, node->source, "%s of <%s>: '%.*s' is not a finite number%s", name,
                        node->tag, (int)(length < 40 ? length : 40), text,
                        *end == ',' ? "; write decimals with a point, and lists with spaces" : "");
            return false;
        }
        values[i] = value;
        text = end;
    }
    return true;
}

int read_numbers(Reader *r, const XmlNode *node, const char *name, double *values, int min_count,
                 int max_count) {
    int count = count_numbers(node, name);
    if (!count || (count <= max_count && !parse_numbers(r, node, name, values, count)))
        return 0;
    if (count >= min_count && count <= max_count)
        return count;
    reader_fail(r, node->source, "%s of <%s> has %d number%s, but takes %s%d", name, node->tag,
                count, count == 1 ? "" : "s",
                min_count == max_count ? ""
                : count > max_count    ? "at most "
                                       : "at least ",
                count > max_count ? max_count : min_count);
    return 0;
}

bool read_number(Reader *r, const XmlNode *node, const char *name, double *value) {
    return read_numbers(r, node, name, value, 1, 1);
}

bool read_nonnegative(Reader *r, const XmlNode *node, const char *name, double *value) {
    bool given = read_number(r, node, name, value);
    if (given && *value < 0)
        reader_fail(r, node->source, "%s of <%s> cannot be negative", name, node->tag);
    return given;
}

/* Accepts the unsigned range too, since bit masks may be written so. */
bool read_integer(Reader *r, const XmlNode *node, const char *name, int *value) {
    double number = 0;
    if (!read_number(r, node, name, &number))
        return false;
    if (number != floor(number) || number < INT32_MIN || number > UINT32_MAX)
        reader_fail(r, node->source, "%s of <%s> must be a whole number of 32 bits", name,
                    node->tag);
    else
        *value = (int32_t)(uint32_t)(int64_t)number;
    return true;
}

static bool read_into_vec3(Reader *r, const XmlNode *node, const char *name, int min_count,
                           vec3 *value) {
    double numbers[3];
    store3(numbers, *value);
    int count = read_numbers(r, node, name, numbers, min_count, 3);
    *value = load3(numbers);
    return count > 0;
}

bool read_vec3(Reader *r, const XmlNode *node, const char *name, vec3 *value) {
    return read_into_vec3(r, node, name, 3, value);
}

bool read_vec3_prefix(Reader *r, const XmlNode *node, const char *name, vec3 *value) {
    return read_into_vec3(r, node, name, 1, value);
}

int read_choice(Reader *r, const XmlNode *node, const char *name, const char *choices,
                int otherwise) {
    const char *text = xml_attribute(node, name);
    int index = text ? word_index(choices, text) : otherwise;
    if (!text || index >= 0)
        return index;
    stx_error *error = r->error;
    reader_fail(r, node->source, "unknown %s '%s' of <%s>", name, text, node->tag);
    KnownNames known = make_known_names(error, text);
    add_known_words(&known, choices);
    return otherwise;
}

bool read_bool(Reader *r, const XmlNode *node, const char *name, bool *value) {
    *value = read_choice(r, node, name, "false true", *value);
    return xml_attribute(node, name) != NULL;
}

const char *read_required(Reader *r, const XmlNode *node, const char *name) {
    const char *text = xml_attribute(node, name);
    if (text && count_words(text))
        return text;
    reader_fail(r, node->source, "<%s> needs the attribute '%s'", node->tag, name);
    return "";
}

int find_reference(Reader *r, const XmlNode *node, const char *wanted, stx_object kind) {
    int index = model_find(r->model, kind, wanted);
    if (index == NONE)
        reader_record(
            r, model_fail_unknown(r->model, kind, wanted, node->source, STX_ERROR_MODEL, r->error));
    return index;
}

int read_reference(Reader *r, const XmlNode *node, const char *name, stx_object kind) {
    return find_reference(r, node, read_required(r, node, name), kind);
}

void keep_text(const XmlNode *node, const char *name, const char **text) {
    if (xml_attribute(node, name))
        *text = xml_attribute(node, name);
}

Label read_label(const XmlNode *node) {
    const char *name = xml_attribute(node, "name");
    return (Label){name ? name : "", node->source};
}

int read_scalar_joint(Reader *r, const XmlNode *node, const char *name) {
    int joint = read_reference(r, node, name, STX_JOINT);
    if (joint != NONE && joint_dofs(r->model->joints[joint].type) > 1)
        reader_fail(r, node->source, "%s of <%s> must be a hinge or a slide", name, node->tag);
    return joint;
}

bool check_length(Reader *r, const XmlNode *node, const char *name, double length) {
    bool usable = length > 1e-14 && isfinite(length);
    if (!usable)
        reader_fail(r, node->source, "%s of <%s> gives no direction: its length is %g", name,
                    node->tag, length);
    return usable;
}

vec3 unit_direction(Reader *r, const XmlNode *node, const char *name, vec3 vector) {
    return check_length(r, node, name, norm(vector)) ? mul(vector, 1 / norm(vector)) : unit3(2);
}

int read_list(Reader *r, const XmlNode *node, const char *name, int group, double **values) {
    int count = count_numbers(node, name);
    *values = ARENA_ARRAY(r->scratch, double, count);
    if (count % group)
        reader_fail(r, node->source, "%s of <%s> has %d numbers, which is not a multiple of %d",
                    name, node->tag, count, group);
    return reader_allocated(r, *values) ? read_numbers(r, node, name, *values, count, count) / group
                                        : 0;
}

int read_indices(Reader *r, const XmlNode *node, const char *name, int group, int bound,
                 int **indices) {
    double *values = NULL;
    int groups = read_list(r, node, name, group, &values);
    *indices = ARENA_ARRAY(r->scratch, int, groups *group);
    for (int i = 0; i < groups * group && reader_allocated(r, *indices); i++) {
        if (values[i] < 0 || values[i] >= bound || values[i] != floor(values[i]))
            reader_fail(r, node->source,
                        "%s of <%s> has %g, which is not a whole number from 0 to %d", name,
                        node->tag, values[i], bound - 1);
        else
            (*indices)[i] = (int)values[i];
    }
    return reader_ok(r) ? groups : 0;
}
