/* Finds the walls of pressure chambers, which are closed cavities of soft bodies. */
#include "host/model/soft/bodies.h"

static Pose site_pose_at_qpos0(const stx_model *model, const ModelSite *site) {
    return pose_compose(model_pose_at_qpos0(model, site->body),
                        make_pose(site->position, site->rotation));
}

/* Removes the tetrahedra whose centres are inside a box site. */
static void remove_tets_in_box(const stx_model *model, ModelFlex *flex, const ModelSite *site) {
    Pose inverse = pose_inverse(site_pose_at_qpos0(model, site));
    int kept = 0;
    for (int t = 0; t < flex->tet_count; t++) {
        vec3 c[4];
        gather_corners(model, &flex->tets[t], c);
        vec3 center = mul(add(add(c[0], c[1]), add(c[2], c[3])), 0.25);
        vec3 outside =
            sub(abs3(add_product(inverse.position, inverse.rotation, center)), site->size);
        if (fmax(fmax(outside.x, outside.y), outside.z) > 0)
            flex->tets[kept++] = flex->tets[t];
    }
    flex->tet_count = kept;
}

/* Returns the root of a node in a union-find forest, whose sets are the connected shells. */
static int find_shell(int *shells, int node) {
    while (shells[node] != node)
        node = shells[node] = shells[shells[node]];
    return node;
}

/* Returns the solid angle of a triangle, by Van Oosterom and Strackee's formula. The angle is
 * negative when seen from the front. */
static double solid_angle(const stx_model *model, const SoftFace *triangle, vec3 from) {
    vec3 v[3];
    for (int k = 0; k < 3; k++)
        v[k] = normalized(sub(model->bodies[model->nodes[triangle->node[k]].body].position, from));
    return 2 * atan2(dot(cross(v[0], v[1]), v[2]),
                     1 + dot(v[0], v[1]) + dot(v[1], v[2]) + dot(v[2], v[0]));
}

/* Keeps only the faces of the shell that surrounds `point` and faces it. Returns their number. */
static int keep_walls(const stx_model *model, SoftFace *faces, int count, vec3 point,
                      Arena *scratch) {
    int *shells = ARENA_ARRAY(scratch, int, model->count.nodes), kept = 0;
    double *angles = ARENA_ARRAY(scratch, double, model->count.nodes);
    if (!shells || !angles)
        return 0;
    for (int node = 0; node < model->count.nodes; node++)
        shells[node] = node;
    for (int i = 0; i < 3 * count; i++)
        shells[find_shell(shells, faces[i / 3].node[i % 3])] =
            find_shell(shells, faces[i / 3].node[0]);
    for (int i = 0; i < count; i++)
        angles[find_shell(shells, faces[i].node[0])] += solid_angle(model, &faces[i], point);
    for (int i = 0; i < count; i++)
        if (angles[find_shell(shells, faces[i].node[0])] < -2 * PI)
            faces[kept++] = faces[i];
    return kept;
}

static stx_status find_walls(stx_model *model, const ModelSite *site, ModelChamber *chamber,
                             Arena *scratch, stx_error *error) {
    for (int flex = 0; flex < model->count.flexes && !chamber->wall_count; flex++) {
        int count = 0;
        if (model->flexes[flex].is_shell)
            continue;
        if (site->type == GEOM_BOX)
            remove_tets_in_box(model, &model->flexes[flex], site);
        SoftFace *faces = find_surface(model, flex, scratch, &count);
        if (!faces)
            return fail_memory(error);
        count = keep_walls(model, faces, count, site_pose_at_qpos0(model, site).position, scratch);
        chamber->walls = ARENA_ARRAY(&model->arena, SoftFace, count);
        if (!chamber->walls || scratch->exhausted)
            return fail_memory(error);
        for (; chamber->wall_count < count; chamber->wall_count++)
            chamber->walls[chamber->wall_count] = faces[chamber->wall_count];
        arena_free(scratch);
    }
    return STX_OK;
}

stx_status model_add_chamber(stx_model *model, int actuator, Source source, stx_error *error) {
    const ModelActuator *pump = &model->actuators[actuator];
    if (pump->transmission != TRANSMISSION_SITE || pump->target[0] == NONE)
        return fail_at(error, STX_ERROR_MODEL, source, "'%s' needs a site, which marks its chamber",
                       pump->label.name);
    const ModelSite *site = &model->sites[pump->target[0]];
    ModelChamber *chamber = &model->chambers[model->count.chambers++];
    Arena scratch = {0};
    *chamber = (ModelChamber){.actuator = actuator};
    stx_status status = find_walls(model, site, chamber, &scratch, error);
    arena_free(&scratch);
    if (status == STX_OK && !chamber->wall_count)
        return fail_at(error, STX_ERROR_MODEL, source,
                       "the centre of site '%s' is in no closed cavity of a soft body",
                       site->label.name);
    return status;
}
