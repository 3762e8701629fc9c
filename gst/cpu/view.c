#include "cpu/view.h"

#include <string.h>

/* A strip this long is not joined to its neighbours: if they lie apart, that would cost a copy. */
#define LONG_STRIP_SAMPLES 512

static void
walk_start (GstCufftWalk *walk, const GstCufftBox *whole)
{
  walk->whole = whole;
  walk->part = *whole;
  memcpy (walk->part.size, walk->shape, sizeof walk->shape);
}

void
gst_cufft_walk_strips (GstCufftWalk *walk, const GstCufftBox *whole)
{
  gsize n = 1;

  for (guint i = whole->rank; i-- > 0;) {
    guint d = whole->order[i];
    walk->shape[d] = n >= LONG_STRIP_SAMPLES ? 1 : MIN (whole->size[d], GST_CUFFT_STRIP_SAMPLES / n);
    n *= walk->shape[d];
  }
  walk_start (walk, whole);
}

static void
cut_lines (GstCufftWalk *walk)
{
  guint inner = walk->whole->order[walk->whole->rank - 1];

  walk->part.size[inner] = walk->shape[inner] = MIN (walk->whole->size[inner], GST_CUFFT_LINE_SAMPLES);
}

void
gst_cufft_walk_long_strips (GstCufftWalk *walk, const GstCufftBox *whole)
{
  gst_cufft_walk_strips (walk, whole);
  cut_lines (walk);
}

void
gst_cufft_walk_lines (GstCufftWalk *walk, const GstCufftBox *whole)
{
  for (guint d = 0; d < whole->rank; d++)
    walk->shape[d] = d == whole->order[whole->rank - 1] ? whole->size[d] : 1;
  walk_start (walk, whole);
}

void
gst_cufft_walk_pieces (GstCufftWalk *walk, const GstCufftBox *whole)
{
  gst_cufft_walk_lines (walk, whole);
  cut_lines (walk);
}

gboolean
gst_cufft_walk_next (GstCufftWalk *walk)
{
  const GstCufftBox *whole = walk->whole;
  GstCufftBox *part = &walk->part;

  for (guint i = whole->rank; i-- > 0;) {
    guint d = whole->order[i];
    gsize next = part->begin[d] + part->size[d], left = whole->begin[d] + whole->size[d] - next;

    part->begin[d] = left ? next : whole->begin[d];
    part->size[d] = left ? MIN (left, walk->shape[d]) : walk->shape[d];
    if (left)
      return TRUE;
  }
  return FALSE;
}

static inline gsize
index_at (const GstCufftView *view, guint d, gsize position)
{
  return view->maps[d] ? gst_cufft_map_index (view->maps[d], position) : position;
}

gchar *
gst_cufft_view_first (const GstCufftView *view, const GstCufftBox *box)
{
  gssize offset = view->offset;

  for (guint d = 0; d < box->rank; d++)
    offset += (gssize) index_at (view, d, box->begin[d]) * view->strides[d];
  return view->base + offset;
}

/* How many of `size` positions from `begin` on are evenly spaced in memory. */
static gsize
count_straight (const GstCufftMap *map, gsize begin, gsize size)
{
  if (!map || size == 1)
    return size;
  if (map->list) {
    const guint64 *indices = (const guint64 *) g_bytes_get_data (map->list, NULL) + begin;
    gsize n = 1;
    while (n < size && indices[n] == indices[0] + n)
      n++;
    return n;
  }
  gsize index = gst_cufft_map_index (map, begin), room = map->step > 0 ? map->extent - 1 - index : index;
  return MIN (size, (map->step == 1 ? room : room / (gsize) ABS (map->step)) + 1);
}

static inline gssize
stride_of (const GstCufftView *view, guint d)
{
  return view->strides[d] * (view->maps[d] && !view->maps[d]->list ? view->maps[d]->step : 1);
}

gchar *
gst_cufft_view_dense (const GstCufftView *view, const GstCufftBox *box)
{
  gsize dense_stride = view->sample_bytes;

  for (guint i = box->rank; i-- > 0;) {
    guint d = box->order[i];
    if (box->size[d] > 1 && (stride_of (view, d) != (gssize) dense_stride ||
                             count_straight (view->maps[d], box->begin[d], box->size[d]) < box->size[d]))
      return NULL;
    dense_stride *= box->size[d];
  }
  gchar *first = gst_cufft_view_first (view, box);
  return ((guintptr) first & (view->alignment - 1)) == 0 ? first : NULL;
}

/* One loop of a copy. */
typedef struct {
  gsize n;
  gssize to, from; /* strides */
} Level;

GST_CUFFT_INLINE void
copy_plane (gchar *to, const gchar *from, Level inner, Level outer, gsize size_bytes)
{
  for (gssize j = 0; j < (gssize) outer.n; j++) {
#pragma GCC unroll 4
    for (gssize i = 0; i < (gssize) inner.n; i++)
      memcpy (to + j * outer.to + i * inner.to, from + j * outer.from + i * inner.from, size_bytes);
  }
}

/* For samples of 8 bytes that are written in a row along `inner` and read in a row along `outer`, two by two.
 */
static void
transpose_pairs (gchar *to, const gchar *from, Level inner, Level outer)
{
  typedef guint64 Pair __attribute__ ((vector_size (16), aligned (1), may_alias));

  for (gssize j = 0; j < (gssize) outer.n; j += 2) {
#pragma GCC unroll 2
    for (gssize i = 0; i < (gssize) inner.n; i += 2) {
      Pair a = *(const Pair *) (from + i * inner.from + j * 8),
           b = *(const Pair *) (from + (i + 1) * inner.from + j * 8);
      *(Pair *) (to + j * outer.to + i * 8) = (Pair){ a[0], b[0] };
      *(Pair *) (to + (j + 1) * outer.to + i * 8) = (Pair){ a[1], b[1] };
    }
  }
}

/* `levels` has two or more, innermost first. */
static void
copy_levels (gchar *to, const gchar *from, const Level *levels, guint n_levels, gsize size_bytes)
{
  if (n_levels > 2) {
    Level outer = levels[n_levels - 1];
    for (gssize i = 0; i < (gssize) outer.n; i++)
      copy_levels (to + i * outer.to, from + i * outer.from, levels, n_levels - 1, size_bytes);
    return;
  }
  /* The inner loop should be long, and write in a row. */
  gboolean swap = MIN (levels[0].n, levels[1].n) < 8 ? levels[1].n > levels[0].n
                                                     : ABS (levels[1].to) < ABS (levels[0].to);
  Level inner = levels[swap], outer = levels[!swap];

  if (size_bytes == 8 && inner.to == 8 && outer.from == 8 && (inner.n | outer.n) % 2 == 0) {
    transpose_pairs (to, from, inner, outer);
    return;
  }
  /* With a constant size, a piece is a few moves rather than a call. */
#define SIZE_CASE(size) \
  case size: \
    copy_plane (to, from, inner, outer, size); \
    break
  switch (size_bytes) {
    SIZE_CASE (1);
    SIZE_CASE (2);
    SIZE_CASE (3);
    SIZE_CASE (4);
    SIZE_CASE (6);
    SIZE_CASE (8);
    SIZE_CASE (16);
    SIZE_CASE (32);
    SIZE_CASE (64);
    SIZE_CASE (128);
  default:
    copy_plane (to, from, inner, outer, size_bytes);
  }
}

typedef struct {
  const GstCufftView *view;
  gboolean writes;
  gssize dense_strides[GST_CUFFT_MAX_DIMS];
} Copy;

/* Copies a box that no map bends. Dimensions that run on from each other on both sides become one. */
static void
copy_straight (const Copy *copy, const GstCufftBox *box, gchar *dense)
{
  Level levels[GST_CUFFT_MAX_DIMS] = { { .n = 1 }, { .n = 1 } };
  gsize size_bytes = copy->view->sample_bytes;
  guint n_levels = 0;

  for (guint i = box->rank; i-- > 0;) {
    guint d = box->order[i];
    gssize strides[] = { copy->dense_strides[d], stride_of (copy->view, d) };
    Level level = { box->size[d], strides[copy->writes], strides[!copy->writes] };
    Level *last = &levels[n_levels ? n_levels - 1 : 0];

    if (level.n == 1)
      continue;
    if (n_levels == 0 && level.to == (gssize) size_bytes && level.from == level.to)
      size_bytes *= level.n;
    else if (n_levels > 0 && level.to == last->to * (gssize) last->n &&
             level.from == last->from * (gssize) last->n)
      last->n *= level.n;
    else
      levels[n_levels++] = level;
  }
  gchar *sides[] = { dense, gst_cufft_view_first (copy->view, box) };
  copy_levels (sides[copy->writes], sides[!copy->writes], levels, MAX (n_levels, 2), size_bytes);
}

/* Cuts the box where a map along `d` or a later dimension wraps or jumps. */
static void
copy_pieces (const Copy *copy, const GstCufftBox *box, gchar *dense, guint d)
{
  while (d < box->rank && !copy->view->maps[d])
    d++;
  if (d == box->rank) {
    copy_straight (copy, box, dense);
    return;
  }
  GstCufftBox piece = *box;
  for (gsize done = 0; done < box->size[d]; done += piece.size[d]) {
    piece.begin[d] = box->begin[d] + done;
    piece.size[d] = count_straight (copy->view->maps[d], piece.begin[d], box->size[d] - done);
    copy_pieces (copy, &piece, dense + (gssize) done * copy->dense_strides[d], d + 1);
  }
}

static void
copy_box (const GstCufftView *view, const GstCufftBox *box, gchar *dense, gboolean writes)
{
  Copy copy = { .view = view, .writes = writes };
  gsize stride = view->sample_bytes;

  for (guint i = box->rank; i-- > 0; stride *= box->size[box->order[i]])
    copy.dense_strides[box->order[i]] = (gssize) stride;
  copy_pieces (&copy, box, dense, 0);
}

gpointer
gst_cufft_view_read (const GstCufftView *view, const GstCufftBox *box, gpointer spare)
{
  gchar *dense = gst_cufft_view_dense (view, box);

  if (dense)
    return dense;
  copy_box (view, box, spare, FALSE);
  return spare;
}

void
gst_cufft_view_write (const GstCufftView *view, const GstCufftBox *box, gconstpointer samples)
{
  copy_box (view, box, (gchar *) samples, TRUE);
}

void
gst_cufft_view_clear (const GstCufftView *view, const GstCufftBox *box)
{
  static const gdouble zeros[2 * GST_CUFFT_STRIP_SAMPLES];
  GstCufftWalk walk;

  gst_cufft_walk_strips (&walk, box);
  do
    gst_cufft_view_write (view, &walk.part, zeros);
  while (gst_cufft_walk_next (&walk));
}
