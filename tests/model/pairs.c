/* Tests which geoms may touch, and with what friction. */
#include "host/model/compile/plan_build.h"
#include "support/support.h"

/* Returns a floor, and a chain of three links with a fourth body welded to the last. */
static stx_model *chain(const char *floor, const char *rest) {
    return load_text(
        "<default><geom size='.1' friction='.5'/></default><worldbody><geom name='floor' "
        "type='plane' %s/>"
        "<body name='a'><joint/><geom name='a'/><body name='b'><joint/><geom name='b'/>"
        "<body name='c'><joint/><geom/><body "
        "name='d'><geom/></body></body></body></body></worldbody>%s",
        floor, rest);
}

Test(model_pairs, filters) {
    const struct {
        const char *floor, *rest;
        int pairs;
    } cases[] = {
        {"", "", 6},
        {"contype='2' conaffinity='2'", "", 2},
        {"contype='2' conaffinity='1'", "", 6},
        {"", "<contact><exclude body1='d' body2='a'/></contact>", 5},
        {"", "<contact><pair geom1='b' geom2='a'/><pair geom1='a' geom2='floor'/></contact>", 7},
        {"", "<option><flag filterparent='disable'/></option>", 9},
        {"", "<option><flag contact='disable'/></option>", 0},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        stx_model *model = chain(cases[i].floor, cases[i].rest);
        cr_expect_eq(model->plan.count.pairs, cases[i].pairs, "case %d has %d", i,
                     model->plan.count.pairs);
        stx_model_free(model);
    }
}

Test(model_pairs, friction_is_the_larger_unless_a_priority_or_a_pair_decides) {
    const struct {
        const char *floor, *rest;
        double friction;
    } cases[] = {
        {"friction='.2'", "", 0.5},
        {"friction='.9' condim='1'", "", 0.9},
        {"friction='.2' priority='1'", "", 0.2},
        {"condim='1' priority='1'", "", 0},
        {"", "<contact><pair geom1='a' geom2='floor' friction='.3 .3'/></contact>", 0.3},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        stx_model *model = chain(cases[i].floor, cases[i].rest);
        const Plan *plan = &model->plan;
        const FrictionParams *surfaces = PARAMS(plan, FrictionParams);
        double friction = fmax(surfaces[plan->pairs[0].surface[0]].friction.x,
                               surfaces[plan->pairs[0].surface[1]].friction.x);
        EXPECT_NEAR(plan->groups[0].kind == CONTACT_FRICTIONLESS ? 0 : friction, cases[i].friction,
                    0);
        stx_model_free(model);
    }
}
