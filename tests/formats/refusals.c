/* Tests that an invalid model is refused with its line and its cause. */
#include <stdio.h>
#include <string.h>

#include "support/support.h"

#define BODY(inside) "<worldbody><body name='b'>" inside "</body></worldbody>"
#define ARM BODY("<joint name='j'/><geom name='g' size='1'/>")

typedef struct Refusal {
    const char *inside, *words;
} Refusal;

static stx_status load_on_line_2(const char *inside, bool skip, stx_model **model,
                                 stx_error *error) {
    char text[1024];
    snprintf(text, sizeof text, "<mujoco>\n%s</mujoco>", inside);
    stx_load_options options = stx_load_defaults();
    options.skip_unsupported = skip;
    return stx_model_from_string(text, &options, model, error);
}

static void expect_refusal(const Refusal *refusal, stx_status status) {
    stx_model *model = NULL;
    stx_error error = {0};
    cr_expect_eq(load_on_line_2(refusal->inside, false, &model, &error), status, "%s",
                 refusal->inside);
    cr_expect(!model && strncmp(error.message, "<string>:2: ", 12) == 0 &&
                  strstr(error.message, refusal->words),
              "%s gave '%s'", refusal->inside, error.message);
    cr_expect_eq(load_on_line_2(refusal->inside, false, &model, NULL), status);
}

Test(formats_refusals, of_malformed_models) {
    static const Refusal REFUSALS[] = {
        {"<worldbody>", "mismatched tag, inside the <worldbody> of line 2"},
        {"<wordlbody/>",
         "unknown element <wordlbody> in <mujoco> (did you mean 'worldbody'?); known: worldbody"},
        {BODY("<geom size='1' frction='1'/>"), "'frction' of <geom> (did you mean 'friction'?)"},
        {BODY("<geom size='0,05'/>"), "'0,05' is not a finite number"},
        {BODY("<geom size='nan'/>"), "size of <geom>"},
        {BODY("<geom type='box' size='1 1'/>"), "3 positive numbers"},
        {BODY("<geom size='1' pos='1 2'/>"), "has 2 numbers, but takes 3"},
        {BODY("<geom type='cube'/>"), "known: plane"},
        {BODY("<geom size='1' quat='0 0 0 0'/>"), "quat"},
        {BODY("<geom size='1' quat='1 0 0 0' euler='0 0 0'/>"), "both quat and euler"},
        {BODY("<geom size='1' class='nope'/>"), "unknown class 'nope'; known: main"},
        {BODY("<geom size='1' condim='2'/>"), "condim"},
        {BODY("<geom size='1' mass='-1'/>"), "negative"},
        {BODY("<geom size='1e200'/>"), "too large"},
        {BODY("<body name='b'/>"), "'b' is already used"},
        {BODY("<freejoint/>"), "body 'b' can move in a way that moves no mass"},
        {BODY("<joint/><joint/><geom size='1'/>"), "moves no mass"},
        {BODY("<body><freejoint/><geom size='1'/></body>"), "child of the world"},
        {BODY("<joint axis='0 0 0'/>"), "axis"},
        {BODY("<joint limited='true' range='2 1'/>"), "low to high"},
        {BODY("<joint/><geom size='1'/><geom type='plane'/>"), "cannot be on a body that moves"},
        {BODY("<inertial pos='0 0 0' mass='1' diaginertia='1 1 3'/>"), "balanceinertia"},
        {BODY("<inertial pos='0 0 0' mass='1' fullinertia='1 1 1 2 0 0'/>"), "negative principal"},
        {ARM "<actuator><motor joint='elbow'/></actuator>", "unknown joint 'elbow'; known: j"},
        {ARM "<actuator><motor/></actuator>", "joint"},
        {ARM "<keyframe><key qpos='1 2'/></keyframe>", "has 2 numbers, but takes 1"},
        {ARM "<contact><exclude body1='b' body2='c'/></contact>", "unknown body 'c'"},
        {ARM "<custom><numeric name='stiction/restitution/h' data='1'/></custom>",
         "unknown geom 'h'"},
        {"<custom><numeric name='stiction/bounce' data='1'/></custom>", "known: restitution"},
        {"<custom><text name='stiction/solver' data='magic'/></custom>", "known: auto"},
        {ARM "<sensor><jointpos joint='k'/></sensor>", "unknown joint 'k'"},
        {ARM "<sensor><ballquat joint='j'/></sensor>", "needs a ball joint"},
        {ARM "<sensor><contact data='force found'/></sensor>", "in that order"},
        {ARM "<equality><connect body1='b'/></equality>", "anchor"},
        {ARM "<tendon><spatial/></tendon>", "two sites"},
        {ARM "<actuator><position joint='j' inheritrange='1'/></actuator>", "with a range"},
        {BODY("<geom type='mesh' mesh='m'/>"), "unknown mesh 'm'"},
        {"<asset><mesh name='m' vertex='0 0 0 1 1 1'/></asset>" BODY(
             "<geom type='mesh' mesh='m'/>"),
         "no hull"},
        {"<asset><hfield name='h' nrow='1' ncol='9' size='1 1 1 1'/></asset>" BODY(
             "<geom type='hfield' hfield='h'/>"),
         "two rows"},
        {BODY("<replicate count='2000000000'><site/></replicate>"), "limit"},
        {BODY("<body mocap='true'/>"), "child of the world"},
        {"<option timestep='0'/>", "timestep"},
        {"<default><default class='a'/><default class='a'/></default>", "already used"},
    };
    for (int i = 0; i < COUNT(REFUSALS); i++)
        expect_refusal(&REFUSALS[i], STX_ERROR_MODEL);
}

Test(formats_refusals, of_unsupported_physics_unless_it_is_skipped) {
    static const Refusal REFUSALS[] = {
        {"<option fricmix='min'/>", "fricmix"},
        {"<option><flag override='enable'/></option>", "override"},
        {ARM "<actuator><dcmotor joint='j'/></actuator>", "<dcmotor>"},
        {ARM "<actuator><general joint='j' gaintype='user'/></actuator>", "user"},
        {"<default><dcmotor/></default>" ARM "<actuator><general joint='j'/></actuator>",
         "dcmotor"},
        {ARM "<sensor><e_kinetic/></sensor>", "<e_kinetic>"},
        {BODY("<plugin plugin='x'/>"), "<plugin>"},
        {BODY("<joint damping='1 2'/><geom size='1'/>"), "nonlinear"},
    };
    for (int i = 0; i < COUNT(REFUSALS); i++) {
        expect_refusal(&REFUSALS[i], STX_ERROR_UNSUPPORTED);
        stx_model *model = NULL;
        MUST(load_on_line_2(REFUSALS[i].inside, true, &model, &error));
        const char *warning = stx_model_note(model, STX_NOTE_WARNING, 0);
        cr_expect(warning && strstr(warning, REFUSALS[i].words));
        stx_model_free(model);
    }
}

Test(formats_refusals, of_a_string_that_is_not_utf8) {
    expect_refusal(&(Refusal){BODY("<site name='\xE9'/>"), "must be UTF-8"}, STX_ERROR_FILE);
}
