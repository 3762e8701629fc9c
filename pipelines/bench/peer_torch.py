"""The PyTorch peer, with the element-wise steps compiled."""

from collections.abc import Callable
from typing import Any

import torch
from timing import Timer, on_device
from workloads import Array, hann, prototype


def upload(array: Array) -> Any:
    return torch.from_numpy(array).cuda()


def fused(step: Callable[..., Any]) -> Any:
    return torch.compile(step, dynamic=False)


fft, as_complex, as_real = torch.fft, torch.view_as_complex, torch.view_as_real
HANN = {size: upload(hann(size)) for size in (1024, 4096)}
PROTOTYPE = upload(prototype())

unpack = fused(lambda x, w: (x - 127.5) * w[:, None])
mean_power = fused(lambda z: (z[..., 0] ** 2 + z[..., 1] ** 2).mean(1))
weigh = fused(lambda x, w: x.unfold(0, 1024, 256) * w)
decibel = fused(lambda z: 10 * torch.log10(z[..., 0] ** 2 + z[..., 1] ** 2 + 1e-20))
fold = fused(lambda x, h: sum(x[p : p + 65536] * h[p, :, None] for p in range(8)))
centre = fused(lambda x: (x - 128.0) / 128)
pack = fused(lambda z: (z * 0.1).round().clamp(-128, 127).to(torch.int8))
pad = fused(lambda a, b: torch.nn.functional.pad(torch.stack([a, b], -1), (0, 0, 0, 512, 0, 512)))


def pfb(x: Any) -> Any:
    z = fft.fft(as_complex(fold(x.view(-1, 4096, 2), PROTOTYPE)))
    return mean_power(as_real(z).view(256, 256, 4096, 2))


def fir(x: Any, h: Any) -> Any:
    z = fft.fft(x.unfold(0, 8192, 7168)).mul_(fft.fft(h, 8192))
    return fft.ifft(z, norm="forward")[:, 1024:].flatten()


JOBS: dict[str, Callable[..., Any]] = {
    "psd": lambda x: mean_power(as_real(fft.fft(as_complex(unpack(x.view(-1, 1024, 4096, 2), HANN[4096]))))),
    "stft": lambda x: decibel(as_real(fft.rfft(weigh(x, HANN[1024])))),
    "pfb": pfb,
    "fir": fir,
    "u8fft": lambda x: pack(as_real(fft.rfft(centre(x.view(-1, 1 << 18))))),
    "pad2d": lambda a, b: fft.fft2(as_complex(pad(a, b))),
    "fft2": lambda x: fft.fft2(x) if x.is_complex() else fft.rfft2(x),
    "conv2d": lambda x, h: fft.ifft2(fft.fft2(x).mul_(h), norm="forward"),
    "shift": lambda x, r: (
        fft.irfft2(fft.rfft2(x).mul_(r), norm="forward")[:, 224:289, 224:289].flatten(1).argmax(1)
    ),
    "ndsel": lambda x: fft.fftn(fft.fft(x[0])[..., :16], dim=(0, 1, 2)),
}
release = torch.cuda.empty_cache


def resident(name: str) -> Timer:
    return on_device(name, JOBS, upload, lambda _: torch.cuda.synchronize())
