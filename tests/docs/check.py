#!/usr/bin/env python3
"""Checks the README and the manual against the library.

Whole programs are built and run, and must print any "text output" block that comes right after
them. Any other C or C++ is compiled with the names of context.h in scope, except the tutorial's,
which tutorial.py runs. Links must lead somewhere, and each dynmesh name must be one that the
headers have.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[2]
COMPILERS = {"c": ["cc", "-std=c11"], "cpp": ["c++", "-std=c++17", "-fno-exceptions"]}
WARNINGS = ["-Wall", "-Wpedantic", "-Werror"]
DEFINES_FUNCTION = re.compile(r"^(?!if|for|while)\w[\w *]*\([^;{]*\) \{$", re.MULTILINE)
OUTPUT = re.compile(r"\s*```text output\n(.*?)```", re.DOTALL)

# In the manual, but not in a header.
OTHER_NAMES = re.compile(
    r"dynmesh_(dep|\w+_dep|_\w*)|DYNMESH_(TINY_BLOCKS|FUZZ_SECONDS|BUNNY|DEBUG|NO_THREADS)"
    r"|DYNMESH_(MODULES|WITHOUT|GL|VULKAN|SDL|THREADS|INSTALL)"  # CMake's options
)


def code_faults(page: Path, library: Path, flags: list[str]) -> Iterator[str]:
    text = page.read_text()
    for block in re.finditer(r"^```(c|cpp)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        language, code = block.groups()
        line = text.count("\n", 0, block.start()) + 2
        whole = "int main(" in code
        source = f'#line {line} "{page}"\n{code}'
        if not whole:
            body = source if DEFINES_FUNCTION.search(code) else f"void sample(void) {{\n{source}}}\n"
            source = f'#include "{Path(__file__).with_name("context.h").resolve()}"\n{body}'
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"sample.{language}"
            path.write_text(source)
            program = str(path.with_suffix(""))
            ending = [str(library), "-pthread", "-lm", "-o", program] if whole else ["-fsyntax-only"]
            command = [*COMPILERS[language], *WARNINGS, *flags, str(path), *ending]
            if subprocess.run(command, check=False).returncode:
                yield f"the code at line {line} does not build"
            elif whole:
                run = subprocess.run([program], check=False, stdout=subprocess.PIPE, text=True)
                shown = OUTPUT.match(text, block.end())
                if run.returncode or (shown and shown[1] != run.stdout):
                    yield f"the program at line {line} exits with {run.returncode} after {run.stdout!r}"


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def link_faults(page: Path) -> Iterator[str]:
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link to {path}#{anchor} leads nowhere"


def names_in(text: str) -> set[str]:
    return set(re.findall(r"\b(?:dynmesh|DYNMESH)_\w+", text))


def name_faults(page: Path) -> Iterator[str]:
    known = names_in("".join(path.read_text() for path in (ROOT / "include/dynmesh").iterdir()))
    for name in sorted(names_in(page.read_text()) - known):
        if not OTHER_NAMES.fullmatch(name):
            yield f"no header has {name}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libdynmesh, built")
    parser.add_argument("prefixes", type=Path, nargs="+", help="where wgpu-native and SDL3 are")
    options = parser.parse_args()
    flags = [f"-I{ROOT / 'include'}", *(f"-isystem{path / 'include'}" for path in options.prefixes)]
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    faults = [
        f"{page.relative_to(ROOT)}: {fault}"
        for page in pages
        for fault in (*code_faults(page, options.library, flags), *link_faults(page), *name_faults(page))
    ]
    if faults:
        sys.exit("\n".join(faults))
    print(f"All {len(pages)} pages agree with the library.")


if __name__ == "__main__":
    main()
