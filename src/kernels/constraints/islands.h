/* Islands, for the shape of this build. */
#pragma once

#ifdef STX_LARGE
#include "kernels/constraints/islands_large.h"
#else
#include "kernels/packed/islands.h"
#endif
