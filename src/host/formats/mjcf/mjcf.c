#include "host/formats/mjcf/mjcf.h"

#include "host/formats/mjcf/document.h"
#include "host/formats/mjcf/sections.h"

/* An upper bound: it counts the elements of default classes too. */
static void count_objects(const XmlNode *node, ModelCounts *count) {
    FOR_CHILDREN(child, node) {
        count->objects[STX_BODY] += xml_is(child, "body");
        count->objects[STX_JOINT] += xml_is(child, "joint") || xml_is(child, "freejoint");
        count->objects[STX_GEOM] += xml_is(child, "geom");
        count->objects[STX_ACTUATOR] += xml_is(node, "actuator");
        count->objects[STX_KEYFRAME] += xml_is(child, "key");
        count->pairs += xml_is(child, "pair");
        count->excludes += xml_is(child, "exclude");
        count_objects(child, count);
    }
}

stx_status mjcf_read(const char *path, const char *text, const stx_load_options *options,
                     Arena *scratch, stx_model **model, stx_error *error) {
    static void (*const PASSES[])(Reader *, const XmlNode *) = {
        read_settings,  read_defaults,  read_bodies, read_contacts,
        read_actuators, read_keyframes, read_custom};
    XmlNode *root = NULL;
    TRY(mjcf_document(path, text, scratch, &root, error));
    ModelCounts capacity = {.objects[STX_BODY] = 1};
    count_objects(root, &capacity);
    *model = model_create(&capacity, path);
    if (!*model)
        return fail_memory(error);
    Reader reader = {.model = *model,
                     .scratch = scratch,
                     .skip_unsupported = options->skip_unsupported != 0,
                     .error = error};
    check_schema(&reader, root);
    for (int pass = 0; pass < LENGTH(PASSES) && reader_ok(&reader); pass++)
        PASSES[pass](&reader, root);
    return reader.status;
}
