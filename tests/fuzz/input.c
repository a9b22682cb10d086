/* Fuzzes the files that `stiction run` reads. The outline is that of a snapshot if it starts with
 * an attribute, and that of an input file if not. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/harness.h"
#include "fuzz/outline.h"
#include "host/cli/commands.h"

static const char MODEL[] =
    "<mujoco><worldbody><geom type='plane' size='0 0 1'/><body mocap='true'/>"
    "<body pos='0 0 .1'><freejoint/><geom name='a' size='.1'/><site/>"
    "<body><joint name='j' range='-9 9' frictionloss='.1'/>"
    "<geom name='b' type='box' size='.2 .05 .1'/></body></body></worldbody>"
    "<actuator><position joint='j' timeconst='.1' forcerange='-1 1'/></actuator></mujoco>";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static stx_model *model;
    require(model || stx_model_from_string(MODEL, NULL, &model, NULL) == STX_OK, "it loads", MODEL);
    bool is_snapshot = size && *data == '@';
    char *outline = format_text("%.*s\n@model_hash text : %016" PRIx64, (int)size,
                                size ? (const char *)data : "", stx_model_hash(model));
    char *words[] = {"model.xml",
                     is_snapshot ? "--resume" : "--input",
                     (char *)write_outline((const uint8_t *)outline, strlen(outline)),
                     "--backend=cpu",
                     "--threads=1",
                     "--steps=3",
                     "--iterations=6",
                     size % 4 ? NULL : "--worlds=2",
                     size % 8 ? NULL : "--first-world=1",
                     NULL};
    free(outline);
    Arguments arguments;
    require(parse_arguments(RUN, "run", words, &arguments) == EXIT_DONE, "it parses", words[1]);
    require(run_command(&arguments, model) != EXIT_USAGE, "a bad file is not a usage error",
            words[1]);
    return 0;
}
