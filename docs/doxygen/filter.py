#!/usr/bin/env python3
"""Prints a header or a page of the manual as Doxygen wants it, so that neither needs its markup."""

import itertools
import re
import sys
from pathlib import Path
from typing import Iterator

SECTION = re.compile(r"// ---- (.*?) -+$")
TRAILING = re.compile(r"(?<=\S) +(// (?!namespace).*)")
FUNCTION = re.compile(r"DYNMESH_API .*?(\w+)\(")
# A union in a struct only pads its first member.
UNION = re.compile(r"^ +union \{\n(.*?)^ +\};\n", re.M | re.S)
HEADERS = (Path(__file__).resolve().parents[2] / "include/dynmesh").iterdir()
FUNCTIONS = {name for path in HEADERS for name in FUNCTION.findall(path.read_text())}


def linked(text: str) -> str:
    """Doxygen makes a link of a function's name only if brackets follow it."""
    return re.sub(r"\b\w+\b(?!\()", lambda word: word[0] + "()" * (word[0] in FUNCTIONS), text)


def prose(lines: list[str]) -> Iterator[str]:
    """Gives a comment as Markdown. Indented lines that continue no list item keep their layout."""
    in_item = verbatim = False
    for line in (line.strip()[3:] for line in lines):
        indented = line.startswith("  ")
        was_item, in_item = in_item, line.startswith("- ") or (in_item and indented)
        if verbatim != (indented and not in_item):
            verbatim = not verbatim
            yield "@verbatim" if verbatim else "@endverbatim"
        if was_item and not in_item:
            yield ""
        yield line if verbatim else re.sub(r"(?<!`)([<>@\\#%&])(?!\S*`)", r"\\\1", linked(line))
    if verbatim:
        yield "@endverbatim"


def block(*lines: str) -> str:
    return "\n".join(["/**", *lines, "*/"])


def header(text: str) -> Iterator[str]:
    in_section = False
    described = ""  # the function whose comment also covers those right below it
    commented = False
    source = UNION.sub(r"\1", text).splitlines()
    runs = itertools.groupby(source, lambda line: line.lstrip().startswith("//"))
    for number, (is_comment, run) in enumerate(runs):
        lines = list(run)
        section = SECTION.match(lines[0])
        if section:
            yield "/** @} */" if in_section else ""
            yield block(f"@name {section[1]}", *prose(lines[1:]), "@{")
            in_section = True
        elif is_comment:
            yield block(*([] if number else ["@file"]), *prose(lines))
            commented = number > 0
        else:
            for line in lines:
                function = FUNCTION.match(line)
                if function and commented:
                    described = function[1]
                elif function and described and not function[1].endswith("_destroy"):
                    yield block(f"See {described}().")
                elif not line:
                    described = ""
                commented = False
                yield TRAILING.sub(lambda comment: f" ///< {next(prose([comment[1]]))}", line)
    yield "/** @} */" if in_section else ""


def label(page: str, heading: str = "") -> str:
    """Doxygen's labels are global, so each starts with its page's name."""
    anchor = re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
    return f"{page}--{anchor}" if anchor else f"{page}-page"


def manual_page(path: Path) -> Iterator[str]:
    def link(match: re.Match[str]) -> str:
        words, target, anchor = match[1], Path(match[2] or path.name), match[3]
        if target.suffix == ".md" and target.stem != "README":
            return f"[{words}](#{label(target.stem, anchor)})"
        return f"[{words}](@ref {target.name})" if target.parent.name == "dynmesh" else words

    def heading(match: re.Match[str]) -> str:
        name = label(path.stem, match[2] if len(match[1]) > 1 else "")
        return match[0] if path.stem == "README" else f"{match[0].replace('`', '')} {{#{name}}}"

    for part in re.split(r"(^```.*?^```$)", path.read_text(), flags=re.M | re.S):
        if part.startswith("```"):
            first, rest = part.split("\n", 1)
            yield f"```{'cpp' if first.split()[0] in ('```c', '```cpp') else 'txt'}\n{rest}"
        else:
            part = re.sub(r" *<!--.*?-->", "", part)
            part = re.sub(r"(?<!!)\[([^]]*)\]\((?!https?:)([^)#]*)#?([^)]*)\)", link, part)
            part = re.sub(r"\]\((?:docs/)?images/", "](", part)
            yield linked(re.sub(r"^(#+) (.*)", heading, part, flags=re.M))


if __name__ == "__main__":
    source = Path(sys.argv[1])
    if source.suffix == ".md":
        print("".join(manual_page(source)))
    else:
        print("\n".join(header(source.read_text())))
