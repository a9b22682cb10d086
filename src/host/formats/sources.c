/* Keeps in a model what it needs to read its meshes and textures later. */
#include "host/formats/sources.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static void keep_given(Reader *r, const stx_file *given) {
    Arena *arena = &r->model->arena;
    DeferredAssets *deferred = &r->model->deferred;
    for (int64_t i = 0; i < deferred->file_count; i++)
        if (strcmp(deferred->files[i].name, given->name) == 0)
            return;
    if (!deferred->files)
        deferred->files = ARENA_ARRAY(arena, stx_file, r->files.count);
    stx_file kept = {arena_string(arena, given->name), given->bytes, given->size};
    if (!r->keeps_inputs)
        kept.bytes = arena_copy(arena, given->bytes, given->size, 1);
    if (arena->exhausted)
        reader_record(r, fail_memory(r->error));
    else
        deferred->files[deferred->file_count++] = kept;
}

static void keep_working_directory(stx_model *model) {
    char folder[PATH_MAX];
    if (!model->deferred.folder && getcwd(folder, sizeof folder))
        model->deferred.folder = arena_string(&model->arena, folder);
}

const char *keep_file(Reader *r, const char *path) {
    if (!path)
        return NULL;
    const stx_file *given = find_given(&r->files, path);
    if (given)
        keep_given(r, given);
    if (*path != '/')
        keep_working_directory(r->model);
    if (given || is_readable_file(path))
        reader_record(r, model_add_file(r->model, path, false, r->error));
    const char *kept = arena_string(&r->model->arena, path);
    reader_allocated(r, kept);
    return kept;
}

/* Only the whole of a glTF file tells which buffers it has, so the likely ones are kept. */
static void keep_gltf_buffers(Reader *r, const char *path) {
    int stem = (int)(strlen(path) - strlen("gltf"));
    keep_file(r, arena_format(r->scratch, "%.*sbin", stem, path));
    for (int64_t i = 0; i < r->files.count; i++)
        if (has_extension(r->files.given[i].name, "bin"))
            keep_given(r, &r->files.given[i]);
}

const MeshSource *keep_mesh_source(Reader *r, MeshSource source) {
    Arena *arena = &r->model->arena;
    const char **strings[] = {&source.label.name, &source.label.source.file, &source.format};
    for (int i = 0; i < LENGTH(strings); i++)
        *strings[i] = *strings[i] ? arena_string(arena, *strings[i]) : NULL;
    for (int list = 0; list < MESH_LISTS; list++)
        source.texts[list] = source.texts[list] ? arena_string(arena, source.texts[list]) : NULL;
    source.path = keep_file(r, source.path);
    if (source.path && has_extension(source.path, "gltf"))
        keep_gltf_buffers(r, source.path);
    source.options.distance_field = NULL;
    const MeshSource *kept = arena_copy(arena, &source, 1, sizeof source);
    return reader_allocated(r, arena->exhausted ? NULL : kept) ? kept : NULL;
}

int add_drawn_mesh(Reader *r, MeshSource source) {
    DeferredAssets *deferred = &r->model->deferred;
    const MeshSource *kept = keep_mesh_source(r, source);
    if (!kept)
        return NONE;
    deferred->drawn_meshes[deferred->drawn_mesh_count] = kept;
    return deferred->drawn_mesh_count++;
}

void finish_sources(Reader *r) {
    stx_model *model = r->model;
    DeferredAssets *deferred = &model->deferred;
    /* A compiled model has already numbered its meshes that are only drawn. */
    int first = deferred->drawn_mesh_count ? model->count.objects[STX_MESH] : 0;
    for (int g = 0; g < model->count.objects[STX_GEOM]; g++)
        if (model->geoms[g].asset == NONE && model->geoms[g].triangle_mesh != NONE)
            model->geoms[g].triangle_mesh += first;
    for (int v = 0; v < model->count.visuals; v++)
        if (model->visuals[v].triangle_mesh != NONE)
            model->visuals[v].triangle_mesh += first;
    model->count.triangle_meshes = model->count.objects[STX_MESH] + deferred->drawn_mesh_count;
    int count = model->count.triangle_meshes + model->count.objects[STX_TEXTURE];
    deferred->entries = ARENA_ARRAY(&model->arena, CacheEntry, count);
    while (reader_allocated(r, deferred->entries) && deferred->entry_count < count)
        pthread_mutex_init(&deferred->entries[deferred->entry_count++].lock, NULL);
}
