#include <dynmesh/dynmesh.h>

// Checkers read every file, even where CGAL is not installed.
#ifdef BENCH_HAS_CGAL

#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Polygon_mesh_processing/remesh.h>
#include <CGAL/Surface_mesh.h>

extern "C" {
#include "cgal.h"
#include "harness.h"
}

namespace {

using Point = CGAL::Exact_predicates_inexact_constructions_kernel::Point_3;
using Mesh = CGAL::Surface_mesh<Point>;
using Vertex = Mesh::Vertex_index;

Mesh mesh_of(const geometry *model) {
    Mesh mesh;
    for (uint32_t v = 0; v < model->vertex_count; v++) {
        const float *p = geometry_vertex(model, v);
        mesh.add_vertex(Point(p[0], p[1], p[2]));
    }
    for (const uint32_t *c = model->indices; c < model->indices + model->index_count; c += 3) {
        bench_require(mesh.add_face(Vertex(c[0]), Vertex(c[1]), Vertex(c[2])).is_valid());
    }
    return mesh;
}

geometry geometry_of(const Mesh &mesh) {
    geometry g = {nullptr, nullptr, 12, mesh.number_of_vertices(), 0};
    g.vertices = static_cast<float *>(bench_allocate(geometry_vertex_bytes(&g)));
    g.indices = static_cast<uint32_t *>(bench_allocate(size_t{12} * mesh.number_of_faces()));
    for (const Vertex v : mesh.vertices()) {
        for (int axis = 0; axis < 3; axis++) {
            geometry_vertex(&g, v)[axis] = static_cast<float>(mesh.point(v)[axis]);
        }
    }
    for (const auto face : mesh.faces()) {
        for (const Vertex v : mesh.vertices_around_face(mesh.halfedge(face))) {
            g.indices[g.index_count++] = v;
        }
    }
    return g;
}

} // namespace

double cgal_remesh(const geometry *model, float edge_length, unsigned iterations,
                   geometry *result) {
    Mesh mesh = mesh_of(model);
    const double start = bench_now_us();
    CGAL::Polygon_mesh_processing::isotropic_remeshing(
        mesh.faces(), edge_length, mesh, CGAL::parameters::number_of_iterations(iterations));
    mesh.collect_garbage();
    const double us = bench_now_us() - start;
    *result = geometry_of(mesh);
    return us;
}

#endif
