"""The JAX peer, with each whole job under jit."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from timing import Timer, on_device
from workloads import hann, prototype

fft, make_complex = jnp.fft, jax.lax.complex
GPU = jax.devices("gpu")[0]


def power(z: Any) -> Any:
    return z.real**2 + z.imag**2


def frames(x: Any, size: int, hop: int) -> Any:
    return x[jnp.arange((x.size - size) // hop + 1)[:, None] * hop + jnp.arange(size)]


def psd(x: Any) -> Any:
    x = x.reshape(-1, 1024, 4096, 2) - jnp.float32(127.5)
    return power(fft.fft(make_complex(x[..., 0], x[..., 1]) * hann(4096))).mean(1)


def pfb(x: Any) -> Any:
    x = x.reshape(-1, 4096, 2).astype("f4")
    rows = make_complex(x[..., 0], x[..., 1])
    z = fft.fft(sum(rows[p : p + 65536] * prototype()[p] for p in range(8)))
    return power(z).reshape(256, 256, 4096).mean(1)


def u8fft(x: Any) -> Any:
    z = fft.rfft((x.reshape(-1, 1 << 18) - jnp.float32(128)) / 128) * 0.1
    return jnp.stack([z.real, z.imag], -1).round().clip(-128, 127).astype("i1")


JOBS: dict[str, Callable[..., Any]] = {
    "psd": psd,
    "stft": lambda x: 10 * jnp.log10(power(fft.rfft(frames(x, 1024, 256) * hann(1024))) + 1e-20),
    "pfb": pfb,
    "fir": lambda x, h: fft.ifft(fft.fft(frames(x, 8192, 7168)) * fft.fft(h, 8192))[:, 1024:].ravel(),
    "u8fft": u8fft,
    "pad2d": lambda a, b: fft.fft2(make_complex(a, b), (1024, 1024)),
    "fft2": lambda x: fft.fft2(x) if jnp.iscomplexobj(x) else fft.rfft2(x),
    "conv2d": lambda x, h: fft.ifft2(fft.fft2(x) * h),
    "shift": lambda x, r: fft.irfft2(fft.rfft2(x) * r)[:, 224:289, 224:289].reshape(len(x), -1).argmax(1),
    "ndsel": lambda x: fft.fftn(fft.fft(x[0])[..., :16], axes=(0, 1, 2)),
}


def resident(name: str) -> Timer:
    jobs: dict[str, Callable[..., Any]] = {key: jax.jit(job) for key, job in JOBS.items()}
    return on_device(name, jobs, lambda array: jax.device_put(array, GPU), jax.block_until_ready)
