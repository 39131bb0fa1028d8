#!/usr/bin/env python3
"""Plants each fault of faults.toml in a copy of the tree, and names the tests that notice.

Exits with 1 if any survives. Needs Python 3.11, and AVX2 for one of the faults.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
# Without -Werror, so that only a test can find a fault.
OPTIONS = [
    "-Dauto_features=disabled",
    "-Dtests=enabled",
    "-Ddefault_library=static",
    "-Doptimization=1",
    "-Ddebug=false",
]


@dataclass(frozen=True)
class Fault:
    name: str
    effect: str
    suite: str
    file: str
    old: str
    new: str

    def planted_in(self, source: str) -> str:
        count = source.count(self.old)
        if count != 1:
            sys.exit(f"{self.name}: src/{self.file} has {self.old!r} {count} times, not once")
        return source.replace(self.old, self.new)


def read_faults(names: list[str]) -> list[Fault]:
    entries = tomllib.loads((HERE / "faults.toml").read_text())
    for name in names:
        if name not in entries:
            sys.exit(f"No fault is called {name}. They are: {', '.join(entries)}")
    return [Fault(name=name, **entries[name]) for name in names or entries]


def meson(*arguments: str | Path) -> None:
    done = subprocess.run(["meson", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def copy_project(tree: Path) -> None:
    for folder in ("examples", "include", "src", "tests"):
        shutil.copytree(ROOT / folder, tree / folder)
    for file in ROOT.iterdir():
        if file.is_file():
            shutil.copy(file, tree)


def failing_tests(build: Path, *selection: str) -> list[str]:
    meson("compile", "-C", build)
    log = build / "meson-logs" / "testlog.json"
    log.unlink(missing_ok=True)
    command = ["meson", "test", "--no-rebuild", "-C", str(build), *selection]
    subprocess.run(command, capture_output=True, check=False)
    results = [json.loads(line) for line in log.read_text().splitlines()]
    return sorted(
        result["name"].removeprefix("dynmesh:").replace(" / ", "/")
        for result in results
        if result["result"] not in ("OK", "SKIP")
    )


def killers_of(fault: Fault, tree: Path, build: Path) -> list[str]:
    path = tree / "src" / fault.file
    source = path.read_text()
    path.write_text(fault.planted_in(source))
    killers = failing_tests(build, "--suite", fault.suite)
    killers = killers or failing_tests(build, "--no-suite", fault.suite)
    path.write_text(source)
    return killers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FAULT", help="default: all")
    faults = read_faults(parser.parse_args().names)
    for fault in faults:
        fault.planted_in((ROOT / "src" / fault.file).read_text())
    survivors = 0
    with tempfile.TemporaryDirectory() as scratch:
        tree, build = Path(scratch) / "tree", Path(scratch) / "build"
        copy_project(tree)
        meson("setup", *OPTIONS, build, tree)
        if broken := failing_tests(build):
            sys.exit(f"These fail with no fault planted: {', '.join(broken)}")
        for fault in faults:
            killers = killers_of(fault, tree, build)
            survivors += not killers
            outcome = ", ".join(killers) or f"SURVIVED: {fault.effect}"
            print(f"{fault.name:22} {outcome}", flush=True)
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main())
