// The cache behind dynmesh_normals: a copy of the last edit's positions, triangles and normals.
//
// 1. The copy differs from version `version` of mesh `mesh_id` at most in the suspect vertices and
//    triangles. So it does not matter whether that edit was committed: the next call compares the
//    suspects, and all that changed since, with what it is given.
// 2. A sum takes the border's triangles and then its own in rising order, in loops that whole and
//    local passes share. That is why they agree to the bit.
// 3. When a weld gains or loses a vertex, all of its vertices are recomputed, and given a new lead.
#ifndef DYNMESH_NORMALS_CACHE_H
#define DYNMESH_NORMALS_CACHE_H

#include "../../include/dynmesh/normals.h"
#include "../base/error.h"
#include "../base/memory.h"
#include "picks.h"

// A position as bits, so that it is checked and compared whatever the compiler's flags. Never -0.
typedef struct dm_place {
    uint32_t bits[3];
} dm_place;

typedef struct dm_shaded_vertex {
    dm_place place;
    uint32_t lead; // the vertex whose sum it shares: itself, unless it is welded
} dm_shaded_vertex;

// The vertices at one place form a ring, and one of them stands for it in a hash table.
typedef struct dm_weld_ring {
    uint32_t next;
    uint32_t previous;
} dm_weld_ring;

typedef struct dm_weld_bucket {
    // A byte of hash for each vertex, or 0 for none. The top 16 bits count the entries that found
    // this bucket full and went on to the next.
    uint64_t tags;
    uint32_t vertices[6];
} dm_weld_bucket;

// The corners that use one vertex. Collapsed triangles, which repeat an index, are only counted:
// they add nothing to a normal, and a mesh may park any number of them on one vertex.
typedef struct dm_corner_list {
    uint32_t first;
    uint32_t collapsed;
} dm_corner_list;

typedef struct dm_normals_block {
    void *memory;
    size_t size;
    uint32_t capacity;
} dm_normals_block;

struct dynmesh_normals {
    dynmesh_allocator allocator;
    dynmesh_normals_counters counters;
    bool weld;
    bool placed; // the rings and the table describe `vertices`
    bool linked; // the corner lists describe `corners`

    uint64_t mesh_id; // 0 if the copy follows no mesh
    uint64_t version;
    dynmesh_index_format index_format;
    uint32_t vertex_count;
    uint32_t triangle_count;

    dm_normals_block vertex_block;
    double (*sums)[3]; // junk, but for the leads of stale vertices during a call
    dm_shaded_vertex *vertices;
    uint32_t (*encoded)[3]; // each normal as the mesh stores it, without a fourth component
    dm_corner_list *lists;
    dm_picks suspect_vertices;
    dm_picks moved_vertices; // by this call
    dm_picks led_vertices;   // given a lead by this call; or, unwelded, holding a border's sum
    dm_picks stale_vertices; // to be recomputed

    dm_normals_block triangle_block;
    uint32_t *corners;     // three vertices per triangle
    uint32_t *next_corner; // in the same vertex's list
    dm_picks suspect_triangles;
    dm_picks stale_triangles; // those that changed, and then all that a stale vertex needs

    dm_normals_block weld_block; // absent until there is welding or a border
    dm_weld_ring *rings;
    dm_weld_bucket *buckets;
    uint32_t bucket_mask;

    dm_place *border; // three per triangle
    size_t border_capacity;
    size_t border_count; // of places
};

// One call's view of its edit.
typedef struct dm_normals_pass {
    dynmesh_edit *edit;
    const dynmesh_layout *layout;
    const dynmesh_attribute *attribute;
    const void *positions;
    const void *indices;
    const unsigned char *normals; // at the attribute of vertex 0, before any is written
    uint32_t vertex_count;
    uint32_t triangle_count;
    dynmesh_border border;
    dynmesh_error *error;
} dm_normals_pass;

// Up to 64 vertices from `first`. The arrays are filled only for those that moved or were added.
typedef struct dm_vertex_moves {
    uint32_t first;
    uint64_t moved;
    dm_place places[64];
    uint64_t hashes[64];
    uint64_t old_hashes[64];
} dm_vertex_moves;

static inline uint32_t dm_coordinate_at(const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return bits == 0x80000000U ? 0 : bits;
}

static inline dm_place dm_place_at(const float *xyz) {
    return (dm_place){
        {dm_coordinate_at(xyz), dm_coordinate_at(xyz + 1), dm_coordinate_at(xyz + 2)}};
}

static inline bool dm_same_place(const dm_place *a, const dm_place *b) {
    return !((a->bits[0] ^ b->bits[0]) | (a->bits[1] ^ b->bits[1]) | (a->bits[2] ^ b->bits[2]));
}

static inline bool dm_is_finite_point(const float *xyz) {
    return dm_is_finite(xyz) && dm_is_finite(xyz + 1) && dm_is_finite(xyz + 2);
}

static inline bool dm_is_collapsed(const uint32_t corners[3]) {
    return corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0];
}

static inline uint64_t dm_place_hash(const dm_place *place) {
    uint64_t hash = (place->bits[0] | (uint64_t)place->bits[1] << 32) * 0x9E3779B97F4A7C15U;
    return (hash ^ hash >> 32 ^ (uint64_t)place->bits[2] << 8) * 0xD6E8FEB86659FD93U;
}

static inline dm_weld_bucket *dm_weld_bucket_at(const dynmesh_normals *cache, uint64_t hash,
                                                uint32_t steps) {
    return &cache->buckets[((uint32_t)(hash >> 35) + steps) & cache->bucket_mask];
}

// room.c. A block that grows loses its contents, so a whole pass must follow.
bool dynmesh__normals_fit(const dynmesh_normals *cache, const dm_normals_pass *pass);
bool dynmesh__normals_make_room(dynmesh_normals *cache, const dm_normals_pass *pass);

// follow.c. Both bring the copy up to the edit, and pick the stale vertices and triangles.
dynmesh_status dynmesh__normals_follow_all(dynmesh_normals *cache, const dm_normals_pass *pass);
dynmesh_status dynmesh__normals_follow(dynmesh_normals *cache, const dm_normals_pass *pass);

// welds.c
void dynmesh__welds_build(dynmesh_normals *cache, uint32_t vertex_count);
// Starts fetching the buckets that a move will need.
void dynmesh__welds_plan(const dynmesh_normals *cache, dm_vertex_moves *moves);
void dynmesh__welds_move(dynmesh_normals *cache, const dm_vertex_moves *moves);
void dynmesh__welds_remove(dynmesh_normals *cache, uint32_t vertex);
// Some vertex at this place, or DYNMESH_NONE.
uint32_t dynmesh__welds_find(const dynmesh_normals *cache, const dm_place *place);

// shade.c
bool dynmesh__normals_can_store(const dynmesh_attribute *attribute);
bool dynmesh__normals_overlap_positions(const dm_normals_pass *pass);
// Recomputes the stale vertices, then writes the stale and suspect ones that differ.
bool dynmesh__normals_shade(dynmesh_normals *cache, const dm_normals_pass *pass);

#endif
