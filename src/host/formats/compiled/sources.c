/* Finds the rows of each mesh and texture in a compiled model's arrays, which are read later. */
#include "host/formats/sources.h"

#include "host/formats/compiled/passes.h"

/* Returns a field that lasts as long as the model. It is empty if it is absent. */
static stx_named_array keep_field(const Compiled *c, const char *field) {
    const stx_named_array *found = field_array(c, field);
    stx_named_array kept = found ? *found : (stx_named_array){0};
    kept.name = field;
    if (kept.count && !c->r->keeps_inputs) {
        kept.data = arena_copy(&c->r->model->arena, kept.data, kept.count, element_bytes(&kept));
        kept.count = reader_allocated(c->r, kept.data) ? kept.count : 0;
    }
    return kept;
}

/* Returns `rows` rows of `width` elements from the element `first` on, or none after a failure. */
static stx_named_array slice(const Compiled *c, stx_named_array array, double first, double rows,
                             double width) {
    bool fits =
        first >= 0 && rows >= 0 && width >= 0 && first + rows * width <= (double)array.count;
    if (!fits)
        COMPILED_FAIL(c, "the field %s is %s", array.name, array.count ? "too short" : "missing");
    array.count = reader_ok(c->r) ? (size_t)(rows * width) : 0;
    array.data = array.count && array.data
                     ? (const char *)array.data + (size_t)first * element_bytes(&array)
                     : NULL;
    return array;
}

static void find_lists(const Compiled *c, int mesh, const stx_named_array whole[MESH_LISTS],
                       stx_named_array lists[MESH_LISTS]) {
    double first_face = 3.0 * integer_at(c, "mesh_faceadr", mesh),
           faces = integer_at(c, "mesh_facenum", mesh);
    lists[MESH_FACES] = slice(c, whole[MESH_FACES], first_face, faces, 3);
    lists[MESH_VERTICES] = slice(c, whole[MESH_VERTICES], 3.0 * integer_at(c, "mesh_vertadr", mesh),
                                 integer_at(c, "mesh_vertnum", mesh), 3);
    if (!field_length(c, "mesh_texcoordadr") || integer_at(c, "mesh_texcoordadr", mesh) < 0)
        return;
    lists[MESH_FACE_TEXCOORDS] = slice(c, whole[MESH_FACE_TEXCOORDS], first_face, faces, 3);
    lists[MESH_TEXCOORDS] =
        slice(c, whole[MESH_TEXCOORDS], 2.0 * integer_at(c, "mesh_texcoordadr", mesh),
              integer_at(c, "mesh_texcoordnum", mesh), 2);
}

/* A vertex that is out of range is left out here, and reported when the mesh is read. */
static vec3 measure_vertices(const stx_named_array *vertices) {
    double half[3] = {0, 0, 0};
    for (size_t first = 0; first < vertices->count; first += 3) {
        for (size_t k = 0; k < 3; k++) {
            double distance = fabs(element_of(vertices, first + k));
            if (distance > half[k] && distance < 1e9)
                half[k] = distance;
        }
    }
    return load3(half);
}

void defer_meshes(const Compiled *c, const int *sdfs) {
    const stx_named_array whole[MESH_LISTS] = {
        keep_field(c, "mesh_vert"), keep_field(c, "mesh_face"), keep_field(c, "mesh_texcoord"),
        keep_field(c, "mesh_facetexcoord")};
    FOR_ROWS(index, c, "mesh_vertadr") {
        ModelMesh *mesh = &c->r->model->meshes[index];
        MeshSource source = {
            .label = mesh->label,
            .options = {
                .scale = {1, 1, 1}, .rotation.w = 1, .max_vertices = NONE, .keeps_frame = true}};
        Lenient lenient;
        Compiled l = lenient_fields(c, &lenient);
        find_lists(&l, index, whole, source.lists);
        end_lenient(c->r, &lenient);
        if (source.lists[MESH_VERTICES].count)
            mesh->full_extents = measure_vertices(&source.lists[MESH_VERTICES]);
        mesh->source = keep_mesh_source(c->r, source);
        if (sdfs[index])
            c->r->model->meshes[sdfs[index]].source = mesh->source;
    }
}

void defer_textures(const Compiled *c) {
    stx_named_array whole = keep_field(c, "tex_data");
    for (int i = 0, count = count_drawn(c, "tex_type"); i < count; i++) {
        Lenient lenient;
        Compiled l = lenient_fields(c, &lenient);
        ModelTexture texture = {.label = label_at(&l, "name_texadr", i)};
        texture.type = (TextureType)index_at(&l, "tex_type", i, 0, TEXTURE_SKYBOX + 1);
        TextureSource source = {.width = index_at(&l, "tex_width", i, 1, INT32_MAX)};
        source.height = index_at(&l, "tex_height", i, 1, INT32_MAX);
        source.channels = index_at(&l, "tex_nchannel", i, 1, 5);
        source.texels = slice(&l, whole, integer_at(&l, "tex_adr", i), source.height,
                              (double)source.width * source.channels);
        end_lenient(c->r, &lenient);
        texture.source = arena_copy(&c->r->model->arena, &source, 1, sizeof source);
        if (reader_allocated(c->r, texture.source))
            add_drawn_object(c->r, STX_TEXTURE, &texture.label);
    }
}
