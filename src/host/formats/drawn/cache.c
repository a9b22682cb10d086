/* Reads each triangle mesh and texture once, and keeps it in the model. */
#include <locale.h>

#include "host/formats/drawn/texels.h"
#include "host/formats/drawn/triangles.h"
#include "host/formats/visuals.h"
#include "host/model/assets/hull.h"

static Files files_of(const stx_model *model) {
    return (Files){model->deferred.files, model->deferred.file_count, NULL, model->deferred.folder,
                   model};
}

/* Notes why something could not be read. Returns false if memory has run out. */
static bool note_unseen(const stx_model *model, const stx_error *fault, const char *consequence) {
    return fault->status != STX_ERROR_MEMORY &&
           model_note((stx_model *)model, STX_NOTE_UNSEEN, (Source){NULL, 0}, "%s; %s",
                      fault->message, consequence);
}

static DrawnTriangles triangles_of_hull(const ConvexHull *hull, Arena *arena) {
    int (*corners)[3] = arena_allocate(arena, (size_t)hull->corner_count, sizeof *corners);
    return (DrawnTriangles){.triangles = corners ? hull_triangles(hull, corners) : (Triangles){0}};
}

static DrawnTriangles triangles_of_sdf(const ModelSdf *field, Arena *arena) {
    Triangles t = {.points = ARENA_ARRAY(arena, vec3, field->sdf.fans.end),
                   .corners =
                       arena_allocate(arena, (size_t)field->sdf.facets.end, sizeof *t.corners),
                   .point_count = field->sdf.fans.end,
                   .count = field->sdf.facets.end};
    if (!t.points || !t.corners)
        return (DrawnTriangles){0};
    for (int v = 0; v < t.point_count; v++)
        t.points[v] = field->tables.points[v].position;
    for (int k = 0; k < 3 * t.count; k++)
        t.corners[k / 3][k % 3] = field->tables.facets[k / 3].corner[k % 3];
    return (DrawnTriangles){.triangles = t};
}

static stx_status read_drawn_mesh(const stx_model *model, const MeshSource *source, Arena *arena,
                                  DrawnTriangles *drawn, stx_error *error) {
    Files files = files_of(model);
    TRY(read_source_triangles(&files, source, arena, drawn, error));
    const Triangles *t = &drawn->triangles;
    ConvexHull hull = {0};
    if (t->count)
        return STX_OK;
    if (t->point_count < 4 ||
        !convex_hull(t->points, t->point_count, source->options.max_vertices, arena, &hull))
        return fail_at(error, STX_ERROR_MODEL, source->label.source,
                       "mesh '%s' has no faces, and no hull: it needs four distinct vertices",
                       source->path ? source->path : source->label.name);
    *drawn = triangles_of_hull(&hull, arena);
    return STX_OK;
}

/* The triangles must still be those that gave the mesh its frame and its extents. */
static stx_status read_solid_mesh(const stx_model *model, const ModelMesh *mesh, Arena *arena,
                                  DrawnTriangles *drawn, stx_error *error) {
    const MeshSource *source = mesh->source;
    const Triangles *t = &drawn->triangles;
    Files files = files_of(model);
    TRY(read_source_triangles(&files, source, arena, drawn, error));
    if (!t->count) {
        *drawn = triangles_of_hull(&mesh->hull, arena);
        return STX_OK;
    }
    if (!source->options.keeps_frame)
        to_principal_axes(&mesh->inertial, t->points, t->point_count);
    if (norm(sub(half_extents_of(t->points, t->point_count), mesh->full_extents)) >
        1e-6 * norm(mesh->full_extents))
        return fail_at(error, STX_ERROR_FILE, source->label.source,
                       "%s has changed since the model was loaded",
                       source->path ? source->path : source->label.name);
    return STX_OK;
}

/* An SDF has its true triangles, so its source is needed only for its texture coordinates. */
static bool find_triangles(const stx_model *model, int index, Arena *arena, DrawnTriangles *drawn) {
    int solids = model->count.objects[STX_MESH];
    const ModelMesh *mesh = index < solids ? &model->meshes[index] : NULL;
    stx_error fault = {0};
    if (mesh && mesh->distance_field.sdf.facets.end) {
        if (!mesh->source || read_solid_mesh(model, mesh, arena, drawn, &fault) != STX_OK ||
            !drawn->texcoords)
            *drawn = triangles_of_sdf(&mesh->distance_field, arena);
        return fault.status != STX_ERROR_MEMORY;
    }
    if (mesh && mesh->hull.vertex_count) {
        if (read_solid_mesh(model, mesh, arena, drawn, &fault) == STX_OK)
            return true;
        *drawn = triangles_of_hull(&mesh->hull, arena);
        return !arena->exhausted &&
               note_unseen(model, &fault, "rays and cameras see the mesh's convex hull");
    }
    const MeshSource *source = mesh ? mesh->source : model->deferred.drawn_meshes[index - solids];
    if (read_drawn_mesh(model, source, arena, drawn, &fault) == STX_OK)
        return true;
    *drawn = (DrawnTriangles){0};
    return !arena->exhausted && note_unseen(model, &fault, "rays and cameras do not see the mesh");
}

static void *read_mesh(const stx_model *model, int index, Arena *scratch) {
    DrawnTriangles drawn = {0};
    return find_triangles(model, index, scratch, &drawn) && !scratch->exhausted
               ? make_triangle_mesh(&drawn, scratch)
               : NULL;
}

static void *read_texture(const stx_model *model, int index, Arena *scratch) {
    const ModelTexture *texture = &model->textures[index];
    Files files = files_of(model);
    Image image = {0};
    stx_error fault = {0};
    stx_status status = texture->source->builtin == BUILTIN_NONE
                            ? read_texels(&files, texture, scratch, &image, &fault)
                            : draw_builtin(texture, scratch, &image, &fault);
    if (status == STX_OK)
        return make_texture(texture->type, &image);
    return note_unseen(model, &fault, "the texture is not drawn")
               ? make_texture(texture->type, &(Image){0})
               : NULL;
}

/* Returns the entry's value, or NULL if memory runs out. A later call then tries again. */
static const void *fill_entry(const stx_model *model, CacheEntry *entry, int index,
                              void *(*read)(const stx_model *, int, Arena *)) {
    pthread_mutex_lock(&entry->lock);
    /* Files write decimals with a point, whatever the program's locale says. */
    locale_t c_locale = entry->value ? (locale_t)0 : newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (c_locale) {
        locale_t caller_locale = uselocale(c_locale);
        Arena scratch = {0};
        entry->value = read(model, index, &scratch);
        arena_free(&scratch);
        uselocale(caller_locale);
        freelocale(c_locale);
    }
    const void *value = entry->value;
    pthread_mutex_unlock(&entry->lock);
    return value;
}

stx_status model_triangle_mesh(const stx_model *model, int index, const TriangleMesh **mesh,
                               stx_error *error) {
    *mesh = fill_entry(model, &model->deferred.entries[index], index, read_mesh);
    return *mesh ? STX_OK : fail_memory(error);
}

stx_status model_texture(const stx_model *model, int index, const Texture **texture,
                         stx_error *error) {
    *texture = fill_entry(model, &model->deferred.entries[model->count.triangle_meshes + index],
                          index, read_texture);
    return *texture ? STX_OK : fail_memory(error);
}
