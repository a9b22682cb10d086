/* `stiction run` steps a batch of worlds, and prints a summary. */
#include "host/cli/commands.h"
#include "host/cli/rollout.h"

static Exit run(Rollout *rollout, const Arguments *arguments, const stx_model *model,
                cJSON *summary) {
    CHECK(rollout_open(rollout, arguments, model));
    CHECK(rollout_play(rollout, rollout_step, NULL));
    return rollout_summarize(rollout, summary);
}

Exit run_command(const Arguments *arguments, const stx_model *model) {
    Rollout rollout;
    cJSON *summary = cJSON_CreateObject();
    Exit status = run(&rollout, arguments, model, summary);
    if (status == EXIT_DONE || status == EXIT_WORLD_FAILED)
        print_result(summary, arguments->json);
    cJSON_Delete(summary);
    rollout_close(&rollout);
    return status;
}
