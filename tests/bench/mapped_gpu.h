// A GPU whose buffers are mapped memory, so that an upload is a memcpy.
#ifndef TESTS_BENCH_MAPPED_GPU_H
#define TESTS_BENCH_MAPPED_GPU_H

#include <dynmesh/gpu.h>

// What a drawable's handle points at.
typedef struct mapped_buffers {
    void *arrays[DYNMESH_INDICES + 1];
} mapped_buffers;

dynmesh_gpu *mapped_gpu(void);

#endif
