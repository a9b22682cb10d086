/* Built beside each build of kernels.c, with the same flags but no vectors. */
#include "kernels/geometry/sdf/pairs.h"
