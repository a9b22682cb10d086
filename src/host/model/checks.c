/* The rules are those of MuJoCo's compiler, unless a fault says that something is not supported. */
#include "host/model/checks.h"

#include "kernels/parallel/team.h"

int count_sizes(GeomType type) {
    static const int SIZES[] = {[GEOM_SPHERE] = 1,   [GEOM_CAPSULE] = 2, [GEOM_ELLIPSOID] = 3,
                                [GEOM_CYLINDER] = 2, [GEOM_BOX] = 3,     [GEOM_SDF] = 0};
    return SIZES[type];
}

const char *law_fault(const ActuatorLaw *law) {
    bool is_pid = law->gain_type == GAIN_PID;
    if (law->dynamics != DYNAMICS_NONE && (law->dynamics == DYNAMICS_PID) != is_pid)
        return "a gaintype of pid goes with a dyntype of pid or none, and a dyntype of pid with no "
               "other gaintype";
    if (is_pid && (law->bias_type != BIAS_AFFINE || !law->inputs))
        return "a PID controller needs an affine bias, and at least one input";
    if (is_pid && count_activations(law) && !(law->inputs >> INPUT_POSITION & 1))
        return "ki and slewmax need the input pos";
    return NULL;
}

const char *body_fault(const stx_model *model, const ModelBody *body) {
    FOR_RANGE(j, body->joints) {
        if (model->joints[j].type == JOINT_FREE &&
            (body->parent != 0 || body->joints.end - body->joints.first > 1))
            return "a free joint must be the only joint of a child of the world";
    }
    if (body->mocap != NONE && (body->parent != 0 || has_joints(body)))
        return "a mocap body must be a child of the world, with no joints";
    return NULL;
}

const char *obstacle_fault(const ModelGeom *geom) {
    return geom->type == GEOM_SPHERE || geom->type == GEOM_CYLINDER
               ? NULL
               : "a tendon can wrap only a sphere or a cylinder";
}

bool has_convex_shapes(const stx_model *model, Object side) {
    Range geoms = side.kind == OBJECT_SITE ? (Range){0, 0} : model_sensed_shapes(model, side);
    FOR_RANGE(g, geoms) {
        if (model->geoms[g].type == GEOM_HFIELD || model->geoms[g].type == GEOM_SDF)
            return false;
    }
    return true;
}

static const char *lens_fault(const Lens *lens) {
    bool has_sensor = lens->sensor_size[0] != 0 || lens->sensor_size[1] != 0;
    for (int k = 0; has_sensor && k < 2; k++)
        if (!(lens->sensor_size[k] > 0 && lens->intrinsic[k] > 0 &&
              isfinite(lens->intrinsic[k] + lens->intrinsic[2 + k])))
            return "a positive sensorsize, focal length and resolution";
    if (lens->projection == PROJECTION_ORTHOGRAPHIC)
        return lens->fovy > 0 ? NULL : "a positive fovy";
    return lens->fovy > 0 && lens->fovy < 180 ? NULL : "a fovy between 0 and 180 degrees";
}

void repair_lens(stx_model *model, ModelCamera *camera) {
    const char *fault = lens_fault(&camera->lens);
    if (!fault)
        return;
    model_note(model, STX_NOTE_WARNING, camera->label.source,
               "camera '%s' needs %s, so it gets the default lens", camera->label.name, fault);
    camera->lens = default_lens();
}
