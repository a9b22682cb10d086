/* Replaces the C library's allocator, and wraps the GPU's, to track allocations and make them
 * fail. */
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

enum { MAX_LIVE = 1 << 16 }; /* tracked allocations at one time */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool tracks_host, tracks_device;
static long requested, failing_one;
static _Atomic long live_count;
static void *live[MAX_LIVE];

void track_allocations(long failing, bool of_device) {
    requested = 0;
    failing_one = failing;
    tracks_host = !of_device;
    tracks_device = of_device;
}

long stop_tracking(void) {
    tracks_host = tracks_device = false;
    return requested;
}

long count_leaks(void) {
    long leaks = live_count;
    live_count = 0;
    if (leaks)
        memset((void *)live, 0, sizeof live);
    return leaks;
}

static bool is_tracked(const void *caller) {
    static const char *const FILES[] = {"stiction", "libexpat", "libqhull",
                                        "libpng",   "libz.",    "libcxsparse",
                                        "libklu",   "libamd",   "libsuitesparse"};
    Dl_info found = {0};
    if (!tracks_host || !dladdr(caller, &found))
        return false;
    const char *slash = strrchr(found.dli_fname, '/');
    for (int i = 0; i < LENGTH(FILES); i++)
        if (strstr(slash ? slash : found.dli_fname, FILES[i]))
            return true;
    return false;
}

static bool must_fail(void) {
    pthread_mutex_lock(&lock);
    bool fails = ++requested == failing_one;
    pthread_mutex_unlock(&lock);
    errno = fails ? ENOMEM : errno;
    return fails;
}

static void *remember(void *memory) {
    pthread_mutex_lock(&lock);
    if (live_count == MAX_LIVE)
        abort();
    if (memory)
        live[live_count++] = memory;
    pthread_mutex_unlock(&lock);
    return memory;
}

/* The search starts at the newest allocation, which is the most likely to be freed. */
static void forget(const void *memory) {
    if (!live_count || !memory)
        return;
    pthread_mutex_lock(&lock);
    long index = live_count - 1;
    while (index >= 0 && live[index] != memory)
        index--;
    if (index >= 0)
        live[index] = live[--live_count];
    pthread_mutex_unlock(&lock);
}

#define TRACKED(call)                                                                              \
    (!is_tracked(__builtin_return_address(0)) ? (call) : must_fail() ? NULL : remember(call))

VISIBLE void *malloc(size_t size) {
    return TRACKED(REAL(malloc)(size));
}

VISIBLE void *calloc(size_t count, size_t size) {
    return TRACKED(REAL(calloc)(count, size));
}

VISIBLE void *aligned_alloc(size_t alignment, size_t size) {
    return TRACKED(REAL(memalign)(alignment, size));
}

static void *move(void *memory, size_t size) {
    forget(memory);
    return REAL(realloc)(memory, size);
}

VISIBLE void *realloc(void *memory, size_t size) {
    return TRACKED(move(memory, size));
}

VISIBLE void free(void *memory) {
    forget(memory);
    REAL(free)(memory);
}

static const CudaApi *real_api;

static CudaFault allocate_on_device(int device, size_t bytes, bool pinned, void **memory) {
    if (tracks_device && must_fail())
        return "out of memory";
    CudaFault fault = real_api->allocate(device, bytes, pinned, memory);
    if (!fault && (tracks_device || tracks_host))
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
    static CudaApi tracked;
    TRY(__real_cuda_load_device(device, &real_api, description, limits, error));
    tracked = *real_api;
    tracked.allocate = allocate_on_device;
    tracked.release = release_on_device;
    *api = &tracked;
    return STX_OK;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
