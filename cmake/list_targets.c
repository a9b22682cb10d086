/* Prints the CPU targets that this machine can run, widest first, as a list for CMake. */
#include <stdio.h>

#include "kernels/targets/cpu/kernels.h"

int main(void) {
    const char *separator = "";
#define X(name, supported)                                                                         \
    if (supported) {                                                                               \
        printf("%s" #name, separator);                                                             \
        separator = ";";                                                                           \
    }
    CPU_TARGETS(X)
#undef X
    return 0;
}
