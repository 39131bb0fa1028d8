// A C++ program that uses dynmesh from outside, with exceptions and RTTI off. It raises one corner
// of a triangle, and exits with 0 if each snapshot shows its own version.
#include <dynmesh/dynmesh.hpp>

#include <cstdio>

static dynmesh_status raise_corner(const dynmesh::mesh &mesh, float height, dynmesh_error *error) {
    dynmesh::edit edit;
    if (dynmesh_edit_begin(mesh.get(), edit.out(), error) != DYNMESH_OK) {
        return error->status;
    }
    if (auto *xyz = static_cast<float *>(dynmesh_edit_write_vertices(edit.get(), 0, 2, 1))) {
        xyz[2] = height;
    }
    return edit.commit(error);
}

static int report(const dynmesh_error &error) {
    std::fprintf(stderr, "%s: %s\n", dynmesh_status_name(error.status), error.message);
    return 1;
}

int main() {
    const float triangle[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    dynmesh_desc desc{};
    desc.vertices[0] = triangle;
    desc.vertex_count = 3;

    dynmesh_error error;
    dynmesh::mesh mesh;
    if (dynmesh_create(&desc, mesh.out(), &error) != DYNMESH_OK) {
        return report(error);
    }
    const dynmesh::snapshot before(dynmesh_acquire(mesh.get()));
    if (raise_corner(mesh, 2, &error) != DYNMESH_OK) {
        return report(error);
    }
    const dynmesh::snapshot after(dynmesh_acquire(mesh.get()));

    std::printf("The top was at %g, and is at %g.\n", before->bounds.max[2], after->bounds.max[2]);
    return before->bounds.max[2] == 0 && after->bounds.max[2] == 2 ? 0 : 1;
}
