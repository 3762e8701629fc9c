"""Rows that start and end on the host: files, single frames and start-up."""

import math
import os
import statistics
from functools import partial
from pathlib import Path

import numpy as np
from peers import Figures
from runner import Messages, Runner, in_parallel, quote
from scipy import fft, ndimage
from table import Check, Result
from timing import median_seconds, seconds_of
from workloads import PSD, PSD_SAMPLES, Array, compare_floats, fft2, hann, noise, psd

GIB = 1 << 30
# Files repeat a block of this many averages or frames. The counts are odd, so that no chunk size divides the
# period and a chunk in the wrong place shows.
BLOCK_AVERAGES = 5
BLOCK_FRAMES = 1021


def check(runner: Runner, got: Array, expected: Array) -> Check | None:
    if not runner.checks:
        return None
    return Check(*compare_floats(got, expected)) if got.shape == expected.shape else Check(math.inf, 0)


def repeat_to_file(runner: Runner, name: str, block: Array, size_bytes: int) -> Path:
    """Kept for later rows that ask for the same name."""
    path, data = runner.folder / name, block.ravel().view(np.uint8)
    if not path.exists():
        runner.need_space(size_bytes)
        file = np.memmap(path, np.uint8, "w+", shape=(size_bytes,))
        parts = [file[offset : offset + data.size] for offset in range(0, size_bytes, data.size)]
        in_parallel(lambda i: np.copyto(parts[i], data[: parts[i].size]), len(parts))
    return path


def warm_rate(messages: Messages, amount: float, unit: str) -> Result:
    """The first run of a process pays for the context, the kernels and the pinned memory."""
    cold, *warm = (amount / float(run["seconds"]) for run in messages["run"])
    result = Result(statistics.median(warm or [cold]), unit)
    result.notes.append(f"cold {result.show(cold)}")
    return result


def run_psd(
    runner: Runner, device: str, reader: str, sample_format: str, size_bytes: int, n_runs: int
) -> tuple[Path, Messages, Check | None]:
    n_averages = max(size_bytes // runner.shrink // (2 * PSD_SAMPLES), 1)
    block = noise(sample_format, BLOCK_AVERAGES * PSD_SAMPLES)
    path = repeat_to_file(runner, f"{n_averages}.{sample_format}", block, n_averages * 2 * PSD_SAMPLES)
    output = runner.folder / "psd.npy"
    row = PSD.replace("cufftchunk", f"cufftchunk format={sample_format}") if reader == "filesrc" else PSD
    pipeline = f"{reader} location={quote(path)} ! {row} ! cufftfilesink location={quote(output)}"
    messages = runner.time(device, pipeline, f"--runs={n_runs}", f"--remove={output}")
    if not runner.checks:
        return path, messages, None
    return (
        path,
        messages,
        check(runner, np.load(output), np.resize(psd(np.float64, block), (n_averages, 4096))),
    )


def file_psd(runner: Runner) -> Result:
    path, messages, checked = run_psd(runner, runner.gpu, "cufftfilesrc", "cu8", 8 * GIB, 6)
    result = warm_rate(messages, path.stat().st_size, "GB/s")
    result.check, result.must, result.goal, result.limit = (
        checked,
        30e9,
        0.95 * runner.link_rate,
        runner.link_rate,
    )
    reading = f"cufftfilesrc location={quote(path)} ! cufftchunk ! cuffttestsink silent=true"
    alone = warm_rate(runner.time(runner.gpu, reading, "--runs=4"), path.stat().st_size, "GB/s")
    result.notes.append(f"reading alone, with no upload, {alone.show(alone.ours)}")
    result.peers = runner.peers.measure(["cupy"], "file_psd", str(path), 16)
    return result


def filesrc_psd(runner: Runner) -> Result:
    """Beside the peer's ways that also read on one thread."""
    path, messages, checked = run_psd(runner, runner.gpu, "filesrc", "cu8", 8 * GIB, 2)
    result = warm_rate(messages, path.stat().st_size, "GB/s")
    result.check, result.must, result.goal = checked, 3.7e9, 4.5e9
    n_blocks = max(GIB // runner.shrink >> 22, 1)
    bare = runner.time(
        "cpu", f"filesrc location={quote(path)} blocksize={1 << 22} num-buffers={n_blocks} ! fakesink"
    )
    result.limit = (n_blocks << 22) / float(bare["run"][0]["seconds"])
    result.peers = runner.peers.measure(["cupy"], "file_psd", str(path), 1)
    return result


def cpu_file_psd(runner: Runner) -> Result:
    path, messages, checked = run_psd(runner, "cpu", "cufftfilesrc", "cs8", GIB, 4)
    result = warm_rate(messages, path.stat().st_size / 2, "MS/s")
    result.check = checked
    result.peers = runner.peers.measure(["gnuradio", "scipy"], "file_psd", str(path))
    result.must, result.goal = result.times_peer(3, "gnuradio"), result.times_peer(4.5, "gnuradio")
    return result


def cpu_memory(runner: Runner) -> Result:
    """The peak resident memory of cpu-file-psd, and of the same on a tenth of the file."""
    result = Result(0, "MiB", must=100 * 2**20)
    for size_bytes in (GIB // 10, GIB):
        path, messages, result.check = run_psd(runner, "cpu", "cufftfilesrc", "cs8", size_bytes, 1)
        result.ours = float(messages["run"][0]["peak-resident-bytes"])
        result.notes.append(f"{result.show(result.ours)} MiB for a file of {path.stat().st_size >> 20} MiB")
    return result


def cpu_drift(runner: Runner) -> Result:
    """cufftalign's defaults on noisy crops of a drifting scene. Its RMS error may not exceed the peer's."""
    rng = np.random.default_rng(4)
    scene = fft.fft2(ndimage.gaussian_filter(rng.standard_normal((576, 576)), 0.8))
    drift = np.vstack([[0, 0], rng.uniform(-16, 16, (20, 2))])
    movie = np.array([fft.ifft2(ndimage.fourier_shift(scene, d)).real[32:-32, 32:-32] for d in drift], "f4")
    movie += 0.1 * movie.std() * rng.standard_normal(movie.shape)
    short, long, output = (runner.folder / name for name in ("short.npy", "long.npy", "drift.npy"))
    n_repeats = max(20 // runner.shrink, 1)
    np.save(short, movie)
    np.save(long, np.tile(movie, (n_repeats, 1, 1)))

    def error() -> float:
        found = np.load(output)[:, :2].reshape(-1, *drift.shape)
        output.unlink()
        return float(np.sqrt(np.mean((found - drift) ** 2)))

    pipeline = f"cufftfilesrc location={quote(long)} ! cufftalign ! cufftfilesink location={quote(output)}"
    result = warm_rate(runner.time("cpu", pipeline, "--runs=4"), n_repeats * movie.size, "MS/s")
    long.unlink()
    ours, allowed = error(), 0.01
    result.peers = runner.peers.measure(["skimage"], "shifts", str(short), str(output), 100)
    if output.exists():
        allowed = error()
        result.notes.append(f"RMS error {ours:.4f} pixels, and {allowed:.4f} by skimage")
    result.check = Check(ours, allowed) if runner.checks else None
    result.must = result.times_peer(5)
    return result


def write_rate(runner: Runner, block: Array) -> Figures:
    """What one thread reaches that only writes."""
    if "write" not in runner.peers.chosen:
        return {}
    path, n_blocks = runner.folder / "written", max(GIB // runner.shrink // block.nbytes, 1)
    with path.open("wb") as file:
        seconds = seconds_of(lambda: [file.write(block.data) for _ in range(n_blocks)])
    path.unlink()
    return {"write, one thread": n_blocks * block.nbytes / seconds}


def file_fft(runner: Runner) -> Result:
    size_bytes, block = 4 * GIB // runner.shrink >> 15 << 15, noise("cf32", BLOCK_FRAMES, 4096)
    runner.need_space(2 * size_bytes)
    path, output = repeat_to_file(runner, "fft.cf32", block, size_bytes), runner.folder / "fft.npy"
    row = "cufftchunk size=4096 ! cufft"
    pipeline = f"cufftfilesrc location={quote(path)} ! {row} ! cufftfilesink location={quote(output)}"
    try:
        result = warm_rate(
            runner.time(runner.gpu, pipeline, "--runs=3", f"--remove={output}"), size_bytes, "GB/s"
        )
        n_frames = size_bytes // block[0].nbytes
        picked = np.linspace(0, n_frames - 1, 2000).astype(int)
        expected = fft.fft(block[picked % BLOCK_FRAMES].astype(np.complex128))
        result.check = check(runner, np.load(output, "r").reshape(n_frames, 4096)[picked], expected)
    finally:
        path.unlink()
        output.unlink(missing_ok=True)
    result.must, result.goal, result.limit, result.peers = 6e9, 9e9, 9.4e9, write_rate(runner, block)
    return result


def round_trips(runner: Runner, x: Array, row: str, expected: Array, n_trips: int, unit: str) -> Result:
    """One frame at a time, from ordinary memory to a result that the host can read."""
    path, tail, is_complex = runner.folder / "frame", runner.folder / "tail", np.iscomplexobj(x)
    x.tofile(path)
    caps = f"application/x-tensor,format={'c' * is_complex}f32,shape={'x'.join(map(str, x.shape))}"
    pipeline = f'appsrc name=in caps="{caps}" ! cufftchunk latency=0 ! {row} ! appsink name=out sync=false'
    messages = runner.time(runner.gpu, pipeline, f"--trips={n_trips}", f"--input={path}", f"--tail={tail}")
    seconds = [float(trip["seconds"]) for trip in messages["trip"][n_trips // 10 :]]
    got = np.fromfile(tail, np.complex64 if np.iscomplexobj(expected) else np.float32)
    result = Result(statistics.median(seconds), unit, check=check(runner, got, expected.ravel()))
    result.notes.append(f"99% within {result.show(float(np.percentile(seconds, 99)))}")
    return result


def one_image(sample_format: str, runner: Runner) -> Result:
    x = noise(sample_format, 1024, 1024)
    result = round_trips(runner, x, "cufft", fft2(np.float64, x), 200, "ms")
    if "fftw" in runner.peers.chosen:
        times = runner.run("cpu", "gst-cufft-peer-fftw", sample_format, *x.shape).split()
        result.peers = {"fftw, one core": statistics.median(map(float, times))}
    result.must = result.times_peer(1)
    return result


def one_spectrum(runner: Runner) -> Result:
    x = noise("cf32", 4096)
    expected = np.abs(fft.fft(x.astype(np.complex128)) / x.size) ** 2
    result = round_trips(runner, x, "cufft ! cufftpower", expected, 3000, "us")
    result.must, result.goal, result.limit = 50e-6, 25e-6, 14e-6
    result.peers = runner.peers.measure(["cupy"], "one_spectrum")
    return result


def start(runner: Runner) -> Result:
    """The whole life of a process that makes one spectrum, once an earlier one has cached the kernels."""
    x, path, output = noise("cf32", 4096), runner.folder / "start.cf32", runner.folder / "start.npy"
    x.tofile(path)
    row = ["!", "cufftchunk", "size=4096", "!", "cufft", "window=hann", "!", "cufftpower", "!"]
    command = [
        "gst-launch-1.0",
        "cufftfilesrc",
        f"location={path}",
        *row,
        "cufftfilesink",
        f"location={output}",
    ]
    run = partial(runner.run, runner.gpu, *command)
    first = seconds_of(run)
    window = hann(4096, np.float64)
    checked = check(runner, np.load(output), np.abs(fft.fft([x * window]) / window.sum()) ** 2)
    result = Result(median_seconds(run, 3), "s", must=1.0, goal=0.6, limit=0.35, check=checked)
    result.notes.append(f"first run {result.show(first)}")
    result.peers = runner.peers.measure(["cupy"], "start")
    return result


def read_seconds(path: Path) -> float:
    """To read the file on every core, into buffers that are used again."""
    n_threads, piece = len(os.sched_getaffinity(0)), 1 << 22

    def read_share(thread: int) -> None:
        buffer = bytearray(piece)
        with path.open("rb") as file:
            for offset in range(thread * piece, path.stat().st_size, n_threads * piece):
                os.preadv(file.fileno(), [buffer], offset)

    return seconds_of(lambda: in_parallel(read_share, n_threads))


def large(runner: Runner) -> Result:
    """A 16 GiB array through 1 GiB of device memory.

    It is the outer product of a random line and a random volume, so its spectrum is the outer product of
    theirs: dense, and cheap to know.
    """
    volume = noise("cf32", max(256 // runner.shrink, 1), 256, 256)
    line, limit_bytes = noise("cf32", 128, seed=2), GIB // runner.shrink
    path, output = runner.folder / "large.npy", runner.folder / "large-fft.npy"
    runner.need_space(2 * line.size * volume.nbytes)
    row = f"cufftchunk size=-1 memory-limit={limit_bytes} ! cufft"
    pipeline = f"cufftfilesrc location={quote(path)} ! {row} ! cufftfilesink location={quote(output)}"

    def write() -> None:
        array = np.lib.format.open_memmap(path, "w+", volume.dtype, line.shape + volume.shape)
        in_parallel(lambda i: np.multiply(volume, line[i], out=array[i]), line.size)

    try:
        file_seconds = seconds_of(write) + read_seconds(path)
        messages = runner.time(runner.gpu, pipeline)
        result = Result(float(messages["run"][0]["seconds"]), "s")
        if runner.checks:
            rng = np.random.default_rng(3)
            bins = tuple(rng.integers(size, size=20000) for size in line.shape + volume.shape)
            factors = [fft.fftn(x.astype(np.complex128), workers=-1) for x in (line, volume)]
            result.check = check(
                runner, np.load(output, "r")[bins], factors[0][bins[0]] * factors[1][bins[1:]]
            )
    finally:
        path.unlink(missing_ok=True)
        output.unlink(missing_ok=True)

    stats = messages["cufft-stats"][-1]
    link_bytes = int(stats["bytes-uploaded"]) + int(stats["bytes-downloaded"])
    peak_bytes = int(stats["peak-device-bytes"])
    result.limit = link_bytes / runner.link_rate + file_seconds
    result.must = 2 * result.limit
    result.notes = [
        f"peak device memory {peak_bytes >> 20} of {limit_bytes >> 20} MiB",
        f"{link_bytes / GIB:.0f} GiB on the link need {link_bytes / runner.link_rate:.2f} s",
        f"the files need {file_seconds:.2f} s",
    ]
    if peak_bytes > limit_bytes:
        result.check = Check(peak_bytes / limit_bytes, 1)
        result.notes.append("OVER the memory limit")
    return result
