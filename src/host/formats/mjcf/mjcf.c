/* Reserves room for a model's objects, and runs the passes that read them. */
#include "host/formats/mjcf/mjcf.h"

#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/sections.h"

/* Besides its body, a node may have a geom, three joints and the equality of a pin. */
static void count_flex(const XmlNode *flex, ModelCounts *count) {
    int nodes = xml_count_children(flex);
    count->flexes++;
    count->nodes += nodes;
    count->objects[STX_GEOM] += nodes;
    count->objects[STX_JOINT] += 3 * nodes;
    count->objects[STX_EQUALITY] += xml_is(flex->parent, "worldbody") ? 0 : nodes;
}

/* The counts are upper bounds, since they include the elements of default classes. */
static void count_objects(const XmlNode *node, ModelCounts *count) {
    FOR_CHILDREN(child, node) {
        count->objects[STX_BODY] += xml_is(child, "body");
        count->objects[STX_JOINT] += xml_is(child, "joint") || xml_is(child, "freejoint");
        count->objects[STX_GEOM] += xml_is(child, "geom");
        count->objects[STX_CAMERA] += xml_is(child, "camera");
        count->objects[STX_LIGHT] += xml_is(child, "light");
        count->objects[STX_MATERIAL] += xml_is(child, "material");
        count->objects[STX_TEXTURE] += xml_is(child, "texture");
        count->objects[STX_SITE] += xml_is(child, "site");
        count->objects[STX_KEYFRAME] += xml_is(child, "key");
        count->objects[STX_PAIR] += xml_is(child, "pair");
        count->objects[STX_ACTUATOR] += xml_is(node, "actuator");
        count->objects[STX_TENDON] += xml_is(node, "tendon");
        count->objects[STX_SENSOR] += xml_is(node, "sensor");
        count->objects[STX_EQUALITY] += xml_is(node, "equality");
        count->excludes += xml_is(child, "exclude");
        count->wraps += xml_is(node, "fixed") || xml_is(node, "spatial");
        count->chambers += xml_is(child, "numeric");
        if (xml_is(child, "flexcomp"))
            count_flex(child, count);
        count_objects(child, count);
    }
}

void mjcf_read(Reader *r, XmlNode *root) {
    static void (*const PASSES[])(Reader *, XmlNode *) = {
        read_options, read_view,         read_materials, read_bodies,  read_contacts,
        read_tendons, read_equalities,   read_actuators, read_sensors, read_keyframes,
        read_custom,  load_other_meshes, finish_masses};
    if (!read_document(r, root, NULL))
        return;
    /* A mesh may be loaded both with an SDF and without. */
    ModelCounts capacity = {.objects[STX_BODY] = 1,
                            .objects[STX_KEYFRAME] = requested_keyframes(r, root),
                            .objects[STX_MESH] = 2 * r->assets + list_analytic_sdfs(r, root),
                            .height_fields = r->assets,
                            .triangle_meshes = r->assets};
    count_objects(root, &capacity);
    reader_record(r, model_reserve(r->model, &capacity, r->error));
    for (int pass = 0; pass < LENGTH(PASSES) && reader_ok(r); pass++)
        PASSES[pass](r, root);
}
