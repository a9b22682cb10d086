/* The HDF5 file of a run's trajectories. It is a Draft until the end, and can be read
 * after each block of frames, so that a run that is killed or fills the disk leaves those. */
#pragma once

#include "host/cli/arguments.h"
#include "host/io/hdf5_file.h"

enum { MAX_TRACKS = 64 };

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
    Draft draft;
    Hdf5File file;
    hid_t times;
    Track tracks[MAX_TRACKS];
    int track_count;
    char *frame;
    double *block_times;
    hsize_t block_frames, held, written; /* the last counts whole blocks alone */
    size_t block_bytes;                  /* on the disk */
    double flushed_at;                   /* in seconds */
    bool has_frames;                     /* on the disk */
} Trajectory;

/* Whether --record names an array. */
bool records(const Arguments *arguments, const char *name);

/* Checks --record, and creates the file if there is an --out. */
Exit trajectory_open(Trajectory *trajectory, const Arguments *arguments, stx_batch *batch);

Exit trajectory_record(Trajectory *trajectory, stx_batch *batch, double time);

/* Writes the rest. A file that is not `whole` replaces no other, but keeps its partial name. */
Exit trajectory_finish(Trajectory *trajectory, stx_batch *batch, bool whole);

/* Says where the frames are, if the file has some and has not taken its name. */
void trajectory_close(Trajectory *trajectory);
