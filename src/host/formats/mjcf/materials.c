/* Reads <texture> and <material>. The texels are left for formats/visuals.h. */
#include <string.h>

#include "host/formats/mjcf/assets.h"
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/sections.h"

static const char ROLES[] =
    "user rgb occlusion roughness metallic normal opacity emissive rgba orm";

static void apply_grid(Reader *r, const XmlNode *node, TextureSource *source) {
    double size[2];
    if (read_numbers(r, node, "gridsize", size, 2, 2)) {
        if (fmin(size[0], size[1]) >= 1 && size[0] * size[1] <= MAX_GRID_CELLS)
            source->grid_rows = (int)size[0], source->grid_columns = (int)size[1];
        else
            reader_fail(r, node->source, "gridsize of <texture> must have from 1 to %d cells",
                        MAX_GRID_CELLS);
    }
    const char *layout = xml_attribute(node, "gridlayout");
    if (layout && (strlen(layout) > MAX_GRID_CELLS || layout[strspn(layout, ".RLUDFB")]))
        reader_fail(r, node->source,
                    "gridlayout of <texture> takes up to %d of the characters .RLUDFB",
                    MAX_GRID_CELLS);
    else if (layout)
        strncpy(source->grid_layout, layout, MAX_GRID_CELLS);
}

void apply_texture(Reader *r, const XmlNode *node, TextureSpec *spec) {
    TextureSource *source = &spec->source;
    spec->type = (TextureType)read_choice(r, node, "type", "2d cube skybox", (int)spec->type);
    source->builtin = (Builtin)read_choice(r, node, "builtin", "none gradient checker flat",
                                           (int)source->builtin);
    source->mark = (Mark)read_choice(r, node, "mark", "none edge cross random", (int)source->mark);
    read_vec3(r, node, "rgb1", &source->colors[0]);
    read_vec3(r, node, "rgb2", &source->colors[1]);
    read_vec3(r, node, "markrgb", &source->mark_color);
    read_number(r, node, "random", &source->mark_probability);
    read_integer(r, node, "width", &source->width);
    read_integer(r, node, "height", &source->height);
    read_integer(r, node, "nchannel", &source->channels);
    read_bool(r, node, "hflip", &source->flips_columns);
    read_bool(r, node, "vflip", &source->flips_rows);
    apply_grid(r, node, source);
}

/* The names in an attached model have the prefixes of its attachments. */
static const char *prefixed(Reader *r, const XmlNode *node, const char *name) {
    const char *whole =
        node->prefix && name ? arena_format(r->scratch, "%s%s", node->prefix, name) : name;
    return whole ? whole : "";
}

static void keep_texture_files(Reader *r, const XmlNode *node, TextureSource *source) {
    static const char *const FACES[CUBE_FACES] = {"fileright", "fileleft",  "fileup",
                                                  "filedown",  "filefront", "fileback"};
    source->path = keep_file(r, asset_file(r, node, "file"));
    for (int face = 0; face < CUBE_FACES; face++)
        source->face_paths[face] = keep_file(r, asset_file(r, node, FACES[face]));
}

static void read_texture(Reader *r, const XmlNode *node) {
    Lenient lenient;
    Reader *l = begin_lenient(r, &lenient);
    TextureSpec spec = read_class(l, node, "class", NULL)->texture;
    apply_texture(l, node, &spec);
    end_lenient(r, &lenient);
    if (spec.source.builtin == BUILTIN_NONE)
        keep_texture_files(r, node, &spec.source);
    ModelTexture texture = {read_label(node), spec.type,
                            arena_copy(&r->model->arena, &spec.source, 1, sizeof spec.source)};
    if (!*texture.label.name && xml_attribute(node, "file"))
        texture.label.name = prefixed(r, node, file_stem(r, xml_attribute(node, "file")));
    if (reader_allocated(r, texture.source))
        add_drawn_object(r, STX_TEXTURE, &texture.label);
}

void apply_material(Reader *r, const XmlNode *node, MaterialSpec *spec) {
    ModelMaterial *material = &spec->material;
    read_numbers(r, node, "rgba", material->color, 1, 4);
    read_number(r, node, "emission", &material->emission);
    read_number(r, node, "specular", &material->specular);
    read_number(r, node, "shininess", &material->shininess);
    read_numbers(r, node, "texrepeat", material->repeat, 1, 2);
    material->is_uniform = read_choice(r, node, "texuniform", "false true", material->is_uniform);
    keep_text(node, "texture", &spec->textures[TEXTURE_ROLE_RGB]);
    FOR_CHILDREN(layer, node) {
        read_required(r, layer, "role");
        int role = read_choice(r, layer, "role", ROLES, NONE);
        if (role != NONE)
            spec->textures[role] = read_required(r, layer, "texture");
    }
}

int find_drawn_asset(Reader *r, const XmlNode *user, stx_object kind, const char *name) {
    if (!name || !*name || r->discards_visual)
        return NONE;
    Lenient lenient;
    int index = find_reference(begin_lenient(r, &lenient), user, prefixed(r, user, name), kind);
    end_lenient(r, &lenient);
    return index;
}

static void read_material(Reader *r, const XmlNode *node) {
    Lenient lenient;
    Reader *l = begin_lenient(r, &lenient);
    MaterialSpec spec = read_class(l, node, "class", NULL)->material;
    apply_material(l, node, &spec);
    end_lenient(r, &lenient);
    spec.material.label = read_label(node);
    for (int role = 0; role < TEXTURE_ROLES; role++)
        spec.material.texture[role] = find_drawn_asset(r, node, STX_TEXTURE, spec.textures[role]);
    add_drawn_object(r, STX_MATERIAL, &spec.material.label);
}

void read_materials(Reader *r, XmlNode *root) {
    if (r->discards_visual)
        return;
    FOR_TAGGED(section, root, "asset") {
        FOR_TAGGED(node, section, "texture") {
            read_texture(r, node);
        }
    }
    FOR_TAGGED(section, root, "asset") {
        FOR_TAGGED(node, section, "material") {
            read_material(r, node);
        }
    }
}
