/* MuJoCo's default softness, or anything stiffer, is how its users say "rigid". */
#include "host/model/compile/softness.h"

#include "kernels/constraints/softness.h"
#include "kernels/model/constants.h"

/* A constraint is soft on purpose if it rests this many times as deep as at the defaults. */
#define SOFT_DEPTH_RATIO 20

/* MuJoCo keeps impedances and the midpoint this far from 0 and 1. */
#define IMPEDANCE_MARGIN 1e-4

/* A higher power gives the same step to within round-off. */
#define MAX_POWER 64

static double inside_unit(double value) {
    return clamp(value, IMPEDANCE_MARGIN, 1 - IMPEDANCE_MARGIN);
}

/* A model that is not from MJCF has zeros. */
static Softness or_default(const Softness *softness) {
    return softness->is_given ? *softness : default_softness();
}

static SoftnessParams convert(Softness s, double min_time) {
    double last = inside_unit(s.solimp[1]), time = fmax(s.solref[0], min_time);
    SoftnessParams params = {.weight = 1,
                             .stiffness = -s.solref[0] / square(last),
                             .damping = -s.solref[1] / last,
                             .first_impedance = inside_unit(s.solimp[0]),
                             .last_impedance = last,
                             .width = s.solimp[2],
                             .midpoint = inside_unit(s.solimp[3]),
                             .power = clamp(s.solimp[4], 1, MAX_POWER)};
    if (s.solref[0] > 0) {
        params.stiffness = 1 / square(last * time * s.solref[1]);
        params.damping = 2 / (last * time);
    }
    if (params.width < 1e-15) {
        params.first_impedance = params.last_impedance = (params.first_impedance + last) / 2;
        params.width = 1;
    }
    return params;
}

/* Returns the acceleration that a constraint withstands at rest at a depth. */
static double support(SoftnessParams params, double depth) {
    double d = impedance((Words){(scalar *)&params, false}, depth);
    return params.stiffness * depth * square(d) / (1 - d);
}

static bool is_deliberate(Softness softness) {
    SoftnessParams usual = convert(default_softness(), 0);
    double low = 0, high = 1;
    while (high - low > 1e-9)
        *(support(usual, (low + high) / 2) < STANDARD_GRAVITY ? &low : &high) = (low + high) / 2;
    return softness.solref[0] <= 0 ||
           support(convert(softness, 0), SOFT_DEPTH_RATIO * high) < STANDARD_GRAVITY;
}

SoftnessParams softness_params(const Planner *planner, const Softness *softness,
                               bool is_controller) {
    Compliance compliance = planner->request.compliance;
    Softness own = or_default(softness);
    if (compliance == COMPLIANCE_RIGID || (compliance == COMPLIANCE_AUTO && !is_controller &&
                                           !(softness->is_given && is_deliberate(own))))
        return (SoftnessParams){0};
    double h = planner->plan->timestep;
    bool is_discrete = planner->model->integrator == INTEGRATOR_DISCRETE;
    SoftnessParams params = convert(own, is_discrete ? 0 : 2 * h);
    double d = fmax(params.first_impedance, params.last_impedance);
    /* The explicit form could overshoot beyond these bounds. */
    params.implicit =
        is_discrete || d * h * params.damping > 1.001 || square(d * h) * params.stiffness > 1;
    planner->plan->has_softness = true;
    return params;
}

/* Mixes two `solref`s as springs in series, each twice as stiff, so that equal ones stay as they
 * are. The softer has the greater say in the damping ratio. */
static void mix_in_series(const double *solrefs[2], double mixed[2]) {
    double compliance = 0, ratio = 0;
    for (int k = 0; k < 2; k++) {
        const double *solref = solrefs[k];
        double own = solref[0] > 0 ? square(solref[0] * solref[1]) : 1 / fmax(-solref[0], 1e-15);
        compliance += own / 2;
        ratio += own / 2 * (solref[0] > 0 ? solref[1] : -solref[1] * sqrt(own) / 2);
    }
    ratio /= compliance;
    bool are_times = solrefs[0][0] > 0 && solrefs[1][0] > 0;
    mixed[0] = are_times ? sqrt(compliance) / ratio : -1 / compliance;
    mixed[1] = are_times ? ratio : -2 * ratio / sqrt(compliance);
}

Softness mix_softness(const stx_model *model, const ModelGeom *a, const ModelGeom *b) {
    if (a->priority != b->priority)
        return a->priority > b->priority ? a->softness : b->softness;
    Softness first = or_default(&a->softness), second = or_default(&b->softness), mixed = {0};
    bool are_times = first.solref[0] > 0 && second.solref[0] > 0;
    mixed.is_given = a->softness.is_given || b->softness.is_given;
    for (int k = 0; k < LENGTH(mixed.solref); k++)
        mixed.solref[k] = are_times ? (first.solref[k] + second.solref[k]) / 2
                                    : fmin(first.solref[k], second.solref[k]);
    for (int k = 0; k < LENGTH(mixed.solimp); k++)
        mixed.solimp[k] = (first.solimp[k] + second.solimp[k]) / 2;
    if (!model->mixes_in_series)
        return mixed;
    mix_in_series((const double *[]){first.solref, second.solref}, mixed.solref);
    for (int k = 0; k < 2; k++)
        mixed.solimp[k] =
            2 / (1 / inside_unit(first.solimp[k]) + 1 / inside_unit(second.solimp[k]));
    return mixed;
}

void note_soft(const Planner *planner, const char *what, const Label *label) {
    if (planner->request.notes)
        model_note(planner->request.notes, STX_NOTE_SOFT, label->source, "%s%s%s%s", what,
                   *label->name ? " '" : "", label->name, *label->name ? "'" : "");
}
