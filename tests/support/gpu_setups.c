#include "support/support.h"

/* The usual run has each pipeline and each precision once. */
const Setup SETUPS[] = {
    {"cuda", "single", .pipeline = "device"},
    {"cuda", "double", .pipeline = "host"},
    {"cuda", "double", .pipeline = "device", .only_in_full_run = true},
    {"cuda", "single", .pipeline = "host", .only_in_full_run = true},
    {0},
};
