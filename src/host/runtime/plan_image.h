/* A plan in a backend's memory and precision. */
#pragma once

#include "host/runtime/backend.h"

typedef struct PlanImage {
    Plan plan;
    Block block;
} PlanImage;

stx_status plan_upload(Backend *backend, const Plan *plan, bool single, PlanImage *image,
                       stx_error *error);
