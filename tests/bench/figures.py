#!/usr/bin/env python3
"""Rewrites the figures in the tables of README.md and docs/performance.md.

figures.py BUILD runs the benchmarks in that build folder three times. figures.py alone reads their
output from standard input. Each cell is the median of the lines that have its figure's name.

A row asks for figures in a comment after its last bar, which fills its last cells:

    | A ray | 1.3 µs | 1.0 µs | 1.30 | <!-- ray_time_vs_embree -->
    | Bytes a triangle | 59 | 59 | <!-- picker_bytes value picker_bytes_bunny value -->

After a figure's name, each of these words fills one cell. A name alone means "time1 time2 value".

    value         the figure, inverted if its name has "speedup", so that lower is always better
    microseconds  the figure, as a time
    time2         the second time in the line's detail. time1+time2 is a sum.
    number2       the second number in the line's detail, whatever its unit
"""

import re
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/performance.md"]
PROGRAMS = ["dynmesh-bench", "dynmesh-bench-embree4"]
RUNS = 3

NUMBER = r"(?<![\w.])\d+(?:\.\d+)?"
LINE = re.compile(rf"^(\w+) ({NUMBER})  (.*)$", re.MULTILINE)
ROW = re.compile(r"^\|(.*)\| <!-- (.*) -->$", re.MULTILINE)
CELL_WORD = re.compile(r"value|microseconds|number\d|time\d(\+time\d)*")
MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3}


@dataclass
class Line:
    value: float
    detail: str


def read_lines(output: str) -> dict[str, list[Line]]:
    lines = defaultdict(list)
    for name, value, detail in LINE.findall(output):
        lines[name].append(Line(float(value), detail))
    return lines


def measure(line: Line, word: str) -> float:
    if word.startswith("time"):
        found = re.findall(rf"({NUMBER}) (ns|us|ms)\b", line.detail)
        times = [float(number) * MICROSECONDS[unit] for number, unit in found]
        return sum(times[int(term[-1]) - 1] for term in word.split("+"))
    if word.startswith("number"):
        return float(re.findall(NUMBER, line.detail)[int(word[-1]) - 1])
    return line.value


def show_time(us: float) -> str:
    number, unit = (us * 1e3, "ns") if us < 1 else (us, "µs") if us < 999.5 else (us / 1e3, "ms")
    return f"{number:,.{1 if number < 9.95 else 0}f} {unit}"


def show_number(number: float) -> str:
    if 0 < number < 0.1:
        return f"1/{1 / number:,.0f}"
    return f"{number:,.{2 if number < 10 and number % 1 else 0}f}"


def fill_cell(name: str, word: str, lines: list[Line]) -> str:
    try:
        median = statistics.median(measure(line, word) for line in lines)
    except IndexError:
        sys.exit(f"{name} has no {word} in its detail: {lines[0].detail}")
    if word == "microseconds" or word.startswith("time"):
        return show_time(median)
    return show_number(1 / median if word == "value" and "speedup" in name else median)


def cells_asked(comment: str) -> list[tuple[str, str]]:
    """Returns a figure's name and a word for each cell."""
    name, *words = comment.split()
    asked = []
    for word in words or ["time1", "time2", "value"]:
        if CELL_WORD.fullmatch(word):
            asked.append((name, word))
        else:
            name = word
    return asked


def fill_row(row: re.Match[str], lines: dict[str, list[Line]]) -> str:
    """A row with a figure that was not measured stays as it is."""
    cells = [cell.strip() for cell in row[1].split("|")]
    asked = cells_asked(row[2])
    if not 0 < len(asked) < len(cells):
        sys.exit(f"This row needs a label, and a cell for each word of its comment: {row[0]}")
    if any(name not in lines for name, _ in asked):
        return row[0]
    cells[-len(asked) :] = [fill_cell(name, word, lines[name]) for name, word in asked]
    return f"| {' | '.join(cells)} | <!-- {row[2]} -->"


def run_benchmarks(build: Path) -> str:
    programs = [build / "tests/bench" / name for name in PROGRAMS]
    for program in programs:
        if not program.is_file():
            sys.exit(f"{program} is not built. tests/run builds it in build-tests.")
    programs += build.glob("tests/bench/dynmesh-bench-cgal")  # built only on request
    return "".join(subprocess.check_output([path], text=True) for path in programs * RUNS)


def main() -> None:
    if len(sys.argv) > 2 or (len(sys.argv) == 2 and sys.argv[1].startswith("-")):
        sys.exit(__doc__)
    lines = read_lines(run_benchmarks(Path(sys.argv[1])) if sys.argv[1:] else sys.stdin.read())
    if not lines:
        sys.exit("The input has no figures.")
    texts = {page: page.read_text(encoding="utf-8") for page in PAGES}
    filled = {page: ROW.sub(lambda row: fill_row(row, lines), texts[page]) for page in PAGES}
    for page, text in filled.items():
        page.write_text(text, encoding="utf-8")
    rows = ROW.findall("\n".join(texts.values()))
    shown = {name for _, comment in rows for name, _ in cells_asked(comment)}
    print("Not measured, so left as they were:", *sorted(shown - lines.keys()) or ["none"])
    print("Measured, but in no row:", *sorted(lines.keys() - shown) or ["none"])


if __name__ == "__main__":
    main()
