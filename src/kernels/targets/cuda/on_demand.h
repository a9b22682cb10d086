/* NVIDIA's solvers weigh hundreds of megabytes, so each is loaded only when a batch needs it. */
#pragma once

#include <dlfcn.h>

#define QUOTED(text) #text
#define LIBRARY_FILE(name, major) "lib" name ".so." QUOTED(major)

/* False if it, or the library, is not there. */
template <typename Function>
bool find_function(void *library, const char *name, Function *function) {
    *function = library ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
    return *function != nullptr;
}
