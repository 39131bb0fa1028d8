// A patcher, and the digests that it keeps.
//
// The hashes that it holds are always those of one committed version. The digest of anything else
// (an older version, an open edit) is worked out from them and the pieces that differ, and stored
// nowhere, so no failure leaves anything to undo.
#ifndef DYNMESH_PATCH_PATCHER_H
#define DYNMESH_PATCH_PATCHER_H

#include "../base/memory.h"
#include "format.h"

#define DM_DIGEST_PIECE 1024U

// What a digest is of, wherever it lies: in a snapshot, an edit or a full patch.
typedef struct dm_content {
    unsigned char layout[DM_PATCH_LAYOUT];
    uint32_t strides[DYNMESH_MAX_ARRAYS]; // 0 for arrays that the layout does not have
    uint32_t counts[DYNMESH_MAX_ARRAYS];  // likewise
    const unsigned char *arrays[DYNMESH_MAX_ARRAYS];
    uint32_t vertex_count, index_count, submesh_count;
    const dynmesh_submesh *submeshes;
    const unsigned char *packed_submeshes; // as in a patch; used instead if not NULL
    // Of a snapshot that has these submeshes and this layout. `mesh_id` is 0 if none is known.
    uint64_t mesh_id, submeshes_version;
} dm_content;

typedef struct dm_hashes {
    uint64_t *pieces;
    size_t capacity;
    size_t size; // of the array, in bytes
    uint64_t sum;
} dm_hashes;

// The hash of a layout, the counts and the submeshes, which most edits leave as it is.
typedef struct dm_digest_head {
    uint64_t mesh_id, submeshes_version;
    uint32_t vertex_count, index_count;
    uint32_t index_size; // the one part of a mesh's layout that can change
    uint64_t hash;
} dm_digest_head;

struct dynmesh_patcher {
    dynmesh_allocator allocator;
    size_t max_mesh_size;
    bool skip_older;
    uint64_t mesh_id; // that the hashes are of; 0 for none
    uint64_t version;
    uint64_t digest;
    dm_digest_head head;
    dm_hashes hashes[DYNMESH_MAX_ARRAYS];
    unsigned char *buffer; // the patch that it wrote last
    size_t buffer_capacity;
    size_t last_size;
    // The caller may abort a patch that was begun, so it counts as applied only once the mesh is
    // seen to hold its result.
    dm_header begun, applied;
};

// Sets all but the arrays and the submeshes.
void dynmesh__shape_content(const dynmesh_layout *layout, uint32_t vertex_count,
                            uint32_t index_count, uint32_t submesh_count, dm_content *content);
void dynmesh__snapshot_content(const dynmesh_snapshot *snapshot, dm_content *content);

static inline uint64_t dm_content_size(const dm_content *content) {
    uint64_t size = (uint64_t)content->submesh_count * DM_PATCH_SUBMESH;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        size += (uint64_t)content->counts[array] * content->strides[array];
    }
    return size;
}

// Where two contents may differ: what an edit has touched, or a snapshot has since a version.
typedef struct dm_suspects {
    const dynmesh_edit *edit;
    const dynmesh_snapshot *snapshot;
    uint64_t since;
} dm_suspects;

// Brings the patcher's hashes and digest to a snapshot.
dynmesh_status dynmesh__follow_digest(dynmesh_patcher *patcher, const dynmesh_snapshot *snapshot,
                                      dynmesh_error *error);

// The digest of content that has the patcher's layout and, but for the suspects and its counts, the
// patcher's elements.
uint64_t dynmesh__digest_nearby(const dynmesh_patcher *patcher, const dm_content *content,
                                const dm_suspects *suspects);
uint64_t dynmesh__digest_afresh(const dm_content *content);

#endif
