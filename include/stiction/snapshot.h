/* Batches as HDF5 files. These two are in a library of their own, stiction_io, and like HDF5 itself
 * are for one thread at a time. */
#ifndef STICTION_SNAPSHOT_H
#define STICTION_SNAPSHOT_H

#include <stiction/batch.h>

/* Saves the states, the varied parameters, and the options that shape a step. An earlier file is
 * replaced only by a whole one. */
STX_API stx_status stx_batch_save(stx_batch *batch, const char *path, stx_error *error);

/* Makes a batch that goes on where the saved one was, bit for bit. The file decides `vary`, and
 * whatever else `options` leaves open. It decides `worlds` too, unless it has one, which then
 * serves them all. */
STX_API stx_status stx_batch_load(const stx_model *model, const char *path,
                                  const stx_batch_options *options, stx_batch **batch,
                                  stx_error *error);

#endif
