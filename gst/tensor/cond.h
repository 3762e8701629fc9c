/* A GCond that knows whether anyone waits, since GLib's makes a system call for every signal. Start with
 * zeros, and init and clear `cond`. Both calls need the lock. */
#pragma once

#include <glib.h>

typedef struct {
  GCond cond;
  guint n_waiting;
} GstCufftCond;

static inline void
gst_cufft_cond_wait (GstCufftCond *cond, GMutex *lock)
{
  cond->n_waiting++;
  g_cond_wait (&cond->cond, lock);
  cond->n_waiting--;
}

static inline void
gst_cufft_cond_wake_all (GstCufftCond *cond)
{
  if (cond->n_waiting)
    g_cond_broadcast (&cond->cond);
}
