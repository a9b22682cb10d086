/* Reads MuJoCo's binary mesh format. It holds four counts, and then the vertices, their normals,
 * their texture coordinates and the faces, all in words of 32 bits. */
#include <string.h>

#include "host/formats/meshes/polygons.h"

enum { VERTICES, NORMALS, TEXTURE_POINTS, FACES, COUNTS };

stx_status read_msh(Bytes file, Polygons *mesh) {
    uint32_t count[COUNTS] = {0};
    if (file.size >= sizeof count)
        memcpy(count, file.data, sizeof count);
    size_t faces =
        sizeof count + sizeof(float) * (3 * (size_t)count[VERTICES] + 3 * (size_t)count[NORMALS] +
                                        2 * (size_t)count[TEXTURE_POINTS]);
    if (strncmp(file.data, "$MeshFormat", strlen("$MeshFormat")) == 0)
        return fail_mesh(
            mesh,
            "this is a Gmsh file, which is for a <flexcomp>; a mesh needs MuJoCo's own MSH format");
    if (file.size != faces + 3 * sizeof(int32_t) * count[FACES])
        return fail_mesh(mesh,
                         "the length of this MSH file does not fit the counts that it starts with");
    /* A file without faces gives its vertices alone, which make a hull. */
    for (size_t corner = 0; corner < (count[FACES] ? 3 * (size_t)count[FACES] : count[VERTICES]);
         corner++) {
        uint32_t vertex = (uint32_t)corner;
        float point[3];
        if (count[FACES])
            memcpy(&vertex, file.data + faces + sizeof vertex * corner, sizeof vertex);
        if (vertex >= count[VERTICES])
            return fail_mesh(mesh, "a face names a vertex that the file does not have");
        memcpy(point, file.data + sizeof count + sizeof point * vertex, sizeof point);
        if (count[TEXTURE_POINTS] == count[VERTICES]) {
            float uv[2];
            memcpy(uv, file.data + faces - sizeof uv * (count[VERTICES] - vertex), sizeof uv);
            set_texcoords(mesh, uv[0], uv[1]);
        }
        TRY(add_corner(mesh, v3(point[0], point[1], point[2])));
        if (count[FACES] && corner % 3 == 2)
            TRY(end_polygon(mesh));
    }
    return STX_OK;
}
