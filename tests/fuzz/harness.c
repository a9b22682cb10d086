/* Loads and steps a fuzzed model, and checks the invariants of the result. */
#include "fuzz/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A larger model is not stepped, since that would slow the search too much. */
enum {
    MAX_DOFS = 200,      /* degrees of freedom */
    MAX_GEOMS = 400,     /* geoms */
    MAX_READINGS = 10000 /* numbers in sensordata */
};

void require(bool holds, const char *invariant, const char *detail) {
    if (holds)
        return;
    fprintf(stderr, "broken invariant: %s: %s\n", invariant, detail);
    abort();
}

static void check_health(stx_batch *batch) {
    stx_array status, qpos;
    stx_batch_array(batch, "status", &status, NULL);
    stx_batch_array(batch, "qpos", &qpos, NULL);
    if (*(const int32_t *)status.data != STX_WORLD_HEALTHY)
        return;
    for (int64_t i = 0; i < qpos.shape[1]; i++)
        require(isfinite(qpos.type == STX_FLOAT32 ? ((const float *)qpos.data)[i]
                                                  : ((const double *)qpos.data)[i]),
                "a healthy world is finite", "qpos");
}

static stx_batch_options options_of(size_t variant) {
    static const char *const SOLVERS[] = {NULL,  NULL,  NULL,   "subadmm", "canal", "newton",
                                          "pgs", "pgj", "apgd", "cond",    "kkt"};
    stx_batch_options options = stx_batch_defaults();
    options.solver = SOLVERS[variant % (sizeof SOLVERS / sizeof *SOLVERS)];
    options.backend = variant % 7 ? "cpu" : "reference";
    options.precision = variant % 7 > 1 ? "single" : "double";
    options.worlds = variant % 3 ? 2 : 1;
    options.threads = 1;
    options.iterations = 6;
    return options;
}

static void step(const stx_model *model, size_t variant) {
    stx_batch_options options = options_of(variant);
    stx_batch *batch = NULL;
    if (stx_batch_create(model, &options, &batch, NULL) != STX_OK)
        return;
    if (stx_model_size(model, "nkey") > 0)
        stx_batch_reset(batch, NULL, 0, NULL);
    for (int i = 0; variant % 5 == 0 && stx_batch_array_name(batch, i); i++)
        stx_batch_array(batch, stx_batch_array_name(batch, i), &(stx_array){0}, NULL);
    if (stx_batch_step(batch, 2, NULL) == STX_OK && stx_batch_forward(batch, NULL, NULL) == STX_OK)
        check_health(batch);
    stx_batch_free(batch);
}

static void check_refusal(const stx_error *error) {
    const char *colon = strchr(error->message, ':');
    require(error->status == STX_ERROR_MEMORY || (colon && colon > error->message && colon[1]),
            "a refusal names its file and cause", error->message);
}

/* A small file can ask for a large built-in texture, so only the textures of files are read. */
static void read_visuals(const stx_model *model, bool with_textures) {
    stx_error error = {0};
    for (int i = 0; i < stx_model_size(model, "ntrimesh"); i++)
        stx_model_trimesh(model, i, "corners", NULL, &(size_t){0}, &error);
    for (int i = 0; with_textures && i < stx_model_size(model, "ntex"); i++)
        stx_model_texture(model, i, &(stx_array){0}, &error);
    require(error.status == STX_OK || error.status == STX_ERROR_MEMORY,
            "only a lack of memory fails a mesh or a texture", error.message);
}

void load_and_step(stx_load_options options, const stx_file *files, int count, size_t variant) {
    options.files = files;
    options.file_count = count;
    stx_model *model = NULL;
    stx_error error = {0};
    if (stx_model_load(files->name, &options, &model, &error) != STX_OK)
        check_refusal(&error);
    else if (stx_model_size(model, "nv") <= MAX_DOFS &&
             stx_model_size(model, "ngeom") <= MAX_GEOMS &&
             stx_model_size(model, "nsensordata") <= MAX_READINGS)
        step(model, variant);
    read_visuals(model, count > 1);
    stx_model_free(model);
}

void step_with_asset(const char *model, const char *name, const uint8_t *data, size_t size) {
    const stx_file files[] = {{"model.xml", model, strlen(model)}, {name, data, size}};
    load_and_step(stx_load_defaults(), files, 2, size);
}
