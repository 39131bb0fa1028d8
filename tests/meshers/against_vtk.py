"""against_vtk.py CONTOUR runs the smooth mesher and VTK's flying edges, and has VTK judge both."""

import array
import math
import subprocess
import sys
from pathlib import Path

from vtkmodules.vtkCommonDataModel import vtkStaticPointLocator
from vtkmodules.vtkFiltersCore import vtkFeatureEdges, vtkMassProperties

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench/peers.d"))
from vtk_jobs import flying_edges, read_mesh  # noqa: E402


def ball(x, y, z):
    return math.dist((x, y, z), (16.3, 15.8, 16.1)) - 13


def ring(x, y, z):
    return math.hypot(math.hypot(x - 16.3, z - 15.8) - 9, y - 16.1) - 5


def sponge(x, y, z):
    a, b, c = x * 0.4, y * 0.37, z * 0.43
    gyroid = math.sin(a) * math.cos(b) + math.sin(b) * math.cos(c) + math.sin(c) * math.cos(a)
    return max(ball(x, y, z), 2 * gyroid - 0.3)


def slope(x, y, z):
    return y - 0.6 * x - 4.1 - 3 * math.sin(z * 0.3)


def count_bad_edges(mesh):
    edges = vtkFeatureEdges()
    edges.SetInputData(mesh)
    edges.ExtractAllEdgeTypesOff()
    edges.BoundaryEdgesOn()
    edges.NonManifoldEdgesOn()
    edges.Update()
    return edges.GetOutput().GetNumberOfLines()


def measure(mesh):
    mass = vtkMassProperties()
    mass.SetInputData(mesh)
    mass.Update()
    return mass.GetVolume(), mass.GetSurfaceArea()


def compare(shape, closed):
    side = range(33)
    field = array.array("f", (shape(x, y, z) for z in side for y in side for x in side))
    count, *words = subprocess.check_output([sys.argv[1]], input=field.tobytes()).split()
    count = int(count)
    vertices = [[float(word) for word in words[6 * i : 6 * i + 6]] for i in range(count)]
    positions = [part for vertex in vertices for part in vertex[:3]]
    ours = read_mesh({"positions": positions, "indices": [int(i) for i in words[6 * count :]]})
    contour = flying_edges(field)
    contour.Update()
    theirs = contour.GetOutput()

    assert count == theirs.GetNumberOfPoints() > 1000
    assert (count_bad_edges(ours) == 0) == closed
    (volume, area), (their_volume, their_area) = measure(ours), measure(theirs)
    print(shape.__name__, volume, their_volume, area, their_area)
    assert math.isclose(area, their_area, rel_tol=0.005)
    assert not closed or math.isclose(volume, their_volume, rel_tol=0.005)

    locator = vtkStaticPointLocator()
    locator.SetDataSet(theirs)
    locator.BuildLocator()
    for vertex in vertices:
        twin = locator.FindClosestPoint(vertex[:3])
        assert math.dist(vertex[:3], theirs.GetPoint(twin)) < 0.001, vertex
        normal = theirs.GetPointData().GetNormals().GetTuple(twin)
        assert math.dist(vertex[3:], normal) < 0.01, (vertex, normal)


for closed_shape in (ball, ring, sponge):
    compare(closed_shape, closed=True)
compare(slope, closed=False)
