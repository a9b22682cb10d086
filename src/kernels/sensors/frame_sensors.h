/* Reads the sensors of a frame's pose and motion, the rangefinder and the clock. */
#pragma once

#include "kernels/collision/rays.h"
#include "kernels/collision/scene_rays.h"
#include "kernels/sensors/reading.h"

STX_INLINE FrameState sensor_frame(const SensorContext *s) {
    return object_frame(s->pack, s->sensor->object);
}

/* A sensor that names no reference has body 0, the world. */
STX_INLINE FrameState reference_frame(const SensorContext *s) {
    return object_frame(s->pack, s->sensor->reference);
}

/* Writes a world vector in the axes of a frame. */
STX_INLINE void put_in_frame(const SensorContext *s, const FrameState *frame, vec3 value) {
    put_vec3(s, unrotate(frame->pose.rotation, value));
}

STX_NOINLINE mat3 relative_rotation(const SensorContext *s) {
    FrameState frame = sensor_frame(s), base = reference_frame(s);
    return compose(transpose(base.pose.rotation), frame.pose.rotation);
}

STX_INLINE void sense_accelerometer(const SensorContext *s) {
    FrameState frame = sensor_frame(s);
    put_in_frame(s, &frame, frame_acceleration(&frame));
}

STX_INLINE void sense_velocimeter(const SensorContext *s) {
    FrameState frame = sensor_frame(s);
    put_in_frame(s, &frame, frame_velocity(&frame));
}

STX_INLINE void sense_gyro(const SensorContext *s) {
    FrameState frame = sensor_frame(s);
    put_in_frame(s, &frame, frame.velocity.w);
}

STX_INLINE void sense_magnetometer(const SensorContext *s) {
    FrameState frame = sensor_frame(s);
    put_in_frame(s, &frame, PARAM_VEC3(s->pack, SensorParams, s->index, magnetic_field));
}

STX_INLINE void sense_rangefinder(const SensorContext *s) {
    FrameState frame = sensor_frame(s);
    real body = splat((scalar)s->pack->plan->sites[s->sensor->object.index].body);
    RayPacket ray;
    start_rays(&ray, frame_position(&frame), frame.pose.rotation.z, s->healthy);
    ray.excluded = body;
    if (s->pack->job->scene.shapes)
        trace_each_world(s->pack->job, s->pack->first_world, &ray);
    else
        cast_packets(s->pack, &ray, 1, UINT32_MAX);
    put_real(s, reported_distance(&ray));
}

STX_INLINE void sense_framepos(const SensorContext *s) {
    FrameState frame = sensor_frame(s), base = reference_frame(s);
    put_in_frame(s, &base, frame_offset(&frame, &base));
}

STX_INLINE void sense_framequat(const SensorContext *s) {
    put_quat(s, matrix_quat(relative_rotation(s)));
}

STX_INLINE void sense_framexaxis(const SensorContext *s) {
    put_vec3(s, relative_rotation(s).x);
}

STX_INLINE void sense_frameyaxis(const SensorContext *s) {
    put_vec3(s, relative_rotation(s).y);
}

STX_INLINE void sense_framezaxis(const SensorContext *s) {
    put_vec3(s, relative_rotation(s).z);
}

STX_INLINE void sense_framelinvel(const SensorContext *s) {
    FrameState frame = sensor_frame(s), base = reference_frame(s);
    vec3 velocity = sub(frame_velocity(&frame), frame_velocity(&base));
    put_in_frame(s, &base, add_cross(velocity, frame_offset(&frame, &base), base.velocity.w));
}

STX_INLINE void sense_frameangvel(const SensorContext *s) {
    FrameState frame = sensor_frame(s), base = reference_frame(s);
    put_in_frame(s, &base, sub(frame.velocity.w, base.velocity.w));
}

STX_INLINE void sense_framelinacc(const SensorContext *s) {
    FrameState frame = sensor_frame(s);
    put_vec3(s, frame_acceleration(&frame));
}

STX_INLINE void sense_frameangacc(const SensorContext *s) {
    put_vec3(s, sensor_frame(s).acceleration.w);
}

STX_INLINE void sense_clock(const SensorContext *s) {
    real time = ZERO;
    FOR_LANES(lane, s->pack->present) {
        LANE(time, lane) = (scalar)*WORLD_ROW(s->pack, double, time, lane);
    }
    put_real(s, time);
}
