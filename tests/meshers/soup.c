#include "soup.h"

dynmesh_layout rich_layout(dynmesh_index_format format) {
    return (dynmesh_layout){
        .strides = {sizeof(rich_vertex)},
        .index_format = format,
        .attributes = {{.semantic = DYNMESH_NORMAL, .offset = offsetof(rich_vertex, normal)},
                       {.semantic = DYNMESH_COLOR, .offset = offsetof(rich_vertex, weights)},
                       {.semantic = DYNMESH_TEXCOORD, .offset = offsetof(rich_vertex, uv)}}};
}

static const dynmesh_snapshot *mesh_either(dynmesh_layout layout, const dynmesh_volume_desc *volume,
                                           const dynmesh_heightfield_desc *heights) {
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
    dynmesh_error error;
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout = layout, .check_writes = true}, &mesh, NULL));
    assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    if ((volume ? dynmesh_mesh_volume(edit, volume, &error)
                : dynmesh_mesh_heightfield(edit, heights, &error)) ||
        dynmesh_edit_commit(edit, &error)) {
        FAIL("%s", error.message);
    }
    const dynmesh_snapshot *made = dynmesh_acquire(mesh);
    dynmesh_destroy(mesh);
    require(made->shaded_version == made->version);
    return made;
}

const dynmesh_snapshot *volume_in(dynmesh_layout layout, const dynmesh_volume_desc *desc) {
    return mesh_either(layout, desc, NULL);
}

const dynmesh_snapshot *volume_of(const dynmesh_volume_desc *desc) {
    return mesh_either(rich_layout(DYNMESH_INDEX_32), desc, NULL);
}

const dynmesh_snapshot *heightfield_of(const dynmesh_heightfield_desc *desc) {
    return mesh_either(rich_layout(DYNMESH_INDEX_32), NULL, desc);
}

uint32_t index_at(const dynmesh_snapshot *mesh, size_t place) {
    return mesh->layout.index_format == DYNMESH_INDEX_16 ? ((const uint16_t *)mesh->indices)[place]
                                                         : ((const uint32_t *)mesh->indices)[place];
}

void assert_same_mesh(const dynmesh_snapshot *expected, const dynmesh_snapshot *actual) {
    require(actual->vertex_count == expected->vertex_count);
    require(actual->index_count == expected->index_count);
    require(!actual->vertex_count ||
            memcmp(actual->vertices[0], expected->vertices[0],
                   (size_t)actual->vertex_count * actual->layout.strides[0]) == 0);
    for (size_t i = 0; i < actual->index_count; i++) {
        require(index_at(actual, i) == index_at(expected, i));
    }
    dynmesh_release(actual);
}

void levels_around(const uint8_t all[8], uint32_t chunk, uint8_t levels[27]) {
    for (uint32_t side = 0; side < 27; side++) {
        const uint32_t x = (chunk & 1) + side % 3 - 1;
        const uint32_t y = (chunk >> 1 & 1) + side / 3 % 3 - 1;
        const uint32_t z = (chunk >> 2) + side / 9 - 1;
        levels[side] = all[x < 2 && y < 2 && z < 2 ? x + 2 * y + 4 * z : chunk];
    }
}

void soup_add(soup *s, const dynmesh_snapshot *mesh, const dynmesh_cells *cells, uint32_t chunk) {
    soup_corner *grown = realloc(s->corners, (s->count + mesh->index_count + 1) * sizeof *grown);
    require(grown);
    s->corners = grown;
    for (size_t i = 0; i < mesh->index_count; i++) {
        soup_corner *corner = &s->corners[s->count++];
        corner->vertex = ((const rich_vertex *)mesh->vertices[0])[index_at(mesh, i)];
        for (uint32_t axis = 0; axis < 3; axis++) {
            const float width = (float)cells->counts[axis] * (cells->size > 0 ? cells->size : 1);
            require(!width || (mesh->bounds.min[axis] >= 0 && mesh->bounds.max[axis] <= width));
            corner->at[axis] =
                (double)corner->vertex.position[axis] + (chunk >> axis & 1) * (double)width;
        }
    }
    dynmesh_release(mesh);
}

// For each corner, the first one at the same place.
static size_t *join_corners(const soup *s) {
    const size_t room = 2 * s->count + 1;
    size_t *first = calloc(s->count + room, sizeof *first);
    require(first);
    size_t *table = first + s->count;
    for (size_t i = 0; i < s->count; i++) {
        const soup_corner *corner = &s->corners[i];
        rng hash = {0};
        for (size_t axis = 0; axis < 3; axis++) {
            uint64_t bits;
            memcpy(&bits, &corner->at[axis], sizeof bits);
            hash.state = random_bits(&hash) ^ bits;
        }
        size_t slot = random_below(&hash, (uint32_t)room);
        while (table[slot] && memcmp((const void *)s->corners[table[slot] - 1].at,
                                     (const void *)corner->at, sizeof corner->at) != 0) {
            slot = (slot + 1) % room;
        }
        table[slot] = table[slot] ? table[slot] : i + 1;
        first[i] = table[slot] - 1;
        const size_t from = offsetof(rich_vertex, normal);
        require(memcmp((const char *)&s->corners[first[i]].vertex + from,
                       (const char *)&corner->vertex + from,
                       offsetof(rich_vertex, uv) - from) == 0);
    }
    return first;
}

static void measure_triangle(const soup_corner *corners, verdict *v) {
    const double *a = corners[0].at;
    const double *b = corners[1].at;
    const double *c = corners[2].at;
    double n[3];
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t i = (axis + 1) % 3;
        const size_t j = (axis + 2) % 3;
        n[axis] = ((b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i])) / 2;
        v->volume += n[axis] * a[axis] / 3;
    }
    const double area = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
    require(area > 0);
    v->area += area;
    v->area_up += fmax(n[1], 0);
    v->area_down += fmax(-n[1], 0);
    v->upright += n[1] == 0;
}

static size_t corner_after(size_t corner) {
    return corner - corner % 3 + (corner + 1) % 3;
}

// The corner at which the edge from one vertex to another starts, or SIZE_MAX. `next` chains the
// corners of each vertex, and ends with 0.
static size_t find_edge(const size_t *first, const size_t *next, size_t from, size_t to) {
    size_t found = SIZE_MAX;
    size_t corner = from;
    do {
        if (first[corner_after(corner)] == to) {
            require(found == SIZE_MAX);
            found = corner;
        }
        corner = next[corner];
    } while (corner);
    return found;
}

static bool is_pinched(const size_t *first, const size_t *next, size_t vertex) {
    size_t left = 1;
    for (size_t corner = next[vertex]; corner; corner = next[corner]) {
        left++;
    }
    size_t corner = vertex;
    do {
        corner = find_edge(first, next, vertex, first[corner_after(corner_after(corner))]);
        left--;
    } while (corner != vertex && corner != SIZE_MAX);
    return corner == vertex && left;
}

verdict soup_judge(soup *s) {
    verdict v = {.triangles = s->count / 3};
    size_t *first = join_corners(s);
    size_t *next = calloc(s->count + 1, sizeof *next);
    require(next);
    for (size_t i = 0; i < s->count; i++) {
        if (i % 3 == 0) {
            measure_triangle(&s->corners[i], &v);
        }
        if (first[i] != i) {
            next[i] = next[first[i]];
            next[first[i]] = i;
        }
    }
    for (size_t i = 0; i < s->count; i++) {
        const size_t to = first[corner_after(i)];
        require(find_edge(first, next, first[i], to) == i);
        if (find_edge(first, next, to, first[i]) == SIZE_MAX) {
            v.open_edges++;
            v.rim += hypot(s->corners[i].at[0] - s->corners[to].at[0],
                           s->corners[i].at[2] - s->corners[to].at[2]);
        }
        v.euler += first[i] == i;
        v.pinches += first[i] == i && is_pinched(first, next, i);
    }
    v.euler += (long long)v.triangles - (long long)((s->count + v.open_edges) / 2);
    free(first);
    free(next);
    free(s->corners);
    *s = (soup){0};
    return v;
}

verdict soup_judge_solid(soup *s) {
    const verdict v = soup_judge(s);
    assert_int_equal(v.open_edges, 0);
    assert_int_equal(v.pinches, 0);
    return v;
}
