"""cufftalign on files whose shifts are known, and against NumPy. It runs on the default device."""

import csv
import itertools

import numpy as np
from launch import FileCase, noise
from scipy import ndimage, signal

PLAIN = "cufftalign method=plain"


def scene(shape, dtype="f4", blur=0.8):
    """Seeded and periodic, with a mean that dwarfs its contrast."""
    rng = np.random.default_rng(3)
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return ndimage.gaussian_filter(values, blur, mode="wrap") * 500 + 5000


def moved(image, shift):
    values = np.fft.ifftn(ndimage.fourier_shift(np.fft.fftn(image), shift))
    return values if np.iscomplexobj(image) else values.real


def save_movie(shape, shifts, dtype="f4", blur=0.8):
    image = scene(shape, dtype, blur)
    movie = np.array([moved(image, shift) for shift in shifts]).astype(dtype)
    np.save("in.npy", movie)
    return movie


def correlation(frame, reference):
    return np.fft.fftshift(np.fft.ifftn(np.fft.fftn(frame) * np.fft.fftn(reference).conj()))


STEPS = np.array([[0, 0], [3, -2], [-4.5, 0.25], [1.37, 5.81], [-0.02, -6], [2.5, 2.5], [0, 1]])


class AlignCase(FileCase):
    def check(self, through, shifts, tolerance=1e-4, source="in.npy"):
        """Returns the scores."""
        found = self.read(source, through)
        self.assertEqual(found.shape[:-1], np.shape(shifts)[:-1])
        np.testing.assert_allclose(found[..., :-1], shifts, rtol=0, atol=tolerance)
        return found[..., -1]


class Photograph(AlignCase):
    def setUp(self):
        super().setUp()
        decode = f"filesrc location={self.public('camera.png')} ! pngdec ! cufftchunk"
        self.assertEqual(self.launch(f"{decode} ! cufftfilesink location=camera.npy")[0], 0)
        self.camera = np.load("camera.npy")[0].astype("f4")

    def test_crops_of_a_noisy_image(self):
        rng = np.random.default_rng(1)
        for blur, sigma in [(0, 20), (3, 1)]:
            with self.subTest(blur=blur, sigma=sigma):
                image = ndimage.gaussian_filter(self.camera, blur)
                crops = np.array([image[100:356, 100:356], image[95:351, 103:359]])
                np.save("in.npy", (crops + sigma * rng.standard_normal(crops.shape)).astype("f4"))
                self.check("cufftalign", [[0, 0], [5, -3]], 0.1)

    def test_scores_of_itself_noise_and_a_blank(self):
        image = self.camera[:255, :250]
        other = np.random.default_rng(2).uniform(0, 255, image.shape)
        for dtype, method in itertools.product(["f4", "f8"], ["auto", "plain", "phase"]):
            with self.subTest(dtype=dtype, method=method):
                np.save("in.npy", np.array([image, other, 0 * other, 0 * other + 0.1], dtype))
                found = self.read("in.npy", f"cufftalign method={method}")
                self.close(found[0], [0, 0, 1], 1e-3)
                self.assertLess(found[1, 2], 0.3 if method == "plain" else 0.1)
                self.same(found[2:], np.zeros((2, 3)))


class Shifts(AlignCase):
    def test_ranks_sizes_and_types(self):
        cases = [((500,), "f4"), ((4099,), "f8"), ((256,), "c8"), ((64, 48), "u2"), ((45, 37), "f8")]
        cases += [((32, 35), "c16"), ((16, 20, 24), "f4"), ((15, 17, 19), "c8")]
        for shape, dtype in cases:
            with self.subTest(shape=shape, dtype=dtype):
                shifts = (
                    np.random.default_rng(4).uniform(-6, 6, (4, len(shape))).round(2) * np.c_[[0, 1, 1, 1]]
                )
                save_movie(shape, shifts, dtype)
                axes = ",".join(["time", *"zyx"[-len(shape) :]])
                scores = self.check(PLAIN, shifts, source=f"in.npy axes={axes}")
                np.testing.assert_allclose(scores, 1, atol=0.01)
                self.assertEqual(scores.dtype, "f8" if dtype in ("f8", "c16") else "f4")

    def test_methods_and_windows(self):
        save_movie((96, 81), STEPS)
        for settings, tolerance in [
            ("", 0.05),
            ("method=phase", 0.011),
            ("window=none", 1e-4),
            ("method=plain window=tukey:0.5", 0.05),
        ]:
            with self.subTest(settings):
                self.check(f"cufftalign {settings}", STEPS, tolerance)

    def test_upsample_sets_the_grid(self):
        shifts = np.array([[0, 0], [1.3712, -5.8149], [-2.1234, 0.6981]])
        save_movie((63, 65), shifts, "f8")
        for upsample in [1, 2, 7, 10000]:
            with self.subTest(upsample):
                self.check(f"{PLAIN} upsample={upsample}", np.round(shifts * upsample) / upsample, 1e-9)

    def test_any_shift_without_a_bound(self):
        shifts = [[0, 0], [-32, 22], [31, -22]]
        save_movie((64, 45), shifts)
        self.check(f"{PLAIN} upsample=1", shifts)

    def test_max_shift_hides_a_higher_peak_and_bounds_the_fraction(self):
        image = scene((64, 64))
        both = np.roll(image, (20, 0), (0, 1)) + 0.5 * np.roll(image, (-4, 4), (0, 1))
        np.save("in.npy", np.array([image, both, moved(image, (4.4, 0))], "f4"))
        self.check(PLAIN, [[0, 0], [20, 0], [4.4, 0]], 0.1)
        self.check(f"{PLAIN} max-shift=4", [[0, 0], [-4, 4], [4, 0]], 0.1)
        self.check(f"{PLAIN} max-shift=0", np.zeros((3, 2)))

    def test_each_channel_has_its_own(self):
        shifts = np.stack([STEPS, -STEPS], 1)
        np.save("in.npy", np.stack([save_movie((40, 36), shifts[:, c], blur=1 + c) for c in (0, 1)], 1))
        source = "in.npy axes=time,channel,y,x"
        self.check(PLAIN, shifts, source=source)
        self.check(f"{PLAIN} ! cufftselect isel=channel=1", -STEPS, source=source)

    def test_a_frame_that_is_not_finite_spoils_only_itself(self):
        movie = save_movie((32, 32), STEPS[:3])
        movie[1, 5, 5] = np.nan
        np.save("in.npy", movie)
        scores = self.check("cufftalign window=none", [STEPS[0], [np.nan, np.nan], STEPS[2]], 0.011)
        self.assertEqual(scores[1], 0)

    def test_chunks_pools_and_routes(self):
        save_movie((60, 67), STEPS)
        steps = np.diff(STEPS, axis=0, prepend=0)
        for chunk in ["frames=1", "frames=3 device=cpu,cpu,cpu", "memory-limit=64K", "device=nvrtc"]:
            for reference, shifts in [("first", STEPS), ("previous", steps)]:
                with self.subTest(chunk=chunk, reference=reference):
                    if (
                        "nvrtc" in chunk
                        and self.launch(f"cuffttestsrc num-frames=1 ! cufftchunk {chunk} ! fakesink")[0]
                    ):
                        self.skipTest("NVRTC is not installed")
                    self.check(
                        f"cufftchunk {chunk} ! cufftalign window=none reference={reference}", shifts, 0.011
                    )

    def test_within_a_row(self):
        np.save("in.npy", save_movie((48, 40), STEPS)[:, None, ::-1] * np.ones((2, 1, 1), "f4"))
        row = "cufftchunk frames=4 ! cufftselect isel=z=1,y=::-1 ! cufft ! cuifft"
        self.check(f"{row} ! {PLAIN}", STEPS)
        self.check(f"{row} ! {PLAIN} reference=previous", np.diff(STEPS, axis=0, prepend=0))
        self.close(self.read("in.npy", f"{row} ! {PLAIN} ! cufftselect isel=shift=1"), STEPS[:, 1])

    def test_a_table_names_its_values(self):
        save_movie((32, 32), STEPS[:2])
        self.convert("in.npy", "out.csv", f"{PLAIN} upsample=1")
        with open("out.csv") as table:
            rows = list(csv.reader(table))
        self.assertEqual([row[1] for row in rows], ["shift", *2 * ["y", "x", "score"]])
        self.assertEqual([float(row[2]) for row in rows[4:6]], [3, -2])


class References(AlignCase):
    def test_an_image_or_its_spectrum(self):
        for shape in [(48, 40), (45, 37)]:
            image = save_movie(shape, STEPS)[1]
            np.save("image.npy", image)
            expected = self.read("in.npy", "cufftalign reference=image.npy")
            self.close(expected[:, :2], STEPS - STEPS[1], 0.02)
            for kind in [image[None], np.fft.rfft2(image), np.fft.fft2(image)]:
                with self.subTest(shape=kind.shape, dtype=kind.dtype):
                    np.save("other.npy", kind)
                    self.close(self.read("in.npy", "cufftalign reference=other.npy"), expected, 2e-3)

    def test_one_array_against_a_file(self):
        movie = save_movie((32, 40), STEPS)
        np.save("one.npy", movie[3])
        np.save("image.npy", movie[0])
        self.check(f"{PLAIN} reference=image.npy", STEPS[3], source="one.npy")


class Outputs(AlignCase):
    def test_plain_correlation(self):
        for shape, dtype, tolerance in [
            ((32, 40), "f4", 1e-5),
            ((31, 37), "f8", 1e-12),
            ((24, 25), "c8", 1e-5),
        ]:
            with self.subTest(shape=shape, dtype=dtype):
                movie = save_movie(shape, STEPS, dtype) - 4990
                np.save("in.npy", movie)
                expected = np.array([correlation(frame, movie[0]) for frame in movie])
                expected = expected if dtype == "c8" else expected.real
                self.close(self.read("in.npy", f"{PLAIN} output=correlation"), expected, tolerance)
                y, x = np.array(shape) // 2
                near = self.read("in.npy", f"{PLAIN} output=correlation max-shift=3")
                self.close(near, expected[:, y - 3 : y + 4, x - 3 : x + 4], tolerance)

    def test_whitened_correlation(self):
        movie = save_movie((33, 33), STEPS[:2], "f8")
        window = signal.get_window("hann", 33)
        first, second = (np.fft.fft2((frame - frame.mean()) * np.outer(window, window)) for frame in movie)
        cross = second * first.conj()
        expected = np.fft.fftshift(np.fft.ifft2(cross / abs(cross)).real)
        self.close(
            self.read("in.npy", "cufftalign method=phase window=hann output=correlation")[1], expected, 1e-9
        )
        found = self.read("in.npy", "cufftalign output=correlation")[1]
        self.same(np.unravel_index(found.argmax(), found.shape), 16 + STEPS[1])

    def test_frames_are_moved_back(self):
        for shape, dtype in [((45, 37), "f4"), ((64, 64), "f8"), ((32, 35), "c8")]:
            with self.subTest(shape=shape, dtype=dtype):
                movie = save_movie(shape, STEPS, dtype, blur=2)
                self.close(self.read("in.npy", f"{PLAIN} output=frames"), movie[[0] * len(movie)])
                before = self.read("in.npy", f"{PLAIN} output=frames reference=previous")
                self.close(before, movie[[0, *range(len(movie) - 1)]])

    def test_whole_pixels_roll_exactly(self):
        volume = noise((6, 8, 10), "i2")
        np.save("in.npy", [volume, np.roll(volume, (1, -2, 3), (0, 1, 2))])
        self.same(
            self.read("in.npy", f"{PLAIN} upsample=1 output=frames ! cufftconvert format=s16"), [volume] * 2
        )


class Errors(AlignCase):
    def test_settings(self):
        save_movie((16, 20), STEPS)
        np.save("small.npy", np.ones((16, 11)))
        np.save("holed.npy", np.full((16, 20), np.nan))
        for setting, *words in [
            ("reference=small.npy", "16x11", "16x20"),
            ("reference=holed.npy", "nan"),
            ("reference=last", "previous"),
            ("upsample=0", "whole"),
            ("max-shift=-2", "-1"),
            ("method=best", "plain"),
            ("output=drift", "shifts"),
        ]:
            with self.subTest(setting):
                self.refuse("in.npy", setting, *words, through=f"cufftalign {setting}")
        self.refuse("in.npy", "round", "hann", through="cufftalign window=round")

    def test_inputs(self):
        for shape, axes, word in [
            ((8, 8), "y,x", "axes=time,y,x"),
            ((8,), "time", "size=N"),
            ((2,) * 5, "time,w,z,y,x", "3 is the most"),
        ]:
            with self.subTest(shape):
                np.save("in.npy", noise(shape))
                self.refuse(f"in.npy axes={axes}", word, through="cufftalign")
