"""What sculpt gives back of a model. Usage: test_export.py SCULPT PNG_TO_PPM [CLASS]

Khronos's validator checks every export. npm installs it into the folder $VALIDATOR_FOLDER.
"""

import base64
import json
import math
import os
import shutil
import struct
import subprocess
import unittest
import zlib
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from harness import main
from test_sculpt import ENGINE, GLTF, MODES, SculptCase, parse_summary, tetrahedron

DUCK = GLTF.parent / "Collada/duck.dae"
SPIDER = GLTF.parent / "OBJ/spider.obj"
CLEARCOAT = GLTF / "ClearCoat-glTF/ClearCoatTest.gltf"
TRANSFORMS = GLTF / "textureTransform/TextureTransformTest.gltf"
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


class Gltf:
    """A reader that shares nothing with sculpt's."""

    def __init__(self, path):
        self.folder, data = path.parent, path.read_bytes()
        if data.startswith(b"glTF"):
            end = 20 + struct.unpack_from("<I", data, 12)[0]
            data, self.binary = data[20:end], data[end + 8 :]
        self.json = json.loads(data)
        self.buffers = [self.contents(buffer) for buffer in self.json["buffers"]]

    def contents(self, item):
        if "bufferView" in item:
            view = self.json["bufferViews"][item["bufferView"]]
            return self.buffers[view["buffer"]][view.get("byteOffset", 0) :][: view["byteLength"]]
        if item.get("uri", "").startswith("data:"):
            return base64.b64decode(item["uri"].split(",")[1])
        return (self.folder / unquote(item["uri"])).read_bytes() if "uri" in item else self.binary

    def array(self, number):
        accessor = self.json["accessors"][number]
        kind = {5121: "B", 5123: "H", 5125: "I", 5126: "f"}[accessor["componentType"]]
        item = struct.Struct(f"<{WIDTHS[accessor['type']]}{kind}")
        stride = self.json["bufferViews"][accessor["bufferView"]].get("byteStride", item.size)
        data, start = self.contents(accessor), accessor.get("byteOffset", 0)
        return [item.unpack_from(data, start + i * stride) for i in range(accessor["count"])]

    def primitives(self, node):
        return self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []

    def corners(self, primitive, name):
        values = self.array(primitive["attributes"][name])
        return [values[index] for (index,) in self.array(primitive["indices"])]

    def nodes(self, numbers=None):
        """Depth first."""
        for number in self.json["scenes"][0]["nodes"] if numbers is None else numbers:
            yield self.json["nodes"][number]
            yield from self.nodes(self.json["nodes"][number].get("children", []))

    def material(self, primitive):
        """Its values by their paths, with each texture's image and sampler in place."""

        def flatten(value, path):
            if path[-1:] == ("index",):
                texture = self.json["textures"][value]
                yield path, zlib.crc32(self.contents(self.json["images"][texture["source"]]))
                if "sampler" in texture:
                    sampler = self.json["samplers"][texture["sampler"]]
                    yield from flatten(sampler, (*path, "sampler"))
            elif isinstance(value, (dict, list)) and value:
                for key, member in value.items() if isinstance(value, dict) else enumerate(value):
                    yield from flatten(member, (*path, key))
            else:
                yield path, value

        return dict(flatten(self.json["materials"][primitive["material"]], ()))


def png(*pixels):
    """One row."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", len(pixels), 1, 8, 2, 0, 0, 0)
    rows = b"IDAT" + zlib.compress(b"\0" + b"".join(map(bytes, pixels)))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(rows) + chunk(b"IEND")


def data_uri(data, kind="application/octet-stream"):
    return f"data:{kind};base64," + base64.b64encode(data).decode()


def panel(nodes=({"mesh": 0},), material=None, image=None, normal=(0, 0, 1), color=None, **more):
    """A glTF grid that faces +z, with the picture upright on it. Its second UVs are turned."""
    side = 33
    uvs = [(x / (side - 1), 1 - y / (side - 1)) for y in range(side) for x in range(side)]
    cells = [y * side + x for y in range(side - 1) for x in range(side - 1)]
    arrays = {
        "indices": [(v + i,) for v in cells for i in (0, 1, side + 1, 0, side + 1, side)],
        "POSITION": [(u * 0.7, (1 - v) * 0.7, 0) for u, v in uvs],
        "NORMAL": [normal] * len(uvs),
        "TEXCOORD_0": uvs,
        "TEXCOORD_1": [(1 - v, u) for u, v in uvs],
        **({"COLOR_0": [color] * len(uvs)} if color else {}),
    }
    data, views, accessors = b"", [], []
    for name, values in arrays.items():
        code, number = ("I", 5125) if name == "indices" else ("f", 5126)
        packed = b"".join(struct.pack(f"<{len(value)}{code}", *value) for value in values)
        kind = list(WIDTHS)[len(values[0]) - 1]
        accessors.append(
            {"bufferView": len(views), "componentType": number, "count": len(values), "type": kind}
        )
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
        data += packed
    attributes = {name: number for number, name in enumerate(arrays) if number > 0}
    primitive = {"attributes": attributes, "indices": 0, "material": 0}
    children = {child for node in nodes for child in node.get("children", [])}
    if image is not None:
        more |= {"images": [{"uri": image}], "textures": [{"source": 0, "sampler": 0}]}
        more["samplers"] = [{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728, "minFilter": 9985}]
    return json.dumps(
        {
            "asset": {"version": "2.0", "copyright": "© Someone"},
            "scene": 0,
            "scenes": [{"nodes": [i for i in range(len(nodes)) if i not in children]}],
            "nodes": nodes,
            "meshes": [{"name": "panel", "primitives": [primitive]}],
            "materials": [material or {}],
            "accessors": accessors,
            "bufferViews": views,
            "buffers": [{"byteLength": len(data), "uri": data_uri(data)}],
            **more,
        }
    )


@unittest.skipUnless(shutil.which("npm") and shutil.which("node"), "needs node and npm")
class ExportCase(SculptCase):
    @classmethod
    def setUpClass(cls):
        cls.validator = Path(os.environ["VALIDATOR_FOLDER"], cls.__name__)
        shutil.copytree(Path(__file__).parent / "validator", cls.validator, dirs_exist_ok=True)
        install = "npm install --no-package-lock --no-audit --no-fund --ignore-scripts --silent"
        subprocess.run([*install.split(), "--prefer-offline"], cwd=cls.validator, check=True)

    def export(self, model, frames=1, name="out.glb", options=()):
        """One frame makes no stroke."""
        options = [*options, "--frames", frames, "--png", "out.png", "--export", name]
        result = self.sculpt(model, *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.printed = result.stdout
        path = (self.folder / name).resolve()
        found = subprocess.check_output(["node", self.validator / "validate.mjs", path])
        self.assertEqual(json.loads(found), [])
        return Gltf(path)

    def check_unchanged(self, before, after):
        for old, new in zip(before.nodes(), after.nodes(), strict=True):
            self.assertEqual(old.get("name", new["name"]), new["name"])
            self.assertEqual(len(old.get("children", [])), len(new.get("children", [])))
            for key in {"translation", "scale"} & old.keys() & new.keys():
                self.assertLess(math.dist(old[key], new[key]), 1e-6)
            for a, b in zip(before.primitives(old), after.primitives(new), strict=True):
                self.check_primitive(before, a, after, b)

    def check_primitive(self, before, a, after, b):
        for name in a["attributes"]:
            # assimp joins vertices that differ in their last bits, and turns v over.
            furthest = max(map(math.dist, before.corners(a, name), after.corners(b, name)))
            self.assertLessEqual(furthest, 0 if name == "POSITION" else 2e-5, name)
        found = after.material(b)
        for path, value in before.material(a).items():
            # glTF's defaults may be left out.
            default = {"alphaMode": "OPAQUE", "scale": 1}.get(path[-1], 0)
            self.assertAlmostEqual(found.get(path, default), value, 6, path)

    def check_same_picture(self, model):
        self.assertLess(self.draw(1, model)[1].difference(self.draw(1, "out.glb")[1]), 0.001)


@unittest.skipUnless(DUCK.exists(), "needs assimp-testmodels")
class RealAssets(ExportCase):
    def test_an_untouched_gltf_comes_back_as_it_was(self):
        self.check_unchanged(Gltf(CLEARCOAT), self.export(CLEARCOAT, name="out.gltf"))
        self.assertNotIn("not kept", self.printed)

    def test_meshes_that_nodes_shared_are_shared_again(self):
        self.assertEqual(len(self.export(ENGINE).json["meshes"]), len(Gltf(ENGINE).json["meshes"]))
        self.assertIn("not kept: cameras\n", self.printed)
        self.check_same_picture(ENGINE)

    def test_models_keep_their_textures_and_their_look(self):
        for model, images in [(DUCK, 1), (SPIDER, 4), (TRANSFORMS, 5)]:
            with self.subTest(model.name):
                self.assertEqual(len(self.export(model).json["images"]), images)
                self.check_same_picture(model)

    def test_a_sculpted_model_is_valid_and_its_save_holds_all_of_it(self):
        for model in [DUCK, SPIDER, CLEARCOAT]:
            with self.subTest(model.name):
                self.export(model, 3)
                self.draw(3, model, "--save", "work")
                self.draw(1, "--load", "work", "--export", "again.glb")
                first, second = (self.folder / name for name in ("out.glb", "again.glb"))
                self.assertTrue(first.read_bytes() == second.read_bytes())

    def test_sculpting_opens_no_seam_and_creases_none(self):
        def count_distinct(gltf):
            primitive = gltf.json["meshes"][0]["primitives"][0]
            positions, normals = (gltf.corners(primitive, name) for name in ("POSITION", "NORMAL"))
            return len(set(positions)), len(set(zip(positions, normals)))

        before, after = self.export(DUCK), self.export(DUCK, 12)
        self.assertNotEqual(before.buffers, after.buffers)
        self.assertEqual(count_distinct(before), count_distinct(after))

    def test_a_remeshed_model_is_valid_with_no_new_crack_or_empty_triangle_and_is_saved_whole(self):
        def count_faults(gltf):
            """The edges that no triangle runs back along, and those of no length."""
            edges = Counter()
            for primitive in (one for node in gltf.nodes() for one in gltf.primitives(node)):
                at = gltf.corners(primitive, "POSITION")
                edges.update((at[i], at[i - i % 3 + (i + 1) % 3]) for i in range(len(at)))
            return sum((b, a) not in edges for a, b in edges), sum(a == b for a, b in edges)

        for model in [DUCK, CLEARCOAT]:
            with self.subTest(model.name):
                before = self.export(model)
                after = self.export(model, 7, options=["--dynamic", "--save", "work"])
                summary = parse_summary(self.printed)
                self.assertNotEqual(summary["triangles"], summary["loaded"])
                if model == DUCK:  # the other has open borders, which remeshing cuts up
                    self.assertEqual(count_faults(before), count_faults(after))
                self.assertEqual(count_faults(before)[1], count_faults(after)[1])
                self.draw(1, "--load", "work", "--export", "again.glb")
                first, second = (self.folder / name for name in ("out.glb", "again.glb"))
                self.assertTrue(first.read_bytes() == second.read_bytes())

    def test_points_lines_and_skinned_models_are_valid(self):
        for mode in (0, 1):
            self.export(MODES / f"Mesh_PrimitiveMode_{mode:02}.gltf")
        self.export(GLTF / "simple_skin/simple_skin.gltf")
        self.assertIn("not kept: animation\nnot kept: skins\n", self.printed)


class OwnAssets(ExportCase):
    def test_names_hierarchy_mirrors_and_materials_come_back(self):
        nodes = [
            {"name": 'é "木" \\ ' * 20, "children": [1], "translation": [1000, 2, 3]},
            {"name": "left", "mesh": 0, "scale": [-1, 2, 1]},
            {"name": "right", "mesh": 0, "translation": [1000.5, 2, 3]},
        ]
        turn = {"KHR_texture_transform": {"offset": [0.1, 0.2], "rotation": 0.3, "scale": [2, 3]}}
        material = {
            "name": "123",
            "pbrMetallicRoughness": {
                "baseColorFactor": [0.5, 0.25, 1, 0.75],
                "baseColorTexture": {"index": 0},
                "metallicRoughnessTexture": {"index": 0},
                "metallicFactor": 0.25,
                "roughnessFactor": 0.5,
            },
            "normalTexture": {"index": 0, "scale": 0.5, "texCoord": 1},
            "occlusionTexture": {"index": 0, "strength": 0.25, "texCoord": 1},
            "emissiveTexture": {"index": 0, "extensions": turn},
            "emissiveFactor": [1, 0.5, 0],
            "alphaMode": "MASK",
            "alphaCutoff": 0.25,
            "doubleSided": True,
        }
        (self.folder / "a b.png").write_bytes(png((128, 128, 255)))
        text = panel(nodes, material, "a%20b.png", color=(1, 0.5, 0, 1), extensionsUsed=list(turn))
        model = self.write("in.gltf", text)
        after = self.export(model, name="50% é #1.gltf")
        self.check_unchanged(Gltf(self.folder / model), after)
        self.assertEqual(after.json["buffers"][0]["uri"], "50%25%20%C3%A9%20%231.bin")
        self.assertEqual({mesh["name"] for mesh in after.json["meshes"]}, {"panel"})
        self.assertEqual(after.json["asset"]["copyright"], "© Someone")

    def test_a_stroke_leaves_the_rest_of_a_mirrored_mesh_as_authored(self):
        nodes = [{"mesh": 0, "scale": [-3, 2, 1], "translation": [0.1, 7, 0]}]
        model = self.write("in.gltf", panel(nodes, normal=(0.6, 0, 0.8)))
        names = "POSITION", "NORMAL"
        old, new = (
            [gltf.corners(gltf.json["meshes"][0]["primitives"][0], name) for name in names]
            for gltf in (Gltf(self.folder / model), self.export(model, 2))
        )
        moved = [i for i, (a, b) in enumerate(zip(old[0], new[0])) if a != b]
        self.assertTrue(0 < len(moved) < len(old[0]) / 4)
        relit = {old[0][i - i % 3 + corner] for i in moved for corner in range(3)}
        for position, before, after in zip(old[0], old[1], new[1]):
            self.assertEqual(before != after, position in relit)
            self.assertGreater(after[2], 0)

    def test_new_vertices_carry_both_sets_of_uvs_and_the_colour(self):
        model = self.write("in.gltf", panel(color=(1, 0.5, 0, 1)))
        after = self.export(model, 7, options=["--dynamic"])
        primitive = after.json["meshes"][0]["primitives"][0]
        names = "TEXCOORD_0", "TEXCOORD_1", "COLOR_0"
        vertices = list(zip(*(after.array(primitive["attributes"][name]) for name in names)))
        self.assertGreater(len({uv for uv, _, _ in vertices}), 33 * 33 + 100)
        for (u, v), turned, color in vertices:
            self.assertLess(math.dist((1 - v, u, 1, 0.5, 0, 1), turned + color), 1e-5)

    def test_a_sheared_node_keeps_its_shape(self):
        matrix = [-1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
        nodes = [{"matrix": matrix, "children": [1]}, {"mesh": 0, "translation": [1, 1, 0]}]
        self.export(self.write("in.gltf", panel([*nodes, {"mesh": 0}])))
        self.assertIn("not kept: transforms that shear", self.printed)
        self.check_same_picture("in.gltf")

    def test_colours_are_clamped_and_a_name_that_is_not_utf8_is_still_text(self):
        self.write("m.mtl", "newmtl m\nKd 2 -1 0.5\nmap_Kd absent.png\n")
        text = b"mtllib m.mtl\no caf\xe9\nusemtl m\n" + tetrahedron().encode()
        (self.folder / "in.obj").write_bytes(text)
        after = self.export("in.obj").json
        color = after["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"]
        self.assertEqual(color, [1, 0, 0.5, 1])
        self.assertIn("caf\ufffd", [node["name"] for node in after["nodes"]])
        self.assertIn("not kept: the texture 'absent.png'", self.printed)
        painted = self.export(self.write("in.gltf", panel(color=(3, -1, 0.5, 1))))
        primitive = painted.json["meshes"][0]["primitives"][0]
        self.assertEqual(set(painted.corners(primitive, "COLOR_0")), {(1, 0, 0.5, 1)})

    def test_a_textured_mesh_with_no_uvs_is_valid(self):
        (self.folder / "t.png").write_bytes(png((128, 128, 255)))
        self.write("m.mtl", "newmtl m\nmap_Kd t.png\nnorm t.png\n")
        after = self.export(self.write("in.obj", "mtllib m.mtl\nusemtl m\n" + tetrahedron()))
        self.assertIn("normalTexture", after.json["materials"][0])

    def test_an_export_through_a_dangling_link_is_whole_at_its_target(self):
        (self.folder / "assets").mkdir()
        (self.folder / "link.gltf").symlink_to("assets/real.gltf")
        self.export(self.write("in.gltf", panel()), name="link.gltf")
        self.assertTrue((self.folder / "link.gltf").is_symlink())
        self.assertEqual(sorted(os.listdir(self.folder / "assets")), ["real.bin", "real.gltf"])

    def test_a_colour_texture_is_drawn_the_right_way_round(self):
        image = data_uri(png((255, 0, 0), (0, 255, 0)), "image/png")
        material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}
        _, picture = self.draw(1, self.write("in.gltf", panel(material=material, image=image)))
        row = picture.rows[len(picture.rows) // 2]
        red = [x for x, (r, g, b) in enumerate(row) if r > 2 * max(g, b)]
        green = [x for x, (r, g, b) in enumerate(row) if g > 2 * max(r, b)]
        self.assertLess(max(red), min(green))

    def test_a_normal_map_lights_a_surface_as_those_normals_would(self):
        texel = (60, 200, 207)  # leaning left and up
        x, y, z = (value / 127.5 - 1 for value in texel)
        image = data_uri(png(texel), "image/png")
        for scale, uvs, normal in [(1, 0, (x, y, z)), (-1, 0, (x, y, z)), (1, 1, (-y, x, z))]:
            with self.subTest(scale=scale, uvs=uvs):
                nodes = [{"mesh": 0, "scale": [scale, 1, 1]}]
                material = {"normalTexture": {"index": 0, "texCoord": uvs}}
                mapped, bent, flat = (
                    self.draw(1, self.write("in.gltf", panel(nodes, **options)))[1]
                    for options in ({"material": material, "image": image}, {"normal": normal}, {})
                )
                self.assertLess(mapped.difference(bent), 0.001)
                self.assertGreater(mapped.difference(flat), 0.05)


if __name__ == "__main__":
    main()
