"""Runs the gst-launch-1.0 commands in the code blocks of README.md and docs/*.md.

The commands run in order in one scratch folder, the README's first. A command is skipped if it
names hardware, a display or a network, or if the line before its code block is `<!-- not run: REASON -->`.
"""

import atexit
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(?:<!-- not run: ([^\n]*?) -->\s*)?^ *```[a-z]*\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
OUTSIDE = re.compile(
    r"\b(rtl_sdr|hackrf_transfer|mpirun|srun|device=cuda|resident=true"
    r"|(?:auto(?:audio|video)|alsa|pulse|v4l2|xv?image|glimage|\w*udp|tcp\w*)(?:src|sink))\b"
)
scratch = tempfile.TemporaryDirectory(prefix="gst-cufft-")
atexit.register(scratch.cleanup)


class Manual(unittest.TestCase):
    def test_the_readme_has_pipelines(self):
        self.assertTrue(list(commands(ROOT / "README.md")))

    def test_the_tables_of_properties_are_those_of_the_plugin(self):
        command = [sys.executable, ROOT / "pipelines/reference.py", "--check"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, ""))


def commands(page):
    """Yields the line number, the text and the reason to skip, if any, of each command."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        for line in re.finditer(r"(?:.*[\\|]\n)*.+", block[2]):
            command = line[0].strip().removeprefix("$ ")
            if "gst-launch-1.0" in command and not command.startswith("#"):
                outside = OUTSIDE.search(command)
                number = text.count("\n", 0, block.start(2) + line.start()) + 1
                yield number, command, block[1] or (outside and f"the manual's pipeline needs {outside[1]}")


def case_for(command, reason):
    def run(case):
        if reason:
            case.skipTest(reason)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=scratch.name,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
            timeout=300,
            check=False,
        )
        case.assertEqual((done.returncode, done.stderr), (0, ""), command)

    return run


for order, page in enumerate([*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]):
    for number, command, reason in commands(page):
        setattr(Manual, f"test_{order:02}_{page.stem}_line_{number:04}", case_for(command, reason))
