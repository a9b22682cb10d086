/* Describes this machine's CPU, and finds the instruction sets that it can run. */
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host/backends/cpu_backend.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Returns the named instruction set, or the widest available for "auto". The name is NULL if there
 * is none. */
static SimdChoice find_simd(const char *wanted, bool single) {
#define X(name, supported)                                                                         \
    if ((strcmp(wanted, "auto") == 0 || strcmp(wanted, #name) == 0) && (supported) &&              \
        &name##_single_kernels)                                                                    \
        return (SimdChoice){#name, single ? &name##_single_kernels : &name##_double_kernels};
    CPU_TARGETS(X)
#undef X
    return (SimdChoice){NULL, NULL};
}

stx_status choose_simd(const char *wanted, bool single, int worlds_per_thread, SimdChoice *choice,
                       stx_error *error) {
    *choice = find_simd(wanted, single);
    if (!choice->name)
        return fail(error, STX_ERROR_UNSUPPORTED, "this CPU, or this build, has no %s", wanted);
    /* The narrower sets give the same bits, and are faster where lanes would be empty. */
    const char *const narrower[] = {"avx2", "scalar"};
    for (int i = 0; strcmp(wanted, "auto") == 0 && i < LENGTH(narrower); i++) {
        SimdChoice other = find_simd(narrower[i], single);
        if (other.name && worlds_per_thread <= other.kernels->lanes)
            *choice = other;
    }
    return STX_OK;
}

static void name_processor(char *name, size_t size) {
    snprintf(name, size, "CPU");
#ifdef __x86_64__
    unsigned words[13] = {0};
    for (size_t leaf = 0; leaf < 3; leaf++)
        __get_cpuid(0x80000002 + (unsigned)leaf, words + 4 * leaf, words + 4 * leaf + 1,
                    words + 4 * leaf + 2, words + 4 * leaf + 3);
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    int length = (int)strlen(brand);
    while (length && brand[length - 1] == ' ')
        length--;
    if (length)
        snprintf(name, size, "%.*s", length, brand);
#endif
}

void describe_host(stx_device *description) {
    name_processor(description->name, sizeof description->name);
    snprintf(description->architecture, sizeof description->architecture, "%s",
             find_simd("auto", true).name);
    description->processors = omp_get_max_threads();
    description->memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}
