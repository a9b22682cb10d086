/* Reads <compiler> and <option>. */
#include <string.h>

#include "host/formats/mjcf/sections.h"

/* MuJoCo can disable this many groups of actuators. */
enum { ACTUATOR_GROUPS = 31 };

/* Only the outermost document says how the lengths of muscles are found. */
static void read_length_search(Reader *r, const XmlNode *node) {
    Document *document = document_of(node);
    LengthSearch unused, *search = document->outer ? &unused : &r->model->length_search;
    read_bool(r, node, "useexisting", &document->compiler.keeps_length_ranges);
    read_bool(r, node, "uselimit", &document->compiler.limits_are_length_ranges);
    read_nonnegative(r, node, "accel", &search->acceleration);
    read_nonnegative(r, node, "maxforce", &search->max_force);
    read_nonnegative(r, node, "timeconst", &search->time_constant);
    read_nonnegative(r, node, "timestep", &search->timestep);
    read_nonnegative(r, node, "inttotal", &search->duration);
    read_nonnegative(r, node, "interval", &search->interval);
    read_nonnegative(r, node, "tolrange", &search->tolerance);
}

static void read_compiler(Reader *r, const XmlNode *node) {
    Compiler *c = &document_of(node)->compiler;
    c->angle_unit =
        read_choice(r, node, "angle", "radian degree", c->angle_unit != 1) ? PI / 180 : 1;
    read_choice(r, node, "coordinate", "local", 0);
    const char *sequence = xml_attribute(node, "eulerseq");
    if (sequence && (strlen(sequence) != 3 || strspn(sequence, "xyzXYZ") != 3))
        reader_fail(r, node->source, "eulerseq must be three of the letters x, y, z, X, Y and Z");
    else if (sequence)
        memcpy(c->euler_sequence, sequence, sizeof c->euler_sequence);
    keep_text(node, "assetdir", &c->mesh_folder);
    keep_text(node, "assetdir", &c->texture_folder);
    keep_text(node, "meshdir", &c->mesh_folder);
    keep_text(node, "texturedir", &c->texture_folder);
    read_bool(r, node, "strippath", &c->strip_paths);
    read_bool(r, node, "autolimits", &c->automatic_limits);
    read_bool(r, node, "balanceinertia", &c->mass_bounds.balances);
    c->inertia_from_geoms = (Tristate)read_choice(r, node, "inertiafromgeom", "false true auto",
                                                  (int)c->inertia_from_geoms);
    read_numbers(r, node, "inertiagrouprange", c->inertia_groups, 2, 2);
    read_nonnegative(r, node, "boundmass", &c->mass_bounds.min_mass);
    read_nonnegative(r, node, "boundinertia", &c->mass_bounds.min_inertia);
    read_number(r, node, "settotalmass", &c->total_mass);
    read_bool(r, node, "fusestatic", &c->fuses_static);
    read_bool(r, node, "discardvisual", &c->discards_visual);
    c->merges_options =
        read_choice(r, node, "conflict", "warning merge error", c->merges_options) == 1;
    FOR_CHILDREN(child, node) {
        read_length_search(r, child);
    }
}

static void read_switch(Reader *r, const XmlNode *node, const char *name, bool *disabled) {
    *disabled = read_choice(r, node, name, "enable disable", *disabled);
}

static void read_flags(Reader *r, const XmlNode *node) {
    Switches *disabled = &r->model->disabled;
    /* Older files have one flag for both springs and dampers. */
    read_switch(r, node, "passive", &disabled->spring);
    read_switch(r, node, "passive", &disabled->damper);
    r->may_sleep = read_choice(r, node, "sleep", "disable enable", r->may_sleep);
#define X(name) read_switch(r, node, #name, &disabled->name);
    MODEL_SWITCHES(X)
#undef X
}

static void read_option(Reader *r, const XmlNode *node) {
    if (read_number(r, node, "timestep", &r->model->timestep) && !is_timestep(r->model->timestep))
        reader_fail(r, node->source, "timestep must be " TIMESTEP_RANGE);
    r->model->integrator =
        (Integrator)read_choice(r, node, "integrator", "Euler RK4 implicit implicitfast discrete",
                                (int)r->model->integrator);
    r->model->has_elliptic_cone =
        read_choice(r, node, "cone", "pyramidal elliptic", r->model->has_elliptic_cone);
    r->model->mixes_in_series =
        read_choice(r, node, "solmix", "average series", r->model->mixes_in_series);
    read_nonnegative(r, node, "impratio", &r->model->impratio);
    read_vec3(r, node, "gravity", &r->model->gravity);
    read_vec3(r, node, "wind", &r->model->wind);
    read_nonnegative(r, node, "density", &r->model->density);
    read_nonnegative(r, node, "viscosity", &r->model->viscosity);
    read_vec3(r, node, "magnetic", &r->model->magnetic_field);
    double groups[ACTUATOR_GROUPS];
    int count = read_numbers(r, node, "actuatorgroupdisable", groups, 1, ACTUATOR_GROUPS);
    for (int i = 0; i < count; i++) {
        if (groups[i] >= 0 && groups[i] < ACTUATOR_GROUPS)
            document_of(node)->compiler.disabled_actuator_groups |= 1U << (int)groups[i];
        else
            reader_fail(r, node->source, "actuatorgroupdisable takes groups from 0 to 30");
    }
    FOR_CHILDREN(flags, node) {
        read_flags(r, flags);
    }
}

void read_compilers(Reader *r, XmlNode *root) {
    document_of(root)->compiler = (Compiler){.angle_unit = PI / 180,
                                             .euler_sequence = "xyz",
                                             .automatic_limits = true,
                                             .keeps_length_ranges = true,
                                             .inertia_from_geoms = IS_AUTO,
                                             .inertia_groups = {0, 5}};
    FOR_TAGGED(node, root, "compiler") {
        read_compiler(r, node);
    }
}

void read_options(Reader *r, XmlNode *root) {
    r->fuses_static = compiler_of(root)->fuses_static;
    r->discards_visual = compiler_of(root)->discards_visual;
    FOR_TAGGED(node, root, "option") {
        read_option(r, node);
    }
}
