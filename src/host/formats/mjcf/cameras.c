/* Reads where each <camera> is. What it sees has no effect here. */
#include "host/formats/mjcf/bodies.h"

void apply_camera(Reader *r, const XmlNode *node, CameraSpec *spec) {
    spec->mode = (CameraMode)read_choice(
        r, node, "mode", "fixed track trackcom targetbody targetbodycom", (int)spec->mode);
    read_vec3(r, node, "pos", &spec->position);
    read_orientation(r, node, &spec->orientation);
}

void read_camera(Reader *r, XmlNode *node, const Scope *scope) {
    CameraSpec spec = read_class(r, node, "class", scope->inherited)->camera;
    apply_camera(r, node, &spec);
    ModelCamera camera = {model_unique_label(r->model, STX_CAMERA, read_label(node)),
                          {spec.mode, scope->body, NONE},
                          spec.position,
                          spec.orientation.rotation,
                          default_lens()};
    to_body_frame(scope, &camera.position, &camera.rotation);
    node->index = r->model->count.objects[STX_CAMERA];
    reader_record(r, model_add(r->model, STX_CAMERA, &camera, r->error));
}

void aim_cameras(Reader *r, const XmlNode *node) {
    if (xml_is(node, "camera") && xml_attribute(node, "target") && reader_ok(r))
        r->model->cameras[node->index].camera.target = read_reference(r, node, "target", STX_BODY);
    FOR_CHILDREN(child, node) {
        aim_cameras(r, child);
    }
}
