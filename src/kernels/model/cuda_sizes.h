/* Holds the sizes of a GPU's blocks, on which the host and the kernels must agree. */
#pragma once

/* A warp has this many threads. */
enum { WARP = 32 };

/* A multiprocessor has registers for this many threads of packed worlds, in one block or several.
 */
enum { MAX_BLOCK_THREADS = 256 };

/* A block has at most this many worlds. More would share the banks of shared memory. */
enum { MAX_BLOCK_WORLDS = 8 };

/* A kernel of packed worlds declares at most this much shared memory, besides that of its worlds.
 */
enum { STATIC_SHARED_BYTES = 32 };
