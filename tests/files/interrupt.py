"""Ctrl-C on gst-launch-1.0 while a sensor is being recorded."""

import itertools
import json
import signal
import subprocess
import time
from pathlib import Path

import netCDF4
import numpy as np
from launch import FileCase

SIZE = 64
SPECTRA = f"size={SIZE} backlog=1e6 ! cufft ! cufftpower ! cufftfilesink location="
TONE = "cuffttestsrc is-live=true rate=48000 amplitude=1 frequency=6000 ! cufftchunk "


def read_nc(path):
    with netCDF4.Dataset(path) as dataset:
        return np.array(dataset["data"])


READERS = {
    "out.npy": np.load,
    "out.nc": read_nc,
    "out.csv": lambda path: np.loadtxt(path, delimiter=",", skiprows=1)[:, -1].reshape(-1, SIZE),
    "out.jsonl": lambda path: [json.loads(line)["data"] for line in Path(path).read_text().splitlines()],
    "out.raw": lambda path: np.fromfile(path, "f4").reshape(-1, SIZE),
}


class Interrupt(FileCase):
    def start(self, pipeline, name, options):
        process = subprocess.Popen(
            ["gst-launch-1.0", *options, *(pipeline + name).split()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def interrupt(self, process, name):
        """Once the pipeline plays and the file has begun. Returns the spectra that it then holds."""
        deadline = time.monotonic() + 120
        next(line for line in process.stdout if b"New clock" in line)
        while not Path(name + ".partial").exists():
            self.assertTrue(process.poll() is None and time.monotonic() < deadline)
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(120), 0)
        self.assertEqual(list(Path().glob("*.partial")), [])
        spectra = READERS[name](name)
        Path(name).unlink()
        self.assertGreater(len(spectra), 0)
        return spectra

    def test_live_source(self):
        for name, options in itertools.product(READERS, [[], ["-e"]]):
            with self.subTest(name=name, options=options):
                spectra = self.interrupt(self.start(TONE + SPECTRA, name, options), name)
                self.close(spectra, np.tile(np.eye(SIZE)[8], (len(spectra), 1)))

    def test_pipe_that_stays_open(self):
        for options in [], ["-e"]:
            with self.subTest(options=options):
                process = self.start("fdsrc ! cufftchunk format=cf32 " + SPECTRA, "out.npy", options)
                process.stdin.write(np.ones(3 * SIZE + 5, "c8").tobytes())
                process.stdin.flush()
                self.close(self.interrupt(process, "out.npy"), np.tile(np.eye(SIZE)[0], (3, 1)))
