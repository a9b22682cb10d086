/* Implements the public functions that load a model. */
#include <locale.h>

#include "host/formats/mjcf/mjcf.h"
#include "host/formats/urdf/urdf.h"
#include "host/model/compile/fit_robot.h"
#include "host/support/sized.h"

static void read_robot(Reader *r, XmlNode *root, const stx_load_options *options) {
    urdf_read(r, root, options);
    if (reader_ok(r))
        reader_record(r, model_fit_robot(r->model, options->floor, r->scratch, r->error));
}

static void read_model(Reader *r, const char *path, const char *text,
                       const stx_load_options *options) {
    XmlNode *root = NULL;
    reader_record(r,
                  xml_load(path, text, (Source){NULL, 0}, &r->budget, r->scratch, &root, r->error));
    if (!reader_ok(r))
        return;
    if (xml_is(root, "robot"))
        read_robot(r, root, options);
    else if (!xml_is(root, "mujoco"))
        reader_fail(r, root->source,
                    "this is neither MJCF nor URDF: its root is <%s>, not <mujoco> or <robot>",
                    root->tag);
    else if (options->floating_base || options->floor || options->actuators)
        reader_record(
            r,
            fail_at(
                r->error, STX_ERROR_MISMATCH, r->model->source,
                "a floating base, a floor and actuators are options for URDF, and this is MJCF"));
    else
        mjcf_read(r, root);
}

static stx_status check_options(stx_load_options *options, stx_error *error) {
    TRY(check_name("actuators", &options->actuators, NAME_LIST("none", "motor", "position"),
                   (Source){NULL, 0}, error));
    for (int64_t i = 0; i < options->file_count; i++)
        if (!options->files || !options->files[i].name ||
            (!options->files[i].bytes && options->files[i].size))
            return fail(error, STX_ERROR_ARGUMENT, "a file in memory lacks its name or its bytes");
    if (!(options->kp > 0 && options->kp < 1e12 && (options->kv >= 0 || options->kv == -1) &&
          options->kv < 1e12))
        return fail(error, STX_ERROR_ARGUMENT, "kp must be positive, and kv -1 or not negative");
    return STX_OK;
}

static stx_status load(const char *path, const char *text, const stx_load_options *given,
                       stx_model **model, stx_error *error) {
    stx_load_options options = stx_load_defaults();
    *model = NULL;
    TRY(import_struct(&options, given, error));
    TRY(check_options(&options, error));
    /* Files write decimals with a point, whatever the program's locale says. */
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return fail_memory(error);
    locale_t caller_locale = uselocale(c_locale);
    Arena scratch = {0};
    Reader reader = {.model = model_create(path),
                     .scratch = &scratch,
                     .skip_unsupported = options.skip_unsupported != 0,
                     .error = error};
    reader.files = (Files){options.files, options.file_count, reader.model};
    reader.budget.file_set = &reader.files;
    if (reader.model)
        read_model(&reader, path, text, &options);
    else
        reader.status = fail_memory(error);
    bool is_exhausted = scratch.exhausted;
    arena_free(&scratch);
    if (reader_ok(&reader) && !is_exhausted)
        reader.status = model_finish(reader.model, error);
    /* Any other failure may be only a consequence of running out of memory. */
    if (is_exhausted || reader.status == STX_ERROR_MEMORY || reader.model->arena.exhausted)
        reader.status = fail_at(error, STX_ERROR_MEMORY, ((Source){path, 0}), "out of memory");
    uselocale(caller_locale);
    freelocale(c_locale);
    if (reader_ok(&reader))
        *model = reader.model;
    else
        stx_model_free(reader.model);
    return reader.status;
}

stx_status stx_model_load(const char *path, const stx_load_options *options, stx_model **model,
                          stx_error *error) {
    return path && model ? load(path, NULL, options, model, error) : fail_null(error);
}

stx_status stx_model_from_string(const char *text, const stx_load_options *options,
                                 stx_model **model, stx_error *error) {
    return text && model ? load("<string>", text, options, model, error) : fail_null(error);
}
