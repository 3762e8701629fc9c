"""The SciPy peer: the workloads' own jobs in single precision, on two threads."""

from functools import partial

import numpy as np
from scipy import fft
from timing import Timer, median_seconds, seconds_of
from workloads import PSD_SAMPLES, WORKLOADS, psd

N_WORKERS = 2


def resident(name: str) -> Timer:
    """Takes the input in blocks of whichever size suits it best."""
    workload = WORKLOADS[name]
    n_frames = workload.frames_in(1 << 24)
    arguments = workload.peer_arguments(n_frames)
    inputs, operands = arguments[: workload.n_inputs], arguments[workload.n_inputs :]

    def run(block: int) -> None:
        assert workload.job
        for first in range(0, n_frames, block):
            workload.job(np.float32, *(x[first : first + block] for x in inputs), *operands)

    def measure() -> dict[str, float]:
        blocks = {workload.frames_in(1 << bits) for bits in (16, 18, 20, 22)}
        with fft.set_workers(N_WORKERS):
            best = min(blocks, key=lambda block: seconds_of(partial(run, block)))
            return {"": n_frames * workload.frame_samples / median_seconds(partial(run, best), 3)}

    return measure


def file_psd(path: str) -> Timer:
    x = np.memmap(path, np.int8, "r").view(np.ndarray)[: 32 * 2 * PSD_SAMPLES]

    def rate(n_workers: int) -> float:
        with fft.set_workers(n_workers):
            return x.size / 2 / median_seconds(partial(psd, np.float32, x), 3)

    return lambda: {f"workers={n}": rate(n) for n in (1, N_WORKERS)}
