"""Builds and runs the cuFFT peer, peer_cufft.cu."""

import subprocess
import tempfile
from pathlib import Path

from timing import Timer

FOLDER = tempfile.TemporaryDirectory()
PROGRAM = Path(FOLDER.name, "peer")
SOURCE = Path(__file__).with_suffix(".cu")
subprocess.run(["nvcc", "-O3", "-arch=native", SOURCE, "-lcufft", "-lnvrtc", "-o", PROGRAM], check=True)


def resident(name: str) -> Timer:
    def measure() -> dict[str, float]:
        lines = subprocess.check_output([PROGRAM, name], text=True).splitlines()
        return {route: float(rate) for route, rate in map(str.split, lines)}

    return measure
