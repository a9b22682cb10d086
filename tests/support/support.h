/* Declares the helpers that the tests share. Each fails the test if a call of the library fails. */
#pragma once

#include <criterion/criterion.h>
#include <math.h>
#include <stiction/stiction.h>

#define GRAVITY 9.81
/* A contact does not recover from an overlap of this depth, in m. */
#define SLOP 1e-5
/* Auto allows a body at rest this error in a step of 2 ms, in m/s. A warm start removes it. */
#define REST_ALLOWANCE 4e-4
#define FLOOR "<geom name='floor' type='plane' size='0 0 1'/>"
#define CUBE "type='box' size='.05 .05 .05' mass='1'"
/* Tests run in the project's root. */
#define ZOO "tests/data/zoo.xml"
#define QUADRUPED "scenes/quadruped.xml"

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Fails the test unless a call succeeds. The call's last argument must be `&error`. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        stx_error error;                                                                           \
        require_success((call), &error, #call);                                                    \
    } while (0)

#define EXPECT_NEAR(found, expected, bound)                                                        \
    expect_near(found, expected, bound, #found, __FILE__, __LINE__)

void require_success(stx_status status, const stx_error *error, const char *call);
void expect_near(double found, double expected, double bound, const char *what, const char *file,
                 int line);

/* A setup is one way to run a batch. */
typedef struct Setup {
    const char *backend, *precision;
    const char *pipeline, *simd, *solver, *penalty;
    bool only_in_full_run;
} Setup;

/* Each test program has its own list of setups, which ends with an empty one. */
extern const Setup SETUPS[];

/* STICTION_FULL_TESTS=1 asks for every setup, and for every solver on each. */
bool is_full_run(void);

/* Adds a solver to the setup's name in messages. Returns true, so that it can stand in a
 * condition. */
bool note_variant(const char *solver, ptrdiff_t number);

/* Returns the first setup from this one on that is to run, or NULL. */
const Setup *next_setup(const Setup *setup);
#define FOR_SETUPS(setup)                                                                          \
    for (const Setup *setup = next_setup(SETUPS); setup; setup = next_setup(setup + 1))

/* Returns the name of the last setup that next_setup() returned, for messages. */
const char *setup_name(void);

bool is_single_precision(const Setup *setup);
stx_batch_options options_for(const Setup *setup, int worlds);

stx_model *load_file(const char *path);

/* Loads a model whose text inside <mujoco> is the formatted string. */
__attribute__((format(printf, 1, 2))) stx_model *load_text(const char *format, ...);

const double *model_numbers(const stx_model *model, const char *name);

/* These two take ownership of the model. */
stx_batch *create_batch(stx_model *model, stx_batch_options options);
stx_batch *create_world(stx_model *model, const Setup *setup);

void step(stx_batch *batch, int steps);

size_t array_count(stx_batch *batch, const char *name);

/* Returns the whole array as doubles, which the caller frees. */
double *read_all(stx_batch *batch, const char *name);
double get(stx_batch *batch, const char *name, int index);
void set(stx_batch *batch, const char *name, int index, double value);

/* Returns the largest difference between two batches' arrays, or NaN if any difference is NaN. */
double largest_difference(stx_batch *a, stx_batch *b, const char *name);

/* Returns a pseudo-random number in [-1, 1) that depends only on the key. */
double noise(uint64_t key);

/* Gives world w pseudo-random velocities and controls that depend only on `first` + w. */
void randomize_worlds(stx_batch *batch, int first);
