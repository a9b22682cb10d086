/* Reads the mass and the collision shapes of a <link>. */
#include <string.h>

#include "host/formats/meshes/mesh_file.h"
#include "host/formats/urdf/urdf.h"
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

static void read_mesh(Robot *robot, const XmlNode *node, ModelGeom *geom) {
    Reader *r = robot->reader;
    MeshOptions options = {.scale = {1, 1, 1},
                           .rotation = identity_quat(),
                           .inertia = MESH_CONVEX,
                           .max_vertices = NONE};
    if (count_numbers(node, "scale") == 1 && read_number(r, node, "scale", &options.scale.x))
        options.scale.y = options.scale.z = options.scale.x;
    else
        read_vec3(r, node, "scale", &options.scale);
    const char *path = locate_mesh(robot, node, true);
    const char *key = path ? arena_format(r->scratch, "%a %a %a %s", options.scale.x,
                                          options.scale.y, options.scale.z, path)
                           : NULL;
    if (!path || !reader_allocated(r, key))
        return;
    Label label = {strrchr(path, '/') ? strrchr(path, '/') + 1 : path, node->source};
    if (name_find(&robot->mesh_names, key) == NONE) {
        Arena file = {0};
        Triangles triangles;
        reader_record(r,
                      mesh_read(&r->files, path, NULL, node->source, &file, &triangles, r->error));
        if (reader_ok(r))
            reader_record(r, model_add_mesh(r->model, triangles, &options, label, r->error));
        arena_free(&file);
        name_insert(&robot->mesh_names, key, r->model->count.objects[STX_MESH] - 1);
    }
    if (reader_ok(r)) {
        geom_set_mesh(r->model, name_find(&robot->mesh_names, key), geom);
        warn_if_nonconvex(r->model, geom->asset, label);
    }
}

/* Returns the shape's smallest size, 1 for a mesh, or NaN if the shape is not supported. */
static double read_shape(Robot *robot, const XmlNode *node, ModelGeom *geom) {
    static const GeomType TYPES[] = {GEOM_BOX, GEOM_SPHERE, GEOM_CYLINDER, GEOM_CAPSULE, GEOM_MESH};
    Reader *r = robot->reader;
    int index = word_index("box sphere cylinder capsule mesh", node->tag);
    if (index < 0) {
        reader_unsupported(r, node->source, "the geometry <%s>", node->tag);
        return NAN;
    }
    geom->type = TYPES[index];
    if (geom->type == GEOM_MESH) {
        read_mesh(robot, node, geom);
        return 1;
    }
    if (geom->type == GEOM_BOX) {
        read_required(r, node, "size");
        read_vec3(r, node, "size", &geom->size);
        geom->size = mul(geom->size, 0.5);
        return fmin(fmin(geom->size.x, geom->size.y), geom->size.z);
    }
    geom->size.x = required_number(r, node, "radius");
    geom->size.y = geom->type == GEOM_SPHERE ? 0 : required_number(r, node, "length") / 2;
    return geom->type == GEOM_SPHERE ? geom->size.x : fmin(geom->size.x, geom->size.y);
}

/* Collisions may share a name but geoms may not, so only the first keeps it. */
static void read_collision(Robot *robot, const XmlNode *node, ModelGeom geom) {
    Reader *r = robot->reader;
    const XmlNode *geometry = required_child(r, node, "geometry");
    if (geometry && !geometry->first_child)
        reader_fail(r, geometry->source, "<geometry> needs a box, cylinder, sphere or mesh");
    if (!geometry || !geometry->first_child)
        return;
    geom.label = read_label(node);
    if (model_find(r->model, STX_GEOM, geom.label.name) != NONE)
        geom.label.name = "";
    read_origin(r, node, &geom.position, &geom.rotation);
    double min_size = read_shape(robot, geometry->first_child, &geom);
    if (min_size < 0)
        reader_fail(r, geometry->first_child->source, "the size of <%s> cannot be negative",
                    geometry->first_child->tag);
    else if (min_size == 0)
        model_note(r->model, STX_NOTE_WARNING, geometry->source,
                   "a collision shape of no size is left out");
    else if (min_size > 0)
        reader_record(r, model_add(r->model, STX_GEOM, &geom, r->error));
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
        FOR_TAGGED(geometry, visual, "geometry") {
            FOR_TAGGED(mesh, geometry, "mesh") {
                locate_mesh(robot, mesh, false);
            }
        }
    }
}
