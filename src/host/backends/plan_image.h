/* A plan image is a copy of a plan in a backend's memory and precision. */
#pragma once

#include "host/backends/backend.h"

typedef struct PlanImage {
    Plan plan;
    Block block;
} PlanImage;

typedef struct ImageRequest {
    bool single;
    bool is_lean; /* repeated last rows are left out, which only large worlds' kernels allow */
    bool varies;  /* worlds have parameters of their own */
} ImageRequest;

stx_status plan_upload(Backend *backend, const Plan *plan, ImageRequest request, PlanImage *image,
                       stx_error *error);
