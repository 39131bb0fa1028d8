#include "counting_gpu.h"

#include "harness.h"

static dynmesh_status count_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                   dynmesh_error *error) {
    (void)args;
    (void)error;
    ++*(size_t *)user;
    *handle = NULL;
    return DYNMESH_OK;
}

static dynmesh_status count_write(void *user, const dynmesh_gpu_write_args *args,
                                  dynmesh_error *error) {
    (void)args;
    (void)error;
    ++*(size_t *)user;
    return DYNMESH_OK;
}

static void count_destroy(void *user, const dynmesh_gpu_destroy_args *args) {
    (void)args;
    ++*(size_t *)user;
}

dynmesh_gpu *counting_gpu(size_t *callbacks, dynmesh_allocator allocator) {
    dynmesh_gpu_desc desc = {.host = {count_create, count_write, count_destroy, .user = callbacks}};
    desc.allocator = allocator;
    dynmesh_gpu *gpu;
    bench_ok(dynmesh_gpu_create(&desc, &gpu, NULL));
    return gpu;
}
