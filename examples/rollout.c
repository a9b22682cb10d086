/* Makes a thousand quadrupeds crouch, each by its own amount, and prints two of their heights. */
#include <stdio.h>
#include <stiction/stiction.h>

enum { WORLDS = 1000, NQ = 19, NU = 12 };

static stx_status crouch(stx_batch *batch, stx_error *error) {
    static float ctrl[WORLDS][NU], qpos[WORLDS][NQ];
    for (int world = 0; world < WORLDS; world++) {
        for (int leg = 0; leg < 4; leg++) {
            float bend = 0.75F + 0.4F * (float)world / WORLDS;
            ctrl[world][3 * leg + 1] = bend;
            ctrl[world][3 * leg + 2] = -2 * bend;
        }
    }
    if (stx_batch_reset(batch, NULL, 0, error) ||
        stx_batch_write(batch, "ctrl", STX_FLOAT32, ctrl, (size_t)WORLDS * NU, error) ||
        stx_batch_step(batch, 100, error) ||
        stx_batch_read(batch, "qpos", STX_FLOAT32, qpos, (size_t)WORLDS * NQ, error))
        return error->status;
    printf("heights from %.2f to %.2f m\n", qpos[0][2], qpos[WORLDS - 1][2]);
    return STX_OK;
}

int main(void) {
    stx_model *model = NULL;
    stx_batch *batch = NULL;
    stx_error error;
    stx_batch_options options = stx_batch_defaults();
    options.worlds = WORLDS;
    int failed = stx_model_load("scenes/quadruped.xml", NULL, &model, &error) ||
                 stx_batch_create(model, &options, &batch, &error) || crouch(batch, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    stx_batch_free(batch);
    stx_model_free(model);
    return failed;
}
