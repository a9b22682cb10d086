/* Cameras make images of every world by casting a ray through each pixel. */
#ifndef STICTION_CAMERAS_H
#define STICTION_CAMERAS_H

#include <stiction/batch.h>

/* In place of a camera's index, this asks for the free camera. */
#define STX_FREE_CAMERA (-1)

/* A request for images names a camera and the arrays to fill. Each array has the top row first, and
 * may be NULL. */
typedef struct stx_images {
    size_t size;
    /* The index of a camera of the model, or STX_FREE_CAMERA. */
    int64_t camera;
    /* The size of an image in pixels, at most 65536 on a side. */
    int64_t width, height;
    /* Receives the depths [worlds, height, width] along the camera's axis, in metres. A pixel that
     * sees nothing gets 0. */
    float *depth;
    /* Receives the geom in each pixel [worlds, height, width], or -1. Visual k of a URDF file gives
     * ngeom + k. */
    int32_t *segmentation;
    /* Receives the colours [worlds, height, width, 3]. */
    uint8_t *rgb;
    /* The device that holds the arrays: STX_HOST, or the batch's. */
    int64_t device;
    /* The geoms of group g are drawn if bit g is set. */
    int64_t groups;
    /* If nonzero, lights cast shadows. */
    int64_t shadows;
    /* If nonzero, textures and the skybox are drawn. */
    int64_t textures;
    /* If nonzero, a sun and the sky's light are added, and ground without a texture gets tiles. */
    int64_t daylight;
    /* Nothing is drawn that is nearer than this depth. */
    double near;
    /* The colour of a pixel that sees nothing and no skybox, from 0 to 1. */
    double background[3];
    /* The free camera looks at this point. */
    double lookat[3];
    /* The free camera is this far from that point. */
    double distance;
    /* The free camera's direction and its vertical field of view, in degrees as in MuJoCo. */
    double azimuth, elevation, fovy;
    /* Unless this is -1, `lookat` is measured from the centre of mass of this body's subtree. */
    int64_t tracked_body;
} stx_images;

/* Returns an empty request for camera 0, which draws textures and the groups 0, 1 and 2. */
static inline stx_images stx_images_defaults(void) {
    /* clang-format off */
    stx_images images = {sizeof(stx_images), 0, 0, 0, NULL, NULL, NULL, STX_HOST, 0x7, 0, 1, 0, 0,
                         {0, 0, 0}, {0, 0, 0}, 2, 90, -45, 45, -1};
    /* clang-format on */
    return images;
}

/* Makes images of the chosen worlds at the present `qpos`. The first call reads the meshes and the
 * textures that it needs, and adds a note of the kind STX_NOTE_UNSEEN to the model for each that it
 * cannot read. */
STX_API stx_status stx_batch_render(stx_batch *batch, const uint8_t *chosen,
                                    const stx_images *images, stx_error *error);

#endif
