/* A MERGE pass. Threads along x take the values of a frame, and those along y slices of a group's runs. */
#include "total.cuh"

constexpr GstCufftAverage MODE = PASS.average;
constexpr long long SIZE = PASS.dims[1].length;
constexpr int IN = PASS.inputs[0].array.slot, OUT = PASS.output.slot;

GST_CUFFT_INLINE void
finish (const GstCufftLaunch &launch, long long group, long long value, double total)
{
  constexpr double GAIN = PASS.gain, DECIBELS = PASS.decibels;

  ((Real *) launch.slots[OUT])[group * SIZE + value] =
      gst_cufft_average_finish (total, MODE, gst_cufft_groups_seen (launch.groups, group), GAIN, DECIBELS);
}

/* Each frame depends on the one before, so one thread takes a value through them all. */
GST_CUFFT_INLINE void
decay (const GstCufftLaunch &launch, long long value)
{
  const GstCufftGroups groups = launch.groups;
  const double weight = 1 / (double) groups.group_frames;
  double y = launch.carry_in ? launch.carry_in[value] : GST_CUFFT_AVERAGE_START (MODE);

  for (long long group = 0, n_finished = gst_cufft_groups_finished (groups); group <= n_finished; group++) {
    const long long end = gst_cufft_groups_begin (groups, group + 1);
#pragma unroll 16
    for (long long frame = gst_cufft_groups_begin (groups, group); frame < end; frame++)
      y = gst_cufft_average_decay (y, __ldg ((const Real *) launch.slots[IN] + frame * SIZE + value), weight);
    if (group < n_finished)
      finish (launch, group, value, y);
  }
  launch.carry_out[value] = y;
}

extern "C" __global__ void
__launch_bounds__ (SHAPE.threads) run (const __grid_constant__ GstCufftLaunch launch)
{
  const GstCufftGroups groups = launch.groups;
  const long long n_values =
      SIZE * (MODE == GST_CUFFT_AVERAGE_EXPONENTIAL ? 1 : gst_cufft_groups_count (groups));

  for (long long first = (long long) blockIdx.x * blockDim.x; first < n_values;
       first += (long long) gridDim.x * blockDim.x) {
    const long long index = first + threadIdx.x, group = index / SIZE, value = index % SIZE;
    if constexpr (MODE == GST_CUFFT_AVERAGE_EXPONENTIAL) {
      if (index < n_values)
        decay (launch, value);
    } else {
      const long long n_runs = index < n_values && groups.n_frames ? groups.runs : 0;
      double total = group == 0 && threadIdx.y == 0 && launch.carry_in ? launch.carry_in[value]
                                                                       : GST_CUFFT_AVERAGE_START (MODE);
#pragma unroll 4
      for (long long r = threadIdx.y; r < n_runs; r += blockDim.y) {
        double partial = __ldg ((const Real *) launch.slots[IN] + (group * n_runs + r) * SIZE + value);
        total = GST_CUFFT_AVERAGE_ADD (MODE, total, partial);
      }
      total = total_of_slices<MODE> (total, threadIdx.y * blockDim.x + threadIdx.x, threadIdx.y, blockDim.y,
                                     blockDim.x);
      if (threadIdx.y == 0 && index < n_values && group < gst_cufft_groups_finished (groups))
        finish (launch, group, value, total);
      else if (threadIdx.y == 0 && index < n_values)
        launch.carry_out[value] = total;
    }
  }
}
