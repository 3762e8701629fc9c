/* The cuFFT peer: what the library reaches from C. Prints a route's name and its samples a second, one a
 * line.
 *
 *   nvcc -O3 -arch=native peer_cufft.cu -lcufft -lnvrtc && ./a.out psd|u8fft */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cufftXt.h>
#include <functional>
#include <nvrtc.h>
#include <string>
#include <vector>

#define CHECK(call) check ((int) (call), #call)

static const size_t n_samples = 1 << 28;

static void
check (int status, const char *call)
{
  if (status != 0) {
    fprintf (stderr, "%s failed with %d\n", call, status);
    exit (EXIT_FAILURE);
  }
}

template <typename T>
static T *
allocate (size_t count)
{
  T *address;
  CHECK (cudaMalloc (&address, count * sizeof (T)));
  return address;
}

static void
report (const char *route, const std::function<void ()> &run)
{
  std::vector<double> seconds;

  for (int i = 0; i < 11; i++) {
    auto start = std::chrono::steady_clock::now ();
    run ();
    CHECK (cudaGetLastError ());
    CHECK (cudaDeviceSynchronize ());
    seconds.push_back (std::chrono::duration<double> (std::chrono::steady_clock::now () - start).count ());
  }
  std::sort (seconds.begin (), seconds.end ());
  printf ("%s %g\n", route, n_samples / seconds[seconds.size () / 2]);
}

static __global__ void
fill_noise (unsigned char *bytes)
{
  size_t i = blockIdx.x * 256ull + threadIdx.x;
  unsigned hash = (unsigned) i * 2654435761u;
  bytes[i] = (hash ^ hash >> 15) * 2246822519u >> 24;
}

static __global__ void
fill_hann (float *window)
{
  int i = blockIdx.x * 256 + threadIdx.x;
  window[i] = 0.5f - 0.5f * cospif (i / 2048.0f);
}

static __global__ void
unpack (const uchar4 *in, const float2 *window, float4 *out)
{
  size_t i = blockIdx.x * 256ull + threadIdx.x;
  uchar4 u = in[i];
  float2 w = window[i & 2047];
  out[i] = { (u.x - 127.5f) * w.x, (u.y - 127.5f) * w.x, (u.z - 127.5f) * w.y, (u.w - 127.5f) * w.y };
}

static __global__ void
add_power (const float2 *spectra, size_t first_frame, float *sums)
{
  int bin = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;

  for (int f = 0; f < 16; f++) {
    float2 z = spectra[(blockIdx.y * 16ull + f) * 4096 + bin];
    sum += z.x * z.x + z.y * z.y;
  }
  atomicAdd (sums + (first_frame + blockIdx.y * 16) / 1024 * 4096 + bin, sum);
}

/* Three passes, over all of the input or over tiles that stay in the L2 cache. Callbacks are slower here. */
static void
psd (const unsigned char *raw)
{
  float2 *spectra = allocate<float2> (n_samples);
  float *window = allocate<float> (4096), *sums = allocate<float> (n_samples / 1024);
  cudaStream_t streams[2];

  fill_hann<<<16, 256>>> (window);
  CHECK (cudaMemset (sums, 0, n_samples / 1024 * sizeof *sums));
  for (cudaStream_t &stream : streams)
    CHECK (cudaStreamCreate (&stream));
  for (size_t tile : { n_samples, size_t (1) << 21, size_t (1) << 20 }) {
    cufftHandle plans[2];
    for (int k = 0; k < 2; k++) {
      CHECK (cufftPlan1d (&plans[k], 4096, CUFFT_C2C, tile / 4096));
      CHECK (cufftSetStream (plans[k], streams[k]));
    }
    report (("tiles-" + std::to_string (tile >> 17) + "M").c_str (), [&] {
      for (size_t first = 0, k = 0; first < n_samples; first += tile, k ^= 1) {
        float2 *z = spectra + k * tile;
        unpack<<<tile / 512, 256, 0, streams[k]>>> ((uchar4 *) (raw + 2 * first), (float2 *) window,
                                                    (float4 *) z);
        CHECK (cufftExecC2C (plans[k], z, z, CUFFT_FORWARD));
        add_power<<<dim3 (16, tile / 65536), 256, 0, streams[k]>>> (z, first / 4096, sums);
      }
    });
  }
}

static void
set_callback (cufftHandle plan, const char *name, const char *source, cufftXtCallbackType type, void *data)
{
  cudaDeviceProp device;
  nvrtcProgram program;
  size_t size_bytes;

  CHECK (cudaGetDeviceProperties (&device, 0));
  std::string arch = "-arch=compute_" + std::to_string (10 * device.major + device.minor);
  const char *options[] = { "-dlto", "-rdc=true", arch.c_str () };
  CHECK (nvrtcCreateProgram (&program, source, "callback.cu", 0, nullptr, nullptr));
  CHECK (nvrtcCompileProgram (program, 3, options));
  CHECK (nvrtcGetLTOIRSize (program, &size_bytes));
  /* The plan refers to both allocations for the rest of the process. */
  char *code = new char[size_bytes];
  CHECK (nvrtcGetLTOIR (program, code));
  CHECK (cufftXtSetJITCallback (plan, name, code, size_bytes, type, new void *(data)));
}

/* One plan, with the unpacking and the quantising as its callbacks. */
static void
u8fft (const unsigned char *raw)
{
  const size_t length = 1 << 18, n_frames = n_samples / length, n_bins = n_frames * (length / 2 + 1);
  float2 *spectra = allocate<float2> (n_bins);
  cufftHandle plan;
  size_t work_bytes;

  CHECK (cufftCreate (&plan));
  set_callback (plan, "load",
                "__device__ float load (void *in, unsigned long long i, void *, void *)"
                "{ return (((unsigned char *) in)[i] - 128.0f) / 128; }",
                CUFFT_CB_LD_REAL, nullptr);
  set_callback (plan, "store",
                "__device__ void store (void *, unsigned long long i, float2 z, void *out, void *)"
                "{ ((char2 *) out)[i] = make_char2 (fminf (127, fmaxf (-128, rintf (z.x * 0.1f))),"
                "                                   fminf (127, fmaxf (-128, rintf (z.y * 0.1f)))); }",
                CUFFT_CB_ST_COMPLEX, allocate<char2> (n_bins));
  CHECK (cufftMakePlan1d (plan, length, CUFFT_R2C, n_frames, &work_bytes));
  report ("callbacks", [&] { CHECK (cufftExecR2C (plan, (float *) raw, spectra)); });
}

int
main (int argc, char **argv)
{
  std::string job = argc == 2 ? argv[1] : "";

  if (job != "psd" && job != "u8fft") {
    fprintf (stderr, "usage: %s psd|u8fft\n", argv[0]);
    return EXIT_FAILURE;
  }
  unsigned char *raw = allocate<unsigned char> (2 * n_samples);
  fill_noise<<<2 * n_samples / 256, 256>>> (raw);
  (job == "psd" ? psd : u8fft) (raw);
  return EXIT_SUCCESS;
}
