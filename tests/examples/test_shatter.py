"""Runs shatter as a user would. Usage: test_shatter.py SHATTER PNG_TO_PPM [CLASS]"""

import math
import re
import subprocess
import time

from harness import PROGRAM, ExampleCase, main, needs_window, sample_png, share

SUMMARY = re.compile(
    r"objects: (?P<objects>\d+), (?P<loose>\d+) loose, (?P<open>\d+) open\n"
    r"volume: +(?P<volume>[\d.]+)\nheight: +(?P<height>-?[\d.]+)\n"
)
WALL_AND_RING = 3.2 * 1.6 * 0.2 + 2 * math.pi**2 * 0.34 * 0.15**2
MELON = 4 / 3 * math.pi * 0.4**3
PYRAMID = (
    "v -2 0 -2\nv 2 0 -2\nv 2 0 2\nv -2 0 2\nv 0 3 0\n"
    "f 1 2 3 4\nf 2 1 5\nf 3 2 5\nf 4 3 5\nf 1 4 5\n"
)


def flesh(r, g, b):
    return r > 2 * g and b > g + 10


class ShatterCase(ExampleCase):
    def finish(self, process):
        self.assertEqual(process.wait(150), 0)
        found = SUMMARY.fullmatch(process.stdout.read())
        return {name: float(value) for name, value in found.groupdict().items()}


class Headless(ShatterCase):
    def tour(self, frames, *model):
        return self.finish(self.launch(PROGRAM, *model, "--frames", frames, "--png", "out.png"))

    def flesh_in_sight(self):
        return share(sample_png(self.folder / "out.png"), flesh)

    def test_shots_cut_a_corner_off_the_wall_and_it_falls(self):
        start, shot, later = map(self.tour, (1, 16, 60))
        self.assertAlmostEqual(start["volume"], WALL_AND_RING + MELON, delta=0.01)
        self.assertEqual((start["objects"], start["loose"]), (3, 2))
        self.assertEqual((shot["objects"], shot["loose"], shot["open"]), (4, 3, 0))
        # Fourteen holes, of which nine overlap.
        holes = (start["volume"] - shot["volume"]) / (math.pi * 0.08**2 * 0.2)
        self.assertTrue(12 < holes < 14, holes)
        self.assertLess(later["height"], shot["height"] - 0.05)

    def test_pieces_keep_the_volume_and_one_undo_restores_the_melon(self):
        whole, sliced = self.tour(60), self.tour(80)
        self.assertEqual(sliced["objects"], whole["objects"] + 1)
        smashed = self.tour(110)
        self.assertGreater(smashed["objects"], sliced["objects"] + 10)
        self.assertGreater(self.flesh_in_sight(), 0.02)
        undone = self.tour(111)
        self.assertEqual(undone["objects"], sliced["objects"])
        self.assertLess(self.flesh_in_sight(), 0.001)
        for summary in (sliced, smashed, undone):
            self.assertEqual(summary["open"], 0)
            self.assertAlmostEqual(summary["volume"], whole["volume"], delta=2e-5)

    def test_a_model_takes_the_place_of_the_melon(self):
        (self.folder / "pyramid.obj").write_text(PYRAMID)
        start = self.tour(1, "pyramid.obj")
        self.assertAlmostEqual(start["volume"], WALL_AND_RING + 0.25, delta=0.01)
        end = self.tour(150, "pyramid.obj")
        self.assertGreater(end["objects"], 10)
        self.assertEqual(end["open"], 0)

    def test_a_model_with_no_triangles_is_refused(self):
        (self.folder / "line.obj").write_text("v 0 0 0\nv 1 0 0\nl 1 2\n")
        process = self.launch(PROGRAM, "line.obj", stderr=subprocess.STDOUT)
        self.assertEqual(process.wait(150), 1)
        self.assertIn("'line.obj' has no triangles", process.stdout.read())


@needs_window
class Window(ShatterCase):
    def wait_for_flesh(self, shown):
        deadline = time.monotonic() + 60
        while True:
            data = self.screen_bytes()
            pixels = list(zip(data[2::28], data[1::28], data[0::28]))
            drawn = share(pixels, lambda r, g, b: g > r + 30 and g > b + 30 or flesh(r, g, b)) > 0
            if drawn and (share(pixels, flesh) > 0.002) == shown:
                return
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def test_a_click_smashes_the_melon_and_it_can_be_undone_and_redone(self):
        program = self.open_window()
        self.wait_for_flesh(False)
        self.xdotool("mousemove 310 215 key 3 click 1")
        self.wait_for_flesh(True)
        self.xdotool("key ctrl+z")
        self.wait_for_flesh(False)
        self.xdotool("key ctrl+y")
        self.wait_for_flesh(True)
        self.xdotool("key Escape")
        self.assertGreater(self.finish(program)["objects"], 10)

    def test_a_drag_slices_the_melon_in_two(self):
        program = self.open_window()
        self.wait_for_flesh(False)
        self.xdotool("mousemove 310 150 key 2 mousedown 1 sleep 1 mousemove 310 280 mouseup 1")
        self.wait_for_flesh(True)
        self.xdotool("key Escape")
        self.assertEqual(self.finish(program)["objects"], 4)


if __name__ == "__main__":
    main()
