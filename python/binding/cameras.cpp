#include <nanobind/stl/array.h>

#include "binding.h"

using Triple = std::array<double, 3>;

/* `arrays` holds the addresses of the depths, the segmentation and the colours. */
static void render(Batch &batch, Address chosen, const std::array<Address, 3> &arrays,
                   const Triple &background, const Triple &lookat, const nb::dict &given) {
    stx_images images = stx_images_defaults();
    images.depth = pointer<float>(arrays[0]);
    images.segmentation = pointer<int32_t>(arrays[1]);
    images.rgb = pointer<uint8_t>(arrays[2]);
    std::copy(background.begin(), background.end(), std::begin(images.background));
    std::copy(lookat.begin(), lookat.end(), std::begin(images.lookat));
    take(given, "camera", images.camera);
    take(given, "width", images.width);
    take(given, "height", images.height);
    take(given, "device", images.device);
    take(given, "groups", images.groups);
    take(given, "shadows", images.shadows);
    take(given, "textures", images.textures);
    take(given, "daylight", images.daylight);
    take(given, "near", images.near);
    take(given, "distance", images.distance);
    take(given, "azimuth", images.azimuth);
    take(given, "elevation", images.elevation);
    take(given, "fovy", images.fovy);
    take(given, "tracked_body", images.tracked_body);
    batch.call(stx_batch_render, pointer<uint8_t>(chosen), &images);
}

void bind_cameras(nb::module_ &module) {
    module.def("render", render);
}
