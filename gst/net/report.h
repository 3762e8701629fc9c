/* A receiver's counts, for programs and for people. */
#pragma once

#include "net/receiver.h"

/* A new `cufft-udp-stats` structure. */
GstStructure *gst_cufft_report_stats (const GstCufftReceiverCounts *counts);

/* The totals of whatever has got worse since `before`, in words; NULL if nothing has. Free it. */
gchar *gst_cufft_report_trouble (const GstCufftReceiverCounts *counts, const GstCufftReceiverCounts *before);
