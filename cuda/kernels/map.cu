/* A MAP pass with no transform: each thread takes SHAPE.points samples, or one through a run of frames. */
#include "steps.cuh"

extern "C" __global__ void
__launch_bounds__ (SHAPE.threads) run (const __grid_constant__ GstCufftLaunch launch)
{
  constexpr int POINTS = SHAPE.points, THREADS = SHAPE.threads;
  const long long n_lines = count_lines (launch.groups);
  unsigned clips = 0;

  for (long long first = (long long) blockIdx.x * POINTS * THREADS + threadIdx.x; first < n_lines;
       first += (long long) gridDim.x * POINTS * THREADS) {
    if constexpr (PASS.average != GST_CUFFT_AVERAGE_NONE) {
      constexpr GstCufftAverage MODE = PASS.average;
      const At run = find_line (first);
      At at = run;
      long long end;
      Real total = GST_CUFFT_AVERAGE_START (MODE);

      find_run (launch.groups, run.frame, at.frame, end);
#pragma unroll 8
      for (; at.frame < end; at.frame += launch.groups.runs)
        total = add_to_run<0> (total, unpack (fetch (launch, at)), launch, at);
      store ({ total, 0 }, launch, run, clips);
    } else {
      Complex v[POINTS];
      At at[POINTS];
#pragma unroll
      for (int i = 0; i < POINTS; i++) {
        at[i] = find_line (min (first + i * THREADS, n_lines - 1));
        v[i] = apply_steps<0, PASS.n_steps> (unpack (fetch (launch, at[i])), launch, at[i]);
      }
#pragma unroll
      for (int i = 0; i < POINTS; i++)
        if (first + i * THREADS < n_lines)
          store (v[i], launch, at[i], clips);
    }
  }
  report_clips (launch, clips);
}
