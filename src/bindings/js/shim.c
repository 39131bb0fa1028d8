// What JavaScript cannot do by calling the library: make function pointers, and count memory.
#include "../../../include/dynmesh/gpu.h"
#include "../../../include/dynmesh/patch.h"

#include <malloc.h>
#include <stdlib.h>

// Imported from JavaScript.
dynmesh_status js_create_copy(void *user, const dynmesh_gpu_create_args *args, void **handle,
                              dynmesh_error *error);
dynmesh_status js_write_copy(void *user, const dynmesh_gpu_write_args *args, dynmesh_error *error);
void js_destroy_copy(void *user, const dynmesh_gpu_destroy_args *args);
void js_on_mesh(void *user, dynmesh_mesh *mesh, dynmesh_history_event event);

// Exported to JavaScript.
void shim_connect_gpu(dynmesh_gpu_desc *desc);
void shim_connect_history(dynmesh_history_desc *desc);
void *shim_allocate(size_t size);
void shim_free(void *memory);
size_t shim_bytes_in_use(void);

void shim_connect_gpu(dynmesh_gpu_desc *desc) {
    desc->host.create = js_create_copy;
    desc->host.write = js_write_copy;
    desc->host.destroy = js_destroy_copy;
}

void shim_connect_history(dynmesh_history_desc *desc) {
    desc->on_mesh = js_on_mesh;
}

static size_t bytes_in_use;

// The library is compiled to call these two in place of malloc and free.
void *shim_allocate(size_t size) {
    void *memory = malloc(size);
    bytes_in_use += malloc_usable_size(memory);
    return memory;
}

void shim_free(void *memory) {
    bytes_in_use -= malloc_usable_size(memory);
    free(memory);
}

size_t shim_bytes_in_use(void) {
    return bytes_in_use;
}
