"""The scikit-image peer: a loop over phase_cross_correlation, with the reference transformed once."""

import numpy as np
from scipy import fft
from skimage.registration import phase_cross_correlation
from timing import Timer, median_seconds


def shifts(movie_path: str, output_path: str, upsample: int) -> Timer:
    movie = np.load(movie_path)

    def run() -> None:
        reference = fft.fft2(movie[0])
        found = [
            phase_cross_correlation(fft.fft2(frame), reference, space="fourier", upsample_factor=upsample)[0]
            for frame in movie
        ]
        np.save(output_path, found)

    return lambda: {"": movie.size / median_seconds(run, 3)}
