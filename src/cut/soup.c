#include "soup.h"

dynmesh_status dynmesh__check_soup(const dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                   dynmesh_error *error) {
    if (!cutter || !source) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", cutter ? "source" : "cutter");
    }
    return dynmesh__need_triangles(&source->layout, "a cutter needs", error);
}

// Its corners are still vertices.
static dm_soup_face *list_drawn_faces(dm_soup *soup) {
    const dynmesh_snapshot *source = soup->source;
    uint32_t count = dm_triangle_count(source);
    // For each triangle, the end of the longest submesh that starts there.
    uint32_t *ends = dm_soup_list(soup->cutter, DM_SOUP_WORK, sizeof *ends, (size_t)count + 1, 0);
    dm_soup_face *faces = dm_soup_list(soup->cutter, DM_SOUP_FACES, sizeof *faces, count, 0);
    if (!ends || !faces) {
        return NULL;
    }
    for (uint32_t i = 0; i < source->submesh_count; i++) {
        uint32_t first = source->submeshes[i].first / 3;
        ends[first] = dm_max(ends[first], first + source->submeshes[i].count / 3);
    }
    uint32_t end = source->submesh_count ? 0 : count;
    for (uint32_t triangle = 0; triangle < count; triangle++) {
        dm_soup_face *face = &faces[soup->face_count];
        end = dm_max(end, ends[triangle]);
        face->triangle = triangle;
        dm_triangle_at(source->indices, source->layout.index_format, triangle, face->places);
        soup->face_count += triangle < end && !dm_is_collapsed(face->places);
    }
    return faces;
}

typedef struct dm_place_table {
    uint32_t *slots; // places, and at least as many that are DYNMESH_NONE
    size_t mask;
    float *positions;
    uint32_t count;
} dm_place_table;

static uint32_t find_or_add_place(dm_place_table *table, const float *xyz) {
    uint32_t bits[3];
    uint64_t hash = 0;
    memcpy(bits, xyz, sizeof bits);
    for (int axis = 0; axis < 3; axis++) {
        bits[axis] = bits[axis] == 0x80000000U ? 0 : bits[axis]; // -0 is 0
        hash = (hash ^ bits[axis]) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    size_t slot = (size_t)((hash * 0x9E3779B97F4A7C15U) >> 32) & table->mask;
    for (; table->slots[slot] != DYNMESH_NONE; slot = (slot + 1) & table->mask) {
        uint32_t other[3];
        memcpy(other, table->positions + (size_t)table->slots[slot] * 3, sizeof other);
        if (memcmp(other, bits, sizeof bits) == 0) {
            return table->slots[slot];
        }
    }
    memcpy(table->positions + (size_t)table->count * 3, bits, sizeof bits);
    table->slots[slot] = table->count;
    return table->count++;
}

bool dynmesh__read_soup(dynmesh_cutter *cutter, const dynmesh_snapshot *source, dm_soup *soup) {
    *soup = (dm_soup){.cutter = cutter, .source = source};
    dm_soup_face *faces = list_drawn_faces(soup);
    uint32_t count = source->vertex_count;
    dm_place_table table = {.mask = 1};
    while (table.mask / 2 + 1 < count) {
        table.mask = table.mask * 2 + 1;
    }
    table.slots = dm_soup_list(cutter, DM_SOUP_WORK, sizeof(uint32_t), table.mask + 1, 0xFF);
    table.positions = dm_soup_list(cutter, DM_SOUP_POSITIONS, sizeof(float[3]), count, 0);
    uint32_t *places = dm_soup_list(cutter, DM_SOUP_PLACES, sizeof *places, count, 0xFF);
    if (!faces || !table.slots || !table.positions || !places) {
        return false;
    }
    const void *stream = source->vertices[source->layout.position.stream];
    for (uint32_t face = 0; face < soup->face_count; face++) {
        for (int c = 0; c < 3; c++) {
            uint32_t vertex = faces[face].places[c];
            if (places[vertex] == DYNMESH_NONE) {
                float xyz[3];
                dynmesh_decode_positions(&source->layout, stream, vertex, 1, xyz);
                places[vertex] = find_or_add_place(&table, xyz);
            }
            faces[face].places[c] = places[vertex];
        }
    }
    soup->faces = faces;
    soup->positions = table.positions;
    soup->place_count = table.count;
    return true;
}

// Groups the edges by their lower place. Each is its higher place times two, plus one if it runs
// upwards. `ends` starts as zeros, and becomes the end of each group.
static void group_soup_edges(const dm_soup *soup, uint32_t *ends, uint32_t *edges) {
    for (uint32_t face = 0; face < soup->face_count; face++) {
        const uint32_t *places = soup->faces[face].places;
        for (int c = 0; c < 3; c++) {
            ends[dm_min(places[c], places[(c + 1) % 3]) + 1]++;
        }
    }
    for (uint32_t place = 0; place < soup->place_count; place++) {
        ends[place + 1] += ends[place];
    }
    for (uint32_t face = 0; face < soup->face_count; face++) {
        for (int c = 0; c < 3; c++) {
            uint32_t from = soup->faces[face].places[c];
            uint32_t to = soup->faces[face].places[(c + 1) % 3];
            edges[ends[dm_min(from, to)]++] = dm_max(from, to) * 2 + (from < to);
        }
    }
}

const bool *dynmesh__find_soup_rim(const dm_soup *soup) {
    dynmesh_cutter *cutter = soup->cutter;
    size_t count = soup->place_count;
    uint32_t *ends = dm_soup_list(cutter, DM_SOUP_WORK, sizeof *ends, count + 1, 0);
    uint32_t *edges = dm_soup_list(cutter, DM_SOUP_EDGES, sizeof(uint32_t[3]), soup->face_count, 0);
    int32_t *balance = dm_soup_list(cutter, DM_SOUP_PLACES, sizeof *balance, count, 0);
    bool *rim = dm_soup_list(cutter, DM_SOUP_RIM, sizeof *rim, count, 0);
    if (!ends || !edges || !balance || !rim) {
        return NULL;
    }
    group_soup_edges(soup, ends, edges);
    for (uint32_t place = 0, first = 0; place < count; first = ends[place++]) {
        for (uint32_t i = first; i < ends[place]; i++) {
            balance[edges[i] / 2] += edges[i] % 2 ? 1 : -1;
        }
        balance[place] = 0; // an edge of no length runs neither way
        for (uint32_t i = first; i < ends[place]; i++) {
            rim[place] |= balance[edges[i] / 2] != 0;
            balance[edges[i] / 2] = 0;
        }
    }
    return rim;
}
