// A user's program, built against the installed library with pkg-config's flags alone.
#include <dynmesh/dynmesh.h>
#include <stdio.h>

int main(void) {
    enum { COUNT = 300 }; // enough for the vector kernels
    static const float before[COUNT * 3] = {0};
    static const float after[COUNT * 3] = {5};
    dynmesh_desc desc = {.vertices = {before}, .vertex_count = COUNT};
    dynmesh_mesh *mesh;
    dynmesh_error error;
    if (dynmesh_create(&desc, &mesh, &error) != DYNMESH_OK ||
        dynmesh_update_vertices(mesh, 0, after, COUNT, &error) != DYNMESH_OK) {
        fprintf(stderr, "%s\n", error.message);
        dynmesh_destroy(mesh);
        return 1;
    }
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    bool right = now->version == 1 && now->bounds.max[0] == 5;
    dynmesh_release(now);
    dynmesh_destroy(mesh);
    return right ? 0 : 1;
}
