/* Traces rays on the CPU, with a ray in each lane. */
#include "kernels/render/trace.h"
#include "kernels/targets/cpu/entries.h"

STX_EXTERN void TARGET_NAME(trace)(const Job *job, const ImageQuery *images, int world, int piece) {
    if (!images) {
        int64_t first = (int64_t)piece * TRACE_RAYS;
        for (int64_t ray = first; ray < first + TRACE_RAYS && ray < job->rays.count; ray += LANES)
            trace_packet(job, world, ray);
        return;
    }
    View view = make_view(job, images, world);
    int across = count_blocks_across(images->width);
    int left = piece % across * TRACE_SIDE, top = piece / across * TRACE_SIDE;
    for (int row = top; row < top + TRACE_SIDE && row < images->height; row += TILE_HEIGHT)
        for (int column = left; column < left + TRACE_SIDE && column < images->width;
             column += TILE_WIDTH)
            trace_tile(&view, column, row);
}
