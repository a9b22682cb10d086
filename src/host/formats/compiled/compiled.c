/* Reads a compiled model's options, keyframes and custom entries, and runs the other passes. */
#include "host/formats/compiled/compiled.h"

#include <stdio.h>
#include <string.h>

#include "host/formats/compiled/passes.h"
#include "host/formats/mjcf/bodies.h"
#include "host/formats/mjcf/sections.h"
#include "host/support/dense.h"

/* Each flag's place in this list is its bit in disableflags. */
static const char FLAGS[] = "constraint equality frictionloss limit contact spring damper gravity "
                            "clampctrl warmstart filterparent actuation refsafe sensor";

static void convert_options(const Compiled *c) {
    stx_model *model = c->r->model;
    model->timestep = number_at(c, "opt.timestep", 0);
    if (!is_timestep(model->timestep))
        COMPILED_FAIL(c, "timestep must be " TIMESTEP_RANGE);
    model->integrator = (Integrator)index_at(c, "opt.integrator", 0, 0, INTEGRATOR_DISCRETE + 1);
    model->has_elliptic_cone = index_at(c, "opt.cone", 0, 0, 2);
    model->mixes_in_series = optional_at(c, "opt.solmix", 0) != 0;
    model->impratio = nonnegative_at(c, "opt.impratio", 0);
    model->gravity = vec3_at(c, "opt.gravity", 0);
    model->wind = vec3_at(c, "opt.wind", 0);
    model->magnetic_field = vec3_at(c, "opt.magnetic", 0);
    model->density = nonnegative_at(c, "opt.density", 0);
    model->viscosity = nonnegative_at(c, "opt.viscosity", 0);
    int flags = integer_at(c, "opt.disableflags", 0);
#define X(name) model->disabled.name = flags >> word_index(FLAGS, #name) & 1;
    MODEL_SWITCHES(X)
#undef X
}

/* A row has another width here if an actuator was skipped, and is then left at its default. */
static void convert_key_row(const Compiled *c, const char *field, int key, int width, double *row) {
    if (field_length(c, field) == (int64_t)width * field_length(c, "key_time"))
        read_field_row(c, field, key, width, row);
    else
        COMPILED_UNSUPPORTED(c, "%s with rows of other than %d numbers", field, width);
}

static void convert_keyframes(const Compiled *c) {
    stx_model *model = c->r->model;
    FOR_ROWS(key, c, "key_time") {
        add_object(c, STX_KEYFRAME,
                   &(ModelKey){label_at(c, "name_keyadr", key), number_at(c, "key_time", key)});
    }
    if (reader_ok(c->r))
        reader_record(c->r, model_allocate_states(model, c->r->error));
    if (!reader_ok(c->r))
        return;
    read_field_row(c, "qpos0", 0, model->nq, model->qpos0);
    model_normalize_keyframe(model, -1);
    FOR_ROWS(key, c, "key_time") {
#define X(name, width)                                                                             \
    convert_key_row(c, "key_" #name, key, width, ROW(model->key_##name, key, width));
        STATE_PARTS(X)
#undef X
        model_normalize_keyframe(model, key);
    }
}

static XmlNode *add_element(const Compiled *c, XmlNode *parent, const char *tag, const char *name,
                            const char *data) {
    const char *attributes[] = {"name", name, "data", data, NULL};
    XmlNode node = {.tag = tag, .text = "", .source = c->r->model->source};
    node.attributes = (const char **)arena_copy(c->r->scratch, (const void *)attributes,
                                                LENGTH(attributes), sizeof *attributes);
    XmlNode *added =
        node.attributes && data ? arena_copy(c->r->scratch, &node, 1, sizeof node) : NULL;
    xml_append(parent, added);
    return added;
}

/* No entry of ours has this many numbers, so the rest of a longer one can be left out. */
enum { MAX_CUSTOM_NUMBERS = 8 };

/* Returns the custom entries as a document, so that the MJCF reader can give them their meaning. */
static XmlNode *custom_document(const Compiled *c) {
    XmlNode *root = add_element(c, NULL, "mujoco", "", ""),
            *custom = add_element(c, root, "custom", "", "");
    FOR_ROWS(i, c, "numeric_adr") {
        const char *name = label_at(c, "name_numericadr", i).name, *data = "";
        int64_t first = integer_at(c, "numeric_adr", i);
        int count = strstr(name, "stiction/") == name ? integer_at(c, "numeric_size", i) : 0;
        for (int k = 0; data && k < count && k < MAX_CUSTOM_NUMBERS; k++)
            data = arena_format(c->r->scratch, "%s %.17g", data,
                                number_at(c, "numeric_data", first + k));
        add_element(c, custom, "numeric", name, data);
    }
    FOR_ROWS(i, c, "text_adr") {
        add_element(c, custom, "text", label_at(c, "name_textadr", i).name,
                    text_at(c, "text_data", integer_at(c, "text_adr", i)));
    }
    return reader_allocated(c->r, root) ? root : NULL;
}

void compiled_read(Reader *r, const stx_named_array *arrays, size_t count) {
    static void (*const PASSES[])(const Compiled *) = {
        convert_options,   refuse_unsupported_fields, convert_bodies,     convert_geoms,
        convert_sites,     convert_cameras,           convert_appearance, convert_contacts,
        convert_tendons,   convert_equalities,        convert_actuators,  convert_sensors,
        convert_keyframes, warn_of_unknown_fields};
    /* The length of each of these fields is the number of objects of its kind. */
    static const char *const COUNTED[] = {
        [STX_BODY] = "body_parentid", [STX_JOINT] = "jnt_type",
        [STX_GEOM] = "geom_type",     [STX_ACTUATOR] = "actuator_trntype",
        [STX_KEYFRAME] = "key_time",  [STX_SITE] = "site_type",
        [STX_TENDON] = "tendon_adr",  [STX_SENSOR] = "sensor_type",
        [STX_EQUALITY] = "eq_type",   [STX_PAIR] = "pair_dim",
        [STX_CAMERA] = "cam_mode",    [STX_MESH] = "mesh_vertadr"};
    Compiled c = index_fields(r, arrays, count);
    XmlNode *custom = reader_ok(r) ? custom_document(&c) : NULL;
    if (!custom)
        return;
    ModelCounts capacity = {.excludes = field_length(&c, "exclude_signature"),
                            .wraps = field_length(&c, "wrap_type"),
                            .height_fields = field_length(&c, "hfield_adr"),
                            .chambers = field_length(&c, "numeric_adr")};
    for (int kind = 0; kind < LENGTH(COUNTED); kind++) {
        capacity.objects[kind] = field_length(&c, COUNTED[kind]);
        if (name_find(&c.by_name, COUNTED[kind]) < 0)
            COMPILED_FAIL(&c, "the field %s is missing", COUNTED[kind]);
        if (capacity.objects[kind] > MAX_XML_ELEMENTS)
            COMPILED_FAIL(&c, "%s passes the limit of %d objects", COUNTED[kind], MAX_XML_ELEMENTS);
    }
    if (!reader_ok(r))
        return;
    capacity.objects[STX_LIGHT] = count_drawn(&c, "light_bodyid");
    capacity.objects[STX_MATERIAL] = count_drawn(&c, "mat_emission");
    capacity.objects[STX_TEXTURE] = count_drawn(&c, "tex_type");
    /* A mesh may be loaded both with an SDF and without. */
    capacity.objects[STX_MESH] += capacity.objects[STX_MESH] + list_analytic_sdfs(r, custom);
    reader_record(r, model_reserve(r->model, &capacity, r->error));
    for (int pass = 0; pass < LENGTH(PASSES) && reader_ok(r); pass++)
        PASSES[pass](&c);
    if (reader_ok(r))
        read_custom(r, custom);
}
