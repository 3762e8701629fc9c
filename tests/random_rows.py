"""Prints random rows for the table, to try chains of elements that nobody thought of.

python3 tests/random_rows.py COUNT SEED >rows.txt
GST_CUFFT_TEST_ROWS=$PWD/rows.txt tests/run --suite table
"""

import random
import sys
from dataclasses import dataclass
from math import prod

SIZES = [1, 2, 3, 4, 5, 8, 12, 15, 16, 31, 32, 60, 64, 100, 128, 256, 1024]
FORMATS = ["u8", "s8", "s16", "u16be", "s24", "f16", "f32", "f64", "cs4", "cu8", "cs16", "cf32", "cf64"]
MAX_FRAME_SAMPLES = 20000


@dataclass
class Axis:
    name: str
    size: int
    length: int = 0  # of the transform that made it
    onesided: bool = False
    fresh: bool = True  # It may still be transformed, forward or back.


class Row:
    """Each method adds an element, or returns False if the stream does not allow it."""

    def __init__(self, rng):
        self.rng, self.has_time, self.n_frames = rng, True, rng.randint(1, 24)
        fmt, rank, channels = rng.choice(FORMATS), rng.randint(0, 3), rng.choice([1, 1, 1, 2, 3])
        sizes = [rng.choice(SIZES[: len(SIZES) - 2 * rank]) for _ in range(rank)]
        self.is_complex, self.n_in = fmt[0] == "c", self.n_frames
        self.axes = [Axis("channel", channels, fresh=False)] * (channels > 1)
        self.axes += [Axis(name, size) for name, size in zip("zyx"[3 - rank :], sizes, strict=True)]
        text = f"cufftchunk format={fmt} channels={channels}" + self.maybe("rate=1000", "memory-limit=64K")
        if rank:
            text += " shape=" + "x".join(map(str, sizes))
        if rank == 0 or rng.random() < 0.2:
            size = rng.choice(SIZES if rank == 0 else SIZES[:6])
            hop = rng.choice([size, rng.randint(1, size), size + 3])
            self.n_in = size + (self.n_frames - 1) * hop + rng.randrange(hop)
            edge = rng.choice(["drop", "drop", "center", "pad"][: 3 + (hop <= size)])
            text += f" size={size} hop={hop} edge={edge}"
            self.axes.insert(channels > 1, Axis("t", size))
        self.texts = [text]

    def maybe(self, *options):
        return "".join(f" {option}" for option in options if self.rng.random() < 0.3)

    def some(self, axes):
        return self.rng.sample(axes, self.rng.randint(1, len(axes))) if axes else []

    def fft(self):
        axes = self.some([a for a in self.axes if a.fresh and not a.length])
        # The decibels of a bin that should be 0 may be anything, and a transform would spread that.
        if not axes or any("db=true" in text for text in self.texts):
            return False
        lengths = [self.rng.choice([a.size, a.size, 2 * a.size, self.rng.choice(SIZES[:14])]) for a in axes]
        text = f"cufft axes={','.join(a.name for a in axes)} size={'x'.join(map(str, lengths))}"
        text += self.maybe("window=hamming", "shift=true", "norm=ortho", "onesided=false", "detrend=mean")
        innermost = max(axes, key=self.axes.index)
        for axis, length in zip(axes, lengths, strict=True):
            axis.onesided = axis is innermost and not self.is_complex and "onesided" not in text
            axis.name, axis.length = axis.name + "_freq", length
            axis.size = length // 2 + 1 if axis.onesided else length
        self.is_complex = True
        return text

    def ifft(self):
        axes = [a for a in self.axes if a.name.endswith("_freq")]
        if not axes or not all(a.fresh for a in axes) or any(a.onesided for a in axes[:-1]):
            return False
        self.is_complex = not axes[-1].onesided
        for axis in axes:
            self.axes[self.axes.index(axis)] = Axis(axis.name[0] + "_ifft", axis.length, fresh=False)
        return "cuifft" + self.maybe("center=true")

    def select(self):
        fills, items = self.rng.random() < 0.3, []
        for axis in self.some(self.axes):
            picked = range(axis.size)[self.rng.randrange(axis.size) :: self.rng.choice([1, 1, 2, 3, -1])]
            text = f"{picked.start}::{picked.step}"
            if self.rng.random() < 0.3:
                picked = self.rng.choices(range(axis.size), k=self.rng.randint(1, 4))
                text = "/".join(map(str, picked))
            items.append(f"{axis.name}={text}")
            if not fills:
                axis.size = len(picked)
                axis.fresh &= not axis.length and ":" in text and axis.size > 1
                if text.isdigit():
                    self.axes.remove(axis)
        if self.has_time and self.n_frames > 3 and self.rng.random() < 0.3:
            items.append(f"time={self.rng.randint(0, 1)}::2")
            self.n_frames //= 2
        return bool(items) and f"cufftselect isel={','.join(items)}" + " fill=zero" * fills

    def multiply(self):
        sizes = [self.rng.choice([1, a.size, a.size]) for a in self.axes[self.rng.randint(0, 1) :]]
        fmt = self.rng.choice(["f32", "cf32", "f64"])
        self.is_complex |= bool(sizes) and fmt[0] == "c"
        return bool(sizes) and f"cufftmultiply by={fmt}-{'x'.join(map(str, sizes))}.npy"

    def power(self):
        if any(text.startswith("cufftpower") for text in self.texts):
            return False
        average = self.rng.choice([1, 1, 2, 5, -1]) if self.has_time else 1
        summed = self.some(self.axes) if self.rng.random() < 0.3 else []
        mode = "mean" if summed or average < 2 else self.rng.choice(["mean", "max", "min", "exponential"])
        scale = self.rng.choice(["spectrum", "density", "raw", "magnitude"])
        self.axes = [
            Axis(a.name, a.size, fresh=a.fresh and not a.length) for a in self.axes if a not in summed
        ]
        self.is_complex, self.has_time = False, self.has_time and average > 0
        self.n_frames //= abs(average)
        text = f"cufftpower scale={scale} average={average} mode={mode}" + self.maybe("db=true")
        return text + f" sum={','.join(a.name for a in summed)}" * bool(summed)

    def combine(self):
        if len(self.texts) > 2 or any(text.startswith("cufftcombine") for text in self.texts):
            return False
        mode = self.rng.choice(["multiply", "cross"] if self.is_complex else ["complex", "multiply"])
        self.is_complex |= mode == "complex"
        return f"cufftcombine mode={mode}"

    def convert(self):
        return f"cufftconvert format={'c' * self.is_complex}{self.rng.choice(['f32', 'f64'])}"


def make_row(rng):
    row = Row(rng)
    steps = (
        [row.fft] * 4
        + [row.ifft, row.select] * 3
        + [row.multiply, row.power] * 2
        + [row.combine, row.convert]
    )
    for _ in range(rng.randint(2, 9)):
        if prod(axis.size for axis in row.axes) > MAX_FRAME_SAMPLES:
            return make_row(rng)
        row.texts += filter(None, [rng.choice(steps)()])
    return f"{row.n_in} {' ! '.join(row.texts)}"


if __name__ == "__main__":
    generator = random.Random(int(sys.argv[2]))
    for _ in range(int(sys.argv[1])):
        print(make_row(generator))
