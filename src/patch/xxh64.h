#ifndef DYNMESH_PATCH_XXH64_H
#define DYNMESH_PATCH_XXH64_H

#include <stddef.h>
#include <stdint.h>

// The XXH64 hash, from xxHash's specification.
uint64_t dynmesh__xxh64(const void *bytes, size_t size, uint64_t seed);

#endif
