/* Reads the <visual>s of a link, and their materials. A visual with a fault is left out. */
#include <string.h>

#include "host/formats/meshes/mtl.h"
#include "host/formats/urdf/urdf.h"

/* The first <material> that gives a name any content defines it, even inside a <visual>. */
static void list_material(Robot *robot, const XmlNode *node, int *count) {
    const char *name = read_label(node).name;
    if (!*name || !node->first_child || name_find(&robot->color_names, name) != NONE)
        return;
    robot->colors[*count] = xml_seek(node->first_child, "color");
    name_insert(&robot->color_names, name, (*count)++);
}

void list_materials(Robot *robot, const XmlNode *root) {
    Reader *r = robot->reader;
    int capacity = xml_count_subtree(root) / 2, count = 0;
    robot->color_names = name_table(r->scratch, capacity);
    robot->colors = ARENA_ARRAY(r->scratch, const XmlNode *, capacity);
    if (!reader_allocated(r, (const void *)robot->colors))
        return;
    FOR_TAGGED(material, root, "material") {
        list_material(robot, material, &count);
    }
    FOR_TAGGED(link, root, "link") {
        FOR_TAGGED(visual, link, "visual") {
            FOR_TAGGED(material, visual, "material") {
                list_material(robot, material, &count);
            }
        }
    }
}

static void read_color(Robot *robot, const XmlNode *material, ModelVisual *visual) {
    Lenient lenient;
    Reader *l = begin_lenient(robot->reader, &lenient);
    const char *name = read_label(material).name;
    int index = name_find(&robot->color_names, name);
    const XmlNode *color = xml_seek(material->first_child, "color");
    if (!color && index != NONE)
        color = robot->colors[index];
    else if (!color && *name)
        reader_fail(l, material->source, "unknown material '%s'", name);
    double rgba[4] = {0, 0, 0, 1};
    visual->has_color = color && read_numbers(l, color, "rgba", rgba, 3, 4);
    if (visual->has_color)
        memcpy(visual->color, rgba, sizeof rgba);
    end_lenient(robot->reader, &lenient);
}

/* Returns the mesh's place among those that are only drawn, or NONE after a failure. */
static int defer_mesh(Robot *robot, const XmlNode *node, MeshSource source) {
    Reader *r = robot->reader;
    source.label.name = xml_attribute(node, "filename");
    source.path = locate_mesh(robot, node, false);
    source.is_missing = !source.path;
    source.path = source.path ? source.path : source.label.name;
    source.uses_colors = true;
    const char *key = mesh_key(r, &source);
    int place = reader_allocated(r, key) ? name_find(&robot->drawn_mesh_names, key) : NONE;
    if (place != NONE || !reader_ok(r))
        return place;
    if (has_extension(source.path, "obj"))
        keep_file(r, find_material_library(&r->files, source.path, r->scratch));
    place = add_drawn_mesh(r, source);
    name_insert(&robot->drawn_mesh_names, key, place);
    return place;
}

void read_visual(Robot *robot, const XmlNode *node, int body) {
    Reader *r = robot->reader;
    Lenient lenient;
    Reader *l = begin_lenient(r, &lenient);
    ModelVisual visual = {.body = body, .triangle_mesh = NONE};
    MeshSource source = {0};
    const XmlNode *shape = find_shape(l, node), *material = xml_seek(node->first_child, "material");
    int type = shape ? shape_type(shape) : NONE;
    bool has_size = true;
    read_origin(l, node, &visual.position, &visual.rotation);
    if (type == GEOM_MESH && *read_required(l, shape, "filename"))
        source = read_mesh_source(l, shape);
    else if (type != NONE && type != GEOM_MESH)
        has_size = read_size(l, shape, (GeomType)type, &visual.size) > 0;
    else if (shape)
        reader_fail(l, shape->source, "the geometry <%s> is not drawn", shape->tag);
    if (!end_lenient(r, &lenient) || type == NONE || !has_size)
        return;
    visual.type = (GeomType)type;
    ModelGeom plain = default_geom(body);
    memcpy(visual.color, plain.color, sizeof visual.color);
    if (material)
        read_color(robot, material, &visual);
    if (type == GEOM_MESH)
        visual.triangle_mesh = defer_mesh(robot, shape, source);
    r->model->visuals[r->model->count.visuals++] = visual;
}
