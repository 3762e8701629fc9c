"""The GNU Radio peer."""

import os
import statistics

from gnuradio import blocks, fft, gr
from timing import Timer, seconds_of

gr.logging().set_default_level(gr.log_levels.warn)


def psd_seconds(path: str) -> float:
    chain = [
        blocks.file_source(2, path, False),
        blocks.interleaved_char_to_complex(True, 128),
        blocks.stream_to_vector(8, 4096),
        fft.fft_vcc(4096, True, fft.window.hann(4096), False, 1),
        blocks.complex_to_mag_squared(4096),
        blocks.integrate_ff(1024, 4096),
    ]
    # The default buffers cost GNU Radio most of its speed here.
    for block, n_items in zip(chain, [1 << 19, 1 << 19, 128, 128, 4096, 16], strict=True):
        block.set_min_output_buffer(n_items)
    top = gr.top_block()
    top.connect(*chain, blocks.vector_sink_f(4096))
    return seconds_of(top.run)


def file_psd(path: str) -> Timer:
    return lambda: {"": os.path.getsize(path) / 2 / statistics.median(psd_seconds(path) for _ in range(3))}
