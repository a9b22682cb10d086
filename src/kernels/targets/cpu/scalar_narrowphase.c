/* The build compiles this without vectors, once for each precision and way of rounding. */
#include "kernels/collision/scalar_entries.h"
