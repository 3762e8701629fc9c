/* A MAP pass with transforms, whose tiles never leave the chip between the load and the store.
 *
 * With SHAPE.halves, its one transform is real and runs on pairs of samples. Any other real transform runs as
 * a complex one: forward keeps half of the bins, and inverse doubles the paired bins and keeps the real part.
 */
#include "steps.cuh"

#include "tile.cuh"

#include "parts.cuh"

/* The last transform before step `end`. */
constexpr int
transform_before (int end)
{
  while (--end >= 0 && PASS.steps[end].kind != GST_CUFFT_STEP_TRANSFORM) {
  }
  return end;
}

constexpr int
find_first_transform ()
{
  int s = 0;
  while (PASS.steps[s].kind != GST_CUFFT_STEP_TRANSFORM)
    s++;
  return s;
}

constexpr int FIRST = find_first_transform (), LAST = transform_before (PASS.n_steps);
constexpr int LOAD_DIM = PASS.steps[FIRST].dim, STORE_DIM = PASS.steps[LAST].dim;
constexpr bool LOADS_PAIRS = SHAPE.halves && !PASS.steps[FIRST].inverse,
               STORES_PAIRS = SHAPE.halves && !LOADS_PAIRS;
constexpr bool AVERAGES = PASS.average != GST_CUFFT_AVERAGE_NONE;
constexpr int FRAMES = SHAPE.frames, HALF = tile_length (LOAD_DIM), HALF_THREADS = HALF / POINTS;

/* Where the twiddles of dimension `d` start; those that join halves come last. Equal lengths share theirs. */
constexpr int
table_start (int d)
{
  int start = 0;
  for (int before = 1; before < d && (d == PASS.rank || tile_length (before) != tile_length (d)); before++)
    start += tile_length (before);
  return start;
}

constexpr int HALVES_START = table_start (PASS.rank);
__device__ Complex twiddle_table[HALVES_START + (SHAPE.halves ? HALF / 2 : 0)];

extern "C" __global__ void
set_up ()
{
  for_constants<1, PASS.rank> ([&] (auto d) {
    constexpr int N = tile_length (d), START = table_start (d);
    constexpr Radices RADICES = SHAPE.radices[d];
    for (int i = threadIdx.x; i < N - 1; i += blockDim.x)
      twiddle_table[START + i] = make_twiddle (RADICES, i);
  });
  for (int k = threadIdx.x; k < (SHAPE.halves ? HALF / 2 : 0); k += blockDim.x)
    twiddle_table[HALVES_START + k] = make_half_twiddle (HALF, k);
}

/* With halves, a thread has POINTS + 1 bins: POINTS / 2 from the start, their partners from the end, and the
 * middle one, which only the line's first thread uses. */
constexpr int N_BINS = SHAPE.halves ? POINTS + 1 : POINTS;

GST_CUFFT_INLINE At
nth_bin (At first, int i)
{
  const bool is_partner = i >= POINTS / 2 && i < POINTS;
  first.on[LOAD_DIM] *= is_partner ? -1 : i < POINTS;
  first.plus[LOAD_DIM] = i == POINTS  ? HALF / 2
                         : is_partner ? HALF - (i - POINTS / 2) * HALF_THREADS
                                      : i * HALF_THREADS;
  return first;
}

/* Sample 0 or 1 of a pair. */
GST_CUFFT_INLINE At
nth_sample (At first, int i, int part)
{
  first.on[LOAD_DIM] *= 2;
  first.plus[LOAD_DIM] = 2 * i * HALF_THREADS + part;
  return first;
}

/* Whether one access can take both samples of a pair. */
constexpr bool
has_pairs (int which)
{
  const Array array = array_of (which);
  const Map map = which == OUTPUT ? PASS.dims[LOAD_DIM].store : PASS.dims[LOAD_DIM].load;
  const int pair_bytes = 2 * sample_bytes (which);
  bool fits = !array.is_complex && array.strides[LOAD_DIM] * 2 == pair_bytes && 16 % pair_bytes == 0 &&
              array.offset % pair_bytes == 0 && is_all (map) && map.size % 2 == 0;

  for (int d = 0; d < PASS.rank; d++)
    fits &= d == LOAD_DIM || array.strides[d] % pair_bytes == 0;
  return fits;
}

constexpr bool FETCHES_PAIRS =
    LOADS_PAIRS && has_pairs (FIRST_INPUT) && PASS.combine == GST_CUFFT_COMBINE_NONE;
constexpr int N_FETCHES = STORES_PAIRS ? N_BINS : POINTS, N_PARTS = LOADS_PAIRS && !FETCHES_PAIRS ? 2 : 1;

/* The input behind one point. */
struct FetchedPoint {
  Fetched parts[N_PARTS];
};

GST_CUFFT_INLINE At
nth_fetch (const At &line, int i, int part)
{
  const At first = first_point<LOAD_DIM> (line);
  return join_parts<false> (LOADS_PAIRS    ? nth_sample (first, i, part)
                            : STORES_PAIRS ? nth_bin (first, i)
                                           : nth_point<LOAD_DIM> (first, i));
}

/* Whether `at` is loaded, not padding. */
GST_CUFFT_INLINE bool
is_loaded (const At &at)
{
  bool inside = true;
  for_constants<1, PASS.rank> ([&] (auto d) {
    constexpr Dim dim = PASS.dims[d];
    constexpr long long LENGTH = dim.join.parts && !dim.join.at_store ? dim.join.length : dim.length;
    constexpr bool IS_HALF = (STORES_PAIRS && d == LOAD_DIM) || dim.join.mirrors;
    if constexpr (dim.load.size < (IS_HALF ? LENGTH / 2 + 1 : LENGTH))
      inside &= at[d] < (Index) dim.load.size;
  });
  return inside;
}

template <int WHICH>
GST_CUFFT_INLINE Raw
fetch_pair (const GstCufftLaunch &launch, const At &at)
{
  return load_raw<2 * sample_bytes (WHICH), 16> (address_of<WHICH> (launch, at));
}

GST_CUFFT_INLINE FetchedPoint
fetch_point (const GstCufftLaunch &launch, const At &line, int i)
{
  FetchedPoint point;
#pragma unroll
  for (int part = 0; part < N_PARTS; part++) {
    const At at = nth_fetch (line, i, part);
    if constexpr (FETCHES_PAIRS)
      point.parts[part] = is_loaded (at) ? Fetched{ fetch_pair<FIRST_INPUT> (launch, at) } : Fetched{};
    else
      point.parts[part] = is_loaded (at) ? fetch (launch, at) : Fetched{};
  }
  return point;
}

GST_CUFFT_INLINE void
fetch_tile (FetchedPoint (&fetched)[N_FETCHES], const GstCufftLaunch &launch, const At &line)
{
#pragma unroll
  for (int i = 0; i < N_FETCHES; i++)
    fetched[i] = fetch_point (launch, line, i);
}

/* The steps before the transform on two real samples, with one access for both of a window's weights. */
GST_CUFFT_INLINE Complex
prepare_pair (Complex pair, const GstCufftLaunch &launch, const At &even, const At &odd)
{
  for_constants<0, FIRST> ([&] (auto s) {
    if constexpr (PASS.steps[s].kind == GST_CUFFT_STEP_MULTIPLY && has_pairs (s)) {
      const Complex weights = decode<s, true> (fetch_pair<s> (launch, even));
      pair = { pair.re * weights.re, pair.im * weights.im };
    } else {
      pair = { apply_step<s> ({ pair.re, 0 }, launch, even).re,
               apply_step<s> ({ pair.im, 0 }, launch, odd).re };
    }
  });
  return pair;
}

GST_CUFFT_INLINE Complex
unpack_point (const FetchedPoint &point, const GstCufftLaunch &launch, const At &line, int i)
{
  const auto sample = [&] (int part) {
    const At at = nth_fetch (line, i, part);
    return is_loaded (at) ? mirror (apply_steps<0, FIRST> (unpack (point.parts[part]), launch, at), at)
                          : Complex{};
  };

  if constexpr (FETCHES_PAIRS) {
    const At even = nth_fetch (line, i, 0);
    return is_loaded (even) ? prepare_pair (decode<FIRST_INPUT, true> (point.parts[0].first), launch, even,
                                            nth_fetch (line, i, 1))
                            : Complex{};
  } else if constexpr (LOADS_PAIRS) {
    return { sample (0).re, sample (1).re };
  } else {
    return sample (0);
  }
}

/* The rows of a fold that one turn of its loop takes. */
constexpr int
count_rows_at_once (int n_rows)
{
  int count = 8;
  while (n_rows % count)
    count--;
  return count;
}

/* Sums over the folded dimension, for the first `n_frames` of FRAMES frames from that of `line` on; the
 * others get any values. Row r of a frame is row r - 1 of the next, so each is loaded once, and so is each
 * operand. */
GST_CUFFT_INLINE void
fold_tiles (Complex (&v)[FRAMES][N_BINS], const GstCufftLaunch &launch, At line, int n_frames)
{
  constexpr int FOLDED = PASS.folded_dim, N_ROWS = PASS.dims[FOLDED].load.size,
                ROWS = count_rows_at_once (N_ROWS);

#pragma unroll
  for (int i = 0; i < FRAMES * N_BINS; i++)
    v[i / N_BINS][i % N_BINS] = { -0.0f, -0.0f };
#pragma unroll 1
  for (line.on[FOLDED] = 0; line.on[FOLDED] < N_ROWS; line.on[FOLDED] += ROWS) {
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
      FetchedPoint fetched[ROWS + FRAMES - 1];
      At at = line;
#pragma unroll
      for (int r = 0; r < ROWS + FRAMES - 1; r++) {
        at.frame = line.frame + (r < ROWS ? 0 : min (r - ROWS + 1, n_frames - 1));
        at.plus[FOLDED] = r < ROWS ? r : ROWS - 1;
        fetched[r] = fetch_point (launch, at, i);
      }
#pragma unroll
      for (int r = 0; r < ROWS * FRAMES; r++) {
        const int row = r / FRAMES, f = r % FRAMES;
        at.frame = line.frame + min (f, n_frames - 1);
        at.plus[FOLDED] = row;
        v[f][i] = v[f][i] + unpack_point (fetched[row + f], launch, at, i);
      }
    }
  }
}

/* Between the POINTS of the complex transform and the N_BINS of the real one, in either direction. */
template <typename Source>
GST_CUFFT_INLINE void
join_tile (Complex (&v)[N_BINS], unsigned &turn, Source &twiddles)
{
  constexpr int UPPER = POINTS / 2;
  const At first = first_point<LOAD_DIM> ({});
  const Line<LOAD_DIM> line (turn, first);
  const int t = first.on[LOAD_DIM];

  if constexpr (LOADS_PAIRS && Source::HAS_DATA) {
    v[POINTS] = conjugate (v[UPPER]);
    line.begin ();
#pragma unroll
    for (int i = UPPER; i < POINTS; i++)
      line.plain_at (t, i * HALF_THREADS) = v[i];
    line.end ();
#pragma unroll
    for (int i = 0; i < UPPER; i++)
      v[UPPER + i] = i == 0 && t == 0 ? v[0] : line.plain_at (HALF - t, -i * HALF_THREADS);
  }
  if (STORES_PAIRS && t == 0)
    v[0].im = v[UPPER].im = 0;
#pragma unroll
  for (int i = 0; i < UPPER; i++)
    join_halves<STORES_PAIRS> (v[i], v[UPPER + i],
                               twiddles.get (twiddles.table + t + (HALVES_START + i * HALF_THREADS)));
  if constexpr (STORES_PAIRS && Source::HAS_DATA) {
    line.begin ();
    line.plain_at (t ? HALF - t : HALF / 2, 0) = t ? v[UPPER] : conjugate (v[N_BINS - 1]) * (Real) 2;
#pragma unroll
    for (int i = 1; i < UPPER; i++)
      line.plain_at (HALF - t, -i * HALF_THREADS) = v[UPPER + i];
    line.end ();
#pragma unroll
    for (int i = UPPER; i < POINTS; i++)
      v[i] = line.plain_at (t, i * HALF_THREADS);
  }
}

/* Whether `at` is within the half spectrum of a real transform that runs as a complex one. */
GST_CUFFT_INLINE bool
is_in_half (const At &at)
{
  bool inside = true;
  for_constants<FIRST, LAST + 1> ([&] (auto s) {
    constexpr Step step = PASS.steps[s];
    constexpr Index LAST_BIN = PASS.dims[step.dim].length / 2;
    if constexpr (step.kind == GST_CUFFT_STEP_TRANSFORM && step.real)
      inside &= at[step.dim] <= LAST_BIN;
  });
  return inside;
}

template <int S, typename Source>
GST_CUFFT_INLINE void
transform_step (Complex (&v)[POINTS], unsigned &turn, Source &twiddles)
{
  constexpr Step step = PASS.steps[S];
  constexpr int D = step.dim, N = tile_length (D), START = table_start (D),
                BEFORE = S == FIRST ? D : PASS.steps[transform_before (S)].dim;
  const At first = first_point<D> ({});

  if constexpr (BEFORE != D && Source::HAS_DATA)
    turn_tile<BEFORE, D> (v, turn);
  if constexpr (step.real && step.inverse && !SHAPE.halves) {
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
      const Index bin = nth_point<D> (first, i)[D];
      v[i] = 2 * bin > N ? Complex{} : bin == 0 || 2 * bin == N ? v[i] : v[i] * (Real) 2;
    }
  }
  transform_line<N, SHAPE.radices[D], step.inverse> (v, first.on[D], Line<D> (turn, first),
                                                     twiddles.table + START, twiddles);
}

/* Lines past the end store the last one's total again. */
template <int S>
GST_CUFFT_INLINE void
tally_tile (const Complex (&v)[POINTS], const GstCufftLaunch &launch, const At &line, unsigned &turn)
{
  constexpr int D = PASS.steps[S].dim, THREADS = tile_length (D) / POINTS;
  const At first = first_point<D> (line);
  const Line<D> shared (turn, first);
  Real total = 0;

#pragma unroll
  for (int i = 0; i < POINTS; i++)
    total += gst_cufft_magnitude (v[i]);
  shared.begin ();
  shared.plain_at (first.on[D], 0).re = total;
  shared.end ();
  if (first.on[D] == 0) {
    for (int t = 1; t < THREADS; t++)
      total += shared.plain_at (t, 0).re;
    *(Real *) address_of<S> (launch, first) = total;
  }
}

/* From the first transform to the last. */
template <TwiddleMode MODE>
GST_CUFFT_INLINE void
transform_tile (Complex (&bins)[N_BINS], const GstCufftLaunch &launch, const At &line, unsigned &turn,
                Complex *held)
{
  Twiddles<MODE> twiddles = { MODE == TWIDDLES_READ ? unknown (twiddle_table) : twiddle_table, held, 0 };
  Complex v[POINTS];

  if constexpr (STORES_PAIRS)
    join_tile (bins, turn, twiddles);
#pragma unroll
  for (int i = 0; i < POINTS; i++)
    v[i] = bins[i];
  for_constants<FIRST, LAST + 1> ([&] (auto s) {
    if constexpr (PASS.steps[s].kind == GST_CUFFT_STEP_TRANSFORM) {
      transform_step<s> (v, turn, twiddles);
    } else if constexpr (PASS.steps[s].kind == GST_CUFFT_STEP_TALLY) {
      if constexpr (MODE != TWIDDLES_FILL)
        tally_tile<s> (v, launch, line, turn);
    } else {
      constexpr int D = PASS.steps[transform_before (s)].dim;
#pragma unroll
      for (int i = 0; i < POINTS; i++) {
        const At at = nth_point<D> (first_point<D> (line), i);
        v[i] = is_in_half (at) ? apply_step<s> (v[i], launch, at) : Complex{};
      }
    }
  });
#pragma unroll
  for (int i = 0; i < POINTS; i++)
    bins[i] = v[i];
  if constexpr (LOADS_PAIRS)
    join_tile (bins, turn, twiddles);
}

constexpr int N_RESULTS = STORES_PAIRS ? 2 * POINTS : N_BINS;

/* Finds where this thread's result `i` goes in the output; false if it is not kept. */
GST_CUFFT_INLINE bool
place_result (At &at, int i)
{
  const At first = first_point<STORE_DIM> (at);
  bool is_kept = !LOADS_PAIRS || i < POINTS || first.on[LOAD_DIM] == 0;

  at = LOADS_PAIRS    ? nth_bin (first, i)
       : STORES_PAIRS ? nth_sample (first, i / 2, i % 2)
                      : nth_point<STORE_DIM> (first, i);
  at = join_parts<true> (at);
  is_kept &= !is_repeated (at);
  for_constants<1, PASS.rank> ([&] (auto d) {
    constexpr Map map = PASS.dims[d].store;
    constexpr Count STEP = map.step < 0 ? -map.step : map.step;
    if constexpr (!SHAPE.halves && map.extent < PASS.dims[d].length)
      is_kept &= at[d] < (Index) map.extent;
    if constexpr (!SHAPE.halves && d == STORE_DIM && map.step == 1 && map.extent == PASS.dims[d].length &&
                  map.start % (map.extent / POINTS) == 0) {
      /* A shift by whole points moves all threads alike. */
      at.plus[d] = (at.plus[d] + (Index) (map.extent - map.start)) % (Index) map.extent;
      is_kept &= map.size == map.extent || at[d] < (Index) map.size;
    } else if constexpr (!is_all (map)) {
      Index distance = map.step < 0 ? (Index) map.start - at[d] : at[d] - (Index) map.start;
      at.plus[d] = 0;
      distance += distance < 0 ? (Index) map.extent : 0;
      at.on[d] = (Count) distance / STEP;
      if constexpr (map.size < map.extent)
        is_kept &= (Count) distance % STEP == 0 && at.on[d] < (Index) map.size;
    }
  });
  return is_kept;
}

GST_CUFFT_INLINE Complex
nth_result (const Complex (&v)[N_BINS], int i, const At &at)
{
  constexpr bool IS_COMPLEX = LAST + 1 < PASS.n_steps ? PASS.steps[LAST + 1].is_complex : PASS.stores_complex;

  if constexpr (STORES_PAIRS)
    return { i % 2 ? v[i / 2].im : v[i / 2].re, 0 };
  else
    return mirror ({ v[i].re, IS_COMPLEX ? v[i].im : 0 }, at);
}

GST_CUFFT_INLINE void
store_tile (const Complex (&v)[N_BINS], const GstCufftLaunch &launch, const At &line, unsigned &clips)
{
  constexpr bool WRITES_PAIRS = STORES_PAIRS && has_pairs (OUTPUT);
#pragma unroll
  for (int i = 0; i < N_RESULTS; i += WRITES_PAIRS ? 2 : 1) {
    At at = line, next = line;
    if (!place_result (at, i))
      continue;
    Complex result = apply_steps<LAST + 1, PASS.n_steps> (nth_result (v, i, at), launch, at);
    if constexpr (WRITES_PAIRS) {
      place_result (next, i + 1);
      result.im = apply_steps<LAST + 1, PASS.n_steps> (nth_result (v, i + 1, next), launch, next).re;
    }
    store<WRITES_PAIRS> (result, launch, at, clips);
  }
}

/* Loads and transforms the tiles of `line` in FRAMES frames, of which `n_frames` exist, and hands each to
 * `finish`. Meanwhile it starts on the tile of `next`. */
template <typename Finish>
GST_CUFFT_INLINE void
compute_tiles (FetchedPoint (&fetched)[N_FETCHES], const GstCufftLaunch &launch, At line, int n_frames,
               const At &next, unsigned &turn, Complex *held, Finish finish)
{
  Complex v[FRAMES][N_BINS] = {};

  if constexpr (PASS.folded_dim != 0) {
    fold_tiles (v, launch, line, n_frames > 1 ? n_frames : 1);
  } else {
    if constexpr (!SHAPE.prefetches)
      fetch_tile (fetched, launch, line);
#pragma unroll
    for (int i = 0; i < N_FETCHES; i++)
      v[0][i] = unpack_point (fetched[i], launch, line, i);
    if constexpr (SHAPE.prefetches)
      fetch_tile (fetched, launch, next);
  }
#pragma unroll
  for (int f = 0; f < FRAMES; f++) {
    transform_tile<SHAPE.holds_twiddles ? TWIDDLES_HELD : TWIDDLES_READ> (v[f], launch, line, turn, held);
    if ((LINES == 1 && f == 0) || f < n_frames)
      finish (v[f], line);
    line.frame += f + 1 < n_frames;
  }
}

/* A stage asks for fewer than it has points. Only those that are used, and differ, take registers. */
constexpr int
count_twiddles ()
{
  int count = POINTS;
  for (int s = FIRST; s <= LAST; s++)
    for (Radices radices = PASS.steps[s].kind == GST_CUFFT_STEP_TRANSFORM ? SHAPE.radices[PASS.steps[s].dim]
                                                                          : 0;
         radices; radices /= RADIX_LIMIT)
      count += POINTS + radices % RADIX_LIMIT;
  return count;
}

constexpr int MAX_TWIDDLES = count_twiddles ();

/* The launch, for one tile. */
GST_CUFFT_INLINE GstCufftLaunch
for_one_tile (GstCufftLaunch launch)
{
  for_constants<0, PASS.n_steps> ([&] (auto s) {
    constexpr int SLOT = PASS.steps[s].operand.slot;
    if constexpr (SLOT != PASS.output.slot)
      launch.slots[SLOT] = unknown (launch.slots[SLOT]);
  });
  return launch;
}

/* Lines past the end, and frames past the end of a run, repeat the last one and store nothing. So every
 * thread meets every barrier, and every load is within the input. */
extern "C" __global__ void
__launch_bounds__ (SHAPE.threads, SHAPE.min_blocks) run (const __grid_constant__ GstCufftLaunch launch)
{
  const long long n_lines = count_lines (launch.groups), stride = (long long) gridDim.x * LINES;
  const auto line_at = [&] (long long first) { return find_line (min (first + own_line (), n_lines - 1)); };
  Complex nothing[N_BINS] = {}, held[SHAPE.holds_twiddles ? MAX_TWIDDLES : 1];
  FetchedPoint fetched[N_FETCHES];
  unsigned turn = 0, clips = 0;

  if constexpr (SHAPE.holds_twiddles)
    transform_tile<TWIDDLES_FILL> (nothing, launch, {}, turn, held);
  if constexpr (!AVERAGES && SHAPE.prefetches)
    fetch_tile (fetched, launch, line_at ((long long) blockIdx.x * LINES));

  for (long long first = (long long) blockIdx.x * LINES; first < n_lines; first += stride) {
    const bool is_stored = LINES == 1 || first + own_line () < n_lines;
    At line = line_at (first);
    if constexpr (!AVERAGES) {
      const GstCufftLaunch own = for_one_tile (launch);
      line.frame *= FRAMES;
      const int n_frames = !is_stored    ? 0
                           : FRAMES == 1 ? 1
                                         : min (launch.groups.n_frames - line.frame, (long long) FRAMES);
      compute_tiles (fetched, own, line, n_frames, line_at (first + stride), turn, held,
                     [&] (const Complex (&v)[N_BINS], const At &at) { store_tile (v, own, at, clips); });
    } else {
      constexpr GstCufftAverage MODE = PASS.average;
      const long long step = launch.groups.runs * FRAMES, last_frame = launch.groups.n_frames - 1;
      Real totals[N_RESULTS];
      long long begin, end;
      At now = line, next = line;

      find_run (launch.groups, line.frame, begin, end);
      int n_left = begin < end ? (end - begin - 1) / step + 1 : 0;
#pragma unroll
      for (int i = 0; i < N_RESULTS; i++)
        totals[i] = GST_CUFFT_AVERAGE_START (MODE);
      now.frame = min (begin, last_frame);
      if constexpr (SHAPE.prefetches)
        fetch_tile (fetched, launch, now);
      for (; LINES == 1      ? n_left > 0
             : IS_WARP_LOCAL ? __any_sync (~0u, n_left > 0)
                             : __syncthreads_or (n_left > 0);
           n_left--, now = next) {
        next.frame = n_left > 1 ? now.frame + step : now.frame;
        const GstCufftLaunch own = for_one_tile (launch);
        const int n_frames = n_left <= 0 ? 0 : FRAMES == 1 ? 1 : min (end - now.frame, (long long) FRAMES);
        compute_tiles (fetched, own, now, n_frames, next, turn, held,
                       [&] (const Complex (&v)[N_BINS], const At &frame) {
#pragma unroll
                         for (int i = 0; i < N_RESULTS; i++) {
                           At at = frame;
                           if (place_result (at, i))
                             totals[i] = add_to_run<LAST + 1> (totals[i], nth_result (v, i, at), own, at);
                         }
                       });
      }
#pragma unroll
      for (int i = 0; i < N_RESULTS; i++) {
        At at = line;
        if (place_result (at, i) && is_stored)
          store ({ totals[i], 0 }, launch, at, clips);
      }
    }
    /* Other launches have a block for each turn. In a loop, the compiler would spill addresses to keep them.
     */
    if constexpr (AVERAGES || !SHAPE.prefetches)
      break;
  }
  report_clips (launch, clips);
}
