#include "plain.h"

#include <string.h>
#include <xxhash.h>

enum {
    AT_SIZE = 8,
    AT_PREAMBLE_SUM = 16,
    AT_CHECKSUM = 24,
    AT_BASE = 32,
    AT_RESULT = 40,
    AT_COUNTS = 64,
    AT_FLAGS = 76,
};
enum { FULL = 1, HAS_SUBMESHES = 2 };
enum { SUBMESH_SIZE = 12, PIECE_SIZE = 1024 };

static uint64_t get(const uint8_t *at, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= (uint64_t)at[i] << (8 * i);
    }
    return value;
}

static uint8_t *put(uint8_t *at, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++) {
        at[i] = (uint8_t)(value >> (8 * i));
    }
    return at + size;
}

static uint64_t element_size(const plain_mesh *mesh, size_t array) {
    return array == DYNMESH_INDICES ? mesh->layout[16] : get(mesh->layout + 2 * array, 2);
}

static uint64_t element_count(const plain_mesh *mesh, size_t array) {
    return get(mesh->counts + (array == DYNMESH_INDICES ? 4 : 0), 4);
}

static uint64_t array_size(const plain_mesh *mesh, size_t array) {
    return element_size(mesh, array) * element_count(mesh, array);
}

static uint64_t submeshes_size(const plain_mesh *mesh) {
    return SUBMESH_SIZE * get(mesh->counts + 8, 4);
}

static uint8_t *put_floats(uint8_t *at, const float *xyz) {
    for (size_t i = 0; i < 3; i++) {
        uint32_t bits;
        memcpy(&bits, &xyz[i], sizeof bits);
        at = put(at, 4, bits);
    }
    return at;
}

static void put_layout(uint8_t *at, const dynmesh_layout *layout) {
    for (size_t i = 0; i < DYNMESH_MAX_STREAMS; i++) {
        at = put(at, 2, layout->strides[i]);
    }
    const dynmesh_position *p = &layout->position;
    at = put(put(at, 1, layout->index_format), 1, layout->primitive);
    at = put(put(put(put(at, 1, p->type), 1, p->components), 1, p->stream), 2, p->offset);
    memcpy(at, p->first_bit, 3);
    memcpy(at + 3, p->bit_count, 3);
    at = put_floats(put_floats(at + 6, p->scale), p->bias);
    for (size_t i = 0; i < DYNMESH_MAX_ATTRIBUTES; i++) {
        const dynmesh_attribute *a = &layout->attributes[i];
        at = put(put(put(at, 1, a->semantic), 1, a->type), 1, a->components);
        at = put(put(at, 1, a->stream), 2, a->offset);
    }
}

void plain_from_snapshot(const dynmesh_snapshot *snapshot, plain_mesh *mesh) {
    put_layout(mesh->layout, &snapshot->layout);
    put(mesh->counts, 4, snapshot->vertex_count);
    put(mesh->counts + 4, 4, snapshot->index_count);
    put(mesh->counts + 8, 4, snapshot->submesh_count);
    uint8_t *at = mesh->submeshes;
    for (size_t i = 0; i < snapshot->submesh_count; i++) {
        const dynmesh_submesh *s = &snapshot->submeshes[i];
        at = put(put(put(at, 4, s->first), 4, s->count), 4, s->tag);
    }
    for (size_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        const void *elements = a == DYNMESH_INDICES ? snapshot->indices : snapshot->vertices[a];
        if (array_size(mesh, a) > 0) {
            memcpy(mesh->arrays[a], elements, array_size(mesh, a));
        }
    }
}

bool plain_equal(const plain_mesh *a, const plain_mesh *b) {
    bool equal = memcmp(a->layout, b->layout, sizeof a->layout) == 0 &&
                 memcmp(a->counts, b->counts, sizeof a->counts) == 0 &&
                 memcmp(a->submeshes, b->submeshes, submeshes_size(a)) == 0;
    for (size_t i = 0; equal && i < DYNMESH_MAX_ARRAYS; i++) {
        equal = memcmp(a->arrays[i], b->arrays[i], array_size(a, i)) == 0;
    }
    return equal;
}

static uint64_t sum_pieces(const uint8_t *bytes, size_t size) {
    uint64_t sum = 0;
    for (size_t at = 0; at < size; at += PIECE_SIZE) {
        sum += XXH64(bytes + at, size - at < PIECE_SIZE ? size - at : PIECE_SIZE, at / PIECE_SIZE);
    }
    return sum;
}

uint64_t plain_digest(const plain_mesh *mesh) {
    uint64_t digest = XXH64(mesh->layout, sizeof mesh->layout, 0);
    digest = XXH64(mesh->counts, sizeof mesh->counts, digest);
    for (size_t at = 0; at < submeshes_size(mesh); at += SUBMESH_SIZE) {
        digest = XXH64(mesh->submeshes + at, SUBMESH_SIZE, digest);
    }
    uint8_t sums[8 * DYNMESH_MAX_ARRAYS];
    for (size_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        put(sums + 8 * a, 8, sum_pieces(mesh->arrays[a], array_size(mesh, a)));
    }
    return XXH64(sums, sizeof sums, digest);
}

typedef struct cursor {
    const uint8_t *at;
    size_t left;
} cursor;

static bool take(cursor *c, uint8_t *to, uint64_t size) {
    if (size > c->left) {
        return false;
    }
    memcpy(to, c->at, size);
    c->at += size;
    c->left -= size;
    return true;
}

static bool take_varint(cursor *c, uint64_t *value) {
    *value = 0;
    uint8_t byte;
    for (unsigned i = 0; i < 5 && take(c, &byte, 1); i++) {
        *value |= (uint64_t)(byte & 127U) << (7 * i);
        if (byte < 128) {
            return *value <= UINT32_MAX;
        }
    }
    return false;
}

// Runs that leave out an added element are let through as zeros, for the library to refuse.
static bool take_runs(cursor *c, plain_mesh *mesh, size_t array) {
    uint64_t size = element_size(mesh, array);
    uint64_t count;
    uint64_t gap;
    for (uint64_t end = 0; take_varint(c, &count); end += gap + count) {
        if (count == 0) {
            return true;
        }
        if (!take_varint(c, &gap) || end + gap + count > element_count(mesh, array) ||
            !take(c, mesh->arrays[array] + (end + gap) * size, count * size)) {
            return false;
        }
    }
    return false;
}

static bool take_array(cursor *c, plain_mesh *mesh, size_t array, uint64_t old_size, bool full) {
    uint64_t size = array_size(mesh, array);
    if (size > PLAIN_MAX_SIZE) {
        return false;
    }
    if (full) {
        return take(c, mesh->arrays[array], size);
    }
    if (size > old_size) {
        memset(mesh->arrays[array] + old_size, 0, size - old_size);
    }
    return element_size(mesh, array) == 0 || take_runs(c, mesh, array);
}

size_t plain_apply(plain_mesh *mesh, const uint8_t *patch, size_t size) {
    if (size < PLAIN_HEADER_SIZE) {
        return 0;
    }
    uint64_t old_sizes[DYNMESH_MAX_ARRAYS];
    for (size_t a = 0; a < DYNMESH_MAX_ARRAYS; a++) {
        old_sizes[a] = array_size(mesh, a);
    }
    uint64_t old_submeshes_size = submeshes_size(mesh);
    memcpy(mesh->counts, patch + AT_COUNTS, sizeof mesh->counts);
    cursor c = {patch + PLAIN_HEADER_SIZE, size - PLAIN_HEADER_SIZE};
    bool full = patch[AT_FLAGS] & FULL;
    bool good = submeshes_size(mesh) <= PLAIN_MAX_SIZE &&
                (!full || take(&c, mesh->layout, sizeof mesh->layout)) &&
                (patch[AT_FLAGS] & HAS_SUBMESHES ? take(&c, mesh->submeshes, submeshes_size(mesh))
                                                 : submeshes_size(mesh) == old_submeshes_size);
    for (size_t a = 0; good && a < DYNMESH_MAX_ARRAYS; a++) {
        good = take_array(&c, mesh, a, old_sizes[a], full);
    }
    return good ? size - c.left : 0;
}

static void seal_header(plain_mesh *mesh, uint8_t *patch, size_t size, unsigned fields) {
    bool full = patch[AT_FLAGS] & FULL;
    if (fields & SEAL_BASE) {
        put(patch + AT_BASE, 8, full ? 0 : plain_digest(mesh));
    }
    size_t end = plain_apply(mesh, patch, size);
    if (end && (fields & SEAL_RESULT)) {
        put(patch + AT_RESULT, 8, plain_digest(mesh));
    }
    if (fields & SEAL_SIZE) {
        put(patch + AT_SIZE, 8, end ? end : size);
    }
    uint64_t checked = get(patch + AT_SIZE, 8);
    uint64_t elements =
        PLAIN_HEADER_SIZE + PLAIN_LAYOUT_SIZE + SUBMESH_SIZE * get(patch + AT_COUNTS + 8, 4);
    checked = full && elements < checked ? elements : checked;
    if (checked >= AT_BASE && checked <= size) {
        put(patch + AT_CHECKSUM, 8, XXH64(patch + AT_BASE, checked - AT_BASE, 0));
    }
}

void plain_seal(plain_mesh *mesh, uint8_t *patch, size_t size, unsigned fields) {
    if (size >= PLAIN_HEADER_SIZE) {
        seal_header(mesh, patch, size, fields);
    }
    if (size >= AT_CHECKSUM) {
        put(patch + AT_PREAMBLE_SUM, 8, XXH64(patch, AT_PREAMBLE_SUM, 0));
    }
}
