/* Tests the meaning of MJCF's elements. */
#include <stdio.h>
#include <string.h>

#include "support/support.h"

Test(formats_mjcf, classes_nest_and_elements_override_them) {
    stx_model *model =
        load_text("<default><geom size='1 2 3' friction='.1 .2'/><default class='a'><geom "
                  "type='box' size='4'/>"
                  "<default class='b'><geom friction='.5'/></default></default></default>"
                  "<worldbody><body childclass='a'><geom/><body><geom class='b' size='5 6'/><geom "
                  "class='main'/></body></body></worldbody>");
    const double sizes[] = {4, 2, 3, 5, 6, 3, 1, 2, 3},
                 *friction = model_numbers(model, "geom_friction");
    cr_expect_arr_eq(model_numbers(model, "geom_size"), sizes, sizeof sizes);
    cr_expect(friction[0] == 0.1 && friction[3] == 0.5 && friction[4] == 0.2 &&
              friction[5] == 0.0001);
    stx_model_free(model);
}

Test(formats_mjcf, every_orientation_form_can_give_the_same_rotation) {
    const char *forms[][2] = {{"", "quat='2 2 0 0'"},
                              {"", "axisangle='3 0 0 90'"},
                              {"angle='radian'", "axisangle='-1 0 0 -1.5707963267948966'"},
                              {"", "euler='90 0 0'"},
                              {"eulerseq='zyz'", "euler='-90 90 90'"},
                              {"eulerseq='ZYZ'", "euler='90 90 -90'"},
                              {"", "xyaxes='2 0 0 1 0 1'"},
                              {"", "zaxis='0 -4 0'"}};
    for (int i = 0; i < COUNT(forms); i++) {
        stx_model *model =
            load_text("<compiler %s/><worldbody><body %s/></worldbody>", forms[i][0], forms[i][1]);
        const double *q = model_numbers(model, "body_quat") + 4;
        EXPECT_NEAR(q[0] + q[1], sqrt(2), 1e-14);
        stx_model_free(model);
    }
}

Test(formats_mjcf, a_capsule_between_two_points_has_the_textbook_inertia) {
    const double r = 0.1, length = 0.6, rod = 500 * M_PI * r * r * length,
                 caps = 500 * 4 * M_PI / 3 * r * r * r;
    stx_model *model = load_text("<worldbody><body><geom type='capsule' size='.1' fromto='1 0 0 1 "
                                 ".6 0' density='500'/></body></worldbody>");
    const double *moments = model_numbers(model, "body_inertia") + 3;
    EXPECT_NEAR(model_numbers(model, "body_mass")[1], rod + caps, 1e-12);
    EXPECT_NEAR(model_numbers(model, "body_ipos")[4], 0.3, 1e-15);
    EXPECT_NEAR(moments[0],
                rod * (3 * r * r + length * length) / 12 +
                    caps * (0.4 * r * r + length * length / 4 + 3 * length * r / 8),
                1e-12);
    EXPECT_NEAR(moments[2], rod * r * r / 2 + caps * 0.4 * r * r, 1e-12);
    stx_model_free(model);
}

Test(formats_mjcf, repeated_sections_merge_and_keyframes_start_from_qpos0) {
    stx_model *model =
        load_text("<option timestep='.01'/><worldbody><body><joint name='a' ref='90' range='0 "
                  "180'/><geom size='1'/></body></worldbody>"
                  "<keyframe><key name='k' qvel='1 2'/></keyframe><option gravity='1 2 3'/>"
                  "<worldbody><geom name='late' size='1'/><body><joint type='slide' ref='2'/><geom "
                  "size='1'/></body></worldbody>");
    int index = -1;
    MUST(stx_model_find(model, STX_GEOM, "late", &index, &error));
    cr_expect(index == 0 && stx_model_size(model, "nv") == 2 &&
              stx_model_size(model, "nothing") == -1);
    cr_expect(*model_numbers(model, "timestep") == 0.01 && model_numbers(model, "gravity")[2] == 3);
    EXPECT_NEAR(model_numbers(model, "key_qpos")[0], M_PI / 2, 1e-15);
    EXPECT_NEAR(model_numbers(model, "key_qpos")[1], 2, 0);
    EXPECT_NEAR(model_numbers(model, "jnt_range")[1], M_PI, 1e-15);
    cr_expect_str_eq(stx_model_name(model, STX_KEYFRAME, 0), "k");
    cr_expect_null(stx_model_name(model, STX_KEYFRAME, 1));
    stx_model_free(model);
}

Test(formats_mjcf, settings_of_mujocos_solver_are_noted_once) {
    stx_model *model = load_text(
        "<worldbody>\n<geom size='1' solmix='1'/><geom size='1' solmix='2'/></worldbody>");
    cr_expect_str_eq(stx_model_note(model, STX_NOTE_IGNORED, 0), "<string>:2: solmix of <geom>");
    cr_expect_null(stx_model_note(model, STX_NOTE_IGNORED, 1));
    cr_expect_null(stx_model_note(model, STX_NOTE_WARNING, 0));
    stx_model_free(model);
}

Test(formats_mjcf, custom_entries_set_the_solver_unless_options_do) {
    stx_batch_options options = stx_batch_defaults(), chosen = stx_batch_defaults();
    options.tolerance = 0.5;
    stx_batch *batch = create_batch(
        load_text("<custom><text name='stiction/solver' data='canal'/><numeric "
                  "name='stiction/iterations' data='7'/>"
                  "<numeric name='stiction/tolerance' data='1e-3'/><numeric name='other' "
                  "data='1 2'/></custom>"),
        options);
    MUST(stx_batch_chosen_options(batch, &chosen, &error));
    cr_expect(strcmp(chosen.solver, "canal") == 0 && chosen.iterations == 7 &&
              chosen.tolerance == 0.5);
    stx_batch_free(batch);
}

Test(formats_mjcf, a_string_is_utf8_whatever_it_declares) {
    static const char *const DECLARED[] = {"ISO-8859-1", "UTF-16", "no-such-encoding"};
    for (int i = 0; i < COUNT(DECLARED); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "<?xml version='1.0' encoding='%s'?>"
                 "<mujoco><worldbody><body name='\xC3\xA9'/></worldbody></mujoco>",
                 DECLARED[i]);
        stx_model *model = NULL;
        MUST(stx_model_from_string(text, NULL, &model, &error));
        cr_expect_str_eq(stx_model_name(model, STX_BODY, 1), "\xC3\xA9");
        stx_model_free(model);
    }
}
