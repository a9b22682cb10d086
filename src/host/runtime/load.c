/* Implements the public functions that load a model. */
#include <locale.h>

#include "host/formats/compiled/compiled.h"
#include "host/formats/mjcf/mjcf.h"
#include "host/formats/sources.h"
#include "host/formats/urdf/urdf.h"
#include "host/model/compile/fit_robot.h"
#include "host/runtime/length_ranges.h"
#include "host/support/sized.h"

static void read_robot(Reader *r, XmlNode *root, const stx_load_options *options) {
    urdf_read(r, root, options);
    if (reader_ok(r))
        reader_record(r, model_fit_robot(r->model, options->floor, r->scratch, r->error));
}

/* An Input is the file at `path`, unless it has the text or the arrays of a model. */
typedef struct Input {
    const char *path, *text;
    const stx_named_array *arrays;
    size_t count;
} Input;

static void refuse_urdf_options(Reader *r, const stx_load_options *options, const char *format) {
    if (options->floating_base || options->floor || options->actuators)
        reader_record(
            r,
            fail_at(r->error, STX_ERROR_MISMATCH, r->model->source,
                    "a floating base, a floor and actuators are options for URDF, and this is %s",
                    format));
}

static void read_model(Reader *r, const Input *input, const stx_load_options *options) {
    if (input->arrays) {
        refuse_urdf_options(r, options, "a compiled model");
        compiled_read(r, input->arrays, input->count);
        return;
    }
    XmlNode *root = NULL;
    reader_record(r, xml_load(input->path, input->text, (Source){NULL, 0}, &r->budget, r->scratch,
                              &root, r->error));
    if (!reader_ok(r))
        return;
    if (xml_is(root, "robot")) {
        read_robot(r, root, options);
        return;
    }
    if (!xml_is(root, "mujoco"))
        reader_fail(r, root->source,
                    "this is neither MJCF nor URDF: its root is <%s>, not <mujoco> or <robot>",
                    root->tag);
    refuse_urdf_options(r, options, "MJCF");
    if (reader_ok(r))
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

static stx_status load(Input input, const stx_load_options *given, stx_model **model,
                       stx_error *error) {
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
    Reader reader = {.model = model_create(input.path),
                     .scratch = &scratch,
                     .skip_unsupported = options.skip_unsupported != 0,
                     .loads_all_meshes = options.all_meshes != 0,
                     .keeps_inputs = options.keeps_inputs != 0,
                     .error = error};
    reader.files = (Files){options.files, options.file_count, reader.model, NULL, NULL};
    reader.budget.file_set = &reader.files;
    if (reader.model)
        read_model(&reader, &input, &options);
    else
        reader.status = fail_memory(error);
    if (reader_ok(&reader))
        finish_sources(&reader);
    bool is_exhausted = scratch.exhausted;
    arena_free(&scratch);
    if (reader_ok(&reader) && !is_exhausted)
        reader.status = find_length_ranges(reader.model, error);
    if (reader_ok(&reader) && !is_exhausted)
        reader.status = model_finish(reader.model, error);
    /* Any other failure may be only a consequence of running out of memory. */
    if (is_exhausted || reader.status == STX_ERROR_MEMORY || reader.model->arena.exhausted)
        reader.status =
            fail_at(error, STX_ERROR_MEMORY, ((Source){input.path, 0}), "out of memory");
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
    return path && model ? load((Input){.path = path}, options, model, error) : fail_null(error);
}

stx_status stx_model_from_string(const char *text, const stx_load_options *options,
                                 stx_model **model, stx_error *error) {
    return text && model ? load((Input){.path = "<string>", .text = text}, options, model, error)
                         : fail_null(error);
}

stx_status stx_model_from_arrays(const stx_named_array *arrays, size_t count,
                                 const stx_load_options *options, stx_model **model,
                                 stx_error *error) {
    return arrays && model
               ? load((Input){"<compiled model>", NULL, arrays, count}, options, model, error)
               : fail_null(error);
}
