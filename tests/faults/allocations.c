/* stiction_allocations load|cpu|cuda
 *
 * Fails each allocation of each use in turn. The use must then say that memory ran out, or else
 * find what it always does, and either way free all that it took. */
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
    {.model = "tests/data/assembly/main.xml"},
    {.model = "tests/data/assembly/arm.urdf"},
    {.model = SOFT},
    {.model = GRAINS},
    {.model = SEEDS "mjcf/carved.xml"},
    {.model = WITH_MESH("node.dae", "mesh")},
    {.model = WITH_MESH("quads.obj", "sdf")},
    {.model = WITH_MESH("text.stl", "mesh")},
    {.model = WITH_ASSET("<hfield name='a' size='1 1 1 1' file='" SEEDS "heights/grey.png'/>",
                         "type='hfield' hfield='a'")},
    {.model = "<mujoco><worldbody><flexcomp name='f' type='gmsh' dim='3' file='" SEEDS
              "gmsh/text-4.1.msh'><elasticity young='1e4'/></flexcomp></worldbody></mujoco>"},
};

static const Use ON_CPU[] = {
    {QUADRUPED, "cpu", .ask = ask_queries},
    {QUADRUPED, "cpu", .ask = ask_derivatives},
    {QUADRUPED, "cpu", .ask = ask_for_solutions},
    {QUADRUPED, "cpu", .ask = ask_for_snapshot},
    {QUADRUPED, "reference", .solver = "subadmm"},
    {QUADRUPED, "reference", .solver = "canal"},
    {QUADRUPED, "reference", .solver = "newton"},
    {GRAINS, "cpu", .solver = "auto"},
    {GRAINS, "cpu", .solver = "canal"},
    {SOFT, "cpu", .solver = "cond"},
    {SOFT, "cpu", .solver = "newton"},
    {SOFT, "reference", .solver = "cond"},
};

static const Use ON_CUDA[] = {
    {QUADRUPED, "cuda", .ask = ask_queries}, {QUADRUPED, "cuda", .pipeline = "host"},
    {GRAINS, "cuda", .solver = "canal"},     {GRAINS, "cuda", .pipeline = "host"},
    {SOFT, "cuda", .solver = "cond"},
};

typedef struct Trial {
    stx_status status;
    stx_error error;
    double sum;
    long allocations;
} Trial;

/* Without a model, the use is to load it. */
static Trial try_use(const Use *use, const stx_model *model, long failing, bool of_device) {
    Trial trial = {0};
    stx_model *loaded = NULL;
    watch_allocations(failing, of_device);
    trial.status = model ? run_use(use, model, 1, 1, &trial.sum, &trial.error)
                         : load_for(use, &loaded, &trial.error);
    trial.allocations = stop_watching();
    for (int i = 0; loaded && stx_model_array_name(loaded, i); i++) {
        stx_array array;
        stx_model_array(loaded, stx_model_array_name(loaded, i), &array, NULL);
        for (size_t k = 0; k < array.count * (array.type == STX_FLOAT64 ? 8 : 4); k++)
            trial.sum += ((const uint8_t *)array.data)[k];
    }
    stx_model_free(loaded);
    return trial;
}

static const char *judge(const Trial *trial, const Trial *whole) {
    if (count_leaks())
        return "it leaked";
    if (trial->status == STX_OK)
        return trial->sum == whole->sum ? NULL : "it went on to another result";
    bool is_named = trial->status == STX_ERROR_MEMORY && trial->error.status == STX_ERROR_MEMORY;
    return is_named ? NULL : trial->error.message;
}

static bool sweep(const Use *use, const stx_model *model, bool of_device) {
    Trial whole = try_use(use, model, 0, of_device);
    printf("%5ld on the %s: %.40s %s\n", whole.allocations, of_device ? "device" : "host",
           use->model, use->solver ? use->solver : "");
    const char *fault = whole.status != STX_OK ? whole.error.message
                        : !whole.allocations   ? "no allocation was seen"
                                               : judge(&whole, &whole);
    if (fault) {
        printf("FAILED: %s\n", fault);
        return false;
    }
    int faults = 0;
    for (long failing = 1; failing <= whole.allocations; failing++) {
        Trial trial = try_use(use, model, failing, of_device);
        fault = judge(&trial, &whole);
        if (fault)
            printf("FAILED at allocation %ld: %s\n", failing, fault);
        faults += fault != NULL;
    }
    return !faults;
}

static bool sweep_batches(const Use *uses, int count, bool on_cuda) {
    bool passes = true;
    for (const Use *use = uses; use < uses + count; use++) {
        stx_model *model = NULL;
        passes &= load_for(use, &model, NULL) == STX_OK && sweep(use, model, false) &&
                  (!on_cuda || sweep(use, model, true));
        stx_model_free(model);
    }
    return passes;
}

int main(int count, char **words) {
    const char *part = count == 2 ? words[1] : "";
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (strcmp(part, "cpu") == 0)
        return !sweep_batches(ON_CPU, LENGTH(ON_CPU), false);
    if (strcmp(part, "cuda") == 0)
        return stx_cuda_device_count(&(int){0}, NULL) != STX_OK
                   ? EXIT_SKIPPED
                   : !sweep_batches(ON_CUDA, LENGTH(ON_CUDA), true);
    bool passes = strcmp(part, "load") == 0;
    for (int i = 0; i < LENGTH(LOADS); i++)
        passes &= sweep(&LOADS[i], NULL, false);
    return !passes;
}
