"""vtk_jobs.py KIND JOB does a job in VTK, on one thread. compare.py describes the output."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vtkmodules.vtkCommonCore import vtkPoints, vtkSMPTools, vtkVersion
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPlane, vtkPlaneCollection, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkMassProperties, vtkTriangleFilter
from vtkmodules.vtkFiltersGeneral import vtkClipClosedSurface

Job = dict[str, Any]


def median_us(job: Job, run: Callable[[], None]) -> float:
    """The median of the rounds' means, after one round that is not counted."""
    times = []
    for _ in range(job["rounds"] + 1):
        start = time.perf_counter()
        for _ in range(job["runs"]):
            run()
        times.append((time.perf_counter() - start) * 1e6 / job["runs"])
    return statistics.median(times[1:])


def read_mesh(job: Job) -> vtkPolyData:
    points = vtkPoints()
    for i in range(0, len(job["positions"]), 3):
        points.InsertNextPoint(job["positions"][i : i + 3])
    triangles = vtkCellArray()
    for i in range(0, len(job["indices"]), 3):
        triangles.InsertNextCell(3, job["indices"][i : i + 3])
    mesh = vtkPolyData()
    mesh.SetPoints(points)
    mesh.SetPolys(triangles)
    return mesh


def volume(mesh: vtkPolyData) -> float:
    triangles = vtkTriangleFilter()
    triangles.SetInputData(mesh)
    mass = vtkMassProperties()
    mass.SetInputConnection(triangles.GetOutputPort())
    mass.Update()
    return float(mass.GetVolume())


def slice_mesh(job: Job) -> tuple[float, list[float]]:
    mesh = read_mesh(job)
    clips = []
    for sign in (1, -1):
        plane = vtkPlane()
        plane.SetOrigin(job["point"])
        plane.SetNormal([sign * part for part in job["normal"]])
        planes = vtkPlaneCollection()
        planes.AddItem(plane)
        clip = vtkClipClosedSurface()
        clip.SetInputData(mesh)
        clip.SetClippingPlanes(planes)
        clips.append(clip)

    def run() -> None:
        for clip in clips:
            clip.Modified()
            clip.Update()

    return median_us(job, run), [volume(clip.GetOutput()) for clip in clips]


KINDS = {"slice": slice_mesh}


def main() -> None:
    kind, path = sys.argv[1:]
    vtkSMPTools.Initialize(1)
    us, volumes = KINDS[kind](json.loads(Path(path).read_text(encoding="utf-8")))
    print(json.dumps({"us": us, "volumes": volumes, "label": f"VTK {vtkVersion.GetVTKVersion()}"}))


if __name__ == "__main__":
    main()
