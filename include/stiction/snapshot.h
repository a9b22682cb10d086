/* A snapshot is a batch in an HDF5 file. These functions are in the library `stiction_io`. Like
 * HDF5 itself, they may be called by one thread at a time. */
#ifndef STICTION_SNAPSHOT_H
#define STICTION_SNAPSHOT_H

#include <stiction/batch.h>

/* Saves the states, the varied parameters, and the options that affect a step. An existing file
 * is replaced only once the new one is complete. */
STX_API stx_status stx_batch_save(stx_batch *batch, const char *path, stx_error *error);

/* Creates a batch that continues from a snapshot, bit for bit. The file sets `vary`, and any
 * option that `options` leaves open. It also sets `worlds`, unless it holds a single world,
 * which is then copied to all of them. A model of another structure is refused, and
 * stx_snapshot_check() finds smaller changes. */
STX_API stx_status stx_batch_load(const stx_model *model, const char *path,
                                  const stx_batch_options *options, stx_batch **batch,
                                  stx_error *error);

/* Returns STX_ERROR_MISMATCH, with a message that names the parts, if the model has other gains,
 * shapes, options or the like than the one that the snapshot was saved with. */
STX_API stx_status stx_snapshot_check(const stx_model *model, const char *path, stx_error *error);

#endif
