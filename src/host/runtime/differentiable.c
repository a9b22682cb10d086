/* Refuses the models and options that the adjoint does not cover. */
#include "host/runtime/differentiable.h"

#include <stiction/gradients.h>
#include <string.h>

#include "host/runtime/fields.h"

static stx_status refuse(const char *word, int index, const Label *label, const char *cause,
                         stx_error *error) {
    if (label->name && *label->name)
        return fail(error, STX_ERROR_MISMATCH, "%s '%s' %s, which has no analytic derivative", word,
                    label->name, cause);
    return fail(error, STX_ERROR_MISMATCH, "%s %d %s, which has no analytic derivative", word,
                index, cause);
}

static bool can_touch(const stx_model *model, int geom) {
    bool touches = model->geoms[geom].contype || model->geoms[geom].conaffinity;
    for (int pair = 0; pair < model->count.objects[STX_PAIR]; pair++)
        touches |= model->pairs[pair].geom[0] == geom || model->pairs[pair].geom[1] == geom;
    return touches;
}

/* Returns what a geom has that the adjoint lacks, or NULL. */
static const char *geom_fault(const stx_model *model, const Plan *plan, int index) {
    const ModelGeom *geom = &model->geoms[index];
    if (geom->fluid && plan->count.fluid_geoms)
        return "has the ellipsoid model of a fluid";
    if (geom->is_adhesive)
        return "has adhesion";
    if (geom->surface_motion)
        return "has a moving surface";
    if (!can_touch(model, index))
        return NULL;
    double restitution =
        geom->material.restitution < 0 ? model->material.restitution : geom->material.restitution;
    if (plan->has_restitution && restitution > 0)
        return "has restitution";
    return geom->type == GEOM_SDF && has_shape(geom) &&
                   plan->count.groups > plan->count.body_equalities
               ? "collides as a non-convex shape"
               : NULL;
}

static stx_status check_parts(const stx_model *model, const Plan *plan, stx_error *error) {
    if (model->count.flexes)
        return refuse("flex", 0, &model->flexes[0].label, "is a soft body", error);
    for (int body = 0; body < model->count.objects[STX_BODY]; body++)
        if (model->bodies[body].is_segment)
            return refuse("body", body, &model->bodies[body].label, "is part of a rod", error);
    for (int pair = 0; pair < model->count.objects[STX_PAIR]; pair++)
        if (model->pairs[pair].adhesion > 0)
            return refuse("pair", pair, &model->pairs[pair].label, "has adhesion", error);
    for (int geom = 0; geom < model->count.objects[STX_GEOM]; geom++) {
        const char *fault = geom_fault(model, plan, geom);
        if (fault)
            return refuse("geom", geom, &model->geoms[geom].label, fault, error);
    }
    return STX_OK;
}

/* Returns the option that the adjoint lacks, or NULL. */
static const char *option_fault(const Job *job) {
    const SolverOptions *options = &job->options;
    if (job->on_reference)
        return "the backend \"reference\"";
    if (options->solver == SOLVER_COND)
        return "the solver \"cond\"";
    if (job->plan.count.is_large)
        return "a large world, which has more than 64 trees or 256 bodies with joints,";
    if (options->convex)
        return "the cone \"convex\"";
    if (options->midpoint)
        return "the integrator \"midpoint\"";
    if (options->post_stabilizes)
        return "the recovery \"position\"";
    bool relinearizes =
        options->relinearized == RELINEARIZE_CONTACTS ||
        (options->relinearized == RELINEARIZE_EQUALITIES && job->plan.count.equalities);
    return relinearizes ? "Newton's method with relinearize" : NULL;
}

stx_status check_differentiable(const stx_batch *batch, stx_error *error) {
    TRY(check_parts(batch->model, &batch->job.plan, error));
    const char *fault = option_fault(&batch->job);
    return fault ? fail(error, STX_ERROR_MISMATCH, "%s has no analytic derivative", fault) : STX_OK;
}

int stx_parameter_has_derivative(const char *name) {
#define X(parameter) || strcmp(name, #parameter) == 0
    return name && (false DIFFERENTIABLE_PARAMETERS(X));
#undef X
}
