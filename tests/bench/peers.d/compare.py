"""compare.py DYNMESH_BENCH NODE_FOLDER FILTER. Run it through tests/bench/peers.

To add a peer, add a row to PEERS. Its job is a figure of dynmesh-bench whose value is microseconds,
whose detail is "volumes" and some numbers, and which writes its input with job.h. Its command gets
the path of that input, and prints JSON with "us", the same "volumes", and a "label" for itself.
The numbers show that both did the same work. For an open surface they are other measures of it.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TURNS = 3
TOLERANCE = 1e-3
# Debian installs VTK for its own Python, which may not be the first on the PATH.
VTK = ["/usr/bin/python3", str(Path(__file__).resolve().with_name("vtk_jobs.py"))]
NODE = ["node", "carve.mjs"]


@dataclass
class Peer:
    figure: str
    group: str
    job: str
    command: list[str]
    leaks: bool = False  # it loses triangles, so its volumes are reported and not required


PEERS = [
    Peer("slice_speedup_vs_vtk", "cut", "slice_sphere_us", [*VTK, "slice"]),
    Peer("carve_speedup_vs_manifold", "cut", "carve_sphere_us", [*NODE, "manifold"]),
    Peer(
        "carve_speedup_vs_three_bvh_csg",
        "cut",
        "carve_sphere_us",
        [*NODE, "three-bvh-csg"],
        leaks=True,
    ),
    Peer("smooth_speedup_vs_flying_edges", "meshers", "smooth_terrain_us", [*VTK, "contour"]),
]


@dataclass
class Result:
    us: float
    volumes: list[float]
    label: str


def run_dynmesh(bench: str, peer: Peer, jobs: str) -> Result:
    environment = {**os.environ, "DYNMESH_BENCH_JOBS": jobs}
    output = subprocess.check_output([bench, peer.group, peer.job], env=environment, text=True)
    _, us, _, *volumes = output.split()
    return Result(float(us), [float(volume) for volume in volumes], "dynmesh")


def run_peer(node_folder: str, peer: Peer, jobs: str) -> Result:
    command = [*peer.command, f"{jobs}/{peer.job}.json"]
    return Result(**json.loads(subprocess.check_output(command, cwd=node_folder)))


def compare(bench: str, node_folder: str, peer: Peer) -> None:
    with tempfile.TemporaryDirectory() as jobs:
        turns = [
            (run_dynmesh(bench, peer, jobs), run_peer(node_folder, peer, jobs))
            for _ in range(TURNS)
        ]
    for ours, theirs in turns:
        pairs = zip(ours.volumes, theirs.volumes, strict=True)
        if not peer.leaks and not all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in pairs):
            sys.exit(f"{peer.figure}: the volumes differ: {ours}, {theirs}")
    our_us = statistics.median(ours.us for ours, _ in turns)
    their_us = statistics.median(theirs.us for _, theirs in turns)
    detail = f"{our_us:.0f} us against {their_us:.0f} us in {turns[0][1].label}"
    if peer.leaks:
        detail += f"; volumes {turns[0][0].volumes} and {turns[0][1].volumes}"
    print(f"{peer.figure} {their_us / our_us:.3f}  {detail}", flush=True)


def main() -> None:
    bench, node_folder, wanted = sys.argv[1:]
    peers = [peer for peer in PEERS if wanted in peer.figure]
    if not peers:
        sys.exit("No figure matches. They are: " + ", ".join(peer.figure for peer in PEERS))
    for peer in peers:
        compare(bench, node_folder, peer)


if __name__ == "__main__":
    main()
