/* Makes a thousand quadrupeds crouch, each by its own amount, and prints two of their heights. */
#include <stdio.h>
#include <stiction/stiction.h>

enum { WORLDS = 1000, NQ = 19, NU = 12 };
static double ctrl[WORLDS][NU], qpos[WORLDS][NQ];

int main(int argc, char **argv) {
    for (int world = 0; world < WORLDS; world++)
        for (int joint = 0; joint < NU; joint++) /* Each leg has a roll, a pitch and a knee. */
            ctrl[world][joint] = (0.75 + 0.4 * world / WORLDS) * (double[]){0, 1, -2}[joint % 3];

    stx_model *model = NULL;
    stx_batch *batch = NULL;
    stx_error error;
    stx_batch_options options = stx_batch_defaults();
    options.worlds = WORLDS;
    int failed =
        stx_model_load(argc > 1 ? argv[1] : "scenes/quadruped.xml", NULL, &model, &error) ||
        stx_batch_create(model, &options, &batch, &error) ||
        stx_batch_reset(batch, NULL, 0, &error) ||
        stx_batch_write(batch, "ctrl", STX_FLOAT64, ctrl, (size_t)WORLDS * NU, &error) ||
        stx_batch_step(batch, 100, &error) ||
        stx_batch_read(batch, "qpos", STX_FLOAT64, qpos, (size_t)WORLDS * NQ, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("heights from %.2f to %.2f m\n", qpos[0][2], qpos[WORLDS - 1][2]);
    stx_batch_free(batch);
    stx_model_free(model);
    return failed;
}
