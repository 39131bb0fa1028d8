"""vtk_jobs.py KIND JOB does a job in VTK, on one thread. compare.py describes the output."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vtkmodules.vtkCommonCore import vtkFloatArray, vtkPoints, vtkSMPTools, vtkVersion
from vtkmodules.vtkCommonDataModel import (
    vtkCellArray,
    vtkImageData,
    vtkPlane,
    vtkPlaneCollection,
    vtkPolyData,
)
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkMassProperties, vtkTriangleFilter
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


def flying_edges(field: list[float]) -> vtkFlyingEdges3D:
    """For a cube of samples. VTK's solid is above the surface, so the field is negated."""
    samples = vtkFloatArray()
    for sample in field:
        samples.InsertNextValue(-sample)
    image = vtkImageData()
    image.SetDimensions([round(len(field) ** (1 / 3))] * 3)
    image.GetPointData().SetScalars(samples)
    contour = vtkFlyingEdges3D()
    contour.SetInputData(image)
    contour.SetValue(0, 0)
    contour.ComputeNormalsOn()
    contour.ComputeGradientsOff()
    contour.ComputeScalarsOff()
    return contour


def contour_field(job: Job) -> tuple[float, list[float]]:
    contour = flying_edges(job["field"])

    def run() -> None:
        contour.Modified()
        contour.Update()

    us = median_us(job, run)
    mesh = contour.GetOutput()
    count = mesh.GetNumberOfPoints()
    assert mesh.GetPointData().GetNormals().GetNumberOfTuples() == count
    height = sum(mesh.GetPoint(i)[1] for i in range(count))
    return us, [count, mesh.GetNumberOfPolys(), height]


KINDS = {"slice": slice_mesh, "contour": contour_field}


def main() -> None:
    kind, path = sys.argv[1:]
    vtkSMPTools.Initialize(1)
    us, volumes = KINDS[kind](json.loads(Path(path).read_text(encoding="utf-8")))
    print(json.dumps({"us": us, "volumes": volumes, "label": f"VTK {vtkVersion.GetVTKVersion()}"}))


if __name__ == "__main__":
    main()
