/* Frames are buffered in blocks, and each block is appended to datasets that grow along time. */
#include "host/cli/trajectory_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/cli/progress.h"

enum { FORMAT_VERSION = 1 };

/* A block of frames takes about this many bytes at most. */
enum { BLOCK_BYTES = 1 << 25 };

/* A chunk of a dataset has about this many bytes. */
enum { DATASET_CHUNK_BYTES = 1 << 19 };

/* A block has about this many frames at most. */
enum { MAX_BLOCK_FRAMES = 256 };

/* A killed run loses at most this much of its work, unless its frames are further apart. */
#define FLUSH_SECONDS 5.0 /* s */

static bool is_word(const char *list, const char *name) {
    size_t length = strcspn(list, ",");
    return length == strlen(name) && strncmp(list, name, length) == 0;
}

static const char *next_word(const char *list) {
    const char *comma = strchr(list, ',');
    return comma ? comma + 1 : NULL;
}

bool records(const Arguments *arguments, const char *name) {
    for (const char *word = arguments->record; word; word = next_word(word))
        if (is_word(word, name))
            return true;
    return false;
}

/* The arrays that are not recordable always have a dataset of their own in the file. */
static bool is_recordable(const char *name) {
    return strcmp(name, "time") != 0 && strcmp(name, "status") != 0 &&
           strcmp(name, "missed_steps") != 0;
}

static bool is_pose(const char *name) {
#define X(field, type, flags, ...) || (((flags) & FIELD_POSE) != 0 && strcmp(name, #field) == 0)
    return false BATCH_FIELDS(X);
#undef X
}

static Exit refuse_unknown(const char *word, const stx_batch *batch) {
    char wanted[128];
    stx_error error;
    snprintf(wanted, sizeof wanted, "%.*s", (int)strcspn(word, ","), word);
    set_failure(&error, STX_ERROR_ARGUMENT, (Source){NULL, 0}, "unknown array '%s'", wanted);
    KnownNames known = make_known_names(&error, wanted);
    for (int i = 0; stx_batch_array_name(batch, i); i++)
        if (is_recordable(stx_batch_array_name(batch, i)))
            add_known_name(&known, stx_batch_array_name(batch, i));
    return fail_with(EXIT_USAGE, "--record: %s", error.message);
}

static Exit check_record(const Arguments *arguments, stx_batch *batch) {
    for (const char *word = arguments->record; word; word = next_word(word)) {
        const char *name = NULL;
        for (int i = 0; (name = stx_batch_array_name(batch, i)) && !is_word(word, name); i++) {
        }
        if (name) {
            CHECK_STX(stx_batch_array(batch, name, &(stx_array){0}, &error));
            continue;
        }
        return refuse_unknown(word, batch);
    }
    return EXIT_DONE;
}

static Exit check_written(const Trajectory *t, bool written) {
    CHECK_STX(written ? STX_OK : fail_writing(t->temp.name, errno, &error));
    return EXIT_DONE;
}

static bool write_attributes(hid_t file, const Arguments *arguments, const stx_batch *batch) {
    stx_batch_options chosen = stx_batch_defaults();
    stx_batch_chosen_options(batch, &chosen, NULL);
    char hash[32];
    snprintf(hash, sizeof hash, "%016" PRIx64, stx_model_hash(stx_batch_model(batch)));
    const char *texts[][2] = {
        {"format", "stiction trajectory"}, {"stiction_version", stx_version()},
        {"model", arguments->model},       {"model_hash", hash},
        {"backend", chosen.backend},       {"solver", chosen.solver},
        {"compliance", chosen.compliance}};
    const struct {
        const char *name;
        hid_t type;
        const void *value;
    } numbers[] = {{"format_version", H5T_NATIVE_INT, &(int){FORMAT_VERSION}},
                   {"complete", H5T_NATIVE_INT, &(int){0}},
                   {"timestep", H5T_NATIVE_DOUBLE, &chosen.timestep},
                   {"iterations", H5T_NATIVE_INT64, &chosen.iterations},
                   {"tolerance", H5T_NATIVE_DOUBLE, &chosen.tolerance},
                   {"hold", H5T_NATIVE_INT64, &arguments->hold},
                   {"ctrl_noise", H5T_NATIVE_DOUBLE, &arguments->ctrl_noise},
                   {"seed", H5T_NATIVE_INT64, &arguments->seed},
                   {"first_world", H5T_NATIVE_INT64,
                    &(int64_t){arguments->first_world > 0 ? arguments->first_world : 0}}};
    hid_t text = H5Tcopy(H5T_C_S1);
    bool written = H5Tset_size(text, H5T_VARIABLE) >= 0 && H5Tset_cset(text, H5T_CSET_UTF8) >= 0;
    for (int i = 0; i < LENGTH(texts); i++)
        written =
            written && hdf5_write_attribute(file, texts[i][0], text, (const void *)&texts[i][1]);
    for (int i = 0; i < LENGTH(numbers); i++)
        written = written &&
                  hdf5_write_attribute(file, numbers[i].name, numbers[i].type, numbers[i].value);
    H5Tclose(text);
    return written;
}

static hid_t hdf5_type(stx_type type) {
    switch (type) {
    case STX_FLOAT32:
        return H5T_NATIVE_FLOAT;
    case STX_FLOAT64:
        return H5T_NATIVE_DOUBLE;
    case STX_UINT8:
        return H5T_NATIVE_UINT8;
    case STX_INT32:
        break;
    }
    return H5T_NATIVE_INT32;
}

/* Creates a dataset, in which an axis of length 0 can grow. It has no time stamps, so that equal
 * runs give equal files. */
static hid_t create_dataset(hid_t file, const char *name, stx_type type, int rank,
                            const hsize_t *shape, const hsize_t *chunk) {
    hsize_t max_shape[STX_MAX_RANK + 1];
    for (int axis = 0; axis < rank; axis++)
        max_shape[axis] = shape[axis] ? shape[axis] : H5S_UNLIMITED;
    hid_t space = H5Screate_simple(rank, shape, max_shape),
          properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(properties, rank, chunk);
    H5Pset_obj_track_times(properties, false);
    hid_t dataset =
        H5Dcreate2(file, name, hdf5_type(type), space, H5P_DEFAULT, properties, H5P_DEFAULT);
    H5Pclose(properties);
    H5Sclose(space);
    return dataset;
}

/* Computes the shape of a track with that many frames, and returns its rank. */
static int track_shape(const Track *track, hsize_t frames, hsize_t *shape) {
    shape[0] = (hsize_t)track->array.shape[0];
    shape[1] = frames;
    for (int axis = 1; axis < track->array.rank; axis++)
        shape[axis + 1] = (hsize_t)track->array.shape[axis];
    return track->array.rank + 1;
}

static bool create_track(Trajectory *t, Track *track) {
    hsize_t shape[STX_MAX_RANK + 1], chunk[STX_MAX_RANK + 1];
    int rank = track_shape(track, 0, shape);
    track_shape(track, t->block_frames, chunk);
    hsize_t worlds = 1 + DATASET_CHUNK_BYTES / (t->block_frames * track->row_bytes + 1);
    hsize_t pieces = (shape[0] + worlds - 1) / worlds;
    chunk[0] = (shape[0] + pieces - 1) / pieces;
    for (int axis = 2; axis < rank; axis++)
        chunk[axis] = chunk[axis] ? chunk[axis] : 1;
    t->block_bytes += pieces * chunk[0] * t->block_frames * track->row_bytes;
    track->block = allocate(shape[0] * t->block_frames, track->row_bytes);
    track->dataset = create_dataset(t->file.id, track->name, track->array.type, rank, shape, chunk);
    return track->dataset >= 0;
}

/* Chooses the arrays to record, and returns the bytes of one frame. */
static size_t choose_tracks(Trajectory *t, const Arguments *arguments, stx_batch *batch) {
    size_t frame_bytes = 0;
    const char *name = NULL;
    for (int i = 0; (name = stx_batch_array_name(batch, i)) && t->track_count < MAX_TRACKS; i++) {
        if (!is_recordable(name) ||
            !(is_word(name, "qpos") || is_word(name, "qvel") || records(arguments, name)))
            continue;
        Track *track = &t->tracks[t->track_count++];
        track->name = name;
        track->is_pose = is_pose(name);
        stx_batch_array(batch, name, &track->array, NULL); /* check_record() saw this succeed. */
        size_t bytes = track->array.count * H5Tget_size(hdf5_type(track->array.type));
        track->row_bytes = bytes / (size_t)track->array.shape[0];
        frame_bytes += bytes;
    }
    return frame_bytes;
}

Exit trajectory_open(Trajectory *trajectory, const Arguments *arguments, stx_batch *batch) {
    Trajectory *t = trajectory;
    *t = (Trajectory){0};
    CHECK(check_record(arguments, batch));
    if (!arguments->out)
        return EXIT_DONE;
    CHECK_STX(temp_file_create(&t->temp, arguments->out, &error));
    CHECK_STX(hdf5_create(&t->file, &t->temp, &error));
    size_t frame_bytes = choose_tracks(t, arguments, batch);
    /* The blocks have equal lengths, since a chunk that is barely used still takes its full
     * size. */
    hsize_t frames = 1 + (hsize_t)(arguments->steps / arguments->every);
    hsize_t max_frames = 1 + BLOCK_BYTES / (frame_bytes + BLOCK_BYTES / MAX_BLOCK_FRAMES);
    hsize_t blocks = (frames + max_frames - 1) / max_frames;
    t->block_frames = (frames + blocks - 1) / blocks;
    t->flushed_at = now();
    t->frame = allocate(frame_bytes, 1);
    t->block_times = allocate(t->block_frames, sizeof(double));
    t->times = create_dataset(t->file.id, "time", STX_FLOAT64, 1, (hsize_t[]){0}, &t->block_frames);
    bool created = t->times >= 0 && write_attributes(t->file.id, arguments, batch);
    for (int i = 0; created && i < t->track_count; i++)
        created = create_track(t, &t->tracks[i]);
    CHECK_STX(temp_file_check_space(&t->temp, 0, &error));
    return check_written(t, created && H5Fflush(t->file.id, H5F_SCOPE_LOCAL) >= 0);
}

/* Appends the buffered frames. `shape` is the block's, whose frames are along `axis`. */
static bool append(const Trajectory *t, hid_t dataset, stx_type type, int rank, hsize_t *shape,
                   int axis, const void *block) {
    hsize_t start[STX_MAX_RANK + 1] = {0};
    hid_t memory = H5Screate_simple(rank, shape, NULL);
    shape[axis] = t->written + t->buffered;
    bool appended = H5Dset_extent(dataset, shape) >= 0;
    hid_t stored = H5Dget_space(dataset);
    shape[axis] = t->buffered;
    H5Sselect_hyperslab(memory, H5S_SELECT_SET, start, NULL, shape, NULL);
    start[axis] = t->written;
    H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, shape, NULL);
    appended =
        appended && H5Dwrite(dataset, hdf5_type(type), memory, stored, H5P_DEFAULT, block) >= 0;
    H5Sclose(stored);
    H5Sclose(memory);
    return appended;
}

/* Writes the current block. A block that is not full is written again later in the same place, so
 * the timing of these calls makes no difference to the finished file. */
static Exit write_block(Trajectory *t) {
    CHECK_STX(temp_file_check_space(&t->temp, t->block_bytes, &error));
    hsize_t shape[STX_MAX_RANK + 1] = {t->block_frames};
    errno = 0;
    bool written = append(t, t->times, STX_FLOAT64, 1, shape, 0, t->block_times);
    for (const Track *track = t->tracks; written && track < t->tracks + t->track_count; track++) {
        int rank = track_shape(track, t->block_frames, shape);
        written = append(t, track->dataset, track->array.type, rank, shape, 1, track->block);
    }
    CHECK(check_written(t, written && H5Fflush(t->file.id, H5F_SCOPE_LOCAL) >= 0));
    t->flushed_at = now();
    t->has_frames = true;
    if (t->buffered == t->block_frames) {
        t->written += t->buffered;
        t->buffered = 0;
    }
    return EXIT_DONE;
}

static Exit buffer_frame(const Trajectory *t, const Track *track, stx_batch *batch) {
    CHECK_STX(stx_batch_read(batch, track->name, track->array.type, t->frame, track->array.count,
                             &error));
    for (size_t world = 0; world < (size_t)track->array.shape[0]; world++)
        memcpy(track->block + (world * t->block_frames + t->buffered) * track->row_bytes,
               t->frame + world * track->row_bytes, track->row_bytes);
    return EXIT_DONE;
}

/* Poses are read last, since stx_batch_forward() replaces the step's own readings. */
Exit trajectory_record(Trajectory *trajectory, stx_batch *batch, double time) {
    Trajectory *t = trajectory;
    bool has_poses = false;
    for (const Track *track = t->tracks; track < t->tracks + t->track_count; track++) {
        has_poses |= track->is_pose;
        if (!track->is_pose)
            CHECK(buffer_frame(t, track, batch));
    }
    if (has_poses)
        CHECK_STX(stx_batch_forward(batch, NULL, &error));
    for (const Track *track = t->tracks; track < t->tracks + t->track_count; track++)
        if (track->is_pose)
            CHECK(buffer_frame(t, track, batch));
    t->block_times[t->buffered++] = time;
    bool is_due = t->buffered == t->block_frames || now() - t->flushed_at > FLUSH_SECONDS;
    return is_due ? write_block(t) : EXIT_DONE;
}

/* Writes an integer for each world, as it is at the end of the run. */
static Exit write_final(const Trajectory *t, stx_batch *batch, const char *name) {
    hsize_t worlds = (hsize_t)t->tracks[0].array.shape[0],
            chunk = worlds < DATASET_CHUNK_BYTES ? worlds : DATASET_CHUNK_BYTES;
    CHECK_STX(temp_file_check_space(&t->temp, 2 * worlds * sizeof(int32_t), &error));
    int32_t *values = allocate(worlds, sizeof(int32_t));
    errno = 0;
    hid_t dataset = create_dataset(t->file.id, name, STX_INT32, 1, &worlds, &chunk);
    bool written = stx_batch_read(batch, name, STX_INT32, values, worlds, NULL) == STX_OK &&
                   H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    written = H5Dclose(dataset) >= 0 && written;
    free(values);
    return check_written(t, written);
}

static bool close_file(Trajectory *t) {
    if (t->file.id <= 0)
        return hdf5_close(&t->file);
    bool closed = H5Dclose(t->times) >= 0;
    for (int i = 0; i < t->track_count; i++)
        closed = H5Dclose(t->tracks[i].dataset) >= 0 && closed;
    return hdf5_close(&t->file) && closed;
}

Exit trajectory_finish(Trajectory *trajectory, stx_batch *batch, bool complete) {
    Trajectory *t = trajectory;
    if (t->buffered)
        CHECK(write_block(t));
    CHECK(write_final(t, batch, "status"));
    CHECK(write_final(t, batch, "missed_steps"));
    CHECK(check_written(
        t, hdf5_write_attribute(t->file.id, "complete", H5T_NATIVE_INT, &(int){complete}) &&
               close_file(t)));
    if (!complete && access(t->temp.path, F_OK) == 0)
        return EXIT_DONE;
    CHECK_STX(temp_file_commit(&t->temp, &error));
    if (!complete)
        print_message("what was recorded is in %s", t->temp.name);
    return EXIT_DONE;
}

void trajectory_close(Trajectory *trajectory) {
    Trajectory *t = trajectory;
    close_file(t);
    if (t->has_frames && *t->temp.partial)
        print_message("what was recorded is in %s", t->temp.partial);
    else
        temp_file_discard(&t->temp);
    for (int i = 0; i < t->track_count; i++)
        free(t->tracks[i].block);
    free(t->frame);
    free(t->block_times);
}
