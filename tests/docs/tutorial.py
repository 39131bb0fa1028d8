#!/usr/bin/env python3
"""Follows docs/tutorial.md as a reader would, and judges each step's program by its pixels.

The code comes from the page's blocks that are marked "tutorial". A C block goes above main, and a
diff changes main. Each main and each diff ends a step. pkg-config must be able to find dynmesh.
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from subprocess import Popen
from typing import Callable, Iterator

PAGE = Path(__file__).resolve().parents[2] / "docs/tutorial.md"
WIDTH, HEIGHT = 800, 450  # of the tutorial's window
STEP = 5  # between the pixels that are judged, both ways
RING = bytes((0, 102, 255))  # blue, green and red, as the screen stores them
SKY = "mousemove 5 5"
LEFT, RIGHT = 250, 550  # where the mouse works, on the row below
ROW = 270


def blocks(language: str) -> list[tuple[str, str]]:
    return re.findall(rf"^```({language}) tutorial\n(.*?)^```$", PAGE.read_text(), re.M | re.S)


def patched(main: str, diff: str) -> str:
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines()
        old, new = ("".join(f"{x[1:]}\n" for x in lines if x[:1] != sign) for sign in "+-")
        if main.count(f"\n{old}") != 1:
            sys.exit(f"These lines are not in main exactly once:\n{old}")
        main = main.replace(f"\n{old}", f"\n{new}")
    return main


def programs() -> Iterator[str]:
    functions = main = ""
    for language, code in blocks("c|diff"):
        if language == "c" and "int main(" not in code:
            functions += code
        else:
            main = code if language == "c" else patched(main, code)
            yield functions + main


def kind_of(blue: int, green: int, red: int) -> str:
    if (red, green, blue) == (153, 204, 255):
        return "sky"
    if bytes((blue, green, red)) == RING:
        return "ring"
    if red == green == blue > 100:
        return "snow"
    return "grass" if green > red + 30 and green > blue + 30 else "other"


class Screen:
    """An X server whose pixels are in a file."""

    def __init__(self, folder: Path, display: str) -> None:
        self.file = folder / "Xvfb_screen0"
        self.env = {**os.environ, "DISPLAY": display, "WAYLAND_DISPLAY": ""}

    def do(self, words: str) -> None:
        subprocess.run(["xdotool", *words.split()], env=self.env, check=True, timeout=60)

    def pixels(self) -> bytes:
        return self.file.read_bytes()[-WIDTH * HEIGHT * 4 :]

    def count(self, kind: str, near: int | None = None) -> int:
        """How many of the judged pixels are of this kind: anywhere, or near a column."""
        data = self.pixels()
        columns = range(0, WIDTH, STEP) if near is None else range(near - 100, near + 100, STEP)
        places = (4 * (x + WIDTH * y) for y in range(0, HEIGHT, STEP) for x in columns)
        return sum(kind_of(*data[at : at + 3]) == kind for at in places)

    def wait(self, what: str, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not holds():
            if time.monotonic() > deadline:
                sys.exit(f"The tutorial's window never showed {what}.")
            time.sleep(0.03)

    def at_rest(self) -> bytes:
        """The picture with the mouse on the sky, after a whole frame with the button up."""
        for move, ring in (SKY, False), (f"mousemove 400 {HEIGHT - 30}", True), (SKY, False):
            self.do(move)
            self.wait("the ring come and go", lambda: (RING in self.pixels()) == ring)
        return self.pixels()


def window(screen: Screen) -> None:
    screen.wait("the sky", lambda: screen.count("sky") > 1000)


def ground(screen: Screen) -> None:
    screen.wait("grass", lambda: screen.count("grass") > 5000)
    # Without normals the ground is one flat colour.
    screen.wait("shading", lambda: len(set(screen.pixels()[1::400])) > 10)


def picking(screen: Screen) -> None:
    for here, there in (LEFT, RIGHT), (RIGHT, LEFT):
        screen.do(f"mousemove {here} {ROW}")
        screen.wait(
            "a ring at the mouse alone",
            lambda: screen.count("ring", here) > 5 and screen.count("ring", there) == 0,
        )


def stroke(screen: Screen, column: int) -> bytes:
    screen.wait("no snow before the stroke", lambda: screen.count("snow", column) == 0)
    screen.do(f"mousemove {column} {ROW} mousedown 1")
    screen.wait("a snowy peak", lambda: screen.count("snow", column) > 3)
    screen.do("mouseup 1")
    return screen.at_rest()


def brush(screen: Screen) -> None:
    stroke(screen, LEFT)


def undo(screen: Screen) -> None:
    flat, one, two = screen.at_rest(), stroke(screen, LEFT), stroke(screen, RIGHT)
    # The third Z has nothing to undo.
    for key, picture in ("z", one), ("z", flat), ("z", flat), ("y", one), ("y", two):
        screen.do(f"key {key}")
        screen.wait(f"exactly the earlier picture after {key}", lambda: screen.pixels() == picture)


CHECKS = [[window], [ground], [ground, picking], [ground, brush], [ground, undo], [ground, undo]]


@contextlib.contextmanager
def running(command: str, folder: Path, env: dict[str, str] | None) -> Iterator[Popen[str]]:
    with Popen(command.split(), cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def main() -> None:
    ((_, build),) = blocks("sh")
    strict = build.replace("cc ", "cc -Wall -Wpedantic -Werror ", 1)
    server = f"Xvfb -displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -fbdir ."
    server += " -nocursor -noreset -nolisten tcp"
    with tempfile.TemporaryDirectory() as name, running(server, Path(name), None) as x:
        assert x.stdout
        folder = Path(name)
        screen = Screen(folder, f":{x.stdout.readline().strip()}")
        for number, (source, checks) in enumerate(zip(programs(), CHECKS, strict=True), 1):
            print(f"Step {number} of the tutorial", flush=True)
            (folder / "hills.c").write_text(source)
            # The first step has no call to give to `check` yet.
            command = strict if number > 1 else build
            subprocess.run(["sh", "-ec", command], cwd=folder, check=True)
            screen.do(SKY)
            with running("./hills", folder, screen.env) as program:
                for check in checks:
                    check(screen)
                screen.do("keydown Escape")
                if program.wait(timeout=60) != 0:
                    sys.exit("The program failed.")
                screen.do("keyup Escape")
            screen.wait("that it had closed", lambda: screen.count("sky") == 0)


if __name__ == "__main__":
    main()
