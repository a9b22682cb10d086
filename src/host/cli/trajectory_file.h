/* The HDF5 file of a run's trajectories. It is written as NAME.partial, a block of frames at a
 * time, and takes its own name only at the end, so that no failure costs an earlier file. */
#pragma once

#include <hdf5.h>

#include "host/cli/arguments.h"

enum { MOST_TRACKS = 64 };

/* One array over time, as [worlds, frames, ...]. */
typedef struct Track {
    const char *name;
    stx_array array;
    bool is_pose; /* which needs the batch to go forward first */
    size_t row_bytes;
    hid_t dataset;
    char *block;
} Track;

typedef struct Trajectory {
    const char *name;
    char *path, *partial_path;
    hid_t file, times;
    Track tracks[MOST_TRACKS];
    int track_count;
    char *frame;
    double *block_times;
    hsize_t block_frames, held, written;
} Trajectory;

/* Whether --record names an array. */
bool records(const Arguments *arguments, const char *name);

/* Checks --record, and creates the file if there is an --out. */
Exit trajectory_open(Trajectory *trajectory, const Arguments *arguments, stx_batch *batch);

Exit trajectory_record(Trajectory *trajectory, stx_batch *batch, double time);

/* Writes the rest. A file that is not `whole` replaces no other, but keeps its partial name. */
Exit trajectory_finish(Trajectory *trajectory, stx_batch *batch, bool whole);

void trajectory_close(Trajectory *trajectory);
