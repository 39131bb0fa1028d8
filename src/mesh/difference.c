// The box around what differs between two versions.
#include "layout.h"

#include <string.h>

#define DM_COMPARED_AT_ONCE 64U

typedef struct dm_difference {
    const dynmesh_snapshot *older, *newer;
    dynmesh_bounds box;
    bool found;
} dm_difference;

static void include_point(dm_difference *difference, const float point[3]) {
    dynmesh_bounds *box = &difference->box;
    for (int axis = 0; axis < 3; axis++) {
        if (!difference->found || point[axis] < box->min[axis]) {
            box->min[axis] = point[axis];
        }
        if (!difference->found || point[axis] > box->max[axis]) {
            box->max[axis] = point[axis];
        }
    }
    difference->found = true;
}

static void decode_version(const dynmesh_snapshot *version, uint32_t first, uint32_t count,
                           float *xyz) {
    const void *vertices = version->vertices[version->layout.position.stream];
    dynmesh_decode_positions(&version->layout, vertices, first, count, xyz);
}

static void include_vertex(dm_difference *difference, const dynmesh_snapshot *version,
                           uint32_t vertex) {
    float point[3];
    decode_version(version, vertex, 1, point);
    include_point(difference, point);
}

static void include_whole_version(dm_difference *difference, const dynmesh_snapshot *version) {
    if (version->vertex_count) {
        include_point(difference, version->bounds.min);
        include_point(difference, version->bounds.max);
    }
}

static uint32_t lesser_count(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

// Both versions have these vertices.
static void include_moved(dm_difference *difference, uint32_t first, uint32_t end) {
    for (; first < end; first += DM_COMPARED_AT_ONCE) {
        uint32_t count = lesser_count(end - first, DM_COMPARED_AT_ONCE);
        float before[3 * DM_COMPARED_AT_ONCE];
        float after[3 * DM_COMPARED_AT_ONCE];
        decode_version(difference->older, first, count, before);
        decode_version(difference->newer, first, count, after);
        for (const float *a = before, *b = after; count > 0; count--, a += 3, b += 3) {
            if (a[0] != b[0] || a[1] != b[1] || a[2] != b[2]) {
                include_point(difference, a);
                include_point(difference, b);
            }
        }
    }
}

static void compare_versions_vertices(dm_difference *difference) {
    const dynmesh_snapshot *older = difference->older;
    const dynmesh_snapshot *newer = difference->newer;
    uint32_t shared = lesser_count(older->vertex_count, newer->vertex_count);
    uint32_t stream = newer->layout.position.stream;
    for (dynmesh_range r = {0, 0}; dynmesh_next_change(newer, stream, older->version, &r);) {
        include_moved(difference, r.first, lesser_count(r.first + r.count, shared));
    }
    const dynmesh_snapshot *longer = older->vertex_count > shared ? older : newer;
    for (uint32_t v = shared; v < longer->vertex_count && !newer->layout.index_format; v++) {
        include_vertex(difference, longer, v);
    }
}

// The indices of the primitive that starts at `place`. Those that a line or point lacks are zero.
static void read_primitive(const dynmesh_snapshot *version, uint32_t place, uint32_t corners[3]) {
    for (uint32_t i = 0; i < 3; i++) {
        corners[i] = i < dm_corners(&version->layout)
                         ? dm_load_index(version->indices, version->layout.index_format, place + i)
                         : 0;
    }
}

static void include_primitive(dm_difference *difference, const dynmesh_snapshot *version,
                              const uint32_t corners[3]) {
    uint32_t count = dm_corners(&version->layout);
    bool spare = count == 3 && corners[0] == corners[1] && corners[0] == corners[2];
    for (uint32_t i = 0; i < count && !spare; i++) {
        include_vertex(difference, version, corners[i]);
    }
}

static void compare_versions_primitives(dm_difference *difference) {
    const dynmesh_snapshot *older = difference->older;
    const dynmesh_snapshot *newer = difference->newer;
    uint32_t shared = lesser_count(older->index_count, newer->index_count);
    uint32_t size = dm_corners(&newer->layout);
    uint32_t before[3];
    uint32_t after[3];
    for (dynmesh_range r = {0, 0};
         dynmesh_next_change(newer, DYNMESH_INDICES, older->version, &r);) {
        uint32_t end = lesser_count(r.first + r.count, shared);
        for (uint32_t place = r.first - r.first % size; place < end; place += size) {
            read_primitive(older, place, before);
            read_primitive(newer, place, after);
            if (memcmp(before, after, sizeof before) != 0) {
                include_primitive(difference, older, before);
                include_primitive(difference, newer, after);
            }
        }
    }
    const dynmesh_snapshot *longer = older->index_count > shared ? older : newer;
    for (uint32_t place = shared; place < longer->index_count; place += size) {
        read_primitive(longer, place, after);
        include_primitive(difference, longer, after);
    }
}

bool dynmesh_changed_bounds(const dynmesh_snapshot *from, const dynmesh_snapshot *to,
                            dynmesh_bounds *bounds) {
    if (!from || !to || !bounds) {
        return false;
    }
    bool forward = from->version <= to->version;
    dm_difference difference = {.older = forward ? from : to, .newer = forward ? to : from};
    if (from->mesh_id != to->mesh_id || !from->layout.index_format != !to->layout.index_format) {
        include_whole_version(&difference, from);
        include_whole_version(&difference, to);
    } else {
        compare_versions_vertices(&difference);
        compare_versions_primitives(&difference);
    }
    *bounds = difference.box;
    return difference.found;
}
