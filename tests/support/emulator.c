/* Criterion starts each test by executing its own program again. A kernel cannot execute a program
 * for another architecture, so this replacement hands it to the emulator. */
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64 };

extern char **environ; /* NOLINT(readability-redundant-declaration): POSIX leaves it to us. */

__attribute__((visibility("default"))) int execve(const char *path, char *const argv[],
                                                  char *const envp[]) {
    char *command[MAX_ARGUMENTS] = {"qemu-aarch64", "-0", argv[0], realpath(path, NULL)};
    for (int i = 1, count = 4; argv[i] && count < MAX_ARGUMENTS - 1; i++)
        command[count++] = argv[i];
    environ = (char **)envp;
    return execvp(command[0], command);
}
