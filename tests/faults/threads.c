/* Runs every threaded path for ThreadSanitizer. Several threads of the caller's each step a batch
 * of one model, and each batch has threads of its own. In any build, the results must equal those
 * of a single thread. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include "faults/uses.h"

enum { CALLERS = 2 }; /* threads that each have a batch */
enum { THREADS = 2 }; /* threads in each batch */

static const struct {
    Use use;
    int worlds;
} CASES[] = {
    {{QUADRUPED, "cpu", .ask = ask_queries}, 20},
    {{QUADRUPED, "cpu", .ask = ask_derivatives}, 2},
    {{QUADRUPED, "cpu", .ask = ask_gradients}, 20},
    {{QUADRUPED, "reference", .ask = ask_for_solutions}, 3},
    {{"tests/data/zoo.xml", "cpu", .solver = "canal"}, 20},
    {{"scenes/dishes.xml", "cpu", .solver = "newton"}, 10},
    {{PARTICLES, "cpu", .ask = ask_queries}, 1},
    {{PARTICLES, "cpu", .solver = "auto"}, 3},
    {{PARTICLES, "cpu", .solver = "canal"}, 1},
    {{PARTICLES, "cpu", .solver = "newton"}, 1},
    {{PARTICLES, "cpu", .solver = "pgs"}, 1},
    {{PARTICLES, "cpu", .solver = "pgj"}, 1},
    {{PARTICLES, "cpu", .solver = "cond"}, 1},
    {{"scenes/quadrupeds.xml", "cpu", .solver = "auto"}, 1},
    {{"scenes/soft_gripper.xml", "cpu", .solver = "cond"}, 1},
    {{"scenes/pressure_gripper.xml", "cpu", .solver = "newton"}, 1},
};

typedef struct Caller {
    const Use *use;
    const stx_model *model;
    int worlds, threads;
    double sum;
    stx_error error;
} Caller;

static void *call(void *caller) {
    Caller *c = caller;
    run_use(c->use, c->model, c->worlds, c->threads, &c->sum, &c->error);
    return NULL;
}

static bool agrees(const Use *use, int worlds) {
    stx_model *model = NULL;
    Caller alone = {use, NULL, worlds, 1, 0, {0}}, callers[CALLERS];
    pthread_t threads[CALLERS];
    bool passes = load_for(use, &model, &alone.error) == STX_OK;
    alone.model = model;
    int started = 0;
    for (; passes && started < CALLERS; started += passes) {
        callers[started] = alone;
        callers[started].threads = THREADS;
        passes = pthread_create(&threads[started], NULL, call, &callers[started]) == 0;
    }
    if (passes)
        call(&alone);
    for (int i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
        passes &= !alone.error.status && !callers[i].error.status && callers[i].sum == alone.sum;
    }
    printf("%s: %.40s %s %s\n", passes ? "passed" : "FAILED", use->model,
           use->solver ? use->solver : "", alone.error.message);
    stx_model_free(model);
    return passes;
}

int main(void) {
    bool passes = true;
    for (int i = 0; i < LENGTH(CASES); i++)
        passes &= agrees(&CASES[i].use, CASES[i].worlds);
    return !passes;
}
