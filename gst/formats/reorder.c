#include "formats/reorder.h"

#include "tensor/parallel.h"

/* A box of the array goes through a core's second-level cache, and within it a tile through the first. */
#define BOX_BYTES ((gsize) 1 << 20)
#define TILE 64
/* Reading past a gap this long costs about as much as another call. */
#define MAX_GAP_BYTES 2048

#define MAX_DIMS GST_CUFFT_MAX_FILE_DIMS

typedef struct {
  guint8 *to;
  const GstCufftArrayView *view;
  gsize to_strides[MAX_DIMS];
  guint order[MAX_DIMS]; /* the axes by their stride in the source, the shortest first */
  gsize box[MAX_DIMS];

  const guint8 *from; /* or else: */
  const GstCufftReader *reader;
  guint64 offset_bytes;
  guint8 **stages; /* one a worker */
  GError *error;   /* the first; atomic */
} Reorder;

/* Inlined, so that a constant `item_bytes` makes each copy one move. */
GST_CUFFT_INLINE void
copy_items (guint8 *to, gsize to_stride, const guint8 *from, gsize stride, gsize n_items, gsize item_bytes)
{
  for (gsize i = 0; i < n_items; i++)
    memcpy (to + i * to_stride, from + i * stride, item_bytes);
}

static void
copy_line (guint8 *to, gsize to_stride, const guint8 *from, gsize stride, gsize n_items, gsize item_bytes)
{
  if (stride == item_bytes && to_stride == item_bytes)
    memcpy (to, from, n_items * item_bytes);
  else if (item_bytes == 1)
    copy_items (to, to_stride, from, stride, n_items, 1);
  else if (item_bytes == 2)
    copy_items (to, to_stride, from, stride, n_items, 2);
  else if (item_bytes == 4)
    copy_items (to, to_stride, from, stride, n_items, 4);
  else if (item_bytes == 8)
    copy_items (to, to_stride, from, stride, n_items, 8);
  else
    copy_items (to, to_stride, from, stride, n_items, item_bytes);
}

/* Halves a box along the axis whose items lie furthest apart even on their denser side. That keeps the runs
 * of bytes long in both the source and the result. */
static guint
axis_to_halve (const Reorder *reorder, const gsize *sizes, const gsize *strides)
{
  gsize longest = 0;
  guint chosen = 0;

  for (guint a = 0; a < reorder->view->rank; a++) {
    gsize extent = sizes[a] * MIN (strides[a], reorder->to_strides[a]);
    if (sizes[a] > 1 && extent > longest) {
      longest = extent;
      chosen = a;
    }
  }
  return chosen;
}

static void
copy_tile (const Reorder *reorder, guint8 *to, const guint8 *from, const GstCufftArrayView *tile,
           gsize n_items)
{
  gsize index[MAX_DIMS] = { 0 };
  guint along = tile->rank - 1;

  /* A short innermost axis, as of two channels, would make short loops. */
  for (guint a = tile->rank; a-- && tile->sizes[along] < TILE / 4;)
    along = tile->sizes[a] > tile->sizes[along] ? a : along;
  for (gsize n_lines = n_items / tile->sizes[along]; n_lines--;) {
    copy_line (to, reorder->to_strides[along], from, tile->strides[along], tile->sizes[along],
               tile->item_bytes);
    for (guint a = tile->rank; n_lines && a--;) {
      if (a != along && ++index[a] < tile->sizes[a]) {
        to += reorder->to_strides[a];
        from += tile->strides[a];
        break;
      }
      to -= a == along ? 0 : (index[a] - 1) * reorder->to_strides[a];
      from -= a == along ? 0 : (index[a] - 1) * tile->strides[a];
      index[a] = 0;
    }
  }
}

static void
copy_box (const Reorder *reorder, guint8 *to, const guint8 *from, GstCufftArrayView box)
{
  gsize n_items = 1;

  for (guint a = 0; a < box.rank; a++)
    n_items *= box.sizes[a];
  if (n_items <= (gsize) TILE * TILE) {
    copy_tile (reorder, to, from, &box, n_items);
    return;
  }
  guint a = axis_to_halve (reorder, box.sizes, box.strides);
  gsize size = box.sizes[a], half = box.sizes[a] = size / 2;
  copy_box (reorder, to, from, box);
  box.sizes[a] = size - half;
  copy_box (reorder, to + half * reorder->to_strides[a], from + half * box.strides[a], box);
}

/* Changes the strides of `box` to those that it has once it is read, in runs of `run_bytes` that each cover
 * the first `n_joined` axes of the order. Returns the bytes that it then takes. */
static gsize
stage_box (const Reorder *reorder, GstCufftArrayView *box, guint *n_joined, gsize *run_bytes)
{
  gsize size_bytes = box->item_bytes;
  guint i = 0;

  for (; i < box->rank; i++) {
    guint a = reorder->order[i];
    if (box->sizes[a] > 1 && box->strides[a] > size_bytes + MAX_GAP_BYTES)
      break;
    size_bytes += (box->sizes[a] - 1) * box->strides[a];
  }
  *n_joined = i;
  *run_bytes = size_bytes;
  for (; i < box->rank; i++) {
    box->strides[reorder->order[i]] = size_bytes;
    size_bytes *= box->sizes[reorder->order[i]];
  }
  return size_bytes;
}

static gboolean
read_box (const Reorder *reorder, guint64 offset_bytes, GstCufftArrayView *box, guint8 **stage,
          GError **error)
{
  guint n_joined;
  gsize run_bytes, size_bytes = stage_box (reorder, box, &n_joined, &run_bytes);

  /* No box needs more than a whole one, since a shorter side can only open gaps. */
  if (!*stage)
    *stage = g_malloc (BOX_BYTES);
  for (gsize run = 0; run < size_bytes / run_bytes; run++) {
    guint64 at = offset_bytes;
    for (gsize i = n_joined, rest = run; rest; rest /= box->sizes[reorder->order[i++]])
      at += rest % box->sizes[reorder->order[i]] * reorder->view->strides[reorder->order[i]];
    if (!gst_cufft_reader_fetch (reorder->reader, at, run_bytes, *stage + run * run_bytes, FALSE, error))
      return FALSE;
  }
  return TRUE;
}

static void
move_box (gsize index, guint worker, gpointer data)
{
  Reorder *reorder = data;
  GstCufftArrayView box = *reorder->view;
  gsize offset_bytes = 0;
  guint8 *to = reorder->to;
  GError *error = NULL;

  /* In the source's order, for a disk. */
  for (guint i = 0; i < box.rank; i++) {
    guint a = reorder->order[i];
    gsize n_boxes = (box.sizes[a] - 1) / reorder->box[a] + 1, begin = index % n_boxes * reorder->box[a];
    index /= n_boxes;
    box.sizes[a] = MIN (reorder->box[a], box.sizes[a] - begin);
    offset_bytes += begin * box.strides[a];
    to += begin * reorder->to_strides[a];
  }
  if (reorder->from)
    copy_box (reorder, to, reorder->from + offset_bytes, box);
  else if (g_atomic_pointer_get (&reorder->error))
    return;
  else if (read_box (reorder, reorder->offset_bytes + offset_bytes, &box, &reorder->stages[worker], &error))
    copy_box (reorder, to, reorder->stages[worker], box);
  else if (!g_atomic_pointer_compare_and_exchange (&reorder->error, NULL, error))
    g_error_free (error);
}

static gint
compare_strides (gconstpointer a, gconstpointer b, gpointer strides)
{
  gsize x = ((const gsize *) strides)[*(const guint *) a], y = ((const gsize *) strides)[*(const guint *) b];
  return (x > y) - (x < y);
}

static void
run (Reorder *reorder)
{
  const GstCufftArrayView *view = reorder->view;
  gsize dense_bytes = view->item_bytes, n_boxes = 1, run_bytes;
  guint n_joined;

  for (guint a = view->rank; a--; dense_bytes *= view->sizes[a]) {
    reorder->to_strides[a] = dense_bytes;
    reorder->order[a] = a;
    reorder->box[a] = view->sizes[a];
  }
  g_qsort_with_data (reorder->order, (gint) view->rank, sizeof (guint), compare_strides,
                     (gpointer) view->strides);
  for (;;) {
    GstCufftArrayView box = *view;
    memcpy (box.sizes, reorder->box, sizeof box.sizes);
    guint a = axis_to_halve (reorder, box.sizes, box.strides);
    if (stage_box (reorder, &box, &n_joined, &run_bytes) <= BOX_BYTES || box.sizes[a] == 1)
      break;
    reorder->box[a] -= reorder->box[a] / 2;
  }
  for (guint a = 0; a < view->rank; a++)
    n_boxes *= (view->sizes[a] - 1) / reorder->box[a] + 1;
  gst_cufft_parallel_for (n_boxes, move_box, reorder);
}

void
gst_cufft_reorder_copy (guint8 *to, const guint8 *from, const GstCufftArrayView *view)
{
  run (&(Reorder){ to, view, .from = from });
}

gboolean
gst_cufft_reorder_read (guint8 *to, const GstCufftReader *reader, guint64 offset_bytes,
                        const GstCufftArrayView *view, GError **error)
{
  guint n_workers = gst_cufft_parallel_width ();
  g_autofree guint8 **stages = g_new0 (guint8 *, n_workers);
  Reorder reorder = { to, view, .reader = reader, offset_bytes, stages };

  run (&reorder);
  for (guint w = 0; w < n_workers; w++)
    g_free (stages[w]);
  if (reorder.error)
    g_propagate_error (error, reorder.error);
  return !reorder.error;
}
