"""What the scripts that run an example share. Each takes PROGRAM PNG_TO_PPM [CLASS]."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM, PNG_TO_PPM = (os.path.abspath(path) for path in sys.argv[1:3])
NO_DISPLAY = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
WIDTH, HEIGHT = 480, 360  # of the screen that Xvfb makes
SKIPPED = 77

needs_window = unittest.skipUnless(
    shutil.which("Xvfb") and shutil.which("xdotool"), "needs Xvfb and xdotool"
)


def read_png(path):
    """The width, the height, and three bytes for each pixel from the top."""
    _, size, _, data = subprocess.check_output([PNG_TO_PPM, path]).split(b"\n", 3)
    return *map(int, size.split()), data


def sample_png(path):
    """Every 13th pixel, from the top."""
    data = read_png(path)[2]
    return list(zip(data[0::39], data[1::39], data[2::39]))


def share(pixels, wanted):
    return sum(wanted(*pixel) for pixel in pixels) / len(pixels)


class ExampleCase(unittest.TestCase):
    """Each test has a folder of its own, and what it launches ends with it."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def launch(self, *command, env=NO_DISPLAY, **options):
        words = list(map(str, command))
        process = subprocess.Popen(
            words, cwd=self.folder, env=env, stdout=subprocess.PIPE, text=True, **options
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def open_window(self, *arguments):
        """Starts the program on an X server of its own, with its window filling the screen."""
        server = self.launch(
            *f"Xvfb -displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -fbdir .".split(),
            *"-nocursor -noreset -nolisten tcp".split(),
        )
        self.env = {**NO_DISPLAY, "DISPLAY": ":" + server.stdout.readline().strip()}
        program = self.launch(PROGRAM, *arguments, env=self.env)
        window = int(self.xdotool("search --sync --onlyvisible --name ^dynmesh"))
        self.xdotool(f"windowsize --sync {window} {WIDTH} {HEIGHT} windowmove {window} 0 0")
        self.xdotool(f"windowfocus --sync {window}")
        return program

    def xdotool(self, words):
        return subprocess.check_output(["xdotool", *words.split()], env=self.env, timeout=60)

    def screen_bytes(self):
        """Blue, green, red and a spare byte for each pixel, from the end of Xvfb's dump."""
        return (self.folder / "Xvfb_screen0").read_bytes()[-WIDTH * HEIGHT * 4 :]


def main():
    result = unittest.main(argv=[sys.argv[0], *sys.argv[3:]], exit=False).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
