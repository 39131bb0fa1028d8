// A second reader of patches, written from docs/patch-format.md, on plain arrays and libxxhash.
#ifndef TESTS_FUZZ_PLAIN_H
#define TESTS_FUZZ_PLAIN_H

#include <dynmesh/dynmesh.h>

#define PLAIN_MAX_SIZE 32768U // of each array, and of the submeshes
#define PLAIN_LAYOUT_SIZE 143U
#define PLAIN_HEADER_SIZE 80U

typedef struct plain_mesh {
    uint8_t layout[PLAIN_LAYOUT_SIZE];
    uint8_t counts[12];
    uint8_t submeshes[PLAIN_MAX_SIZE];
    uint8_t arrays[DYNMESH_MAX_ARRAYS][PLAIN_MAX_SIZE];
} plain_mesh;

// The snapshot is at most PLAIN_MAX_SIZE.
void plain_from_snapshot(const dynmesh_snapshot *snapshot, plain_mesh *mesh);
bool plain_equal(const plain_mesh *a, const plain_mesh *b);
uint64_t plain_digest(const plain_mesh *mesh);

// Applies a patch's body, looking at no checksum and validating no geometry. Returns where the
// body ends, or 0 if it is malformed, and then `mesh` is junk.
size_t plain_apply(plain_mesh *mesh, const uint8_t *patch, size_t size);

// The fields that plain_seal puts right, beside the checksums.
enum { SEAL_SIZE = 1, SEAL_BASE = 2, SEAL_RESULT = 4, SEAL_ALL = 7 };

// Makes the first patch in the bytes pass for one that was written from `mesh`, which it spoils.
void plain_seal(plain_mesh *mesh, uint8_t *patch, size_t size, unsigned fields);

#endif
