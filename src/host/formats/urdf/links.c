/* Reads the mass and the collision shapes of a <link>. */
#include <string.h>

#include "host/formats/meshes/mesh_file.h"
#include "host/formats/urdf/urdf.h"
#include "host/model/checks.h"
#include "host/model/mass.h"

XmlNode *required_child(Reader *r, const XmlNode *node, const char *tag) {
    XmlNode *child = xml_seek(node->first_child, tag);
    if (!child)
        reader_fail(r, node->source, "<%s> needs a <%s>", node->tag, tag);
    return child;
}

void read_origin(Reader *r, const XmlNode *node, vec3 *position, quat *rotation) {
    const XmlNode *origin = xml_seek(node->first_child, "origin");
    vec3 angles = zero3();
    *position = zero3();
    *rotation = identity_quat();
    if (origin) {
        read_vec3(r, origin, "xyz", position);
        read_vec3(r, origin, "rpy", &angles);
    }
    for (int k = 0; k < 3; k++)
        *rotation = quat_product(quat_exp(mul(unit3(k), remainder(component(angles, k), 4 * PI))),
                                 *rotation);
}

static double required_number(Reader *r, const XmlNode *node, const char *name) {
    double value = 0;
    if (node && *read_required(r, node, name))
        read_number(r, node, name, &value);
    return value;
}

static Inertial read_inertial(Reader *r, const XmlNode *node, const char *link) {
    static const char *const NAMES[] = {"ixx", "iyy", "izz", "ixy", "ixz", "iyz"};
    const XmlNode *tensor = xml_seek(node->first_child, "inertia");
    MassSum sum = {.mass = required_number(r, required_child(r, node, "mass"), "value")};
    double entries[6] = {0};
    quat axes;
    read_origin(r, node, &sum.center, &axes);
    for (int k = 0; tensor && k < 6; k++)
        read_number(r, tensor, NAMES[k], &entries[k]);
    sum.inertia = sym3_rotate(quat_matrix(axes), s3(entries[0], entries[1], entries[2], entries[3],
                                                    entries[4], entries[5]));
    Inertial inertial = principal_inertial(&sum);
    vec3 m = inertial.moments;
    if (sum.mass < 0 || !(sum.mass + dot(m, m) < 1e30))
        reader_fail(r, node->source,
                    "link '%s' has a mass or inertia that is negative or out of range", link);
    else if (sum.mass > 0 && (m.z <= 1e-12 * sum.mass || m.x > (m.y + m.z) * (1 + 1e-6)))
        model_note(r->model, STX_NOTE_WARNING, node->source,
                   "link '%s' has principal moments that no solid has: %.3g, %.3g, %.3g", link, m.x,
                   m.y, m.z);
    return inertial;
}

MeshSource read_mesh_source(Reader *r, const XmlNode *mesh) {
    MeshOptions options = {.scale = {1, 1, 1},
                           .rotation = identity_quat(),
                           .inertia = MESH_CONVEX,
                           .max_vertices = NONE};
    if (count_numbers(mesh, "scale") == 1 && read_number(r, mesh, "scale", &options.scale.x))
        options.scale.y = options.scale.z = options.scale.x;
    else
        read_vec3(r, mesh, "scale", &options.scale);
    return (MeshSource){.label = {"", mesh->source}, .options = options};
}

const char *mesh_key(Reader *r, const MeshSource *source) {
    vec3 scale = source->options.scale;
    return arena_format(r->scratch, "%a %a %a %s", scale.x, scale.y, scale.z, source->path);
}

static void load_mesh(Reader *r, const MeshSource *source) {
    Arena file = {0};
    Triangles triangles;
    reader_record(r, mesh_read(&r->files, source->path, NULL, source->label.source, &file,
                               &triangles, r->error));
    if (reader_ok(r))
        reader_record(
            r, model_add_mesh(r->model, triangles, &source->options, source->label, r->error));
    arena_free(&file);
    if (reader_ok(r))
        r->model->meshes[r->model->count.objects[STX_MESH] - 1].source =
            keep_mesh_source(r, *source);
}

static void read_mesh(Robot *robot, const XmlNode *node, ModelGeom *geom) {
    Reader *r = robot->reader;
    MeshSource source = read_mesh_source(r, node);
    const char *path = source.path = locate_mesh(robot, node, true);
    const char *key = path ? mesh_key(r, &source) : NULL;
    if (!path || !reader_allocated(r, key))
        return;
    source.label.name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (name_find(&robot->mesh_names, key) == NONE) {
        load_mesh(r, &source);
        name_insert(&robot->mesh_names, key, r->model->count.objects[STX_MESH] - 1);
    }
    if (reader_ok(r)) {
        geom_set_mesh(r->model, name_find(&robot->mesh_names, key), geom);
        warn_if_nonconvex(r->model, geom->asset, source.label);
    }
}

const XmlNode *find_shape(Reader *r, const XmlNode *node) {
    const XmlNode *geometry = required_child(r, node, "geometry");
    if (geometry && !geometry->first_child)
        reader_fail(r, geometry->source, "<geometry> needs a box, cylinder, sphere or mesh");
    return geometry ? geometry->first_child : NULL;
}

int shape_type(const XmlNode *shape) {
    static const int TYPES[] = {NONE,          GEOM_BOX,     GEOM_SPHERE,
                                GEOM_CYLINDER, GEOM_CAPSULE, GEOM_MESH};
    return TYPES[1 + word_index("box sphere cylinder capsule mesh", shape->tag)];
}

double read_size(Reader *r, const XmlNode *shape, GeomType type, vec3 *size) {
    if (type == GEOM_BOX) {
        read_required(r, shape, "size");
        read_vec3(r, shape, "size", size);
        *size = mul(*size, 0.5);
    } else {
        size->x = required_number(r, shape, "radius");
        size->y = type == GEOM_SPHERE ? 0 : required_number(r, shape, "length") / 2;
    }
    double smallest = size->x;
    for (int k = 1; k < count_sizes(type); k++)
        smallest = fmin(smallest, component(*size, k));
    if (smallest < 0)
        reader_fail(r, shape->source, "the size of <%s> cannot be negative", shape->tag);
    return smallest;
}

/* Collisions may share a name but geoms may not, so only the first keeps it. */
static void read_collision(Robot *robot, const XmlNode *node, ModelGeom geom) {
    Reader *r = robot->reader;
    const XmlNode *shape = find_shape(r, node);
    if (!shape)
        return;
    geom.label = read_label(node);
    if (model_find(r->model, STX_GEOM, geom.label.name) != NONE)
        geom.label.name = "";
    read_origin(r, node, &geom.position, &geom.rotation);
    if (shape_type(shape) == NONE) {
        reader_unsupported(r, shape->source, "the geometry <%s>", shape->tag);
        return;
    }
    geom.type = (GeomType)shape_type(shape);
    if (geom.type == GEOM_MESH)
        read_mesh(robot, shape, &geom);
    if (geom.type == GEOM_MESH || read_size(r, shape, geom.type, &geom.size) > 0)
        reader_record(r, model_add(r->model, STX_GEOM, &geom, r->error));
    else
        model_note(r->model, STX_NOTE_WARNING, shape->parent->source,
                   "a collision shape of no size is left out");
}

void read_link(Robot *robot, const XmlNode *link, int body) {
    Reader *r = robot->reader;
    const XmlNode *inertial = xml_seek(link->first_child, "inertial"),
                  *contact = xml_seek(link->first_child, "contact");
    if (inertial)
        r->model->bodies[body].inertial =
            read_inertial(r, inertial, r->model->bodies[body].label.name);
    else if (xml_seek(link->first_child, "collision") && has_joints(&r->model->bodies[body]))
        model_note(r->model, STX_NOTE_WARNING, link->source,
                   "link '%s' has a shape but no <inertial>, so it has no mass",
                   read_label(link).name);
    ModelGeom geom = default_geom(body);
    /* The <contact> element is Bullet's addition to the format. */
    const XmlNode *friction = contact ? xml_seek(contact->first_child, "lateral_friction") : NULL;
    if (friction)
        geom.priority = read_nonnegative(r, friction, "value", &geom.friction[0]);
    FOR_TAGGED(collision, link, "collision") {
        read_collision(robot, collision, geom);
    }
    FOR_TAGGED(visual, link, "visual") {
        read_visual(robot, visual, body);
    }
}
