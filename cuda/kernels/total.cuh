/* Totals across the threads of a block, in a fixed order. */
#pragma once

/* `n_slices` threads, a power of two and `stride` apart, each bring a value; slice 0 gets their total. All
 * threads of the block call it. */
template <GstCufftAverage MODE>
GST_CUFFT_INLINE double
total_of_slices (double value, int thread, int slice, int n_slices, int stride)
{
  static __shared__ double values[1024];

  for (int half = n_slices / 2; half; half /= 2) {
    values[thread] = value;
    __syncthreads ();
    if (slice < half) {
      double other = values[thread + half * stride];
      value = GST_CUFFT_AVERAGE_ADD (MODE, value, other);
    }
    __syncthreads ();
  }
  return value;
}
