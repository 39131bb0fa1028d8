// Finding places for triangles, so that each submesh stays one range.
//
// A submesh grows into the spare places after it. When there are none, a small submesh moves to the
// end of the mesh, with room to grow by half. A large one would make that one call slow, so the
// submeshes after it step along instead: each moves its first few triangles to its end.
#include "topology.h"

#include "../base/sort.h"

#ifdef DYNMESH_TINY_BLOCKS
enum { DM_SMALL_SUBMESH = 4, DM_MOST_STEPS = 2, DM_STEP = 2 };
#else
enum { DM_SMALL_SUBMESH = 1024, DM_MOST_STEPS = 16, DM_STEP = 32 };
#endif

static const uint32_t spare_place[3] = {0, 0, 0};

static bool check_submeshes(dynmesh_topology *topology, const dynmesh_submesh *submeshes,
                            uint32_t count) {
    uint32_t limit = 3 * topology->surface->triangle_count;
    dynmesh_error cause;
    for (uint32_t i = 0; i < count; i++) {
        const dynmesh_submesh *submesh = &submeshes[i];
        bool outside = submesh->first > limit || submesh->count > limit - submesh->first;
        if (outside || submesh->first % 3 || submesh->count % 3) {
            (void)DM_FAIL_AT(&cause, DYNMESH_BAD_SUBMESH, DYNMESH_NONE, i,
                             "submesh %u, with %u indices from %u, %s", i, submesh->count,
                             submesh->first,
                             outside ? "reaches outside the mesh" : "splits a triangle");
            return dynmesh__topology_fail(topology, &cause);
        }
    }
    return true;
}

// The last span that starts at or before a triangle, plus 1; or 0.
static uint32_t spans_up_to(const dm_submesh_map *map, uint32_t triangle) {
    uint32_t low = 0;
    for (uint32_t high = map->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (map->spans[middle].first <= triangle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool dynmesh__map_submeshes(dynmesh_topology *topology) {
    dm_submesh_map *map = &topology->submeshes;
    uint32_t count;
    const dynmesh_submesh *submeshes = dynmesh_edit_read_submeshes(topology->view.edit, &count);
    topology->has_submeshes = count > 0;
    if (!check_submeshes(topology, submeshes, count)) {
        return false;
    }
    if (!dynmesh__reserve_submesh_map(&topology->allocator, map, submeshes, count)) {
        return dynmesh__topology_out_of_memory(topology);
    }
    dynmesh__fill_submesh_map(map, submeshes, count, NULL);
    uint32_t overlapping = dynmesh__find_overlap(map, submeshes, count);
    if (overlapping == DYNMESH_NONE) {
        return true;
    }
    dynmesh_error cause;
    (void)DM_FAIL_AT(
        &cause, DYNMESH_BAD_SUBMESH, DYNMESH_NONE, overlapping,
        "submesh %u overlaps an earlier one, and topology needs each triangle to be in one",
        overlapping);
    return dynmesh__topology_fail(topology, &cause);
}

static void store_span(dynmesh_topology *topology, const dm_submesh_span *span) {
    dynmesh_edit *edit = topology->view.edit;
    const dynmesh_submesh *submeshes = dynmesh_edit_read_submeshes(edit, NULL);
    topology->failed = !submeshes || dynmesh_edit_set_submesh(
                                         edit, span->submesh,
                                         &(dynmesh_submesh){.first = 3 * span->first,
                                                            .count = 3 * (span->end - span->first),
                                                            .tag = submeshes[span->submesh].tag});
}

static void drop_span(dm_submesh_map *map, uint32_t at) {
    map->count--;
    memmove(&map->spans[at], &map->spans[at + 1], (map->count - at) * sizeof *map->spans);
}

// `to` is a spare place.
static void move_triangle(dynmesh_topology *topology, uint32_t from, uint32_t to) {
    uint32_t vertices[3];
    memcpy(vertices, dm_surface_triangle(topology->surface, from), sizeof vertices);
    dynmesh__write_triangle(topology, from, spare_place, false);
    dynmesh__write_triangle(topology, to, vertices, false);
    dm_note_event(topology, DYNMESH_TRIANGLE_MOVED, from, to);
}

static bool append_places(dynmesh_topology *topology, uint64_t count) {
    dynmesh_surface *surface = topology->surface;
    uint32_t first = surface->triangle_count;
    if (!dynmesh__topology_room(topology, surface->vertex_count, first + count)) {
        return false;
    }
    dynmesh__set_triangle_count(surface, first + (uint32_t)count);
    return true;
}

// ---- Making room -------------------------------------------------------------------------------

static bool is_spare(const dynmesh_surface *surface, uint32_t triangle) {
    const uint32_t *vertices = dm_surface_triangle(surface, triangle);
    return !(vertices[0] | vertices[1] | vertices[2]);
}

// Where the places after a span end. The last span has as many as it likes.
static uint32_t limit_after(const dm_submesh_map *map, uint32_t at) {
    return at + 1 < map->count ? map->spans[at + 1].first : UINT32_MAX;
}

// Makes spare all that lies in [first, end), where no submesh is. A triangle there, which is in no
// submesh, goes to the end of the mesh.
static bool clear_places(dynmesh_topology *topology, uint32_t first, uint32_t end) {
    const dynmesh_surface *surface = topology->surface;
    uint32_t known = dm_min(end, surface->triangle_count);
    if (end > known && !append_places(topology, end - known)) {
        return false;
    }
    for (uint32_t triangle = first; triangle < known; triangle++) {
        if (!is_spare(surface, triangle)) {
            if (!append_places(topology, 1)) {
                return false;
            }
            move_triangle(topology, triangle, surface->triangle_count - 1);
        }
    }
    return true;
}

// How many spans must step along to leave `count` places after this one.
static uint32_t steps_needed(const dm_submesh_map *map, uint32_t at, uint32_t count) {
    uint32_t steps = 0;
    for (; steps <= DM_MOST_STEPS && limit_after(map, at) - map->spans[at].end < count;
         steps++, at++) {
        count -= limit_after(map, at) - map->spans[at].end;
    }
    return steps;
}

static bool step_along(dynmesh_topology *topology, uint32_t at, uint32_t count) {
    dm_submesh_span *span = &topology->submeshes.spans[at];
    uint32_t room = dm_min(limit_after(&topology->submeshes, at) - span->end, count);
    if (room < count) {
        dm_submesh_span *next = span + 1;
        uint32_t step = count - room;
        if (!step_along(topology, at + 1, step)) {
            return false;
        }
        uint32_t moving = dm_min(step, next->end - next->first);
        for (uint32_t i = 0; i < moving; i++) {
            move_triangle(topology, next->first + i, next->end + step - moving + i);
        }
        next->first += step;
        next->end += step;
        store_span(topology, next);
    }
    return clear_places(topology, span->end, span->end + count);
}

// Gives the span a place at the end of the mesh, and of the map. It is not in the map yet.
static bool move_to_end(dynmesh_topology *topology, dm_submesh_span span, uint32_t more) {
    dm_submesh_map *map = &topology->submeshes;
    uint32_t first = topology->surface->triangle_count;
    uint32_t count = span.end - span.first;
    dm_submesh_span *spans = dynmesh__grow(&topology->allocator, map->spans, sizeof *spans,
                                           map->count + 1, &map->capacity);
    if (!spans) {
        return dynmesh__topology_out_of_memory(topology);
    }
    map->spans = spans;
    if (!append_places(topology, (uint64_t)count + more + count / 2)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        move_triangle(topology, span.first + i, first + i);
    }
    spans[map->count++] = (dm_submesh_span){first, first + count, span.submesh};
    return true;
}

// Returns the submesh's span, with `count` spare places after it, or NULL.
static dm_submesh_span *make_room_in(dynmesh_topology *topology, uint32_t submesh, uint32_t count) {
    dm_submesh_map *map = &topology->submeshes;
    const dynmesh_submesh *range = &dynmesh_edit_read_submeshes(topology->view.edit, NULL)[submesh];
    dm_submesh_span span = {0, 0, submesh};
    if (range->count) {
        uint32_t at = spans_up_to(map, range->first / 3) - 1;
        span = map->spans[at];
        bool fits = limit_after(map, at) - span.end >= count;
        uint32_t wanted = fits ? count : count + DM_STEP;
        if (fits || (span.end - span.first > DM_SMALL_SUBMESH &&
                     steps_needed(map, at, wanted) <= DM_MOST_STEPS)) {
            return step_along(topology, at, wanted) ? &map->spans[at] : NULL;
        }
        drop_span(map, at);
    }
    return move_to_end(topology, span, count) ? &map->spans[map->count - 1] : NULL;
}

uint32_t dynmesh__add_places(dynmesh_topology *topology, uint32_t submesh, uint32_t count) {
    if (topology->failed) {
        return DYNMESH_NONE;
    }
    if (submesh == DYNMESH_NONE) {
        return append_places(topology, count) ? topology->surface->triangle_count - count
                                              : DYNMESH_NONE;
    }
    dm_submesh_span *span = make_room_in(topology, submesh, count);
    if (!span) {
        return DYNMESH_NONE;
    }
    span->end += count;
    store_span(topology, span);
    return span->end - count;
}

// ---- Removing ----------------------------------------------------------------------------------

static void remove_triangle(dynmesh_topology *topology, uint32_t triangle) {
    dynmesh_surface *surface = topology->surface;
    dm_submesh_map *map = &topology->submeshes;
    uint32_t at = spans_up_to(map, triangle);
    dm_submesh_span *span = at && triangle < map->spans[at - 1].end ? &map->spans[at - 1] : NULL;
    uint32_t vertices[3];
    memcpy(vertices, dm_surface_triangle(surface, triangle), sizeof vertices);
    dynmesh__write_triangle(topology, triangle, spare_place, true);
    dm_note_event(topology, DYNMESH_TRIANGLE_REMOVED, triangle, DYNMESH_NONE);
    for (uint32_t c = 0; c < 3 && !dm_is_collapsed(vertices); c++) {
        dynmesh__free_if_unused(topology, vertices[c]);
    }
    uint32_t last = span                      ? --span->end
                    : topology->has_submeshes ? triangle
                                              : surface->triangle_count - 1;
    if (last != triangle) {
        move_triangle(topology, last, triangle);
    }
    if (span) {
        store_span(topology, span);
        if (span->first == span->end) {
            drop_span(map, at - 1);
        }
    } else if (!topology->has_submeshes) {
        dynmesh__set_triangle_count(surface, last);
    }
}

// From the highest down, so that none that is still to go is moved.
void dynmesh__remove_listed(dynmesh_topology *topology) {
    uint32_t *triangles = topology->numbers.items;
    size_t count = topology->numbers.count;
    dynmesh__sort_numbers(triangles, count);
    for (size_t i = count; i-- > 0 && !topology->failed;) {
        if (i + 1 == count || triangles[i] != triangles[i + 1]) {
            remove_triangle(topology, triangles[i]);
        }
    }
}
