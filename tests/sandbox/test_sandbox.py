"""Runs the sandbox as a user would. Usage: test_sandbox.py SANDBOX PNG_TO_PPM [CLASS]"""

import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

sys.dont_write_bytecode = True  # keeps the source tree clean
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from harness import HEIGHT, PROGRAM, WIDTH, ExampleCase, main, needs_window, sample_png, share

SMALL = ("--radius", 3)
PATIENCE = 150  # seconds
BOX = Path("/usr/share/assimp/models/glTF2/BoxTextured-glTF-Binary/BoxTextured.glb")

SUMMARY = re.compile(
    r"frames: (?P<frames>\d+) (?:headless|in a window)\n"
    r"chunks: (?P<chunks>\d+) in range, (?P<pending>\d+) pending, "
    r"(?P<amended>\d+) amended, (?P<rebuilt>\d+) rebuilt\n"
    r"props: +(?P<standing>\d+) standing, (?P<placed>\d+) placed, "
    r"(?P<moved>\d+) moved, (?P<removed>\d+) removed\n"
    r"edits: +(?P<dabs>\d+) dabs, (?P<shapes>\d+) shapes, "
    r"(?P<undone>\d+) undone, (?P<refused>\d+) refused\n"
    r"walked: (?P<walked>[\d.]+) m\n"
    r"digest: (?P<digest>[0-9a-f]{16})\n"
)


def grass(r, g, b):
    return g > r + 5 and g > b + 25


def blue(r, g, b):
    return b > r + 25 and b > 110


class Run:
    """A running sandbox, and the lines that it has printed so far."""

    def __init__(self, process):
        self.process = process
        self.lines = []
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        for line in self.process.stdout:
            self.lines.append(line)

    def saves(self):
        return [line.split()[1] for line in self.lines if line.startswith("saved ")]

    def wait(self):
        status = self.process.wait(PATIENCE)
        self.reader.join()
        return status

    def stop(self):
        self.process.kill()
        self.wait()


class SandboxCase(ExampleCase):
    def follow(self, process):
        run = Run(process)
        self.addCleanup(run.stop)
        return run

    def start(self, *words, **options):
        return self.follow(self.launch(PROGRAM, *SMALL, *words, **options))

    def until(self, what, condition, action=lambda: time.sleep(0.005)):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"never saw {what}")
            action()

    def finish(self, run):
        self.assertEqual(run.wait(), 0)
        found = SUMMARY.search("".join(run.lines)).groupdict()
        return {name: text if name == "digest" else float(text) for name, text in found.items()}

    def host(self, *words, **options):
        run = self.start("--host", 0, *words, **options)
        self.until("the port", lambda: run.lines or run.process.poll() is not None)
        return run, re.fullmatch(r"hosting on port (\d+)\n", run.lines[0])[1]

    def refused(self, status, message, *words):
        run = self.start(*words, stderr=subprocess.PIPE)
        complaint = run.process.stderr.read()
        self.assertEqual(run.wait(), status, complaint)
        self.assertIn(message, complaint)
        self.assertNotIn("Sanitizer", complaint)
        return complaint

    def digest_in(self, world):
        """A host that waits for a guest edits nothing."""
        run, _ = self.host("--world", world, "--wait-for", 1)
        run.process.terminate()
        summary = self.finish(run)
        self.assertEqual(summary["frames"], 0)
        return summary["digest"]


class Tour(SandboxCase):
    def test_it_uses_every_tool_and_draws_the_same_picture_at_any_frame_count(self):
        commands = [("a.png",), ("b.png", "--frames", 1001)]
        runs = [self.start("--radius", 6, "--png", *words) for words in commands]
        first, second = map(self.finish, runs)
        self.assertEqual((first.pop("frames"), second.pop("frames")), (48, 1001))
        self.assertEqual((first["pending"], first["refused"]), (0, 0))
        for name in ("amended", "dabs", "shapes", "placed", "moved", "removed", "undone", "walked"):
            self.assertGreater(first[name], 0, name)
        self.assertGreater(first["rebuilt"], 2 * first["chunks"])  # it travelled
        del first["rebuilt"], second["rebuilt"]  # which depends on the workers' timing
        self.assertEqual(first, second)
        pixels = sample_png(self.folder / "a.png")
        self.assertGreater(share(pixels, grass), 0.15)
        self.assertGreater(share(pixels[: len(pixels) // 10], blue), 0.15)
        self.assertGreater(len(set(pixels)), 4000)
        one, other = ((self.folder / name).read_bytes() for name in ("a.png", "b.png"))
        self.assertTrue(one == other)

    def test_a_profile_divides_the_frame(self):
        run = self.start("--profile", "--frames", 2)
        self.finish(run)
        row = r"^([a-z ]+?) +[\d.]+ +[\d.]+% +[\d.]+ +([\d.]+)%"
        rows = re.findall(row, "".join(run.lines), re.MULTILINE)
        shares = {name: float(part) for name, part in rows}
        self.assertEqual(shares.pop("frame"), 100)
        self.assertEqual(len(shares), 4)
        self.assertTrue(0 < sum(shares.values()) < 100, shares)


@unittest.skipUnless(BOX.exists(), "needs assimp-testmodels")
class Props(SandboxCase):
    def test_a_model_replaces_its_namesake_in_the_picture_and_not_in_the_world(self):
        (self.folder / "models").mkdir()
        shutil.copy(BOX, self.folder / "models" / "oak.glb")
        plain = self.start("--png", "plain.png")
        boxed = self.start("--png", "boxed.png", "--props", "models", "--world", "kept")
        digest = self.finish(boxed)["digest"]
        self.assertEqual(self.finish(plain)["digest"], digest)
        self.assertEqual(self.digest_in("kept"), digest)  # reopened without the model
        # Above the palette, only the oaks' crowns can differ so much.
        before, after = (sample_png(self.folder / name) for name in ("plain.png", "boxed.png"))
        half = len(before) // 2
        self.assertLess(share(after[:half], grass), 0.8 * share(before[:half], grass))

    def test_a_bad_file_is_skipped_and_the_world_that_uses_it_loses_nothing(self):
        models = self.folder / "models"
        models.mkdir()
        for name in ("oak.glb", "pine.glb"):
            shutil.copy(BOX, models / name)
        words = ("--props", "models", "--world", "kept")
        digest = self.finish(self.start("--frames", 8, *words))["digest"]
        (models / "oak.glb").write_bytes(BOX.read_bytes()[:100])
        run, _ = self.host(*words, "--wait-for", 1, stderr=subprocess.PIPE)
        run.process.terminate()
        self.assertEqual(self.finish(run)["digest"], digest)
        complaint = run.process.stderr.read()
        self.assertIn("cannot read 'models/oak.glb'", complaint)
        self.assertIn("Skipped the prop 'models/oak.glb'", complaint)
        self.assertNotIn("pine", complaint)
        self.assertEqual(self.digest_in("kept"), digest)


class Mistakes(SandboxCase):
    def test_a_bad_option_is_named(self):
        for message, *words in (
            ("only options", "model.obj"),
            ("--colour", "--colour"),
            ("not '65536'", "--host", 65536),
            ("not '2'", "--radius", 2),
            ("not '0'", "--frames", 0),
            ("cannot go with --host", "--join", "", "--host", 0),
            ("cannot go with --world", "--join", "", "--world", "kept"),
            ("--listen needs --host", "--listen", "127.0.0.1"),
            ("--wait-for needs", "--wait-for", 1),
        ):
            self.refused(2, message, *words)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_bad_path_is_named_before_anything_else_is_opened(self):
        (self.folder / "file").write_text("not a folder")
        self.refused(1, "absent/out.png", "--png", "absent/out.png", "--world", "kept")
        self.assertNotIn("window", self.refused(1, "absent", "--props", "absent"))
        self.assertNotIn("window", self.refused(1, "file", "--world", "file"))
        self.assertFalse((self.folder / "kept").exists())

    def test_a_missing_display_does_not_set_the_tour_loose_on_a_world(self):
        before = self.digest_in("kept")
        self.refused(1, "the tour would edit this world", "--world", "kept")
        self.assertEqual(self.digest_in("kept"), before)

    def test_a_port_that_is_taken_is_named(self):
        _, port = self.host("--wait-for", 1)
        self.refused(1, port, "--host", port)

    def test_help_shows_the_usage(self):
        run = self.start("--help")
        self.assertEqual(run.wait(), 0)
        self.assertIn("Usage: sandbox", run.lines[0])


class Saving(SandboxCase):
    def files(self):
        return {path: path.read_bytes() for path in (self.folder / "kept").iterdir()}

    def test_a_world_reopens_as_it_was_and_is_left_alone_once_damaged(self):
        run = self.start("--world", "kept", "--frames", 48)
        digest = self.finish(run)["digest"]
        self.assertEqual(run.saves()[-1], digest)
        self.assertGreater(len(set(run.saves())), 2)
        self.assertEqual(self.digest_in("kept"), digest)
        path, data = max(self.files().items(), key=lambda item: len(item[1]))
        path.write_bytes(data[:200] + bytes([data[200] ^ 1]) + data[201:])
        before = self.files()
        self.assertNotIn("window", self.refused(1, "damaged", "--world", "kept"))
        self.assertTrue(self.files() == before)

    def test_a_kill_loses_nothing_that_was_reported_saved(self):
        whole = self.start("--world", "whole", "--frames", 48)
        self.finish(whole)
        history = whole.saves()
        for count in (1, 3):
            # So many frames that it cannot reach the end first.
            run = self.start("--world", f"kept{count}", "--frames", 60000)
            self.until("a save", lambda: len(run.saves()) >= count)
            run.process.kill()
            self.assertEqual(run.wait(), -signal.SIGKILL)
            # The next may have reached the disk without being reported.
            last = len(run.saves()) - 1
            self.assertEqual(run.saves(), history[: last + 1])
            self.assertIn(self.digest_in(f"kept{count}"), history[last : last + 2])

    def test_an_interrupt_saves(self):
        run = self.start("--world", "kept", "--frames", 60000)
        self.until("a save", run.saves)
        run.process.send_signal(signal.SIGINT)
        summary = self.finish(run)
        self.assertLess(summary["frames"], 60000)
        self.assertEqual(run.saves()[-1], summary["digest"])
        self.assertEqual(self.digest_in("kept"), summary["digest"])


class Sharing(SandboxCase):
    def test_a_host_and_a_guest_edit_at_once_and_end_with_equal_worlds(self):
        host, port = self.host("--wait-for", 1, "--listen", "127.0.0.1")
        guest = self.start("--join", "127.0.0.1:" + port, "--wait-for", 1)
        theirs, ours = self.finish(guest), self.finish(host)
        self.assertEqual(theirs["digest"], ours["digest"])
        for name in ("dabs", "shapes", "placed"):
            self.assertGreater(min(theirs[name], ours[name]), 0, name)
        self.assertNotEqual(ours["digest"], self.finish(self.start())["digest"])

    def test_a_late_joiner_catches_up(self):
        alone = self.start()
        host, port = self.host("--wait-for", 1, "--world", "kept")
        # The first guest lets the host begin, and itself waits for the second.
        early = self.start("--join", port, "--wait-for", 2)
        toured = self.finish(alone)["digest"]
        self.until("the host's tour saved", lambda: toured in host.saves())
        late = self.start("--join", port, "--wait-for", 2)
        digests = {self.finish(run)["digest"] for run in (late, early, host)}
        self.assertEqual(digests, {host.saves()[-1]})
        self.assertNotIn(toured, digests)

    def test_a_guest_that_loses_its_host_says_so(self):
        host, port = self.host("--wait-for", 1, "--world", "kept")
        guest = self.start("--join", port, "--wait-for", 2, stderr=subprocess.PIPE)
        self.until("the host begin", host.saves)
        host.process.terminate()
        self.assertIn("lost the host", guest.process.stderr.read())
        self.assertEqual(guest.wait(), 1)


@needs_window
class Window(SandboxCase):
    def pixels(self):
        data = self.screen_bytes()
        return list(zip(data[2::52], data[1::52], data[0::52]))

    def change(self, run, words):
        """Returns the digest that the input leads to, which is saved without being asked."""
        before = run.saves()[-1]
        self.xdotool(words)
        self.until("a save after " + words, lambda: run.saves()[-1] != before)
        return run.saves()[-1]

    def test_a_user_sculpts_places_a_prop_undoes_walks_and_quits(self):
        run = self.follow(self.open_window(*SMALL, "--world", "kept"))
        self.xdotool(f"mousemove {WIDTH // 2} {HEIGHT * 3 // 4}")
        self.until("land", lambda: share(self.pixels(), grass) > 0.15)
        # Until the ground under the pointer is ready, a stroke does nothing.
        self.until("a stroke", run.saves, lambda: self.xdotool("click 1 sleep 0.5"))
        # Only Ctrl+S saves the same world twice, so by then every stroke has been seen.
        self.until(
            "a save on request",
            lambda: len(run.saves()) > len(set(run.saves())),
            lambda: self.xdotool("key ctrl+s sleep 0.5"),
        )
        self.xdotool(f"key 7 mousemove {WIDTH // 2} {HEIGHT * 9 // 16}")  # above the palette
        one = self.change(run, "click 1")
        self.assertNotEqual(self.change(run, "key bracketright click 1"), one)
        self.assertEqual(self.change(run, "key ctrl+z"), one)

        self.xdotool("key f keydown w")
        for _ in range(6):
            before = self.pixels()
            self.until("the view move", lambda: self.pixels() != before, lambda: time.sleep(0.1))
        self.xdotool("keyup w key Escape")
        summary = self.finish(run)
        self.assertIn("in a window", "".join(run.lines))
        self.assertGreater(min(summary["dabs"], summary["walked"]), 0, summary)
        self.assertEqual([summary[name] for name in ("placed", "undone", "refused")], [2, 1, 0])
        self.assertEqual(summary["digest"], one)


if __name__ == "__main__":
    main()
