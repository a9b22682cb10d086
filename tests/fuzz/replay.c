/* Replaces libFuzzer in an ordinary build, and gives each named file to the target. */
#include <stdio.h>

#include "fuzz/harness.h"

int main(int count, char **paths) {
    static uint8_t bytes[1 << 20];
    require(count > 1, "there are cases", paths[0]);
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        if (!file) {
            perror(paths[i]);
            return 1;
        }
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        fprintf(stderr, "%s\n", paths[i]);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return 0;
}
