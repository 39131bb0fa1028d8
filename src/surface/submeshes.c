// A map is made by merging the stretches of submeshes that are already in order, two at a time. So
// submeshes that are nearly in order take only a few passes.
#include "submeshes.h"

#include "../base/bits.h"

// An edit's submeshes have not been checked yet, so they may split triangles or reach anywhere.
static dm_submesh_span span_of_submesh(const dynmesh_submesh *submeshes, uint32_t i) {
    uint64_t first = submeshes[i].first;
    return (dm_submesh_span){(uint32_t)((first + 2) / 3),
                             (uint32_t)((first + submeshes[i].count + 2) / 3), i};
}

static bool submeshes_are_in_order(const dynmesh_submesh *submeshes, uint32_t count) {
    for (uint32_t i = 0, end = 0; i < count; i++) {
        const dm_submesh_span span = span_of_submesh(submeshes, i);
        if (span.first < span.end) {
            if (span.first < end) {
                return false;
            }
            end = span.end;
        }
    }
    return true;
}

bool dynmesh__reserve_submesh_map(const dynmesh_allocator *allocator, dm_submesh_map *map,
                                  const dynmesh_submesh *submeshes, uint32_t count) {
    if (count == 0) {
        return true;
    }
    // Submeshes cut each other into fewer than twice as many spans, and a merge needs two copies.
    size_t needed = submeshes_are_in_order(submeshes, count) ? count : (size_t)4 * count;
    dm_submesh_span *spans =
        dynmesh__grow(allocator, map->spans, sizeof *spans, needed, &map->capacity);
    map->spans = spans ? spans : map->spans;
    return spans != NULL;
}

// Spans that are in order, and disjoint.
typedef struct dm_span_stretch {
    dm_submesh_span *next, *end;
} dm_span_stretch;

static dm_span_stretch stretch_of_spans(dm_submesh_span *first, const dm_submesh_span *limit) {
    dm_submesh_span *end = first;
    while (end < limit && (end == first || end[-1].end <= end->first)) {
        end++;
    }
    return (dm_span_stretch){first, end};
}

// Lays the spans of earlier submeshes over those of later ones. Returns the end
// of what it wrote.
static dm_submesh_span *overlay_spans(dm_span_stretch over, dm_span_stretch under,
                                      dm_submesh_span *out) {
    uint32_t covered = 0;
    while (under.next < under.end) {
        dm_submesh_span shown = *under.next;
        shown.first = dm_max(shown.first, covered);
        if (shown.first >= shown.end) {
            under.next++;
            continue;
        }
        if (over.next < over.end && over.next->first <= shown.first) {
            shown = *over.next++;
        } else if (over.next < over.end) {
            shown.end = dm_min(shown.end, over.next->first);
        }
        *out++ = shown;
        covered = shown.end;
    }
    while (over.next < over.end) {
        *out++ = *over.next++;
    }
    return out;
}

// Halves the number of stretches. Returns false if there is only one.
static bool merge_span_stretches(dm_submesh_map *map) {
    const dm_submesh_span *limit = map->spans + map->count;
    dm_span_stretch over = stretch_of_spans(map->spans, limit);
    if (over.end == limit) {
        return false;
    }
    dm_submesh_span *merged = map->spans + map->capacity / 2;
    dm_submesh_span *out = merged;
    while (over.next < limit) {
        const dm_span_stretch under = stretch_of_spans(over.end, limit);
        out = overlay_spans(over, under, out);
        over = stretch_of_spans(under.end, limit);
    }
    map->count = (uint32_t)(out - merged);
    memcpy(map->spans, merged, map->count * sizeof *merged);
    return true;
}

void dynmesh__fill_submesh_map(dm_submesh_map *map, const dynmesh_submesh *submeshes,
                               uint32_t count, const dynmesh_snapshot *owner) {
    map->mesh_id = owner ? owner->mesh_id : 0;
    map->submeshes_version = owner ? owner->submeshes_version : 0;
    map->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const dm_submesh_span span = span_of_submesh(submeshes, i);
        map->spans[map->count] = span;
        map->count += span.first < span.end;
    }
    while (map->count > 1 && merge_span_stretches(map)) {
    }
}

// The last span that starts at or before a triangle, or else the first. The map has some.
static const dm_submesh_span *span_before(const dm_submesh_map *map, uint32_t triangle) {
    const dm_submesh_span *span = map->spans;
    for (uint32_t left = map->count; left > 1; left -= left / 2) {
        span += span[left / 2].first <= triangle ? left / 2 : 0;
    }
    return span;
}

uint32_t dynmesh__find_submesh(const dm_submesh_map *map, uint32_t triangle) {
    const dm_submesh_span *span = map->count ? span_before(map, triangle) : NULL;
    return span && span->first <= triangle && triangle < span->end ? span->submesh : DYNMESH_NONE;
}

uint32_t dynmesh__find_overlap(const dm_submesh_map *map, const dynmesh_submesh *submeshes,
                               uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const dm_submesh_span whole = span_of_submesh(submeshes, i);
        const dm_submesh_span *span =
            whole.first < whole.end ? span_before(map, whole.first) : &whole;
        if (span->submesh != i || span->end != whole.end) {
            return i;
        }
    }
    return DYNMESH_NONE;
}
