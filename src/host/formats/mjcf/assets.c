#include "host/formats/mjcf/assets.h"

#include <string.h>

#include "host/formats/height_file.h"
#include "host/formats/meshes/mesh_file.h"
#include "host/formats/mjcf/sections.h"
#include "host/formats/paths.h"

enum { MAX_NESTED_MODELS = 8 };

static const char KIND_TAGS[] = "mesh hfield model";

static const char *without_folders(const char *path) {
    while (strpbrk(path, "/\\"))
        path = strpbrk(path, "/\\") + 1;
    return path;
}

/* Without a name it has its file's, less the folder and the extension. */
static const char *asset_name(Reader *r, const XmlNode *node) {
    if (xml_attribute(node, "name"))
        return xml_attribute(node, "name");
    const char *name =
        without_folders(read_required(r, node, xml_attribute(node, "file") ? "file" : "name"));
    const char *dot = strrchr(name, '.');
    return arena_format(r->scratch, "%.*s", (int)(dot ? dot - name : (ptrdiff_t)strlen(name)),
                        name);
}

/* A model without a name goes by the one in its own file. */
static void list_asset(Reader *r, Part *part, XmlNode *node) {
    Asset *asset = &part->assets[part->asset_count];
    int kind = word_index(KIND_TAGS, node->tag);
    *asset = (Asset){node, asset_name(r, node), NONE, NONE, NULL};
    if (kind == ASSET_MODEL && !xml_attribute(node, "name") && load_part(r, asset) &&
        xml_attribute(asset->part->root, "model"))
        asset->name = xml_attribute(asset->part->root, "model");
    if (!reader_has(r, asset->name) || kind < 0)
        return;
    if (name_find(&part->asset_names[kind], asset->name) >= 0)
        reader_fail(r, node->source, "the %s name '%s' is already used", node->tag, asset->name);
    else
        name_insert(&part->asset_names[kind], asset->name, part->asset_count++);
}

void list_assets(Reader *r, XmlNode *root) {
    Part *part = part_of(root);
    int count = 0;
    FOR_TAGGED(section, root, "asset") {
        count += xml_count_children(section);
    }
    r->assets += count;
    part->assets = ARENA_ARRAY(r->scratch, Asset, count);
    for (int kind = 0; kind < ASSET_KINDS; kind++)
        part->asset_names[kind] = name_table(r->scratch, count);
    FOR_TAGGED(section, root, "asset") {
        for (XmlNode *node = section->first_child; node && reader_has(r, part->assets);
             node = node->next)
            list_asset(r, part, node);
    }
}

Asset *find_asset(Reader *r, const XmlNode *user, AssetKind kind, const char *name) {
    Part *part = part_of(user);
    int index = name_find(&part->asset_names[kind], name);
    if (index >= 0)
        return &part->assets[index];
    stx_error *error = r->error;
    reader_fail(r, user->source, "unknown %s '%s'",
                kind == ASSET_MESH     ? "mesh"
                : kind == ASSET_HFIELD ? "hfield"
                                       : "model",
                name);
    Known known = open_known(error, name);
    for (int i = 0; i < part->asset_count; i++)
        if (word_index(KIND_TAGS, part->assets[i].node->tag) == (int)kind)
            list_known(&known, part->assets[i].name);
    return NULL;
}

const char *asset_path(Reader *r, const XmlNode *node) {
    const Compiler *compiler = compiler_of(node);
    const char *name = xml_attribute(node, "file");
    if (!name)
        return NULL;
    if (compiler->strip_paths)
        name = without_folders(name);
    const char *folder = compiler->mesh_folder && *name != '/' && !xml_is(node, "model")
                             ? compiler->mesh_folder
                             : "";
    const char *relative =
        arena_format(r->scratch, "%s%s%s", folder,
                     *folder && folder[strlen(folder) - 1] != '/' ? "/" : "", name);
    if (!reader_has(r, relative))
        return NULL;
    const char *paths[] = {path_beside(r->scratch, part_of(node)->root->source.file, relative),
                           path_beside(r->scratch, node->source.file, relative),
                           path_beside(r->scratch, node->source.file, name)};
    for (int i = 0; i < LENGTH(paths) && reader_has(r, paths[i]); i++)
        if (file_exists(&r->files, paths[i]))
            return paths[i];
    return paths[0];
}

void warn_if_missing(Reader *r, const Asset *asset) {
    const char *path = asset_path(r, asset->node);
    if (path && !file_exists(&r->files, path))
        model_note(r->model, STX_NOTE_WARNING, asset->node->source, "the visual mesh %s is missing",
                   path);
}

static Triangles inline_triangles(Reader *r, const XmlNode *node) {
    double *points = NULL;
    int *corners = NULL;
    read_required(r, node, "vertex");
    Triangles t = {.point_count = read_list(r, node, "vertex", 3, &points)};
    t.count = read_indices(r, node, "face", 3, t.point_count, &corners);
    t.points = (vec3 *)points;
    t.corners = (int (*)[3])corners;
    return t;
}

void apply_mesh(Reader *r, const XmlNode *node, MeshRecipe *draft) {
    double rotation[4];
    read_vec3(r, node, "scale", &draft->scale);
    read_vec3(r, node, "refpos", &draft->position);
    if (read_numbers(r, node, "refquat", rotation, 4, 4))
        draft->rotation = load_quat(rotation);
    draft->inertia = (MeshInertia)read_choice(r, node, "inertia", "convex legacy exact shell",
                                              (int)draft->inertia);
    if (read_integer(r, node, "maxhullvert", &draft->most_vertices) &&
        draft->most_vertices != NONE && draft->most_vertices < 4)
        reader_fail(r, node->source, "maxhullvert must be at least 4, or -1");
}

int load_mesh(Reader *r, Asset *asset, bool is_sdf) {
    const XmlNode *node = asset->node;
    int *index = is_sdf ? &asset->hollow_index : &asset->index;
    if (*index != NONE || !reader_ok(r))
        return *index;
    MeshRecipe recipe = read_class(r, node, "class", NULL)->mesh;
    apply_mesh(r, node, &recipe);
    const ModelSdf baked = {0};
    recipe.hollow = is_sdf ? &baked : NULL;
    const char *path = asset_path(r, node), *type = xml_attribute(node, "content_type");
    const char *format =
        type && word_index("model/stl model/obj", type) >= 0 ? type + strlen("model/") : NULL;
    Arena file = {0};
    Triangles triangles = path ? (Triangles){0} : inline_triangles(r, node);
    if (path && reader_ok(r))
        reader_take(r,
                    mesh_read(&r->files, path, format, node->source, &file, &triangles, r->error));
    if (reader_ok(r))
        reader_take(r, model_add_mesh(r->model, triangles, &recipe,
                                      (Label){asset->name, node->source}, r->error));
    arena_free(&file);
    return *index = reader_ok(r) ? r->model->count.meshes - 1 : NONE;
}

/* The first row written is the one of the highest y. */
static void read_elevation(Reader *r, const XmlNode *node, ModelHeightField *field) {
    int rows = 0, columns = 0;
    double *written = NULL;
    read_integer(r, node, "nrow", &rows);
    read_integer(r, node, "ncol", &columns);
    reader_take(r,
                heights_allocate(field, rows, columns, node->source, &r->model->arena, r->error));
    int count = read_list(r, node, "elevation", 1, &written);
    if (reader_ok(r) && count && count != rows * columns)
        reader_fail(r, node->source, "elevation of <hfield> has %d numbers, but takes %d", count,
                    rows * columns);
    for (int i = 0; i < count && reader_ok(r); i++)
        field->heights[(rows - 1 - i / columns) * columns + i % columns] = written[i];
}

static void scale_heights(ModelHeightField *field) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < field->rows * field->columns; i++) {
        low = fmin(low, field->heights[i]);
        high = fmax(high, field->heights[i]);
    }
    for (int i = 0; i < field->rows * field->columns; i++)
        field->heights[i] = high > low ? (field->heights[i] - low) / (high - low) : 0;
}

int load_height_field(Reader *r, Asset *asset) {
    const XmlNode *node = asset->node;
    if (asset->index != NONE)
        return asset->index;
    ModelHeightField field = {0};
    const char *path = asset_path(r, node), *type = xml_attribute(node, "content_type");
    read_numbers(r, node, "size", field.size, 4, 4);
    if (fmin(fmin(field.size[0], field.size[1]), fmin(field.size[2], field.size[3])) <= 0)
        reader_fail(r, node->source, "size of <hfield> needs 4 positive numbers");
    if (path)
        reader_take(r,
                    heights_read(&r->files, path,
                                 type ? strcmp(type, "image/png") == 0 : has_extension(path, "png"),
                                 node->source, r->scratch, &r->model->arena, &field, r->error));
    else
        read_elevation(r, node, &field);
    if (!reader_ok(r))
        return NONE;
    scale_heights(&field);
    r->model->height_fields[r->model->count.height_fields] = field;
    return asset->index = r->model->count.height_fields++;
}

Part *load_part(Reader *r, Asset *asset) {
    const XmlNode *node = asset->node;
    if (asset->part)
        return asset->part;
    int depth = 0;
    for (const Part *part = part_of(node); part; part = part->outer)
        depth++;
    if (depth > MAX_NESTED_MODELS)
        reader_fail(r, node->source,
                    "models attach models beyond the limit of %d deep; does one attach itself?",
                    MAX_NESTED_MODELS);
    read_required(r, node, "file");
    const char *path = asset_path(r, node);
    XmlNode *root = NULL;
    if (reader_ok(r))
        reader_take(r, xml_load(path, NULL, node->source, &r->spent, r->scratch, &root, r->error));
    if (root && reader_ok(r) && !xml_is(root, "mujoco"))
        reader_fail(r, root->source, "an attached model must be MJCF, whose root is <mujoco>");
    return asset->part = reader_ok(r) ? read_part(r, root, part_of(node)) : NULL;
}
