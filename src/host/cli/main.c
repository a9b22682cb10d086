/* This is the entry point of the `stiction` program, which simulates through the public API. */
#include <hdf5.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "host/cli/commands.h"
#include "host/cli/scenes.h"

typedef struct CommandEntry {
    const char *name, *operand;
    Command command;
    Exit (*run)(const Arguments *arguments, const stx_model *model);
    const char *help, *examples;
} CommandEntry;

static const CommandEntry COMMANDS[] = {
    {"info", " MODEL", INFO, info_command, "describe a model, and its dynamics at one state",
     "  stiction info quadruped\n"
     "  stiction info robot.urdf --floating-base --json\n"},
    {"run", " MODEL", RUN, run_command, "step a batch of worlds",
     "  stiction run quadruped --worlds 4096 --keyframe stand --ctrl-noise 0.2\n"
     "  stiction run robot.xml --input controls.h5 --out run.h5 --every 10 --record sensordata\n"
     "  stiction run robot.urdf --floating-base --floor --actuators position\n"},
    {"compare", " MODEL", COMPARE, compare_command,
     "check one backend against another, step by step",
     "  stiction compare quadruped --backend cuda --against cpu --ctrl-noise 0.2\n"
     "  stiction compare robot.xml --against-solver canal --steps 200\n"},
    {"solve", " PROBLEM", SOLVE, solve_command, "solve a contact problem from an FCLIB file",
     "  stiction solve stack.hdf5 --out impulses.txt\n"
     "  stiction solve stack.hdf5 --solver canal --time-limit 10 --history canal.csv\n"},
    {"devices", "", DEVICES, devices_command, "list what this machine can run on",
     "  stiction devices --json\n"},
};

static void print_commands(FILE *stream) {
    fputs("usage: stiction COMMAND [MODEL | PROBLEM] [options]\n\n", stream);
    for (int i = 0; i < LENGTH(COMMANDS); i++)
        fprintf(stream, "  %-9s %s\n", COMMANDS[i].name, COMMANDS[i].help);
    fputs("\nMODEL is an MJCF or URDF file, or a bundled scene:", stream);
    print_scenes(stream);
    fputs("\n'stiction COMMAND --help' lists a command's options, and 'stiction --version' the "
          "version.\n"
          "\nexample:\n  stiction run quadruped --worlds 4096 --keyframe stand --out run.h5 "
          "--every 10\n",
          stream);
}

static Exit run_entry(const CommandEntry *entry, char **words) {
    Arguments arguments;
    CHECK(parse_arguments(entry->command, entry->name, words, &arguments));
    if (arguments.help) {
        printf("usage: stiction %s%s [options]\n%s\n\n", entry->name, entry->operand, entry->help);
        print_options(entry->command);
        printf("\nexamples:\n%s", entry->examples);
        return EXIT_DONE;
    }
    stx_model *model = NULL;
    if (arguments.model)
        CHECK(load_model(&arguments, &model));
    Exit status = entry->run(&arguments, model);
    stx_model_free(model);
    return status;
}

static Exit dispatch(char **words) {
    if (*words && (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)) {
        print_commands(stdout);
        return EXIT_DONE;
    }
    if (*words && strcmp(*words, "--version") == 0) {
        printf("stiction %s\n", stx_version());
        return EXIT_DONE;
    }
    for (int i = 0; *words && i < LENGTH(COMMANDS); i++)
        if (strcmp(*words, COMMANDS[i].name) == 0)
            return run_entry(&COMMANDS[i], words + 1);
    if (!*words) {
        print_commands(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(*words, "view") == 0)
        return fail_with(EXIT_USAGE,
                         "the viewer is in the Python package: python -m stiction view");
    stx_error error;
    set_failure(&error, STX_ERROR_ARGUMENT, (Source){NULL, 0}, "unknown command '%s'", *words);
    for (KnownNames known = make_known_names(&error, *words); known.listed < LENGTH(COMMANDS);)
        add_known_name(&known, COMMANDS[known.listed].name);
    return fail_with(EXIT_USAGE, "%s", error.message);
}

static void *allocate_json(size_t size) {
    return allocate(size, 1);
}

int main(int count, char **words) {
    /* The program closes every file itself, because HDF5's clean-up at exit can crash on a file
     * that it failed to write. */
    H5dont_atexit();
    /* A write beyond the limit on file sizes then fails like one to a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    cJSON_InitHooks(&(cJSON_Hooks){allocate_json, free});
    Exit status = count > 0 ? dispatch(words + 1) : EXIT_USAGE;
    if (fflush(stdout) != 0 || ferror(stdout))
        status = fail_with(EXIT_FAILED, "cannot write to standard output");
    return (int)status;
}
