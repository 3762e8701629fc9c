"""Writes three seconds of a made-up radio band, as cf32 at 1 MS/s, to the file that its argument names."""

import sys

import numpy as np

RATE = 1e6
TIME = np.arange(3_000_000) / RATE


def carrier(hz: np.ndarray, level_db: float) -> np.ndarray:
    return 10 ** (level_db / 20) * np.exp(2j * np.pi * np.cumsum(hz) / RATE)


def bursts(period: float, length: float) -> np.ndarray:
    """An envelope whose edges take 3 ms, so that it does not splash across the band."""
    within = TIME % period
    return np.sin(np.pi / 2 * np.clip(np.minimum(within, length - within) / 3e-3, 0, 1)) ** 2


def main() -> None:
    rng = np.random.default_rng(1)
    band = 0.004 * (rng.normal(size=TIME.size) + 1j * rng.normal(size=TIME.size))
    # A frequency-modulated station, chirps, a hopper, and a satellite that passes overhead.
    sway = np.sin(2 * np.pi * 1.3 * TIME) * np.sin(2 * np.pi * 0.31 * TIME)
    band += carrier(-350e3 + 45e3 * sway * np.sin(2 * np.pi * 1700 * TIME), -28)
    band += carrier(-210e3 + 125e3 * (TIME / 0.15 % 1), -36) * bursts(1.05, 0.75)
    band += carrier(20e3 * rng.integers(10, 23, 30)[(TIME / 0.1).astype(int)], -30) * bursts(0.1, 0.08)
    band += carrier(55e3 - 85e3 * np.tanh((TIME - 1.5) / 0.6), -46)
    band.astype(np.complex64).tofile(sys.argv[1])


if __name__ == "__main__":
    main()
