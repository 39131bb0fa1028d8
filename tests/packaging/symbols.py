#!/usr/bin/env python3
"""Checks the symbols of built libraries, and prints one line for each fault.

usage: symbols.py objects FILE...            no writable global but the count of meshes,
                                             and no unprefixed external symbol
       symbols.py exports LIBRARY HEADER...  a .so or .dll exports just what the headers declare

A FILE is an ELF object or an archive of them.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PREFIX = "dynmesh_"
# In a line of `readelf --section-headers --wide`: the name, the size and the flags.
SECTION = re.compile(r"\[ *\d+\] (\S+) +\w+ +\w+ \w+ (\w+) \w+ +([A-Za-z]+) ")
# Not DYNMESH_API, because a declaration that lacks it is one of the faults to find.
DECLARATION = re.compile(r"\b(dynmesh_\w+)\s*\((?!\*)")

COUNTER = re.compile(r"^(?:.*:)?(\S+):\w+ 0*4 b \S*meshes_made\S*$", re.MULTILINE)


def output_of(*command: str) -> str:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.check_output(command, env=environment, text=True)


def writable_sections(path: str) -> Iterator[str]:
    """Goes by flags, not names, so it finds thread-local and custom sections too."""
    member = path
    has_code = False
    counting = COUNTER.findall(output_of("nm", "--print-file-name", "--print-size", path))
    for line in output_of("readelf", "--section-headers", "--wide", path).splitlines():
        if line.startswith("File: "):
            member = line[len("File: ") :]
        elif section := SECTION.search(line):
            name, size, flags = section[1], int(section[2], 16), section[3]
            has_code |= "X" in flags and size > 0
            if name.startswith(".bss") and member.endswith((*counting, *(f"({c})" for c in counting))):
                size -= 4
            # The loader writes .data.rel.ro once, and then protects it.
            if "W" in flags and size > 0 and not name.startswith(".data.rel.ro"):
                yield f"{member}: writable global: {size} bytes in {name}"
    if not has_code:
        yield f"{path}: no code was found, so nothing was checked"


def object_faults(path: str) -> Iterator[str]:
    yield from writable_sections(path)
    listing = output_of("nm", "--extern-only", "--defined-only", "--print-file-name", path)
    for line in listing.splitlines():
        place, kind, name = line.rsplit(maxsplit=2)
        member = place.rpartition(":")[0]
        if kind == "C":  # a common symbol has no section until it is linked
            yield f"{member}: writable global: {name} is common"
        if not name.startswith(PREFIX):
            yield f"{member}: unprefixed symbol: {name}"


def exported(library: str) -> set[str]:
    if library.endswith(".dll"):
        headers = output_of("x86_64-w64-mingw32-objdump", "--private-headers", library)
        table = headers.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
        return set(re.findall(r"\] .*?(\S+)$", table, re.MULTILINE))
    listing = output_of("nm", "--dynamic", "--defined-only", library)
    return {line.split()[-1] for line in listing.splitlines()}


def declared(header: str) -> set[str]:
    code = re.sub(r"//.*", "", Path(header).read_text(encoding="utf-8"))
    return set(DECLARATION.findall(code))


def export_faults(library: str, headers: list[str]) -> Iterator[str]:
    actual = exported(library)
    expected = {name for header in headers for name in declared(header)}
    if not expected:
        yield f"{library}: the headers declare nothing, so nothing was checked"
    for name in sorted(actual - expected):
        yield f"{library}: exported but not declared: {name}"
    for name in sorted(expected - actual):
        yield f"{library}: declared but not exported: {name}"


def main(arguments: list[str]) -> str | None:
    """Returns what is wrong, if anything is."""
    if len(arguments) >= 2 and arguments[0] == "objects":
        faults = [fault for path in arguments[1:] for fault in object_faults(path)]
    elif len(arguments) >= 3 and arguments[0] == "exports":
        faults = list(export_faults(arguments[1], arguments[2:]))
    else:
        return __doc__
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
