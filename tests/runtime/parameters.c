/* Tests that a world with its own parameters behaves like a model written with them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

/* Returns a model in which every parameter depends on `k`. */
static stx_model *hopper(double k) {
    return load_text(
        "<option gravity='%g 0 -9'/><default><geom friction='%g'/></default><worldbody>" FLOOR
        "<replicate count='8' offset='.1 0 0'><geom type='box' size='.05 .1 %g' pos='-.3 0 "
        "0'/></replicate>"
        "<body pos='0 0 .2'><freejoint/><geom name='trunk' size='.05'/><inertial pos='%g 0 0' "
        "euler='0 %g 0' mass='%g' diaginertia='.01 .02 %g'/>"
        "<body><joint name='j' axis='0 1 0' ref='%g' armature='%g' damping='%g' frictionloss='%g'/>"
        "<geom type='capsule' size='%g .05' pos='0 0 -.1'/><site name='s' pos='%g 0 0' euler='%g 0 "
        "0'/></body></body></worldbody>"
        "<contact><pair geom1='floor' geom2='trunk' friction='%g %g' margin='.15'/></contact>"
        "<actuator><position joint='j' kp='%g' kv='%g' forcerange='-%g "
        "1'/></actuator><sensor><accelerometer site='s'/></sensor>",
        k, 0.3 + k / 2, 0.01 + k / 50, k / 50, 30 * k, 1 + k, 0.02 + k / 200, 10 * k,
        0.01 + k / 100, k / 10, k / 20, 0.02 + k / 100, k / 10, 20 * k, 0.1 + k, 0.1 + k,
        10 + 20 * k, k, 0.2 + k);
}

static void copy_parameters(stx_batch *batch, int world, const stx_model *model) {
    for (int i = 0; stx_parameter_name(i); i++) {
        stx_array source;
        MUST(stx_model_array(model, stx_parameter_name(i), &source, &error));
        if (source.type != STX_FLOAT64)
            continue;
        double *values = read_all(batch, stx_parameter_name(i));
        memcpy(values + (size_t)world * source.count, source.data, source.count * sizeof(double));
        MUST(stx_batch_write(batch, stx_parameter_name(i), STX_FLOAT64, values,
                             array_count(batch, stx_parameter_name(i)), &error));
        free(values);
    }
}

static stx_batch *varied(const Setup *setup, int worlds, const char *vary) {
    stx_batch_options options = options_for(setup, worlds);
    options.vary = vary;
    return create_batch(hopper(0), options);
}

static const char *every_parameter(void) {
    static char names[1024];
    size_t length = 0;
    for (int i = 0; stx_parameter_name(i); i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? "," : "",
                                   stx_parameter_name(i));
    return names;
}

Test(runtime_parameters, all_of_them_at_once) {
    enum { WORLDS = 35, CHANGED = 33 };
    FOR_SETUPS(setup) {
        stx_batch *batch = varied(setup, WORLDS, every_parameter()),
                  *other = create_world(hopper(1), setup);
        uint8_t chosen[WORLDS] = {[CHANGED] = 1};
        copy_parameters(batch, CHANGED, stx_batch_model(other));
        copy_parameters(batch, 1, stx_batch_model(other));
        MUST(stx_batch_reset(batch, chosen, STX_NO_KEYFRAME, &error));
        step(batch, 10);
        step(other, 10);
        double bound = is_single_precision(setup) ? 1e-4 : 1e-9;
        for (int dof = 0; dof < 7; dof++) {
            EXPECT_NEAR(get(batch, "qvel", 7 * CHANGED + dof), get(other, "qvel", dof), bound);
            EXPECT_NEAR(get(batch, "qvel", 7 + dof), get(batch, "qvel", dof), 0);
        }
        EXPECT_NEAR(get(batch, "sensordata", 3 * CHANGED), get(other, "sensordata", 0),
                    1e3 * bound);
        cr_expect_gt(fabs(get(batch, "qvel", 6) - get(other, "qvel", 6)), 0.01);
        stx_batch_free(batch);
        stx_batch_free(other);
    }
}

static int64_t bytes_with(const char *vary) {
    stx_batch *batch = varied(next_setup(SETUPS), 64, vary);
    stx_statistics statistics = stx_statistics_defaults();
    MUST(stx_batch_statistics(batch, &statistics, &error));
    stx_batch_free(batch);
    return statistics.bytes;
}

Test(runtime_parameters, only_those_named_cost_memory_or_exist) {
    /* Gravity shares its row with the wind and the fluid's properties. */
    cr_expect_leq(bytes_with("gravity") - bytes_with(NULL), 64L * 128);
    cr_expect_gt(bytes_with(every_parameter()) - bytes_with(NULL), 64L * 1000);
    stx_batch *batch = varied(next_setup(SETUPS), 1, "gravity");
    stx_error error;
    cr_expect_eq(stx_batch_array(batch, "body_mass", &(stx_array){0}, &error), STX_ERROR_MISMATCH);
    cr_expect(strstr(error.message, "vary"));
    stx_batch_free(batch);
}

Test(runtime_parameters, a_bad_one_flags_its_world_through_a_reset) {
    FOR_SETUPS(setup) {
        stx_batch *batch = varied(setup, 2, "body_mass");
        for (int is_corrected = 0; is_corrected < 2; is_corrected++) {
            set(batch, "body_mass", 4, is_corrected ? 2 : -2);
            MUST(stx_batch_update_parameters(batch, NULL, &error));
            MUST(stx_batch_reset(batch, NULL, STX_NO_KEYFRAME, &error));
            EXPECT_NEAR(get(batch, "status", 0), STX_WORLD_HEALTHY, 0);
            EXPECT_NEAR(get(batch, "status", 1),
                        is_corrected ? STX_WORLD_HEALTHY : STX_WORLD_BAD_PARAMETER, 0);
        }
        stx_batch_free(batch);
    }
}

Test(runtime_parameters, one_state_is_broadcast_to_the_chosen_worlds) {
    FOR_SETUPS(setup) {
        stx_batch *one = create_world(hopper(0), setup), *many = varied(setup, 3, NULL);
        set(one, "xfrc_applied", 6, 2);
        step(one, 8);
        size_t width = stx_batch_state_size(one);
        double *state = calloc(width, sizeof(double));
        MUST(stx_batch_get_state(one, state, width, &error));
        MUST(stx_batch_set_state(many, (uint8_t[]){1, 0, 1}, state, 1, width, &error));
        cr_expect_eq(stx_batch_set_state(many, NULL, state, 1, 9, NULL), STX_ERROR_MISMATCH);
        step(one, 3);
        step(many, 3);
        for (int dof = 0; dof < 7; dof++)
            EXPECT_NEAR(get(many, "qvel", 14 + dof), get(one, "qvel", dof), 0);
        EXPECT_NEAR(get(many, "time", 1), 0.006, 1e-12);
        free(state);
        stx_batch_free(one);
        stx_batch_free(many);
    }
}
