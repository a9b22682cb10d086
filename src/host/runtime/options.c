/* Checks a batch's options against each other and against the model. */
#include "host/runtime/options.h"
#include "kernels/solvers/admm/auto.h"

#include <stdio.h>
#include <string.h>

#include "host/runtime/solver_options.h"
#include "kernels/model/large_world.h"

enum { MAX_WORLDS = 1 << 30 }; /* worlds in one batch */
enum { MAX_DEVICES = 1024 };   /* highest index of a CUDA device */

bool is_single(const stx_batch_options *options) {
    return is(options->precision, "single");
}

bool needs_cuda(const stx_batch_options *o) {
    return o->pipeline || o->device >= 0 || o->stream || o->asynchronous;
}

#define CHECK_NAME(option, ...)                                                                    \
    TRY(check_name(#option, &options->option, NAME_LIST(__VA_ARGS__), (Source){NULL, 0}, error))

static stx_status check_numbers(const stx_batch_options *o, stx_error *error) {
    if (o->worlds < 1)
        return fail(error, STX_ERROR_ARGUMENT, "worlds must be at least 1");
    if (o->worlds > MAX_WORLDS)
        return fail(error, STX_ERROR_MEMORY, "the batch passes the limit of %d worlds", MAX_WORLDS);
    if (!is_timestep(o->timestep))
        return fail(error, STX_ERROR_ARGUMENT, "the time step must be " TIMESTEP_RANGE);
    if (o->listed_contacts < -1 || o->listed_contacts > MAX_CONTACTS)
        return fail(error, STX_ERROR_ARGUMENT, "listed_contacts must be from 0 to the limit of %d",
                    MAX_CONTACTS);
    if (o->contact_capacity < -1 || o->contact_capacity > MAX_CONTACTS)
        return fail(error, STX_ERROR_ARGUMENT, "contact_capacity must be from 0 to the limit of %d",
                    MAX_CONTACTS);
    if (o->threads == 0 || o->threads < -1 || o->threads > MAX_THREADS)
        return fail(error, STX_ERROR_ARGUMENT, "threads must be from 1 to the limit of %d",
                    MAX_THREADS);
    if (o->device < -1 || o->device > MAX_DEVICES)
        return fail(error, STX_ERROR_ARGUMENT, "device must be from 0 to %d", MAX_DEVICES);
    return STX_OK;
}

stx_status check_options(const stx_model *model, stx_batch_options *options, stx_error *error) {
    if (options->timestep == -1)
        options->timestep = model->timestep;
    if (is(options->backend, "gpu")) /* The nearest known name would be "cpu". */
        return fail(
            error, STX_ERROR_ARGUMENT,
            "unknown backend 'gpu' (did you mean 'cuda'?); known: auto, cuda, cpu, reference");
    CHECK_NAME(backend, "auto", "cuda", "cpu", "reference");
    CHECK_NAME(pipeline, "device", "host");
    CHECK_NAME(precision, "single", "double");
    options->compliance = options->compliance ? options->compliance : "auto";
    CHECK_NAME(compliance, "auto", "rigid", "mujoco");
    CHECK_NAME(simd, "auto", "avx512", "avx2", "scalar", "sse2", "portable");
    if (options->asynchronous && is(options->pipeline, "host"))
        return fail(
            error, STX_ERROR_ARGUMENT,
            "the host pipeline works on the CPU at every step, so it cannot be asynchronous");
    if (needs_cuda(options) && (is(options->backend, "cpu") || is(options->backend, "reference")))
        return fail(error, STX_ERROR_ARGUMENT,
                    "a pipeline, a device and a stream are options of cuda, not of %s",
                    options->backend);
    return check_numbers(options, error);
}

stx_status parse_vary(const char *list, ParameterSet *varied, char *names, size_t size,
                      stx_error *error) {
    for (list = list ? list + strspn(list, ", ") : ""; *list; list += strspn(list, ", ")) {
        size_t length = strcspn(list, ", ");
        int i = 0;
        while (i < PARAMETER_COUNT && (strlen(stx_parameter_name(i)) != length ||
                                       strncmp(stx_parameter_name(i), list, length) != 0))
            i++;
        if (i == PARAMETER_COUNT) {
            char name[128];
            snprintf(name, sizeof name, "%.*s", (int)length, list);
            set_failure(error, STX_ERROR_ARGUMENT, (Source){NULL, 0}, "unknown parameter '%s'",
                        name);
            for (KnownNames known = make_known_names(error, name); known.listed < PARAMETER_COUNT;)
                add_known_name(&known, stx_parameter_name(known.listed));
            return STX_ERROR_ARGUMENT;
        }
        *varied |= (ParameterSet)1 << i;
        list += length;
    }
    for (size_t i = 0, used = 0; i < PARAMETER_COUNT; i++)
        if (*varied >> i & 1)
            used += (size_t)snprintf(names + used, size - used, "%s%s", used ? "," : "",
                                     stx_parameter_name((int)i));
    return STX_OK;
}

/* COND is linear within a step, which suits the co-rotational material. An option that only COND or
 * only Newton has selects that solver. */
static const char *choose_soft_solver(const Plan *plan, const stx_batch_options *o) {
    if (o->step_rule || o->softness > 0 || is(o->cone, "convex"))
        return "cond";
    bool is_nonlinear = plan->has_neo_hookean || is(o->integrator, "midpoint");
    return is_nonlinear || o->complementarity || o->relinearize || o->linear_iterations != -1
               ? "newton"
               : "cond";
}

stx_status choose_batch_solver(const stx_model *model, stx_batch_options *options,
                               SolverOptions *solver_options, stx_error *error) {
    stx_batch_options *o = options;
    if (is(o->backend, "reference"))
        o->precision = "double";
    else if (!o->precision)
        o->precision = "single";
    if (!o->solver)
        o->solver = model->solver;
    if (model->plan.count.flexes && (!o->solver || is(o->solver, "auto")) && !o->penalty)
        o->solver = choose_soft_solver(&model->plan, o);
    if (o->iterations == -1 && model->iterations > 0)
        o->iterations = model->iterations;
    if (o->tolerance == -1 && model->tolerance >= 0)
        o->tolerance = model->tolerance;
    bool has_default_limit = o->iterations == -1;
    TRY(choose_solver_options(o, solver_options, error));
    int trees = model->plan.count.trees;
    if (solver_options->solver != SOLVER_AUTO || trees == 0)
        return STX_OK;
    int limit = (int)clamp((double)AUTO_ITERATION_BUDGET / trees, AUTO_MIN_ITERATIONS,
                           default_iterations(SOLVER_AUTO));
    if (has_default_limit)
        o->iterations = solver_options->iterations = limit;
    if (o->iterations == limit && solver_options->tolerance > 0)
        solver_options->extended_iterations = AUTO_EXTENDED_ITERATIONS;
    return STX_OK;
}

/* Returns a description of the bounds on a joint row, or NULL if the row is bilateral. */
static const char *bound_of(const Plan *plan, const JointRow *row) {
    if (is_limit(row->kind))
        return "limits";
    if (row->kind == ROW_FRICTION)
        return "dry friction";
    int transmission = row->transmission[0];
    bool limited = transmission == NONE || (transmission < plan->count.actuators &&
                                            plan->actuators[transmission].has_force_limit);
    return row->kind == ROW_SERVO && limited ? "servos with force limits" : NULL;
}

static const char *find_soft_conflict(const Plan *plan, const SolverOptions *solver_options,
                                      bool on_reference) {
    bool is_cond = solver_options->solver == SOLVER_COND;
    if (plan->count.flexes && !is_cond && solver_options->solver != SOLVER_NEWTON && !on_reference)
        return "soft bodies need cond or newton, except on the reference backend";
    if ((plan->count.flexes || is_cond) && solver_options->post_stabilizes)
        return "recovery by position is neither for soft bodies nor for cond";
    if (plan->count.flexes && solver_options->relinearized == RELINEARIZE_CONTACTS)
        return "the contacts of soft bodies cannot be relinearized";
    if (is_cond && solver_options->convex && plan->has_anisotropy)
        return "cond has anisotropic friction only with the exact cone";
    return NULL;
}

stx_status check_solver_fits(const Plan *plan, const SolverOptions *solver_options,
                             bool on_reference, stx_error *error) {
    const char *conflict = find_soft_conflict(plan, solver_options, on_reference);
    if (conflict)
        return fail(error, STX_ERROR_MISMATCH, "%s", conflict);
    if (solver_options->solver != SOLVER_KKT)
        return STX_OK;
    const char *bound =
        plan->count.max_contacts > plan->count.body_equalities ? "geoms that can touch" : NULL;
    for (int row = 0; !bound && row < plan->count.rows; row++)
        bound = bound_of(plan, &plan->rows[row]);
    if (!bound)
        return STX_OK;
    return fail(error, STX_ERROR_MISMATCH,
                "kkt solves equalities alone, and this model has %s: take canal or newton, or "
                "turn them off with <flag contact limit frictionloss>",
                bound);
}
