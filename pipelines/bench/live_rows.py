"""A long live run: whether its memory stays flat, and its timestamps stay with the clock."""

import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from runner import RowError, Runner
from table import Check, Result

RATE, SIZE, AVERAGE = 1_024_001, 2048, 50
# No growth below this can be seen.
PAGE_BYTES = 4096
PIPELINE = (
    f"cuffttestsrc is-live=true format=cu8 rate={RATE} num-frames={{}} ! cufftchunk size={SIZE}"
    f" ! cufft window=hann ! cufftpower average={AVERAGE} db=true ! fakesink silent=false sync=false"
)
BUFFER = re.compile(r"chain .* pts: (\d+):(\d+):(\d+)\.(\d+), .* offset: (\d+), offset_end: (\d+)")


def resident_bytes(pid: int) -> int:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def late_less_early(values: list[float], summarise: Callable[[list[float]], float]) -> float:
    """From the second tenth of the run to the last, so that the start's allocations do not count."""
    tenth = max(len(values) // 10, 1)
    return summarise(values[-tenth:]) - summarise(values[tenth : 2 * tenth])


def long_run(device: str | None, runner: Runner) -> Result:
    """The figure is the growth of memory. The check is of each timestamp against its index, in ns."""
    n_averages = max(int(runner.minutes * 60 * RATE / SIZE / AVERAGE), 20)
    command = ["gst-launch-1.0", "-v", *PIPELINE.format(n_averages * AVERAGE * SIZE).split()]
    sizes: list[float] = []
    delays: list[float] = []
    origin, n_seen, worst = None, 0, 0
    environment = runner.environment(device or runner.gpu)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for found in filter(None, map(BUFFER.search, process.stdout or [])):
            hours, minutes, seconds, nanoseconds, first, end = map(int, found.groups())
            pts = ((hours * 60 + minutes) * 60 + seconds) * 10**9 + nanoseconds
            origin = pts if origin is None else origin
            worst = max(worst, abs(pts - origin - first * AVERAGE * SIZE * 10**9 // RATE))
            n_seen += end - first
            delays.append(time.monotonic() - pts / 1e9)
            sizes += filter(None, [resident_bytes(process.pid)])
    if process.returncode or n_seen != n_averages:
        raise RowError(f"{n_seen} of {n_averages} spectra came out, and the status is {process.returncode}")

    result = Result(
        max(late_less_early(sizes, statistics.median), PAGE_BYTES), "MiB", must=2**20, check=Check(worst, 1)
    )
    result.notes = [
        f"{n_seen} spectra in {runner.minutes:g} minutes, none lost",
        f"memory {statistics.median(sizes) / 2**20:.0f} MiB",
        f"the least delay behind the clock changed by {late_less_early(delays, min) * 1e3:+.1f} ms",
    ]
    return result
