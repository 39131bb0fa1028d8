// Reads a cube of 33 by 33 by 33 samples, and prints its mesh: the vertex count, the vertices with
// their normals, and the indices. For against_vtk.py.
#include "soup.h"

int main(void) {
    static float samples[33 * 33 * 33];
    require(fread(samples, sizeof samples, 1, stdin) == 1);
    const dynmesh_snapshot *mesh =
        volume_of(&(dynmesh_volume_desc){.cells.counts = {32, 32, 32}, .field.data = samples});
    printf("%u\n", mesh->vertex_count);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const rich_vertex *v = (const rich_vertex *)mesh->vertices[0] + i;
        for (size_t j = 0; j < 6; j++) {
            printf("%.9g ", (double)(j < 3 ? v->position[j] : v->normal[j - 3]));
        }
    }
    for (size_t i = 0; i < mesh->index_count; i++) {
        printf("%u ", index_at(mesh, i));
    }
    dynmesh_release(mesh);
    return 0;
}
