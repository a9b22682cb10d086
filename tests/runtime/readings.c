/* Tests sensors, contact lists and rays through the public API. tests/program compares the sensors
 * with MuJoCo's. */
#include <stdlib.h>

#include "support/support.h"

#define SCALE                                                                                      \
    "<worldbody>" FLOOR "<body name='pan' pos='0 0 .05'><freejoint/><geom " CUBE                   \
    "/><site name='pan' size='.1'/>"                                                               \
    "<body pos='.02 0 .1'><geom size='.02' mass='2'/><site "                                       \
    "name='load'/></body></body></worldbody>"                                                      \
    "<sensor><touch site='pan'/><force site='load'/><contact body1='pan' data='found force' "      \
    "reduce='netforce'/><clock/></sensor>"

Test(runtime_readings, a_resting_body_reads_its_weight_and_a_reset_forgets_it) {
    FOR_SETUPS(setup) {
        stx_batch *batch =
            create_batch(load_text(SCALE "<keyframe><key qpos='0 0 1 1 0 0 0'/></keyframe>"),
                         options_for(setup, 2));
        step(batch, 10);
        MUST(stx_batch_reset(batch, (uint8_t[]){0, 1}, 0, &error));
        const double resting[] = {3 * GRAVITY, 0, 0, 2 * GRAVITY, 4, 0, 0, -3 * GRAVITY, 0.018};
        for (int i = 0; i < COUNT(resting); i++) {
            EXPECT_NEAR(get(batch, "sensordata", i), resting[i], 2e-3);
            EXPECT_NEAR(get(batch, "sensordata", COUNT(resting) + i), 0, 1e-4);
        }
        stx_batch_free(batch);
    }
}

Test(runtime_readings, the_contact_list_balances_the_weight_and_says_when_it_is_short) {
    FOR_SETUPS(setup) {
        stx_batch_options options = options_for(setup, 1);
        for (options.listed_contacts = 5; options.listed_contacts > 0;
             options.listed_contacts -= 3) {
            stx_batch *batch = create_batch(load_text(SCALE), options);
            step(batch, 20);
            EXPECT_NEAR(get(batch, "contact_geom", 1), 1, 0);
            EXPECT_NEAR(get(batch, "contact_normal", 2), 1, 1e-6);
            EXPECT_NEAR(get(batch, "ncon", 0), 4, 0);
            double force = 0, moment = 0;
            for (int k = 0; k < options.listed_contacts; k++) {
                force += get(batch, "contact_force", 3 * k + 2);
                moment += get(batch, "contact_force", 3 * k + 2) * get(batch, "contact_pos", 3 * k);
            }
            if (options.listed_contacts == 5) {
                EXPECT_NEAR(force, 3 * GRAVITY, 2e-3);
                EXPECT_NEAR(moment, 0.04 * GRAVITY, 2e-4);
                EXPECT_NEAR(get(batch, "contact_geom", 8), -1, 0);
            }
            stx_batch_free(batch);
        }
    }
}

Test(runtime_readings, reading_results_changes_no_bits) {
    FOR_SETUPS(setup) {
        stx_batch *plain = create_world(load_file(ZOO), setup),
                  *observed = create_world(load_file(ZOO), setup);
        step(plain, 6);
        for (int i = 0; i < 3; i++) {
            free(read_all(observed, i ? "contact_force" : "xfrc_applied"));
            MUST(stx_batch_forward(observed, NULL, &error));
            step(observed, 2);
        }
        EXPECT_NEAR(largest_difference(plain, observed, "qvel"), 0, 0);
        EXPECT_NEAR(largest_difference(plain, observed, "sensordata"), 0, 0);
        stx_batch_free(plain);
        stx_batch_free(observed);
    }
}

/* Casts rays straight down from a height of 2 m, at x = 0, 1, 2 and so on. */
static void scan(stx_batch *batch, bool single, stx_rays rays, double heights[6],
                 int32_t geoms[6]) {
    double wide[3][18] = {{0}};
    float narrow[3][18] = {{0}};
    for (int i = 0; i < 18; i++) {
        int ray = i / 3;
        wide[0][i] = narrow[0][i] = (float)(i % 3 == 0 ? ray : i % 3 == 1 ? 0 : 2);
        wide[1][i] = narrow[1][i] = i % 3 == 2 ? -1.0F : 0;
    }
    rays.count = 6;
    rays.type = single ? STX_FLOAT32 : STX_FLOAT64;
    rays.origins = single ? (void *)narrow[0] : wide[0];
    rays.directions = single ? (void *)narrow[1] : wide[1];
    rays.distances = single ? (void *)narrow[2] : wide[2];
    rays.geoms = geoms;
    MUST(stx_batch_raycast(batch, NULL, &rays, &error));
    for (int i = 0; i < 6; i++)
        heights[i] = 2 - (single ? narrow[2][i] : wide[2][i]);
}

Test(runtime_readings, rays_scan_terrain_by_group) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<asset><hfield name='h' nrow='2' ncol='2' size='.4 .4 .8 .1' elevation='0 1 "
                      "0 1'/></asset><worldbody>"
                      "<replicate count='10' offset='.25 0 .1'><geom type='box' size='.125 1 "
                      ".1'/></replicate><geom type='hfield' hfield='h' pos='3.2 0 0'/>"
                      "<body pos='1 0 1'><freejoint/><geom size='.2' group='2'/></body><body "
                      "pos='4 0 1'><freejoint/><geom size='.3'/></body></worldbody>"),
            setup);
        stx_rays rays = stx_rays_defaults();
        double heights[6];
        int32_t geoms[6];
        scan(batch, is_single_precision(setup), rays, heights, geoms);
        const double expected[] = {0.1, 1.2, 0.9, 0.2, 1.3, 3};
        for (int i = 0; i < 6; i++)
            EXPECT_NEAR(heights[i], expected[i], 1e-5);
        cr_expect(geoms[2] == 8 && geoms[3] == 10 && geoms[5] == -1);
        rays.groups = 1;
        rays.excluded_body = 2;
        scan(batch, is_single_precision(setup), rays, heights, geoms);
        cr_expect(geoms[1] == 4 && geoms[4] == -1);
        stx_batch_free(batch);
    }
}
