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

/* Each frame depends on the one before, but linearly. So every slice of the frames first runs from nothing,
 * which tells what it would make of any start; then it finds its true start from the slices before it, and
 * runs again. */
GST_CUFFT_INLINE void
decay (const GstCufftLaunch &launch, long long value, bool is_stored)
{
  static __shared__ double firsts[SHAPE.threads], lasts[SHAPE.threads], remainders[SHAPE.threads];
  const GstCufftGroups groups = launch.groups;
  const long long begin = groups.n_frames * threadIdx.y / blockDim.y,
                  end = groups.n_frames * (threadIdx.y + 1) / blockDim.y;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  const bool is_last = threadIdx.y + 1 == blockDim.y;
  const Real *samples = (const Real *) launch.slots[IN] + value;
  const double weight = 1 / (double) groups.group_frames;
  double y = GST_CUFFT_AVERAGE_START (MODE), first = y, remainder = 1;

#pragma unroll 8
  for (long long frame = is_last ? end : begin; frame < end; frame++) {
    const double x = __ldg (samples + frame * SIZE);
    y = gst_cufft_average_decay (y, x, weight);
    first = first == first ? first : y;
    remainder *= x - x == 0 ? 1 - weight : 1;
  }
  __syncthreads ();
  firsts[thread] = first;
  lasts[thread] = y;
  remainders[thread] = remainder;
  __syncthreads ();

  y = launch.carry_in ? launch.carry_in[value] : GST_CUFFT_AVERAGE_START (MODE);
  for (int before = threadIdx.x; before < thread; before += blockDim.x)
    if (firsts[before] == firsts[before])
      y = lasts[before] + (y == y ? (y - firsts[before]) * remainders[before] : 0);
  long long group = (begin + groups.carried) / groups.group_frames;
  for (long long frame = begin; frame < end; group++) {
    const long long group_end = (group + 1) * groups.group_frames - groups.carried;
#pragma unroll 8
    for (; frame < min (group_end, end); frame++)
      y = gst_cufft_average_decay (y, __ldg (samples + frame * SIZE), weight);
    if (is_stored && frame == group_end)
      finish (launch, group, value, y);
  }
  if (is_stored && is_last && groups.flush && (groups.carried + groups.n_frames) % groups.group_frames)
    finish (launch, gst_cufft_groups_count (groups) - 1, value, y);
  if (is_stored && is_last)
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
      decay (launch, value, index < n_values);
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
