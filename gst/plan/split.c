/* A transform whose one line exceeds a slab. */
#include "plan/builder.h"
#include "plan/edit.h"

#include <math.h>

/* A prime length that exceeds a slab cannot be split, so the host takes it where the frame lies. */
static void
add_on_host (GstCufftBuilder *builder, const GstCufftOp *op)
{
  gst_cufft_builder_close (builder);
  gst_cufft_pass_add_transform (&builder->open, op->axis, op, builder->is_complex, FALSE);
  builder->is_complex = !(op->real && op->inverse);
  gst_cufft_builder_store (builder, gst_cufft_builder_floats (builder))->on_host = TRUE;
  gst_cufft_builder_take (builder, op->axis, &op->map);
}

/* Reads the dense array of the open pass in another shape. */
static void
reshape (GstCufftBuilder *builder, guint rank, const gsize *sizes)
{
  GstCufftInput input = builder->open.inputs[0];
  gssize stride = (gssize) gst_cufft_format_bytes (input.array.format);

  memset (input.array.strides, 0, sizeof input.array.strides);
  for (guint d = rank; d--; stride *= (gssize) sizes[d])
    input.array.strides[d] = stride;
  gst_cufft_builder_open (builder, input, rank, sizes);
}

/* With n = n1 * n2, index i1 * n2 + i2 and bin k1 + n1 * k2: transforms along i1, a twiddle by k1 * i2, and
 * transforms along i2, stored transposed. */
void
gst_cufft_builder_split (GstCufftBuilder *builder, const GstCufftOp *op)
{
  enum { OUTER = 1, FIRST, SECOND, INNER, RANK };
  gsize n = op->length, n1 = (gsize) sqrt ((gdouble) n), sizes[GST_CUFFT_MAX_DIMS] = { 0 };
  guint rank = builder->open.rank;

  while (n % n1)
    n1--;
  if (n1 == 1) {
    add_on_host (builder, op);
    return;
  }
  if (op->real && op->inverse)
    gst_cufft_builder_double_pairs (builder, op);

  gsize split[RANK] = { 1, 1, n1, n / n1, 1 };
  for (guint d = 0; d < rank; d++) {
    sizes[d] = d == op->axis ? n : gst_cufft_builder_size (builder, d);
    split[d < op->axis ? OUTER : INNER] *= d == op->axis ? 1 : sizes[d];
  }
  GstCufftPlace place = { gst_cufft_format_float (builder->open.is_double, builder->is_complex), 0, sizes };
  if (!gst_cufft_builder_lies_as (builder, place))
    gst_cufft_builder_store (builder, place);
  reshape (builder, RANK, split);

  for (guint d = FIRST; d <= SECOND; d++) {
    GstCufftOp part = { op->kind, d, .map = gst_cufft_map_all (split[d]), .length = split[d],
                        .inverse = op->inverse };
    gst_cufft_builder_transform (builder, &part);
    if (d == FIRST)
      gst_cufft_builder_step (
          builder, (GstCufftStep){ GST_CUFFT_STEP_TWIDDLE, .dim = d, .inverse = op->inverse, .period = n });
  }
  gst_cufft_builder_store (builder, (GstCufftPlace){ gst_cufft_format_float (builder->open.is_double, TRUE),
                                                     1u << FIRST | 1u << INNER });
  reshape (builder, rank, sizes);
  if (op->real && op->inverse)
    gst_cufft_builder_take_real (builder);

  const GstCufftMap bins = gst_cufft_map_range (n, 0, 1, op->map.extent);
  gst_cufft_builder_take (builder, op->axis, &bins);
  gst_cufft_builder_take (builder, op->axis, &op->map);
}
