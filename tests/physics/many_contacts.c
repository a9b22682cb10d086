/* Tests bodies with many contacts, stacks and strikes under auto, in packed and in large worlds. */
#include "support/crowd.h"

#define H 0.002 /* s */

/* The plate is 0.12 m square and 1 kg, and is cut into `cuts` by `cuts` boxes. */
static stx_batch *create_plate(const Setup *setup, int cuts, double height) {
    double half = 0.06 / cuts;
    stx_batch_options options = options_for(setup, 1);
    options.solver = "auto";
    return create_batch(
        load_text("<default><geom friction='.2'/></default><worldbody>" FLOOR
                  "<body pos='0 0 %g'><freejoint/>"
                  "<replicate count='%d' offset='%.9g 0 0'><replicate count='%d' offset='0 %.9g 0'>"
                  "<geom type='box' size='%.9g %.9g .01' "
                  "mass='%.9g'/></replicate></replicate></body></worldbody>",
                  0.01 + height, cuts, 2 * half, cuts, 2 * half, half, half, 1.0 / cuts / cuts),
        options);
}

Test(physics_many_contacts, cutting_a_body_into_shapes_does_not_change_how_it_falls_and_lands) {
    FOR_SETUPS(setup) {
        for (int cuts = 1; cuts <= 6; cuts += 5) {
            stx_batch *batch = create_plate(setup, cuts, 0.001);
            step(batch, 2);
            EXPECT_NEAR(get(batch, "ncon", 0), 4 * cuts * cuts, 0);
            EXPECT_NEAR(get(batch, "qvel", 2), -2 * H * GRAVITY, 1e-6);
            step(batch, 10);
            EXPECT_NEAR(get(batch, "qpos", 2), 0.01, SLOP);
            EXPECT_NEAR(get(batch, "qvel", 2), 0, REST_ALLOWANCE);
            stx_batch_free(batch);
        }
    }
}

Test(physics_many_contacts, cutting_a_body_into_shapes_does_not_change_how_it_slides) {
    FOR_SETUPS(setup) {
        for (int cuts = 1; cuts <= 6; cuts += 5) {
            stx_batch *batch = create_plate(setup, cuts, 0);
            set(batch, "qvel", 0, 1);
            step(batch, 10);
            EXPECT_NEAR(get(batch, "qvel", 0), 1 - 10 * H * 0.2 * GRAVITY, 2 * REST_ALLOWANCE);
            stx_batch_free(batch);
        }
    }
}

/* The slabs are listed out of order, so that only a reordering makes their matrix banded. */
static stx_model *shuffled_tower(int slabs, const char *others) {
    char bodies[16384], *end = bodies;
    for (int i = 0; i < slabs; i++)
        end += sprintf(end, "<body pos='%.5f 0 %.4f'><freejoint/><geom/></body>", 0.003 * noise(i),
                       0.025 + 0.05 * ((slabs - 1 + 37 * i) % slabs));
    return load_text("<default><geom type='box' size='.2 .2 .025'/></default><worldbody>" FLOOR
                     "%s%s</worldbody>",
                     bodies, others);
}

/* SubADMM alone needs thousands of iterations to carry a load down such a stack. The first slab is
 * the top one. */
Test(physics_many_contacts, the_second_pass_holds_a_tall_stack_from_a_cold_start) {
    FOR_SETUPS(setup) {
        for (int is_large = 0; is_large < 2; is_large++) {
            stx_batch_options options = options_for(setup, 1);
            options.solver = "auto";
            stx_batch *batch =
                create_batch(shuffled_tower(24, is_large ? BYSTANDERS : ""), options);
            step(batch, 1);
            EXPECT_NEAR(get(batch, "qvel", 2), 0, 0.05 * H * GRAVITY);
            cr_expect(get(batch, "iterations", 0) > 90 && get(batch, "iterations", 0) <= 98, "%s",
                      setup_name());
            stx_batch_free(batch);
        }
    }
}

/* A block at 8 m/s strikes the first of a row of light balls. The last is 4 mm above a thin plate,
 * which is another free body in the second case. */
Test(physics_many_contacts, a_struck_body_stops_at_what_was_out_of_its_reach) {
    const char *plates[] = {
        "<geom type='box' pos='0 0 -.002' size='.2 .2 .002'/>",
        "<body pos='0 0 -.002'><freejoint/><geom type='box' size='.2 .2 .002' mass='1e3'/></body>"};
    FOR_SETUPS(setup) {
        for (int trial = 0; trial < 4; trial++) {
            int balls = 1 + 2 * (trial % 2);
            stx_batch_options options = options_for(setup, 1);
            options.solver = "auto";
            stx_batch *batch = create_batch(
                load_text(
                    "<option gravity='0 0 0'/><worldbody><body pos='0 0 %g'><freejoint/><geom " CUBE
                    "/></body>"
                    "<replicate count='%d' offset='0 0 .01'><body pos='0 0 .009'><freejoint/><geom "
                    "size='.005' mass='.005'/></body></replicate>%s%s</worldbody>",
                    0.055 + 0.01 * balls, balls, plates[trial % 2], trial < 2 ? "" : BYSTANDERS),
                options);
            set(batch, "qvel", 2, -8);
            step(batch, 1);
            EXPECT_NEAR(get(batch, "qpos", 9), 0.005, 5e-4);
            stx_batch_free(batch);
        }
    }
}

/* Two balls fall together, 4 mm apart, and the floor stops the lower one within a step. */
Test(physics_many_contacts, a_body_that_the_floor_stops_is_not_run_through) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<worldbody>" FLOOR "<replicate count='2' offset='0 0 .014'><body pos='0 0 "
                      ".006'><freejoint/><geom size='.005'/></body></replicate></worldbody>"),
            setup);
        set(batch, "qvel", 2, -8);
        set(batch, "qvel", 8, -8);
        step(batch, 1);
        EXPECT_NEAR(get(batch, "qpos", 9), 0.015, 2e-4);
        stx_batch_free(batch);
    }
}

/* After one step the balls of the row touch, and each is faster than the one before it. */
Test(physics_many_contacts, a_row_with_gaps_is_not_driven_through_a_plate) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        options.solver = "auto";
        stx_batch *batch = create_batch(
            load_text("<option gravity='0 0 0'/><worldbody><body pos='0 0 .121'><freejoint/>"
                      "<geom type='box' size='.05 .05 .05' mass='2'/></body>"
                      "<replicate count='5' offset='0 0 .014'><body pos='0 0 .009'><freejoint/>"
                      "<geom size='.005' mass='.005'/></body></replicate>"
                      "<geom type='box' pos='0 0 -.002' size='.2 .2 .002'/></worldbody>"),
            options);
        set(batch, "qvel", 2, -8);
        step(batch, 3);
        EXPECT_NEAR(get(batch, "qpos", 9), 0.005, 5e-4);
        stx_batch_free(batch);
    }
}

/* The ball moves the short arm by under 3 mm in a step, and the long arm has 4 mm of room. */
Test(physics_many_contacts, a_struck_lever_stops_at_its_far_end) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<option gravity='0 0 0'/><worldbody>"
                      "<geom type='box' pos='-.5 0 .011' size='.05 .1 .002'/>"
                      "<body><joint axis='0 1 0'/><geom type='box' size='.06 .02 .002' mass='.01'/>"
                      "<geom pos='-.5 0 0' size='.005' mass='.002'/></body><body pos='.05 0 .023'>"
                      "<freejoint/><geom size='.02' mass='2'/></body></worldbody>"),
            setup);
        set(batch, "qvel", 3, -1.9);
        step(batch, 2);
        EXPECT_NEAR(get(batch, "qpos", 0), 0.004 / 0.5, 1e-3);
        stx_batch_free(batch);
    }
}
