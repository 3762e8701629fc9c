"""What every row needs: the options, a folder for files, the peers, and a way to run our pipelines."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from peers import Peers

# The messages of a run by name, in order, each as its fields.
Messages = dict[str, list[dict[str, str]]]


class RowError(Exception):
    pass


def quote(path: Path) -> str:
    """As the value of a property in a pipeline."""
    return '"' + re.sub(r'(["\\])', r"\\\1", str(path)) + '"'


def in_parallel(work: Callable[[int], object], n_items: int) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(work, range(n_items)))


def parse_messages(output: str) -> Messages:
    messages: Messages = defaultdict(list)
    for line in output.splitlines():
        fields = re.findall(r'([\w-]+)=\(\w+\)("(?:\\.|[^"])*"|<[^>]*>|[^,;]*)', line)
        messages[line.partition(",")[0]].append({k: v.strip('"').replace("\\", "") for k, v in fields})
    return messages


@dataclass
class Runner:
    folder: Path
    build: Path
    peers: Peers
    gpu: str
    seconds: float  # that a resident row takes if it just meets its target
    shrink: int  # files are this many times smaller
    checks: bool
    link_rate: float  # bytes a second, one way
    timeout_seconds: float
    verbose: bool
    models: set[str] = field(default_factory=set)

    def run(self, device: str, *command: object) -> str:
        """Runs one of our programs, from PATH or else the build folder, and returns what it prints."""
        environment = os.environ | {"GST_CUFFT_DEVICE": device}
        for name, folder in (("PATH", "pipelines"), ("GST_PLUGIN_PATH", "gst/elements")):
            environment[name] = ":".join(filter(None, [os.environ.get(name), str(self.build / folder)]))
        words = [str(word) for word in command]
        if not shutil.which(words[0], path=environment["PATH"]):
            raise RowError(f"{words[0]} is not on PATH or in {self.build}: run pipelines/setup")
        if self.verbose:
            print("   ", *words, flush=True)
        done = subprocess.run(
            words, env=environment, capture_output=True, text=True, timeout=self.timeout_seconds, check=False
        )
        if done.returncode:
            raise RowError(f"{words[0]} ended with status {done.returncode}: {done.stderr.strip()[-1000:]}")
        return done.stdout

    def time(self, device: str, pipeline: str, *options: object) -> Messages:
        messages = parse_messages(self.run(device, "gst-cufft-timer", *options, pipeline))
        self.models |= {stats["model"] for stats in messages["cufft-stats"] if "model" in stats}
        if self.verbose:
            for name in ("cufft-stats", "cufft-rate", "run"):
                print("   ", name, *messages[name], flush=True)
        return messages

    def need_space(self, size_bytes: int) -> None:
        """Files are written through mappings, where a full disk would end the process."""
        if shutil.disk_usage(self.folder).free < size_bytes:
            raise RowError(
                f"it needs {size_bytes / 2**30:.1f} GiB in {self.folder}: use --folder or --shrink"
            )
