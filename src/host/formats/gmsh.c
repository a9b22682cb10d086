#include "host/formats/gmsh.h"

#include <stdlib.h>
#include <string.h>

enum { TETRAHEDRON = 4 };

typedef struct Tagged {
    double tag;
    int point;
} Tagged;

/* The first fault sticks, and every later number is then zero. */
typedef struct Parser {
    const char *first, *next, *end;
    const char *fault;
    bool is_binary, is_old;
    Arena *arena;
    Tagged *tags;
    TetMesh mesh;
} Parser;

static double refuse(Parser *p, const char *fault) {
    p->fault = p->fault ? p->fault : fault;
    return 0;
}

static double text_number(Parser *p) {
    char *after = NULL;
    double value = p->fault ? 0 : strtod(p->next, &after);
    if (p->fault || after == p->next || !isfinite(value))
        return refuse(p, "a number is missing here");
    p->next = after;
    return value;
}

static void take_bytes(Parser *p, void *value, size_t bytes) {
    if (p->fault || (size_t)(p->end - p->next) < bytes) {
        refuse(p, "the file is cut short");
        return;
    }
    memcpy(value, p->next, bytes);
    p->next += bytes;
}

static double take_real(Parser *p) {
    double value = 0;
    if (!p->is_binary)
        return text_number(p);
    take_bytes(p, &value, sizeof value);
    return isfinite(value) ? value : refuse(p, "a coordinate is not finite");
}

static double take_int(Parser *p) {
    int32_t value = 0;
    if (!p->is_binary)
        return text_number(p);
    take_bytes(p, &value, sizeof value);
    return value;
}

/* A tag or a count, which is wider in the new format. */
static double take_size(Parser *p) {
    uint64_t value = 0;
    if (!p->is_binary || p->is_old)
        return take_int(p);
    take_bytes(p, &value, sizeof value);
    return (double)value;
}

/* Each of what is counted takes a byte at least. */
static int as_count(Parser *p, double value) {
    bool fits = value >= 0 && value <= (double)(p->end - p->next) && value == floor(value);
    return (int)(fits ? value : refuse(p, "a count is more than the file could hold"));
}

static void end_line(Parser *p) {
    const char *end = memchr(p->next, '\n', (size_t)(p->end - p->next));
    p->next = end ? end + 1 : p->end;
}

static void seek_section(Parser *p, const char *name, const char *fault) {
    while (!p->fault && p->next < p->end && strncmp(p->next, name, strlen(name)) != 0)
        p->next++;
    if (p->next == p->end)
        refuse(p, fault);
    end_line(p);
}

static void read_format(Parser *p) {
    seek_section(p, "$MeshFormat", "this is no Gmsh file: it has no $MeshFormat");
    double version = text_number(p), kind = text_number(p), width = text_number(p);
    end_line(p);
    p->is_old = version == 2.2;
    p->is_binary = kind != 0;
    if (!p->is_old && version != 4.1)
        refuse(p, "only Gmsh's formats 2.2 and 4.1 are read");
    if (p->is_binary && (width != 8 || take_int(p) != 1))
        refuse(p, "its numbers are not this machine's; save it as text");
}

/* Returns the number of items, and sets that of the blocks that they come in. */
static int open_section(Parser *p, int *blocks) {
    if (p->is_old) {
        int count = as_count(p, text_number(p));
        end_line(p);
        *blocks = count;
        return count;
    }
    *blocks = as_count(p, take_size(p));
    int count = as_count(p, take_size(p));
    take_size(p);
    take_size(p);
    return count;
}

static void read_node_block(Parser *p, int most) {
    int count = 1, extra = 0, first = p->mesh.point_count;
    if (!p->is_old) {
        extra = as_count(p, take_int(p));
        take_int(p);
        extra = take_int(p) != 0 ? extra : 0;
        count = as_count(p, take_size(p));
    }
    if (count > most - first)
        refuse(p, "it has more nodes than it says");
    for (int i = first; !p->fault && i < first + count; i++)
        p->tags[i] = (Tagged){take_size(p), i};
    for (int i = 0; !p->fault && i < count; i++) {
        double point[3];
        for (int k = 0; k < 3; k++)
            point[k] = take_real(p);
        p->mesh.points[p->mesh.point_count++] = load3(point);
        for (int k = 0; k < extra; k++)
            take_real(p);
    }
}

static int compare_tags(const void *a, const void *b) {
    double first = ((const Tagged *)a)->tag, second = ((const Tagged *)b)->tag;
    return (first > second) - (first < second);
}

static void read_nodes(Parser *p) {
    seek_section(p, "$Nodes", "it has no $Nodes");
    int blocks = 0, count = open_section(p, &blocks);
    p->tags = ARENA_ARRAY(p->arena, Tagged, count);
    p->mesh.points = ARENA_ARRAY(p->arena, vec3, count);
    if (!p->tags || !p->mesh.points) {
        refuse(p, "");
        return;
    }
    for (int block = 0; block < blocks && !p->fault; block++)
        read_node_block(p, count);
    qsort(p->tags, (size_t)p->mesh.point_count, sizeof(Tagged), compare_tags);
}

/* Points, lines and faces are passed over. */
static int count_element_nodes(Parser *p, double type) {
    const int known[][2] = {{15, 1}, {1, 2}, {2, 3}, {3, 4}, {TETRAHEDRON, 4}};
    for (int i = 0; i < LENGTH(known); i++)
        if (type == known[i][0])
            return known[i][1];
    return (int)refuse(p, "it has an element that is no tetrahedron of four nodes");
}

static void read_element(Parser *p, double type, int tags) {
    int nodes = count_element_nodes(p, type);
    for (int k = 0; k < tags; k++)
        take_int(p);
    for (int k = 0; k < nodes && !p->fault; k++) {
        Tagged wanted = {take_size(p), 0};
        const Tagged *found =
            bsearch(&wanted, p->tags, (size_t)p->mesh.point_count, sizeof wanted, compare_tags);
        if (!found)
            refuse(p, "an element has a node that the file lacks");
        else if (type == TETRAHEDRON)
            p->mesh.tets[p->mesh.tet_count][k] = found->point;
    }
    p->mesh.tet_count += type == TETRAHEDRON;
}

/* Returns how many elements it had. */
static int read_element_block(Parser *p, int most) {
    if (p->is_old && !p->is_binary) {
        take_int(p);
        double type = take_int(p);
        read_element(p, type, as_count(p, take_int(p)));
        return 1;
    }
    for (int k = 0; k < (p->is_old ? 0 : 2); k++)
        take_int(p);
    double type = take_int(p);
    int count = as_count(p, take_size(p)), tags = p->is_old ? as_count(p, take_int(p)) : 0;
    if (count > most)
        refuse(p, "it has more elements than it says");
    for (int i = 0; i < count && !p->fault; i++) {
        take_size(p);
        read_element(p, type, tags);
    }
    return count;
}

static void read_elements(Parser *p) {
    seek_section(p, "$Elements", "it has no $Elements");
    int blocks = 0, left = open_section(p, &blocks);
    p->mesh.tets = arena_allocate(p->arena, (size_t)left, sizeof *p->mesh.tets);
    if (!p->mesh.tets)
        refuse(p, "");
    for (int block = 0; block < blocks && left > 0 && !p->fault; block++)
        left -= read_element_block(p, left);
    if (!p->mesh.tet_count)
        refuse(p, "it has no tetrahedra; mesh it in three dimensions");
}

static void drop_loose_points(TetMesh *mesh, Tagged *work) {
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

stx_status gmsh_read(const Files *files, const char *path, Source wanted_at, Arena *arena,
                     TetMesh *mesh, stx_error *error) {
    Bytes file;
    TRY(file_read(files, path, wanted_at, arena, &file, error));
    Parser p = {file.data, file.data, file.data + file.size, .arena = arena};
    read_format(&p);
    read_nodes(&p);
    read_elements(&p);
    if (arena->exhausted)
        return fail_memory(error);
    if (p.fault) {
        Source place = {path, !p.is_binary};
        for (const char *c = p.first; !p.is_binary && c < p.next; c++)
            place.line += *c == '\n';
        return fail_at(error, STX_ERROR_MODEL, place, "%s", p.fault);
    }
    drop_loose_points(&p.mesh, p.tags);
    *mesh = p.mesh;
    return STX_OK;
}
