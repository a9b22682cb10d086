/* Builds the nodes, surface and masses of a soft body from its elements. */
#include "host/model/soft/bodies.h"

#include <stdlib.h>
#include <string.h>

#include "host/model/assets/closed_mesh.h"

double tet_volume(const vec3 corners[4]) {
    return dot(cross(sub(corners[1], corners[0]), sub(corners[2], corners[0])),
               sub(corners[3], corners[0])) /
           6;
}

void gather_corners(const stx_model *model, const ModelTet *tet, vec3 corners[4]) {
    for (int k = 0; k < 4; k++)
        corners[k] = node_at_rest(model, tet->node[k]);
}

stx_status model_add_flex(stx_model *model, const ModelFlex *flex, const FlexMesh *mesh,
                          stx_error *error) {
    int index = model->count.flexes++, first = model->count.nodes;
    ModelFlex *added = &model->flexes[index];
    *added = *flex;
    added->label.name = arena_string(&model->arena, flex->label.name);
    added->label.source.file = arena_string(&model->arena, flex->label.source.file);
    added->nodes = (Range){first, first};
    added->tet_count = mesh->tet_count;
    added->surface_count = mesh->triangle_count;
    added->tets = ARENA_ARRAY(&model->arena, ModelTet, mesh->tet_count);
    added->surface = ARENA_ARRAY(&model->arena, SoftFace, mesh->triangle_count);
    if (model->arena.exhausted)
        return fail_memory(error);
    for (int t = 0; t < mesh->tet_count; t++)
        for (int k = 0; k < 4; k++)
            added->tets[t].node[k] = first + mesh->tets[t][k];
    for (int t = 0; t < mesh->triangle_count; t++) {
        const int *point = mesh->triangles[t];
        added->surface[t] =
            (SoftFace){{first + point[0], first + point[1], first + point[2]}, index};
    }
    return STX_OK;
}

stx_status model_add_node(stx_model *model, const NewNode *node, stx_error *error) {
    ModelBody body = empty_body(node->label, 0);
    Label unnamed = {"", node->label.source};
    int index = model->count.objects[STX_BODY], first = model->count.objects[STX_JOINT];
    int carrier = model->flexes[model->count.flexes - 1].carrier;
    bool moves = !node->is_pinned || carrier != NONE;
    body.position = node->position;
    body.joints = (Range){first, first + 3 * moves};
    model->nodes[model->count.nodes++] = (ModelNode){index, NONE, node->is_pinned};
    model->flexes[model->count.flexes - 1].nodes.end++;
    TRY(model_add(model, STX_BODY, &body, error));
    for (int k = 0; k < 3 * moves; k++)
        TRY(model_add(model, STX_JOINT,
                      &(ModelJoint){unnamed, JOINT_SLIDE, .body = index, .axis = unit3(k)}, error));
    ModelEquality pin = {unnamed,
                         EQUALITY_CONNECT,
                         {index, carrier},
                         .active = true,
                         .rotates_freely = true,
                         .frame = {identity_pose(), {node->pin_position, identity3()}}};
    return node->is_pinned && moves ? model_add(model, STX_EQUALITY, &pin, error) : STX_OK;
}

/* A Face is a triangle with a key for sorting. The triangle starts at its lowest node, and `low`
 * and `high` are the other two. */
typedef struct Face {
    SoftFace triangle;
    int low, high;
} Face;

static Face make_face(int a, int b, int c, int flex) {
    if (b < a || c < a)
        return make_face(b, c, a, flex);
    return (Face){{{a, b, c}, flex}, b < c ? b : c, b < c ? c : b};
}

static int compare_faces(const void *first, const void *second) {
    const Face *a = first, *b = second;
    if (a->triangle.node[0] != b->triangle.node[0])
        return a->triangle.node[0] - b->triangle.node[0];
    return a->low != b->low ? a->low - b->low : a->high - b->high;
}

SoftFace *find_surface(const stx_model *model, int flex, Arena *arena, int *count) {
    const int tet_faces[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
    const ModelFlex *source = &model->flexes[flex];
    int face_count = 4 * source->tet_count;
    Face *faces = malloc(sizeof(Face) * ((size_t)face_count + 1));
    if (!faces)
        return NULL;
    for (int i = 0; i < face_count; i++) {
        const int *node = source->tets[i / 4].node, *corners = tet_faces[i % 4];
        faces[i] = make_face(node[corners[0]], node[corners[1]], node[corners[2]], flex);
    }
    qsort(faces, (size_t)face_count, sizeof *faces, compare_faces);
    *count = 0;
    for (int first = 0, end = 1; first < face_count; first = end++) {
        while (end < face_count && compare_faces(&faces[first], &faces[end]) == 0)
            end++;
        if (end == first + 1)
            faces[(*count)++] = faces[first];
    }
    SoftFace *surface = ARENA_ARRAY(arena, SoftFace, *count);
    for (int i = 0; surface && i < *count; i++)
        surface[i] = faces[i].triangle;
    free(faces);
    return surface;
}

SurfaceTriangle *connect_surface(const ModelFlex *flex, Arena *arena) {
    int count = flex->surface_count;
    Triangles mesh = {.corners = arena_allocate(arena, (size_t)count, sizeof *mesh.corners),
                      .count = count};
    SurfaceTriangle *triangles = ARENA_ARRAY(arena, SurfaceTriangle, count);
    if (arena->exhausted)
        return NULL;
    for (int t = 0; t < count; t++) {
        const int *node = flex->surface[t].node;
        triangles[t] = (SurfaceTriangle){{node[0], node[1], node[2]}, {NONE, NONE, NONE}, NONE, 0};
        memcpy(mesh.corners[t], node, sizeof *mesh.corners);
    }
    const MeshEdge *edges = list_edges(&mesh, arena);
    if (!edges)
        return NULL;
    for (const MeshEdge *edge = edges, *end = edges + 3 * (ptrdiff_t)count; edge < end;) {
        int sharing = count_coincident(edge, end);
        for (int k = 0; sharing == 2 && k < 2; k++)
            triangles[edge[k].triangle].wing[edge[k].corner] =
                mesh.corners[edge[!k].triangle][(edge[!k].corner + 2) % 3];
        edge += sharing;
    }
    return triangles;
}

stx_status model_finish_flex(stx_model *model, stx_error *error) {
    int index = model->count.flexes - 1;
    ModelFlex *flex = &model->flexes[index];
    if (!flex->is_shell)
        flex->surface = find_surface(model, index, &model->arena, &flex->surface_count);
    if (!flex->surface)
        return fail_memory(error);
    for (int i = 0; i < 3 * flex->surface_count; i++)
        model->nodes[flex->surface[i / 3].node[i % 3]].geom = 0;
    for (ModelNode *node = model->nodes + flex->nodes.first; node < model->nodes + flex->nodes.end;
         node++) {
        ModelGeom geom = flex->node_geom;
        if (node->geom == NONE)
            continue;
        geom.label = (Label){"", flex->label.source};
        geom.body = node->body;
        geom.flex = index;
        node->geom = model->count.objects[STX_GEOM];
        TRY(model_add(model, STX_GEOM, &geom, error));
    }
    return STX_OK;
}

vec3 face_area(const stx_model *model, const SoftFace *face) {
    vec3 first = node_at_rest(model, face->node[0]);
    return mul(cross(sub(node_at_rest(model, face->node[1]), first),
                     sub(node_at_rest(model, face->node[2]), first)),
               0.5);
}

/* Shares an element's volume or area among its nodes, and returns it. */
static double share_measure(stx_model *model, const int *nodes, int count, double measure) {
    for (int k = 0; k < count; k++)
        model->bodies[model->nodes[nodes[k]].body].inertial.mass += measure / count;
    return measure;
}

stx_status model_lump_masses(stx_model *model, stx_error *error) {
    for (const ModelFlex *flex = model->flexes; flex < model->flexes + model->count.flexes;
         flex++) {
        double total = 0;
        for (const ModelTet *tet = flex->tets; tet < flex->tets + flex->tet_count; tet++) {
            vec3 corners[4];
            gather_corners(model, tet, corners);
            total += share_measure(model, tet->node, 4, tet_volume(corners));
        }
        for (int t = 0; flex->is_shell && t < flex->surface_count; t++)
            total += share_measure(model, flex->surface[t].node, 3,
                                   norm(face_area(model, &flex->surface[t])));
        for (int node = flex->nodes.first; node < flex->nodes.end; node++) {
            Inertial *inertial = &model->bodies[model->nodes[node].body].inertial;
            if (inertial->mass == 0)
                return fail_at(error, STX_ERROR_MODEL, flex->label.source,
                               "point %d of flexcomp '%s' is in no element%s",
                               node - flex->nodes.first, flex->label.name,
                               flex->is_shell ? "; delete it from the mesh"
                                              : ", or inside a chamber");
            inertial->mass *= flex->mass / total;
        }
    }
    return STX_OK;
}
