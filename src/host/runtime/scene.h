/* Prepares what rays and cameras see on a batch's device. Each part is made when it is first needed
 * and stays until the batch is freed, since a captured graph may hold its address. */
#pragma once

#include "host/runtime/batch.h"

/* Reads the meshes that the geoms of some groups have, and sets the job's `meshes`. If it is
 * quicker for so many rays in each world, this also sets the job's `scene`. */
stx_status prepare_rays(stx_batch *batch, uint32_t groups, int64_t rays, Job *job,
                        stx_error *error);

/* Sets the job's `meshes` and `scene` for a camera. */
stx_status prepare_camera(stx_batch *batch, uint32_t groups, Job *job, stx_error *error);

/* Gives the job the model's values of the IMAGE_PARAMETERS. Unless `textures` is NULL, this also
 * reads the textures, and returns their table there. */
stx_status prepare_appearance(stx_batch *batch, Job *job, const Texture **textures,
                              stx_error *error);

/* Places the job's scene, and then traces `images` or else the job's rays. */
stx_status trace_scene(stx_batch *batch, const Job *job, const ImageQuery *images,
                       const uint8_t *chosen, stx_error *error);

void free_scenes(stx_batch *batch);
