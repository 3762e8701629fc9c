"""Our transform's rounding error at each size, beside that of cuFFT (through PyTorch) or SciPy."""

import math

import numpy as np
from runner import RowError, Runner, quote
from scipy import fft
from workloads import noise, transform_error

FORMATS = ("f32", "cf32", "f64", "cf64")
SMOOTH_SIZES = [n for n in range(2, 16385) if fft.next_fast_len(n, real=True) == n]
N_SAMPLES = 1 << 16
MOST_RATIO = 2
N_SHOWN = 12


def compare(runner: Runner, sizes: list[int] | None, formats: list[str]) -> bool:
    runner.peers.start(runner.survey_peer)
    trials = [(name, size) for name in formats for size in sizes or SMOOTH_SIZES]
    paths = [(runner.folder / f"in{k}.npy", runner.folder / f"out{k}.npy") for k in range(len(trials))]
    for (name, size), (source, _) in zip(trials, paths, strict=True):
        np.save(source, noise(name, math.ceil(N_SAMPLES / size), size))
    # The conversion changes nothing, but without a step behind it a transform may be left to cuFFT itself.
    row = "cufftfilesrc location={} axes=time,x ! cufft ! cufftconvert format=c{} ! cufftfilesink location={}"
    commands = [
        [row.format(quote(source), name.removeprefix("c"), quote(output))]
        for (name, _), (source, output) in zip(trials, paths, strict=True)
    ]
    runs = runner.run_at_once(runner.gpu, commands)

    lines: list[tuple[float, str]] = []
    for (name, size), (source, output), run in zip(trials, paths, runs, strict=True):
        (theirs,) = runner.peers.measure([runner.survey_peer], "error", str(source)).values() or ["not run"]
        if isinstance(run, RowError) or isinstance(theirs, str):
            lines.append(
                (math.inf, f"{name:<6} {size:>8}  {run if isinstance(run, RowError) else f'peer {theirs}'}")
            )
            continue
        x = np.load(source)
        ours = transform_error(x, np.load(output))
        # The shortest transforms of this noise can be exact; one rounding would leave this much.
        ratio = np.nan_to_num(ours / max(theirs, float(np.finfo(x.dtype).eps) / 5), nan=math.inf)
        lines.append((ratio, f"{name:<6} {size:>8} {ours:>10.2e} {theirs:>10.2e} {ratio:>6.2f}"))
    lines.sort(reverse=True)
    ratios = [ratio for ratio, _ in lines]
    n_over = sum(ratio > MOST_RATIO for ratio in ratios)
    print(f"format     size       ours {'SciPy' if runner.on_cpu else 'cuFFT':>10}  ratio")
    print(*(line for _, line in lines[: None if runner.verbose else max(n_over, N_SHOWN)]), sep="\n")
    print(
        f"{n_over} of {len(lines)} failed or above {MOST_RATIO}; the median ratio is {np.median(ratios):.2f}"
    )
    return n_over == 0
