/* A pack reads the plan's number tables, and reads and writes the batch's arrays, through these
 * functions. */
#pragma once

#include "kernels/data/pack.h"

/* Words points to consecutive numbers of a table, which is either shared or per world. */
typedef struct Words {
    scalar *first;
    bool per_world;
} Words;

STX_INLINE bool is_per_world(const Pack *p, Table table) {
    return table < (Table)DERIVED_TABLES && p->job->per_world.first[table] != NONE;
}

/* Returns a row of the table that the worlds share, which has the model's own values. */
STX_INLINE Words shared_words(const Pack *p, Table table, void *shared, int row,
                              ptrdiff_t row_words) {
    if (IS_LARGE && row > p->plan->last_row[table])
        row = p->plan->last_row[table];
    Words words = {(scalar *)shared + row * row_words, false};
    return words;
}

STX_INLINE Words table_words(const Pack *p, Table table, void *shared, int row,
                             ptrdiff_t row_words) {
    STX_ASSERT(row >= 0);
    Words words;
    words.per_world = is_per_world(p, table);
    /* NOLINTBEGIN(clang-analyzer-core.NullPointerArithm,clang-analyzer-security.ArrayBound): a
     * per-world table is a derived one, and has its words. */
    words.first = words.per_world
                      ? p->per_world + (p->job->per_world.first[table] + row * row_words) * LANES
                      : shared_words(p, table, shared, row, row_words).first;
    /* NOLINTEND(clang-analyzer-core.NullPointerArithm,clang-analyzer-security.ArrayBound) */
    return words;
}

STX_INLINE Words skip_words(Words words, int count) {
    /* NOLINTNEXTLINE(bugprone-branch-clone): a build may have one lane. */
    words.first += (ptrdiff_t)count * (words.per_world ? LANES : 1);
    return words;
}

STX_INLINE real word_at(Words words, int k) {
    const scalar *word = skip_words(words, k).first;
    return words.per_world ? *(const real *)word : splat(*word);
}

STX_INLINE scalar lane_word_at(Words words, int k, int lane) {
    return skip_words(words, k).first[words.per_world ? lane : 0];
}

STX_INLINE vec3 vec3_at(Words words, int k) {
    return v3(word_at(words, k), word_at(words, k + 1), word_at(words, k + 2));
}

STX_INLINE quat quat_at(Words words) {
    return make_quat(word_at(words, 0), vec3_at(words, 1));
}

STX_INLINE sym3 sym3_at(Words words) {
    vec3 diagonal = vec3_at(words, 0), rest = vec3_at(words, 3);
    return s3(diagonal.x, diagonal.y, diagonal.z, rest.x, rest.y, rest.z);
}

STX_INLINE Pose pose_at(Words words) {
    Pose pose = {vec3_at(words, 0), m3(vec3_at(words, 3), vec3_at(words, 6), vec3_at(words, 9))};
    return pose;
}

#define ENTRY_WORDS(p, type, index)                                                                \
    table_words(p, TABLE_##type, (p)->plan->table_of_##type, index, WORDS(type))
#define MODEL_WORDS(p, type, index)                                                                \
    shared_words(p, TABLE_##type, (p)->plan->table_of_##type, index, WORDS(type))
#define PARAM_WORDS(p, type, index, member)                                                        \
    skip_words(ENTRY_WORDS(p, type, index), (int)(offsetof(type, member) / sizeof(real)))

#define PARAM(p, type, index, member) word_at(PARAM_WORDS(p, type, index, member), 0)
#define PARAM_VEC3(p, type, index, member) vec3_at(PARAM_WORDS(p, type, index, member), 0)
#define PARAM_QUAT(p, type, index, member) quat_at(PARAM_WORDS(p, type, index, member))
#define PARAM_SYM3(p, type, index, member) sym3_at(PARAM_WORDS(p, type, index, member))
#define PARAM_POSE(p, type, index, member) pose_at(PARAM_WORDS(p, type, index, member))

/* Fills a struct of `count` reals. */
STX_INLINE void load_words(void *values, int count, Words words) {
    UNROLLED
    for (int k = 0; k < count; k++)
        ((real *)values)[k] = word_at(words, k);
}

/* Fills one lane of a struct of reals, for use where lanes read different rows. */
STX_INLINE void load_lane(void *values, int count, Words words, int lane) {
    UNROLLED
    for (int k = 0; k < count; k++)
        LANE(((real *)values)[k], lane) = lane_word_at(words, k, lane);
}

/* Returns whether this job computes a derived table. A job without per-world tables is the host's,
 * and computes the shared ones. */
STX_INLINE bool derives(const Pack *p, Table table) {
    return !p->per_world || is_per_world(p, table);
}

STX_INLINE void store_words(Words words, const void *values, int count, LaneSet lanes) {
    FOR_LANES(lane, lanes) {
        ROLLED
        for (int k = 0; k < count; k++)
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it misreads structs. */
            skip_words(words, k).first[lane] = LANE(((const real *)values)[k], lane);
    }
}

#define STORE_ENTRY(p, type, index, value, lanes)                                                  \
    store_words(ENTRY_WORDS(p, type, index), &(value), WORDS(type),                                \
                derives(p, TABLE_##type) ? (lanes) : 0)

#define ROW_OF(p, type, field, lane)                                                               \
    ((type *)(p)->job->fields[field] +                                                             \
     (size_t)((p)->first_world + (lane)) * (size_t)(p)->job->row_words[field])

/* WORLD_ROW() points to one world's row of a batch array. */
#define WORLD_ROW(p, type, name, lane) ROW_OF(p, type, FIELD_##name, lane)
#define HAS_FIELD(p, name) ((p)->job->fields[FIELD_##name] != NULL)

/* Returns one word of a batch array in each lane. A parameter that does not vary has the model's
 * value. */
STX_INLINE real field_word(const Pack *p, Field field, int word) {
    if (field < (Field)PARAMETER_COUNT && !p->job->fields[field])
        return splat(((const scalar *)p->plan->defaults[field])[word]);
    STX_ASSERT(p->job->fields[field] && word >= 0 && word < p->job->row_words[field]);
    real value = ZERO;
    FOR_LANES(lane, p->present) {
        LANE(value, lane) = ROW_OF(p, scalar, field, lane)[word];
    }
    return value;
}

STX_INLINE vec3 field_vec3(const Pack *p, Field field, int word) {
    return v3(field_word(p, field, word), field_word(p, field, word + 1),
              field_word(p, field, word + 2));
}

STX_INLINE quat field_quat(const Pack *p, Field field, int word) {
    return make_quat(field_word(p, field, word), field_vec3(p, field, word + 1));
}

/* Writes one word of a batch array, and turns -0 into +0 by adding zero. Contact slots that only
 * other lanes use add zeros to this lane's sums, which can flip the sign of a zero, and a world's
 * bits must not depend on its pack. */
STX_INLINE void put_word(const Pack *p, Field field, int word, real value, LaneSet lanes) {
    STX_ASSERT(!lanes || (p->job->fields[field] && word >= 0 && word < p->job->row_words[field]));
    FOR_LANES(lane, lanes) {
        ROW_OF(p, scalar, field, lane)[word] = LANE(value, lane) + 0;
    }
}

/* Writes entry `index` from a struct of `count` reals, if the batch has that array. */
STX_INLINE void put_entry(const Pack *p, Field field, int index, const void *values, int count,
                          LaneSet lanes) {
    if (!p->job->fields[field])
        return;
    ROLLED
    for (int k = 0; k < count; k++)
        put_word(p, field, index * count + k, ((const real *)values)[k], lanes);
}

/* Returns whether the batch has any array with one of these flags. */
STX_INLINE bool has_any_field(const Pack *p, int wanted) {
#define X(name, type, flags, ...) | (((flags) & wanted) && HAS_FIELD(p, name))
    return 0 BATCH_FIELDS(X);
#undef X
}

/* Returns the lanes in which an equality is switched off. */
STX_INLINE mask is_switched_off(const Pack *p, int equality) {
    LaneSet off = 0;
    FOR_LANES(lane, HAS_FIELD(p, eq_active) ? p->present : 0) {
        off |= (LaneSet)!WORLD_ROW(p, int32_t, eq_active, lane)[equality] << lane;
    }
    return lanes_mask(off);
}

STX_INLINE LaneSet chosen_lanes(const Pack *p) {
    LaneSet chosen = 0;
    FOR_LANES(lane, p->present) {
        chosen |= (LaneSet)(!p->job->chosen || p->job->chosen[p->first_world + lane]) << lane;
    }
    return chosen;
}
