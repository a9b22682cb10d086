/* Every solver, for the tests that each of them must pass. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "support/support.h"

typedef struct TestedMethod {
    const char *solver, *cone, *penalty, *complementarity;
    int iterations; /* enough for a small scene */
} TestedMethod;

/* Those of Coulomb's law come first. */
static const TestedMethod METHODS[] = {
    {"subadmm", .penalty = "adaptive", .iterations = 2000},
    {"canal", .iterations = 100},
    {"newton", .iterations = 100},
    {"newton", .complementarity = "minimum-map", .iterations = 100},
    {"pgs", .iterations = 2000},
    {"pgj", .iterations = 5000},
    {"canal", "convex", .iterations = 100},
    {"pgs", "convex", .iterations = 2000},
    {"pgj", "convex", .iterations = 5000},
    {"apgd", "convex", .iterations = 2000},
};

enum { EXACT_METHODS = 6 };

/* The quick run pairs each method with every other setup. */
static inline bool is_paired(const Setup *setup, const TestedMethod *method) {
    return is_full_run() || (setup - SETUPS + method - METHODS) % 2 == 0;
}

#define FOR_METHODS(method, setup, count)                                                          \
    FOR_SETUPS(setup)                                                                              \
        for (const TestedMethod *method = METHODS; method < METHODS + (count); method++)           \
            if (is_paired(setup, method) && note_method(method->solver, method - METHODS))

/* With a tolerance as tight as the precision allows. */
static inline stx_batch_options method_options(const Setup *setup, const TestedMethod *method,
                                               int worlds) {
    stx_batch_options options = options_for(setup, worlds);
    options.solver = method->solver;
    options.cone = method->cone;
    options.penalty = method->penalty;
    options.complementarity = method->complementarity;
    options.iterations = method->iterations;
    options.tolerance = is_single_precision(setup) ? 2e-6 : 1e-10;
    return options;
}
