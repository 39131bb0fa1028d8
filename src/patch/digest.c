// A patcher's life, and keeping its digest up at the cost of what changed.
#include "patcher.h"
#include "xxh64.h"

#define DM_DEFAULT_MESH_SIZE ((size_t)1 << 30)

dynmesh_status dynmesh_patcher_create(const dynmesh_patcher_desc *desc, dynmesh_patcher **patcher,
                                      dynmesh_error *error) {
    if (!patcher) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "patcher is NULL");
    }
    *patcher = NULL;
    const dynmesh_patcher_desc defaults = {0};
    desc = desc ? desc : &defaults;
    dynmesh_allocator allocator;
    if (DM_CHECK_RESERVED(desc, "dynmesh_patcher_desc", error) ||
        dynmesh__choose_allocator(&desc->allocator, &allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    *patcher = dm_allocate(&allocator, sizeof **patcher);
    if (!*patcher) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a patcher");
    }
    **patcher = (dynmesh_patcher){.allocator = allocator,
                                  .max_mesh_size = desc->max_mesh_size ? desc->max_mesh_size
                                                                       : DM_DEFAULT_MESH_SIZE,
                                  .skip_older = desc->skip_older,
                                  .begun = {.sequence = DM_NO_SEQUENCE},
                                  .applied = {.sequence = DM_NO_SEQUENCE}};
    return dm_succeed(error);
}

void dynmesh_patcher_destroy(dynmesh_patcher *patcher) {
    if (!patcher) {
        return;
    }
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        const dm_hashes *hashes = &patcher->hashes[array];
        dm_free(&patcher->allocator, hashes->pieces, hashes->capacity * sizeof *hashes->pieces);
    }
    dm_free(&patcher->allocator, patcher->buffer, patcher->buffer_capacity);
    dm_free(&patcher->allocator, patcher, sizeof *patcher);
}

// ---- Content -----------------------------------------------------------------------------------

void dynmesh__shape_content(const dynmesh_layout *layout, uint32_t vertex_count,
                            uint32_t index_count, uint32_t submesh_count, dm_content *content) {
    *content = (dm_content){
        .vertex_count = vertex_count, .index_count = index_count, .submesh_count = submesh_count};
    dynmesh__put_layout(layout, content->layout);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        bool indices = array == DYNMESH_INDICES;
        content->strides[array] = dm_stride(layout, array);
        content->counts[array] = !content->strides[array] ? 0
                                 : indices                ? index_count
                                                          : vertex_count;
    }
}

void dynmesh__snapshot_content(const dynmesh_snapshot *snapshot, dm_content *content) {
    dynmesh__shape_content(&snapshot->layout, snapshot->vertex_count, snapshot->index_count,
                           snapshot->submesh_count, content);
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS; stream++) {
        content->arrays[stream] = snapshot->vertices[stream];
    }
    content->arrays[DYNMESH_INDICES] = snapshot->indices;
    content->submeshes = snapshot->submeshes;
    content->mesh_id = snapshot->mesh_id;
    content->submeshes_version = snapshot->submeshes_version;
}

static uint64_t hash_head(const dm_content *content) {
    unsigned char bytes[DM_PATCH_SUBMESH]; // as large as the three counts
    unsigned char *at = bytes;
    dm_put(&at, content->vertex_count, 4);
    dm_put(&at, content->index_count, 4);
    dm_put(&at, content->submesh_count, 4);
    uint64_t hash = dynmesh__xxh64(bytes, 12, dynmesh__xxh64(content->layout, DM_PATCH_LAYOUT, 0));
    for (size_t i = 0; i < content->submesh_count; i++) {
        const unsigned char *submesh = bytes;
        at = bytes;
        if (content->packed_submeshes) {
            submesh = content->packed_submeshes + i * DM_PATCH_SUBMESH;
        } else {
            dm_put_submesh(&at, &content->submeshes[i]);
        }
        hash = dynmesh__xxh64(submesh, DM_PATCH_SUBMESH, hash);
    }
    return hash;
}

static uint64_t head_of(const dynmesh_patcher *patcher, const dm_content *content) {
    const dm_digest_head *head = &patcher->head;
    bool known = content->mesh_id && content->mesh_id == head->mesh_id &&
                 content->submeshes_version == head->submeshes_version &&
                 content->vertex_count == head->vertex_count &&
                 content->index_count == head->index_count &&
                 content->strides[DYNMESH_INDICES] == head->index_size;
    return known ? head->hash : hash_head(content);
}

static uint64_t finish_digest(uint64_t head, const uint64_t sums[DYNMESH_MAX_ARRAYS]) {
    unsigned char bytes[8 * DYNMESH_MAX_ARRAYS];
    unsigned char *at = bytes;
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        dm_put(&at, sums[array], 8);
    }
    return dynmesh__xxh64(bytes, sizeof bytes, head);
}

// ---- Sums --------------------------------------------------------------------------------------

static size_t pieces_in(size_t size) {
    return (size + DM_DIGEST_PIECE - 1) / DM_DIGEST_PIECE;
}

// Takes the sum of one array from what it was to what it is.
typedef struct dm_resum {
    const dm_hashes *old;
    uint64_t *store; // receives the new pieces' hashes; may be NULL, or the old ones
    const unsigned char *bytes;
    size_t size;
    size_t done; // pieces before this have been seen to
    uint64_t sum;
} dm_resum;

static void resum_pieces(dm_resum *resum, size_t first, size_t end) {
    size_t old_count = pieces_in(resum->old->size);
    for (size_t n = first > resum->done ? first : resum->done; n < end; resum->done = ++n) {
        size_t rest = resum->size - n * DM_DIGEST_PIECE;
        uint64_t hash = dynmesh__xxh64(resum->bytes + n * DM_DIGEST_PIECE,
                                       rest < DM_DIGEST_PIECE ? rest : DM_DIGEST_PIECE, n);
        resum->sum += hash - (n < old_count ? resum->old->pieces[n] : 0);
        if (resum->store) {
            resum->store[n] = hash;
        }
    }
}

static bool next_suspect(const dm_suspects *suspects, uint32_t array, dynmesh_range *range) {
    return suspects->edit ? dynmesh_edit_next_change(suspects->edit, array, range)
                          : dynmesh_next_change(suspects->snapshot, array, suspects->since, range);
}

static uint64_t resum_array(const dm_hashes *old, const dm_content *content, uint32_t array,
                            const dm_suspects *suspects, uint64_t *store) {
    size_t stride = content->strides[array];
    dm_resum resum = {old, store,   content->arrays[array], content->counts[array] * stride,
                      0,   old->sum};
    size_t count = pieces_in(resum.size);
    for (size_t n = count; n < pieces_in(old->size); n++) {
        resum.sum -= old->pieces[n];
    }
    // Where the size has changed, so has everything from the piece in which the shorter ends.
    size_t shorter = resum.size < old->size ? resum.size : old->size;
    size_t tail = resum.size == old->size ? count : shorter / DM_DIGEST_PIECE;
    for (dynmesh_range r = {0, 0}; tail && next_suspect(suspects, array, &r);) {
        size_t end = pieces_in((r.first + r.count) * stride);
        resum_pieces(&resum, r.first * stride / DM_DIGEST_PIECE, end < tail ? end : tail);
    }
    resum_pieces(&resum, tail, count);
    return resum.sum;
}

uint64_t dynmesh__digest_nearby(const dynmesh_patcher *patcher, const dm_content *content,
                                const dm_suspects *suspects) {
    uint64_t sums[DYNMESH_MAX_ARRAYS];
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        sums[array] = resum_array(&patcher->hashes[array], content, array, suspects, NULL);
    }
    return finish_digest(head_of(patcher, content), sums);
}

uint64_t dynmesh__digest_afresh(const dm_content *content) {
    const dm_hashes none = {0};
    uint64_t sums[DYNMESH_MAX_ARRAYS];
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        sums[array] = resum_array(&none, content, array, &(dm_suspects){0}, NULL);
    }
    return finish_digest(hash_head(content), sums);
}

dynmesh_status dynmesh__follow_digest(dynmesh_patcher *patcher, const dynmesh_snapshot *snapshot,
                                      dynmesh_error *error) {
    bool same_mesh = patcher->mesh_id == snapshot->mesh_id;
    if (same_mesh && patcher->version == snapshot->version) {
        return DYNMESH_OK;
    }
    dm_content content;
    dynmesh__snapshot_content(snapshot, &content);
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        dm_hashes *hashes = &patcher->hashes[array];
        size_t count = pieces_in((size_t)content.counts[array] * content.strides[array]);
        if (count > hashes->capacity) {
            uint64_t *pieces = dynmesh__grow(&patcher->allocator, hashes->pieces, sizeof *pieces,
                                             count, &hashes->capacity);
            if (!pieces) {
                return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a mesh's digest");
            }
            hashes->pieces = pieces;
        }
    }
    const dm_suspects suspects = {NULL, snapshot,
                                  same_mesh ? patcher->version : DYNMESH_NO_VERSION};
    uint64_t sums[DYNMESH_MAX_ARRAYS];
    for (uint32_t array = 0; array < DYNMESH_MAX_ARRAYS; array++) {
        dm_hashes *hashes = &patcher->hashes[array];
        sums[array] = hashes->sum = resum_array(hashes, &content, array, &suspects, hashes->pieces);
        hashes->size = (size_t)content.counts[array] * content.strides[array];
    }
    patcher->mesh_id = snapshot->mesh_id;
    patcher->version = snapshot->version;
    patcher->head = (dm_digest_head){
        content.mesh_id,     content.submeshes_version,        content.vertex_count,
        content.index_count, content.strides[DYNMESH_INDICES], head_of(patcher, &content)};
    patcher->digest = finish_digest(patcher->head.hash, sums);
    return DYNMESH_OK;
}

dynmesh_status dynmesh_patch_digest(dynmesh_patcher *patcher, const dynmesh_snapshot *snapshot,
                                    uint64_t *digest, dynmesh_error *error) {
    if (!patcher || !snapshot || !digest) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !patcher ? "patcher" : (!snapshot ? "snapshot" : "digest"));
    }
    dynmesh_status status = dynmesh__follow_digest(patcher, snapshot, error);
    *digest = status ? 0 : patcher->digest;
    return status ? status : dm_succeed(error);
}
