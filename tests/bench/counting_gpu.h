// A GPU host that only counts its callbacks.
#ifndef TESTS_BENCH_COUNTING_GPU_H
#define TESTS_BENCH_COUNTING_GPU_H

#include <dynmesh/gpu.h>

dynmesh_gpu *counting_gpu(size_t *callbacks, dynmesh_allocator allocator);

#endif
