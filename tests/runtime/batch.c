/* Tests a batch through the public API. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

Test(runtime_batch, arrays_have_their_shapes_and_keep_their_addresses) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_batch(load_file(QUADRUPED), options_for(setup, 3));
        stx_array before, after, poses;
        MUST(stx_batch_array(batch, "qpos", &before, &error));
        step(batch, 2);
        MUST(stx_batch_array(batch, "qpos", &after, &error));
        MUST(stx_batch_array(batch, "xquat", &poses, &error));
        cr_expect(before.data == after.data && after.rank == 2 && after.shape[0] == 3 &&
                  after.shape[1] == 19);
        cr_expect(poses.rank == 3 && poses.shape[1] == 14 && poses.shape[2] == 4 &&
                  poses.count == 168);
        cr_expect_eq(after.type, is_single_precision(setup) ? STX_FLOAT32 : STX_FLOAT64);
        cr_expect_eq(after.device == STX_HOST, strcmp(setup->backend, "cuda") != 0);
        stx_batch_free(batch);
    }
}

Test(runtime_batch, the_library_lists_the_arrays_of_a_batch_without_parameters) {
    stx_batch *batch = create_world(load_file(QUADRUPED), next_setup(SETUPS));
    int count = 0;
    for (; stx_array_name(count); count++)
        cr_expect_str_eq(stx_array_name(count), stx_batch_array_name(batch, count));
    cr_expect_gt(count, 0);
    cr_expect_null(stx_batch_array_name(batch, count));
    const int out_of_range[] = {INT32_MIN, -1, count, count + 1, INT32_MAX};
    for (int i = 0; i < COUNT(out_of_range); i++) {
        cr_expect_null(stx_array_name(out_of_range[i]));
        cr_expect_eq(stx_array_is_input(out_of_range[i]), 0);
    }
    stx_batch_free(batch);
}

Test(runtime_batch, exactly_the_listed_inputs_can_be_written) {
    stx_batch *batch = create_world(load_file(QUADRUPED), next_setup(SETUPS));
    for (int i = 0; stx_array_name(i); i++) {
        const char *name = stx_array_name(i);
        double *values = read_all(batch, name);
        stx_array array;
        MUST(stx_batch_array(batch, name, &array, &error));
        stx_error error = {0};
        stx_status status =
            stx_batch_write(batch, name, array.type == STX_INT32 ? STX_INT32 : STX_FLOAT64, values,
                            array_count(batch, name), &error);
        cr_expect_eq(stx_array_is_input(i), status == STX_OK, "%s", name);
        cr_expect(status == STX_OK || strstr(error.message, "cannot be written"), "%s", name);
        if (strcmp(name, "ctrl") == 0 || strcmp(name, "xfrc_applied") == 0)
            cr_expect_eq(stx_array_is_input(i), 1, "%s", name);
        if (strcmp(name, "status") == 0 || strcmp(name, "xpos") == 0)
            cr_expect_eq(stx_array_is_input(i), 0, "%s", name);
        free(values);
    }
    stx_batch_free(batch);
}

Test(runtime_batch, a_reset_world_repeats_a_fresh_one_and_leaves_the_others_alone) {
    FOR_SETUPS(setup) {
        stx_batch *fresh = create_batch(load_file(QUADRUPED), options_for(setup, 2));
        stx_batch *used = create_batch(load_file(QUADRUPED), options_for(setup, 2));
        MUST(stx_batch_reset(fresh, NULL, 0, &error));
        MUST(stx_batch_reset(used, NULL, 0, &error));
        step(used, 5);
        MUST(stx_batch_reset(used, (uint8_t[]){0, 1}, 0, &error));
        EXPECT_NEAR(get(used, "xpos", 14 * 3 + 5), 0.3177, 1e-7);
        step(used, 5);
        step(fresh, 5);
        for (int dof = 18; dof < 36; dof++)
            EXPECT_NEAR(get(used, "qvel", dof), get(fresh, "qvel", dof), 0);
        step(fresh, 5);
        for (int dof = 0; dof < 18; dof++)
            EXPECT_NEAR(get(used, "qvel", dof), get(fresh, "qvel", dof), 0);
        EXPECT_NEAR(get(used, "time", 0) - get(used, "time", 1), 5 * 0.004, 1e-12);
        stx_batch_free(fresh);
        stx_batch_free(used);
    }
}

Test(runtime_batch, forward_gives_the_poses_of_the_chosen_worlds) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_batch(load_text("<worldbody><body pos='0 0 1'><joint axis='0 1 0'/><geom "
                                   "size='.1'/><body pos='2 0 0'/></body></worldbody>"),
                         options_for(setup, 2));
        EXPECT_NEAR(get(batch, "xpos", 9 + 8), 1, 1e-6);
        MUST(stx_batch_write(batch, "qpos", STX_FLOAT64, &(double){0.5}, 1, &error));
        MUST(stx_batch_forward(batch, (uint8_t[]){0, 1}, &error));
        EXPECT_NEAR(get(batch, "xpos", 8), 1, 1e-6);
        EXPECT_NEAR(get(batch, "xpos", 9 + 8), 1 - 2 * sin(0.5), 1e-6);
        EXPECT_NEAR(get(batch, "xquat", 12 + 10), sin(0.25), 1e-6);
        stx_batch_free(batch);
    }
}

Test(runtime_batch, a_bad_world_is_flagged_and_frozen_until_it_is_reset) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_batch(load_text("<worldbody><body><joint name='j' type='ball'/><geom size='.01' "
                                   "pos='.01 0 0'/></body></worldbody>"
                                   "<actuator><motor joint='j'/></actuator>"),
                         options_for(setup, 5));
        set(batch, "qvel", 3, INFINITY);
        set(batch, "ctrl", 2, NAN);
        set(batch, "ctrl", 3, 1e9);
        set(batch, "qpos", 16, 0);
        step(batch, 3);
        const int expected[] = {STX_WORLD_HEALTHY, STX_WORLD_BAD_STATE, STX_WORLD_BAD_CONTROL,
                                STX_WORLD_DIVERGED, STX_WORLD_BAD_STATE};
        for (int world = 0; world < 5; world++) {
            EXPECT_NEAR(get(batch, "status", world), expected[world], 0);
            EXPECT_NEAR(get(batch, "time", world), world ? 0 : 0.006, 1e-12);
        }
        EXPECT_NEAR(get(batch, "qvel", 9), 0, 0);
        stx_statistics statistics = stx_statistics_defaults();
        MUST(stx_batch_statistics(batch, &statistics, &error));
        cr_expect(statistics.failed_worlds == 4 && statistics.world_steps == 3);

        MUST(stx_batch_reset(batch, (uint8_t[]){0, 1, 1, 1, 1}, STX_NO_KEYFRAME, &error));
        step(batch, 3);
        EXPECT_NEAR(get(batch, "status", 3), STX_WORLD_HEALTHY, 0);
        cr_expect_gt(get(batch, "qvel", 10), 0);
        stx_batch_free(batch);
    }
}

/* Two rafts of 16 balls in one place have 256 contacts, and the ball on the floor has one. */
static stx_model *rafts(void) {
    char spheres[1024];
    for (int i = 0, used = 0; i < 16; i++)
        used += snprintf(spheres + used, sizeof spheres - (size_t)used,
                         "<geom size='.1' pos='%g 0 0'/>", i * 1e-4);
    return load_text("<default><geom condim='1'/></default><worldbody>" FLOOR
                     "<body pos='0 0 1'>%s</body>"
                     "<body pos='0 0 1.205'><joint type='slide'/>%s</body>"
                     "<body pos='1 0 .1'><freejoint/><geom size='.1'/></body></worldbody>",
                     spheres, spheres);
}

static int64_t bytes_of(stx_batch *batch) {
    stx_statistics statistics = stx_statistics_defaults();
    MUST(stx_batch_statistics(batch, &statistics, &error));
    return statistics.bytes;
}

Test(runtime_batch, contacts_beyond_the_capacity_are_kept_and_change_no_bits) {
    FOR_SETUPS(setup) {
        stx_batch *growing = create_batch(rafts(), options_for(setup, 34));
        int64_t before = bytes_of(growing);
        set(growing, "qvel", 33 * 7, -0.3);
        step(growing, 6);
        cr_expect_gt(bytes_of(growing), before, "%s", setup_name());
        EXPECT_NEAR(get(growing, "ncon", 33), 257, 0);
        EXPECT_NEAR(get(growing, "ncon", 0), 1, 0);
        double *qvel = read_all(growing, "qvel");

        MUST(stx_batch_reset(growing, NULL, STX_NO_KEYFRAME, &error));
        set(growing, "qvel", 33 * 7, -0.3);
        step(growing, 6);
        double *again = read_all(growing, "qvel");
        cr_expect_arr_eq(qvel, again, sizeof(double) * 34 * 7, "%s", setup_name());
        free(qvel);
        free(again);
        stx_batch_free(growing);
    }
}

Test(runtime_batch, a_copied_state_continues_with_the_same_bits) {
    FOR_SETUPS(setup) {
        stx_model *model = load_file(ZOO);
        stx_batch_options options = options_for(setup, 2);
        stx_batch *first = NULL;
        MUST(stx_batch_create(model, &options, &first, &error));
        stx_batch *second = create_batch(model, options);
        randomize_worlds(first, 0);
        step(first, 10);
        MUST(stx_batch_copy_state(second, first, &error));
        step(first, 4);
        for (int i = 0; i < 4; i++)
            step(second, 1);
        EXPECT_NEAR(largest_difference(first, second, "qpos"), 0, 0);
        EXPECT_NEAR(largest_difference(first, second, "qvel"), 0, 0);
        stx_batch_free(first);
        stx_batch_free(second);
    }
}

Test(runtime_batch, a_tolerance_of_zero_runs_every_iteration) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.iterations = 7;
        options.tolerance = 0;
        stx_batch *batch = create_batch(load_file(QUADRUPED), options);
        step(batch, 1);
        EXPECT_NEAR(get(batch, "iterations", 0), 7, 0);
        stx_batch_free(batch);
    }
}

Test(runtime_batch, a_model_without_joints_steps) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_batch(load_text("<worldbody>" FLOOR "</worldbody>"), options_for(setup, 3));
        step(batch, 2);
        EXPECT_NEAR(get(batch, "time", 2), 0.004, 1e-15);
        stx_batch_free(batch);
    }
}
