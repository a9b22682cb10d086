/* Creates and frees models, adds objects and notes, and looks objects up by name. */
#include "host/model/model.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *word, *size;
    size_t bytes;
} KINDS[OBJECT_KINDS] = {
#define X(kind, type, table, word, size) [kind] = {word, size, sizeof(type)},
    MODEL_OBJECTS(X)
#undef X
};

static Label *object_at(const stx_model *model, stx_object kind, int index) {
    void *const tables[OBJECT_KINDS] = {
#define X(kind, type, table, word, size) [kind] = model->table,
        MODEL_OBJECTS(X)
#undef X
    };
    return (Label *)((char *)tables[kind] + KINDS[kind].bytes * (size_t)index);
}

const Label *model_label(const stx_model *model, stx_object kind, int index) {
    return object_at(model, kind, index);
}

stx_model *model_create(const char *file) {
    stx_model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    atomic_init(&model->reference_count, 1);
    pthread_mutex_init(&model->notes_lock, NULL);
    model->source.file = arena_string(&model->arena, file);
    model->timestep = 0.002;
    model->gravity = v3(0, 0, -9.81);
    model->magnetic_field = v3(0, -0.5, 0);
    model->length_search = (LengthSearch){20, 0, 1, 0.01, 10, 2, 0.05};
    model->headlight = (Headlight){true, {0.1, 0.1, 0.1}, {0.4, 0.4, 0.4}, {0.5, 0.5, 0.5}};
    model->view = (DefaultView){.azimuth = 90, .elevation = -45, .fovy = 45, .znear = 0.01};
    model->iterations = -1;
    model->tolerance = -1;
    if (model->source.file)
        return model;
    stx_model_free(model);
    return NULL;
}

stx_status model_reserve(stx_model *model, const ModelCounts *capacity, stx_error *error) {
    Arena *arena = &model->arena;
    if (capacity->objects[STX_BODY] > MAX_BODIES)
        return fail_at(error, STX_ERROR_MODEL, model->source,
                       "the model passes the limit of %d bodies", MAX_BODIES);
#define X(kind, type, table, word, size)                                                           \
    model->table = ARENA_ARRAY(arena, type, capacity->objects[kind]);                              \
    model->names[kind] = name_table(arena, capacity->objects[kind]);
    MODEL_OBJECTS(X)
#undef X
    model->excludes = ARENA_ARRAY(arena, ModelExclude, capacity->excludes);
    model->wraps = ARENA_ARRAY(arena, ModelWrap, capacity->wraps);

    model->height_fields = ARENA_ARRAY(arena, ModelHeightField, capacity->height_fields);
    model->flexes = ARENA_ARRAY(arena, ModelFlex, capacity->flexes);
    model->nodes = ARENA_ARRAY(arena, ModelNode, capacity->nodes);
    model->chambers = ARENA_ARRAY(arena, ModelChamber, capacity->chambers);
    model->visuals = ARENA_ARRAY(arena, ModelVisual, capacity->visuals);
    model->deferred.drawn_meshes =
        ARENA_ARRAY(arena, const struct MeshSource *, capacity->triangle_meshes);
    return arena->exhausted ? fail_memory(error) : STX_OK;
}

/* Returns a copy of a file name. Consecutive objects usually come from one file, and share a
 * copy. */
static const char *keep_file_name(stx_model *model, stx_object kind, const char *file) {
    int count = model->count.objects[kind];
    const char *last = count ? object_at(model, kind, count - 1)->source.file : model->source.file;
    return strcmp(last, file) == 0 ? last : arena_string(&model->arena, file);
}

stx_status model_add(stx_model *model, stx_object kind, const void *object, stx_error *error) {
    Label label = *(const Label *)object;
    int index = model->count.objects[kind], duplicate = name_find(&model->names[kind], label.name);
    if (duplicate >= 0) {
        Source first = object_at(model, kind, duplicate)->source;
        return fail_at(error, STX_ERROR_MODEL, label.source,
                       "the %s name '%s' is already used at %s:%d", KINDS[kind].word, label.name,
                       first.file, first.line);
    }
    label.name = arena_string(&model->arena, label.name);
    label.source.file = keep_file_name(model, kind, label.source.file);
    if (!label.name || !label.source.file)
        return fail_memory(error);
    *(Label *)memcpy(object_at(model, kind, index), object, KINDS[kind].bytes) = label;
    if (*label.name)
        name_insert(&model->names[kind], label.name, index);
    model->count.objects[kind]++;
    return STX_OK;
}

void model_keep_surface(stx_model *model, const SurfaceMotion *motion, const FluidParams *fluid,
                        ModelGeom *geom) {
    if (max_abs3(motion->linear) > 0 || max_abs3(motion->angular) > 0)
        geom->surface_motion = arena_copy(&model->arena, motion, 1, sizeof *motion);
    if (fluid->scale > 0)
        geom->fluid = arena_copy(&model->arena, fluid, 1, sizeof *fluid);
}

Label model_unique_label(const stx_model *model, stx_object kind, Label label) {
    return (Label){model_find(model, kind, label.name) == NONE ? label.name : "", label.source};
}

Range model_sensed_shapes(const stx_model *model, Object side) {
    if (side.kind != OBJECT_BODY)
        return (Range){side.index, side.index + 1};
    int count = model->count.objects[STX_GEOM], first = 0;
    while (first < count && model->geoms[first].body != side.index)
        first++;
    Range geoms = {first, first};
    while (geoms.end < count && model->geoms[geoms.end].body == side.index)
        geoms.end++;
    return geoms;
}

static bool add_note(stx_model *model, stx_note kind, const char *text) {
    int *count = &model->note_count[kind];
    for (int i = 0; i < *count; i++)
        if (strcmp(model->notes[kind][i], text) == 0)
            return true;
    if (*count == MAX_NOTES) {
        model->notes[kind][MAX_NOTES - 1] = "and more of the same kind";
        return true;
    }
    const char *kept = arena_string(&model->arena, text);
    if (kept)
        model->notes[kind][(*count)++] = kept;
    return kept != NULL;
}

bool model_note(stx_model *model, stx_note kind, Source source, const char *format, ...) {
    stx_error note;
    va_list values;
    va_start(values, format);
    describe_failure(&note, STX_OK, source, format, values);
    va_end(values);
    pthread_mutex_lock(&model->notes_lock);
    bool is_kept = add_note(model, kind, note.message);
    pthread_mutex_unlock(&model->notes_lock);
    return is_kept;
}

stx_model *model_retain(const stx_model *model) {
    stx_model *shared = (stx_model *)model;
    atomic_fetch_add(&shared->reference_count, 1);
    return shared;
}

void stx_model_free(stx_model *model) {
    if (!model || atomic_fetch_sub(&model->reference_count, 1) > 1)
        return;
    for (int i = 0; i < model->deferred.entry_count; i++) {
        pthread_mutex_destroy(&model->deferred.entries[i].lock);
        free(model->deferred.entries[i].value);
    }
    pthread_mutex_destroy(&model->notes_lock);
    arena_free(&model->arena);
    free(model);
}

int stx_model_size(const stx_model *model, const char *name) {
    if (!model || !name)
        return -1;
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        if (strcmp(name, KINDS[kind].size) == 0)
            return model->count.objects[kind];
    const int sizes[] = {-1,
                         model->nq,
                         model->nv,
                         model->nu,
                         model->na,
                         model->nmocap,
                         model->nsensordata,
                         model->count.visuals,
                         model->count.triangle_meshes};
    return sizes[1 + word_index("nq nv nu na nmocap nsensordata nvisual ntrimesh", name)];
}

const char *stx_model_name(const stx_model *model, stx_object kind, int index) {
    if (!model || (unsigned)kind >= OBJECT_KINDS || index < 0 ||
        index >= model->count.objects[kind])
        return NULL;
    return object_at(model, kind, index)->name;
}

int model_find(const stx_model *model, stx_object kind, const char *name) {
    return name_find(&model->names[kind], name);
}

stx_status model_fail_unknown(const stx_model *model, stx_object kind, const char *name,
                              Source source, stx_status status, stx_error *error) {
    set_failure(error, status, source, "unknown %s '%s'", KINDS[kind].word, name);
    KnownNames known = make_known_names(error, name);
    for (int i = 0; i < model->count.objects[kind]; i++)
        if (*object_at(model, kind, i)->name)
            add_known_name(&known, object_at(model, kind, i)->name);
    if (!known.listed)
        error_append(error, "; the model names none");
    return status;
}

stx_status stx_model_find(const stx_model *model, stx_object kind, const char *name, int *index,
                          stx_error *error) {
    if (!model || !name || !index)
        return fail_null(error);
    if ((unsigned)kind >= OBJECT_KINDS)
        return fail(error, STX_ERROR_ARGUMENT, "%d is not a stx_object", (int)kind);
    *index = model_find(model, kind, name);
    return *index != NONE
               ? STX_OK
               : model_fail_unknown(model, kind, name, model->source, STX_ERROR_MISMATCH, error);
}

const char *stx_model_note(const stx_model *model, stx_note kind, int index) {
    if (!model || (unsigned)kind >= NOTE_KINDS || index < 0)
        return NULL;
    pthread_mutex_t *lock = (pthread_mutex_t *)&model->notes_lock;
    pthread_mutex_lock(lock);
    const char *note = index < model->note_count[kind] ? model->notes[kind][index] : NULL;
    pthread_mutex_unlock(lock);
    return note;
}

stx_status model_add_file(stx_model *model, const char *path, bool was_read, stx_error *error) {
    ModelFile **slot = &model->files;
    while (*slot && strcmp((*slot)->path, path) != 0)
        slot = &(*slot)->next;
    if (*slot) {
        (*slot)->was_read = (*slot)->was_read || was_read;
        return STX_OK;
    }
    ModelFile *file = ARENA_ARRAY(&model->arena, ModelFile, 1);
    if (!file)
        return fail_memory(error);
    file->path = arena_string(&model->arena, path);
    file->was_read = was_read;
    *slot = file->path ? file : NULL;
    return *slot ? STX_OK : fail_memory(error);
}

void model_mark_file_read(const stx_model *model, const char *path) {
    for (ModelFile *file = model->files; file; file = file->next)
        if (strcmp(file->path, path) == 0)
            file->was_read = true;
}

static const ModelFile *file_at(const stx_model *model, int index) {
    const ModelFile *file = model && index >= 0 ? model->files : NULL;
    for (; file && index > 0; index--)
        file = file->next;
    return file;
}

const char *stx_model_file(const stx_model *model, int index) {
    const ModelFile *file = file_at(model, index);
    return file ? file->path : NULL;
}

int stx_model_needs_file(const stx_model *model, int index) {
    const ModelFile *file = file_at(model, index);
    return file && file->was_read;
}
