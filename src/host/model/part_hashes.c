/* Hashes the parts of a model that stx_model_hash() leaves out, so that a snapshot can say which of
 * them changed. Snapshots store these by name, so a part's inputs can never change. */
#include "host/model/hash.h"

#define ADD(hash, ...)                                                                             \
    add_numbers(hash, (const double[]){__VA_ARGS__}, LENGTH(((const double[]){__VA_ARGS__})))
#define VEC3(v) (v).x, (v).y, (v).z
#define QUAT(q) (q).w, VEC3((q).v)
#define BOUNDS(b) (b).limited, (b).range[0], (b).range[1]
#define FOR_OBJECTS(type, item, table, kind)                                                       \
    for (const type *item = model->table; item < model->table + model->count.objects[kind]; item++)

static void add_numbers(uint64_t *hash, const double *values, ptrdiff_t count) {
    for (ptrdiff_t k = 0; k < count; k++)
        *hash = add_word(*hash, word_of_number(values[k]));
}

static void add_softness(uint64_t *hash, const Softness *softness) {
    add_numbers(hash, softness->solref, LENGTH(softness->solref));
    add_numbers(hash, softness->solimp, LENGTH(softness->solimp));
}

static void add_options(uint64_t *hash, const stx_model *model) {
    ADD(hash, model->timestep, VEC3(model->gravity), VEC3(model->magnetic_field), model->integrator,
        model->has_elliptic_cone, model->impratio, model->mixes_in_series, model->iterations,
        model->tolerance);
    for (const char *letter = model->solver; letter && *letter; letter++)
        ADD(hash, *letter);
#define X(name) add_numbers(hash, &(double){model->disabled.name}, 1);
    MODEL_SWITCHES(X)
#undef X
}

static void add_actuators(uint64_t *hash, const stx_model *model) {
    FOR_OBJECTS(ModelActuator, a, actuators, STX_ACTUATOR) {
        add_numbers(hash, a->gear, LENGTH(a->gear));
        add_numbers(hash, a->law.gain, LENGTH(a->law.gain));
        add_numbers(hash, a->law.bias, LENGTH(a->law.bias));
        ADD(hash, a->law.gain_type, a->law.bias_type, a->law.rates[0], BOUNDS(a->ctrl[0]),
            BOUNDS(a->force), BOUNDS(a->activation), a->disabled, a->law.acts_early, a->rigid);
    }
}

static void add_shapes(uint64_t *hash, const stx_model *model) {
    FOR_OBJECTS(ModelGeom, g, geoms, STX_GEOM) {
        ADD(hash, VEC3(g->position), QUAT(g->rotation), VEC3(g->size));
    }
    FOR_OBJECTS(ModelSite, s, sites, STX_SITE) {
        ADD(hash, VEC3(s->position), QUAT(s->rotation), VEC3(s->size));
    }
    for (int i = 0; i < model->count.objects[STX_MESH]; i++)
        ADD(hash, model->meshes[i].inertial.mass, VEC3(model->meshes[i].inertial.moments));
    for (int i = 0; i < model->count.height_fields; i++) {
        const ModelHeightField *field = &model->height_fields[i];
        add_numbers(hash, field->size, LENGTH(field->size));
        add_numbers(hash, field->heights,
                    field->heights ? (ptrdiff_t)field->rows * field->columns : 0);
    }
}

static void add_contact_settings(uint64_t *hash, const stx_model *model) {
    ADD(hash, model->material.restitution, model->material.stiffness, model->material.damping);
    FOR_OBJECTS(ModelGeom, g, geoms, STX_GEOM) {
        ADD(hash, g->contype, g->conaffinity, g->priority, g->condim, g->margin,
            g->material.restitution, g->material.stiffness, g->material.damping);
        add_numbers(hash, g->friction, LENGTH(g->friction));
        add_softness(hash, &g->softness);
    }
    FOR_OBJECTS(ModelPair, pair, pairs, STX_PAIR) {
        ADD(hash, pair->condim, pair->margin);
        add_numbers(hash, pair->friction, LENGTH(pair->friction));
        add_softness(hash, &pair->softness);
    }
    for (int i = 0; i < model->count.excludes; i++)
        ADD(hash, model->excludes[i].body[0], model->excludes[i].body[1]);
}

static void add_bodies(uint64_t *hash, const stx_model *model) {
    FOR_OBJECTS(ModelBody, b, bodies, STX_BODY) {
        ADD(hash, VEC3(b->inertial.center), QUAT(b->inertial.axes), VEC3(b->inertial.moments),
            b->gravcomp);
    }
    for (const ModelFlex *f = model->flexes; f < model->flexes + model->count.flexes; f++) {
        const ShellMaterial *s = &f->shell;
        ADD(hash, f->young, f->poisson, f->damping, f->is_neo_hookean, f->self_collides);
        if (f->is_shell)
            ADD(hash, s->thickness, s->edge_damping, s->stretches, s->bends, s->is_inextensible);
    }
}

static void add_joints(uint64_t *hash, const stx_model *model) {
    FOR_OBJECTS(ModelJoint, j, joints, STX_JOINT) {
        ADD(hash, BOUNDS(j->limit), BOUNDS(j->force), j->margin, j->reference, j->spring_reference,
            j->stiffness, j->damping, j->armature, j->friction, VEC3(j->rod_stiffness));
        add_softness(hash, &j->softness);
    }
}

static void add_tendons(uint64_t *hash, const stx_model *model) {
    FOR_OBJECTS(ModelTendon, t, tendons, STX_TENDON) {
        ADD(hash, BOUNDS(t->limit), t->margin, t->stiffness, t->damping, t->friction,
            t->spring_length_range[0], t->spring_length_range[1]);
        add_softness(hash, &t->softness);
        for (int wrap = t->wraps.first; wrap < t->wraps.end; wrap++) {
            ADD(hash, model->wraps[wrap].target, model->wraps[wrap].gear);
        }
    }
}

static void add_equalities(uint64_t *hash, const stx_model *model) {
    FOR_OBJECTS(ModelEquality, e, equalities, STX_EQUALITY) {
        ADD(hash, e->target[0], e->target[1], e->active, e->torque_scale,
            VEC3(e->frame[0].position), VEC3(e->frame[1].position), VEC3(e->frame[0].rotation.x),
            VEC3(e->frame[0].rotation.y), VEC3(e->frame[1].rotation.x),
            VEC3(e->frame[1].rotation.y));
        add_numbers(hash, e->polynomial, LENGTH(e->polynomial));
        add_softness(hash, &e->softness);
    }
}

static void add_fluid(uint64_t *hash, const stx_model *model) {
    ADD(hash, model->density, model->viscosity, VEC3(model->wind));
    FOR_OBJECTS(ModelGeom, g, geoms, STX_GEOM) {
        add_numbers(hash, (const double *)g->fluid, g->fluid ? WORDS(FluidParams) : 0);
    }
}

static void add_surfaces(uint64_t *hash, const stx_model *model) {
    FOR_OBJECTS(ModelGeom, g, geoms, STX_GEOM) {
        ADD(hash, g->adhesion, g->gap);
        add_numbers(hash, (const double *)g->surface_motion,
                    g->surface_motion ? WORDS(SurfaceMotion) : 0);
    }
    FOR_OBJECTS(ModelPair, pair, pairs, STX_PAIR) {
        ADD(hash, pair->adhesion, pair->gap);
    }
}

static void add_paths_and_controllers(uint64_t *hash, const stx_model *model) {
    for (const ModelWrap *wrap = model->wraps; wrap < model->wraps + model->count.wraps; wrap++)
        ADD(hash, wrap->obstacle, wrap->side_site);
    FOR_OBJECTS(ModelActuator, a, actuators, STX_ACTUATOR) {
        ADD(hash, a->law.rates[1], a->law.rates[2], a->law.inputs, BOUNDS(a->ctrl[1]),
            BOUNDS(a->ctrl[2]), a->length_range[0], a->length_range[1]);
    }
}

const char *stx_model_part_hash(const stx_model *model, int index, uint64_t *hash) {
    static const struct {
        const char *name;
        void (*add)(uint64_t *hash, const stx_model *model);
    } PARTS[] = {{"options", add_options},
                 {"actuators", add_actuators},
                 {"shapes", add_shapes},
                 {"contact settings", add_contact_settings},
                 {"bodies", add_bodies},
                 {"joints", add_joints},
                 {"tendons", add_tendons},
                 {"equalities", add_equalities},
                 {"fluid settings", add_fluid},
                 {"surfaces", add_surfaces},
                 {"paths or controllers", add_paths_and_controllers}};
    if (!model || !hash || index < 0 || index >= LENGTH(PARTS))
        return NULL;
    *hash = FIRST_HASH;
    PARTS[index].add(hash, model);
    return PARTS[index].name;
}
