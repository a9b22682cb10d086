/* Reads <light>, and the headlight and the default view of <visual> and <statistic>. */
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/sections.h"

void apply_light(Reader *r, const XmlNode *node, ModelLight *spec) {
    spec->camera.mode = read_camera_mode(r, node, spec->camera.mode);
    int type = read_choice(r, node, "directional", "false true", (int)spec->type);
    spec->type = (LightType)read_choice(r, node, "type", "spot directional point image", type);
    spec->active = read_choice(r, node, "active", "false true", spec->active);
    spec->casts_shadow = read_choice(r, node, "castshadow", "false true", spec->casts_shadow);
    read_vec3(r, node, "pos", &spec->position);
    vec3 direction = spec->direction;
    if (read_vec3(r, node, "dir", &direction) && check_length(r, node, "dir", norm(direction)))
        spec->direction = normalized(direction);
    read_vec3(r, node, "ambient", &spec->ambient);
    read_vec3(r, node, "diffuse", &spec->diffuse);
    read_vec3(r, node, "specular", &spec->specular);
    read_vec3(r, node, "attenuation", &spec->attenuation);
    read_number(r, node, "cutoff", &spec->cutoff);
    read_number(r, node, "exponent", &spec->exponent);
}

void read_light(Reader *r, XmlNode *node, const Scope *scope) {
    Lenient lenient;
    Reader *l = begin_lenient(r, &lenient);
    ModelLight light = read_class(l, node, "class", scope->inherited)->light;
    apply_light(l, node, &light);
    end_lenient(r, &lenient);
    light.label = read_label(node);
    light.camera.body = scope->body;
    light.direction = rotate(quat_matrix(scope->rotation), light.direction);
    to_body_frame(scope, &light.position, &(quat){.w = 1});
    node->index = r->model->count.objects[STX_LIGHT];
    add_drawn_object(r, STX_LIGHT, &light.label);
}

void aim_lights(Reader *r, const XmlNode *node) {
    if (xml_is(node, "light") && xml_attribute(node, "target") && reader_ok(r)) {
        Lenient lenient;
        r->model->lights[node->index].camera.target =
            read_reference(begin_lenient(r, &lenient), node, "target", STX_BODY);
        end_lenient(r, &lenient);
    }
    FOR_CHILDREN(child, node) {
        aim_lights(r, child);
    }
}

static void read_below(Reader *r, const XmlNode *node, const char *name, double bound,
                       double *value) {
    double given = *value;
    if (!read_number(r, node, name, &given))
        return;
    if (given > 0 && given < bound)
        *value = given;
    else
        reader_fail(r, node->source, "%s of <%s> must be between 0 and %g", name, node->tag, bound);
}

static void read_view_element(Reader *r, const XmlNode *node) {
    Lenient lenient;
    Reader *l = begin_lenient(r, &lenient);
    DefaultView *view = &r->model->view;
    Headlight *headlight = &r->model->headlight;
    if (xml_is(node, "statistic")) {
        read_below(l, node, "extent", 1e30, &view->extent);
        read_vec3(l, node, "center", &view->center);
    } else if (xml_is(node, "global")) {
        read_number(l, node, "azimuth", &view->azimuth);
        read_number(l, node, "elevation", &view->elevation);
        read_below(l, node, "fovy", 180, &view->fovy);
    } else if (xml_is(node, "map")) {
        read_number(l, node, "znear", &view->znear);
    } else {
        read_integer(l, node, "active", &headlight->active);
        headlight->active = headlight->active != 0;
        read_vec3(l, node, "ambient", &headlight->ambient);
        read_vec3(l, node, "diffuse", &headlight->diffuse);
        read_vec3(l, node, "specular", &headlight->specular);
    }
    end_lenient(r, &lenient);
}

void read_view(Reader *r, XmlNode *root) {
    FOR_TAGGED(node, root, "statistic") {
        read_view_element(r, node);
    }
    FOR_TAGGED(section, root, "visual") {
        FOR_CHILDREN(node, section) {
            read_view_element(r, node);
        }
    }
}
