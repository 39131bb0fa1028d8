#include "mapped_gpu.h"

#include "harness.h"

#include <stdlib.h>
#include <string.h>

static dynmesh_status map_buffers(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                  dynmesh_error *error) {
    (void)user;
    (void)error;
    mapped_buffers *copy = bench_allocate(sizeof *copy);
    for (size_t a = 0; a < COUNT_OF(copy->arrays); a++) {
        copy->arrays[a] = args->sizes[a] ? bench_allocate(args->sizes[a]) : NULL;
    }
    *handle = copy;
    return DYNMESH_OK;
}

static dynmesh_status copy_ranges(void *user, const dynmesh_gpu_write_args *args,
                                  dynmesh_error *error) {
    (void)user;
    (void)error;
    const mapped_buffers *copy = args->handle;
    for (const dynmesh_gpu_range *r = args->ranges; r < args->ranges + args->range_count; r++) {
        memcpy((char *)copy->arrays[r->array] + r->offset, r->data, r->size);
    }
    return DYNMESH_OK;
}

static void free_buffers(void *user, const dynmesh_gpu_destroy_args *args) {
    (void)user;
    mapped_buffers *copy = args->handle;
    for (size_t a = 0; a < COUNT_OF(copy->arrays); a++) {
        free(copy->arrays[a]);
    }
    free(copy);
}

dynmesh_gpu *mapped_gpu(void) {
    const dynmesh_gpu_desc desc = {.host = {map_buffers, copy_ranges, free_buffers, .user = NULL}};
    dynmesh_gpu *gpu;
    bench_ok(dynmesh_gpu_create(&desc, &gpu, NULL));
    return gpu;
}
