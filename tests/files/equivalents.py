"""Runs both sides of each row of docs/equivalents.md."""

import re
from pathlib import Path

import numpy as np
import scipy.fft
import scipy.signal
from launch import FileCase
from scipy.io import wavfile

PAGE = (Path(__file__).resolve().parents[2] / "docs/equivalents.md").read_text()
FS = 48000
RNG = np.random.default_rng(5)
X, IMAGE, H = RNG.normal(size=16384), RNG.normal(size=(12, 15)), scipy.signal.firwin(65, 0.2, pass_zero=False)
H[:10] = 0


def rows(heading):
    """Yields the pieces of code on the left of each row under a heading, and the pipeline on its right."""
    section = PAGE.split(f"## {heading}")[1].split("\n## ")[0]
    for left, right in re.findall(r"^\| (`.*`) \| `(.*)` \|$", section, re.MULTILINE):
        yield re.findall(r"`(.*?)`", left), right


class Equivalents(FileCase):
    def ours(self, values, pipeline):
        np.save("h.npy", H)
        np.save("in.npy", values)
        return self.read("in.npy", (f"cufftchunk rate={FS} ! " if values.ndim == 1 else "") + pipeline)

    def check_scipy(self, code, pipeline):
        names = {"signal": scipy.signal, "fft": scipy.fft, "x": X, "image": IMAGE, "h": H, "fs": FS}
        theirs, ours = eval(code[0], names), self.ours(IMAGE if "image" in code[0] else X, pipeline)
        if "find_peaks" in code[0]:
            np.testing.assert_allclose(np.sort(ours[~np.isnan(ours[:, 0]), 0]) * FS, theirs[0], atol=0.5)
        else:
            self.close(ours, theirs, 1e-9)

    def check_gnuradio(self, code, pipeline):
        try:
            from gnuradio import blocks, fft, filter, gr
        except ImportError:
            self.skipTest("GNU Radio is not installed")
        samples, window = (X + 1j * X[::-1]).astype("c8"), fft.window.blackmanharris(1024)
        np.save("w.npy", window)
        names = {"blocks": blocks, "fft": fft, "filter": filter, "w": window, "h": list(H), "fs": FS}
        chain, ours = [eval(block, names) for block in code], self.ours(samples, pipeline)
        make_sink = blocks.vector_sink_c if np.iscomplexobj(ours) else blocks.vector_sink_f
        source, sink, graph = blocks.vector_source_c(samples), make_sink(ours[0].size), gr.top_block()
        graph.connect(source, *chain, sink)
        graph.run()
        theirs = np.array(sink.data())
        if "xlating" in code[0]:
            theirs *= np.exp(2j * np.pi * 1000 / FS * (len(H) - 1) / 2)
        self.assertGreater(len(theirs), 0.9 * ours.size)
        self.close(ours.ravel()[: len(theirs)], theirs, 1e-4)

    def both_spectra(self, samples, element, pipeline):
        wavfile.write("in.wav", FS, samples.astype("f4"))
        source = "cufftfilesrc location=in.wav ! cufftconvert ! audio/x-raw"
        status, said = self.launch(f"-m {source} ! {element} threshold=-200 ! fakesink")
        self.assertEqual(status, 0, said)
        lists = re.findall(r"magnitude=\(\w+\)(.*);", said)
        theirs = np.array([re.findall(r"-?\d[-+e.\d]*", text) for text in lists], float)
        ours = self.read("in.wav", f"cufftconvert ! audio/x-raw ! {pipeline}")
        return ours.reshape(len(ours), -1), theirs

    def check_spectrum(self, code, pipeline):
        tones = np.sin(2 * np.pi * np.outer(np.arange(9216), [1 / 16, 0.21])) * [1, 0.1]
        ours, theirs = self.both_spectra(tones, code[0], pipeline)
        self.assertEqual(ours.shape, theirs.shape)
        np.testing.assert_allclose(ours[ours > -40], theirs[ours > -40], atol=0.1)

    def test_spectrum_reads_tones_and_noise_low(self):
        n = 48 * 1024
        samples = np.sin(2 * np.pi / 16 * np.arange(n)) + 0.01 * RNG.normal(size=n)
        chunks = "cufftchunk size=1024 ! cufft window=hamming"
        element = "spectrum bands=513 interval=1024000000"
        raw, theirs = self.both_spectra(
            samples, element, f"{chunks} norm=forward ! cufftpower scale=raw average=48 db=true"
        )
        calibrated = self.read("in.wav", f"{chunks} ! cufftpower average=48 db=true")
        self.assertAlmostEqual(np.median(raw - theirs), 2.5, delta=0.2)
        self.assertAlmostEqual(theirs.max(), -11.4, delta=0.05)
        self.assertAlmostEqual(calibrated.max(), -3, delta=0.05)


for heading, tool in {"SciPy": "scipy", "GNU Radio": "gnuradio", "GStreamer": "spectrum"}.items():
    found = list(rows(heading))
    assert found, heading
    for number, row in enumerate(found):

        def case(self, tool=tool, row=row):
            getattr(self, f"check_{tool}")(*row)

        setattr(Equivalents, f"test_{tool}_{number:02}", case)
