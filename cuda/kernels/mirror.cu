/* Readies the input of a real inverse for cuFFT, which wants the DC and Nyquist bins of the last axis to be
 * their own mirror images along the others. Keeping only that part of them gives what NumPy gives. */
constexpr long long LENGTH = PASS.dims[PASS.rank - 1].length, BINS = LENGTH / 2 + 1,
                    N_LINES = PASS.dims[1].length;
constexpr long long HEIGHT = PASS.rank > 4 ? PASS.dims[2].length : 1,
                    WIDTH = PASS.rank > 3 ? PASS.dims[PASS.rank - 2].length : 1;
constexpr int IN = PASS.inputs[0].array.slot;

extern "C" __global__ void
__launch_bounds__ (SHAPE.threads) run (const __grid_constant__ GstCufftLaunch launch)
{
  Complex *rows = (Complex *) launch.slots[IN];

  for (long long row = (long long) blockIdx.x * blockDim.x + threadIdx.x;
       row < launch.groups.n_frames * N_LINES * HEIGHT * WIDTH; row += (long long) gridDim.x * blockDim.x) {
    const long long x = row % WIDTH, y = row / WIDTH % HEIGHT;
    const long long mirror = row + ((HEIGHT - y) % HEIGHT - y) * WIDTH + (WIDTH - x) % WIDTH - x;
    for (int side = 0; side < (LENGTH % 2 ? 1 : 2) && row <= mirror; side++) {
      Complex &a = rows[row * BINS + side * (BINS - 1)], &b = rows[mirror * BINS + side * (BINS - 1)];
      const Complex mean = { (a.re + b.re) / 2, (a.im - b.im) / 2 };
      a = mean;
      b = { mean.re, -mean.im };
    }
  }
}
