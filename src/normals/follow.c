// Bringing the cache's copy up to an edit, and finding the normals that this makes stale.
#include "cache.h"

// ---- Reading the edit --------------------------------------------------------------------------

// Where a run's indices are, as 32-bit ones: in the edit, or in `buffer`.
static const uint32_t *follow_read_corners(const dm_normals_pass *pass, dynmesh_range run,
                                           uint32_t buffer[64 * 3]) {
    uint32_t first = run.first * 3;
    if (pass->layout->index_format == DYNMESH_INDEX_32) {
        return (const uint32_t *)pass->indices + first;
    }
    const uint16_t *narrow = pass->layout->index_format ? pass->indices : NULL;
    for (uint32_t i = 0; i < run.count * 3; i++) {
        buffer[i] = narrow ? narrow[first + i] : first + i;
    }
    return buffer;
}

static dynmesh_status follow_check_corners(const dm_normals_pass *pass, const uint32_t *corners,
                                           dynmesh_range run) {
    for (uint32_t i = 0; i < run.count * 3; i++) {
        if (corners[i] >= pass->vertex_count) {
            uint32_t at = run.first * 3 + i;
            return DM_FAIL_AT(pass->error, DYNMESH_BAD_INDEX, DYNMESH_INDICES, at,
                              "index %u outside %u vertices, at indices[%u] in triangle %u",
                              corners[i], pass->vertex_count, at, at / 3);
        }
    }
    return DYNMESH_OK;
}

// Finds which of a run's vertices are not as the first `known` of the copy have them.
static dynmesh_status follow_read_moves(const dynmesh_normals *cache, const dm_normals_pass *pass,
                                        dynmesh_range run, uint32_t known, dm_vertex_moves *moves) {
    float xyz[64][3];
    dynmesh_decode_positions(pass->layout, pass->positions, run.first, run.count, xyz[0]);
    uint64_t bits = 0;
    for (uint32_t i = 0; i < run.count; i++) {
        uint32_t vertex = run.first + i;
        const dm_place *old = vertex < known ? &cache->vertices[vertex].place : NULL;
        if (old && memcmp(old->bits, (const void *)xyz[i], sizeof *old) == 0) {
            continue;
        }
        if (!dm_is_finite_point(xyz[i])) {
            return DM_FAIL_AT(pass->error, DYNMESH_BAD_POSITION, pass->layout->position.stream,
                              vertex, "vertex %u has a position that is not finite", vertex);
        }
        dm_place place = dm_place_at(xyz[i]);
        moves->places[i] = place;
        bits |= (uint64_t)(!old || !dm_same_place(old, &place)) << i;
    }
    moves->first = run.first;
    moves->moved = bits;
    return DYNMESH_OK;
}

static void follow_copy_places(dynmesh_normals *cache, const dm_vertex_moves *moves) {
    for (uint64_t rest = moves->moved; rest; rest &= rest - 1) {
        uint32_t i = dm_lowest_bit(rest);
        cache->vertices[moves->first + i] = (dm_shaded_vertex){moves->places[i], moves->first + i};
    }
}

// ---- Corner lists ------------------------------------------------------------------------------

static inline void follow_link(dynmesh_normals *cache, uint32_t triangle) {
    bool collapsed = dm_is_collapsed(&cache->corners[(size_t)triangle * 3]);
    for (uint32_t corner = triangle * 3; corner < triangle * 3 + 3; corner++) {
        dm_corner_list *list = &cache->lists[cache->corners[corner]];
        if (collapsed) {
            list->collapsed++;
        } else {
            cache->next_corner[corner] = list->first;
            list->first = corner;
        }
    }
}

static void follow_empty_lists(dynmesh_normals *cache, uint32_t first, uint32_t end) {
    for (uint32_t vertex = first; vertex < end; vertex++) {
        cache->lists[vertex] = (dm_corner_list){DYNMESH_NONE, 0};
    }
}

// Only picks the triangle and its vertices, so that each list is walked once however many go.
static void follow_retire(dynmesh_normals *cache, uint32_t triangle) {
    const uint32_t *corners = &cache->corners[(size_t)triangle * 3];
    for (int k = 0; k < 3; k++) {
        if (dm_is_collapsed(corners)) {
            cache->lists[corners[k]].collapsed--;
        } else {
            dm_pick(&cache->stale_vertices, corners[k]);
        }
    }
    dm_pick(&cache->stale_triangles, triangle);
}

static void follow_unlink_retired(dynmesh_normals *cache, uint32_t vertex) {
    for (uint32_t *link = &cache->lists[vertex].first; *link != DYNMESH_NONE;) {
        if (dm_picked(&cache->stale_triangles, *link / 3)) {
            *link = cache->next_corner[*link];
        } else {
            link = &cache->next_corner[*link];
        }
    }
}

static inline void follow_walk(dynmesh_normals *cache, uint32_t vertex) {
    dm_picks triangles = cache->stale_triangles;
    const uint32_t *next = cache->next_corner;
    for (uint32_t at = cache->lists[vertex].first; at != DYNMESH_NONE; at = next[at]) {
        dm_pick(&triangles, at / 3);
    }
}

// ---- The whole mesh ----------------------------------------------------------------------------

static dynmesh_status follow_all_triangles(dynmesh_normals *cache, const dm_normals_pass *pass) {
    cache->linked = cache->linked && cache->triangle_count == pass->triangle_count &&
                    cache->vertex_count == pass->vertex_count;
    DM_EACH_RUN(run, &cache->stale_triangles, pass->triangle_count) {
        uint32_t buffer[64 * 3];
        const uint32_t *corners = follow_read_corners(pass, run, buffer);
        uint32_t *copy = &cache->corners[(size_t)run.first * 3];
        size_t size = run.count * sizeof(uint32_t[3]);
        if (!cache->linked || memcmp(copy, corners, size) != 0) {
            cache->linked = false;
            if (follow_check_corners(pass, corners, run)) {
                return DYNMESH_BAD_INDEX;
            }
            memcpy(copy, corners, size);
        }
    }
    // A whole pass needs no lists, and another always follows a rebuild's.
    if (!cache->linked && dynmesh_edit_base(pass->edit)) {
        follow_empty_lists(cache, 0, pass->vertex_count);
        for (uint32_t triangle = 0; triangle < pass->triangle_count; triangle++) {
            follow_link(cache, triangle);
        }
        cache->linked = true;
    }
    return DYNMESH_OK;
}

static dynmesh_status follow_all_vertices(dynmesh_normals *cache, const dm_normals_pass *pass) {
    bool needs_welds = cache->weld || pass->border.triangle_count;
    cache->placed = cache->placed && needs_welds && cache->vertex_count == pass->vertex_count;
    DM_EACH_RUN(run, &cache->stale_vertices, pass->vertex_count) {
        dm_vertex_moves moves;
        if (follow_read_moves(cache, pass, run, cache->placed ? pass->vertex_count : 0, &moves)) {
            return DYNMESH_BAD_POSITION;
        }
        if (moves.moved) {
            cache->placed = false;
            follow_copy_places(cache, &moves);
        }
    }
    if (needs_welds && !cache->placed) {
        dynmesh__welds_build(cache, pass->vertex_count);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh__normals_follow_all(dynmesh_normals *cache, const dm_normals_pass *pass) {
    dm_pick_between(&cache->stale_vertices, 0, pass->vertex_count);
    dm_pick_between(&cache->stale_triangles, 0, pass->triangle_count);
    cache->border_count = (size_t)pass->border.triangle_count * 3;
    for (size_t i = 0; i < cache->border_count; i++) {
        cache->border[i] = dm_place_at(pass->border.corners + i * 3);
    }
    dynmesh_status status = follow_all_vertices(cache, pass);
    return status ? status : follow_all_triangles(cache, pass);
}

// ---- Only the suspects -------------------------------------------------------------------------

static dynmesh_status follow_rewire(dynmesh_normals *cache, const dm_normals_pass *pass,
                                    dynmesh_range run) {
    uint32_t buffer[64 * 3];
    const uint32_t *corners = follow_read_corners(pass, run, buffer);
    if (follow_check_corners(pass, corners, run)) {
        return DYNMESH_BAD_INDEX;
    }
    DM_EACH_OF(triangle, run) {
        uint32_t *copy = &cache->corners[(size_t)triangle * 3];
        const uint32_t *now = &corners[(size_t)(triangle - run.first) * 3];
        if (triangle >= cache->triangle_count) {
            dm_pick(&cache->stale_triangles, triangle);
        } else if (memcmp(copy, now, sizeof(uint32_t[3])) != 0) {
            follow_retire(cache, triangle);
        }
        memcpy(copy, now, sizeof(uint32_t[3]));
    }
    return DYNMESH_OK;
}

static dynmesh_status follow_triangles(dynmesh_normals *cache, const dm_normals_pass *pass) {
    follow_empty_lists(cache, cache->vertex_count, pass->vertex_count);
    for (uint32_t gone = pass->triangle_count; gone < cache->triangle_count; gone++) {
        follow_retire(cache, gone);
    }
    DM_EACH_RUN(run, &cache->suspect_triangles, pass->triangle_count) {
        if (follow_rewire(cache, pass, run)) {
            return DYNMESH_BAD_INDEX;
        }
    }
    DM_EACH_RUN(run, &cache->stale_vertices, cache->vertex_count) {
        DM_EACH_OF(vertex, run) {
            follow_unlink_retired(cache, vertex);
        }
    }
    DM_EACH_RUN(run, &cache->stale_triangles, pass->triangle_count) {
        DM_EACH_OF(triangle, run) {
            follow_link(cache, triangle);
        }
    }
    for (uint32_t gone = pass->vertex_count; gone < cache->vertex_count; gone++) {
        if (cache->lists[gone].first != DYNMESH_NONE || cache->lists[gone].collapsed) {
            return follow_check_corners(pass, cache->corners,
                                        (dynmesh_range){0, pass->triangle_count});
        }
    }
    return DYNMESH_OK;
}

static void follow_move(dynmesh_normals *cache, dm_vertex_moves *moves) {
    if (cache->placed) {
        dynmesh__welds_plan(cache, moves);
    }
    for (uint64_t rest = moves->moved; rest; rest &= rest - 1) {
        follow_walk(cache, moves->first + dm_lowest_bit(rest));
    }
    if (cache->placed) {
        dynmesh__welds_move(cache, moves);
    } else {
        follow_copy_places(cache, moves);
    }
    dm_pick_bits(&cache->stale_vertices, moves->first / 64, moves->moved << (moves->first % 64));
    dm_pick_bits(&cache->moved_vertices, moves->first / 64, moves->moved << (moves->first % 64));
}

static dynmesh_status follow_vertices(dynmesh_normals *cache, const dm_normals_pass *pass) {
    for (uint32_t gone = pass->vertex_count; cache->placed && gone < cache->vertex_count; gone++) {
        dynmesh__welds_remove(cache, gone);
    }
    DM_EACH_RUN(run, &cache->suspect_vertices, pass->vertex_count) {
        dm_vertex_moves moves;
        if (follow_read_moves(cache, pass, run, cache->vertex_count, &moves)) {
            return DYNMESH_BAD_POSITION;
        }
        if (moves.moved) {
            follow_move(cache, &moves);
        }
    }
    return DYNMESH_OK;
}

static void follow_touch_border(dynmesh_normals *cache, const dm_place corners[3]) {
    for (int k = 0; k < 3; k++) {
        uint32_t first = dynmesh__welds_find(cache, &corners[k]);
        for (uint32_t vertex = first; vertex != DYNMESH_NONE;) {
            dm_pick(&cache->stale_vertices, vertex);
            vertex = cache->rings[vertex].next == first ? DYNMESH_NONE : cache->rings[vertex].next;
        }
    }
}

static void follow_border(dynmesh_normals *cache, const dynmesh_border *border) {
    size_t count = (size_t)border->triangle_count * 3;
    for (size_t at = 0; at < count; at += 3) {
        const float *xyz = border->corners + at * 3;
        const dm_place now[3] = {dm_place_at(xyz), dm_place_at(xyz + 3), dm_place_at(xyz + 6)};
        if (at < cache->border_count) {
            if (memcmp(&cache->border[at], now, sizeof now) == 0) {
                continue;
            }
            follow_touch_border(cache, &cache->border[at]);
        }
        follow_touch_border(cache, now);
        memcpy(&cache->border[at], now, sizeof now);
    }
    for (size_t gone = count; gone < cache->border_count; gone += 3) {
        follow_touch_border(cache, &cache->border[gone]);
    }
    cache->border_count = count;
}

static void follow_spread_to_corners(dynmesh_normals *cache, uint32_t triangle_count) {
    dm_picks stale = cache->stale_vertices;
    DM_EACH_RUN(run, &cache->stale_triangles, triangle_count) {
        DM_EACH_OF(triangle, run) {
            const uint32_t *corners = &cache->corners[(size_t)triangle * 3];
            bool counts = !dm_is_collapsed(corners);
            for (int k = 0; k < 3; k++) {
                if (counts && !dm_picked(&stale, corners[k])) {
                    dm_pick(&stale, corners[k]);
                }
            }
        }
    }
}

// Makes all of a stale vertex's weld stale, and that vertex its lead.
static void follow_spread_to_weld(dynmesh_normals *cache, uint32_t lead) {
    uint32_t vertex = lead;
    do {
        cache->vertices[vertex].lead = lead;
        dm_pick(&cache->stale_vertices, vertex);
        dm_pick(&cache->led_vertices, vertex);
        follow_walk(cache, vertex);
        vertex = cache->rings[vertex].next;
    } while (vertex != lead);
}

// Picks every triangle that a stale vertex sums.
static void follow_gather(dynmesh_normals *cache, uint32_t vertex_count) {
    DM_EACH_RUN(run, &cache->stale_vertices, vertex_count) {
        DM_EACH_OF(vertex, run) {
            if (cache->weld && cache->rings[vertex].next != vertex) {
                if (!dm_picked(&cache->led_vertices, vertex)) {
                    follow_spread_to_weld(cache, vertex);
                }
                continue;
            }
            cache->vertices[vertex].lead = vertex;
            if (!dm_picked(&cache->moved_vertices, vertex)) {
                follow_walk(cache, vertex);
            }
        }
    }
}

dynmesh_status dynmesh__normals_follow(dynmesh_normals *cache, const dm_normals_pass *pass) {
    dynmesh_status status = follow_triangles(cache, pass);
    status = status ? status : follow_vertices(cache, pass);
    if (!status) {
        follow_border(cache, &pass->border);
        follow_spread_to_corners(cache, pass->triangle_count);
        follow_gather(cache, pass->vertex_count);
    }
    return status;
}
