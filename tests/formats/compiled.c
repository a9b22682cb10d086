/* Tests the C call that takes a compiled model's fields. tests/python gives it real models. */
#include <string.h>

#include "support/support.h"

static void expect_refusal(const stx_named_array *arrays, size_t count, const char *words) {
    stx_model *model = NULL;
    stx_error error;
    cr_expect_neq(stx_model_from_arrays(arrays, count, NULL, &model, &error), STX_OK);
    cr_expect_null(model);
    cr_expect(strstr(error.message, words), "'%s' lacks '%s'", error.message, words);
}

Test(formats_compiled, a_missing_or_malformed_field_is_named) {
    const double timestep = 0.002;
    expect_refusal(&(stx_named_array){"opt.timestep", &timestep, 1, STX_FLOAT64}, 1, "is missing");
    expect_refusal(&(stx_named_array){"opt.timestep", NULL, 1, STX_FLOAT64}, 1, "array 0");
    expect_refusal(&(stx_named_array){"opt.timestep", &timestep, 1, 9}, 1, "array 0");
    expect_refusal(NULL, 1, "NULL");
}
