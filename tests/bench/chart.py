#!/usr/bin/env python3
"""Draws the manual's chart with matplotlib: chart.py PICTURE RUN...

Each RUN is a file of dynmesh-bench's output, and each bar is the median of the runs.
"""

import statistics
import sys
from pathlib import Path

from matplotlib.figure import Figure

# A figure's name, the work, and its baseline. A name without "speedup" is a ratio of times.
BARS = [
    ("sync_speedup_vs_embree_refit", "Picking brought up to date", "Embree's refit"),
    ("stroke_speedup_vs_rescan", "A stroke, committed", "a rescan"),
    ("gl_stroke_speedup", "A stroke, uploaded", "a rescan and a whole upload"),
    ("normals_speedup_vs_whole", "Normals brought up to date", "recomputing all"),
    ("sync_speedup_vs_embree_refit_tiled", "Picking brought up to date", "Embree's refit of tiles"),
    ("cloth_vs_measuring_gather", "Cloth copied in", "a loop that checks and measures"),
    ("build_time_vs_embree", "A picker built", "Embree's build"),
    ("update_vs_memcpy_stride12_1048576", "A million vertices replaced", "memcpy"),
    ("ray_time_vs_embree", "A ray", "Embree's"),
    ("load_time_vs_memcpy", "A million vertices loaded", "malloc and memcpy"),
    ("update_vs_memcpy_stride12_4096", "4,096 vertices replaced", "memcpy"),
]


def read_run(path: str) -> dict[str, float]:
    lines = (line.split() for line in Path(path).read_text().splitlines())
    return {words[0]: float(words[1]) for words in lines if words[1] != "skipped"}


def speed(name: str, runs: list[dict[str, float]]) -> float:
    value = statistics.median(run[name] for run in runs)
    return value if "speedup" in name else 1 / value


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    runs = [read_run(path) for path in sys.argv[2:]]
    bars = sorted((speed(name, runs), f"{work}, against {base}") for name, work, base in BARS)
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(0.04, 12000))
    for times, label in bars:
        faster = times >= 1
        ratio = times if faster else 1 / times
        axes.barh(label, times - 1, left=1, height=0.62, color="#2b7bba" if faster else "#d9822b")
        axes.annotate(
            f"{ratio:,.{0 if ratio >= 10 else 1}f}× {'faster' if faster else 'slower'}",
            (times, label),
            xytext=(4 if faster else -4, 0),
            textcoords="offset points",
            ha="left" if faster else "right",
            va="center",
        )
    axes.axvline(1, color="#444444", linewidth=0.8)
    axes.set_xticks([1, 10, 100, 1000], ["1×", "10×", "100×", "1,000×"])
    axes.set_xlabel("Speed against the baseline, on a logarithmic scale")
    axes.minorticks_off()
    axes.tick_params(left=False)
    axes.spines[["left", "top", "right"]].set_visible(False)
    figure.savefig(sys.argv[1], dpi=110)


if __name__ == "__main__":
    main()
