/* Checks a request for images, and turns it into a query for the kernels. */
#include <stiction/cameras.h>

#include "host/backends/numbers.h"
#include "host/runtime/scene.h"
#include "host/support/sized.h"

enum { MAX_IMAGE_SIDE = 1 << 16 }; /* pixels */

/* No length or angle of a request passes this. */
#define MAX_NUMBER 1e9

static stx_status check_free_camera(const stx_batch *batch, const stx_images *given,
                                    stx_error *error) {
    if (given->tracked_body < NONE || given->tracked_body >= batch->job.plan.count.bodies)
        return fail(error, STX_ERROR_MISMATCH, "there is no such body to track");
    if (!(given->fovy > 0 && given->fovy < 180))
        return fail(error, STX_ERROR_ARGUMENT, "fovy must be between 0 and 180 degrees");
    if (!(given->distance >= 0 && norm(load3(given->lookat)) + given->distance +
                                          fabs(given->azimuth) + fabs(given->elevation) <
                                      MAX_NUMBER))
        return fail(error, STX_ERROR_ARGUMENT,
                    "the free camera needs finite numbers, and a distance that is not negative");
    return STX_OK;
}

static stx_status check_request(const stx_batch *batch, const stx_images *given, stx_error *error) {
    int cameras = batch->job.plan.count.cameras;
    if (given->camera < STX_FREE_CAMERA || given->camera >= cameras)
        return fail(error, STX_ERROR_MISMATCH, "there is no camera %lld: the model has %d",
                    (long long)given->camera, cameras);
    if (given->width < 1 || given->height < 1 || given->width > MAX_IMAGE_SIDE ||
        given->height > MAX_IMAGE_SIDE)
        return fail(error, STX_ERROR_ARGUMENT,
                    "an image has from 1 to the limit of %d pixels on a side, not %lld by %lld",
                    MAX_IMAGE_SIDE, (long long)given->width, (long long)given->height);
    if (!(given->near >= 0 && given->near < MAX_NUMBER))
        return fail(error, STX_ERROR_ARGUMENT, "near must be finite, and not negative");
    for (int k = 0; k < 3; k++)
        if (!(given->background[k] >= 0 && given->background[k] <= 1))
            return fail(error, STX_ERROR_ARGUMENT, "the background's colours must be from 0 to 1");
    return given->camera == STX_FREE_CAMERA ? check_free_camera(batch, given, error) : STX_OK;
}

static FreeCamera free_camera(const stx_images *given) {
    SineCosine azimuth = sine_cosine(remainder(given->azimuth, 360) * (PI / 180)),
               elevation = sine_cosine(remainder(given->elevation, 360) * (PI / 180));
    vec3 back = neg(v3(elevation.cosine * azimuth.cosine, elevation.cosine * azimuth.sine,
                       elevation.sine)),
         right = v3(azimuth.sine, -azimuth.cosine, 0);
    FreeCamera camera = {.fovy = given->fovy};
    store3(camera.position, add_scaled(load3(given->lookat), back, given->distance));
    store3(camera.axes, right);
    store3(camera.axes + 3, cross(back, right));
    store3(camera.axes + 6, back);
    return camera;
}

/* About six tiles lie between the free camera and the point that it looks at. */
static double tile_side(const stx_images *given) {
    double distance = given->camera == STX_FREE_CAMERA && given->distance > 0 ? given->distance : 3;
    return ldexp(1, ilogb(distance / 4));
}

static int first_skybox(const stx_model *model) {
    for (int index = 0; index < model->count.objects[STX_TEXTURE]; index++)
        if (model->textures[index].type == TEXTURE_SKYBOX)
            return index;
    return NONE;
}

/* Pixels have the shape of the camera's own, so an image of another shape than its resolution shows
 * the middle of the sensor. They are square if it has no resolution. */
static void size_pixels(const Lens *lens, ImageQuery *query) {
    if (!(lens->sensor_size[0] > 0 && lens->sensor_size[1] > 0))
        return;
    bool has_resolution = lens->resolution[0] > 1 && lens->resolution[1] > 1;
    double own[2];
    for (int k = 0; k < 2; k++)
        own[k] = has_resolution ? lens->resolution[k] : lens->sensor_size[k];
    for (int k = 0; k < 2; k++)
        query->pixel_size[k] =
            fmin(own[0] / query->width, own[1] / query->height) * lens->sensor_size[k] / own[k];
}

static ImageQuery make_query(const stx_model *model, const stx_images *given) {
    Lens lens =
        given->camera == STX_FREE_CAMERA ? default_lens() : model->cameras[given->camera].lens;
    ImageQuery query = {.camera = (int)given->camera,
                        .width = (int)given->width,
                        .height = (int)given->height,
                        .is_orthographic = lens.projection == PROJECTION_ORTHOGRAPHIC,
                        .has_shadows = given->shadows != 0,
                        .has_daylight = given->daylight != 0,
                        .tile_side = tile_side(given),
                        .near = given->near,
                        .skybox = first_skybox(model),
                        .depth = given->depth,
                        .segmentation = given->segmentation,
                        .rgb = given->rgb};
    if (given->camera == STX_FREE_CAMERA)
        query.free_camera = free_camera(given);
    size_pixels(&lens, &query);
    const Headlight *lamp = &model->headlight;
    const vec3 colors[] = {lamp->ambient, lamp->diffuse, lamp->specular};
    for (int k = 0; k < 3; k++) {
        query.background[k] = (float)given->background[k];
        for (int kind = 0; kind < LENGTH(colors) && lamp->active; kind++)
            query.headlight[kind][k] = (float)component(colors[kind], k);
    }
    return query;
}

stx_status stx_batch_render(stx_batch *batch, const uint8_t *chosen, const stx_images *images,
                            stx_error *error) {
    stx_images given = stx_images_defaults();
    TRY(import_struct(&given, images, error));
    if (!batch || !(given.depth || given.segmentation || given.rgb))
        return fail_null(error);
    TRY(check_request(batch, &given, error));
    Job job = batch->job;
    ImageQuery query = make_query(batch->model, &given);
    TRY(prepare_camera(batch, (uint32_t)given.groups, &job, error));
    TRY(prepare_appearance(batch, &job, given.rgb && given.textures ? &query.textures : NULL,
                           error));
    job.scene.followed_body = given.camera == STX_FREE_CAMERA ? (int)given.tracked_body : NONE;
    size_t pixels = (size_t)given.width * (size_t)given.height;
    Operands operands = {
        .type = scalar_type(batch->single),
        .device = given.device,
        .list = {{(const void **)&query.depth, sizeof(float) * pixels, true},
                 {(const void **)&query.segmentation, sizeof(int32_t) * pixels, true},
                 {(const void **)&query.rgb, 3 * pixels, true}}};
    stx_status status = stage_operands(batch, &operands, chosen != NULL, error);
    if (status == STX_ERROR_MEMORY)
        error_append(error, "; %d images of %d by %d pixels do not fit in the memory of %s",
                     batch_worlds(batch), query.width, query.height,
                     batch->backend->description.name);
    TRY(status);
    TRY(trace_scene(batch, &job, &query, chosen, error));
    return return_results(batch, &operands, error);
}
