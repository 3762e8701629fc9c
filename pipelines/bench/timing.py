"""What the peers' modules share: how a call is timed."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from workloads import WORKLOADS, Array, transform_error

# What a peer's task returns once it has set up and compiled: the function that does the timing. That gives a
# figure for each way of doing the job, in samples a second, bytes a second or seconds.
Timer = Callable[[], dict[str, float]]


def seconds_of(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def median_seconds(run: Callable[[], object], n_runs: int) -> float:
    return statistics.median(seconds_of(run) for _ in range(n_runs))


def error_timer(path: str, transform: Callable[[Array], Array]) -> Timer:
    """Its figure is no time but the error of `transform` on the frames in a file."""
    x = np.load(path)
    return lambda: {"": transform_error(x, transform(x))}


def on_device(
    name: str,
    jobs: dict[str, Callable[..., Any]],
    upload: Callable[[Array], Any],
    wait: Callable[[Any], object],
) -> Timer:
    """Times a workload whose input is on the GPU already and whose output stays there."""
    workload = WORKLOADS[name]
    assert workload.job
    job = jobs[workload.job.__name__]
    arguments = [upload(array) for array in workload.peer_arguments(workload.peer_frames)]

    def call(n_calls: int) -> None:
        for _ in range(n_calls - 1):
            job(*arguments)
        wait(job(*arguments))

    def measure() -> dict[str, float]:
        # Calls are queued for about 10 ms before each wait, so that waiting costs the peer nothing.
        n_calls = max(4, round(0.01 / median_seconds(lambda: call(1), 3)))
        seconds = median_seconds(lambda: call(n_calls), 7) / n_calls
        return {"": workload.peer_frames * workload.frame_samples / seconds}

    call(2)
    return measure
