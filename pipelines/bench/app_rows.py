"""Rows through the public library, as an application runs them."""

import statistics

import numpy as np
from host_rows import GIB, check
from runner import Runner, parse_messages
from scipy import fft
from table import Result
from workloads import noise

SIZE = 4096


def app_fft(runner: Runner) -> Result:
    """From the pool's buffers through appsrc, to results that the host can read from appsink."""
    x, path, tail = noise("cf32", 512, SIZE), runner.folder / "buffer", runner.folder / "tail"
    x.tofile(path)
    pipeline = (
        f"appsrc name=in block=true caps=application/x-tensor,format=cf32,shape={SIZE} ! cufft"
        " ! appsink name=out sync=false max-buffers=4"
    )
    options = f"--buffers={max(8 * GIB // runner.shrink // x.nbytes, 1)}", f"--input={path}", f"--tail={tail}"
    rates = []
    for _ in range(3):
        messages = parse_messages(runner.run(runner.gpu, "gst-cufft-feeder", *options, pipeline))
        runner.models |= {stats["model"] for stats in messages["cufft-stats"]}
        rates.append(float(messages["run"][0]["bytes"]) / float(messages["run"][0]["seconds"]))
    got = np.fromfile(tail, np.complex64).reshape(-1, SIZE)
    result = Result(statistics.median(rates), "GB/s", must=20e9, goal=25e9, limit=26e9)
    result.check = check(runner, got, fft.fft(x[-len(got) :].astype(np.complex128)))
    result.notes.append(f"each way; from {result.show(min(rates))} to {result.show(max(rates))}")
    return result
