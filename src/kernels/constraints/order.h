/* link_contacts() and own_constraints(), for the shape of this build. */
#pragma once

#ifdef STX_LARGE
#include "kernels/constraints/order_large.h"
#else
#include "kernels/packed/order.h"
#endif
