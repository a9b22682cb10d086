/* Defines the argument of every sensor's function, and writes readings to sensordata. */
#pragma once

#include "kernels/data/access.h"

typedef struct SensorContext {
    const Pack *pack;
    const Sensor *sensor;
    int index;
    mask healthy; /* the lanes to write */
} SensorContext;

/* Writes `count` reals, each clamped to the sensor's cutoff. */
STX_NOINLINE void put_reading(const SensorContext *s, const void *values, int count) {
    real cutoff = PARAM(s->pack, SensorParams, s->index, cutoff);
    STX_ASSERT(count == s->sensor->width);
    ROLLED
    for (int k = 0; k < count; k++)
        put_word(s->pack, FIELD_sensordata, s->sensor->address + k,
                 clamp(((const real *)values)[k], -cutoff, cutoff), lanes_of(s->healthy));
}

STX_INLINE void put_real(const SensorContext *s, real value) {
    put_reading(s, &value, 1);
}

STX_INLINE void put_vec3(const SensorContext *s, vec3 value) {
    put_reading(s, &value, WORDS(vec3));
}

STX_INLINE void put_quat(const SensorContext *s, quat value) {
    put_reading(s, &value, WORDS(quat));
}
