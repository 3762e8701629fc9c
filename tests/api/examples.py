"""The two examples, and what Python sees of the library."""

import math
import os
import subprocess
import sys
import unittest
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "pipelines/examples"
needs_typelib = unittest.skipUnless(os.environ.get("GI_TYPELIB_PATH"), "this build has no introspection")


def run(*command, **environment):
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120, check=False
    )


class Examples(unittest.TestCase):
    def test_c_finds_each_tone(self):
        done = run(os.environ["C_EXAMPLE"])
        lines = [f"{second} s: {1024 * (second + 1)} Hz, power 0.500" for second in range(3)]
        self.assertEqual((done.stdout.splitlines(), done.stderr, done.returncode), (lines, "", 0))

    @needs_typelib
    def test_python_reads_the_filtered_tone(self):
        done = run(sys.executable, EXAMPLES / "arrays.py")
        power = 0.5 * math.cos(math.pi / 8) ** 4
        line = f"(8, 501) along ['t_freq']: 1000 Hz, power {power:.4f}\n"
        self.assertEqual((done.stdout, done.stderr, done.returncode), (line, "", 0))

    @needs_typelib
    def test_both_end_with_an_error(self):
        for command in [os.environ["C_EXAMPLE"]], [sys.executable, EXAMPLES / "arrays.py"]:
            done = run(*command, GST_CUFFT_DEVICE="cpu:9")
            self.assertEqual(done.returncode, 1)
            self.assertIn("there is no cpu:9", done.stderr)

    @needs_typelib
    def test_python_passes_addresses_as_integers(self):
        import gi
        import numpy as np

        gi.require_versions({"Gst": "1.0", "GstCufft": "1.0"})
        from gi.repository import GLib, Gst, GstCufft

        Gst.init(None)
        pool, array, released = GstCufft.DevicePool.new("manual", None), np.arange(4, dtype="u1"), []
        buffer = pool.wrap_buffer(array.ctypes.data, array.nbytes, None, released.append, "done")
        self.assertEqual(GstCufft.buffer_get_address(buffer), (array.ctypes.data, 0))
        self.assertEqual((buffer.extract_dup(0, 4), released), (array.tobytes(), []))
        del buffer
        self.assertEqual(released, ["done"])
        self.assertEqual(pool.to_context().get_context_type(), GstCufft.CONTEXT_TYPE)
        with self.assertRaisesRegex(GLib.Error, "on the host"):
            GstCufft.buffer_get_address(pool.alloc_buffer(4))
