/* Tests images on every backend. tests/python/test_cameras.py compares them with MuJoCo. */
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

#define STUDIO "tests/data/drawn/studio.xml"

enum { WORLDS = 3, WIDTH = 27, HEIGHT = 18, PIXELS = WORLDS * WIDTH * HEIGHT };

typedef struct Pictures {
    float depth[PIXELS];
    int32_t segmentation[PIXELS];
    uint8_t rgb[3 * PIXELS];
} Pictures;

static stx_images request_for(Pictures *pictures, int camera) {
    stx_images images = stx_images_defaults();
    memset(pictures, 0, sizeof *pictures);
    images.camera = camera;
    images.width = WIDTH;
    images.height = HEIGHT;
    images.shadows = 1;
    images.daylight = camera == STX_FREE_CAMERA;
    images.depth = pictures->depth;
    images.segmentation = pictures->segmentation;
    images.rgb = pictures->rgb;
    return images;
}

static void take(stx_batch *batch, int camera, Pictures *pictures) {
    stx_images images = request_for(pictures, camera);
    MUST(stx_batch_render(batch, NULL, &images, &error));
}

Test(runtime_cameras, depth_is_planar_and_the_top_row_is_first) {
    static Pictures seen;
    FOR_SETUPS(setup) {
        stx_batch *batch = create_batch(
            load_text("<worldbody>" FLOOR "<camera pos='0 0 2' xyaxes='1 0 0 0 0 1' fovy='90'/>"
                      "</worldbody>"),
            options_for(setup, WORLDS));
        take(batch, 0, &seen);
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            double fall = (pixel / WIDTH % HEIGHT + 0.5) * 2 / HEIGHT - 1;
            EXPECT_NEAR(seen.depth[pixel], fall > 0 ? 2 / fall : 0, 1e-4);
            cr_assert_eq(seen.segmentation[pixel], fall > 0 ? 0 : -1);
        }
        stx_batch_free(batch);
    }
}

/* SSE2 and the portable kernels of x86 have no fused multiply-add, so they round differently. */
static void expect_the_same(stx_batch *tested, stx_batch *baseline, int camera, bool is_exact) {
    static Pictures found, expected;
    take(tested, camera, &found);
    take(baseline, camera, &expected);
    int different = 0, covered = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        bool differs = found.segmentation[pixel] != expected.segmentation[pixel] ||
                       fabsf(found.depth[pixel] - expected.depth[pixel]) > (is_exact ? 0 : 1e-4F);
        for (int k = 3 * pixel; k < 3 * pixel + 3; k++)
            differs |= abs(found.rgb[k] - expected.rgb[k]) > !is_exact;
        different += differs;
        covered += expected.segmentation[pixel] > 0;
    }
    cr_expect_leq(different, is_exact ? 0 : PIXELS / 200, "%s, camera %d: %d pixels differ",
                  setup_name(), camera, different);
    cr_expect_gt(covered, PIXELS / 50);
}

static void compare_with_the_cpu(const Setup *setup, stx_model *(*load)(void), const char *vary) {
    stx_batch_options options = options_for(setup, WORLDS);
    options.vary = vary;
    stx_batch *tested = create_batch(load(), options);
    options = options_for(&(Setup){.backend = "cpu", .precision = setup->precision}, WORLDS);
    options.vary = vary;
    stx_batch *baseline = create_batch(load(), options);
    randomize_worlds(baseline, 0);
    step(baseline, 20);
    MUST(stx_batch_copy_state(tested, baseline, &error));
    for (int k = 0; k < 2 && vary; k++) {
        stx_batch *batch = k ? tested : baseline;
        int geoms = stx_model_size(stx_batch_model(batch), "ngeom");
        set(batch, "geom_pos", 3 * (geoms + 5) + 2, 0.4);
        set(batch, "geom_rgba", 4 * geoms + 1, 1);
        MUST(stx_batch_update_parameters(batch, NULL, &error));
    }
    bool is_exact = strcmp(setup->backend, "cuda") == 0;
    for (int camera = -1; camera < stx_model_size(stx_batch_model(tested), "ncam"); camera++)
        expect_the_same(tested, baseline, camera, is_exact);
    stx_batch_free(tested);
    stx_batch_free(baseline);
}

static stx_model *studio(void) {
    return load_file(STUDIO);
}

static stx_model *soft_block(void) {
    return load_text("<worldbody>" FLOOR "<light pos='0 0 3'/>"
                     "<flexcomp name='block' type='grid' dim='3' count='3 3 2' spacing='.3 .3 .3' "
                     "pos='0 0 .3' radius='.02'><elasticity young='1e4'/></flexcomp></worldbody>");
}

Test(runtime_cameras, every_backend_gives_the_images_of_the_cpu) {
    FOR_SETUPS(setup) {
        compare_with_the_cpu(setup, studio, NULL);
        compare_with_the_cpu(setup, studio, "geom_pos,geom_rgba");
        if (!setup->solver)
            compare_with_the_cpu(setup, soft_block, NULL);
    }
}

Test(runtime_cameras, a_bad_request_is_refused_by_name) {
    static Pictures seen;
    stx_batch *batch = create_batch(studio(), options_for(next_setup(SETUPS), WORLDS));
    stx_images bad[5];
    const char *const causes[] = {"no camera 6", "65536", "near", "fovy", "no such body"};
    for (int i = 0; i < COUNT(bad); i++)
        bad[i] = request_for(&seen, STX_FREE_CAMERA);
    bad[0].camera = 6;
    bad[1].width = 1 << 20;
    bad[2].near = NAN;
    bad[3].fovy = 180;
    bad[4].tracked_body = 99;
    for (int i = 0; i < COUNT(bad); i++) {
        stx_error error;
        cr_assert_neq(stx_batch_render(batch, NULL, &bad[i], &error), STX_OK);
        cr_expect(strstr(error.message, causes[i]), "%s", error.message);
    }
    stx_batch_free(batch);
}
