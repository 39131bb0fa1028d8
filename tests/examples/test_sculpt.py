"""Runs sculpt as a user would. Usage: test_sculpt.py SCULPT PNG_TO_PPM [CLASS]"""

import base64
import json
import math
import os
import re
import struct
import subprocess
import sys
import time
import unittest
from pathlib import Path

sys.dont_write_bytecode = True  # keeps the source tree clean
from harness import HEIGHT, NO_DISPLAY, PROGRAM, WIDTH, ExampleCase, main, needs_window, read_png

# From Debian's glmark2-data and assimp-testmodels.
BUNNY = Path("/usr/share/glmark2/models/bunny.obj")
GLTF = Path("/usr/share/assimp/models/glTF2")
ENGINE = GLTF / "2CylinderEngine-glTF-Binary/2CylinderEngine.glb"
MODES = GLTF / "glTF-Asset-Generator/Mesh_PrimitiveMode"

SUMMARY = re.compile(
    r"frames: +(?P<frames>\d+) (?:headless|in a window)\n"
    r"meshes: +(?P<meshes>\d+) \((?P<draws>\d+) draws, (?P<culled>\d+) culled\)\n"
    r"commits: +(?P<commits>\d+)\n"
    r"refusals: +(?P<refusals>\d+)\n"
    r"uploaded: +(?P<uploaded>\d+) bytes, against (?P<whole>\d+) for whole uploads.*\n"
    r"topology: (?:fixed|dynamic), (?P<triangles>\d+) triangles, from (?P<loaded>\d+)"
)


def parse_summary(text):
    return {name: int(value) for name, value in SUMMARY.search(text).groupdict().items()}


class Picture:
    """Every fourth pixel of every fourth row, between the text at the top and at the bottom."""

    def __init__(self, path):
        width, height, data = read_png(path)
        self.rows = [
            [data[at : at + 3] for at in range(y * width * 3, (y + 1) * width * 3, 12)]
            for y in range(64, height - 88, 4)
        ]
        self.pixels = [pixel for row in self.rows for pixel in row]

    def share(self, wanted):
        return sum(wanted(*pixel) for pixel in self.pixels) / len(self.pixels)

    def covered(self):
        """The share that is not sky, which is one colour along each row."""
        return sum(pixel != row[0] for row in self.rows for pixel in row) / len(self.pixels)

    def difference(self, other):
        pairs = zip(self.pixels, other.pixels)
        unlike = sum(a != b and max(abs(i - j) for i, j in zip(a, b)) > 6 for a, b in pairs)
        return unlike / len(self.pixels)


class SculptCase(ExampleCase):
    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def sculpt(self, *arguments):
        command = [PROGRAM, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, env=NO_DISPLAY, capture_output=True, text=True, check=False
        )

    def refused(self, status, message, *arguments):
        result = self.sculpt(*arguments)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(message, result.stderr)
        self.assertNotIn("Sanitizer", result.stderr)

    def draw(self, frames, *model):
        result = self.sculpt(*model, "--frames", frames, "--png", "out.png")
        self.assertEqual(result.returncode, 0, result.stderr)
        summary = parse_summary(result.stdout)
        self.assertEqual((summary["frames"], summary["refusals"]), (frames, 0))
        return summary, Picture(self.folder / "out.png")

    def check_sculpting(self, *model, share=1 / 3):
        first, before = self.draw(1, *model)
        self.assertEqual(first["commits"], 0)
        self.assertEqual(first["uploaded"], first["whole"])
        self.assertGreater(before.covered(), 0.08)
        self.assertGreater(len(set(before.pixels)), 400)  # shaded, not a flat shape
        last, after = self.draw(4, *model)
        self.assertGreater(last["commits"], 0)
        self.assertGreater(last["uploaded"], first["uploaded"])
        sent, whole = (last[key] - first[key] for key in ("uploaded", "whole"))
        self.assertLess(sent, whole * share)
        self.assertTrue(0.001 < before.difference(after) < 0.2, before.difference(after))
        return last, after


class Terrain(SculptCase):
    def test_strokes_change_the_picture_and_upload_a_fraction_of_the_mesh(self):
        summary, picture = self.check_sculpting()
        self.assertEqual((summary["commits"], summary["draws"]), (24, 4))
        self.assertGreater(picture.share(lambda r, g, b: g > r + 10 and g > b + 30), 0.01)

    def test_two_headless_runs_give_the_same_figures_and_picture(self):
        (first, one), (second, other) = self.draw(3), self.draw(3)
        self.assertEqual(first, second)
        self.assertTrue(one.pixels == other.pixels)


@unittest.skipUnless(BUNNY.exists() and ENGINE.exists(), "needs glmark2-data, assimp-testmodels")
class RealModels(SculptCase):
    def test_a_scanned_obj_is_sculpted(self):
        self.check_sculpting(BUNNY)

    def test_a_gltf_of_many_meshes_is_sculpted(self):
        # Meshes that switch together are each sent whole once more, to a hidden copy.
        summary, _ = self.check_sculpting(ENGINE, share=0.75)
        self.assertGreater(summary["meshes"], 30)

    def test_points_lines_strips_and_fans_are_drawn(self):
        for mode in range(7):
            with self.subTest(mode):
                _, picture = self.draw(2, MODES / f"Mesh_PrimitiveMode_{mode:02}.gltf")
                self.assertGreater(picture.share(lambda r, g, b: r > 120 and b > 120), 0.0005)


def tetrahedron(scale=1.0, offset=0.0):
    corners = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    lines = [f"v {x * scale + offset:e} {y * scale:e} {z * scale:e}\n" for x, y, z in corners]
    return "".join(lines) + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def red_triangles(nodes):
    data = base64.b64encode(struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)).decode()
    gltf = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": "data:application/octet-stream;base64," + data}],
    }
    return json.dumps(gltf)


def sheet(height, seam=False):
    """A grid that faces +z. With a seam, its two halves lie apart in the texture."""
    side = 41
    steps = [i / (side // 2) - 1 for i in range(side)]
    lines = [f"v {x} {y} {height(x, y)}" for y in steps for x in steps] + ["vt 0 0", "vt 1 1"]
    for row in range(side - 1):
        for column in range(side - 1):
            v, uv = row * side + column + 1, 2 if seam and column >= side // 2 else 1
            lines.append("f " + " ".join(f"{v + i}/{uv}" for i in (0, 1, side + 1, side)))
    return "\n".join(lines) + "\n"


class OwnModels(SculptCase):
    def test_a_uv_seam_shows_neither_in_the_shape_nor_in_the_light(self):
        whole, split = (
            self.draw(4, self.write("ridge.obj", sheet(lambda x, y: -abs(x) / 2, seam)))
            for seam in (False, True)
        )
        self.assertGreater(split[0]["commits"], 0)
        self.assertTrue(whole[1].pixels == split[1].pixels)

    def test_dynamic_topology_sculpts_a_model_that_is_too_coarse_for_the_brush(self):
        model = self.write("coarse.obj", tetrahedron())
        fixed, dynamic = (self.draw(3, model, *more)[0] for more in ([], ["--dynamic"]))
        self.assertEqual((fixed["triangles"], dynamic["loaded"]), (4, 4))
        self.assertGreater(dynamic["triangles"], 100)

    def test_the_wireframe_darkens_the_edges_and_keeps_the_shape(self):
        model = self.write("sheet.obj", sheet(lambda x, y: 0))
        plain, wired = (self.draw(1, model, *more)[1] for more in ([], ["--wireframe"]))
        self.assertTrue(0.1 < plain.difference(wired) / plain.covered() < 0.8)
        self.assertAlmostEqual(plain.covered(), wired.covered(), delta=0.005)

    def test_a_model_looks_the_same_at_any_scale_and_place(self):
        _, unit = self.draw(1, self.write("unit.obj", tetrahedron()))
        self.assertGreater(unit.covered(), 0.05)
        for scale, offset in [(1e-6, 0), (1e8, 0), (1, 50000)]:
            with self.subTest(scale=scale, offset=offset):
                _, other = self.draw(1, self.write("other.obj", tetrahedron(scale, offset)))
                self.assertLess(unit.difference(other), 0.001)

    def test_nested_nodes_place_each_use_of_a_mesh_in_its_material(self):
        nodes = [
            {"mesh": 0, "children": [1], "scale": [2, 2, 2]},
            {"mesh": 0, "translation": [1, 1, 0]},
        ]
        summary, placed = self.draw(1, self.write("nodes.gltf", red_triangles(nodes)))
        self.assertEqual(summary["meshes"], 2)
        self.assertGreater(placed.share(lambda r, g, b: r > 3 * b), 0.02)
        self.write("red.mtl", "newmtl red\nKd 1 0 0\n")
        by_hand = (
            "mtllib red.mtl\nv 0 0 0\nv 2 0 0\nv 0 2 0\nv 2 2 0\nv 4 2 0\nv 2 4 0\n"
            "o a\nusemtl red\nf 1 2 3\no b\nusemtl red\nf 4 5 6\n"
        )
        _, expected = self.draw(1, self.write("by-hand.obj", by_hand))
        self.assertLess(placed.difference(expected), 0.001)

    def test_one_object_may_mix_faces_lines_and_points(self):
        summary, _ = self.draw(3, self.write("mixed.obj", tetrahedron() + "v 1 1 1\nl 1 5\np 5\n"))
        self.assertEqual(summary["meshes"], 3)

    def test_vertices_without_faces_are_drawn_as_points(self):
        grid = "".join(f"v {x} {y} 0\n" for x in range(30) for y in range(30))
        summary, picture = self.draw(2, self.write("cloud.obj", grid))
        self.assertEqual(summary["commits"], 0)
        self.assertGreater(picture.share(lambda r, g, b: r > 120 and b > 120), 0.005)

    def test_with_no_display_it_runs_headless_and_ends_by_itself(self):
        result = self.sculpt(self.write("point.obj", "v 1.5 2.5 3.5\np 1\n"))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("30 headless", result.stdout)


class Mistakes(SculptCase):
    def test_an_unreadable_model_is_named_with_the_cause(self):
        self.refused(1, "'absent.obj': No such file", "absent.obj")
        self.refused(1, "'.': Is a directory", ".")
        self.refused(1, "'empty.obj': the file is empty", self.write("empty.obj", ""))
        self.refused(1, "cannot read 'notes.gltf'", self.write("notes.gltf", "{ not a model"))
        self.refused(1, "out of range", self.write("index.obj", tetrahedron() + "f 1 2 9\n"))

    def test_a_model_with_nothing_to_draw_is_refused(self):
        self.refused(1, "no geometry", self.write("bare.obj", "# nothing but a comment\n"))
        self.refused(1, "no geometry", self.write("bare.gltf", red_triangles([{}])))

    def test_positions_that_are_not_finite_are_refused(self):
        for value in ["nan", "inf"]:
            model = self.write("bad.obj", tetrahedron() + f"v 1 {value} 1\nf 1 2 5\n")
            self.refused(1, f"not finite: (1, {value}, 1)", model)

    def test_a_picture_that_cannot_be_written_is_an_error(self):
        self.refused(1, "cannot write 'absent/out.png': No such file", "--png", "absent/out.png")

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_a_full_disk_is_an_error(self):
        self.refused(1, "No space left", "--frames", 1, "--png", "/dev/full")

    def test_a_failed_run_leaves_the_picture_as_it_was(self):
        self.refused(1, "absent.obj", "absent.obj", "--png", self.write("old.png", "earlier"))
        self.assertEqual((self.folder / "old.png").read_text(), "earlier")
        self.refused(1, "absent.obj", "absent.obj", "--png", "new.png")
        self.assertFalse((self.folder / "new.png").exists())

    def test_a_bad_option_is_named(self):
        for count in ["0", "-1", "ten", "3x", "", "99999999999999999999"]:
            self.refused(2, f"not '{count}'", "--frames", count)
        self.refused(2, "--png", "--png")
        self.refused(2, "--colour", "--colour")
        self.refused(2, "unexpected argument 'b.obj'", "a.obj", "b.obj")

    def test_help_shows_the_usage(self):
        result = self.sculpt("--help")
        self.assertEqual(result.returncode, 0)
        self.assertIn("sculpt [MODEL] [--frames N] [--png FILE]", result.stdout)


class Files(SculptCase):
    def test_a_saved_terrain_loads_to_the_same_picture(self):
        _, saved = self.draw(1, "--save", "work")
        _, loaded = self.draw(1, "--load", "work")
        self.assertTrue(saved.pixels == loaded.pixels)
        self.assertGreater(loaded.share(lambda r, g, b: g > r + 10 and g > b + 30), 0.01)

    def test_strokes_survive_a_save_over_the_loaded_file_and_an_export(self):
        model = self.write("sheet.obj", sheet(lambda x, y: x * y / 4))
        _, untouched = self.draw(1, model)
        self.draw(4, model, "--save", "work", "--export", "first.glb")
        summary, _ = self.draw(2, "--load", "work", "--save", "work")
        self.assertEqual(summary["commits"], 0)
        _, loaded = self.draw(1, "--load", "work", "--export", "second.glb")
        self.assertGreater(untouched.difference(loaded), 0.001)
        first, second = (self.folder / name for name in ("first.glb", "second.glb"))
        self.assertTrue(first.read_bytes() == second.read_bytes())

    def test_a_file_that_fails_to_load_is_explained_and_never_overwritten(self):
        self.draw(1, self.write("model.obj", tetrahedron()), "--save", "work")
        work = self.folder / "work"
        good = work.read_bytes()
        newer, check = b"DMSCULPT" + struct.pack("<Q", 3), 0xCBF29CE484222325
        for byte in newer:
            check = (check ^ byte) * 0x100000001B3 % 2**64
        for reason, data in {
            "the file is cut short": good[:-1],
            "the file is damaged": good[:-20] + bytes([good[-20] ^ 1]) + good[-19:],
            "sculpt did not save it": tetrahedron().encode(),
            "a newer sculpt saved it, in format 3": newer + struct.pack("<Q", check),
        }.items():
            work.write_bytes(data)
            self.refused(1, "cannot load 'work': " + reason, "--load", "work", "--save", "work")
            self.assertEqual(work.read_bytes(), data)
        self.refused(1, "'absent': No such file", "--load", "absent", "--save", "absent")
        self.refused(1, "'.': Is a directory", "--load", ".")
        self.assertEqual(sorted(os.listdir(self.folder)), ["model.obj", "out.png", "work"])

    def test_a_path_that_cannot_be_written_is_refused_before_sculpting(self):
        os.mkfifo(self.folder / "pipe")
        for option, path, reason in [
            ("--save", "absent/work", "No such file or directory"),
            ("--save", ".", "Is a directory"),
            ("--save", "pipe", "it is not a regular file"),
            ("--export", "absent/out.glb", "No such file or directory"),
        ]:
            result = self.sculpt(option, path)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertEqual(result.stderr, f"error: cannot write '{path}': {reason}\n")

    def test_options_that_cannot_be_met_are_refused(self):
        self.refused(2, "either a MODEL or --load", "model.obj", "--load", "work")
        self.refused(2, ".gltf or .glb", "--export", "out.obj")


def orange(r, g, b):
    """The cursor's ring, and the bounds of a mesh that has just changed."""
    return r > b + 60 and g > b + 25


def where(screen, wanted):
    return [place for place, pixel in screen.items() if wanted(*pixel)]


def centre(places):
    return [(min(axis) + max(axis)) / 2 for axis in zip(*places)]


@needs_window
class Window(SculptCase):
    def open(self, *arguments):
        self.program = self.open_window(*arguments)
        # The controls show at the bottom once a frame has been drawn at this size.
        self.wait_for("text", lambda s: any(y > HEIGHT - 30 for _, y in where(s, self.white)))

    @staticmethod
    def white(*pixel):
        return pixel == (242, 242, 242)

    def screen(self):
        """Every other pixel of every other row."""
        data = self.screen_bytes()
        return {
            (x, y): (data[at + 2], data[at + 1], data[at])
            for y in range(0, HEIGHT, 2)
            for x, at in zip(range(0, WIDTH, 2), range(y * WIDTH * 4, len(data), 8))
        }

    def wait_for(self, what, condition):
        """Returns a screen that passes twice running, so not one that was half drawn."""
        deadline = time.monotonic() + 60
        passed = False
        while time.monotonic() < deadline and self.program.poll() is None:
            screen = self.screen()
            passed, passed_before = condition(screen), passed
            if passed and passed_before:
                return screen
            time.sleep(0.02)
        self.fail(f"never saw {what}")

    def close(self):
        self.xdotool("key Escape")
        self.assertEqual(self.program.wait(60), 0)
        printed = self.program.stdout.read()
        self.assertIn("in a window", printed)
        return parse_summary(printed)

    def ring_at(self, *mouse):
        def surrounds_mouse(screen):
            ring = where(screen, orange)
            return len(ring) > 5 and math.dist(centre(ring), mouse) < 5

        self.xdotool("mousemove %d %d" % mouse)
        ring = where(self.wait_for("the ring at the mouse", surrounds_mouse), orange)
        return max(math.dist(place, mouse) for place in ring)

    def at_rest(self):
        self.xdotool("mousemove 5 180")
        return self.wait_for("the ring go", lambda screen: not where(screen, orange))

    def test_the_left_button_sculpts_under_the_mouse_and_nowhere_else(self):
        # Two bent corners hold the bounds, and so the box that shows them, still.
        model = sheet(lambda x, y: x / 2 if abs(x) == y == 1 else 0)
        self.open(self.write("sheet.obj", model))
        mouse = (310, 120)
        self.xdotool("mousemove 5 180 click 1")  # ends the automatic strokes
        small = self.ring_at(*mouse)
        self.xdotool("key bracketright")
        self.wait_for("a larger ring", lambda _: self.ring_at(*mouse) > small * 1.1)
        reach = self.ring_at(*mouse)
        before = self.at_rest()

        def changed(screen):
            return [
                place
                for place, pixel in screen.items()
                if abs(pixel[1] - before[place][1]) > 6 and not orange(*pixel)
            ]

        def dented(screen):
            return sum(math.dist(place, mouse) < reach / 2 for place in changed(screen)) > 40

        self.xdotool("mousemove %d %d mousedown 1" % mouse)
        self.wait_for("the surface move", dented)
        self.xdotool("mouseup 1")
        after = self.at_rest()
        self.assertTrue(dented(after))
        self.assertLess(max(math.dist(place, mouse) for place in changed(after)), 2.5 * reach)

        self.xdotool("key 3")
        self.wait_for("another brush", lambda s: where(s, self.white) != where(after, self.white))
        self.assertEqual(self.close()["refusals"], 0)

    def test_ctrl_z_restores_the_picture_ctrl_y_redoes_and_ctrl_s_saves(self):
        def surface(screen):
            return [pixel for (_, y), pixel in screen.items() if y > 48]  # below the notices

        def press(keys, expected):
            self.xdotool("key " + keys)
            self.wait_for("the effect of " + keys, lambda s: surface(s) == surface(expected))

        self.open(self.write("sheet.obj", sheet(lambda x, y: x * y / 4)), "--save", "work")
        before = self.at_rest()
        self.xdotool("mousemove 260 170 mousedown 1")
        # Many dabs, inside the ring.
        inside = [(x, y) for x in range(254, 268, 2) for y in range(164, 178, 2)]
        self.wait_for("a bump", lambda s: any(abs(s[at][1] - before[at][1]) > 6 for at in inside))
        self.xdotool("mouseup 1")
        after = self.at_rest()
        self.assertTrue(surface(after) != surface(before))
        press("ctrl+z", before)
        press("ctrl+y", after)
        press("ctrl+z", before)
        press("ctrl+shift+z", after)
        self.assertFalse((self.folder / "work").exists())
        self.xdotool("key ctrl+s")
        self.wait_for("the file", lambda _: (self.folder / "work").exists())
        self.assertEqual(self.close()["refusals"], 0)

    def test_w_shows_the_wireframe_and_d_switches_dynamic_topology_on(self):
        self.open(self.write("sheet.obj", sheet(lambda x, y: 0)), "--save", "work")
        plain = self.at_rest()
        self.xdotool("key w")
        self.wait_for("edges", lambda s: sum(s[at][1] < plain[at][1] - 20 for at in s) > 1000)
        self.xdotool("key w")
        self.wait_for("the edges go", lambda screen: screen == plain)
        self.xdotool("key d")
        self.wait_for("the detail", lambda s: where(s, self.white) != where(plain, self.white))
        self.xdotool("mousemove 260 170 click 1")
        self.ring_at(240, 150)
        summary = self.close()
        self.assertGreater(summary["triangles"], summary["loaded"])

    def test_the_right_button_orbits_and_the_wheel_zooms_until_meshes_are_culled(self):
        def red(screen):
            return where(screen, lambda r, g, b: r > 100 and r > 3 * max(g, b))

        nodes = [{"children": [1, 2]}, {"mesh": 0}, {"mesh": 0, "translation": [9, 0, 0]}]
        self.open(self.write("apart.gltf", red_triangles(nodes)))
        wide = min(red(self.wait_for("the model", red)))[0]
        self.xdotool("mousemove 240 180 mousedown 3 mousemove_relative -- -60 0 mouseup 3")
        self.wait_for("it turn", lambda screen: min(red(screen), default=[0])[0] > wide + 30)
        self.xdotool("click --repeat 30 --delay 1 4")
        self.wait_for("it leave the view", lambda screen: not red(screen))
        self.assertGreater(self.close()["culled"], 0)


if __name__ == "__main__":
    main()
