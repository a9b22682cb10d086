/* Two tables define a model's public arrays. Each row of PARAMETERS in kernels/model/plan.h takes
 * its defaults from the array of the same name. */
#include "host/model/compile/model_arrays.h"

#include <string.h>

#include "host/model/compile/asset_arrays.h"

/* A Column is an array that gathers one member from every object of a kind. A width of 0 means a
 * scalar, and BY_DOF repeats a joint's scalar for each of its dofs. The bounds of an actuator's
 * controls have a row for each control. */
typedef struct Column {
    const char *name;
    stx_object kind;
    stx_type type;
    size_t offset;
    int width;
} Column;

enum { BY_DOF = -1 };

#define SITE(type, member) STX_SITE, type, offsetof(ModelSite, member)
#define PAIR(type, member) STX_PAIR, type, offsetof(ModelPair, member)
#define TENDON(type, member) STX_TENDON, type, offsetof(ModelTendon, member)
#define SENSOR(type, member) STX_SENSOR, type, offsetof(ModelSensor, member)
#define EQUALITY(type, member) STX_EQUALITY, type, offsetof(ModelEquality, member)
#define CAMERA(type, member) STX_CAMERA, type, offsetof(ModelCamera, member)
#define MESH(type, member) STX_MESH, type, offsetof(ModelMesh, member)
#define LIGHT(type, member) STX_LIGHT, type, offsetof(ModelLight, member)
#define MATERIAL(type, member) STX_MATERIAL, type, offsetof(ModelMaterial, member)
#define BODY(type, member) STX_BODY, type, offsetof(ModelBody, member)
#define JOINT(type, member) STX_JOINT, type, offsetof(ModelJoint, member)
#define GEOM(type, member) STX_GEOM, type, offsetof(ModelGeom, member)
#define ACTUATOR(type, member) STX_ACTUATOR, type, offsetof(ModelActuator, member)

static const Column COLUMNS[] = {
    {"body_parentid", BODY(STX_INT32, parent), 0},
    {"body_pos", BODY(STX_FLOAT64, position), 3},
    {"body_quat", BODY(STX_FLOAT64, rotation), 4},
    {"body_mass", BODY(STX_FLOAT64, inertial.mass), 0},
    {"body_ipos", BODY(STX_FLOAT64, inertial.center), 3},
    {"body_iquat", BODY(STX_FLOAT64, inertial.axes), 4},
    {"body_inertia", BODY(STX_FLOAT64, inertial.moments), 3},
    {"body_gravcomp", BODY(STX_FLOAT64, gravcomp), 0},
    {"body_mocapid", BODY(STX_INT32, mocap), 0},
    {"body_rootid", BODY(STX_INT32, root), 0},
    {"body_subtreemass", BODY(STX_FLOAT64, subtree_mass), 0},
    {"jnt_type", JOINT(STX_INT32, type), 0},
    {"jnt_bodyid", JOINT(STX_INT32, body), 0},
    {"jnt_qposadr", JOINT(STX_INT32, qpos), 0},
    {"jnt_dofadr", JOINT(STX_INT32, dof), 0},
    {"jnt_pos", JOINT(STX_FLOAT64, position), 3},
    {"jnt_axis", JOINT(STX_FLOAT64, axis), 3},
    {"jnt_limited", JOINT(STX_INT32, limit.limited), 0},
    {"jnt_range", JOINT(STX_FLOAT64, limit.range), 2},
    {"jnt_stiffness", JOINT(STX_FLOAT64, stiffness), 0},
    {"jnt_margin", JOINT(STX_FLOAT64, margin), 0},
    {"jnt_actfrclimited", JOINT(STX_INT32, force.limited), 0},
    {"jnt_actfrcrange", JOINT(STX_FLOAT64, force.range), 2},
    {"dof_bodyid", JOINT(STX_INT32, body), BY_DOF},
    {"dof_armature", JOINT(STX_FLOAT64, armature), BY_DOF},
    {"dof_damping", JOINT(STX_FLOAT64, damping), BY_DOF},
    {"dof_frictionloss", JOINT(STX_FLOAT64, friction), BY_DOF},
    {"geom_type", GEOM(STX_INT32, type), 0},
    {"geom_bodyid", GEOM(STX_INT32, body), 0},
    {"geom_pos", GEOM(STX_FLOAT64, position), 3},
    {"geom_quat", GEOM(STX_FLOAT64, rotation), 4},
    {"geom_size", GEOM(STX_FLOAT64, size), 3},
    {"geom_contype", GEOM(STX_INT32, contype), 0},
    {"geom_conaffinity", GEOM(STX_INT32, conaffinity), 0},
    {"geom_condim", GEOM(STX_INT32, condim), 0},
    {"geom_friction", GEOM(STX_FLOAT64, friction), 3},
    {"geom_group", GEOM(STX_INT32, group), 0},
    {"geom_priority", GEOM(STX_INT32, priority), 0},
    {"geom_margin", GEOM(STX_FLOAT64, margin), 0},
    {"geom_gap", GEOM(STX_FLOAT64, gap), 0},
    {"geom_adhesion", GEOM(STX_FLOAT64, adhesion), 0},
    {"geom_dataid", GEOM(STX_INT32, asset), 0},
    {"geom_flexid", GEOM(STX_INT32, flex), 0},
    {"geom_rgba", GEOM(STX_FLOAT64, color), 4},
    {"geom_matid", GEOM(STX_INT32, material_id), 0},
    {"geom_trimeshid", GEOM(STX_INT32, triangle_mesh), 0},
    {"site_type", SITE(STX_INT32, type), 0},
    {"site_bodyid", SITE(STX_INT32, body), 0},
    {"site_pos", SITE(STX_FLOAT64, position), 3},
    {"site_quat", SITE(STX_FLOAT64, rotation), 4},
    {"site_size", SITE(STX_FLOAT64, size), 3},
    {"cam_bodyid", CAMERA(STX_INT32, camera.body), 0},
    {"cam_mode", CAMERA(STX_INT32, camera.mode), 0},
    {"cam_targetbodyid", CAMERA(STX_INT32, camera.target), 0},
    {"cam_pos", CAMERA(STX_FLOAT64, position), 3},
    {"cam_quat", CAMERA(STX_FLOAT64, rotation), 4},
    {"cam_projection", CAMERA(STX_INT32, lens.projection), 0},
    {"cam_fovy", CAMERA(STX_FLOAT64, lens.fovy), 0},
    {"cam_intrinsic", CAMERA(STX_FLOAT64, lens.intrinsic), 4},
    {"cam_sensorsize", CAMERA(STX_FLOAT64, lens.sensor_size), 2},
    {"cam_resolution", CAMERA(STX_INT32, lens.resolution), 2},
    {"light_bodyid", LIGHT(STX_INT32, camera.body), 0},
    {"light_mode", LIGHT(STX_INT32, camera.mode), 0},
    {"light_targetbodyid", LIGHT(STX_INT32, camera.target), 0},
    {"light_type", LIGHT(STX_INT32, type), 0},
    {"light_active", LIGHT(STX_INT32, active), 0},
    {"light_castshadow", LIGHT(STX_INT32, casts_shadow), 0},
    {"light_pos", LIGHT(STX_FLOAT64, position), 3},
    {"light_dir", LIGHT(STX_FLOAT64, direction), 3},
    {"light_ambient", LIGHT(STX_FLOAT64, ambient), 3},
    {"light_diffuse", LIGHT(STX_FLOAT64, diffuse), 3},
    {"light_specular", LIGHT(STX_FLOAT64, specular), 3},
    {"light_attenuation", LIGHT(STX_FLOAT64, attenuation), 3},
    {"light_cutoff", LIGHT(STX_FLOAT64, cutoff), 0},
    {"light_exponent", LIGHT(STX_FLOAT64, exponent), 0},
    {"mat_rgba", MATERIAL(STX_FLOAT64, color), 4},
    {"mat_emission", MATERIAL(STX_FLOAT64, emission), 0},
    {"mat_specular", MATERIAL(STX_FLOAT64, specular), 0},
    {"mat_shininess", MATERIAL(STX_FLOAT64, shininess), 0},
    {"mat_texrepeat", MATERIAL(STX_FLOAT64, repeat), 2},
    {"mat_texuniform", MATERIAL(STX_INT32, is_uniform), 0},
    {"mat_texid", MATERIAL(STX_INT32, texture), TEXTURE_ROLES},
    {"tex_type", STX_TEXTURE, STX_INT32, offsetof(ModelTexture, type), 0},
    {"mesh_pos", MESH(STX_FLOAT64, inertial.center), 3},
    {"mesh_quat", MESH(STX_FLOAT64, inertial.axes), 4},
    {"pair_geom1", PAIR(STX_INT32, geom[0]), 0},
    {"pair_geom2", PAIR(STX_INT32, geom[1]), 0},
    {"pair_dim", PAIR(STX_INT32, condim), 0},
    {"pair_friction", PAIR(STX_FLOAT64, friction), 5},
    {"pair_margin", PAIR(STX_FLOAT64, margin), 0},
    {"tendon_limited", TENDON(STX_INT32, limit.limited), 0},
    {"tendon_range", TENDON(STX_FLOAT64, limit.range), 2},
    {"tendon_stiffness", TENDON(STX_FLOAT64, stiffness), 0},
    {"tendon_damping", TENDON(STX_FLOAT64, damping), 0},
    {"tendon_frictionloss", TENDON(STX_FLOAT64, friction), 0},
    {"tendon_lengthspring", TENDON(STX_FLOAT64, spring_length_range), 2},
    {"tendon_length0", TENDON(STX_FLOAT64, length0), 0},
    {"eq_type", EQUALITY(STX_INT32, type), 0},
    {"eq_obj1id", EQUALITY(STX_INT32, target[0]), 0},
    {"eq_obj2id", EQUALITY(STX_INT32, target[1]), 0},
    {"eq_active0", EQUALITY(STX_INT32, active), 0},
    {"sensor_adr", SENSOR(STX_INT32, sensor.address), 0},
    {"sensor_dim", SENSOR(STX_INT32, sensor.width), 0},
    {"sensor_cutoff", SENSOR(STX_FLOAT64, cutoff), 0},
    {"actuator_trntype", ACTUATOR(STX_INT32, transmission), 0},
    {"actuator_dyntype", ACTUATOR(STX_INT32, law.dynamics), 0},
    {"actuator_gaintype", ACTUATOR(STX_INT32, law.gain_type), 0},
    {"actuator_biastype", ACTUATOR(STX_INT32, law.bias_type), 0},
    {"actuator_gainprm", ACTUATOR(STX_FLOAT64, law.gain), GAIN_BIAS_NUMBERS},
    {"actuator_biasprm", ACTUATOR(STX_FLOAT64, law.bias), GAIN_BIAS_NUMBERS},
    {"actuator_dynprm", ACTUATOR(STX_FLOAT64, law.rates), GAIN_BIAS_NUMBERS},
    {"actuator_lengthrange", ACTUATOR(STX_FLOAT64, length_range), 2},
    {"actuator_ctrladr", ACTUATOR(STX_INT32, control), 0},
    {"actuator_actadr", ACTUATOR(STX_INT32, act), 0},
    {"actuator_actlimited", ACTUATOR(STX_INT32, activation.limited), 0},
    {"actuator_actrange", ACTUATOR(STX_FLOAT64, activation.range), 2},
    {"actuator_trnid", ACTUATOR(STX_INT32, target), 2},
    {"actuator_gear", ACTUATOR(STX_FLOAT64, gear), 6},
    {"actuator_ctrllimited", ACTUATOR(STX_INT32, ctrl[0].limited), 0},
    {"actuator_ctrlrange", ACTUATOR(STX_FLOAT64, ctrl[0].range), 2},
    {"actuator_forcelimited", ACTUATOR(STX_INT32, force.limited), 0},
    {"actuator_forcerange", ACTUATOR(STX_FLOAT64, force.range), 2},
    {"key_time", STX_KEYFRAME, STX_FLOAT64, offsetof(ModelKey, time), 0},
};

/* The model already holds these arrays. The columns are the name, the data, the rank and the
 * shape. */
#define STORED_ARRAYS(X)                                                                           \
    X("timestep", &model->timestep, 0, 0, 0)                                                       \
    X("gravity", &model->gravity, 1, 3, 0)                                                         \
    X("wind", &model->wind, 1, 3, 0)                                                               \
    X("density", &model->density, 0, 0, 0)                                                         \
    X("viscosity", &model->viscosity, 0, 0, 0)                                                     \
    X("vis_azimuth", &model->view.azimuth, 0, 0, 0)                                                \
    X("vis_elevation", &model->view.elevation, 0, 0, 0)                                            \
    X("vis_fovy", &model->view.fovy, 0, 0, 0)                                                      \
    X("stat_extent", &model->view.extent, 0, 0, 0)                                                 \
    X("stat_center", &model->view.center, 1, 3, 0)                                                 \
    X("qpos0", model->qpos0, 1, model->nq, 0)                                                      \
    X("key_qpos", model->key_qpos, 2, keys, model->nq)                                             \
    X("key_qvel", model->key_qvel, 2, keys, model->nv)                                             \
    X("key_act", model->key_act, 2, keys, model->na)                                               \
    X("key_mpos", model->key_mpos, 2, keys, 3 * model->nmocap)                                     \
    X("key_mquat", model->key_mquat, 2, keys, 4 * model->nmocap)                                   \
    X("key_ctrl", model->key_ctrl, 2, keys, model->nu)

static const char *const STORED_NAMES[] = {
#define X(name, data, rank, rows, width) name,
    STORED_ARRAYS(X)
#undef X
};

enum { NON_ASSET_ARRAYS = LENGTH(STORED_NAMES) + LENGTH(COLUMNS) };

stx_array host_array(void *data, stx_type type, int rank, int rows, int width) {
    size_t count = (size_t)(rank > 0 ? rows : 1) * (size_t)(rank > 1 ? width : 1);
    return (stx_array){data, type, STX_HOST, rank, {rows, width}, count};
}

static bool is_by_control(const Column *column) {
    return column->kind == STX_ACTUATOR && column->offset >= offsetof(ModelActuator, ctrl) &&
           column->offset < offsetof(ModelActuator, ctrl[1]);
}

static int count_rows(const stx_model *model, const Column *column, int object) {
    return column->width == BY_DOF ? joint_dofs(model->joints[object].type)
           : is_by_control(column) ? count_controls(&model->actuators[object].law)
                                   : 1;
}

/* Returns the values that the model has for each dof, in place of a column's, or NULL. */
static const double *own_dof_values(const stx_model *model, const Column *column) {
    if (column->width != BY_DOF)
        return NULL;
    return column->offset == offsetof(ModelJoint, armature)   ? model->dof_armature
           : column->offset == offsetof(ModelJoint, damping)  ? model->dof_damping
           : column->offset == offsetof(ModelJoint, friction) ? model->dof_frictionloss
                                                              : NULL;
}

static stx_array gather_column(stx_model *model, const Column *column) {
    if (own_dof_values(model, column))
        return host_array((void *)own_dof_values(model, column), STX_FLOAT64, 1, model->nv, 0);
    int objects = model->count.objects[column->kind],
        width = column->width == BY_DOF ? 0 : column->width;
    int rows = column->width == BY_DOF ? model->nv : is_by_control(column) ? model->nu : objects;
    size_t bytes = (column->type == STX_INT32 ? sizeof(int32_t) : sizeof(double)) *
                   (size_t)(width ? width : 1);
    size_t stride = is_by_control(column) ? sizeof(Bounds) : 0;
    char *data = arena_allocate(&model->arena, (size_t)rows, bytes), *next = data;
    for (int object = 0; data && object < objects; object++) {
        const char *first = (const char *)model_label(model, column->kind, object) + column->offset;
        for (int row = 0; row < count_rows(model, column, object); row++, next += bytes)
            memcpy(next, first + stride * (size_t)row, bytes);
    }
    return host_array(data, column->type, width ? 2 : 1, rows, width);
}

stx_status model_export_arrays(stx_model *model, stx_error *error) {
    int keys = model->count.objects[STX_KEYFRAME];
    stx_array *next = ARENA_ARRAY(&model->arena, stx_array, NON_ASSET_ARRAYS + ASSET_ARRAY_COUNT);
    model->arrays = next;
    if (!next)
        return fail_memory(error);
#define X(name, data, rank, rows, width) *next++ = host_array(data, STX_FLOAT64, rank, rows, width);
    STORED_ARRAYS(X)
#undef X
    for (int i = 0; i < LENGTH(COLUMNS); i++)
        *next++ = gather_column(model, &COLUMNS[i]);
    return model->arena.exhausted ? fail_memory(error) : STX_OK;
}

stx_status model_export_assets(stx_model *model, stx_error *error) {
    return export_asset_arrays(model, model->arrays + NON_ASSET_ARRAYS, error);
}

const char *stx_model_array_name(const stx_model *model, int index) {
    if (!model || index < 0)
        return NULL;
    if (index >= NON_ASSET_ARRAYS)
        return asset_array_name(index - NON_ASSET_ARRAYS);
    return index < LENGTH(STORED_NAMES) ? STORED_NAMES[index]
                                        : COLUMNS[index - LENGTH(STORED_NAMES)].name;
}

stx_status stx_model_array(const stx_model *model, const char *name, stx_array *array,
                           stx_error *error) {
    if (!model || !name || !array)
        return fail_null(error);
    for (int i = 0; stx_model_array_name(model, i); i++) {
        if (strcmp(stx_model_array_name(model, i), name) == 0) {
            *array = model->arrays[i];
            return STX_OK;
        }
    }
    stx_status status = fail(error, STX_ERROR_MISMATCH, "unknown model array '%s'", name);
    for (KnownNames known = make_known_names(error, name);
         stx_model_array_name(model, known.listed);)
        add_known_name(&known, stx_model_array_name(model, known.listed));
    return status;
}
