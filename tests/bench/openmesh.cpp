#include <dynmesh/dynmesh.h>

#include <OpenMesh/Core/Mesh/TriMesh_ArrayKernelT.hh>
#include <map>

extern "C" {
#include "harness.h"
#include "openmesh.h"
}

using Mesh = OpenMesh::TriMesh_ArrayKernelT<>;
using Vertex = OpenMesh::VertexHandle;

struct openmesh {
    Mesh mesh;
};

namespace {

std::map<Mesh::Point, Vertex> vertices_by_position(const Mesh &mesh) {
    std::map<Mesh::Point, Vertex> vertices;
    for (const Vertex v : mesh.vertices()) {
        vertices[mesh.point(v)] = v;
    }
    return vertices;
}

Vertex operate(Mesh &mesh, const edge_operation &operation) {
    const Mesh::HalfedgeHandle halfedge(operation.halfedge);
    if (!operation.collapses) {
        return mesh.split(mesh.edge_handle(halfedge), Mesh::Point(operation.result));
    }
    const Vertex kept = mesh.to_vertex_handle(halfedge);
    bench_require(mesh.is_collapse_ok(halfedge));
    mesh.collapse(halfedge);
    mesh.set_point(kept, Mesh::Point(operation.result));
    return kept;
}

} // namespace

openmesh *openmesh_create(const geometry *model) {
    auto *peer = new openmesh;
    Mesh &mesh = peer->mesh;
    mesh.request_vertex_status();
    mesh.request_edge_status();
    mesh.request_face_status();
    for (uint32_t v = 0; v < model->vertex_count; v++) {
        mesh.add_vertex(Mesh::Point(geometry_vertex(model, v)));
    }
    for (const uint32_t *c = model->indices; c < model->indices + model->index_count; c += 3) {
        bench_require(mesh.add_face(mesh.vertex_handle(c[0]), mesh.vertex_handle(c[1]),
                                    mesh.vertex_handle(c[2]))
                          .is_valid());
    }
    return peer;
}

void openmesh_destroy(openmesh *peer) {
    delete peer;
}

void openmesh_rehearse(openmesh *peer, edge_operation *operations, size_t count) {
    auto vertices = vertices_by_position(peer->mesh);
    for (edge_operation *o = operations; o < operations + count; o++) {
        const Vertex from = vertices.at(Mesh::Point(o->ends[0]));
        o->halfedge = peer->mesh.find_halfedge(from, vertices.at(Mesh::Point(o->ends[1]))).idx();
        bench_require(o->halfedge >= 0);
        vertices[Mesh::Point(o->result)] = operate(peer->mesh, *o);
    }
    peer->mesh.garbage_collection();
}

double openmesh_perform(openmesh *peer, const edge_operation *operations, size_t count) {
    for (size_t i = 0; i < count; i++) {
        operate(peer->mesh, operations[i]);
    }
    const double start = bench_now_us();
    peer->mesh.garbage_collection();
    return bench_now_us() - start;
}

bool openmesh_matches(const openmesh *peer, const dynmesh_snapshot *mesh) {
    const auto vertices = vertices_by_position(peer->mesh);
    const auto *positions = static_cast<const float *>(mesh->vertices[0]);
    const auto *indices = static_cast<const uint32_t *>(mesh->indices);
    const auto at = [&](uint32_t corner) {
        return vertices.at(Mesh::Point(positions + size_t{3} * indices[corner]));
    };
    for (uint32_t c = 0; c < mesh->index_count; c += 3) {
        const auto side = peer->mesh.find_halfedge(at(c), at(c + 1));
        if (!side.is_valid() || side.next().to() != at(c + 2)) {
            return false;
        }
    }
    return peer->mesh.n_faces() == mesh->index_count / 3 &&
           peer->mesh.n_vertices() == mesh->vertex_count;
}
