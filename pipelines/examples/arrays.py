"""Filters a test signal with taps from NumPy, and reads its spectra from an appsink as NumPy arrays."""

import sys

import gi
import numpy as np

gi.require_versions({"Gst": "1.0", "GstCufft": "1.0"})
from gi.repository import GLib, Gst, GstCufft  # noqa: E402

Gst.init(None)
pipeline = Gst.parse_launch(
    "cuffttestsrc format=f32 rate=8000 frequency=1000 amplitude=1 num-frames=8000 ! cufftfilter name=filter"
    " ! cufftchunk size=1000 ! cufft window=hann ! cufftpower ! appsink name=out sync=false max-buffers=4"
)

taps = np.array([0.25, 0.5, 0.25])
described = GstCufft.TensorInfo.new(taps.dtype.name, taps.shape, None, 0)
GstCufft.set_array(pipeline.get_by_name("filter"), "taps", described, GLib.Bytes(taps.tobytes()))

pipeline.set_state(Gst.State.PLAYING)
sink, chunks, error = pipeline.get_by_name("out"), [], None
# No end of the stream follows an error, so a pull that waits for ever would miss it.
while not error:
    if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
        info, buffer = GstCufft.TensorInfo.new_from_caps(sample.get_caps()), sample.get_buffer()
        data = buffer.extract_dup(0, buffer.get_size())
        chunks.append(np.frombuffer(data, np.float32).reshape(-1, *info.get_shape()))
    error = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
    if sink.props.eos:
        break
pipeline.set_state(Gst.State.NULL)
if error:
    sys.exit(error.parse_error()[0].message)

spectra, hertz = np.concatenate(chunks), np.array(info.get_coordinates("freq"))
peak, unit = spectra[1].argmax(), info.get_unit("freq")
print(f"{spectra.shape} along {info.get_axes()}: {hertz[peak]:g} {unit}, power {spectra[1, peak]:.4f}")
