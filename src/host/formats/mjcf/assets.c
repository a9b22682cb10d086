/* Lists the assets of a document, and loads meshes, height fields and attached models on demand. */
#include "host/formats/mjcf/assets.h"

#include <string.h>

#include "host/formats/height_file.h"
#include "host/formats/meshes/mesh_file.h"
#include "host/formats/mjcf/sections.h"

/* Attached models nest at most this deep. */
enum { MAX_NESTED_MODELS = 8 };

static const char KIND_TAGS[] = "mesh hfield model";

static const char *without_folders(const char *path) {
    while (strpbrk(path, "/\\"))
        path = strpbrk(path, "/\\") + 1;
    return path;
}

const char *file_stem(Reader *r, const char *path) {
    const char *name = without_folders(path), *dot = strrchr(name, '.');
    return arena_format(r->scratch, "%.*s", (int)(dot ? dot - name : (ptrdiff_t)strlen(name)),
                        name);
}

/* An asset without a name takes that of its file. */
static const char *asset_name(Reader *r, const XmlNode *node) {
    if (xml_attribute(node, "name"))
        return xml_attribute(node, "name");
    return file_stem(r, read_required(r, node, xml_attribute(node, "file") ? "file" : "name"));
}

/* A <model> without a name takes the one in its own file. */
static void list_asset(Reader *r, Document *document, XmlNode *node) {
    Asset *asset = &document->assets[document->asset_count];
    int kind = word_index(KIND_TAGS, node->tag);
    *asset = (Asset){node, asset_name(r, node), NONE, NONE, NONE, NULL};
    if (kind == ASSET_MODEL && !xml_attribute(node, "name") && load_document(r, asset) &&
        xml_attribute(asset->document->root, "model"))
        asset->name = xml_attribute(asset->document->root, "model");
    if (!reader_allocated(r, asset->name) || kind < 0)
        return;
    if (name_find(&document->asset_names[kind], asset->name) >= 0)
        reader_fail(r, node->source, "the %s name '%s' is already used", node->tag, asset->name);
    else
        name_insert(&document->asset_names[kind], asset->name, document->asset_count++);
}

void list_assets(Reader *r, XmlNode *root) {
    Document *document = document_of(root);
    int count = 0;
    FOR_TAGGED(section, root, "asset") {
        FOR_CHILDREN(node, section) {
            count += !is_drawn_asset(node);
        }
    }
    r->assets += count;
    document->assets = ARENA_ARRAY(r->scratch, Asset, count);
    for (int kind = 0; kind < ASSET_KINDS; kind++)
        document->asset_names[kind] = name_table(r->scratch, count);
    FOR_TAGGED(section, root, "asset") {
        for (XmlNode *node = section->first_child; node && reader_allocated(r, document->assets);
             node = node->next)
            if (!is_drawn_asset(node))
                list_asset(r, document, node);
    }
}

Asset *find_asset(Reader *r, const XmlNode *user, AssetKind kind, const char *name) {
    Document *document = document_of(user);
    int index = name_find(&document->asset_names[kind], name);
    if (index >= 0)
        return &document->assets[index];
    stx_error *error = r->error;
    reader_fail(r, user->source, "unknown %s '%s'",
                kind == ASSET_MESH     ? "mesh"
                : kind == ASSET_HFIELD ? "hfield"
                                       : "model",
                name);
    KnownNames known = make_known_names(error, name);
    for (int i = 0; i < document->asset_count; i++)
        if (word_index(KIND_TAGS, document->assets[i].node->tag) == (int)kind)
            add_known_name(&known, document->assets[i].name);
    return NULL;
}

const char *asset_file(Reader *r, const XmlNode *node, const char *attribute) {
    const Compiler *compiler = compiler_of(node);
    const char *name = xml_attribute(node, attribute);
    if (!name)
        return NULL;
    if (compiler->strip_paths)
        name = without_folders(name);
    const char *folder = xml_is(node, "texture") ? compiler->texture_folder : compiler->mesh_folder;
    if (!folder || *name == '/' || xml_is(node, "model"))
        folder = "";
    const char *relative =
        arena_format(r->scratch, "%s%s%s", folder,
                     *folder && folder[strlen(folder) - 1] != '/' ? "/" : "", name);
    if (!reader_allocated(r, relative))
        return NULL;
    const char *paths[] = {path_beside(r->scratch, document_of(node)->root->source.file, relative),
                           path_beside(r->scratch, node->source.file, relative),
                           path_beside(r->scratch, node->source.file, name)};
    for (int i = 0; i < LENGTH(paths) && reader_allocated(r, paths[i]); i++)
        if (file_exists(&r->files, paths[i]))
            return paths[i];
    return paths[0];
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

void apply_mesh(Reader *r, const XmlNode *node, MeshOptions *spec) {
    double rotation[4];
    read_vec3(r, node, "scale", &spec->scale);
    read_vec3(r, node, "refpos", &spec->position);
    if (read_numbers(r, node, "refquat", rotation, 4, 4))
        spec->rotation = load_quat(rotation);
    spec->inertia = (MeshInertia)read_choice(r, node, "inertia", "convex legacy exact shell",
                                             (int)spec->inertia);
    if (read_integer(r, node, "maxhullvert", &spec->max_vertices) && spec->max_vertices != NONE &&
        spec->max_vertices < 4)
        reader_fail(r, node->source, "maxhullvert must be at least 4, or -1");
}

static MeshSource read_mesh_source(Reader *r, const Asset *asset) {
    const XmlNode *node = asset->node;
    MeshSource source = {.label = {asset->name, node->source}, .path = asset_path(r, node)};
    source.options = read_class(r, node, "class", NULL)->mesh;
    apply_mesh(r, node, &source.options);
    const char *type = xml_attribute(node, "content_type");
    source.format = !type                                          ? NULL
                    : strcmp(type, "model/vnd.mujoco.msh") == 0    ? "msh"
                    : word_index("model/stl model/obj", type) >= 0 ? type + strlen("model/")
                                                                   : NULL;
    for (int list = 0; !source.path && list < MESH_LISTS; list++)
        source.texts[list] = xml_attribute(node, mesh_list_name((MeshList)list));
    return source;
}

int load_mesh(Reader *r, Asset *asset, bool is_sdf) {
    int *index = is_sdf ? &asset->sdf_index : &asset->index;
    if (*index != NONE || !reader_ok(r))
        return *index;
    MeshSource source = read_mesh_source(r, asset);
    const ModelSdf baked = {0};
    source.options.distance_field = is_sdf ? &baked : NULL;
    Arena file = {0};
    Triangles triangles = source.path ? (Triangles){0} : inline_triangles(r, asset->node);
    if (source.path && reader_ok(r))
        reader_record(r, mesh_read(&r->files, source.path, source.format, source.label.source,
                                   &file, &triangles, r->error));
    if (reader_ok(r))
        reader_record(r,
                      model_add_mesh(r->model, triangles, &source.options, source.label, r->error));
    arena_free(&file);
    if (!reader_ok(r))
        return NONE;
    *index = r->model->count.objects[STX_MESH] - 1;
    r->model->meshes[*index].source = keep_mesh_source(r, source);
    return *index;
}

int defer_mesh(Reader *r, Asset *asset) {
    if (asset->drawn_index != NONE)
        return asset->drawn_index;
    Lenient lenient;
    MeshSource source = read_mesh_source(begin_lenient(r, &lenient), asset);
    end_lenient(r, &lenient);
    if (source.path && !file_exists(&r->files, source.path))
        model_note(r->model, STX_NOTE_WARNING, source.label.source, "the visual mesh %s is missing",
                   source.path);
    return asset->drawn_index = add_drawn_mesh(r, source);
}

/* The first row in the attribute is the one with the highest y. */
static void read_elevation(Reader *r, const XmlNode *node, ModelHeightField *field) {
    int rows = 0, columns = 0;
    double *written = NULL;
    read_integer(r, node, "nrow", &rows);
    read_integer(r, node, "ncol", &columns);
    reader_record(r,
                  heights_allocate(field, rows, columns, node->source, &r->model->arena, r->error));
    int count = read_list(r, node, "elevation", 1, &written);
    if (reader_ok(r) && count && count != rows * columns)
        reader_fail(r, node->source, "elevation of <hfield> has %d numbers, but takes %d", count,
                    rows * columns);
    for (int i = 0; i < count && reader_ok(r); i++)
        field->heights[(rows - 1 - i / columns) * columns + i % columns] = written[i];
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
        reader_record(
            r, heights_read(&r->files, path,
                            type ? strcmp(type, "image/png") == 0 : has_extension(path, "png"),
                            node->source, r->scratch, &r->model->arena, &field, r->error));
    else
        read_elevation(r, node, &field);
    if (!reader_ok(r))
        return NONE;
    normalize_heights(&field);
    return asset->index = model_add_height_field(r->model, field);
}

Document *load_document(Reader *r, Asset *asset) {
    const XmlNode *node = asset->node;
    if (asset->document)
        return asset->document;
    int depth = 0;
    for (const Document *document = document_of(node); document; document = document->outer)
        depth++;
    if (depth > MAX_NESTED_MODELS)
        reader_fail(r, node->source,
                    "models attach models beyond the limit of %d deep; does one attach itself?",
                    MAX_NESTED_MODELS);
    read_required(r, node, "file");
    const char *path = asset_path(r, node);
    XmlNode *root = NULL;
    if (reader_ok(r))
        reader_record(r,
                      xml_load(path, NULL, node->source, &r->budget, r->scratch, &root, r->error));
    if (root && reader_ok(r) && !xml_is(root, "mujoco"))
        reader_fail(r, root->source, "an attached model must be MJCF, whose root is <mujoco>");
    return asset->document = reader_ok(r) ? read_document(r, root, document_of(node)) : NULL;
}

void load_other_meshes(Reader *r, XmlNode *root) {
    Document *document = document_of(root);
    for (Asset *asset = document->assets;
         r->loads_all_meshes && asset < document->assets + document->asset_count; asset++) {
        if (xml_is(asset->node, "mesh"))
            load_mesh(r, asset, false);
        else if (asset->document)
            load_other_meshes(r, asset->document->root);
    }
}
