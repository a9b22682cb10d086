/* Reads the pose and the lens of each <camera>. */
#include "host/formats/mjcf/bodies.h"
#include "host/model/checks.h"

CameraMode read_camera_mode(Reader *r, const XmlNode *node, CameraMode otherwise) {
    return (CameraMode)read_choice(r, node, "mode", "fixed track trackcom targetbody targetbodycom",
                                   (int)otherwise);
}

static void apply_lens(Reader *r, const XmlNode *node, CameraSpec *spec) {
    Lens *lens = &spec->lens;
    int projection = read_choice(r, node, "orthographic", "false true", (int)lens->projection);
    lens->projection = (CameraProjection)read_choice(r, node, "projection",
                                                     "perspective orthographic", projection);
    read_number(r, node, "fovy", &lens->fovy);
    read_numbers(r, node, "sensorsize", lens->sensor_size, 2, 2);
    read_numbers(r, node, "focal", lens->intrinsic, 2, 2);
    read_numbers(r, node, "principal", lens->intrinsic + 2, 2, 2);
    read_numbers(r, node, "focalpixel", spec->pixel_intrinsic, 2, 2);
    read_numbers(r, node, "principalpixel", spec->pixel_intrinsic + 2, 2, 2);
    int *resolution = NULL;
    int count = xml_attribute(node, "resolution")
                    ? read_indices(r, node, "resolution", 2, INT32_MAX, &resolution)
                    : 0;
    if (count > 1)
        reader_fail(r, node->source, "resolution of <camera> takes 2 numbers");
    for (int k = 0; count == 1 && k < 2; k++)
        lens->resolution[k] = resolution[k];
    double *distortion = NULL;
    for (int k = xml_attribute(node, "distortion")
                     ? read_list(r, node, "distortion", 1, &distortion)
                     : 0;
         k-- > 0;)
        if (distortion[k] != 0)
            model_note(r->model, STX_NOTE_IGNORED, node->source, "distortion of <camera>");
}

void apply_camera(Reader *r, const XmlNode *node, CameraSpec *spec) {
    spec->mode = read_camera_mode(r, node, spec->mode);
    read_vec3(r, node, "pos", &spec->position);
    read_orientation(r, node, &spec->orientation);
    Lenient lenient;
    apply_lens(begin_lenient(r, &lenient), node, spec);
    end_lenient(r, &lenient);
}

/* As in MuJoCo, the intrinsics count only with a sensor's size, and they then give the fovy. */
static Lens resolve_lens(const stx_model *model, const CameraSpec *spec) {
    Lens lens = spec->lens;
    bool has_sensor = lens.sensor_size[0] != 0 && lens.sensor_size[1] != 0;
    for (int k = 0; k < LENGTH(lens.intrinsic); k++) {
        if (!has_sensor)
            lens.intrinsic[k] = k < 2 ? model->view.znear : 0;
        else if (spec->pixel_intrinsic[k] != 0)
            lens.intrinsic[k] =
                spec->pixel_intrinsic[k] * lens.sensor_size[k % 2] / lens.resolution[k % 2];
    }
    if (has_sensor)
        lens.fovy = atan2(lens.sensor_size[1] / 2, lens.intrinsic[1]) * 360 / PI;
    else
        lens.sensor_size[0] = lens.sensor_size[1] = 0;
    return lens;
}

void read_camera(Reader *r, XmlNode *node, const Scope *scope) {
    CameraSpec spec = read_class(r, node, "class", scope->inherited)->camera;
    apply_camera(r, node, &spec);
    ModelCamera camera = {model_unique_label(r->model, STX_CAMERA, read_label(node)),
                          {spec.mode, scope->body, NONE},
                          spec.position,
                          spec.orientation.rotation,
                          resolve_lens(r->model, &spec)};
    repair_lens(r->model, &camera);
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
