/* Parses the $MeshFormat, $Nodes and $Elements sections of Gmsh's MSH format. */
#include "host/formats/gmsh.h"

#include <stdlib.h>
#include <string.h>

/* Gmsh gives this type number to a tetrahedron of four nodes. */
enum { TETRAHEDRON = 4 };

typedef struct TaggedNode {
    double tag;
    int point;
} TaggedNode;

/* The parser keeps only its first fault, and reads every later number as zero. */
typedef struct Parser {
    const char *first, *next, *end;
    const char *fault;
    bool is_binary, is_version_2;
    Arena *arena;
    TaggedNode *tags;
    FlexMesh mesh;
} Parser;

static double record_fault(Parser *p, const char *fault) {
    p->fault = p->fault ? p->fault : fault;
    return 0;
}

static double text_number(Parser *p) {
    char *after = NULL;
    double value = p->fault ? 0 : strtod(p->next, &after);
    if (p->fault || after == p->next || !isfinite(value))
        return record_fault(p, "a number is missing here");
    p->next = after;
    return value;
}

static void read_bytes(Parser *p, void *value, size_t bytes) {
    if (p->fault || (size_t)(p->end - p->next) < bytes) {
        record_fault(p, "the file is cut short");
        return;
    }
    memcpy(value, p->next, bytes);
    p->next += bytes;
}

static double read_real(Parser *p) {
    double value = 0;
    if (!p->is_binary)
        return text_number(p);
    read_bytes(p, &value, sizeof value);
    return isfinite(value) ? value : record_fault(p, "a coordinate is not finite");
}

static double read_int(Parser *p) {
    int32_t value = 0;
    if (!p->is_binary)
        return text_number(p);
    read_bytes(p, &value, sizeof value);
    return value;
}

/* Reads a tag or a count, which has 64 bits in format 4.1 and 32 in format 2.2. */
static double read_size(Parser *p) {
    uint64_t value = 0;
    if (!p->is_binary || p->is_version_2)
        return read_int(p);
    read_bytes(p, &value, sizeof value);
    return (double)value;
}

/* Checks a count against the rest of the file, in which each item takes at least a byte. */
static int as_count(Parser *p, double value) {
    bool fits = value >= 0 && value <= (double)(p->end - p->next) && value == floor(value);
    return (int)(fits ? value : record_fault(p, "a count is more than the file could hold"));
}

static void end_line(Parser *p) {
    const char *end = memchr(p->next, '\n', (size_t)(p->end - p->next));
    p->next = end ? end + 1 : p->end;
}

static void seek_section(Parser *p, const char *name, const char *fault) {
    while (!p->fault && p->next < p->end && strncmp(p->next, name, strlen(name)) != 0)
        p->next++;
    if (p->next == p->end)
        record_fault(p, fault);
    end_line(p);
}

static void read_format(Parser *p) {
    seek_section(p, "$MeshFormat", "this is not a Gmsh file: it has no $MeshFormat");
    double version = text_number(p), kind = text_number(p), width = text_number(p);
    end_line(p);
    p->is_version_2 = version == 2.2;
    p->is_binary = kind != 0;
    if (!p->is_version_2 && version != 4.1)
        record_fault(p, "only Gmsh's formats 2.2 and 4.1 are read");
    if (p->is_binary && (width != 8 || read_int(p) != 1))
        record_fault(p, "its numbers are not this machine's; save it as text");
}

/* Returns the number of items in a section, and sets the number of blocks that hold them. */
static int read_section_header(Parser *p, int *blocks) {
    if (p->is_version_2) {
        int count = as_count(p, text_number(p));
        end_line(p);
        *blocks = count;
        return count;
    }
    *blocks = as_count(p, read_size(p));
    int count = as_count(p, read_size(p));
    read_size(p);
    read_size(p);
    return count;
}

static void read_node_block(Parser *p, int max_count) {
    int count = 1, extra = 0, first = p->mesh.point_count;
    if (!p->is_version_2) {
        extra = as_count(p, read_int(p));
        read_int(p);
        extra = read_int(p) != 0 ? extra : 0;
        count = as_count(p, read_size(p));
    }
    if (count > max_count - first)
        record_fault(p, "it has more nodes than it says");
    for (int i = first; !p->fault && i < first + count; i++)
        p->tags[i] = (TaggedNode){read_size(p), i};
    for (int i = 0; !p->fault && i < count; i++) {
        double point[3];
        for (int k = 0; k < 3; k++)
            point[k] = read_real(p);
        p->mesh.points[p->mesh.point_count++] = load3(point);
        for (int k = 0; k < extra; k++)
            read_real(p);
    }
}

static int compare_tags(const void *a, const void *b) {
    double first = ((const TaggedNode *)a)->tag, second = ((const TaggedNode *)b)->tag;
    return (first > second) - (first < second);
}

static void read_nodes(Parser *p) {
    seek_section(p, "$Nodes", "it has no $Nodes");
    int blocks = 0, count = read_section_header(p, &blocks);
    p->tags = ARENA_ARRAY(p->arena, TaggedNode, count);
    p->mesh.points = ARENA_ARRAY(p->arena, vec3, count);
    if (!p->tags || !p->mesh.points) {
        record_fault(p, "");
        return;
    }
    for (int block = 0; block < blocks && !p->fault; block++)
        read_node_block(p, count);
    qsort(p->tags, (size_t)p->mesh.point_count, sizeof(TaggedNode), compare_tags);
}

/* Returns the number of nodes of an element. Points, lines and faces are known, so that they can be
 * skipped. */
static int count_element_nodes(Parser *p, double type) {
    const int known[][2] = {{15, 1}, {1, 2}, {2, 3}, {3, 4}, {TETRAHEDRON, 4}};
    for (int i = 0; i < LENGTH(known); i++)
        if (type == known[i][0])
            return known[i][1];
    return (int)record_fault(p, "it has an element that is not a tetrahedron of four nodes");
}

static void read_element(Parser *p, double type, int tags) {
    int nodes = count_element_nodes(p, type);
    for (int k = 0; k < tags; k++)
        read_int(p);
    for (int k = 0; k < nodes && !p->fault; k++) {
        TaggedNode wanted = {read_size(p), 0};
        const TaggedNode *found =
            bsearch(&wanted, p->tags, (size_t)p->mesh.point_count, sizeof wanted, compare_tags);
        if (!found)
            record_fault(p, "an element has a node that the file lacks");
        else if (type == TETRAHEDRON)
            p->mesh.tets[p->mesh.tet_count][k] = found->point;
    }
    p->mesh.tet_count += type == TETRAHEDRON;
}

/* Returns the number of elements in the block. */
static int read_element_block(Parser *p, int max_count) {
    if (p->is_version_2 && !p->is_binary) {
        read_int(p);
        double type = read_int(p);
        read_element(p, type, as_count(p, read_int(p)));
        return 1;
    }
    for (int k = 0; k < (p->is_version_2 ? 0 : 2); k++)
        read_int(p);
    double type = read_int(p);
    int count = as_count(p, read_size(p)), tags = p->is_version_2 ? as_count(p, read_int(p)) : 0;
    if (count > max_count)
        record_fault(p, "it has more elements than it says");
    for (int i = 0; i < count && !p->fault; i++) {
        read_size(p);
        read_element(p, type, tags);
    }
    return count;
}

static void read_elements(Parser *p) {
    seek_section(p, "$Elements", "it has no $Elements");
    int blocks = 0, left = read_section_header(p, &blocks);
    p->mesh.tets = arena_allocate(p->arena, (size_t)left, sizeof *p->mesh.tets);
    if (!p->mesh.tets)
        record_fault(p, "");
    for (int block = 0; block < blocks && left > 0 && !p->fault; block++)
        left -= read_element_block(p, left);
    if (!p->mesh.tet_count)
        record_fault(p, "it has no tetrahedra; mesh it in three dimensions");
}

static void drop_unused_points(FlexMesh *mesh, TaggedNode *work) {
    int kept = 0;
    for (int i = 0; i < mesh->point_count; i++)
        work[i].point = NONE;
    for (int i = 0; i < 4 * mesh->tet_count; i++)
        work[mesh->tets[i / 4][i % 4]].point = 0;
    for (int i = 0; i < mesh->point_count; i++)
        if (work[i].point != NONE)
            mesh->points[work[i].point = kept++] = mesh->points[i];
    for (int i = 0; i < 4 * mesh->tet_count; i++)
        mesh->tets[i / 4][i % 4] = work[mesh->tets[i / 4][i % 4]].point;
    mesh->point_count = kept;
}

stx_status gmsh_read(const Files *files, const char *path, Source referrer, Arena *arena,
                     FlexMesh *mesh, stx_error *error) {
    Bytes file;
    TRY(file_read(files, path, referrer, arena, &file, error));
    Parser p = {file.data, file.data, file.data + file.size, .arena = arena};
    read_format(&p);
    read_nodes(&p);
    read_elements(&p);
    if (arena->exhausted)
        return fail_memory(error);
    if (p.fault) {
        Source source = {path, !p.is_binary};
        for (const char *c = p.first; !p.is_binary && c < p.next; c++)
            source.line += *c == '\n';
        return fail_at(error, STX_ERROR_MODEL, source, "%s", p.fault);
    }
    drop_unused_points(&p.mesh, p.tags);
    *mesh = p.mesh;
    return STX_OK;
}
