/* The last part of planning: intermediates that are never alive together share memory. */
#pragma once

#include "plan/plan.h"

/* A storage that moves into another is left with no bytes and no pass that uses it. */
void gst_cufft_plan_share_scratch (GstCufftPlan *plan, gboolean in_slabs);
