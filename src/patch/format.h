// The bytes of a patch, as docs/patch-format.md specifies them.
#ifndef DYNMESH_PATCH_FORMAT_H
#define DYNMESH_PATCH_FORMAT_H

#include "../../include/dynmesh/patch.h"
#include "../base/bits.h"
#include "../base/error.h"
#include "../base/shape.h"

#define DM_PATCH_MAGIC "\211DMP"
#define DM_PATCH_PREAMBLE 24U
#define DM_PATCH_HEADER 80U // with the preamble
#define DM_PATCH_LAYOUT 143U
#define DM_PATCH_SUBMESH 12U
#define DM_PATCH_VARINT 5U // at most

#define DM_PATCH_FULL 1U
#define DM_PATCH_SUBMESHES 2U
#define DM_NO_SEQUENCE UINT64_MAX

typedef struct dm_header {
    uint64_t from_digest, to_digest;
    uint64_t source, sequence;
    uint32_t vertex_count, index_count, submesh_count;
    uint32_t flags;
} dm_header;

// A patch whose checksums are right, and whose parts lie inside it.
typedef struct dm_parsed {
    dm_header header;
    size_t size;
    const unsigned char *layout;    // or NULL
    const unsigned char *submeshes; // or NULL
    const unsigned char *elements;
    const unsigned char *end;
} dm_parsed;

static inline void dm_put(unsigned char **at, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        *(*at)++ = (unsigned char)(value >> 8 * i);
    }
}

static inline uint64_t dm_get(const unsigned char **at, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= (uint64_t) * (*at)++ << 8 * i;
    }
    return value;
}

static inline void dm_put_varint(unsigned char **at, uint32_t value) {
    for (; value >= 0x80; value >>= 7) {
        *(*at)++ = (unsigned char)(value | 0x80);
    }
    *(*at)++ = (unsigned char)value;
}

static inline void dm_put_submesh(unsigned char **at, const dynmesh_submesh *submesh) {
    dm_put(at, submesh->first, 4);
    dm_put(at, submesh->count, 4);
    dm_put(at, submesh->tag, 4);
}

// Returns false if it runs past `end`, or does not fit.
bool dynmesh__get_varint(const unsigned char **at, const unsigned char *end, uint32_t *value);

void dynmesh__put_layout(const dynmesh_layout *layout, unsigned char *bytes);
void dynmesh__get_layout(const unsigned char *bytes, dynmesh_layout *layout);

// Writes the preamble and the header, once the body is in place.
void dynmesh__seal_patch(const dm_header *header, unsigned char *bytes, size_t size);

// Sets `*patch_size` only if the preamble is right and all of the patch is there.
dynmesh_status dynmesh__parse_preamble(const unsigned char *bytes, size_t size, size_t *patch_size,
                                       dynmesh_error *error);

dynmesh_status dynmesh__parse_patch(const unsigned char *bytes, size_t size, dm_parsed *patch,
                                    dynmesh_error *error);

#endif
