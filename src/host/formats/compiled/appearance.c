/* Reads the lights, materials, lenses and default view of a compiled model. An object with a fault
 * keeps its number, and gets the defaults. */
#include "host/formats/compiled/passes.h"
#include "host/model/checks.h"

static ModelLight light_at(const Compiled *c, int i) {
    ModelLight light = {
        .label = label_at(c, "name_lightadr", i),
        .camera = {(CameraMode)index_at(c, "light_mode", i, 0, CAMERA_TARGET_BODY_COM + 1),
                   object_at(c, "light_bodyid", i, STX_BODY),
                   index_at(c, "light_targetbodyid", i, NONE,
                            c->r->model->count.objects[STX_BODY])},
        .position = vec3_at(c, "light_pos", i),
        .direction = vec3_at(c, "light_dir", i),
        .type = (LightType)index_at(c, "light_type", i, 0, LIGHT_IMAGE + 1),
        .active = number_at(c, "light_active", i) != 0,
        .casts_shadow = number_at(c, "light_castshadow", i) != 0,
        .ambient = vec3_at(c, "light_ambient", i),
        .diffuse = vec3_at(c, "light_diffuse", i),
        .specular = vec3_at(c, "light_specular", i),
        .attenuation = vec3_at(c, "light_attenuation", i),
        .cutoff = number_at(c, "light_cutoff", i),
        .exponent = number_at(c, "light_exponent", i)};
    if (norm(light.direction) > 1e-14)
        light.direction = normalized(light.direction);
    else
        COMPILED_FAIL(c, "row %d of light_dir gives no direction", i);
    return light;
}

static void convert_light(const Compiled *c, int i) {
    Lenient lenient;
    Compiled l = lenient_fields(c, &lenient);
    ModelLight light = light_at(&l, i);
    Label label = light.label;
    if (!end_lenient(c->r, &lenient))
        light = default_light();
    light.label = label;
    add_drawn_object(c->r, STX_LIGHT, &light.label);
}

static void convert_material(const Compiled *c, int i) {
    Lenient lenient;
    Compiled l = lenient_fields(c, &lenient);
    Label label = label_at(&l, "name_matadr", i);
    ModelMaterial material = default_material();
    material.emission = number_at(&l, "mat_emission", i);
    material.specular = number_at(&l, "mat_specular", i);
    material.shininess = number_at(&l, "mat_shininess", i);
    material.is_uniform = number_at(&l, "mat_texuniform", i) != 0;
    read_field_row(&l, "mat_rgba", i, LENGTH(material.color), material.color);
    read_field_row(&l, "mat_texrepeat", i, LENGTH(material.repeat), material.repeat);
    int textures = c->r->model->count.objects[STX_TEXTURE];
    for (int role = 0; textures && role < TEXTURE_ROLES; role++)
        material.texture[role] =
            index_at(&l, "mat_texid", (int64_t)i * TEXTURE_ROLES + role, NONE, textures);
    if (!end_lenient(c->r, &lenient))
        material = default_material();
    material.label = label;
    add_drawn_object(c->r, STX_MATERIAL, &material.label);
}

static void assign_materials(const Compiled *c) {
    stx_model *model = c->r->model;
    int materials = model->count.objects[STX_MATERIAL];
    for (int g = 0; materials && g < model->count.objects[STX_GEOM]; g++) {
        Lenient lenient;
        Compiled l = lenient_fields(c, &lenient);
        int material = index_at(&l, "geom_matid", g, NONE, materials);
        model->geoms[g].material_id = end_lenient(c->r, &lenient) ? material : NONE;
    }
}

static void convert_lens(const Compiled *c, int i) {
    Lenient lenient;
    Compiled l = lenient_fields(c, &lenient);
    ModelCamera *camera = &c->r->model->cameras[i];
    Lens lens = {.projection = (CameraProjection)index_at(&l, "cam_projection", i, 0,
                                                          PROJECTION_ORTHOGRAPHIC + 1),
                 .fovy = number_at(&l, "cam_fovy", i)};
    read_field_row(&l, "cam_intrinsic", i, LENGTH(lens.intrinsic), lens.intrinsic);
    read_field_row(&l, "cam_sensorsize", i, LENGTH(lens.sensor_size), lens.sensor_size);
    for (int k = 0; k < LENGTH(lens.resolution); k++)
        lens.resolution[k] = index_at(&l, "cam_resolution", 2LL * i + k, 0, INT32_MAX);
    int64_t width = field_length(c, "cam_distortion") / field_length(c, "cam_mode");
    for (int64_t k = 0; k < width; k++)
        if (number_at(&l, "cam_distortion", i * width + k) != 0)
            model_note(c->r->model, STX_NOTE_IGNORED, camera->label.source,
                       "cam_distortion of camera '%s'", camera->label.name);
    if (end_lenient(c->r, &lenient))
        camera->lens = lens;
    repair_lens(c->r->model, camera);
}

static void convert_view(const Compiled *c) {
    Lenient lenient;
    Compiled l = lenient_fields(c, &lenient);
    Headlight headlight = {.active = number_at(&l, "vis.headlight.active", 0) != 0};
    headlight.ambient = vec3_at(&l, "vis.headlight.ambient", 0);
    headlight.diffuse = vec3_at(&l, "vis.headlight.diffuse", 0);
    headlight.specular = vec3_at(&l, "vis.headlight.specular", 0);
    if (end_lenient(c->r, &lenient))
        c->r->model->headlight = headlight;
    l = lenient_fields(c, &lenient);
    DefaultView view = {.azimuth = number_at(&l, "vis.global.azimuth", 0)};
    view.elevation = number_at(&l, "vis.global.elevation", 0);
    view.fovy = number_at(&l, "vis.global.fovy", 0);
    view.znear = number_at(&l, "vis.map.znear", 0);
    view.extent = nonnegative_at(&l, "stat.extent", 0);
    view.center = vec3_at(&l, "stat.center", 0);
    if (view.fovy <= 0 || view.fovy >= 180)
        COMPILED_FAIL(&l, "vis.global.fovy must be between 0 and 180");
    if (end_lenient(c->r, &lenient))
        c->r->model->view = view;
}

void convert_appearance(const Compiled *c) {
    defer_textures(c);
    for (int i = 0, count = count_drawn(c, "mat_emission"); i < count; i++)
        convert_material(c, i);
    assign_materials(c);
    for (int i = 0, count = count_drawn(c, "light_bodyid"); i < count; i++)
        convert_light(c, i);
    FOR_ROWS(i, c, "cam_mode") {
        convert_lens(c, i);
    }
    convert_view(c);
}
