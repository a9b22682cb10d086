/* Tests what only a GPU does: how it shares work among threads, which must give the CPU's bits, and
 * when it is chosen. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/backends/cuda_backend.h"
#include "host/runtime/batch.h"
#include "support/support.h"

static const Setup ON_CPU = {.backend = "cpu", .precision = "single"};

static const Setup *require_gpu(void) {
    const Setup *setup = next_setup(SETUPS);
    if (strcmp(setup->backend, "cuda") != 0)
        cr_skip_test("this needs a GPU");
    return setup;
}

/* Launches a batch as a card with one multiprocessor would. */
static const LaunchConfig *crowd(stx_batch *batch) {
    CudaBackend *cuda = (CudaBackend *)batch->backend;
    cuda->limits.multiprocessors = 1;
    MUST(cuda->base.ops->reserve(&cuda->base, &batch->job, &error));
    return &cuda->shape;
}

typedef struct Comparison {
    int worlds, worlds_per_block, steps;
    int iterations; /* 0 for the default */
} Comparison;

/* Steps a model on both backends, and returns the CPU's batch. */
static stx_batch *expect_the_cpus_bits(stx_model *model, Comparison c) {
    stx_batch_options options = options_for(require_gpu(), c.worlds);
    options.iterations = c.iterations ? c.iterations : -1;
    stx_batch *gpu = NULL;
    MUST(stx_batch_create(model, &options, &gpu, &error));
    if (c.worlds_per_block)
        cr_expect_eq(crowd(gpu)->worlds_per_block, c.worlds_per_block);
    options = options_for(&ON_CPU, c.worlds);
    options.iterations = c.iterations ? c.iterations : -1;
    stx_batch *cpu = create_batch(model, options);
    randomize_worlds(gpu, 0);
    randomize_worlds(cpu, 0);
    step(gpu, c.steps);
    step(cpu, c.steps);
    const char *const arrays[] = {"qpos", "qvel", "ncon", "iterations", "residual", "status"};
    for (int i = 0; i < COUNT(arrays); i++)
        cr_expect_eq(largest_difference(gpu, cpu, arrays[i]), 0, "%s of %d worlds", arrays[i],
                     c.worlds);
    stx_batch_free(gpu);
    return cpu;
}

static void expect_contacts(stx_batch *batch, int least) {
    cr_expect_geq(get(batch, "ncon", 0), least);
    stx_batch_free(batch);
}

Test(runtime_gpu, blocks_take_many_packs_of_any_width) {
    const Comparison cases[] = {{5, 1, 3, 0}, {13, 2, 3, 0}, {31, 4, 3, 0}, {150, 8, 3, 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        stx_model *model =
            load_text("<worldbody>" FLOOR "<body pos='0 0 .049'><freejoint/><geom " CUBE
                      "/></body></worldbody>");
        stx_batch_free(expect_the_cpus_bits(model, cases[i]));
    }
}

/* The worlds are rounded up into chunks, so the first has more packs than its share of blocks. */
Test(runtime_gpu, the_host_pipelines_chunks_take_many_packs) {
    stx_batch_options options = options_for(require_gpu(), 40);
    options.pipeline = "host";
    stx_batch *gpu = create_batch(load_file(QUADRUPED), options);
    stx_batch *cpu = create_batch(load_file(QUADRUPED), options_for(&ON_CPU, 40));
    randomize_worlds(gpu, 0);
    randomize_worlds(cpu, 0);
    step(gpu, 2);
    step(cpu, 2);
    EXPECT_NEAR(largest_difference(gpu, cpu, "qvel"), 0, 0);
    stx_batch_free(gpu);
    stx_batch_free(cpu);
}

Test(runtime_gpu, a_long_call_is_cut_into_launches) {
    stx_model *model =
        load_text("<worldbody><body><joint name='j' axis='0 1 0'/><geom pos='.1 0 0' " CUBE
                  "/></body></worldbody><sensor><jointpos joint='j'/></sensor>");
    stx_batch *gpu = NULL;
    stx_batch_options options = options_for(require_gpu(), 20);
    MUST(stx_batch_create(model, &options, &gpu, &error));
    stx_batch *cpu = create_batch(model, options_for(&ON_CPU, 20));
    crowd(gpu);
    EXPECT_NEAR(largest_difference(gpu, cpu, "xpos"), 0, 0);
    int steps = gpu->backend->max_steps + 3;
    cr_assert(steps > 3 && steps < 100);
    step(gpu, steps);
    step(cpu, steps);
    EXPECT_NEAR(get(gpu, "time", 19), 0.002 * steps, 1e-12);
    EXPECT_NEAR(largest_difference(gpu, cpu, "sensordata"), 0, 0);
    EXPECT_NEAR(largest_difference(gpu, cpu, "xpos"), 0, 0);
    stx_batch_free(gpu);
    stx_batch_free(cpu);
}

/* Returns the steps in a launch for one shape over some ground. */
static int steps_over(const char *ground, const char *shape) {
    stx_model *model = load_text(
        "<asset><hfield name='fine' nrow='200' ncol='200' size='.5 .5 .01 .1'/>"
        "<mesh name='gem' vertex='0 0 0 .1 0 0 0 .1 0 0 0 .1'/></asset><worldbody><geom %s/>"
        "<body pos='0 0 1'><freejoint/><geom %s/></body></worldbody>",
        ground, shape);
    stx_batch *batch = create_world(model, require_gpu());
    int steps = batch->backend->max_steps;
    stx_batch_free(batch);
    return steps;
}

Test(runtime_gpu, long_searches_shorten_a_launch_and_hulls_do_not) {
    const char *plane = "type='plane' size='0 0 1'";
    cr_expect_eq(steps_over(plane, "type='mesh' mesh='gem'"), steps_over(plane, CUBE));
    cr_expect_gt(steps_over(plane, CUBE), 1);
    cr_expect_eq(steps_over(plane, "type='sdf' mesh='gem'"), 1);
    cr_expect_eq(steps_over("type='hfield' hfield='fine'", CUBE), 1);
}

/* Two combs of 18 spheres each have more near pairs than the list of them holds. */
Test(runtime_gpu, near_pairs_beyond_the_list_are_collided) {
    char comb[2048] = "";
    for (int k = 0; k < 18; k++)
        snprintf(comb + strlen(comb), sizeof comb - strlen(comb),
                 "<geom size='.05' pos='%g %g 0'/>", 0.001 * k, 0.002 * (k % 3));
    stx_model *model = load_text("<worldbody><body><freejoint/>%s</body>"
                                 "<body pos='0 0 .09'><freejoint/>%s</body></worldbody>",
                                 comb, comb);
    expect_contacts(expect_the_cpus_bits(model, (Comparison){1, 0, 1, 3}), 18 * 18);
}

Test(runtime_gpu, the_cells_of_a_height_field_are_dealt) {
    enum { SIDE = 24 };
    char heights[SIDE * SIDE * 6] = "";
    for (int k = 0; k < SIDE * SIDE; k++)
        snprintf(heights + strlen(heights), sizeof heights - strlen(heights), "%.2f ",
                 fabs(noise((uint64_t)k)));
    const char *const shapes[] = {"type='box' size='.1 .08 .03'", "type='mesh' mesh='slab'",
                                  "type='cylinder' size='.09 .03'"};
    const Comparison cases[] = {{1, 0, 2, 0}, {9, 2, 1, 0}, {1, 0, 2, 0}};
    for (int i = 0; i < COUNT(shapes); i++) {
        stx_model *model = load_text(
            "<asset><hfield name='h' nrow='%d' ncol='%d' size='.25 .25 .01 .1' elevation='%s'/>"
            "<mesh name='slab' vertex='-.1 -.1 -.03 .1 -.1 -.03 .1 .1 -.03 -.1 .1 -.03 0 0 .03'/>"
            "</asset><worldbody><geom type='hfield' hfield='h'/>"
            "<body pos='0 0 .036' euler='1 2 20'><freejoint/><geom %s/></body></worldbody>",
            SIDE, SIDE, heights, shapes[i]);
        expect_contacts(expect_the_cpus_bits(model, cases[i]), 1);
    }
}

Test(runtime_gpu, the_facets_of_an_sdf_are_dealt) {
    require_gpu();
    expect_contacts(expect_the_cpus_bits(load_file("scenes/nut.xml"), (Comparison){1, 0, 1, 0}), 8);
    stx_model *model = load_text(
        "<worldbody><geom name='bowl' type='cylinder' size='.08 .03'/>"
        "<body pos='0 0 .039' euler='0 1 10'><freejoint/><geom type='box' size='.09 .03 "
        ".01'/></body>"
        "</worldbody><custom><numeric name='stiction/dish/bowl' data='.035 .004'/></custom>");
    expect_contacts(expect_the_cpus_bits(model, (Comparison){9, 2, 1, 0}), 2);
}

/* Three iterations leave both stacks to the second pass. */
Test(runtime_gpu, the_second_pass_shares_each_island) {
    char stacks[2048] = "";
    for (int k = 0; k < 8; k++)
        snprintf(stacks + strlen(stacks), sizeof stacks - strlen(stacks),
                 "<body pos='%d 0 %g'><freejoint/><geom " CUBE "/></body>", k < 6,
                 0.0499 + 0.0999 * (k % 6));
    const Comparison cases[] = {{1, 0, 1, 3}, {9, 2, 1, 3}};
    for (int i = 0; i < COUNT(cases); i++) {
        stx_batch *cpu =
            expect_the_cpus_bits(load_text("<worldbody>" FLOOR "%s</worldbody>", stacks), cases[i]);
        cr_expect_gt(get(cpu, "iterations", 0), 3);
        stx_batch_free(cpu);
    }
}

static stx_batch *create_by_auto(int worlds) {
    stx_batch_options options = stx_batch_defaults();
    options.worlds = worlds;
    options.threads = 2;
    return create_batch(load_file(QUADRUPED), options);
}

Test(runtime_gpu, auto_leaves_a_small_batch_on_the_cpu_and_says_why) {
    stx_batch *batch = create_by_auto(127);
    int gpu_is_unusable = 1;
    cr_expect_eq(batch->backend->device, STX_HOST);
    cr_expect_str_eq(stx_batch_backend_reason(batch, &gpu_is_unusable),
                     "a GPU would be faster only from 128 worlds on");
    cr_expect_not(gpu_is_unusable);
    cr_expect_eq(stx_batch_wait_for_stream(batch, NULL, NULL), STX_ERROR_MISMATCH);
    stx_batch_free(batch);
}

Test(runtime_gpu, auto_prefers_a_cpu_with_many_threads) {
    require_gpu();
    stx_device gpu = stx_device_defaults();
    MUST(stx_device_describe(0, &gpu, &error));
    stx_batch_options options = stx_batch_defaults();
    options.threads = gpu.processors / 2 + 1;
    options.worlds = 64 * options.threads;
    stx_batch *batch = create_batch(load_text("<worldbody/>"), options);
    cr_expect_eq(batch->backend->device, STX_HOST);
    cr_expect_not_null(strstr(stx_batch_backend_reason(batch, NULL), "threads are faster than"));
    stx_batch_free(batch);
}

Test(runtime_gpu, auto_takes_the_gpu_for_a_large_batch) {
    require_gpu();
    stx_batch *batch = create_by_auto(128);
    cr_expect_neq(batch->backend->device, STX_HOST);
    cr_expect_null(stx_batch_backend_reason(batch, NULL));
    stx_batch_free(batch);
}
