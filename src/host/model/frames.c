/* Derives rotations from directions, and one frame of an equality from the other. */
#include "host/model/frames.h"

quat rotation_from_z(vec3 direction) {
    vec3 axis = cross(unit3(2), direction);
    double sine = norm(axis);
    if (direction.z >= 0)
        return quat_normalized(make_quat(1 + direction.z, axis));
    /* The quaternion's scalar and vector parts are in the ratio (1 + z) / sine. Near a half turn
     * 1 + z loses its digits, so this uses the equal ratio sine / (1 - z). */
    axis = sine > 1e-14 ? mul(axis, 1 / sine) : unit3(0);
    return quat_normalized(make_quat(sine, mul(axis, 1 - direction.z)));
}

quat rotation_from_x(vec3 direction) {
    quat rotation = rotation_from_z(v3(direction.y, direction.z, direction.x));
    rotation.v = v3(rotation.v.z, rotation.v.x, rotation.v.y);
    return rotation;
}

Pose coincident_frame(const stx_model *model, const ModelEquality *equality, int given) {
    Pose in_world =
        pose_compose(model_pose_at_qpos0(model, equality->target[given]), equality->frame[given]);
    return pose_compose(pose_inverse(model_pose_at_qpos0(model, equality->target[!given])),
                        in_world);
}
