/* The public ways to make a model. */
#include <locale.h>

#include "host/formats/mjcf/mjcf.h"
#include "host/support/sized.h"

static stx_status load(const char *path, const char *text, const stx_load_options *given,
                       stx_model **model, stx_error *error) {
    stx_load_options options = stx_load_defaults();
    *model = NULL;
    TRY(import_struct(&options, given, error));
    /* Files write decimals with a point, whatever the program's locale says. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return fail_memory(error);
    locale_t callers = uselocale(plain);
    Arena scratch = {0};
    stx_status status = mjcf_read(path, text, &options, &scratch, model, error);
    arena_free(&scratch);
    uselocale(callers);
    freelocale(plain);
    if (status == STX_OK)
        status = model_finish(*model, error);
    if (status != STX_OK) {
        stx_model_free(*model);
        *model = NULL;
    }
    return status;
}

stx_status stx_model_load(const char *path, const stx_load_options *options, stx_model **model,
                          stx_error *error) {
    return path && model ? load(path, NULL, options, model, error) : fail_null(error);
}

stx_status stx_model_from_string(const char *text, const stx_load_options *options,
                                 stx_model **model, stx_error *error) {
    return text && model ? load("<string>", text, options, model, error) : fail_null(error);
}
