/* A SUM pass: a block makes SHAPE.lines totals, each from slices of the summed positions. */
#include "steps.cuh"
#include "total.cuh"

extern "C" __global__ void
__launch_bounds__ (SHAPE.threads) run (const __grid_constant__ GstCufftLaunch launch)
{
  constexpr int LINES = SHAPE.lines, SLICES = SHAPE.threads / LINES, STRIDE = SHAPE.lines_first ? LINES : 1;
  constexpr Count SUMMED = count_positions (true);
  constexpr double GAIN = PASS.gain;
  const int thread = threadIdx.x, slice = thread / STRIDE % SLICES;
  const long long n_lines = count_lines (launch.groups);
  unsigned clips = 0;

  for (long long first = (long long) blockIdx.x * LINES; first < n_lines;
       first += (long long) gridDim.x * LINES) {
    const long long line = first + (STRIDE == 1 ? thread / SLICES : thread % LINES);
    const At result = find_line (min (line, n_lines - 1));
    double re = 0, im = 0;
#pragma unroll 4
    for (Count index = slice; index < SUMMED; index += SLICES) {
      At at = result;
      spread<true> (at, index);
      Complex v = apply_steps<0, PASS.n_steps> (unpack (fetch (launch, at)), launch, at);
      re += v.re;
      im += v.im;
    }
    re = total_of_slices<GST_CUFFT_AVERAGE_MEAN> (re, thread, slice, SLICES, STRIDE);
    if constexpr (PASS.stores_complex)
      im = total_of_slices<GST_CUFFT_AVERAGE_MEAN> (im, thread, slice, SLICES, STRIDE);
    if (slice == 0 && line < n_lines)
      store ({ (Real) (re * GAIN), (Real) (im * GAIN) }, launch, result, clips);
  }
}
