/* Lists the solvers and their variants, for the tests that each of them must pass. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "support/support.h"

typedef struct SolverVariant {
    const char *solver, *cone, *penalty, *complementarity;
    int iterations; /* enough for a small scene */
} SolverVariant;

/* The variants that solve Coulomb's law come first, and EXACT_VARIANTS counts them. */
static const SolverVariant VARIANTS[] = {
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

enum { EXACT_VARIANTS = 6 };

/* The quick run tests each variant on every second setup. */
static inline bool is_paired(const Setup *setup, const SolverVariant *variant) {
    return is_full_run() || (setup - SETUPS + variant - VARIANTS) % 2 == 0;
}

#define FOR_VARIANTS(variant, setup, count)                                                        \
    FOR_SETUPS(setup)                                                                              \
        for (const SolverVariant *variant = VARIANTS; variant < VARIANTS + (count); variant++)     \
            if (is_paired(setup, variant) && note_variant(variant->solver, variant - VARIANTS))

/* Returns the options for a variant, with a tolerance as tight as the precision allows. */
static inline stx_batch_options variant_options(const Setup *setup, const SolverVariant *variant,
                                                int worlds) {
    stx_batch_options options = options_for(setup, worlds);
    options.solver = variant->solver;
    options.cone = variant->cone;
    options.penalty = variant->penalty;
    options.complementarity = variant->complementarity;
    options.iterations = variant->iterations;
    options.tolerance = is_single_precision(setup) ? 2e-6 : 1e-10;
    return options;
}
