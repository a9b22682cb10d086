/* Checks the values of parameters. The table PARAMETERS names a check for each one, which returns
 * the lanes in which one word of that parameter is valid. */
#pragma once

#include "kernels/data/validation.h"

typedef struct ParameterWord {
    real value;
    real in_model; /* the model's own value, whose sign is always allowed */
    Field field;
    int index;
} ParameterWord;

STX_INLINE mask is_any_number(const Pack *p, const ParameterWord *word) {
    (void)p, (void)word;
    return all_lanes();
}

STX_INLINE mask is_nonnegative(const Pack *p, const ParameterWord *word) {
    (void)p;
    return at_most(ZERO, word->value) | less(word->in_model, ZERO);
}

/* A plane's size is only drawn, and may be zero. */
STX_INLINE mask is_geom_size(const Pack *p, const ParameterWord *word) {
    if (p->plan->geoms[word->index / 3].type == GEOM_PLANE)
        return is_nonnegative(p, word);
    return is_nonnegative(p, word) & (less(ZERO, word->value) | at_most(word->in_model, ZERO));
}

/* Only a dof that has a row for dry friction can be given a nonzero frictionloss. */
STX_INLINE mask is_dry_friction(const Pack *p, const ParameterWord *word) {
    if (p->plan->dofs[word->index].has_friction)
        return is_nonnegative(p, word);
    return is_nonnegative(p, word) & at_most(word->value, ZERO);
}

STX_INLINE mask is_force_range(const Pack *p, const ParameterWord *word) {
    if (word->index % 2 == 0 || !p->plan->actuators[word->index / 2].has_force_limit)
        return all_lanes();
    return at_most(field_word(p, word->field, word->index - 1), word->value);
}

/* A range may run backwards only if the model's own does, which then has no effect. */
STX_INLINE mask is_range(const Pack *p, const ParameterWord *word) {
    const scalar *in_model = (const scalar *)p->plan->defaults[word->field] + word->index;
    if (word->index % 2 == 0 || in_model[0] < in_model[-1])
        return all_lanes();
    return at_most(field_word(p, word->field, word->index - 1), word->value);
}

/* A free joint has a spring only if the model gives it one. */
STX_INLINE mask is_joint_stiffness(const Pack *p, const ParameterWord *word) {
    if (p->plan->dofs[p->plan->joints[word->index].dof].has_spring || !p->plan->has_springs)
        return is_nonnegative(p, word);
    return at_most(rabs(word->value), ZERO);
}

/* Returns the lanes that hold NONE, or the index of a mesh that has a hull. */
STX_INLINE mask names_hull(const Pack *p, real chosen) {
    LaneSet valid = 0;
    FOR_LANES(lane,
              lanes_of(at_most(ZERO, chosen) & less(chosen, splat((scalar)p->plan->count.hulls)))) {
        int hull = (int)LANE(chosen, lane);
        Range faces = p->plan->hulls[hull].faces;
        valid |= (LaneSet)((scalar)hull == LANE(chosen, lane) && faces.end > faces.first) << lane;
    }
    return lanes_mask(valid) | are_equal(chosen, splat(NONE));
}

/* Only a mesh geom has a choice. One that is only drawn ignores a choice that it cannot make. */
STX_INLINE mask is_mesh_choice(const Pack *p, const ParameterWord *word) {
    const Geom *geom = &p->plan->geoms[word->index];
    if (geom->asset == NONE)
        return all_lanes();
    return geom->type == GEOM_MESH ? names_hull(p, word->value)
                                   : are_equal(word->value, word->in_model);
}

STX_INLINE mask is_index_or_none(real value, int count) {
    return at_most(splat(NONE), value) & less(value, splat((scalar)count)) &
           at_most(rabs(value - round_product(value, ONE)), ZERO);
}

STX_INLINE mask is_material_choice(const Pack *p, const ParameterWord *word) {
    return is_index_or_none(word->value, p->plan->count.materials);
}

STX_INLINE mask is_texture_choice(const Pack *p, const ParameterWord *word) {
    return is_index_or_none(word->value, p->plan->count.textures);
}

STX_INLINE mask is_light_type(const Pack *p, const ParameterWord *word) {
    return is_nonnegative(p, word) & is_index_or_none(word->value, LIGHT_IMAGE + 1);
}

/* An orthographic camera has a length instead of an angle. */
STX_INLINE mask is_field_of_view(const Pack *p, const ParameterWord *word) {
    bool is_length = p->plan->projections[word->index] == PROJECTION_ORTHOGRAPHIC;
    return less(ZERO, word->value) & less(word->value, splat(is_length ? UNBOUNDED : 180));
}

STX_INLINE mask is_rotation(const Pack *p, const ParameterWord *word) {
    return word->index % 4 ? all_lanes() : has_length(field_quat(p, word->field, word->index));
}

STX_INLINE mask parameter_is_valid(const Pack *p, Parameter parameter, int index) {
    ParameterWord word = {field_word(p, (Field)parameter, index),
                          splat(((const scalar *)p->plan->defaults[parameter])[index]),
                          (Field)parameter, index};
    mask is_finite = within(word.value, K(MAX_POSITION));
    switch (parameter) {
#define X(name, length, width, feeds, read_by_step, check)                                         \
    case PARAMETER_##name:                                                                         \
        return is_finite & check(p, &word);
        PARAMETERS(X) /* NOLINT(bugprone-branch-clone): many parameters have the same check. */
#undef X
    case PARAMETER_COUNT:
        break;
    }
    return no_lanes();
}
