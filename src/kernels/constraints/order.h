/* link_contacts() and own_stretch(), for the shape of this build. */
#pragma once

#ifdef STX_LARGE
#include "kernels/large/order.h"
#else
#include "kernels/packed/order.h"
#endif
