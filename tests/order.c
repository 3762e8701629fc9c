/* Jobs that finish, or fail, in an order that the test dictates. */
#include "backends/manual.h"
#include "support/run.h"
#include "support/suite.h"

#define N_JOBS 4

typedef struct {
  Run *run;
  GAsyncQueue *verdicts[N_JOBS]; /* of the job whose one sample is its index + 1 */
} Held;

/* Returns once all jobs are in flight at once. */
static Held
hold_jobs (const gchar *power)
{
  static const gfloat samples[N_JOBS] = { 1, 2, 3, 4 };
  GAsyncQueue *launches = g_async_queue_new ();
  Held held = { run_new (
      RUN_IN " ! cufftchunk format=f32 frames=1 device=manual,manual ! cufftpower %s ! " RUN_OUT, power) };

  g_object_set_data_full (G_OBJECT (gst_registry_get ()), MANUAL_QUEUE, launches,
                          (GDestroyNotify) g_async_queue_unref);
  run_feed (held.run, "in", samples, sizeof samples, 0);
  for (guint j = 0; j < N_JOBS; j++) {
    const ManualLaunch *launch = g_async_queue_pop (launches);
    held.verdicts[(guint) launch->first_value - 1] = launch->verdict;
  }
  return held;
}

/* Lets them go, the last first. */
static void
release_jobs (const Held *held, gint failing)
{
  for (gint j = N_JOBS; j--;)
    g_async_queue_push (held->verdicts[j], j == failing ? MANUAL_FAIL : MANUAL_RUN);
}

static void
check_output (const Run *run, const gfloat *expected, guint n_values)
{
  fail_unless_equals_int (run->out->bytes->len, n_values * sizeof *expected);
  for (guint i = 0; i < n_values; i++)
    fail_unless_equals_float (((const gfloat *) run->out->bytes->data)[i], expected[i]);
}

GST_START_TEST (results_come_out_in_order)
{
  Held held = hold_jobs ("");

  release_jobs (&held, -1);
  run_expect_success (held.run);
  check_output (held.run, (const gfloat[]){ 1, 4, 9, 16 }, 4);
  run_free (held.run);
}
GST_END_TEST

GST_START_TEST (a_carry_waits_for_the_job_before)
{
  Held held = hold_jobs ("average=2 mode=exponential");

  release_jobs (&held, -1);
  run_expect_success (held.run);
  check_output (held.run, (const gfloat[]){ 2.5f, 10.875f }, 2);
  run_free (held.run);
}
GST_END_TEST

GST_START_TEST (nothing_follows_a_failed_job)
{
  Held held = hold_jobs ("");

  release_jobs (&held, 2);
  run_expect_error (held.run, "told to fail");
  check_output (held.run, (const gfloat[]){ 1, 4 }, 2);
  fail_if (held.run->out->saw_eos);
  run_free (held.run);
}
GST_END_TEST

GST_START_TEST (a_failed_job_ends_its_average)
{
  Held held = hold_jobs ("average=-1");

  release_jobs (&held, 1);
  run_expect_error (held.run, "told to fail");
  check_output (held.run, NULL, 0);
  run_free (held.run);
}
GST_END_TEST

int
main (int argc, char **argv)
{
  suite_add (results_come_out_in_order, SUITE_ONCE);
  suite_add (a_carry_waits_for_the_job_before, SUITE_ONCE);
  suite_add (nothing_follows_a_failed_job, SUITE_ONCE);
  suite_add (a_failed_job_ends_its_average, SUITE_ONCE);
  return suite_main (argc, argv);
}
