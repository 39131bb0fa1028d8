#!/usr/bin/env python3
"""Prints cube_cases.h: the triangles of a cell, for each choice of solid corners.

A corner's number has its x, y and z as bits 0, 1 and 2. On each face, a line cuts off every run of
solid corners, as in transitions.c. The lines join into loops, and each loop is filled.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

Edge = tuple[int, int]  # its lower corner, and its axis
Triangle = tuple[Edge, Edge, Edge]


def faces() -> Iterator[list[int]]:
    """Gives each face's corners, anticlockwise seen from outside."""
    for axis in range(3):
        u, v = 1 << (axis + 1) % 3, 1 << (axis + 2) % 3
        yield [0, v, u | v, u]
        yield [corner | 1 << axis for corner in (0, u, u | v, v)]


def loops(solid: int) -> Iterator[list[Edge]]:
    after: dict[Edge, Edge] = {}
    for face in faces():
        sides = [(a, b) for a, b in zip(face, face[1:] + face[:1]) if (solid >> a ^ solid >> b) & 1]
        edges = [(a & b, (a ^ b).bit_length() - 1) for a, b in sides]
        for i, (_, to) in enumerate(sides):
            if solid >> to & 1:
                after[edges[i]] = edges[(i + 1) % len(edges)]
    while after:
        loop = [min(after)]
        while (edge := after.pop(loop[-1])) != loop[0]:
            loop.append(edge)
        yield loop


def middle(edge: Edge) -> list[float]:
    return [0.5 if axis == edge[1] else edge[0] >> axis & 1 for axis in range(3)]


def diagonal_cost(a: Edge, b: Edge) -> float:
    """A diagonal in a face could also be the next cell's, and then four triangles would meet."""
    in_face = any(p == q != 0.5 for p, q in zip(middle(a), middle(b)))
    return math.inf if in_face else round(math.dist(middle(a), middle(b)), 6)


def fill(loop: list[Edge]) -> tuple[float, list[Triangle]]:
    """Gives the triangles with the shortest diagonals, and that length."""
    if len(loop) < 3:
        return 0, []
    choices = []
    for i in range(1, len(loop) - 1):
        cost, triangles = 0.0, [(loop[0], loop[i], loop[-1])]
        for part in (loop[: i + 1], loop[i:]):
            if len(part) > 2:
                inner_cost, inner = fill(part)
                cost += inner_cost + diagonal_cost(part[0], part[-1])
                triangles += inner
        choices.append((cost, triangles))
    return min(reversed(choices), key=lambda choice: choice[0])


def row(solid: int) -> str:
    filled = [fill(loop) for loop in loops(solid)]
    assert all(math.isfinite(cost) for cost, _ in filled)
    corners = [3 * e[0] + e[1] for _, triangles in filled for t in triangles for e in t]
    return "    {" + ", ".join(map(str, [len(corners), *corners])) + "},"


print(f"""\
// Written by cube_cases.py. A row has the number of a cell's indices, and then the edge that each
// lies on: 3 times the edge's lower corner, plus its axis.
#ifndef DYNMESH_MESHERS_CUBE_CASES_H
#define DYNMESH_MESHERS_CUBE_CASES_H

#include <stdint.h>

static const uint8_t dm_cube_cases[256][16] = {{
{chr(10).join(row(solid) for solid in range(256))}
}};

#endif""")
