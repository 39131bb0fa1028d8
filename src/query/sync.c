// A sync, from top to bottom: count what differs, allocate, remove, move, insert, refit, repair.
#include "tree.h"

typedef struct dm_syncing {
    dynmesh_picker *picker;
    const dynmesh_snapshot *mesh;
    uint32_t common;            // triangles that both versions have
    uint32_t inserted, removed; // a rewired triangle is both
    bool too_many;              // to be worth changing one by one
    dm_insertions insertions;
    dm_heirs heirs;
    uint32_t inherited; // of the inserted, those that took over a lane
    uint32_t moved;
    dm_motion motion;
    bool changed;
    dm_box region;
} dm_syncing;

typedef void dm_triangle_step(dm_syncing *sync, uint32_t triangle);

// The common triangles whose indices may differ, then those from `common` to `end`.
static void for_each_suspect(dm_syncing *sync, uint32_t end, dm_triangle_step *step) {
    uint32_t triangle = 0;
    DM_EACH_COMMITTED(change, sync->mesh, sync->picker->version, DYNMESH_INDICES,
                      sync->too_many ? 0 : sync->common) {
        for (triangle = change.rows.first; triangle < dm_range_end(change.rows) && !sync->too_many;
             triangle++) {
            step(sync, triangle);
        }
    }
    // A mesh that has dropped its indices has no changes to report, but all its corners are new.
    for (; !sync->mesh->layout.index_format && sync->picker->indexed && triangle < sync->common;
         triangle++) {
        step(sync, triangle);
    }
    for (triangle = sync->common; triangle < end && !sync->too_many; triangle++) {
        step(sync, triangle);
    }
}

// Whether the tree has a triangle of this number that the new version has not.
static bool is_outdated(const dm_syncing *sync, uint32_t triangle) {
    const dm_bvh *index = &sync->picker->index;
    uint32_t place = triangle < index->triangle_count ? index->places[triangle] : DYNMESH_NONE;
    if (place == DYNMESH_NONE) {
        return false;
    }
    const dm_leaf *leaf = dm_leaf_at(index, (place & ~DM_DOOMED) / 4);
    bool outdated = triangle >= sync->common;
    for (uint32_t c = 0; c < 3 && !outdated; c++) {
        outdated = leaf->corners[c][place % 4] != dm_corner_vertex(sync->mesh, 3 * triangle + c);
    }
    return outdated;
}

// The other way round. Right until the first triangle is removed.
static bool is_arriving(const dm_syncing *sync, uint32_t triangle) {
    return triangle < dm_triangle_count(sync->mesh) &&
           (triangle >= sync->common || sync->picker->index.places[triangle] == DYNMESH_NONE ||
            is_outdated(sync, triangle)) &&
           !dm_is_spare_triangle(sync->mesh, triangle);
}

static int64_t cost_of(int64_t inserted, int64_t removed) {
    return inserted * DM_INSERT_COST + removed * DM_REMOVE_COST;
}

static bool is_build_cheaper(const dm_syncing *sync, int64_t inserted, int64_t removed) {
    return (inserted > DM_FEW_TRIANGLES || removed > DM_FEW_TRIANGLES) &&
           cost_of(inserted, removed) > dm_triangle_count(sync->mesh);
}

static void count_change(dm_syncing *sync, uint32_t triangle) {
    sync->inserted += is_arriving(sync, triangle);
    sync->removed += is_outdated(sync, triangle);
    sync->too_many = is_build_cheaper(sync, sync->inserted, sync->removed);
}

static void widen_region(dm_syncing *sync, dm_box box) {
    sync->region = dm_box_join(sync->region, box);
    sync->changed = true;
}

static void include_root(dm_syncing *sync) {
    const dm_bvh *index = &sync->picker->index;
    if (index->leaves.live) {
        widen_region(sync, dm_node_box(dm_node_at(index, index->root)));
    }
}

static bool build_afresh(dm_syncing *sync) {
    dynmesh_picker *picker = sync->picker;
    dm_bvh fresh;
    if (!dynmesh__build_index(&picker->allocator, sync->mesh, &fresh)) {
        return false;
    }
    include_root(sync);
    dynmesh__free_index(&picker->allocator, &picker->index);
    picker->index = fresh;
    include_root(sync);
    picker->repair_credit = 0;
    picker->counters.builds++;
    return true;
}

// ---- Removing ----------------------------------------------------------------------------------

static void doom_if_outdated(dm_syncing *sync, uint32_t triangle) {
    dm_bvh *index = &sync->picker->index;
    if (is_outdated(sync, triangle)) {
        index->places[triangle] |= DM_DOOMED;
        if (sync->heirs.count) {
            dynmesh__offer_lane(&sync->heirs, index, triangle);
        }
    }
}

static bool is_doomed(const dm_bvh *index, uint32_t triangle) {
    return index->places[triangle] & DM_DOOMED && index->places[triangle] != DYNMESH_NONE;
}

static inline bool corner_is_doomed(const void *index, uint32_t vertex, uint32_t corner) {
    (void)vertex;
    return ((const dm_bvh *)index)->places[corner / 3] & DM_DOOMED;
}

static void unlink_if_doomed(dm_syncing *sync, uint32_t triangle) {
    dm_bvh *index = &sync->picker->index;
    if (!is_doomed(index, triangle)) {
        return;
    }
    uint32_t place = index->places[triangle] & ~DM_DOOMED;
    const dm_leaf *leaf = dm_leaf_at(index, place / 4);
    widen_region(sync, dm_lane_box(index, leaf, place % 4));
    for (uint32_t c = 0; c < 3; c++) {
        if (index->lists.next[3 * triangle + c] != DM_UNLINKED) {
            (void)dm_unlink_corners(&index->lists, leaf->corners[c][place % 4], corner_is_doomed,
                                    index);
        }
    }
}

static void claim_if_arriving(dm_syncing *sync, uint32_t triangle) {
    if (is_arriving(sync, triangle)) {
        sync->inherited +=
            dynmesh__claim_lane(&sync->heirs, &sync->picker->index, sync->mesh, triangle);
    }
}

static void remove_if_doomed(dm_syncing *sync, uint32_t triangle) {
    dm_bvh *index = &sync->picker->index;
    if (is_doomed(index, triangle)) {
        dynmesh__remove_triangle(index, index->places[triangle] & ~DM_DOOMED);
        index->places[triangle] = DYNMESH_NONE;
    }
}

// Afterwards, each triangle of the new version that is not in the tree has no place.
static void remove_outdated(dm_syncing *sync) {
    dynmesh_picker *picker = sync->picker;
    dm_bvh *index = &picker->index;
    uint32_t after = dm_triangle_count(sync->mesh);
    for (uint32_t triangle = sync->common; triangle < after; triangle++) {
        index->places[triangle] = DYNMESH_NONE;
    }
    picker->counters.triangles_removed += sync->removed;
    if (!sync->removed) {
        return;
    }
    if (sync->inserted) {
        sync->heirs = dynmesh__begin_heirs(&picker->allocator, sync->removed);
    }
    for_each_suspect(sync, index->triangle_count, doom_if_outdated);
    for_each_suspect(sync, index->triangle_count, unlink_if_doomed);
    if (sync->heirs.count) {
        for_each_suspect(sync, after, claim_if_arriving);
    }
    for_each_suspect(sync, index->triangle_count, remove_if_doomed);
    dynmesh__hand_over_lanes(&sync->heirs, index, sync->mesh);
    picker->counters.triangles_added += sync->inherited;
    sync->inserted -= sync->inherited;
    sync->removed -= sync->inherited;
}

// ---- Moving ------------------------------------------------------------------------------------

// `piece` lies in one word of a bit set.
static void move_piece(dm_syncing *sync, dynmesh_range piece, const float *to) {
    dm_bvh *index = &sync->picker->index;
    const uint32_t *first_corners = index->lists.first + piece.first;
    float *position = index->positions + (size_t)piece.first * 3;
    dm_motion motion = sync->motion;
    uint64_t movers = 0;
    uint32_t moved = 0;
    for (uint32_t i = 0; i < piece.count; i++, position += 3, to += 3) {
        const dm_f4 was = dm_f4_load3(position);
        const dm_f4 is = dm_f4_load3(to);
        if ((dm_f4_at_most(was, is) & dm_f4_at_most(is, was)) == 15) {
            continue;
        }
        memcpy(position, to, 3 * sizeof *to);
        moved++;
        if (first_corners[i] < DM_LIST_END) {
            motion.from = dm_box_join(motion.from, (dm_box){was, was});
            motion.count++;
            movers |= (uint64_t)1 << i;
        }
    }
    dm_bitset_add_word(&index->movers, piece.first / 64, movers << piece.first % 64);
    sync->motion = motion;
    sync->moved += moved;
}

// Judges by a sample whether the new positions tear so many leaves apart that a build is cheaper.
static bool looks_scattered(const dm_syncing *sync) {
    enum { SAMPLES = 64, TOO_MANY = 4 };
    const dm_bvh *index = &sync->picker->index;
    const dynmesh_snapshot *mesh = sync->mesh;
    uint32_t torn = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        // Steps of the golden ratio fall in with no pattern in the mesh.
        uint32_t place = index->places[(uint64_t)(i * 0x9E3779B9U) * sync->common >> 32];
        if (place & DM_DOOMED) {
            continue;
        }
        const dm_leaf *leaf = dm_leaf_at(index, place / 4);
        dm_box box = dm_box_empty();
        for (uint32_t lane = 0; lane < 4; lane++) {
            float at[4] = {0};
            dynmesh_decode_positions(&mesh->layout, mesh->vertices[mesh->layout.position.stream],
                                     leaf->corners[0][lane], 1, at);
            box = dm_box_add(box, at);
        }
        uint32_t slot = index->leaf_slots[place / 4];
        dm_box before = dm_slot_box(dm_node_at(index, slot / 4), slot % 4);
        torn += dm_box_area(box) > 64 * dm_box_area(before);
    }
    return torn >= TOO_MANY;
}

// Returns whether it gave up and built afresh, rather than pay for a refit and then a build.
static bool move_vertices(dm_syncing *sync) {
    const dynmesh_snapshot *mesh = sync->mesh;
    dm_bvh *index = &sync->picker->index;
    uint32_t stream = mesh->layout.position.stream;
    uint32_t common = dm_min(index->vertex_count, mesh->vertex_count);
    const dm_view view = dynmesh__view_of_snapshot(mesh);
    float decoded[64 * 3];
    uint32_t sample_after = sync->common / 48 + 2048; // movers, so that the sample is cheap
    DM_EACH_COMMITTED(change, mesh, sync->picker->version, stream, common) {
        for (dynmesh_range piece = {0, 0}; dm_next_piece(change.rows, &piece);) {
            move_piece(sync, piece, dynmesh__view_positions(&view, piece, decoded));
            if (sync->motion.count > sample_after) {
                sample_after = UINT32_MAX;
                if (looks_scattered(sync) && build_afresh(sync)) {
                    return true;
                }
            }
        }
    }
    if (common < mesh->vertex_count) {
        uint32_t added = mesh->vertex_count - common;
        dynmesh_decode_positions(&mesh->layout, mesh->vertices[stream], common, added,
                                 index->positions + (size_t)common * 3);
        dm_empty_lists(&index->lists, common, mesh->vertex_count);
    }
    index->vertex_count = mesh->vertex_count;
    return false;
}

// ---- Inserting ---------------------------------------------------------------------------------

static void insert_if_absent(dm_syncing *sync, uint32_t triangle) {
    dm_bvh *index = &sync->picker->index;
    if (index->places[triangle] == DYNMESH_NONE && !dm_is_spare_triangle(sync->mesh, triangle)) {
        dm_link_corners(index, sync->mesh, triangle);
        dynmesh__insert_next(&sync->insertions, triangle);
        widen_region(sync, dm_triangle_box(index, sync->mesh, triangle));
        sync->picker->counters.triangles_added++;
    }
}

// ---- The whole ---------------------------------------------------------------------------------

// Whether moving vertices has stirred the triangles so much that a build is quicker than repairs.
static bool is_stirred(const dm_syncing *sync, const dm_strays *strays) {
    const dm_bvh *index = &sync->picker->index;
    uint32_t moved = sync->motion.corners / 3;
    int64_t flung = (int64_t)strays->flung * 4;
    if (flung > 1024 && is_build_cheaper(sync, sync->inserted + flung, flung)) {
        return true;
    }
    return moved > 1024 && moved > index->triangle_count / 2 &&
           dm_is_worn(index->wear[index->root],
                      dm_box_area(dm_node_box(dm_node_at(index, index->root))), 2);
}

// How many more pieces may be rearranged for the triangles that came and went. A few long triangles
// can do much harm, so the allowance is generous, as far as the sync stays cheaper than a build.
static int64_t repair_allowance(const dm_syncing *sync) {
    int64_t generous = ((int64_t)sync->inserted + sync->removed) * 64;
    int64_t spare = sync->picker->index.triangle_count - cost_of(sync->inserted, sync->removed);
    int64_t affordable = spare > 0 ? spare / 4 : 0;
    return (int64_t)sync->removed * 2 + (generous < affordable ? generous : affordable);
}

static bool update_index(dm_syncing *sync) {
    dynmesh_picker *picker = sync->picker;
    dm_bvh *index = &picker->index;
    uint32_t before = index->triangle_count;
    uint32_t after = dm_triangle_count(sync->mesh);
    sync->common = dm_min(before, after);
    for_each_suspect(sync, dm_max(before, after), count_change);
    if (sync->too_many) {
        return build_afresh(sync);
    }
    if (!dynmesh__reserve_vertices(&picker->allocator, index, sync->mesh->vertex_count) ||
        !dynmesh__reserve_movers(&picker->allocator, index) ||
        !dynmesh__reserve_triangles(&picker->allocator, index, after) ||
        !dynmesh__reserve_tree(&picker->allocator, index, sync->inserted, sync->inserted)) {
        return false;
    }
    remove_outdated(sync);
    bool built = move_vertices(sync);
    picker->counters.vertices_moved += sync->moved;
    if (built) {
        return true;
    }
    dynmesh__link_heirs(&sync->heirs, index, sync->mesh);
    dm_strays strays = {.allocator = &picker->allocator};
    if (sync->motion.count) {
        widen_region(sync, dynmesh__refit_movers(index, &sync->motion, &strays));
    } else {
        dynmesh__refit(index);
    }
    index->triangle_count = after;

    // If there is no memory for this build, the refitted tree is still right.
    if (!is_stirred(sync, &strays) || !build_afresh(sync)) {
        dynmesh__rehome(picker, sync->mesh, &strays, sync->inserted);
        if (sync->inserted) {
            sync->insertions =
                (dm_insertions){.picker = picker, .mesh = sync->mesh, .pending = sync->inserted};
            for_each_suspect(sync, after, insert_if_absent);
            dynmesh__refit(index);
        }
        picker->repair_credit += (int64_t)sync->moved + repair_allowance(sync) + 8;
        dynmesh__repair(picker, sync->mesh);
    }
    dm_free(&picker->allocator, strays.leaves, strays.capacity * sizeof *strays.leaves);
    return true;
}

static bool sync_picker(dm_syncing *sync) {
    dynmesh_picker *picker = sync->picker;
    const dynmesh_snapshot *mesh = sync->mesh;
    bool mapped = dm_maps_submeshes_of(&picker->submeshes, mesh);
    if (!mapped && !dynmesh__reserve_submesh_map(&picker->allocator, &picker->submeshes,
                                                 mesh->submeshes, mesh->submesh_count)) {
        return false;
    }
    bool synced = picker->mesh_id == mesh->mesh_id ? update_index(sync) : build_afresh(sync);
    dm_free(&picker->allocator, sync->heirs.entries, sync->heirs.count * sizeof(dm_heir));
    if (!synced) {
        return false;
    }
    dynmesh__follow_reserve(&picker->allocator, &picker->index, mesh);
    if (!mapped) {
        dynmesh__fill_submesh_map(&picker->submeshes, mesh->submeshes, mesh->submesh_count, mesh);
    }
    picker->mesh_id = mesh->mesh_id;
    picker->version = mesh->version;
    picker->indexed = mesh->layout.index_format != DYNMESH_INDEX_NONE;
    return true;
}

dynmesh_status dynmesh_picker_sync(dynmesh_picker *picker, const dynmesh_snapshot *snapshot,
                                   dynmesh_sync_result *sync, dynmesh_error *error) {
    if (sync) {
        *sync = (dynmesh_sync_result){.changed = false};
    }
    if (!picker || !snapshot) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", picker ? "snapshot" : "picker");
    }
    if (snapshot->layout.primitive != DYNMESH_TRIANGLES) {
        return DM_FAIL(error, DYNMESH_BAD_LAYOUT, "a picker needs triangles, and the mesh has %s",
                       snapshot->layout.primitive == DYNMESH_LINES ? "lines" : "points");
    }
    dm_syncing syncing = {.picker = picker,
                          .mesh = snapshot,
                          .motion = {.from = dm_box_empty()},
                          .region = dm_box_empty()};
    bool current = picker->mesh_id == snapshot->mesh_id && picker->version == snapshot->version;
    if (!current && !sync_picker(&syncing)) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory to index %u triangles",
                       dm_triangle_count(snapshot));
    }
    if (sync && syncing.changed) {
        const dm_piece region = dm_piece_of(syncing.region, 0);
        sync->changed = true;
        memcpy(sync->region.min, region.min, sizeof region.min);
        memcpy(sync->region.max, region.max, sizeof region.max);
    }
    return dm_succeed(error);
}
