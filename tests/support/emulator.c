/* Criterion starts each test by executing its own program again. A kernel cannot execute a program
 * for another architecture, so this replacement hands it to the emulator. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64 };

__attribute__((visibility("default"))) int execve(const char *path, char *const arguments[],
                                                  char *const environment[]) {
    char *command[MAX_ARGUMENTS] = {STX_EMULATOR, "-L", STX_SYSROOT, "-0", arguments[0]};
    int count = 5;
    command[count++] = realpath(path, NULL);
    for (int i = 1; arguments[i] && count < MAX_ARGUMENTS - 1; i++)
        command[count++] = arguments[i];
    return (int)syscall(SYS_execve, command[0], command, environment);
}
