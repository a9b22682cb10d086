/* Holds the scalar narrow phase. The build compiles it without vectors, once for each precision
 * and way of rounding. */
#include "kernels/collision/scalar_entries.h"
