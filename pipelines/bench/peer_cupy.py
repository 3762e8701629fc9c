"""The CuPy peer, with hand-written element-wise kernels."""

import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import cupy as cp
import cupyx
import numpy as np
from cupy.lib.stride_tricks import as_strided
from timing import Timer, median_seconds, on_device
from workloads import hann, noise, prototype

fft, kernel = cp.fft, cp.ElementwiseKernel
HANN = {size: cp.asarray(hann(size)) for size in (1024, 4096)}
PROTOTYPE = cp.asarray(prototype())
CHUNK_BYTES = 64 << 20

unpack = kernel(
    "uint16 u, float32 w",
    "complex64 z",
    "z = complex<float>(((u & 255) - 127.5f) * w, ((u >> 8) - 127.5f) * w)",
)
decibel = kernel("complex64 z", "float32 p", "p = 10 * log10f(norm(z) + 1e-20f)")
square = kernel("complex64 z", "float32 p", "p = norm(z)")
weigh = kernel("int16 x, float32 w", "float32 y", "y = x * w")
centre = kernel("uint8 x", "float32 y", "y = (x - 128.0f) / 128")
pack = kernel("float32 x", "int8 y", "y = (signed char)fminf(127, fmaxf(-128, rintf(x * 0.1f)))")
pair = kernel("float32 a, float32 b", "complex64 z", "z = complex<float>(a, b)")
fold = kernel(
    "raw int16 x, raw float32 h",
    "complex64 z",
    "complex<float> s = 0; for (int p = 0; p < 8; p++) { short v = x[i + p * 4096];"
    "s += complex<float>((signed char)v, v >> 8) * h[p * 4096 + i % 4096]; } z = s",
)
# One thread a bin, so that loads coalesce: several times faster than the generic reduction.
mean_power = kernel(
    "raw complex64 z, int32 n",
    "float32 p",
    "float s = 0; size_t o = (size_t)(i / 4096) * n * 4096 + i % 4096;"
    "for (int k = 0; k < n; k++) s += norm(z[o + k * 4096]); p = s / n",
)


def psd(x: Any) -> Any:
    z = fft.fft(unpack(x.ravel().view("u2").reshape(-1, 1024, 4096), HANN[4096]))
    return mean_power(z, 1024, cp.empty((len(z), 4096), "f4"))


def frames(x: Any, size: int, hop: int) -> Any:
    return as_strided(x, ((x.size - size) // hop + 1, size), (hop * x.itemsize, x.itemsize))


def pfb(x: Any) -> Any:
    z = fft.fft(fold(x.ravel().view("i2"), PROTOTYPE, cp.empty((65536, 4096), "c8")))
    return mean_power(z, 256, cp.empty((256, 4096), "f4"))


def fir(x: Any, h: Any) -> Any:
    return fft.ifft(fft.fft(frames(x, 8192, 7168)) * fft.fft(h, 8192), norm="forward")[:, 1024:].ravel()


def pad2d(a: Any, b: Any) -> Any:
    z = cp.zeros((len(a), 1024, 1024), "c8")
    pair(a, b, z[:, :512, :512])
    return fft.fft2(z)


JOBS: dict[str, Callable[..., Any]] = {
    "psd": psd,
    "stft": lambda x: decibel(fft.rfft(weigh(frames(x, 1024, 256), HANN[1024]))),
    "pfb": pfb,
    "fir": fir,
    "u8fft": lambda x: pack(fft.rfft(centre(x.reshape(-1, 1 << 18))).view("f4")),
    "pad2d": pad2d,
    "fft2": lambda x: fft.fft2(x) if x.dtype.kind == "c" else fft.rfft2(x),
    "conv2d": lambda x, h: fft.ifft2(fft.fft2(x) * h, norm="forward"),
    "shift": lambda x, r: (
        fft.irfft2(fft.rfft2(x) * r, norm="forward")[:, 224:289, 224:289].reshape(len(x), -1).argmax(1)
    ),
    "ndsel": lambda x: fft.fftn(fft.fft(x[0])[..., :16], axes=(0, 1, 2)),
}


def release() -> None:
    fft.config.get_plan_cache().clear()
    cp.get_default_memory_pool().free_all_blocks()


def resident(name: str) -> Timer:
    return on_device(name, JOBS, cp.asarray, lambda _: cp.cuda.Device().synchronize())


def file_psd(path: str, n_readers: int) -> Timer:
    """As it is usually written, and with a pinned ring that one thread or `n_readers` fill."""
    streams = [cp.cuda.Stream(non_blocking=True) for _ in range(3)]
    ring = [(cupyx.empty_pinned(CHUNK_BYTES, "u1"), cp.empty(CHUNK_BYTES, "u1"), s) for s in streams]

    def usual(size_bytes: int) -> None:
        for offset in range(0, size_bytes, CHUNK_BYTES):
            psd(cp.asarray(np.fromfile(path, "u1", CHUNK_BYTES, offset=offset))).get()

    def pinned(n_threads: int, size_bytes: int) -> None:
        part, spectra = CHUNK_BYTES // n_threads, []
        with open(path, "rb") as file, ThreadPoolExecutor(n_threads) as pool:
            for i, offset in enumerate(range(0, size_bytes, CHUNK_BYTES)):
                host, device, stream = ring[i % len(ring)]
                stream.synchronize()
                parts = [[host[o : o + part]] for o in range(0, CHUNK_BYTES, part)]
                offsets = range(offset, offset + CHUNK_BYTES, part)
                list(pool.map(partial(os.preadv, file.fileno()), parts, offsets))
                with stream:
                    device.set(host, stream)
                    spectra.append(psd(device))
        cp.cuda.Device().synchronize()
        cp.concatenate(spectra).get()

    # The slow ways are given only the start of the file.
    whole = os.path.getsize(path) // CHUNK_BYTES * CHUNK_BYTES
    ways: dict[str, tuple[Callable[[int], None], int]] = {
        "fromfile": (usual, min(whole, 1 << 30)),
        "pinned ring": (partial(pinned, 1), min(whole, 1 << 30)),
    }
    if n_readers > 1:
        ways[f"{n_readers} readers"] = (partial(pinned, n_readers), whole)
    for way, size in ways.values():
        way(min(size, len(ring) * CHUNK_BYTES))
    return lambda: {name: size / median_seconds(partial(way, size), 3) for name, (way, size) in ways.items()}


def one_spectrum() -> Timer:
    x = noise("cf32", 4096)

    def trip() -> None:
        square(fft.fft(cp.asarray(x))).get()

    trip()
    return lambda: {"": median_seconds(trip, 2000)}


def start() -> Timer:
    program = "import cupy; (abs(cupy.fft.fft(cupy.ones(4096, 'c8'))) ** 2).get()"
    run = partial(subprocess.run, [sys.executable, "-c", program], check=True)
    run()  # This fills its cache of kernels.
    return lambda: {"": median_seconds(run, 1)}
