/* Builds the tree of an XML file with Expat, from text that iconv() has decoded. */
#include "host/formats/xml.h"

#include <expat.h>
#include <stdio.h>
#include <string.h>

#include "host/formats/encoding.h"

typedef struct Builder {
    XML_Parser parser;
    const char *file, *text;
    XmlBudget *budget;
    Arena *arena;
    XmlNode *open, **slot; /* the innermost open element, and the link to the next one */
    stx_status status;
    stx_error *error;
} Builder;

static char *blank(char *from, const char *end) {
    for (; from < end; from++)
        if (*from != '\n' && *from != '\r')
            *from = ' ';
    return from;
}

/* Blanks comments, processing instructions and the text before the first of those or the root, and
 * keeps the line breaks. MuJoCo loads files with text before the declaration, or with "--" in a
 * comment, which Expat would refuse. An unclosed comment stays for Expat to report. */
static void blank_non_elements(char *text) {
    static const struct {
        const char *open, *close;
        bool kept;
    } CONSTRUCTS[] = {{"<!--", "-->", false}, {"<?", "?>", false}, {"<![CDATA[", "]]>", true}};
    for (char *at = blank(text, text + strcspn(text, "<")); (at = strchr(at, '<')); at++) {
        for (int i = 0; i < LENGTH(CONSTRUCTS); i++) {
            if (strncmp(at, CONSTRUCTS[i].open, strlen(CONSTRUCTS[i].open)) != 0)
                continue;
            char *close = strstr(at + strlen(CONSTRUCTS[i].open), CONSTRUCTS[i].close);
            if (!close)
                return;
            if (!CONSTRUCTS[i].kept)
                blank(at, close + strlen(CONSTRUCTS[i].close));
            at = close;
            break;
        }
    }
}

static Source current_source(const Builder *b) {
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
    if (++b->budget->depth > MAX_XML_DEPTH)
        return fail_at(b->error, STX_ERROR_MODEL, current_source(b),
                       "elements are nested beyond the limit of %d", MAX_XML_DEPTH);
    if (++b->budget->elements > MAX_XML_ELEMENTS)
        return fail_at(b->error, STX_ERROR_MODEL, current_source(b),
                       "the model passes the limit of %d elements", MAX_XML_ELEMENTS);
    XmlNode *node = copy_element(b->arena, tag, attributes);
    if (!node)
        return fail_memory(b->error);
    node->text = b->text + XML_GetCurrentByteIndex(b->parser) + XML_GetCurrentByteCount(b->parser);
    node->source = current_source(b);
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
    b->budget->depth--;
    b->slot = &b->open->next;
    b->open = b->open->parent;
}

static void on_doctype(void *builder, const char *name, const char *system, const char *public_id,
                       int has_declarations) {
    (void)name, (void)system, (void)public_id;
    Builder *b = builder;
    if (has_declarations)
        stop(b, fail_at(b->error, STX_ERROR_MODEL, current_source(b),
                        "a DOCTYPE with declarations, such as entities, is not read"));
}

static stx_status fail_syntax(const Builder *b) {
    enum XML_Error code = XML_GetErrorCode(b->parser);
    if (code == XML_ERROR_NO_MEMORY)
        return fail_memory(b->error);
    const char *cause = XML_ErrorString(code);
    if (code == XML_ERROR_NO_ELEMENTS)
        cause = b->open ? "the file ends early" : "the file has no elements";
    set_failure(b->error, STX_ERROR_MODEL, current_source(b), "not valid XML: %s", cause);
    if (b->open)
        error_append(b->error, ", inside the <%s> of line %d", b->open->tag, b->open->source.line);
    return STX_ERROR_MODEL;
}

typedef struct Declaration {
    char encoding[64]; /* empty if none is declared */
    int line;
    bool is_malformed;
} Declaration;

static void on_declaration(void *declaration, const char *version, const char *encoding,
                           int standalone) {
    (void)version, (void)standalone;
    Declaration *d = declaration;
    d->is_malformed = false;
    snprintf(d->encoding, sizeof d->encoding, "%s", encoding ? encoding : "");
}

static bool is_comment(const char *markup) {
    return strncmp(markup, "<!--", 4) == 0;
}

static bool is_declaration(const char *markup) {
    return strncmp(markup, "<?xml", 5) == 0 && strchr(" \t\r\n", markup[5]);
}

/* Reads the XML declaration, which may follow text, comments and processing instructions. Expat
 * knows few encodings, so it only reports the name. A declaration that it cannot parse declares
 * nothing. */
static stx_status read_declaration(Bytes file, Declaration *declaration, stx_error *error) {
    const char *end = file.data + file.size, *start = memchr(file.data, '<', file.size);
    while (start &&
           (is_comment(start) || (strncmp(start, "<?", 2) == 0 && !is_declaration(start)))) {
        start = is_comment(start) ? strstr(start + 4, "-->") : strstr(start, "?>");
        start = start ? strchr(start, '<') : NULL;
    }
    const char *close = start ? memchr(start, '>', (size_t)(end - start)) : NULL;
    if (!close)
        return STX_OK;
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        return fail_memory(error);
    declaration->line = line_number(file.data, start);
    declaration->is_malformed = is_declaration(start);
    XML_SetUserData(parser, declaration);
    XML_SetXmlDeclHandler(parser, on_declaration);
    /* In UTF-16 the '>' takes two bytes. The second is at worst the file's terminator. */
    XML_Parse(parser, start, (int)(close + 2 - start), XML_FALSE);
    bool is_exhausted = XML_GetErrorCode(parser) == XML_ERROR_NO_MEMORY;
    XML_ParserFree(parser);
    return is_exhausted ? fail_memory(error) : STX_OK;
}

#define EXAMPLE_DECLARATION "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>"

/* Says what to do about bytes that do not fit, which depends on what chose the encoding. */
static const char *encoding_remedy(const DecodedText *decoded, const Declaration *declaration,
                                   bool is_string) {
    if (is_string)
        return "a model that is given as a string must be UTF-8";
    if (decoded->has_mark)
        return "the file's byte order mark chose that encoding, so retype the line, or save the "
               "file again as UTF-8";
    if (declaration->is_malformed)
        return "the XML declaration is malformed, so write it as in " EXAMPLE_DECLARATION
               ", or save the file as UTF-8";
    return "declare the file's encoding, as in " EXAMPLE_DECLARATION ", or save it as UTF-8";
}

/* Gives the UTF-8 that Expat parses. A string is text already, so its declaration is ignored. */
static stx_status decode_xml(Bytes file, const char *path, bool is_string, Arena *arena,
                             char **text, stx_error *error) {
    Declaration declaration = {0};
    if (!is_string)
        TRY(read_declaration(file, &declaration, error));
    const char *declared = *declaration.encoding ? declaration.encoding : NULL;
    Source source = {path, declaration.line};
    DecodedText decoded;
    TRY(decode_text(file, declared, source, arena, &decoded, error));
    if (declared && !strstr(decoded.text, "<?xml"))
        return fail_at(
            error, STX_ERROR_FILE, source,
            "the file declares the encoding '%s', but is not saved in it, or lacks its byte order "
            "mark; declare its real encoding, or save it as UTF-8 and declare that",
            declared);
    *text = decoded.text;
    blank_non_elements(*text);
    const char *undecodable = strchr(*text, UNDECODABLE);
    if (!undecodable)
        return STX_OK;
    source.line = line_number(*text, undecodable);
    return fail_at(error, STX_ERROR_FILE, source, "this line has bytes that are not valid %s; %s",
                   decoded.encoding, encoding_remedy(&decoded, &declaration, is_string));
}

static stx_status parse(Bytes file, const char *path, bool is_string, XmlBudget *budget,
                        Arena *arena, XmlNode **root, stx_error *error) {
    char *text = NULL;
    TRY(decode_xml(file, path, is_string, arena, &text, error));
    Builder b = {XML_ParserCreate("UTF-8"), path, text, budget, arena, NULL, root, STX_OK, error};
    if (!b.parser)
        return fail_memory(error);
    XML_SetUserData(b.parser, &b);
    XML_SetElementHandler(b.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(b.parser, on_doctype);
    if (XML_Parse(b.parser, text, (int)strlen(text), XML_TRUE) != XML_STATUS_OK &&
        b.status == STX_OK)
        b.status = fail_syntax(&b);
    XML_ParserFree(b.parser);
    return b.status;
}

stx_status xml_parse(Bytes file, const char *path, XmlBudget *budget, Arena *arena, XmlNode **root,
                     stx_error *error) {
    return parse(file, path, false, budget, arena, root, error);
}

stx_status xml_load(const char *path, const char *text, Source referrer, XmlBudget *budget,
                    Arena *arena, XmlNode **root, stx_error *error) {
    Bytes file = {text, text ? strlen(text) : 0};
    if (!text)
        TRY(file_read(budget->file_set, path, referrer, arena, &file, error));
    budget->bytes += file.size;
    if (++budget->files > MAX_XML_FILES || budget->bytes > MAX_FILE_BYTES)
        return fail_at(error, STX_ERROR_MODEL, referrer.file ? referrer : ((Source){path, 0}),
                       "with its includes, the model passes the limit of %d files or %d MiB",
                       MAX_XML_FILES, MAX_FILE_BYTES >> 20);
    return parse(file, path, text != NULL, budget, arena, root, error);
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
