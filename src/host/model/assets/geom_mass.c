/* Computes the mass properties of geoms, and fits primitives to meshes by their inertia. */
#include "host/model/assets/geom_mass.h"

#include "host/model/assets/mesh.h"
#include "host/model/mass.h"

Inertial geom_inertial(const stx_model *model, const ModelGeom *geom, double density,
                       double given_mass) {
    const Inertial *mesh = has_mesh(geom->type) ? &model->meshes[geom->asset].inertial : NULL;
    double volume = mesh ? mesh->mass : shape_volume(geom->type, geom->size);
    double mass = volume <= 0 ? 0 : given_mass < 0 ? density * volume : given_mass;
    vec3 moments =
        mesh ? mul(mesh->moments, 1 / fmax(volume, 1e-300)) : shape_moments(geom->type, geom->size);
    /* A geom with a mesh is posed at its centre of mass, unless the mesh is an analytic SDF. */
    ModelGeom centered = *geom;
    if (mesh && model->meshes[geom->asset].distance_field.sdf.kind != SDF_BAKED)
        geom_set_mesh(model, geom->asset, &centered);
    return (Inertial){mass, centered.position, centered.rotation, mul(moments, mass)};
}

vec3 fitted_size(GeomType type, const Inertial *mesh) {
    vec3 m = mul(mesh->moments, 1.5 / mesh->mass);
    vec3 half = v3(sqrt(m.y + m.z - m.x), sqrt(m.x + m.z - m.y), sqrt(m.x + m.y - m.z));
    double radius = (half.x + half.y) / 2;
    return type == GEOM_SPHERE     ? v3((half.x + half.y + half.z) / 3, 0, 0)
           : type == GEOM_CAPSULE  ? v3(radius, fmax(half.z - radius / 2, 1e-9), 0)
           : type == GEOM_CYLINDER ? v3(radius, half.z, 0)
                                   : half;
}
