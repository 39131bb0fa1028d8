"""Runs voxels as a user would. Usage: test_voxels.py VOXELS PNG_TO_PPM [CLASS]"""

import re
import subprocess
import sys
import time

sys.dont_write_bytecode = True  # keeps the source tree clean
from harness import HEIGHT, PROGRAM, WIDTH, ExampleCase, main, needs_window, sample_png, share

SUMMARY = re.compile(
    r"frames: (?P<frames>\d+) (?:headless|in a window)\n"
    r"eye: +(?P<x>-?\d+) (?P<y>-?\d+) (?P<z>-?\d+)\n"
    r"chunks: (?P<chunks>\d+) in range, (?P<pending>\d+) pending, (?P<seen>\d+) in sight\n"
    r"blocks: (?P<dug>\d+) dug, (?P<placed>\d+) placed\n"
    r"detail: (?P<full>\d+) full, (?P<half>\d+) half, (?P<quarter>\d+) quarter\n"
)


def figures(text):
    return {name: int(value) for name, value in SUMMARY.fullmatch(text).groupdict().items()}


def grass(r, g, b):
    return g > r + 20 and g > b + 30


def brick(r, g, b):
    return r > 1.8 * g and r > 60


def sky(r, g, b):
    return b > 200 and b > r + 30


class VoxelsCase(ExampleCase):
    def finish(self, process):
        self.assertEqual(process.wait(150), 0)
        return figures(process.stdout.read())


class Headless(VoxelsCase):
    def pixels(self, name):
        return sample_png(self.folder / name)

    def test_the_tour_streams_land_builds_and_digs_the_same_way_every_time(self):
        commands = [("start.png", "--frames", "1"), ("end.png",), ("again.png",)]
        runs = [self.launch(PROGRAM, "--png", *words) for words in commands]
        start, end, again = map(self.finish, runs)
        before, after = self.pixels("start.png"), self.pixels("end.png")
        for summary, pixels in ((start, before), (end, after)):
            self.assertEqual(summary["pending"], 0)
            self.assertTrue(20 < summary["seen"] < summary["chunks"] / 2, summary)
            levels = [summary[name] for name in ("full", "half", "quarter")]
            self.assertGreater(min(levels), 10, summary)
            self.assertEqual(sum(levels), summary["seen"])
            self.assertGreater(share(pixels, grass), 0.05)
            self.assertGreater(share(pixels[: len(pixels) // 10], sky), 0.5)
        self.assertEqual((start["frames"], start["dug"], start["placed"]), (1, 0, 0))
        self.assertEqual(end["frames"], 24)
        self.assertGreater(start["z"] - end["z"], 3 * 32)
        self.assertGreater(end["dug"], 60)
        self.assertEqual(end["placed"], 9 * 16 + 8)  # the courses of the wall, and battlements
        self.assertEqual(share(before, brick), 0)
        self.assertGreater(share(after, brick), 0.003)
        self.assertEqual(again, end)
        self.assertTrue(self.pixels("again.png") == after)

    def test_mistakes_are_named(self):
        for status, message, *words in (
            (2, "only options", "model.obj"),
            (1, "missing/out.png", "--png", "missing/out.png"),
        ):
            process = self.launch(PROGRAM, *words, stderr=subprocess.PIPE)
            self.assertIn(message, process.stderr.read())
            self.assertEqual(process.wait(), status)


@needs_window
class Window(VoxelsCase):
    def middle(self):
        """The pixels around the crosshair."""
        data = self.screen_bytes()
        near = range(-40, 40)
        places = (((HEIGHT // 2 + y) * WIDTH + WIDTH // 2 + x) * 4 for y in near for x in near)
        return [data[at : at + 3][::-1] for at in places]

    def repeat_until(self, what, words, condition):
        deadline = time.monotonic() + 60
        while not condition(self.middle()):
            self.assertLess(time.monotonic(), deadline, f"never saw {what}")
            self.xdotool(words + " sleep 0.3")

    def test_a_user_flies_places_a_block_and_digs_it_out(self):
        program = self.open_window()
        self.repeat_until("land", "key 1", lambda pixels: share(pixels, grass) > 0.1)
        self.repeat_until("a brick", "click 3", lambda pixels: share(pixels, brick) > 0)
        self.repeat_until("it go", "click 1", lambda pixels: share(pixels, brick) == 0)
        still = self.middle()

        def moved(pixels):
            return sum(a != b for a, b in zip(pixels, still)) > len(still) / 2

        self.repeat_until("the view move", "keydown d", moved)
        self.xdotool("keyup d key Escape")
        summary = self.finish(program)
        self.assertGreater(min(summary["placed"], summary["dug"]), 0)


if __name__ == "__main__":
    main()
