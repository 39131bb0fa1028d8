#!/usr/bin/env python3
"""Checks that what `doxygen docs/Doxyfile` wrote has every public function, with its comment."""

import html
import re
import sys
from pathlib import Path
from typing import Iterator
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "build-reference"
FUNCTION = re.compile(r"^((?://.*\n)*)DYNMESH_API [^(;]*?(\w+)\(", re.MULTILINE)


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def entries() -> Iterator[tuple[str, str]]:
    """Each function's name, and the letters of its entry in the HTML."""
    index = ElementTree.parse(REFERENCE / "dynmesh.tag")
    for member in index.iterfind(".//member[@kind='function']"):
        page = (REFERENCE / "html" / member.findtext("anchorfile", "")).read_text()
        after = page.partition(f'<a id="{member.findtext("anchor")}"')[2]
        entry = after.partition('<h2 class="memtitle">')[2].partition('<h2 class="memtitle">')[0]
        yield member.findtext("name", ""), letters(html.unescape(re.sub(r"<[^>]*>", "", entry)))


def main() -> None:
    written = dict(entries())
    headers = "".join(path.read_text() for path in (ROOT / "include/dynmesh").iterdir())
    functions = FUNCTION.findall(headers)
    if len(functions) != headers.count("\nDYNMESH_API "):
        sys.exit("A declaration in the headers has a form that this script does not know.")
    faults = [
        f"The reference lacks {'some of the comment of ' if name in written else ''}{name}."
        for comment, name in functions
        if any(letters(part) not in written.get(name, "") for part in (name, comment))
    ]
    if faults:
        sys.exit("\n".join(faults))
    print(f"The reference has all {len(functions)} functions.")


if __name__ == "__main__":
    main()
