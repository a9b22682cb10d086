/* Tests each backend against the one below it: cuda against cpu, and cpu against the reference. */
#include <stdlib.h>
#include <string.h>

#include "host/backends/cuda_backend.h"
#include "host/backends/numbers.h"
#include "host/runtime/batch.h"
#include "kernels/pipeline/handoff.h"
#include "support/support.h"

enum { WORLDS = 19 };

typedef struct Twins {
    stx_batch *tested, *baseline;
    double bound; /* error of one stage, relative to the largest number that it makes */
} Twins;

/* GJK stops at a tolerance, so its normals agree only to the square root of that unless the
 * arithmetic is the same. Against the reference, these bodies therefore touch nothing.
 * tests/kernels and tests/physics check their contacts against geometry. */
#define CONVEX_CONTACTS_OFF                                                                        \
    "<contact><exclude body1='world' body2='gem'/><exclude body1='world' body2='egg'/><exclude "   \
    "body1='world' body2='can'/>"                                                                  \
    "<exclude body1='gem' body2='egg'/><exclude body1='link' body2='can'/><exclude body1='tool' "  \
    "body2='can'/></contact>"

/* Returns two batches in the state that the zoo reaches after 25 steps. */
static Twins create_twins(const Setup *setup, int iterations, bool exact_residual) {
    bool on_gpu = strcmp(setup->backend, "cuda") == 0;
    stx_model *model = load_text("<include file='" ZOO "'/>%s", on_gpu ? "" : CONVEX_CONTACTS_OFF);
    stx_batch_options options = options_for(setup, WORLDS);
    options.iterations = iterations;
    options.tolerance = 0;
    options.exact_residual = exact_residual;
    /* Round-off can tip a penalty update of auto, and the zoo is too jammed to converge after that.
     * auto.c compares whole steps of auto where they do converge. */
    if (!on_gpu && is_single_precision(setup) && iterations > 10)
        options.solver = "subadmm";
    Twins twins = {.bound = is_single_precision(setup) ? 2e-5 : 1e-12};
    MUST(stx_batch_create(model, &options, &twins.tested, &error));
    options.pipeline = NULL;
    options.backend = on_gpu ? "cpu" : "reference";
    MUST(stx_batch_create(model, &options, &twins.baseline, &error));

    stx_batch *source = create_batch(
        model,
        options_for(&(Setup){.backend = "cpu", .precision = setup->precision, .solver = "subadmm"},
                    WORLDS));
    randomize_worlds(source, 0);
    step(source, 25);
    MUST(stx_batch_copy_state(twins.tested, source, &error));
    MUST(stx_batch_copy_state(twins.baseline, source, &error));
    stx_batch_free(source);
    return twins;
}

static void free_twins(Twins twins) {
    stx_batch_free(twins.tested);
    stx_batch_free(twins.baseline);
}

static bool has_kernels(const Setup *setup) {
    return strcmp(setup->backend, "reference") != 0;
}

/* Returns the problem that a batch assembles, in the layout of the handoff. */
static double *assembled(stx_batch *batch) {
    Backend *backend = batch->backend;
    Job job = batch->job;
    size_t words = WORLDS * (1 + pack_layout(&job.plan.count, 1).problem_words +
                             (size_t)job.capacity * HANDOFF_CONSTRAINT_WORDS);
    size_t bytes = words * scalar_bytes(batch->single);
    double *raw = malloc(bytes), *numbers = malloc(words * sizeof(double));
    if (!raw || !numbers)
        abort();
    JobStatus job_status;
    job.task = TASK_ASSEMBLE;
    job.steps = 1;
    job.handoff.stride = WORLDS;
    MUST(backend->ops->allocate(backend, bytes, &job.handoff.words, &error));
    MUST(backend->ops->run(backend, &job, &job_status, &error));
    MUST(backend->ops->copy(backend, raw, job.handoff.words, bytes, &error));
    cr_expect_eq(job_status.capacity, 0);
    backend->ops->release(backend, job.handoff.words);
    convert_numbers(numbers, STX_FLOAT64, raw, scalar_type(batch->single), words);
    free(raw);
    return numbers;
}

/* The difference is relative to each world's largest word. Bounds that stand for infinity only have
 * to agree in sign. */
static void expect_same_words(double *const problems[2], size_t first, size_t words, double bound,
                              const char *what) {
    double worst = 0;
    for (size_t world = 0; world < WORLDS; world++) {
        double largest = 1e-3, difference = 0;
        for (size_t i = first * WORLDS + world; i < (first + words) * WORLDS; i += WORLDS) {
            double a = clamp(problems[0][i], -1e20, 1e20), b = clamp(problems[1][i], -1e20, 1e20);
            largest = fabs(b) < 1e20 ? fmax(largest, fabs(b)) : largest;
            difference = fabs(a - b) <= difference ? difference : fabs(a - b);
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
        Twins twins = create_twins(setup, 1, false);
        double *const problems[2] = {assembled(twins.tested), assembled(twins.baseline)};
        const Counts *n = &twins.baseline->job.plan.count;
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
        for (; contacts--; first += HANDOFF_CONSTRAINT_WORDS) {
            /* A position bias is a separation, with its rounding, divided by the step. */
            expect_same_words(problems, first, HANDOFF_GROUP, 3 * twins.bound, "a contact");
            expect_same_words(problems, first + HANDOFF_GROUP,
                              HANDOFF_CONSTRAINT_WORDS - HANDOFF_GROUP, 0, "a contact's key");
        }
        free(problems[0]);
        free(problems[1]);
        free_twins(twins);
    }
}

Test(runtime_parity, of_the_solvers_iterates_and_of_the_exact_residual) {
    const int counts[] = {1, 2, 7};
    FOR_SETUPS(setup) {
        for (int i = 0; has_kernels(setup) && i < COUNT(counts); i++) {
            Twins twins = create_twins(setup, counts[i], i == 1);
            step(twins.tested, 1);
            step(twins.baseline, 1);
            EXPECT_NEAR(largest_difference(twins.tested, twins.baseline, "qvel"), 0,
                        100 * twins.bound);
            if (i == 1) {
                cr_expect_gt(get(twins.baseline, "residual", 0), 1e-3);
                EXPECT_NEAR(largest_difference(twins.tested, twins.baseline, "residual"), 0,
                            100 * twins.bound);
            }
            free_twins(twins);
        }
    }
}

Test(runtime_parity, of_whole_steps) {
    FOR_SETUPS(setup) {
        if (!has_kernels(setup))
            continue;
        Twins twins = create_twins(setup, 25, false);
        for (int i = 0; i < 5; i++) {
            MUST(stx_batch_copy_state(twins.baseline, twins.tested, &error));
            step(twins.tested, 1);
            step(twins.baseline, 1);
            MUST(stx_batch_forward(twins.tested, NULL, &error));
            MUST(stx_batch_forward(twins.baseline, NULL, &error));
            EXPECT_NEAR(largest_difference(twins.tested, twins.baseline, "qvel"), 0,
                        100 * twins.bound);
            EXPECT_NEAR(largest_difference(twins.tested, twins.baseline, "qpos"), 0, twins.bound);
            EXPECT_NEAR(largest_difference(twins.tested, twins.baseline, "xpos"), 0, twins.bound);
            /* An accelerometer reads a change of velocity over the zoo's step. */
            EXPECT_NEAR(largest_difference(twins.tested, twins.baseline, "sensordata"), 0,
                        100 * twins.bound / 0.004);
        }
        free_twins(twins);
    }
}

/* The same steps run with less and less shared memory, and a block takes several packs. */
Test(runtime_parity, of_every_launch_shape) {
    const Setup *setup = next_setup(SETUPS);
    if (strcmp(setup->backend, "cuda") != 0)
        cr_skip_test("only a GPU has launch shapes");
    const size_t shared_bytes[] = {0, 48 << 10, 13 << 10, 1 << 10};
    Twins first = create_twins(setup, 10, true);
    step(first.tested, 2);
    for (int i = 0; i < COUNT(shared_bytes); i++) {
        Twins other = create_twins(setup, 10, true);
        CudaBackend *cuda = (CudaBackend *)other.tested->backend;
        cuda->limits.multiprocessors = 1;
        if (shared_bytes[i])
            cuda->limits.shared_per_block = shared_bytes[i];
        MUST(cuda->base.ops->reserve(&cuda->base, &other.tested->job, &error));
        cr_expect_eq(cuda->shape.in_global_memory, i == COUNT(shared_bytes) - 1);
        step(other.tested, 2);
        EXPECT_NEAR(largest_difference(other.tested, first.tested, "qvel"), 0, 0);
        EXPECT_NEAR(largest_difference(other.tested, first.tested, "residual"), 0, 0);
        free_twins(other);
    }
    free_twins(first);
}
