/* One table of options drives both the parser and the help. */
#include "host/cli/arguments.h"

#include "kernels/model/solver_options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum ValueKind { FLAG, TEXT, INTEGER, REAL } ValueKind;

typedef struct Option {
    const char *name, *placeholder;
    int commands;
    ValueKind kind;
    size_t offset;
    double min, max;
    const char *help;
} Option;

enum {
    STEPPING = RUN | COMPARE,
    SOLVING = STEPPING | SOLVE,
    LOADING = INFO | STEPPING,
    EVERY_COMMAND = LOADING | SOLVE | DEVICES
};

#define FLAG_AT(member) FLAG, offsetof(Arguments, member), 0, 0
#define TEXT_AT(member) TEXT, offsetof(Arguments, member), 0, 0
#define INTEGER_AT(member, min) INTEGER, offsetof(Arguments, member), min, INFINITY
#define REAL_AT(member, min, max) REAL, offsetof(Arguments, member), min, max

/* SOLVER_LIST joins the names with a comma before each, and starts after the first comma. */
#define COMMA_AND_NAME(name, ...) ", " #name
#define SOLVER_LIST (&SOLVERS(COMMA_AND_NAME)[2])

static const Option OPTIONS[] = {
    {"worlds", "N", STEPPING, INTEGER_AT(batch.worlds, 1),
     "worlds in the batch (1, or the input's)"},
    {"steps", "N", STEPPING, INTEGER_AT(steps, 0), "steps to take (1000)"},
    {"dt", "S", STEPPING, REAL_AT(batch.timestep, 1e-12, 1000), "time step (the model's)"},
    {"keyframe", "NAME", LOADING, TEXT_AT(keyframe),
     "start from this keyframe's qpos, qvel and ctrl"},
    {"qpos", "A,B,...", INFO, TEXT_AT(qpos), "positions of the state to evaluate"},
    {"qvel", "A,B,...", INFO, TEXT_AT(qvel), "velocities of that state"},
    {"ctrl", "A,B,...", INFO, TEXT_AT(ctrl), "controls of that state"},
    {"input", "FILE.h5", STEPPING, TEXT_AT(input),
     "qpos [W, nq], qvel, ctrl [W, T, nu], parameters, ..."},
    {"hold", "K", STEPPING, INTEGER_AT(hold, 1), "steps for which each control lasts (1)"},
    {"ctrl-noise", "X", STEPPING, REAL_AT(ctrl_noise, 0, 1),
     "random controls over this fraction of each range (0)"},
    {"seed", "N", STEPPING, INTEGER_AT(seed, 0), "seed of the random controls (0)"},
    {"first-world", "K", STEPPING, INTEGER_AT(first_world, 0),
     "number of the first world, in a shard of a job (0)"},
    {"solver", "NAME", SOLVING, TEXT_AT(batch.solver), SOLVER_LIST},
    {"cone", "NAME", SOLVING, TEXT_AT(batch.cone), "friction cone: exact, convex"},
    {"penalty", "RULE", SOLVING, TEXT_AT(batch.penalty), "subadmm's penalty: fixed, adaptive"},
    {"complementarity", "F", SOLVING, TEXT_AT(batch.complementarity),
     "newton's function: fischer-burmeister, minimum-map"},
    {"relinearize", "ROWS", STEPPING, TEXT_AT(batch.relinearize),
     "rows that newton updates: equalities, contacts (as well), none"},
    {"linear-iterations", "N", STEPPING, INTEGER_AT(batch.linear_iterations, 1),
     "most PCR iterations in one of newton's (50)"},
    {"overrelaxation", "X", STEPPING, REAL_AT(batch.overrelaxation, 0, 2),
     "factor omega on the step of pgs or pgj"},
    {"underrelaxation", "X", STEPPING, REAL_AT(batch.underrelaxation, 0, 1),
     "fraction lambda of an update that pgs or pgj applies (1)"},
    {"step-rule", "RULE", STEPPING, TEXT_AT(batch.step_rule),
     "cond's step size: chebyshev, frobenius, barzilai-borwein"},
    {"softness", "X", STEPPING, REAL_AT(batch.softness, 0, 1e6),
     "softness of cond's contacts, in m/s for each newton (0)"},
    {"compliance", "RULE", STEPPING, TEXT_AT(batch.compliance),
     "what solref and solimp soften: auto, rigid, mujoco"},
    {"integrator", "RULE", STEPPING, TEXT_AT(batch.integrator), "euler, midpoint"},
    {"recovery", "KIND", STEPPING, TEXT_AT(batch.recovery),
     "how penetration is removed: velocity, position"},
    {"iterations", "N", STEPPING, INTEGER_AT(batch.iterations, 1),
     "maximum iterations in a step (the solver's)"},
    {"tolerance", "X", STEPPING, REAL_AT(batch.tolerance, 0, 1e6),
     "residual at which a world stops, in m/s (the solver's)"},
    {"relative-tolerance", "X", STEPPING, REAL_AT(batch.relative_tolerance, 0, 1e6),
     "auto's extra tolerance, as a fraction of a step's change of velocity"},
    {"backend", "NAME", STEPPING, TEXT_AT(batch.backend), "auto, cuda, cpu, reference"},
    {"pipeline", "NAME", STEPPING, TEXT_AT(batch.pipeline),
     "where cuda builds dynamics and contacts: device, host"},
    {"precision", "NAME", STEPPING, TEXT_AT(batch.precision),
     "precision of cuda and cpu: single, double"},
    {"simd", "NAME", STEPPING, TEXT_AT(batch.simd), "auto, avx512, avx2, scalar, sse2, portable"},
    {"threads", "N", STEPPING, INTEGER_AT(batch.threads, 1), "CPU threads (all allowed cores)"},
    {"device", "N", STEPPING, INTEGER_AT(batch.device, 0), "CUDA device (0)"},
    {"against", "NAME", COMPARE, TEXT_AT(against), "the second backend: reference, cpu"},
    {"against-solver", "NAME", COMPARE, TEXT_AT(against_solver),
     "the second solver, at its own defaults (the first solver)"},
    {"out", "FILE.h5", STEPPING, TEXT_AT(out), "record the trajectories here"},
    {"every", "K", STEPPING, INTEGER_AT(every, 1), "record the start and every K-th step (1)"},
    {"record", "A,B", STEPPING, TEXT_AT(record),
     "also sensordata, xpos, contact_force, residual, ..."},
    {"save", "FILE.h5", STEPPING, TEXT_AT(save), "write a snapshot of the end"},
    {"resume", "FILE.h5", RUN, TEXT_AT(resume), "continue from a snapshot"},
    {"iterations", "N", SOLVE, INTEGER_AT(batch.iterations, 1),
     "maximum iterations (the solver's; no cap with a time limit)"},
    {"tolerance", "X", SOLVE, REAL_AT(batch.tolerance, 0, 1e6),
     "FCLIB's relative error at which to stop (1e-8)"},
    {"time-limit", "S", SOLVE, REAL_AT(time_limit, 1e-6, 1e9), "maximum seconds to spend (none)"},
    {"out", "FILE", SOLVE, TEXT_AT(out), "write the impulses here, one number a line"},
    {"history", "FILE", SOLVE, TEXT_AT(history), "write the error of the iterates here, as CSV"},
    {"floating-base", "", LOADING, FLAG_AT(floating_base), "URDF: put the root on a free joint"},
    {"floor", "", LOADING, FLAG_AT(floor), "URDF: add the plane z = 0, and start above it"},
    {"actuators", "KIND", LOADING, TEXT_AT(load.actuators),
     "URDF: none, motor or position on each joint"},
    {"kp", "X", LOADING, REAL_AT(load.kp, 1e-9, 1e11), "URDF: stiffness of those servos (100)"},
    {"kv", "X", LOADING, REAL_AT(load.kv, 0, 1e11), "URDF: their damping (critical)"},
    {"package-path", "A:B", LOADING, TEXT_AT(load.package_path),
     "URDF: folders to search for packages"},
    {"skip-unsupported", "", LOADING, FLAG_AT(skip_unsupported),
     "load without what is not supported, and warn"},
    {"json", "", EVERY_COMMAND, FLAG_AT(json), "print the result as one JSON object"},
    {"help", "", EVERY_COMMAND, FLAG_AT(help), "print this"},
};

void print_options(Command command) {
    for (const Option *o = OPTIONS; o < OPTIONS + LENGTH(OPTIONS); o++)
        if (o->commands & (int)command)
            printf("  --%s %-*s %s\n", o->name, 20 - (int)strlen(o->name), o->placeholder, o->help);
}

static const Option *find_option(Command command, const char *name, size_t length) {
    for (const Option *o = OPTIONS; o < OPTIONS + LENGTH(OPTIONS); o++)
        if ((o->commands & (int)command) && strlen(o->name) == length &&
            strncmp(o->name, name, length) == 0)
            return o;
    return NULL;
}

static Exit refuse_unknown(Command command, const char *name, const char *word) {
    char given[128], own[64];
    stx_error error;
    snprintf(given, sizeof given, "%.*s", (int)strcspn(word, "="), word);
    snprintf(error.message, sizeof error.message, "unknown option '%s' of %s", given, name);
    KnownNames known = make_known_names(&error, given);
    for (const Option *o = OPTIONS; o < OPTIONS + LENGTH(OPTIONS); o++) {
        snprintf(own, sizeof own, "--%s", o->name);
        if (o->commands & (int)command)
            add_known_name(&known, own);
    }
    return fail_with(EXIT_USAGE, "%s", error.message);
}

static Exit store_value(const Option *o, const char *value, Arguments *arguments) {
    void *target = (char *)arguments + o->offset;
    char *end = NULL;
    errno = 0;
    switch (o->kind) {
    case FLAG:
        *(bool *)target = true;
        break;
    case TEXT:
        *(const char **)target = value;
        break;
    case INTEGER: {
        int64_t number = *(int64_t *)target = strtoimax(value, &end, 10);
        if (end == value || *end || errno || (double)number < o->min)
            return fail_with(EXIT_USAGE, "--%s takes a whole number from %g up, not '%s'", o->name,
                             o->min, value);
        break;
    }
    case REAL: {
        double number = *(double *)target = strtod(value, &end);
        if (end == value || *end || !(number >= o->min && number <= o->max))
            return fail_with(EXIT_USAGE, "--%s takes a number from %g to %g, not '%s'", o->name,
                             o->min, o->max, value);
        break;
    }
    }
    return EXIT_DONE;
}

/* Parses one option. If its value is a separate word, advances `*words` to that word. */
static Exit parse_option(Command command, const char *name, char ***words, Arguments *arguments) {
    const char *word = strcmp(**words, "-h") == 0 ? "--help" : **words, *equals = strchr(word, '=');
    const Option *o =
        word[1] == '-' ? find_option(command, word + 2, strcspn(word + 2, "=")) : NULL;
    if (!o)
        return refuse_unknown(command, name, word);
    if (o->kind == FLAG)
        return equals ? fail_with(EXIT_USAGE, "--%s takes no value", o->name)
                      : store_value(o, "", arguments);
    const char *value = equals ? equals + 1 : *++*words;
    if (!value || (!equals && strncmp(value, "--", 2) == 0))
        return fail_with(EXIT_USAGE, "--%s needs a value", o->name);
    return store_value(o, value, arguments);
}

Exit parse_arguments(Command command, const char *name, char **words, Arguments *arguments) {
    *arguments = (Arguments){.load = stx_load_defaults(),
                             .batch = stx_batch_defaults(),
                             .steps = 1000,
                             .hold = 1,
                             .every = 1,
                             .first_world = -1,
                             .time_limit = -1};
    arguments->batch.worlds = -1;
    const char **operand = command == SOLVE ? &arguments->problem : &arguments->model;
    for (; *words; words++) {
        if (**words == '-')
            CHECK(parse_option(command, name, &words, arguments));
        else if (*operand || command == DEVICES)
            return fail_with(EXIT_USAGE, "%s does not take '%s'; see stiction %s --help", name,
                             *words, name);
        else
            *operand = *words;
    }
    if (!*operand && command != DEVICES && !arguments->help)
        return fail_with(EXIT_USAGE, "%s needs %s", name,
                         command == SOLVE ? "a problem: an FCLIB file"
                                          : "a model: a file, or the name of a bundled scene");
    return EXIT_DONE;
}
