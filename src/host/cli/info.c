/* `stiction info` describes a model, and with --json its dynamics at one state. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/cli/commands.h"
#include "host/cli/scenes.h"
#include "kernels/model/mechanism.h"

/* The mass matrix is printed for at most this many dofs. */
enum { MAX_MATRIX_DOFS = 2048 };

static const char *joint_type_name(JointType type) {
    switch (type) {
    case JOINT_FREE:
        return "free";
    case JOINT_BALL:
        return "ball";
    case JOINT_SLIDE:
        return "slide";
    case JOINT_HINGE:
        break;
    }
    return "hinge";
}

static Exit parse_list(const char *option, const char *text, double *values, int expected) {
    int count = 0;
    for (const char *at = text; *at; count++) {
        char *end = NULL;
        double value = strtod(at, &end);
        if (end == at || !isfinite(value) || (*end && *end != ','))
            return fail_with(EXIT_USAGE, "--%s takes numbers with commas between them, not '%s'",
                             option, text);
        if (count < expected)
            values[count] = value;
        at = *end ? end + 1 : end;
    }
    if (count != expected)
        return fail_with(EXIT_FAILED, "--%s has %d numbers, but the model has %d", option, count,
                         expected);
    return EXIT_DONE;
}

/* Reads the state from the options and the keyframe. `values` is zeroed storage for qpos, qvel and
 * ctrl. */
static Exit read_state(const Arguments *arguments, const stx_model *model, double *values,
                       stx_model_state *state) {
    const struct {
        const char *name, *key_array, *given;
        const double **target;
    } parts[] = {{"qpos", "key_qpos", arguments->qpos, &state->qpos},
                 {"qvel", "key_qvel", arguments->qvel, &state->qvel},
                 {"ctrl", "key_ctrl", arguments->ctrl, &state->ctrl},
                 {"act", "key_act", NULL, &state->act},
                 {"mocap_pos", "key_mpos", NULL, &state->mocap_pos},
                 {"mocap_quat", "key_mquat", NULL, &state->mocap_quat}};
    int keyframe = STX_NO_KEYFRAME;
    CHECK(find_keyframe(arguments, model, &keyframe));
    for (int i = 0; i < LENGTH(parts); i++) {
        stx_array key_array;
        CHECK_STX(stx_model_array(model, parts[i].key_array, &key_array, &error));
        if (parts[i].given) {
            CHECK(parse_list(parts[i].name, parts[i].given, values, (int)key_array.shape[1]));
            *parts[i].target = values;
            values += key_array.shape[1];
        } else if (keyframe != STX_NO_KEYFRAME) {
            *parts[i].target = (const double *)key_array.data + keyframe * key_array.shape[1];
        }
    }
    return EXIT_DONE;
}

static void add_names(cJSON *result, const char *key, const stx_model *model, stx_object kind) {
    cJSON *list = cJSON_AddArrayToObject(result, key);
    for (int i = kind == STX_BODY; stx_model_name(model, kind, i); i++)
        if (kind != STX_BODY || *stx_model_name(model, kind, i))
            cJSON_AddItemToArray(list, cJSON_CreateString(stx_model_name(model, kind, i)));
}

static void add_joints(cJSON *result, const stx_model *model) {
    const int32_t *types = model_data(model, "jnt_type");
    const int32_t *positions = model_data(model, "jnt_qposadr"),
                  *dofs = model_data(model, "jnt_dofadr");
    cJSON *list = cJSON_AddArrayToObject(result, "joints");
    for (int j = 0; j < stx_model_size(model, "njnt"); j++) {
        cJSON *joint = cJSON_CreateObject();
        cJSON_AddStringToObject(joint, "name", stx_model_name(model, STX_JOINT, j));
        cJSON_AddStringToObject(joint, "type", joint_type_name((JointType)types[j]));
        cJSON_AddNumberToObject(joint, "qpos_adr", positions[j]);
        cJSON_AddNumberToObject(joint, "dof_adr", dofs[j]);
        cJSON_AddItemToArray(list, joint);
    }
}

static void add_sensors(cJSON *result, const stx_model *model) {
    const int32_t *addresses = model_data(model, "sensor_adr"),
                  *widths = model_data(model, "sensor_dim");
    cJSON *list = cJSON_AddArrayToObject(result, "sensors");
    for (int s = 0; s < stx_model_size(model, "nsensor"); s++) {
        cJSON *sensor = cJSON_CreateObject();
        cJSON_AddStringToObject(sensor, "name", stx_model_name(model, STX_SENSOR, s));
        cJSON_AddNumberToObject(sensor, "adr", addresses[s]);
        cJSON_AddNumberToObject(sensor, "dim", widths[s]);
        cJSON_AddItemToArray(list, sensor);
    }
}

static void add_notes(cJSON *result, const char *key, const stx_model *model, stx_note kind) {
    cJSON *notes = cJSON_AddArrayToObject(result, key);
    for (int i = 0; stx_model_note(model, kind, i); i++)
        cJSON_AddItemToArray(notes, cJSON_CreateString(stx_model_note(model, kind, i)));
}

static cJSON *describe_model(const stx_model *model) {
    static const char *const SIZES[] = {"nq",    "nv",    "nu",      "nbody", "njnt",
                                        "ngeom", "nsite", "ntendon", "neq",   "nsensordata"};
    cJSON *result = cJSON_CreateObject();
    for (int i = 0; i < LENGTH(SIZES); i++)
        cJSON_AddNumberToObject(result, SIZES[i], stx_model_size(model, SIZES[i]));
    const double *masses = model_data(model, "body_mass");
    double total = 0;
    for (int body = 0; body < stx_model_size(model, "nbody"); body++)
        total += masses[body];
    cJSON_AddNumberToObject(result, "total_mass", total);
    cJSON_AddNumberToObject(result, "timestep", *(const double *)model_data(model, "timestep"));
    add_joints(result, model);
    add_names(result, "actuators", model, STX_ACTUATOR);
    add_names(result, "bodies", model, STX_BODY);
    add_sensors(result, model);
    add_names(result, "keyframes", model, STX_KEYFRAME);
    add_notes(result, "soft", model, STX_NOTE_SOFT);
    add_notes(result, "ignored", model, STX_NOTE_IGNORED);

    return result;
}

/* Adds the poses of the named bodies. `values` is scratch memory for four numbers a body. */
static Exit add_poses(cJSON *result, const stx_model *model, const stx_model_state *state,
                      double *values) {
    int bodies = stx_model_size(model, "nbody");
    for (int width = 3; width <= 4; width++) {
        CHECK_STX(stx_model_evaluate(model, state, width == 3 ? "xpos" : "xquat", values,
                                     (size_t)bodies * (size_t)width, &error));
        cJSON *list = cJSON_AddArrayToObject(result, width == 3 ? "body_pos" : "body_quat");
        for (int body = 1; body < bodies; body++)
            if (*stx_model_name(model, STX_BODY, body))
                cJSON_AddItemToArray(
                    list, cJSON_CreateDoubleArray(values + (ptrdiff_t)body * width, width));
    }
    return EXIT_DONE;
}

static Exit add_mass_matrix(cJSON *result, const stx_model *model, const stx_model_state *state) {
    size_t nv = (size_t)stx_model_size(model, "nv");
    if (nv > MAX_MATRIX_DOFS) {
        print_message("mass_matrix is null: the model passes the limit of %d dofs for it",
                      MAX_MATRIX_DOFS);
        cJSON_AddNullToObject(result, "mass_matrix");
        return EXIT_DONE;
    }
    stx_error error;
    double *matrix = allocate(nv * nv, sizeof(double));
    stx_status status = stx_model_evaluate(model, state, "mass_matrix", matrix, nv * nv, &error);
    cJSON *lower = cJSON_AddArrayToObject(result, "mass_matrix");
    for (size_t row = 0; row < nv; row++)
        for (size_t column = 0; column <= row; column++)
            cJSON_AddItemToArray(lower, cJSON_CreateNumber(matrix[row * nv + column]));
    free(matrix);
    return status == STX_OK ? EXIT_DONE : fail_with(EXIT_FAILED, "%s", error.message);
}

static Exit add_dynamics(cJSON *result, const stx_model *model, const stx_model_state *state,
                         double *values) {
    static const char *const VECTORS[] = {"bias_force", "passive_force", "actuator_force",
                                          "qacc_unconstrained"};
    size_t nv = (size_t)stx_model_size(model, "nv");
    CHECK(add_poses(result, model, state, values));
    CHECK(add_mass_matrix(result, model, state));
    for (int i = 0; i < LENGTH(VECTORS); i++) {
        CHECK_STX(stx_model_evaluate(model, state, VECTORS[i], values, nv, &error));
        cJSON_AddItemToObject(result, VECTORS[i], cJSON_CreateDoubleArray(values, (int)nv));
    }
    return EXIT_DONE;
}

static void print_list(const cJSON *result, const char *key, const char *title,
                       const char *separator) {
    const cJSON *first = cJSON_GetObjectItem(result, key)->child;
    if (first)
        printf("\n%s\n  ", title);
    for (const cJSON *item = first; item; item = item->next)
        printf("%s%s", *item->valuestring ? item->valuestring : "(unnamed)",
               item->next ? separator : "\n");
}

static void print_description(const cJSON *result) {
    const cJSON *joints = cJSON_GetObjectItem(result, "joints");
    if (joints->child)
        printf("\n%-34s %-6s %8s %8s\n", "joints", "type", "qpos_adr", "dof_adr");
    for (const cJSON *joint = joints->child; joint; joint = joint->next) {
        const char *name = cJSON_GetObjectItem(joint, "name")->valuestring;
        printf("  %-32s %-6s %8d %8d\n", *name ? name : "(unnamed)",
               cJSON_GetObjectItem(joint, "type")->valuestring,
               cJSON_GetObjectItem(joint, "qpos_adr")->valueint,
               cJSON_GetObjectItem(joint, "dof_adr")->valueint);
    }
    print_list(result, "actuators", "actuators", ", ");
    print_list(result, "keyframes", "keyframes", ", ");
    print_list(result, "soft", "soft, by solref and solimp", "\n  ");
    print_list(result, "ignored", "settings that have no effect here", "\n  ");
}

Exit info_command(const Arguments *arguments, const stx_model *model) {
    size_t nv = (size_t)stx_model_size(model, "nv");
    size_t state_size =
        (size_t)stx_model_size(model, "nq") + nv + (size_t)stx_model_size(model, "nu");
    double *numbers = allocate(state_size, sizeof(double));
    stx_model_state state = stx_model_state_defaults();
    cJSON *result = describe_model(model);
    Exit status = read_state(arguments, model, numbers, &state);
    if (status == EXIT_DONE && arguments->json) {
        double *values = allocate(nv + 4 * (size_t)stx_model_size(model, "nbody"), sizeof(double));
        status = add_dynamics(result, model, &state, values);
        free(values);
    }
    if (status == EXIT_DONE) {
        print_result(result, arguments->json);
        if (!arguments->json)
            print_description(result);
        if (!arguments->json && (state.qpos || state.qvel || state.ctrl))
            print_message("the dynamics at that state are printed with --json");
    }
    cJSON_Delete(result);
    free(numbers);
    return status;
}
