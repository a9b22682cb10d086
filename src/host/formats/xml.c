#include "host/formats/xml.h"

#include <expat.h>
#include <string.h>

#include "host/formats/text.h"

typedef struct Builder {
    XML_Parser parser;
    const char *file, *text;
    XmlBudget *spent;
    Arena *arena;
    XmlNode *open, **slot; /* where the next element goes */
    stx_status status;
    stx_error *error;
} Builder;

static char *blank(char *from, const char *end) {
    for (; from < end; from++)
        if (*from != '\n' && *from != '\r')
            *from = ' ';
    return from;
}

/* MuJoCo reads files that Expat refuses: with text before the declaration, or "--" in a comment.
 * So those parts are blanked, which keeps the lines. A part left open stays for Expat to report. */
static void blank_non_elements(char *text) {
    static const struct {
        const char *open, *close;
        bool kept;
    } PARTS[] = {{"<!--", "-->", false}, {"<?", "?>", false}, {"<![CDATA[", "]]>", true}};
    for (char *at = blank(text, text + strcspn(text, "<")); (at = strchr(at, '<')); at++) {
        for (int i = 0; i < LENGTH(PARTS); i++) {
            if (strncmp(at, PARTS[i].open, strlen(PARTS[i].open)) != 0)
                continue;
            char *close = strstr(at + strlen(PARTS[i].open), PARTS[i].close);
            if (!close)
                return;
            if (!PARTS[i].kept)
                blank(at, close + strlen(PARTS[i].close));
            at = close;
            break;
        }
    }
}

static Source here(const Builder *b) {
    return (Source){b->file, (int)XML_GetCurrentLineNumber(b->parser)};
}

static void stop(Builder *b, stx_status status) {
    b->status = status;
    XML_StopParser(b->parser, XML_FALSE);
}

static XmlNode *copy_element(Arena *arena, const char *tag, const char **attributes) {
    int count = 0;
    while (attributes[count])
        count++;
    XmlNode *node = ARENA_ARRAY(arena, XmlNode, 1);
    const char **copies = ARENA_ARRAY(arena, const char *, count + 1);
    if (!node || !copies)
        return NULL;
    for (int i = 0; i < count; i++)
        copies[i] = arena_string(arena, attributes[i]);
    node->tag = arena_string(arena, tag);
    node->attributes = copies;
    return arena->exhausted ? NULL : node;
}

static stx_status add_element(Builder *b, const char *tag, const char **attributes) {
    if (++b->spent->depth > MAX_XML_DEPTH)
        return fail_at(b->error, STX_ERROR_MODEL, here(b),
                       "elements are nested beyond the limit of %d", MAX_XML_DEPTH);
    if (++b->spent->elements > MAX_XML_ELEMENTS)
        return fail_at(b->error, STX_ERROR_MODEL, here(b),
                       "the model passes the limit of %d elements", MAX_XML_ELEMENTS);
    XmlNode *node = copy_element(b->arena, tag, attributes);
    if (!node)
        return fail_memory(b->error);
    node->text = b->text + XML_GetCurrentByteIndex(b->parser) + XML_GetCurrentByteCount(b->parser);
    node->source = here(b);
    node->parent = b->open;
    b->open = *b->slot = node;
    b->slot = &node->first_child;
    return STX_OK;
}

static void on_start(void *builder, const char *tag, const char **attributes) {
    stx_status status = add_element(builder, tag, attributes);
    if (status != STX_OK)
        stop(builder, status);
}

static void on_end(void *builder, const char *tag) {
    (void)tag;
    Builder *b = builder;
    if (b->status != STX_OK)
        return;
    b->spent->depth--;
    b->slot = &b->open->next;
    b->open = b->open->parent;
}

static void on_doctype(void *builder, const char *name, const char *system, const char *public_id,
                       int has_declarations) {
    (void)name, (void)system, (void)public_id;
    Builder *b = builder;
    if (has_declarations)
        stop(b, fail_at(b->error, STX_ERROR_MODEL, here(b),
                        "a DOCTYPE with declarations, such as entities, is not read"));
}

static stx_status fail_syntax(const Builder *b) {
    enum XML_Error code = XML_GetErrorCode(b->parser);
    if (code == XML_ERROR_NO_MEMORY)
        return fail_memory(b->error);
    const char *cause = XML_ErrorString(code);
    if (code == XML_ERROR_NO_ELEMENTS)
        cause = b->open ? "the file ends early" : "the file has no elements";
    set_failure(b->error, STX_ERROR_MODEL, here(b), "not valid XML: %s", cause);
    if (b->open)
        error_append(b->error, ", inside the <%s> of line %d", b->open->tag, b->open->source.line);
    return STX_ERROR_MODEL;
}

stx_status xml_parse(Bytes file, const char *path, XmlBudget *spent, Arena *arena, XmlNode **root,
                     stx_error *error) {
    char *text = NULL;
    TRY(text_decode(file.data, file.size, path, arena, &text, error));
    Builder b = {XML_ParserCreate("UTF-8"), path, text, spent, arena, NULL, root, STX_OK, error};
    if (!b.parser)
        return fail_memory(error);
    blank_non_elements(text);
    XML_SetUserData(b.parser, &b);
    XML_SetElementHandler(b.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(b.parser, on_doctype);
    if (XML_Parse(b.parser, text, (int)strlen(text), XML_TRUE) != XML_STATUS_OK &&
        b.status == STX_OK)
        b.status = fail_syntax(&b);
    XML_ParserFree(b.parser);
    return b.status;
}

stx_status xml_load(const char *path, const char *text, Source wanted_at, XmlBudget *spent,
                    Arena *arena, XmlNode **root, stx_error *error) {
    Bytes file = {text, text ? strlen(text) : 0};
    if (!text)
        TRY(file_read(spent->store, path, wanted_at, arena, &file, error));
    spent->bytes += file.size;
    if (++spent->files > MAX_XML_FILES || spent->bytes > MAX_FILE_BYTES)
        return fail_at(error, STX_ERROR_MODEL, wanted_at.file ? wanted_at : ((Source){path, 0}),
                       "with its includes, the model passes the limit of %d files or %d MiB",
                       MAX_XML_FILES, MAX_FILE_BYTES >> 20);
    return xml_parse(file, path, spent, arena, root, error);
}

void xml_append(XmlNode *parent, XmlNode *child) {
    if (!parent || !child)
        return;
    XmlNode **slot = parent->last_child ? &parent->last_child->next : &parent->first_child;
    while (*slot)
        slot = &(*slot)->next;
    *slot = parent->last_child = child;
    child->parent = parent;
    child->next = NULL;
}

int xml_count_children(const XmlNode *node) {
    int count = 0;
    FOR_CHILDREN(child, node) {
        count++;
    }
    return count;
}

int xml_count_subtree(const XmlNode *node) {
    int count = 1;
    FOR_CHILDREN(child, node) {
        count += xml_count_subtree(child);
    }
    return count;
}

const char *xml_attribute(const XmlNode *node, const char *name) {
    for (const char **pair = node->attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    return NULL;
}

bool xml_is(const XmlNode *node, const char *tag) {
    return strcmp(node->tag, tag) == 0;
}

XmlNode *xml_seek(XmlNode *node, const char *tag) {
    while (node && !xml_is(node, tag))
        node = node->next;
    return node;
}
