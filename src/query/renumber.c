// Triangles that were only renumbered, or whose vertices were. Such a triangle has the positions of
// one that is leaving, so it takes over that one's lane, and the tree does not change.
#include "tree.h"

// A search gives up after this many entries, and the triangle is then inserted as any other.
#define DM_HEIR_PROBES 4U

static uint32_t first_probe(const dm_heirs *heirs, const float corners[9]) {
    uint32_t bits[9];
    memcpy(bits, corners, sizeof bits);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < 9; i++) {
        hash = (hash ^ bits[i] ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    }
    return (uint32_t)((hash >> 32) * (heirs->count - DM_HEIR_PROBES) >> 32);
}

static void read_old_corners(const dm_bvh *index, uint32_t triangle, float corners[9]) {
    uint32_t place = index->places[triangle] & ~DM_DOOMED;
    for (size_t c = 0; c < 3; c++) {
        uint32_t vertex = dm_leaf_at(index, place / 4)->corners[c][place % 4];
        memcpy(corners + 3 * c, dm_position_at(index, vertex), 3 * sizeof *corners);
    }
}

dm_heirs dynmesh__begin_heirs(const dynmesh_allocator *allocator, uint32_t leaving) {
    uint64_t count = (uint64_t)leaving * 3 + DM_HEIR_PROBES;
    uint64_t size = count * sizeof(dm_heir);
    dm_heir *entries = size <= INT32_MAX ? dm_allocate(allocator, (size_t)size) : NULL;
    if (!entries) {
        return (dm_heirs){NULL, 0};
    }
    memset(entries, 0xFF, (size_t)size);
    return (dm_heirs){entries, (uint32_t)count};
}

void dynmesh__offer_lane(dm_heirs *heirs, const dm_bvh *index, uint32_t leaver) {
    float corners[9];
    read_old_corners(index, leaver, corners);
    dm_heir *entries = heirs->entries + first_probe(heirs, corners);
    for (uint32_t i = 0; i < DM_HEIR_PROBES; i++) {
        if (entries[i].leaver == DYNMESH_NONE) {
            entries[i].leaver = leaver;
            return;
        }
    }
}

bool dynmesh__claim_lane(dm_heirs *heirs, dm_bvh *index, const dynmesh_snapshot *mesh,
                         uint32_t triangle) {
    union {
        float at[9];
        uint32_t bits[9];
    } now, old;
    for (uint32_t c = 0; c < 3; c++) {
        dynmesh_decode_positions(&mesh->layout, mesh->vertices[mesh->layout.position.stream],
                                 dm_corner_vertex(mesh, 3 * triangle + c), 1,
                                 now.at + (size_t)3 * c);
    }
    dm_heir *entries = heirs->entries + first_probe(heirs, now.at);
    for (uint32_t i = 0; i < DM_HEIR_PROBES && entries[i].leaver != DYNMESH_NONE; i++) {
        read_old_corners(index, entries[i].leaver, old.at);
        if (entries[i].triangle == DYNMESH_NONE && !memcmp(now.bits, old.bits, sizeof now.bits)) {
            entries[i].triangle = triangle;
            index->places[entries[i].leaver] &= ~DM_DOOMED;
            return true;
        }
    }
    return false;
}

void dynmesh__hand_over_lanes(dm_heirs *heirs, dm_bvh *index, const dynmesh_snapshot *mesh) {
    // One heir's number may be another's leaver, so every place is read before any is written.
    for (uint32_t i = 0; i < heirs->count; i++) {
        dm_heir *heir = &heirs->entries[i];
        if (heir->triangle != DYNMESH_NONE) {
            heir->place = index->places[heir->leaver];
            index->places[heir->leaver] = DYNMESH_NONE;
        }
    }
    for (uint32_t i = 0; i < heirs->count; i++) {
        const dm_heir *heir = &heirs->entries[i];
        if (heir->triangle != DYNMESH_NONE) {
            dynmesh__replace_lane(index, heir->place, mesh, heir->triangle);
        }
    }
}

void dynmesh__link_heirs(const dm_heirs *heirs, dm_bvh *index, const dynmesh_snapshot *mesh) {
    for (uint32_t i = 0; i < heirs->count; i++) {
        if (heirs->entries[i].triangle != DYNMESH_NONE) {
            dm_link_corners(index, mesh, heirs->entries[i].triangle);
        }
    }
}
