/* These functions write the HDF5 file of a run's trajectories. The file is a TempFile until the
 * end. It is readable after each block of frames, so a run that is killed or fills the disk keeps
 * those. */
#pragma once

#include "host/cli/arguments.h"
#include "host/io/hdf5_file.h"
#include "kernels/model/fields.h"

/* Every track is a field of the batch, so this many are always enough. */
enum { MAX_TRACKS = FIELD_COUNT };

/* A track is one array over time, as [worlds, frames, ...]. */
typedef struct Track {
    const char *name;
    stx_array array;
    bool is_pose; /* The array is current only after stx_batch_forward(). */
    size_t row_bytes;
    hid_t dataset;
    char *block;
} Track;

typedef struct Trajectory {
    TempFile temp;
    Hdf5File file;
    hid_t times;
    Track tracks[MAX_TRACKS];
    int track_count;
    char *frame;
    double *block_times;
    hsize_t block_frames; /* the frames of a full block */
    hsize_t buffered;     /* the frames of the current block */
    hsize_t written;      /* the frames of the full blocks before it */
    size_t block_bytes;   /* the size of a block on the disk */
    double flushed_at;    /* the time of the last flush, in s */
    bool has_frames;      /* Some frames are on the disk. */
} Trajectory;

/* Returns whether --record names an array. */
bool records(const Arguments *arguments, const char *name);

/* Checks --record, and creates the file if there is an --out. */
Exit trajectory_open(Trajectory *trajectory, const Arguments *arguments, stx_batch *batch);

Exit trajectory_record(Trajectory *trajectory, stx_batch *batch, double time);

/* Writes the remaining frames and the final status. A file that is not `complete` replaces no other
 * file, and keeps its temporary name instead. */
Exit trajectory_finish(Trajectory *trajectory, stx_batch *batch, bool complete);

/* Frees the trajectory. If frames are left in the temporary file, tells the user where. */
void trajectory_close(Trajectory *trajectory);
