#include "elements/ranks.h"
#include "formats/part.h"

/* The innermost launcher first: mpirun may run within a Slurm job, whose variables it leaves alone. */
static const struct {
  const gchar *index, *count, *local;
} launchers[] = {
  { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK" },
  { "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID" },
  { "SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID" },
};

/* Leaves `value` alone if the variable is not set. */
static gboolean
read_variable (const gchar *name, guint least, guint *value, GError **error)
{
  const gchar *text = g_getenv (name);
  guint64 number;

  if (!text)
    return TRUE;
  if (!g_ascii_string_to_unsigned (text, 10, least, G_MAXINT, &number, NULL))
    return gst_cufft_refuse (error, "%s=%s is not a count from %u on; give shard=K/N", name, text, least);
  *value = (guint) number;
  return TRUE;
}

static gboolean
read_launcher (GstCufftRank *rank, GError **error)
{
  for (guint i = 0; i < G_N_ELEMENTS (launchers); i++) {
    if (!g_getenv (launchers[i].index) || !g_getenv (launchers[i].count))
      continue;
    /* srun --mpi=pmi2 sets PMI's rank, but only its own local one. */
    const gchar *local = g_getenv (launchers[i].local) ? launchers[i].local : "SLURM_LOCALID";
    return read_variable (launchers[i].index, 0, &rank->index, error) &&
           read_variable (launchers[i].count, 1, &rank->count, error) &&
           (rank->count == 1 || read_variable (local, 0, (guint *) &rank->local, error));
  }
  return TRUE;
}

/* Each task of an array takes a run of parts, one for each of its processes. */
static gboolean
read_array (GstCufftRank *rank, GError **error)
{
  guint id = 0, n_tasks = 1, first = 0, step = 1;

  if (!read_variable ("SLURM_ARRAY_TASK_ID", 0, &id, error) ||
      !read_variable ("SLURM_ARRAY_TASK_COUNT", 1, &n_tasks, error) ||
      !read_variable ("SLURM_ARRAY_TASK_MIN", 0, &first, error) ||
      !read_variable ("SLURM_ARRAY_TASK_STEP", 1, &step, error))
    return FALSE;
  guint64 even_last = first + (guint64) (n_tasks - 1) * step;
  guint last = (guint) even_last;
  if (!read_variable ("SLURM_ARRAY_TASK_MAX", 0, &last, error))
    return FALSE;
  if (last != even_last || id < first || id > last)
    return gst_cufft_refuse (error,
                             "the job array's tasks are not evenly numbered: to run only some parts, give "
                             "shard=$SLURM_ARRAY_TASK_ID/N");
  rank->count = MAX (rank->count, 1);
  rank->index += (id - first) / step * rank->count;
  rank->count = (guint) MIN ((guint64) rank->count * n_tasks, G_MAXUINT);
  return TRUE;
}

static gboolean
read_typed (const gchar *text, GstCufftRank *rank)
{
  g_auto (GStrv) words = g_strsplit (text, "/", -1);
  guint64 index, count;

  if (g_strv_length (words) != 2 ||
      !g_ascii_string_to_unsigned (g_strstrip (words[0]), 10, 0, G_MAXINT, &index, NULL) ||
      !g_ascii_string_to_unsigned (g_strstrip (words[1]), 10, 1, G_MAXINT, &count, NULL))
    return FALSE;
  *rank = (GstCufftRank){ (guint) index, (guint) count, -1 };
  return TRUE;
}

gboolean
gst_cufft_rank_parse (const gchar *text, GstCufftRank *rank, GError **error)
{
  gint choice;

  *rank = (GstCufftRank){ .local = -1 };
  if (gst_cufft_text_choice ("shard", text, "auto", &choice, NULL)) {
    if (!read_launcher (rank, error) || (g_getenv ("SLURM_ARRAY_TASK_ID") && !read_array (rank, error)))
      return FALSE;
    if (!rank->count)
      return gst_cufft_refuse (error, "this process was not started by srun, mpirun or a job array: give "
                                      "shard=K/N, or leave shard out");
  } else if (!read_typed (text, rank)) {
    return gst_cufft_refuse (error, "give auto, or K/N for part K of N, as in 0/3");
  }
  if (rank->count > GST_CUFFT_MAX_PARTS)
    return gst_cufft_refuse (error, "a job has at most %d parts", GST_CUFFT_MAX_PARTS);
  return rank->index < rank->count ||
         gst_cufft_refuse (error, "there is no part %u: %u parts count from 0 to %u", rank->index,
                           rank->count, rank->count - 1);
}
