/* Usage: stiction_allocations load|cpu|cuda
 *
 * Makes each allocation of each use of the library fail in turn. The use must then report that
 * memory ran out, or give its usual result. In either case it must free all that it allocated. */
#include <stdio.h>
#include <string.h>

#include "faults/failing_memory.h"
#include "faults/uses.h"

enum { EXIT_SKIPPED = 77 };

#define WITH_ASSET(asset, geom)                                                                    \
    "<mujoco><asset>" asset "</asset><worldbody><geom " geom "/></worldbody></mujoco>"
#define WITH_MESH(file, type)                                                                      \
    WITH_ASSET("<mesh name='a' file='" SEEDS "mesh/" file "'/>", "mesh='a' type='" type "'")

static const Use LOADS[] = {
    {.model = "tests/data/zoo.xml"},
    {.model = "tests/data/features/controllers.xml"},
    {.model = "tests/data/features/muscles.xml"},
    {.model = "tests/data/features/surfaces.xml"},
    {.model = "tests/data/assembly/main.xml"},
    {.model = "tests/data/assembly/arm.urdf"},
    {.model = "tests/data/drawn/robot.urdf"},
    {.model = SEEDS "mjcf/appearance.xml"},
    {.model = SOFT},
    {.model = PARTICLES},
    {.model = SEEDS "mjcf/analytic-sdf.xml"},
    {.model = WITH_MESH("node.dae", "mesh")},
    {.model = WITH_MESH("quads.obj", "sdf")},
    {.model = WITH_MESH("text.stl", "mesh")},
    {.model = WITH_MESH("text.ply", "mesh")},
    {.model = WITH_ASSET("<hfield name='a' size='1 1 1 1' file='" SEEDS "heights/grey.png'/>",
                         "type='hfield' hfield='a'")},
    {.model = "<mujoco><worldbody><flexcomp name='f' type='gmsh' dim='3' file='" SEEDS
              "gmsh/text-4.1.msh'><elasticity young='1e4'/></flexcomp></worldbody></mujoco>"},
};

static const Use ON_CPU[] = {
    {QUADRUPED, "cpu", .ask = ask_queries},
    {QUADRUPED, "cpu", .ask = ask_derivatives},
    {QUADRUPED, "cpu", .ask = ask_gradients},
    {QUADRUPED, "cpu", .ask = ask_for_solutions},
    {QUADRUPED, "cpu", .ask = ask_for_snapshot},
    {QUADRUPED, "reference", .solver = "subadmm"},
    {QUADRUPED, "reference", .solver = "canal"},
    {QUADRUPED, "reference", .solver = "newton"},
    {PARTICLES, "cpu", .solver = "auto"},
    {PARTICLES, "cpu", .solver = "canal"},
    {SOFT, "cpu", .solver = "cond"},
    {SOFT, "cpu", .solver = "newton"},
    {SOFT, "reference", .solver = "cond"},
};

static const Use ON_CUDA[] = {
    {QUADRUPED, "cuda", .ask = ask_queries}, {QUADRUPED, "cuda", .pipeline = "host"},
    {PARTICLES, "cuda", .solver = "canal"},  {PARTICLES, "cuda", .pipeline = "host"},
    {SOFT, "cuda", .solver = "cond"},
};

typedef struct Trial {
    stx_status status;
    stx_error error;
    double sum;
    long allocations;
} Trial;

static stx_status read_visuals(const stx_model *model, double *sum, stx_error *error) {
    for (int i = 0; i < 2 * stx_model_size(model, "ntrimesh"); i++) {
        size_t count = 0;
        TRY(stx_model_trimesh(model, i / 2, i % 2 ? "colors" : "corners", NULL, &count, error));
        *sum += (double)count;
    }
    for (int i = 0; i < stx_model_size(model, "ntex"); i++) {
        stx_array texels;
        TRY(stx_model_texture(model, i, &texels, error));
        *sum += (double)texels.count;
    }
    for (int i = 0; stx_model_note(model, STX_NOTE_UNSEEN, i); i++)
        *sum += (double)strlen(stx_model_note(model, STX_NOTE_UNSEEN, i));
    return STX_OK;
}

/* Runs a use with one allocation failing. If `model` is NULL, the use only loads its model, with
 * its meshes and textures. */
static Trial try_use(const Use *use, const stx_model *model, long failing, bool of_device) {
    Trial trial = {0};
    stx_model *loaded = NULL;
    track_allocations(failing, of_device);
    trial.status = model ? run_use(use, model, 1, 1, &trial.sum, &trial.error)
                         : load_for(use, &loaded, &trial.error);
    if (loaded)
        trial.status = read_visuals(loaded, &trial.sum, &trial.error);
    trial.allocations = stop_tracking();
    for (int i = 0; loaded && stx_model_array_name(loaded, i); i++) {
        stx_array array;
        stx_model_array(loaded, stx_model_array_name(loaded, i), &array, NULL);
        for (size_t k = 0; k < array.count * (array.type == STX_FLOAT64 ? 8 : 4); k++)
            trial.sum += ((const uint8_t *)array.data)[k];
    }
    stx_model_free(loaded);
    return trial;
}

static const char *find_fault(const Trial *trial, const Trial *baseline) {
    if (count_leaks())
        return "it leaked";
    if (trial->status == STX_OK)
        return trial->sum == baseline->sum ? NULL : "it went on to another result";
    bool is_named = trial->status == STX_ERROR_MEMORY && trial->error.status == STX_ERROR_MEMORY;
    return is_named ? NULL : trial->error.message;
}

static bool fail_each_allocation(const Use *use, const stx_model *model, bool of_device) {
    Trial baseline = try_use(use, model, 0, of_device);
    printf("%5ld on the %s: %.40s %s\n", baseline.allocations, of_device ? "device" : "host",
           use->model, use->solver ? use->solver : "");
    const char *fault = baseline.status != STX_OK ? baseline.error.message
                        : !baseline.allocations   ? "no allocation was seen"
                                                  : find_fault(&baseline, &baseline);
    if (fault) {
        printf("FAILED: %s\n", fault);
        return false;
    }
    int faults = 0;
    for (long failing = 1; failing <= baseline.allocations; failing++) {
        Trial trial = try_use(use, model, failing, of_device);
        fault = find_fault(&trial, &baseline);
        if (fault)
            printf("FAILED at allocation %ld: %s\n", failing, fault);
        faults += fault != NULL;
    }
    return !faults;
}

static bool test_batches(const Use *uses, int count, bool on_cuda) {
    bool passes = true;
    for (const Use *use = uses; use < uses + count; use++) {
        stx_model *model = NULL;
        /* A model keeps the meshes and textures that it reads, which would look like a leak. */
        passes &= load_for(use, &model, NULL) == STX_OK &&
                  read_visuals(model, &(double){0}, NULL) == STX_OK &&
                  fail_each_allocation(use, model, false) &&
                  (!on_cuda || fail_each_allocation(use, model, true));
        stx_model_free(model);
    }
    return passes;
}

int main(int count, char **arguments) {
    const char *part = count == 2 ? arguments[1] : "";
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (strcmp(part, "cpu") == 0)
        return !test_batches(ON_CPU, LENGTH(ON_CPU), false);
    if (strcmp(part, "cuda") == 0)
        return stx_cuda_device_count(&(int){0}, NULL) != STX_OK
                   ? EXIT_SKIPPED
                   : !test_batches(ON_CUDA, LENGTH(ON_CUDA), true);
    bool passes = strcmp(part, "load") == 0;
    for (int i = 0; i < LENGTH(LOADS); i++)
        passes &= fail_each_allocation(&LOADS[i], NULL, false);
    return !passes;
}
