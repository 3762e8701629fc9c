"""The workloads: for each, the input, our pipeline, the same job in SciPy, and the targets on an H100.

A new one takes a row of WORKLOADS, a SciPy function here, and an entry in the JOBS of each GPU peer.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import fft, signal

Array = NDArray[Any]

# A format's NumPy type, and the axis that holds the parts of a complex integer.
STORAGE: dict[str, tuple[DTypeLike, tuple[int, ...]]] = {
    "u8": (np.uint8, ()),
    "s8": (np.int8, ()),
    "cs4": (np.int8, ()),
    "cu8": (np.uint8, (2,)),
    "cs8": (np.int8, (2,)),
    "s16": (np.int16, ()),
    "cs16": (np.int16, (2,)),
    "s32": (np.int32, ()),
    "f16": (np.float16, ()),
    "f32": (np.float32, ()),
    "cf32": (np.complex64, ()),
    "f64": (np.float64, ()),
    "cf64": (np.complex128, ()),
}
PSD = "cufftchunk size=4096 ! cufft window=hann ! cufftpower average=1024"
PSD_SAMPLES = 4096 * 1024


def noise(sample_format: str, *shape: int, seed: int = 1) -> Array:
    """Uniform noise, as stored. To be quick it repeats past 60 MB, out of step with any frame."""
    dtype, parts = STORAGE[sample_format]
    count = math.prod(shape + parts)
    size_bytes = min(count * np.dtype(dtype).itemsize, 60_000_016)
    rng = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        return np.resize(np.frombuffer(rng.bytes(size_bytes), dtype), shape + parts)
    part = np.zeros(0, dtype).real.dtype
    values = rng.random(size_bytes // part.itemsize, np.float32) - np.float32(0.5)
    return np.resize(values.astype(part, copy=False).view(dtype), shape)


@cache
def hann(size: int, real: type = np.float32) -> Array:
    return signal.get_window("hann", size).astype(real)


@cache
def prototype() -> Array:
    """The channeliser's taps, a row for each of the frames that it folds."""
    return signal.firwin(8 * 4096, 1 / 4096, window="hann").reshape(8, 4096).astype(np.float32)


def complex_type(real: type) -> type:
    return np.complex64 if real is np.float32 else np.complex128


def widen(x: Array, real: type) -> Array:
    return x.astype(complex_type(real) if np.iscomplexobj(x) else real, copy=False)


# Each job takes the precision to work in and the stored frames. In double precision it is the reference
# for our output, and in single precision the SciPy peer.


def psd(real: type, x: Array) -> Array:
    window = hann(4096, real)
    weights = np.repeat(window, 2)
    tiles = x.reshape(-1, 32, 32, 8192)  # 32 frames at a time stay in the cache.
    sums: Array = np.zeros((len(tiles), 8192), real)
    for average, tile in np.ndindex(len(tiles), 32):
        z: Array = tiles[average, tile].astype(real)
        if x.dtype == np.uint8:
            z -= 127.5
        z *= weights
        z = fft.fft(z.view(complex_type(real)), overwrite_x=True).view(real)
        sums[average] += np.einsum("ij,ij->j", z, z)
    return (sums[:, ::2] + sums[:, 1::2]) / (1024 * (128 * window.sum()) ** 2)


def stft(real: type, x: Array) -> Array:
    window = hann(1024, real)
    frames: Array = np.lib.stride_tricks.sliding_window_view(x.astype(real), 1024)[::256]
    z = fft.rfft(frames * (window / (32768 * window.sum())))
    power = z.real**2 + z.imag**2
    power[:, 1:-1] *= 2
    return 10 * np.log10(np.maximum(power, np.finfo(np.float32).tiny))


def pfb(real: type, x: Array) -> Array:
    """`x` holds whole averages, but the last has no samples for its last seven frames."""
    rows: Array = x.reshape(-1, 4096, 2).astype(real).view(complex_type(real))[..., 0]
    taps: Array = (prototype() / 128).astype(real)
    n_frames = len(rows) - 7
    z = fft.fft(sum(rows[p : p + n_frames] * taps[p] for p in range(8)), overwrite_x=True)
    power = z.real**2 + z.imag**2
    return np.array([power[first : first + 256].mean(0) for first in range(0, n_frames, 256)])


def fir(real: type, x: Array, taps: Array) -> Array:
    """Up to the end of `x`, but without the start, which depends on what came before."""
    full = signal.oaconvolve(widen(x, real), widen(taps, real))
    return full[len(taps) - 1 : len(x) + (len(taps) - 1) // 2]


def u8fft(real: type, x: Array) -> Array:
    z = fft.rfft(x.reshape(-1, 1 << 18).astype(real) - 128).view(real)
    z *= 0.1 / 128
    return np.rint(z, out=z).clip(-128, 127, out=z).astype(np.int8)


def pad2d(real: type, a: Array, b: Array) -> Array:
    return fft.fft(fft.fft(widen(a + np.complex64(1j) * b, real), 1024), 1024, axis=1)


def fft2(real: type, x: Array) -> Array:
    return (fft.fft2 if np.iscomplexobj(x) else fft.rfft2)(widen(x, real))


def conv2d(real: type, x: Array, operand: Array) -> Array:
    z = fft.fft2(widen(x, real))
    z *= operand
    return fft.ifft2(z, overwrite_x=True)


def shift(real: type, x: Array, spectrum: Array) -> Array:
    """The whole lags of each peak, and NaN in the place of our score, which no peer works out."""
    lags = np.arange(-32, 33)
    near = fft.irfft2(fft.rfft2(widen(x, real)) * spectrum.conj())[:, lags[:, None], lags]
    rows, columns = np.divmod(near.reshape(len(x), -1).argmax(1), lags.size)
    return np.stack([lags[rows], lags[columns], np.full(len(x), np.nan)], 1)


def ndsel(real: type, x: Array) -> Array:
    kept = np.array([[fft.fft(widen(volume, real))[..., :16].copy() for volume in frame] for frame in x])
    return fft.fftn(kept, axes=(1, 2, 3), overwrite_x=True)


def transform_error(x: Array, got: Array) -> float:
    """The RMS error of the transforms of the rows of `x` over their RMS value, by a wider reference."""
    wide = x.astype(np.result_type(x, np.float64 if x.real.itemsize == 4 else np.longdouble))
    expected = (fft.fft if np.iscomplexobj(x) else fft.rfft)(wide).ravel()
    return float(np.sqrt(np.sum(np.abs(got.ravel() - expected) ** 2) / np.sum(np.abs(expected) ** 2)))


# Each comparison gives the error and the most that it may be.


def compare_floats(got: Array, expected: Array) -> tuple[float, float]:
    """The largest error over the RMS value. Single precision leaves a few 1e-6."""
    return float(np.abs(got - expected).max() / np.sqrt(np.mean(np.abs(expected) ** 2))), 1e-4


def compare_decibels(got: Array, expected: Array) -> tuple[float, float]:
    """As powers, because a bin that nearly cancels has few digits in dB."""
    return compare_floats(10 ** (got / 10.0), 10 ** (expected / 10))


def compare_integers(got: Array, expected: Array) -> tuple[float, float]:
    """The share of values that differ, as those near a tie may, and then only by one."""
    difference = np.abs(got.astype(np.int16) - expected)
    return (float(difference.mean()) if difference.max() <= 1 else math.inf), 1e-4


def compare_shifts(got: Array, expected: Array) -> tuple[float, float]:
    """The largest difference in whole samples."""
    return float(np.abs(got - expected)[~np.isnan(expected)].max()), 0.5


@dataclass(frozen=True)
class Workload:
    name: str
    format: str
    shape: tuple[int, ...]
    pipeline: str  # {operand} stands for the operand's file; two inputs pass cufftcombine first
    job: Callable[..., Array] | None = None  # its name is the key in the peers' JOBS
    peer_frames: int = 0  # in one call of a GPU peer
    must: float | None = None  # in GS/s; None asks only for the best peer's rate
    goal: float | None = None
    unit_frames: int = 1  # `job` takes multiples of this
    compare: Callable[[Array, Array], tuple[float, float]] = compare_floats
    n_inputs: int = 1
    operand_shape: tuple[int, ...] | None = None
    batch_frames: int = 0  # holds our chunks to this many frames

    @property
    def frame_samples(self) -> int:
        return math.prod(self.shape)

    def frames_in(self, n_samples: int) -> int:
        """Whole units with about this many samples; at least one."""
        return max(n_samples // (self.frame_samples * self.unit_frames), 1) * self.unit_frames

    def operands(self) -> list[Array]:
        return [noise("cf32", *self.operand_shape, seed=9)] if self.operand_shape else []

    def peer_arguments(self, n_frames: int) -> list[Array]:
        inputs = [noise(self.format, n_frames, *self.shape, seed=seed) for seed in range(self.n_inputs)]
        return inputs + self.operands()


def batch(sample_format: str, n_frames: int, shape: tuple[int, int]) -> Workload:
    name = f"{'complex' if sample_format == 'cf32' else 'real'}{n_frames}"
    pipeline = f"cufftchunk frames={n_frames} ! cufft"
    return Workload(name, sample_format, shape, pipeline, fft2, n_frames, batch_frames=n_frames)


STFT = "cufftchunk size=1024 hop=256 ! cufft window=hann ! cufftpower db=true"
U8FFT = "cufftchunk size=262144 ! cufft ! cufftconvert format=cs8 scale=0.1"
PFB = "cufftchannelize channels=4096 taps=8 ! cufftpower average=256"
FIR = "cufftfilter taps={operand}"
CONV2D = "cufft ! cufftmultiply by={operand} ! cuifft"
SHIFT = "cufftalign reference={operand} max-shift=32 upsample=1 method=plain window=none"

MAIN = [
    Workload("psd", "cu8", (), PSD, psd, 1 << 28, 400, 550, PSD_SAMPLES),
    Workload("stft", "s16", (), STFT, stft, 1 << 27, 140, 200, 1024, compare_decibels),
    Workload("pfb", "cs8", (), PFB, pfb, (65536 + 7) * 4096, 200, 300, 256 * 4096),
    Workload("fir", "cf32", (), FIR, fir, 18725 * 7168 + 1024, 110, 150, 8192, operand_shape=(1025,)),
    Workload("u8fft", "u8", (), U8FFT, u8fft, 1 << 28, 145, 180, 1 << 18, compare_integers),
    Workload("pad2d", "f32", (512, 512), "cufft size=1024x1024", pad2d, 128, 38, 60, n_inputs=2),
    Workload("batch2d", "cf32", (256, 64), "cufft", fft2, 4480, 150, 170),
    Workload("conv2d", "cf32", (64, 64), CONV2D, conv2d, 24768, 146, 170, operand_shape=(64, 64)),
    Workload(
        "shift", "f32", (512, 512), SHIFT, shift, 512, 130, 200, 1, compare_shifts, operand_shape=(512, 257)
    ),
    Workload(
        "ndsel", "cf32", (64, 128, 128, 128), "cufft ! cufftselect isel=x_freq=0:16", ndsel, 1, 170, 240
    ),
]
BATCHES = [
    batch(sample_format, n_frames, shape)
    for sample_format in ("f32", "cf32")
    for n_frames, shape in ((280, (256, 64)), (225, (256, 256)), (3096, (64, 64)))
]
WORKLOADS = {workload.name: workload for workload in MAIN + BATCHES}
