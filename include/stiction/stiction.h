/* Stiction simulates batches of robots with exact friction. This header includes all the others.
 *
 * The library never exits, prints or keeps global state. A model is immutable, and any number of
 * threads may share it. A batch may be used by one thread at a time.
 *
 * A struct whose first member is `size` may grow in later releases. Always initialise it with
 * its defaults function, which sets `size`. */
#ifndef STICTION_STICTION_H
#define STICTION_STICTION_H

#include <stiction/base.h>
#include <stiction/batch.h>
#include <stiction/cameras.h>
#include <stiction/device.h>
#include <stiction/fclib.h>
#include <stiction/gradients.h>
#include <stiction/model.h>
#include <stiction/queries.h>
#include <stiction/rollout.h>
#include <stiction/snapshot.h>
#include <stiction/solve.h>
#include <stiction/world_status.h>

#endif
