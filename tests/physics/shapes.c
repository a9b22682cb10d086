/* Tests convex shapes, terrain and continuous collision detection against closed forms. */
#include "support/support.h"

#define ASSETS                                                                                     \
    "<asset><mesh name='cube' scale='.05 .05 .05' vertex='1 1 1 1 1 -1 1 -1 1 1 -1 -1 -1 1 1 -1 "  \
    "1 -1 -1 -1 1 -1 -1 -1'/>"                                                                     \
    "<hfield name='flat' nrow='21' ncol='21' size='.5 .5 .1 .1'/></asset>"

Test(physics_shapes, every_convex_shape_rests_on_every_support_far_from_the_origin) {
    const struct {
        const char *geom;
        double height;
    } shapes[] = {{"type='cylinder' size='.04 .03'", 0.03},
                  {"type='cylinder' size='.04 .03' euler='90 0 0'", 0.04},
                  {"type='ellipsoid' size='.06 .05 .02'", 0.02},
                  {"type='mesh' mesh='cube'", 0.05},
                  {"type='capsule' size='.02 .03' euler='0 90 0'", 0.02}};
    const char *supports[] = {
        "type='plane' size='0 0 1'", "type='box' size='100 100 .125' pos='0 0 -.125'",
        "type='cylinder' size='.2 .1' pos='0 0 -.1'", "type='mesh' mesh='cube' pos='0 0 -.05'",
        "type='hfield' hfield='flat'"};
    FOR_SETUPS(setup) {
        for (int pairing = 0; pairing < COUNT(shapes) * COUNT(supports); pairing++) {
            int above = pairing % COUNT(shapes), below = pairing / COUNT(shapes);
            stx_batch *batch = create_world(
                load_text(ASSETS "<worldbody><frame pos='100 -64 0'><geom %s/><body pos='0 0 "
                                 "%g'><freejoint/><geom %s/></body></frame></worldbody>",
                          supports[below], shapes[above].height + 0.001, shapes[above].geom),
                setup);
            step(batch, 25);
            EXPECT_NEAR(get(batch, "qpos", 2), shapes[above].height, 1e-5);
            EXPECT_NEAR(get(batch, "qvel", 2), 0, 1e-3);
            stx_batch_free(batch);
        }
    }
}

Test(physics_shapes, a_cylinder_rolls_down_a_sloping_height_field_at_two_thirds) {
    const double sine = 0.2 / sqrt(1.04), cosine = 1 / sqrt(1.04);
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(
                "<asset><hfield name='h' nrow='2' ncol='5' size='.5 .5 .2 .1' elevation='0 1 2 3 4 "
                "0 1 2 3 4'/></asset>"
                "<worldbody><geom type='hfield' hfield='h'/><body pos='%.9f 0 %.9f'><freejoint/>"
                "<geom type='cylinder' size='.05 .03' euler='90 0 0'/></body></worldbody>",
                0.02 - 0.05 * sine, 0.104 + 0.05 * cosine),
            setup);
        step(batch, 150);
        EXPECT_NEAR(get(batch, "qvel", 0), -0.3 * 2 / 3 * GRAVITY * sine * cosine, 2e-4);
        stx_batch_free(batch);
    }
}

Test(physics_shapes, a_ball_rests_on_a_peak_and_a_cube_across_a_ridge) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<asset><hfield name='h' nrow='5' ncol='3' size='.25 .5 .125 .1' "
                      "elevation='0 1 0 0 1 0 0 0 0 0 1 0 0 0 0'/></asset>"
                      "<worldbody><geom type='hfield' hfield='h'/><body pos='0 -.25 "
                      ".176'><freejoint/><geom size='.05'/></body>"
                      "<body pos='0 .375 .176'><freejoint/><geom " CUBE "/></body></worldbody>"),
            setup);
        step(batch, 30);
        EXPECT_NEAR(get(batch, "qpos", 2), 0.175, 1e-5);
        EXPECT_NEAR(get(batch, "qpos", 9), 0.175, 1e-5);
        stx_batch_free(batch);
    }
}

Test(physics_shapes, a_fast_ball_crosses_the_seams_of_many_tiles_without_a_hop) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(
                "<default><geom condim='1'/></default><worldbody><replicate count='40' offset='0 "
                ".1 0'><replicate count='50' offset='.1 0 0'>"
                "<geom type='box' size='.05 .05 .05' pos='0 -2 -.05'/></replicate></replicate>"
                "<body pos='0 .013 .03'><freejoint/><geom size='.03'/></body></worldbody>"),
            setup);
        set(batch, "qvel", 0, 7);
        for (int i = 0; i < 5; i++) {
            step(batch, 10);
            EXPECT_NEAR(get(batch, "qpos", 2), 0.03, 1e-4);
        }
        EXPECT_NEAR(get(batch, "qvel", 0), 7, 1e-3);
        stx_batch_free(batch);
    }
}

Test(physics_shapes, convex_shapes_slide_from_tile_to_tile) {
    const char *geoms[] = {"type='cylinder' size='.05 .05'", "type='mesh' mesh='cube'"};
    FOR_SETUPS(setup) {
        for (int i = 0; i < 2 * COUNT(geoms); i++) {
            stx_batch *batch = create_world(
                load_text(ASSETS
                          "<default><geom condim='1'/></default><worldbody>"
                          "<replicate count='3' offset='.2 0 0'><geom type='box' size='.1 1 .05' "
                          "pos='0 0 -.05'/></replicate>"
                          "<body pos='.0461 0 .05'><freejoint/><geom %s/></body></worldbody>",
                          geoms[i / 2]),
                setup);
            set(batch, "qvel", 0, i % 2 ? 2 : 0.1);
            step(batch, 40);
            EXPECT_NEAR(get(batch, "qvel", 0), i % 2 ? 2 : 0.1, 2e-3);
            stx_batch_free(batch);
        }
    }
}

Test(physics_shapes, a_height_field_has_walls) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text(ASSETS
                      "<option gravity='0 0 0'/><worldbody><geom type='hfield' hfield='flat'/>"
                      "<body pos='.55 .1 -.05'><freejoint/><geom size='.03'/></body></worldbody>"),
            setup);
        set(batch, "qvel", 0, -1);
        step(batch, 20);
        EXPECT_NEAR(get(batch, "qpos", 0), 0.53, 1e-5);
        stx_batch_free(batch);
    }
}

Test(physics_shapes, small_shapes_do_not_pivot_through_a_plate) {
    enum { WORLDS = 16 };
    const char *geoms[] = {"type='ellipsoid' size='.01 .005 .003'",
                           "type='capsule' size='.003 .05'"};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(geoms); i++) {
            stx_batch *batch = create_batch(
                load_text("<option gravity='0 0 0'/><worldbody><geom type='box' size='3 3 .002'/>"
                          "<body><freejoint/><geom %s/></body></worldbody>",
                          geoms[i]),
                options_for(setup, WORLDS));
            for (int world = 0; world < WORLDS; world++) {
                for (int k = 2; k < 7; k++)
                    set(batch, "qpos", 7 * world + k,
                        k == 2 ? 0.1 + 0.003 * world : noise(7U * world + k));
                set(batch, "qvel", 6 * world, 12);
                set(batch, "qvel", 6 * world + 2, -16);
            }
            step(batch, 15);
            for (int world = 0; world < WORLDS; world++)
                cr_expect_gt(get(batch, "qpos", 7 * world + 2), 0, "%s", setup_name());
            stx_batch_free(batch);
        }
    }
}

static stx_batch *throw_at_wall(const Setup *setup, const char *geom, double height) {
    stx_batch *batch = create_world(
        load_text(ASSETS "<option gravity='0 0 0' timestep='.005'/><worldbody><geom type='box' "
                         "size='.001 1 1' pos='0 0 -1'/>"
                         "<body pos='-.33 0 %g'><freejoint/><geom %s/></body></worldbody>",
                  height, geom),
        setup);
    set(batch, "qvel", 0, 20);
    step(batch, 6);
    return batch;
}

Test(physics_shapes, at_20_metres_a_second_a_thin_wall_stops_what_hits_it_and_nothing_else) {
    const char *geoms[] = {"size='.05'", "type='ellipsoid' size='.05 .06 .05'",
                           "type='cylinder' size='.05 .05'", "type='mesh' mesh='cube'", CUBE};
    FOR_SETUPS(setup) {
        for (int i = 0; i < COUNT(geoms); i++) {
            stx_batch *hit = throw_at_wall(setup, geoms[i], -0.5),
                      *missed = throw_at_wall(setup, geoms[i], 0.053);
            EXPECT_NEAR(get(hit, "qpos", 0), -0.051, 2e-3);
            EXPECT_NEAR(get(missed, "qvel", 0), 20, 1e-3);
            stx_batch_free(hit);
            stx_batch_free(missed);
        }
    }
}

Test(physics_shapes, a_capsule_through_a_slab_leaves_by_the_shorter_way) {
    FOR_SETUPS(setup) {
        stx_batch *batch = create_world(
            load_text("<option gravity='0 0 0'/><worldbody><geom type='box' size='1 1 .01'/>"
                      "<body pos='0 0 .09'><freejoint/><geom type='capsule' size='.02 "
                      ".1'/></body></worldbody>"),
            setup);
        step(batch, 10);
        EXPECT_NEAR(get(batch, "qvel", 2), 0.1 - 0.2 * SLOP / 0.002, 1e-4);
        stx_batch_free(batch);
    }
}

/* The closed forms are I w' = -0.01 m g for torsion, and 1.4 m r v' = -0.001 m g for rolling. */
Test(physics_shapes, torsional_and_rolling_friction) {
    FOR_SETUPS(setup) {
        for (int condim = 4; condim <= 6; condim += 2) {
            stx_batch *batch = create_batch(
                load_text("<worldbody>" FLOOR
                          "<body pos='0 0 .05'><freejoint/><geom size='.05' condim='%d' "
                          "friction='.5 .01 .001' priority='1'/></body></worldbody>",
                          condim),
                options_for(setup, 2));
            set(batch, "qvel", 5, 100);
            set(batch, "qvel", 6, 1);
            set(batch, "qvel", 10, 20);
            step(batch, 50);
            EXPECT_NEAR(get(batch, "qvel", 5), 100 - GRAVITY, 1e-2);
            EXPECT_NEAR(get(batch, "qvel", 6), 1 - (condim == 6) * 0.1 * GRAVITY / 70, 1e-4);
            stx_batch_free(batch);
        }
    }
}
