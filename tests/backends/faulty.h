/* device=faulty:N is a device whose memory the host cannot touch, whose streams do their work only when
 * someone waits for them, and whose calls fail on command. The CPU does its maths. */
#pragma once

#include <glib.h>

typedef enum {
  FAULTY_OPEN,
  FAULTY_PREPARE,
  FAULTY_ALLOC,
  FAULTY_PIN,
  FAULTY_STREAM,
  FAULTY_COPY,
  FAULTY_LAUNCH,
  FAULTY_FOLLOW,
  FAULTY_FINISH,
  FAULTY_N_CALLS
} FaultyCall;

/* The test hangs one on the registry under FAULTY_KEY, or nothing fails. All members are under the lock. */
typedef struct {
  GMutex lock;
  FaultyCall call;
  guint n_spared, n_failing; /* so many such calls succeed, and then so many fail */
  gboolean runs_out;         /* they fail for lack of memory */
  gsize capacity_bytes;      /* of the device's memory, whatever it says is free; 0 for no end */

  guint n_failed;
  guint n_held;     /* blocks and kernels */
  gsize held_bytes; /* on the device */
} Faulty;

#define FAULTY_KEY "faulty"
/* In every error. */
#define FAULTY_WORDS "was told to fail"
