/* Which part of a job a process takes: as typed, or as Slurm or MPI says in the environment. */
#pragma once

#include "tensor/error.h"

typedef struct {
  guint index, count;
  gint local; /* its place among the job's processes on this machine; -1 if that is not known */
} GstCufftRank;

/* `text` is K/N or auto. */
gboolean gst_cufft_rank_parse (const gchar *text, GstCufftRank *rank, GError **error);
