#!/usr/bin/env python3
"""Holds the public headers to record.txt: what released programs rely on, in source and binary.

A recorded line may never change or go. Additions are allowed, and --add records them. Reserved
fields are not recorded, so a new field can take their place if the struct keeps its size.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_name("record.txt")

# Offsets and sizes are given for each. Windows x64, AArch64 and WebAssembly follow from these and
# from the fields' types, since the headers use no `long` and no bit field.
TARGETS = ["x86_64-linux-gnu", "i686-linux-gnu"]

# Only dynmesh makes these, and lends them by pointer, so they may grow.
GROWS = re.compile(r"dynmesh_(snapshot|drawable|event|\w+_args|\w+_copy)$")
NOT_FIXED = re.compile(r"DYNMESH_(\w+_H|API|LIBRARY_VERSION|PATCH_FORMAT)$")

# Each is a change to dynmesh.h, and whether it is a break.
TRIALS = [
    ("uint32_t first;\n    uint32_t count;", "uint32_t count;\n    uint32_t first;", True),
    ("char message[240]", "char message[256]", True),
    ("DYNMESH_BUSY = 10", "DYNMESH_BUSY = 99", True),
    ("void dynmesh_trim(dynmesh_mesh *mesh)", "void dynmesh_trim(dynmesh_mesh *mesh, int n)", True),
    ("dynmesh_unfollow(", "dynmesh_leave(", True),
    ("MAX_STRIDE 2048U", "MAX_STRIDE 1024U", True),
    ("uint64_t reserved[8]", "uint64_t reserved[9]", True),
    ("uint64_t reserved[8]", "uint64_t more;\n    uint64_t reserved[7]", False),
]


def clang(include: Path, flags: list[str], *arguments: str) -> str:
    source = "".join(f'#include "{path}"\n' for path in sorted(include.glob("dynmesh/*.h")))
    command = ["clang", "-std=c11", "-ffreestanding", *flags, *arguments, "-xc", "-"]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def declarations(include: Path, flags: list[str]) -> Iterator[str]:
    tree = json.loads(clang(include, flags, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    for node in tree["inner"]:
        name = node.get("name", "")
        if not name.startswith("dynmesh_"):
            continue
        if node["kind"] == "FunctionDecl":
            yield f"function {name}: {node['type']['qualType']}"
        elif node["kind"] == "TypedefDecl":
            yield f"type {name}: {node['type']['qualType']}"
        elif node["kind"] == "EnumDecl":
            for constant in node["inner"]:
                if constant["kind"] == "EnumConstantDecl":
                    yield f"value {name}.{constant['name']}: {constant['inner'][0]['value']}"


def macros(include: Path, flags: list[str]) -> Iterator[str]:
    for name, text in re.findall(r"#define (DYNMESH_\w+) ?(.*)", clang(include, flags, "-E", "-dM")):
        if not NOT_FIXED.match(name):
            yield f"macro {name}: {text}"


def layouts(include: Path, flags: list[str]) -> Iterator[str]:
    numbers: dict[str, list[str]] = {}
    for target in TARGETS:
        dump = clang(
            include,
            flags,
            f"--target={target}",
            "-idirafter/usr/include",
            "-fsyntax-only",
            "-Xclang",
            "-fdump-record-layouts-complete",
        )
        pattern = r"0 \| struct (dynmesh_\w+)\n(.*?)\[sizeof=(\d+), align=(\d+)"
        for struct, body, size, alignment in re.findall(pattern, dump, re.DOTALL):
            if not GROWS.match(struct):
                numbers.setdefault(f"size {struct}:", []).append(f"{size}/{alignment}")
            for offset, kind, field in re.findall(r"(\d+) \|   (\S.*) (\w+)$", body, re.MULTILINE):
                if field != "reserved":
                    numbers.setdefault(f"field {struct}.{field}: {kind} at", []).append(offset)
    for start, values in numbers.items():
        yield f"{start} {' or '.join(values)}"


def describe(include: Path, flags: list[str]) -> set[str]:
    return {*declarations(include, flags), *macros(include, flags), *layouts(include, flags)}


def try_changes(recorded: set[str], flags: list[str]) -> None:
    """Shows that the check can fail, and that it allows what it should."""
    for old, new, breaks in TRIALS:
        with tempfile.TemporaryDirectory() as folder:
            include = Path(shutil.copytree(ROOT / "include", Path(folder) / "include"))
            header = include / "dynmesh" / "dynmesh.h"
            text = header.read_text()
            header.write_text(text.replace(old, new, 1))
            if old not in text or bool(recorded - describe(include, flags)) != breaks:
                sys.exit(f"The check misjudges this change: {old!r} to {new!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--add", action="store_true", help="record what has been added")
    parser.add_argument("prefixes", type=Path, nargs="+", help="where wgpu-native and SDL3 are")
    options = parser.parse_args()
    flags = [f"-isystem{prefix / 'include'}" for prefix in options.prefixes]
    recorded = set(RECORD.read_text().splitlines())
    now = describe(ROOT / "include", flags)
    if recorded - now:
        sys.exit("\n  ".join(["These would break released programs:", *sorted(recorded - now)]))
    if options.add:
        RECORD.write_text("".join(f"{line}\n" for line in sorted(now)))
    elif now - recorded:
        sys.exit("\n  ".join(["Record these additions with --add:", *sorted(now - recorded)]))
    try_changes(now, flags)
    print(f"All {len(now)} recorded facts hold.")


if __name__ == "__main__":
    main()
