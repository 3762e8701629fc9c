"""Rows that receive UDP packets on loopback."""

import math
from dataclasses import dataclass
from pathlib import Path

from runner import RowError, Runner, parse_messages
from table import Result

SINK = "fakesink name=out sync=false async=false enable-last-sample=false"
NUMBER_BYTES = 4
SLOWEST, FASTEST = 2e4, 1e7
# A rate counts if one of this many tries loses nothing, since any other process can hold a receiver up.
N_TRIES = 3
N_HALVINGS = 7


@dataclass
class Trial:
    rate: float  # as it was really sent
    cpu_seconds: float  # of the receiver, for a packet


def send(runner: Runner, source: str, packet_bytes: int, kept_bytes: int, rate: float) -> Trial | None:
    """None if every try lost a packet."""
    for _ in range(N_TRIES):
        options = f"--bytes={packet_bytes}", f"--rate={rate:.0f}", f"--seconds={2 * runner.seconds}"
        run = parse_messages(runner.run("cpu", "gst-cufft-packets", *options, f"{source} ! {SINK}"))["run"][0]
        n_packets = int(run["packets"])
        if int(run["received-bytes"]) == n_packets * kept_bytes:
            return Trial(n_packets / float(run["seconds"]), float(run["cpu-seconds"]) / n_packets)
    return None


def fastest(runner: Runner, source: str, packet_bytes: int, kept_bytes: int) -> Trial:
    """The highest rate without loss, to 5%."""
    low, high, trials = SLOWEST, FASTEST, []
    for _ in range(N_HALVINGS):
        rate = math.sqrt(low * high)
        if trial := send(runner, source, packet_bytes, kept_bytes, rate):
            trials.append(trial)
        low, high = (rate, high) if trial and trial.rate > 0.95 * rate else (low, rate)
    if not trials:
        raise RowError(f"{source} loses packets at every rate")
    return max(trials, key=lambda trial: trial.rate)


def udp(payload_bytes: int, runner: Runner) -> Result:
    """Both sources get the largest socket buffer that any user may have."""
    buffer_bytes = int(Path("/proc/sys/net/core/rmem_max").read_text())
    common = f"name=in address=127.0.0.1 port=0 buffer-size={buffer_bytes}"
    packet_bytes = NUMBER_BYTES + payload_bytes
    ours = fastest(runner, f"cufftudpsrc {common} sequence=u32be", packet_bytes, payload_bytes)
    stock_source = f"udpsrc {common} reuse=false mtu={packet_bytes} retrieve-sender-address=false"
    stock = fastest(runner, stock_source, packet_bytes, packet_bytes)
    note = (
        f"{ours.rate * payload_bytes * 8e-9:.1f} Gbit/s; CPU time a packet {ours.cpu_seconds * 1e6:.2f} us, "
        f"udpsrc {stock.cpu_seconds * 1e6:.2f} us; socket buffers of {buffer_bytes} bytes"
    )
    return Result(ours.rate, "kpkt/s", {"udpsrc": stock.rate}, must=2 * stock.rate, notes=[note])
