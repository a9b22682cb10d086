/* Each backend against the one below it: cuda against cpu, and cpu against the reference. */
#include <stdlib.h>
#include <string.h>

#include "host/backends/cuda_backend.h"
#include "host/backends/numbers.h"
#include "host/runtime/batch.h"
#include "kernels/pipeline/handoff.h"
#include "support/support.h"

enum { WORLDS = 19 };

typedef struct Twins {
    stx_batch *tested, *judge;
    double bound; /* for one stage, relative to the largest number that it makes */
} Twins;

/* GJK stops at a tolerance, so its normals agree only to the root of that unless the arithmetic is
 * the same. Against the reference, these bodies therefore touch nothing; tests/kernels and
 * tests/physics hold their contacts to geometry. */
#define GENERAL_CONTACTS_OFF                                                                       \
    "<contact><exclude body1='world' body2='gem'/><exclude body1='world' body2='egg'/><exclude "   \
    "body1='world' body2='can'/>"                                                                  \
    "<exclude body1='gem' body2='egg'/><exclude body1='link' body2='can'/><exclude body1='tool' "  \
    "body2='can'/></contact>"

/* Both stand where the zoo has come to after a while. */
static Twins open_twins(const Setup *setup, int iterations, bool exact_residual) {
    bool on_gpu = strcmp(setup->backend, "cuda") == 0;
    stx_model *model = load_text("<include file='" ZOO "'/>%s", on_gpu ? "" : GENERAL_CONTACTS_OFF);
    stx_batch_options options = options_for(setup, WORLDS);
    options.iterations = iterations;
    options.tolerance = 0;
    options.exact_residual = exact_residual;
    /* Auto revises its penalties by tests that rounding can tip, and in a jam tips them far. */
    if (!on_gpu && is_single_precision(setup))
        options.solver = "subadmm";
    Twins twins = {.bound = is_single_precision(setup) ? 2e-5 : 1e-12};
    MUST(stx_batch_create(model, &options, &twins.tested, &error));
    options.pipeline = NULL;
    options.backend = on_gpu ? "cpu" : "reference";
    MUST(stx_batch_create(model, &options, &twins.judge, &error));

    stx_batch *leader = open_with(
        model,
        options_for(&(Setup){.backend = "cpu", .precision = setup->precision, .solver = "subadmm"},
                    WORLDS));
    stir(leader, 0);
    step(leader, 25);
    MUST(stx_batch_copy_state(twins.tested, leader, &error));
    MUST(stx_batch_copy_state(twins.judge, leader, &error));
    stx_batch_free(leader);
    return twins;
}

static void close_twins(Twins twins) {
    stx_batch_free(twins.tested);
    stx_batch_free(twins.judge);
}

static bool has_kernels(const Setup *setup) {
    return strcmp(setup->backend, "reference") != 0;
}

/* The problem that a batch assembles, as the handoff lays it out. */
static double *assembled(stx_batch *batch) {
    Backend *backend = batch->backend;
    Job job = batch->job;
    size_t words = WORLDS * (1 + pack_layout(&job.plan.count, 1).problem_words +
                             (size_t)job.capacity * HANDOFF_CONTACT_WORDS);
    size_t bytes = words * scalar_bytes(batch->single);
    double *raw = malloc(bytes), *numbers = malloc(words * sizeof(double));
    if (!raw || !numbers)
        abort();
    JobStatus demand;
    job.task = TASK_ASSEMBLE;
    job.steps = 1;
    job.handoff.stride = WORLDS;
    MUST(backend->ops->allocate(backend, bytes, &job.handoff.words, &error));
    MUST(backend->ops->run(backend, &job, &demand, &error));
    MUST(backend->ops->copy(backend, raw, job.handoff.words, bytes, &error));
    cr_expect_eq(demand.capacity, 0);
    backend->ops->release(backend, job.handoff.words);
    convert_numbers(numbers, STX_FLOAT64, raw, scalar_type(batch->single), words);
    free(raw);
    return numbers;
}

/* Relative to each world's largest word; bounds that stand for infinity only have to agree. */
static void expect_same_words(double *const problems[2], size_t first, size_t words, double bound,
                              const char *what) {
    double worst = 0;
    for (size_t world = 0; world < WORLDS; world++) {
        double largest = 1e-3, difference = 0;
        for (size_t i = first * WORLDS + world; i < (first + words) * WORLDS; i += WORLDS) {
            double a = clamp(problems[0][i], -1e20, 1e20), b = clamp(problems[1][i], -1e20, 1e20);
            largest = fabs(b) < 1e20 ? fmax(largest, fabs(b)) : largest;
            difference += fabs(a - b) / (double)words;
        }
        worst = difference / largest <= worst ? worst : difference / largest;
    }
    cr_expect_leq(worst, bound, "%s %s differs by %g", setup_name(), what, worst);
}

Test(runtime_parity, of_each_stage_of_assembly) {
    FOR_SETUPS(setup) {
        /* The host pipeline assembles with the cpu backend itself. */
        if (!has_kernels(setup) || (setup->pipeline && strcmp(setup->pipeline, "host") == 0))
            continue;
        Twins twins = open_twins(setup, 1, false);
        double *const problems[2] = {assembled(twins.tested), assembled(twins.judge)};
        const Counts *n = &twins.judge->job.plan.count;
        size_t first = 1, contacts = 0;
        expect_same_words(problems, 0, 1, 0, "the number of contacts");
#define X(type, name, length)                                                                      \
    expect_same_words(problems, first, (size_t)WORDS(type) * (size_t)(length), twins.bound,        \
                      #name);                                                                      \
    first += (size_t)WORDS(type) * (size_t)(length);
        PROBLEM_ARRAYS(X)
#undef X
        for (int world = 0; world < WORLDS; world++)
            contacts = (size_t)fmax((double)contacts, problems[1][world]);
        cr_expect_geq(contacts, 10);
        for (; contacts--; first += HANDOFF_CONTACT_WORDS) {
            expect_same_words(problems, first, HANDOFF_GROUP, twins.bound, "a contact");
            expect_same_words(problems, first + HANDOFF_GROUP,
                              HANDOFF_CONTACT_WORDS - HANDOFF_GROUP, 0, "a contact's key");
        }
        free(problems[0]);
        free(problems[1]);
        close_twins(twins);
    }
}

Test(runtime_parity, of_the_solvers_iterates_and_of_the_exact_residual) {
    const int counts[] = {1, 2, 7};
    FOR_SETUPS(setup) {
        for (int i = 0; has_kernels(setup) && i < COUNT(counts); i++) {
            Twins twins = open_twins(setup, counts[i], i == 1);
            step(twins.tested, 1);
            step(twins.judge, 1);
            EXPECT_NEAR(largest_difference(twins.tested, twins.judge, "qvel"), 0,
                        100 * twins.bound);
            if (i == 1) {
                cr_expect_gt(get(twins.judge, "residual", 0), 1e-3);
                EXPECT_NEAR(largest_difference(twins.tested, twins.judge, "residual"), 0,
                            100 * twins.bound);
            }
            close_twins(twins);
        }
    }
}

Test(runtime_parity, of_whole_steps) {
    FOR_SETUPS(setup) {
        if (!has_kernels(setup))
            continue;
        Twins twins = open_twins(setup, 25, false);
        for (int i = 0; i < 5; i++) {
            MUST(stx_batch_copy_state(twins.judge, twins.tested, &error));
            step(twins.tested, 1);
            step(twins.judge, 1);
            MUST(stx_batch_forward(twins.tested, NULL, &error));
            MUST(stx_batch_forward(twins.judge, NULL, &error));
            EXPECT_NEAR(largest_difference(twins.tested, twins.judge, "qvel"), 0,
                        100 * twins.bound);
            EXPECT_NEAR(largest_difference(twins.tested, twins.judge, "qpos"), 0, twins.bound);
            EXPECT_NEAR(largest_difference(twins.tested, twins.judge, "xpos"), 0, twins.bound);
            /* An accelerometer reads a change of velocity over the zoo's step. */
            EXPECT_NEAR(largest_difference(twins.tested, twins.judge, "sensordata"), 0,
                        100 * twins.bound / 0.004);
        }
        close_twins(twins);
    }
}

/* The same steps, on cards with less and less shared memory. The exact residual needs scratch, so
 * one block takes several packs. */
Test(runtime_parity, of_every_launch_shape) {
    const Setup *setup = next_setup(SETUPS);
    if (strcmp(setup->backend, "cuda") != 0)
        cr_skip_test("only a GPU has launch shapes");
    const size_t shared_bytes[] = {0, 48 << 10, 12 << 10, 1 << 10};
    Twins first = open_twins(setup, 10, true);
    step(first.tested, 2);
    for (int i = 0; i < COUNT(shared_bytes); i++) {
        Twins other = open_twins(setup, 10, true);
        CudaBackend *cuda = (CudaBackend *)other.tested->backend;
        cuda->limits.multiprocessors = 1;
        if (shared_bytes[i])
            cuda->limits.shared_per_block = shared_bytes[i];
        MUST(cuda->base.ops->reserve(&cuda->base, &other.tested->job, &error));
        cr_expect_eq(cuda->shape.slow, i == COUNT(shared_bytes) - 1);
        step(other.tested, 2);
        EXPECT_NEAR(largest_difference(other.tested, first.tested, "qvel"), 0, 0);
        EXPECT_NEAR(largest_difference(other.tested, first.tested, "residual"), 0, 0);
        close_twins(other);
    }
    close_twins(first);
}
