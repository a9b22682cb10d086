/* Islands, for the shape of this build. */
#pragma once

#ifdef STX_LARGE
#include "kernels/large/islands.h"
#else
#include "kernels/packed/islands.h"
#endif
