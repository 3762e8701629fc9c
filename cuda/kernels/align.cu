/* An ALIGN pass: a block is the team of one image. */
#include "total.cuh"

#define TEAM_SIZE SHAPE_THREADS
#define TEAM_MEMBER ((int) threadIdx.x)
#define TEAM_LANES 1
#define TEAM_VECTOR(clauses) _Pragma ("unroll 8")
#define team_wait __syncthreads
constexpr int SHAPE_THREADS = SHAPE.threads;

GST_CUFFT_INLINE double
team_total (double value, GstCufftAverage mode)
{
  static __shared__ double total;

  value = mode == GST_CUFFT_AVERAGE_MAX
              ? total_of_slices<GST_CUFFT_AVERAGE_MAX> (value, TEAM_MEMBER, TEAM_MEMBER, TEAM_SIZE, 1)
              : total_of_slices<GST_CUFFT_AVERAGE_MEAN> (value, TEAM_MEMBER, TEAM_MEMBER, TEAM_SIZE, 1);
  if (TEAM_MEMBER == 0)
    total = value;
  __syncthreads ();
  return total;
}

#include "shifts.h"

extern "C" __global__ void
__launch_bounds__ (SHAPE.threads) run (const __grid_constant__ GstCufftLaunch launch)
{
  constexpr GstCufftAlign align = ALIGN;
  constexpr long long CHANNELS = PASS.dims[1].length;

  for (long long image = blockIdx.x; image < launch.groups.n_frames * CHANNELS; image += gridDim.x)
    gst_cufft_align_image (align, &launch, image);
}
