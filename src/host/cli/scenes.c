/* A model's name without a slash or a dot is tried as a bundled scene, and then as a file. */
#include "host/cli/scenes.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns the path of a bundled scene, which the caller frees. The scenes are beside the program in
 * a build tree, and under its prefix once installed. */
static char *scene_path(const char *name) {
    char program[PATH_MAX] = "";
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    char *slash = length > 0 ? strrchr(program, '/') : NULL;
    if (slash)
        slash[1] = '\0';
    char *beside = format_text("%sscenes", program);
    char *path = format_text("%s%s/%s.xml", program,
                             access(beside, F_OK) == 0 ? "scenes" : STX_INSTALLED_SCENES, name);
    free(beside);
    return path;
}

/* Returns the names of the bundled scenes, separated by spaces. The caller frees the string. */
static char *list_scenes(void) {
    char *pattern = scene_path("*"), *names = format_text("%s", "");
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *slash = strrchr(found.gl_pathv[i], '/');
        const char *name = slash ? slash + 1 : found.gl_pathv[i];
        char *longer = format_text("%s%s%.*s", names, i ? " " : "", (int)strcspn(name, "."), name);
        free(names);
        names = longer;
    }
    globfree(&found);
    free(pattern);
    return names;
}

void print_scenes(FILE *stream) {
    char *names = list_scenes();
    fprintf(stream, " %s", names);
    free(names);
}

static void refuse_unknown(const char *name) {
    stx_error error;
    set_failure(&error, STX_ERROR_FILE, (Source){name, 0},
                "there is no such file or bundled scene");
    KnownNames known = make_known_names(&error, name);
    char *names = list_scenes();
    add_known_words(&known, names);
    free(names);
    print_message("%s", error.message);
}

static Exit load_file(const char *path, const Arguments *arguments, stx_model **model) {
    stx_load_options options = arguments->load;
    options.floating_base = arguments->floating_base;
    options.floor = arguments->floor;
    options.skip_unsupported = arguments->skip_unsupported;
    CHECK_STX(stx_model_load(path, &options, model, &error));
    for (int i = 0; stx_model_note(*model, STX_NOTE_WARNING, i); i++)
        print_message("warning: %s", stx_model_note(*model, STX_NOTE_WARNING, i));
    return EXIT_DONE;
}

Exit load_model(const Arguments *arguments, stx_model **model) {
    const char *name = arguments->model;
    if (strpbrk(name, "/."))
        return load_file(name, arguments, model);
    char *bundled = scene_path(name);
    Exit status = EXIT_FAILED;
    if (access(bundled, F_OK) == 0) {
        status = load_file(bundled, arguments, model);
    } else if (access(name, F_OK) == 0) {
        status = load_file(name, arguments, model);
    } else {
        refuse_unknown(name);
    }
    free(bundled);
    return status;
}

Exit find_keyframe(const Arguments *arguments, const stx_model *model, int *keyframe) {
    *keyframe = STX_NO_KEYFRAME;
    if (arguments->keyframe)
        CHECK_STX(stx_model_find(model, STX_KEYFRAME, arguments->keyframe, keyframe, &error));
    return EXIT_DONE;
}

const void *model_data(const stx_model *model, const char *name) {
    stx_array array = {0};
    stx_model_array(model, name, &array, NULL);
    return array.data;
}
