/* Lists the shapes of scenes, and copies meshes, textures and colours to a batch's device. */
#include "host/runtime/scene.h"

#include <stdlib.h>
#include <string.h>

#include "host/backends/numbers.h"
#include "host/formats/visuals.h"
#include "host/model/compile/scene_shapes.h"
#include "host/runtime/fields.h"

typedef struct Allocation {
    void *memory;
    struct Allocation *next;
} Allocation;

/* A scene is listed once for each set of groups, as rays see it and as cameras do. */
typedef struct ListedScene {
    uint32_t groups;
    bool is_for_camera;
    bool has_soft_bodies;
    Scene scene; /* It has no tables until a job needs the tree. */
    struct ListedScene *next;
} ListedScene;

/* The two tables on the host hold the device's addresses. */
struct BatchScenes {
    Arena arena;
    Allocation *allocations;
    ListedScene *listed;
    TriangleMesh *meshes;
    void *device_meshes, *device_textures;
    bool has_defaults;
    const void *defaults[PARAMETER_COUNT];
    char *worlds; /* the largest memory for placed shapes so far, which scenes share */
    size_t worlds_bytes;
};

/* Allocates memory on the batch's device, and fills it unless `from` is NULL. */
static stx_status keep(stx_batch *batch, const void *from, size_t bytes, void *address,
                       stx_error *error) {
    BatchScenes *scenes = batch->scenes;
    Allocation *own = ARENA_ARRAY(&scenes->arena, Allocation, 1);
    if (!own)
        return fail_memory(error);
    *own = (Allocation){NULL, scenes->allocations};
    scenes->allocations = own;
    if (bytes)
        TRY(batch->backend->ops->install(batch->backend, &own->memory, from, bytes, error));
    batch->scene_bytes += bytes;
    memcpy(address, (const void *)&own->memory, sizeof own->memory);
    return STX_OK;
}

/* Points an array of the model's at a copy on the device. The CPU reads the model's own. */
#define SHARE(batch, array, count, error)                                                          \
    ((batch)->backend->device == STX_HOST || !(array)                                              \
         ? STX_OK                                                                                  \
         : keep(batch, array, sizeof *(array) * (size_t)(count), (void *)&(array), error))

static stx_status share_mesh(stx_batch *batch, int index, stx_error *error) {
    const TriangleMesh *read = NULL;
    if (batch->scenes->meshes[index].node_count)
        return STX_OK;
    TRY(model_triangle_mesh(batch->model, index, &read, error));
    TriangleMesh mesh = *read;
    TRY(SHARE(batch, mesh.nodes, mesh.node_count, error));
    TRY(SHARE(batch, mesh.triangles, mesh.triangle_count, error));
    TRY(SHARE(batch, mesh.shading, mesh.triangle_count, error));
    TRY(SHARE(batch, mesh.texcoords, mesh.triangle_count, error));
    void *entry = (TriangleMesh *)batch->scenes->device_meshes + index;
    TRY(batch->backend->ops->install(batch->backend, &entry, &mesh, sizeof mesh, error));
    batch->scenes->meshes[index] = mesh;
    return STX_OK;
}

static stx_status open_scenes(stx_batch *batch, stx_error *error) {
    if (!batch->scenes)
        batch->scenes = calloc(1, sizeof *batch->scenes);
    BatchScenes *scenes = batch->scenes;
    int count = batch->model->count.triangle_meshes;
    if (scenes && !scenes->meshes)
        scenes->meshes = ARENA_ARRAY(&scenes->arena, TriangleMesh, count);
    if (!scenes || !scenes->meshes)
        return fail_memory(error);
    return scenes->device_meshes || !count
               ? STX_OK
               : keep(batch, scenes->meshes, sizeof(TriangleMesh) * (size_t)count,
                      (void *)&scenes->device_meshes, error);
}

/* A geom that chooses its mesh may take any that has a hull. */
static stx_status share_meshes(stx_batch *batch, const SceneShapes *list, stx_error *error) {
    const stx_model *model = batch->model;
    for (int mesh = 0; mesh < model->count.triangle_meshes; mesh++) {
        bool may_be_chosen = batch->job.fields[FIELD_geom_dataid] && list->has_meshes &&
                             mesh < model->count.objects[STX_MESH] &&
                             model->meshes[mesh].hull.face_count;
        if (list->has_mesh[mesh] || may_be_chosen)
            TRY(share_mesh(batch, mesh, error));
    }
    return STX_OK;
}

static stx_status share_tables(stx_batch *batch, const SceneShapes *list, Scene *scene,
                               stx_error *error) {
    TRY(keep(batch, list->static_bvhs, sizeof(Range) * (size_t)list->bvh_count,
             (void *)&scene->static_bvhs, error));
    TRY(keep(batch, list->visuals, sizeof(SceneVisual) * (size_t)batch->model->count.visuals,
             (void *)&scene->visuals, error));
    /* The list has a spare row, so that an empty scene has an address too. */
    return keep(batch, list->shapes, sizeof(SceneShape) * ((size_t)list->shape_count + 1),
                (void *)&scene->shapes, error);
}

/* A link whose visuals cannot be read shows its collision shapes instead. */
static stx_status list_shapes(stx_batch *batch, const ListedScene *own, Arena *arena,
                              SceneShapes *list, stx_error *error) {
    const stx_model *model = batch->model;
    bool *is_covered =
        own->is_for_camera ? ARENA_ARRAY(arena, bool, model->count.objects[STX_BODY]) : NULL;
    for (int index = 0; is_covered && index < model->count.visuals; index++) {
        const ModelVisual *visual = &model->visuals[index];
        const TriangleMesh *mesh = NULL;
        if (visual->triangle_mesh != NONE)
            TRY(model_triangle_mesh(model, visual->triangle_mesh, &mesh, error));
        is_covered[visual->body] |= visual->type != GEOM_MESH || (mesh && mesh->node_count);
    }
    return list_scene_shapes(model, own->groups, is_covered, arena, list)
               ? share_meshes(batch, list, error)
               : fail_memory(error);
}

static stx_status fill_scene(stx_batch *batch, ListedScene *own, bool needs_tree,
                             stx_error *error) {
    Arena arena = {0};
    SceneShapes list = {0};
    stx_status status = list_shapes(batch, own, &arena, &list, error);
    Scene scene = {.shape_count = list.shape_count,
                   .plane_count = list.plane_count,
                   .bvh_count = list.bvh_count,
                   .followed_body = NONE,
                   .table_lanes = batch->job.plan.count.is_large ? 1 : batch->backend->lanes};
    while (1 << scene.levels < scene.shape_count - scene.plane_count)
        scene.levels++;
    scene.world_bytes =
        round_up((sizeof(uint64_t) << scene.levels) +
                     scalar_bytes(batch->single) * scene_layout(&scene, &batch->job.plan.count).end,
                 sizeof(uint64_t));
    if (status == STX_OK && needs_tree)
        status = share_tables(batch, &list, &scene, error);
    if (status == STX_OK) {
        own->scene = scene;
        own->has_soft_bodies = list.has_soft_bodies;
    }
    arena_free(&arena);
    return status;
}

static stx_status find_scene(stx_batch *batch, uint32_t groups, bool is_for_camera,
                             ListedScene **found, stx_error *error) {
    TRY(open_scenes(batch, error));
    BatchScenes *scenes = batch->scenes;
    groups &= (1U << RAY_GROUPS) - 1;
    for (*found = scenes->listed; *found; *found = (*found)->next)
        if ((*found)->groups == groups && (*found)->is_for_camera == is_for_camera)
            return STX_OK;
    ListedScene own = {.groups = groups, .is_for_camera = is_for_camera, .next = scenes->listed};
    TRY(fill_scene(batch, &own, is_for_camera, error));
    *found = arena_copy(&scenes->arena, &own, 1, sizeof own);
    scenes->listed = *found ? *found : scenes->listed;
    return *found ? STX_OK : fail_memory(error);
}

static stx_status use_scene(stx_batch *batch, ListedScene *own, Job *job, stx_error *error) {
    BatchScenes *scenes = batch->scenes;
    if (!own->scene.shapes)
        TRY(fill_scene(batch, own, true, error));
    size_t bytes = size_product(own->scene.world_bytes, (size_t)batch_worlds(batch));
    if (bytes > scenes->worlds_bytes) {
        TRY(check_memory_for(batch, own->scene.world_bytes, error));
        TRY(keep(batch, NULL, bytes, (void *)&scenes->worlds, error));
        scenes->worlds_bytes = bytes;
    }
    job->scene = own->scene;
    job->scene.worlds = scenes->worlds;
    return STX_OK;
}

/* Building a world's tree costs about as much as casting this many vectors of rays at every shape.
 * Fewer shapes than the second number are never worth it. */
enum { PACKETS_FOR_A_TREE = 32, SHAPES_FOR_A_TREE = 16 };

stx_status prepare_rays(stx_batch *batch, uint32_t groups, int64_t rays, Job *job,
                        stx_error *error) {
    ListedScene *own = NULL;
    TRY(find_scene(batch, groups, false, &own, error));
    job->meshes = batch->scenes->device_meshes;
    job->scene = (Scene){0};
    bool pays = own->scene.shape_count >= SHAPES_FOR_A_TREE &&
                rays >= (int64_t)PACKETS_FOR_A_TREE * own->scene.table_lanes;
    return pays || own->has_soft_bodies ? use_scene(batch, own, job, error) : STX_OK;
}

stx_status prepare_camera(stx_batch *batch, uint32_t groups, Job *job, stx_error *error) {
    ListedScene *own = NULL;
    TRY(find_scene(batch, groups, true, &own, error));
    job->meshes = batch->scenes->device_meshes;
    TRY(use_scene(batch, own, job, error));
    job->scene.places_mounts = true;
    return STX_OK;
}

static stx_status share_default(stx_batch *batch, Parameter parameter, stx_error *error) {
    size_t count = batch_field(batch, (Field)parameter).words;
    void *values = calloc(count + 1, scalar_bytes(batch->single));
    if (!values)
        return fail_memory(error);
    convert_numbers(values, scalar_type(batch->single), batch->model->plan.defaults[parameter],
                    STX_FLOAT64, count);
    stx_status status = keep(batch, values, count * scalar_bytes(batch->single),
                             (void *)&batch->scenes->defaults[parameter], error);
    free(values);
    return status;
}

static stx_status share_textures(stx_batch *batch, stx_error *error) {
    int count = batch->model->count.objects[STX_TEXTURE];
    Texture *table = ARENA_ARRAY(&batch->scenes->arena, Texture, count);
    if (!table)
        return fail_memory(error);
    for (int index = 0; index < count; index++) {
        const Texture *read = NULL;
        TRY(model_texture(batch->model, index, &read, error));
        table[index] = *read;
        TRY(SHARE(batch, table[index].texels, mipmap_start(read, read->levels), error));
    }
    return keep(batch, table, sizeof *table * (size_t)count,
                (void *)&batch->scenes->device_textures, error);
}

stx_status prepare_appearance(stx_batch *batch, Job *job, const Texture **textures,
                              stx_error *error) {
    static const Parameter READ[] = {
#define X(name, ...) PARAMETER_##name,
        IMAGE_PARAMETERS(X)
#undef X
    };
    BatchScenes *scenes = batch->scenes;
    for (int i = 0; i < LENGTH(READ); i++) {
        if (!scenes->has_defaults)
            TRY(share_default(batch, READ[i], error));
        job->plan.defaults[READ[i]] = scenes->defaults[READ[i]];
    }
    scenes->has_defaults = true;
    if (!textures || !batch->model->count.objects[STX_TEXTURE])
        return STX_OK;
    if (!scenes->device_textures)
        TRY(share_textures(batch, error));
    *textures = scenes->device_textures;
    return STX_OK;
}

stx_status trace_scene(stx_batch *batch, const Job *job, const ImageQuery *images,
                       const uint8_t *chosen, stx_error *error) {
    Job own = *job;
    TRY(batch_choose(batch, chosen, &own, error));
    TRY(batch_run(batch, TASK_SCENE, &own, NULL, error));
    return batch->backend->ops->trace(batch->backend, &own, images, error);
}

void free_scenes(stx_batch *batch) {
    if (!batch->scenes)
        return;
    for (const Allocation *own = batch->scenes->allocations; own; own = own->next)
        batch->backend->ops->release(batch->backend, own->memory);
    arena_free(&batch->scenes->arena);
    free(batch->scenes);
}
