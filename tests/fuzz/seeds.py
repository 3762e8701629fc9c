"""Writes a few good inputs for each fuzz target, into a folder a target under the current one."""

import io
import json
import struct
import tarfile
import zipfile
from pathlib import Path

import mrcfile
import netCDF4
import numpy as np
from scipy.io import wavfile

SPECTRUM = (
    'format=cf32,shape=2x8,axes=channel:t_freq,rate=48000.0,axis0=(structure)"axis\\,labels\\=\\<u\\,v\\>\\;",'
    'axis1=(structure)"axis\\,unit\\=Hz\\,step\\=2.5\\,length\\=8\\,shifted\\=false\\,norm\\=ortho\\;"'
)
LISTED = np.array([3.0, 1.0, 2.5]).tobytes().hex()
CAPS = [
    "format=ci16_le,shape=4x6,axes=y:x,rate=1/3,zero=1,scale=0.5,center-frequency=1e8,time=true,signal=false",
    "format=f32,shape=64,frame-size=64,frame-hop=16,frame-lead=48,frame-window=hann,spectrum-gain=2",
    SPECTRUM,
    f"format=u8,shape=3,axis0=[axis,coords=(buffer){LISTED}],time-axis=[axis,coords=(buffer){LISTED}]",
    "format=f64,shape=5,axis0=[axis,length=8,onesided=true,partial=true,start=-1,step=-2],metadata=[sigmf,a=b]",
]
TEXTS = {
    "caps": CAPS,
    "note": [
        f"[shard]\npart=1\nparts=2\njob=a\nfirst=4\nframes={n_frames}\ntype=npy\nfile=\naverage=mean\ndecibels=10\n"
        "caps=application/x-tensor,format=f32,shape=3\nvalues=AAAAAAAAAAAAAAAA\n"
        for n_frames in [0, 5]
    ],
    "selection": [
        f"y=0:4:2,x=-1\ntime=1:9\n{CAPS[0]}",
        f"time=1/5/9\nchannel=u,freq=-3:5\n{SPECTRUM}",
        f"x=::-1\ntime=2.5\n{CAPS[3]}",
        f"time=-5:\nx=1/3\n{CAPS[3]}",
    ],
    "shapes": [
        "256x64",
        "1,2,3",
        "y,x",
        "channel:t",
        "512MiB",
        "1.5G",
        "cs16be",
        "ci16_le",
        "complex64",
        "hann",
        "kaiser:8.6",
        "tukey:0.25",
        "gaussian:40",
        "chebwin:100",
    ],
    "taps": [
        "# taps\n0.5\n1e-3\n",
        "h = [1 2; 3 4]; % bank",
        "[[1.+2.j 3.-4.j]\n [(1+2j) 2j]]",
        "\ufeffa;b\r\n0,5;1,25\r\n",
        ",0,1\n0,0.5,0.25\n1,1.5D-3,\u22122\n",
        'restype,fir\nfs,1.0\ntaps,(1,2),(3,4)\n"1,234.5"',
    ],
}
META = {
    "global": {
        "core:extensions": [{"name": "a", "optional": True}],
        "core:datatype": "ci16_le",
        "core:sample_rate": 1e6,
        "core:num_channels": 2,
        "core:offset": 5,
        "core:trailing_bytes": 8,
        "core:author": "a",
        "core:dataset": "in.sigmf-data",
    },
    "captures": [
        {"core:sample_start": 5, "core:frequency": 1e8, "core:header_bytes": 16},
        {"core:sample_start": 20, "core:global_index": 90, "core:frequency": "2e8"},
    ],
}


def seed(target, name):
    Path(target).mkdir(exist_ok=True)
    return Path(target, f"seed-{name}")


def write_arrays():
    values = np.arange(24).reshape(2, 3, 4)
    arrays = [
        values.astype("<c8"),
        np.asfortranarray(values.astype(">i8")),
        values[0] > 3,
        np.zeros(2, "f4,u1"),
    ]
    for i, array in enumerate(arrays):
        with seed("npy", i).open("wb") as file:
            np.lib.format.write_array(file, array, version=(i % 3 + 1, 0))
    for i, array in enumerate([values.astype("i1"), values.astype(">f4"), values.astype("u2")[None]]):
        with mrcfile.new(seed("mrc", i), array, overwrite=True) as file:
            file.voxel_size = 1.5
            if i == 0:
                file.set_image_stack()
    for form in ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA"]:
        with netCDF4.Dataset(seed("netcdf", form), "w", format=form) as file:
            for name, size in [("time", None), ("y", 3), ("x", 4)]:
                file.createDimension(name, size)
                file.createVariable(name, "f4", name)[:] = np.arange(size or 2)
            file["time"].units = "s"
            file[
                "x"
            ].cufft_spectrum = "application/x-tensor,format=cf32,shape=4,axis0=[axis,length=6,onesided=true]"
            for name in "uv":
                file.createVariable(name, "i2", ("time", "y", "x"), fill_value=7)[:] = values
            file["u"].setncatts({"scale_factor": 0.5, "_Unsigned": "true", "coordinates": "x y"})


def write_recordings():
    members = {"r/in.sigmf-meta": json.dumps(META).encode(), "r/in.sigmf-data": bytes(400)}
    seed("sigmf", 0).write_bytes(members["r/in.sigmf-meta"])
    for mode in ["w", "w:gz"]:
        with tarfile.open(seed("archive", mode[-1]), mode, format=tarfile.USTAR_FORMAT) as archive:
            for name, data in members.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
    with zipfile.ZipFile(seed("archive", "zip"), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    for dtype in ["u1", "i2", "f4"]:
        path = seed("wav", dtype)
        wavfile.write(path, 8000, np.ones((8, 2), dtype))
        body = b"auxi" + struct.pack("<I32xI", 36, 10**8) + path.read_bytes()[12:]
        path.write_bytes(b"RIFF" + struct.pack("<I", len(body) + 4) + b"WAVE" + body)


def write_packets():
    numbers = [0, 1, 3, 2, 2, 9, 10, 0]
    vita = [struct.pack(">IIIQI", 0x10600006 | n << 16, 7, 1, 1000 * n, n) for n in numbers]
    counted = [struct.pack(">II", n, n) for n in numbers]
    for kind, packets in enumerate([vita, counted]):
        stream = b"".join(bytes([5, len(packet)]) + packet for packet in packets)
        seed("packets", kind).write_bytes(bytes([kind, 0, 0, 100]) + stream)


for target, texts in TEXTS.items():
    for index, text in enumerate(texts):
        seed(target, index).write_text(text, encoding="utf-8")
write_arrays()
write_recordings()
write_packets()
