/* Tests closed forms among enough other bodies to make the world large. */
#include "support/crowd.h"
#include "support/variants.h"

/* A cube slides at 1 m/s under a frictionless ball of equal mass, and slows by 2 mu g h in a
 * step. */
Test(physics_large, every_exact_solver_obeys_coulombs_law) {
    FOR_VARIANTS(variant, setup, EXACT_VARIANTS) {
        stx_model *model = load_text("<default><geom friction='.3'/></default><worldbody>" FLOOR
                                     "<body pos='0 0 .05'><freejoint/><geom " CUBE "/></body>"
                                     "<body pos='0 0 .15'><freejoint/><geom size='.05' mass='1' "
                                     "condim='1' priority='1'/></body>" BYSTANDERS "</worldbody>");
        stx_batch_options options = variant_options(setup, variant, 1);
        options.threads = 2;
        stx_batch *batch = create_batch(model, options);
        set(batch, "qvel", 0, 1);
        step(batch, 1);
        EXPECT_NEAR(get(batch, "qvel", 0), 1 - 2 * 0.3 * GRAVITY * 0.002, 2e-5);
        EXPECT_NEAR(get(batch, "qvel", 8), 0, 2e-5);
        EXPECT_NEAR(get(batch, "qvel", (int)array_count(batch, "qvel") - 4), 0, 2e-5);
        stx_batch_free(batch);
    }
}

/* Each ball rests on the previous one, and has a tenth of its size. */
Test(physics_large, sizes_a_thousand_times_apart_touch) {
    FOR_SETUPS(setup) {
        stx_model *model =
            load_text("<default><geom mass='1'/></default><worldbody>" FLOOR BYSTANDERS
                      "<body pos='0 0 1'><freejoint/><geom size='1'/></body>"
                      "<body pos='0 0 2.1'><freejoint/><geom size='.1'/></body>"
                      "<body pos='0 0 2.21'><freejoint/><geom size='.01'/></body>"
                      "<body pos='0 0 2.221'><freejoint/><geom size='.001'/></body></worldbody>");
        stx_batch_options options = options_for(setup, 1);
        options.solver = "auto";
        stx_batch *batch = create_batch(model, options);
        step(batch, 3);
        EXPECT_NEAR(get(batch, "ncon", 0), 65 + 4, 0);
        EXPECT_NEAR(get(batch, "qvel", 6 * 68 + 2), 0, 1e-4);
        stx_batch_free(batch);
    }
}

/* A ball on the floor converges at once, however long a heavy stack takes. */
Test(physics_large, an_island_is_solved_independently_of_others) {
    const char *stacks[] = {"",
                            "<body pos='0 0 .05'><freejoint/><geom " CUBE "/></body>"
                            "<body pos='0 0 .15'><freejoint/><geom size='.05' mass='100'/></body>"};
    FOR_SETUPS(setup) {
        if (strcmp(setup->backend, "reference") == 0)
            continue;
        stx_batch *batch[2];
        for (int k = 0; k < 2; k++) {
            batch[k] =
                create_batch(load_text("<worldbody>" FLOOR BYSTANDERS "%s</worldbody>", stacks[k]),
                             options_for(setup, 1));
            set(batch[k], "qvel", 0, 0.1);
            step(batch[k], 1);
        }
        cr_expect_gt(get(batch[1], "iterations", 0), 2 * get(batch[0], "iterations", 0));
        for (int dof = 0; dof < 6; dof++)
            EXPECT_NEAR(get(batch[1], "qvel", dof), get(batch[0], "qvel", dof), 0);
        EXPECT_NEAR(get(batch[1], "qvel", 6 * 66 + 2), 0, REST_ALLOWANCE);
        stx_batch_free(batch[0]);
        stx_batch_free(batch[1]);
    }
}
