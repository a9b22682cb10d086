/* Lays the islands of a large world out in dense matrices, called panels, and has cuSOLVER solve
 * each. */
#include <stdlib.h>

#include "host/backends/cuda_large.h"
#include "host/support/arena.h"

/* Small islands share a panel of up to this many dofs. Below that, a call of cuSOLVER costs more
 * than its work. */
enum { SHARED_PANEL_ORDER = 384 };

typedef struct Panel {
    int order, filled;
    size_t matrix, vector;
} Panel;

/* Returns the number of panels. `panel_of` has an entry for each island, and starts as zeros. */
static int form_panels(const PanelSlot *panel_slots, int trees, Panel *panels, int *panel_of) {
    int count = 0;
    for (int tree = 0; tree < trees; tree++)
        panel_of[panel_slots[tree].island] += panel_slots[tree].dofs;
    for (int island = 0; island < trees; island++) {
        int dofs = panel_of[island];
        if (!dofs)
            continue;
        if (!count || panels[count - 1].order + dofs > SHARED_PANEL_ORDER)
            panels[count++] = (Panel){0};
        panels[count - 1].order += dofs;
        panel_of[island] = count - 1;
    }
    return count;
}

static void place_trees(PanelStore *store, PanelSlot *panel_slots, int trees, const int *panel_of) {
    size_t vector = 0;
    store->matrix_doubles = 0;
    for (Panel *panel = store->list; panel < store->list + store->count; panel++) {
        panel->matrix = store->matrix_doubles;
        panel->vector = vector;
        store->matrix_doubles += (size_t)panel->order * (size_t)panel->order;
        vector += (size_t)panel->order;
    }
    for (PanelSlot *slot = panel_slots; slot < panel_slots + trees; slot++) {
        if (!slot->dofs)
            continue;
        Panel *panel = &store->list[panel_of[slot->island]];
        *slot = (PanelSlot){slot->island,  slot->dofs,    panel->order,
                            panel->filled, panel->matrix, panel->vector};
        panel->filled += slot->dofs;
    }
}

static stx_status measure_workspace(const LargeBackend *large, size_t *doubles, int *widest,
                                    stx_error *error) {
    const PanelStore *store = &large->store;
    for (const Panel *panel = store->list; panel < store->list + store->count; panel++) {
        PanelSolve solve = {.order = panel->order};
        TRY(cuda_status(
            large->cuda.api->libraries->solve_panel(large->cuda.base.device, store->solver, &solve),
            error));
        *doubles = solve.doubles > *doubles ? solve.doubles : *doubles;
        *widest = panel->order > *widest ? panel->order : *widest;
    }
    return STX_OK;
}

static stx_status reserve_panels(LargeBackend *large, const Job *job, stx_error *error) {
    PanelStore *store = &large->store;
    Backend *backend = &large->cuda.base;
    size_t workspace = 0;
    int widest = 0;
    TRY(measure_workspace(large, &workspace, &widest, error));
    size_t bytes = size_product(workspace + store->matrix_doubles + (size_t)job->plan.count.dofs,
                                sizeof(double));
    if (bytes > store->bytes) {
        backend->ops->release(backend, store->memory);
        store->bytes = 0;
        if (cuda_allocate(&large->cuda, bytes, false, &store->memory, NULL) != STX_OK)
            return fail(error, STX_ERROR_MEMORY,
                        "out of memory: canal needs %.3g GB on the GPU for islands of up to %d "
                        "dofs, and the other solvers need far less",
                        (double)bytes / 1e9, widest);
        store->bytes = bytes;
    }
    store->workspace = store->memory;
    large->shape.panels.matrices = store->workspace + workspace;
    large->shape.panels.vectors = large->shape.panels.matrices + store->matrix_doubles;
    return STX_OK;
}

static stx_status arrange_in(LargeBackend *large, const Job *job, Arena *arena, stx_error *error) {
    PanelStore *store = &large->store;
    Backend *backend = &large->cuda.base;
    int trees = job->plan.count.trees;
    size_t bytes = sizeof(PanelSlot) * (size_t)trees;
    PanelSlot *panel_slots = ARENA_ARRAY(arena, PanelSlot, trees);
    int *panel_of = ARENA_ARRAY(arena, int, trees);
    if (!store->list)
        store->list = malloc(sizeof(Panel) * (size_t)trees);
    if (!panel_slots || !panel_of || !store->list)
        return fail_memory(error);
    TRY(backend->ops->copy(backend, panel_slots, large->shape.panels.panel_slots, bytes, error));
    store->count = form_panels(panel_slots, trees, store->list, panel_of);
    place_trees(store, panel_slots, trees, panel_of);
    TRY(backend->ops->copy(backend, large->shape.panels.panel_slots, panel_slots, bytes, error));
    return reserve_panels(large, job, error);
}

stx_status arrange_panels(LargeBackend *large, const Job *job, stx_error *error) {
    Arena arena = {0};
    stx_status status = arrange_in(large, job, &arena, error);
    arena_free(&arena);
    return status;
}

stx_status solve_panels(const LargeBackend *large, const Job *job, stx_error *error) {
    const CudaBackend *cuda = &large->cuda;
    const PanelStore *store = &large->store;
    const Panels *panels = &large->shape.panels;
    TRY(cuda_status(cuda->api->clear(cuda->base.device, panels->matrices,
                                     sizeof(double) * store->matrix_doubles, cuda->stream),
                    error));
    TRY(launch_large(large, job, (KernelCall){.kernel = KERNEL_PANELS}, error));
    for (const Panel *panel = store->list; panel < store->list + store->count; panel++) {
        PanelSolve solve = {panels->matrices + panel->matrix, panels->vectors + panel->vector,
                            panel->order, store->workspace, 0};
        TRY(cuda_status(cuda->api->libraries->solve_panel(cuda->base.device, store->solver, &solve),
                        error));
    }
    return STX_OK;
}

void close_panels(LargeBackend *large) {
    Backend *backend = &large->cuda.base;
    large->cuda.api->libraries->destroy_solver(backend->device, large->store.solver);
    backend->ops->release(backend, large->store.memory);
    free(large->store.list);
}
