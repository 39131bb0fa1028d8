// A mesh's allocations, which its counters record.
#include "mesh.h"

static void *counted_allocate(void *user, size_t size, size_t alignment) {
    dynmesh_mesh *mesh = user;
    void *memory = mesh->allocator.allocate(mesh->allocator.user, size, alignment);
    if (memory) {
        dm_lock_take(&mesh->lock);
        mesh->allocations++;
        mesh->bytes_held += size;
        dm_lock_give(&mesh->lock);
    }
    return memory;
}

static void counted_deallocate(void *user, void *memory, size_t size) {
    dynmesh_mesh *mesh = user;
    dm_free(&mesh->allocator, memory, size);
    dm_lock_take(&mesh->lock);
    mesh->bytes_held -= size;
    dm_lock_give(&mesh->lock);
}

dynmesh_allocator dynmesh__counted_allocator(dynmesh_mesh *mesh) {
    return (dynmesh_allocator){counted_allocate, counted_deallocate, mesh};
}
