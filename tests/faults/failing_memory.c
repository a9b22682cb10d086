#include "faults/failing_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "host/backends/cuda_library.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
#ifdef STX_SANITIZE
#define REAL(function) __interceptor_##function
#else
#define REAL(function) __libc_##function
#endif
#define VISIBLE __attribute__((visibility("default")))

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *memory, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
void REAL(free)(void *memory);

enum { MAX_LIVE = 1 << 16 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool watches_host, watches_device;
static long asked, failing_one;
static _Atomic long live_count;
static void *live[MAX_LIVE];

void watch_allocations(long failing, bool of_device) {
    asked = 0;
    failing_one = failing;
    watches_host = !of_device;
    watches_device = of_device;
}

long stop_watching(void) {
    watches_host = watches_device = false;
    return asked;
}

long count_leaks(void) {
    long leaks = live_count;
    live_count = 0;
    if (leaks)
        memset((void *)live, 0, sizeof live);
    return leaks;
}

static bool is_watched(const void *caller) {
    static const char *const FILES[] = {"stiction", "libexpat", "libqhull",
                                        "libpng",   "libz.",    "libcxsparse",
                                        "libklu",   "libamd",   "libsuitesparse"};
    Dl_info found = {0};
    if (!watches_host || !dladdr(caller, &found))
        return false;
    const char *slash = strrchr(found.dli_fname, '/');
    for (int i = 0; i < LENGTH(FILES); i++)
        if (strstr(slash ? slash : found.dli_fname, FILES[i]))
            return true;
    return false;
}

static bool must_fail(void) {
    pthread_mutex_lock(&turn);
    bool fails = ++asked == failing_one;
    pthread_mutex_unlock(&turn);
    errno = fails ? ENOMEM : errno;
    return fails;
}

static void *remember(void *memory) {
    pthread_mutex_lock(&turn);
    if (live_count == MAX_LIVE)
        abort();
    if (memory)
        live[live_count++] = memory;
    pthread_mutex_unlock(&turn);
    return memory;
}

/* From the newest, which is most often the one. */
static void forget(const void *memory) {
    if (!live_count || !memory)
        return;
    pthread_mutex_lock(&turn);
    long place = live_count - 1;
    while (place >= 0 && live[place] != memory)
        place--;
    if (place >= 0)
        live[place] = live[--live_count];
    pthread_mutex_unlock(&turn);
}

#define WATCHED(call)                                                                              \
    (!is_watched(__builtin_return_address(0)) ? (call) : must_fail() ? NULL : remember(call))

VISIBLE void *malloc(size_t size) {
    return WATCHED(REAL(malloc)(size));
}

VISIBLE void *calloc(size_t count, size_t size) {
    return WATCHED(REAL(calloc)(count, size));
}

VISIBLE void *aligned_alloc(size_t alignment, size_t size) {
    return WATCHED(REAL(memalign)(alignment, size));
}

static void *move(void *memory, size_t size) {
    forget(memory);
    return REAL(realloc)(memory, size);
}

VISIBLE void *realloc(void *memory, size_t size) {
    return WATCHED(move(memory, size));
}

VISIBLE void free(void *memory) {
    forget(memory);
    REAL(free)(memory);
}

static const CudaApi *real_api;

static CudaFault allocate_on_device(int device, size_t bytes, bool pinned, void **memory) {
    if (watches_device && must_fail())
        return "out of memory";
    CudaFault fault = real_api->allocate(device, bytes, pinned, memory);
    if (!fault && (watches_device || watches_host))
        remember(*memory);
    return fault;
}

static void release_on_device(int device, bool pinned, void *memory) {
    forget(memory);
    real_api->release(device, pinned, memory);
}

/* The linker sends the library's calls of cuda_load_device() here. */
/* NOLINTBEGIN(misc-use-internal-linkage) */
stx_status __real_cuda_load_device(int device, const CudaApi **api, stx_device *description,
                                   CudaLimits *limits, stx_error *error);
stx_status __wrap_cuda_load_device(int device, const CudaApi **api, stx_device *description,
                                   CudaLimits *limits, stx_error *error);
/* NOLINTEND(misc-use-internal-linkage) */

stx_status __wrap_cuda_load_device(int device, const CudaApi **api, stx_device *description,
                                   CudaLimits *limits, stx_error *error) {
    static CudaApi watched;
    TRY(__real_cuda_load_device(device, &real_api, description, limits, error));
    watched = *real_api;
    watched.allocate = allocate_on_device;
    watched.release = release_on_device;
    *api = &watched;
    return STX_OK;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
