// What meets what.
#include "../base/sort.h"
#include "surface.h"

// A caller's array, filled with rising numbers.
typedef struct dm_numbers {
    uint32_t *items;
    uint32_t capacity;
    uint32_t count;
    uint32_t left_out;
    uint32_t sorted; // how many of the first are in order, with no repeats
} dm_numbers;

static bool number_is_lower(const void *a, const void *b) {
    return *(const uint32_t *)a < *(const uint32_t *)b;
}

static void sort_numbers(dm_numbers *list) {
    dynmesh__sort(list->items, list->count, sizeof *list->items, number_is_lower);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        if (!kept || list->items[i] != list->items[kept - 1]) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
    list->sorted = kept;
}

static bool is_among_sorted(const dm_numbers *list, uint32_t number) {
    uint32_t low = 0;
    for (uint32_t high = list->sorted; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        low = list->items[middle] < number ? middle + 1 : low;
        high = list->items[middle] < number ? high : middle;
    }
    return low < list->sorted && list->items[low] == number;
}

// Repeats are weeded out when the room runs out, so they need none of their own.
static void add_number(dm_numbers *list, uint32_t number) {
    if (list->count == list->capacity && list->sorted < list->count) {
        sort_numbers(list);
    }
    if (is_among_sorted(list, number)) {
        return;
    }
    if (list->count < list->capacity) {
        list->items[list->count++] = number;
    } else {
        list->left_out++;
    }
}

static uint32_t finish_numbers(dm_numbers *list) {
    if (list->sorted < list->count) {
        sort_numbers(list);
    }
    return list->count + list->left_out;
}

static bool surface_has_vertex(const dynmesh_surface *surface, uint32_t vertex) {
    return surface && dm_surface_keeps(surface, DM_KEEP_ALL) && vertex < surface->vertex_count;
}

static uint32_t next_if_across(const dynmesh_surface *surface, bool across_seams, uint32_t start,
                               uint32_t vertex) {
    return across_seams ? dm_next_copy(&surface->welds, start, vertex) : DYNMESH_NONE;
}

uint32_t dynmesh_surface_twins(const dynmesh_surface *surface, uint32_t vertex, uint32_t capacity,
                               uint32_t *twins) {
    if (!surface_has_vertex(surface, vertex) || (capacity && !twins)) {
        return 0;
    }
    dm_numbers list = {.items = twins, .capacity = capacity};
    DM_EACH_COPY(copy, &surface->welds, vertex) {
        add_number(&list, copy);
    }
    return finish_numbers(&list);
}

uint32_t dynmesh_surface_triangles(const dynmesh_surface *surface, uint32_t vertex,
                                   bool across_seams, uint32_t capacity, uint32_t *triangles) {
    if (!surface_has_vertex(surface, vertex) || (capacity && !triangles)) {
        return 0;
    }
    dm_numbers list = {.items = triangles, .capacity = capacity};
    for (uint32_t copy = vertex; copy != DYNMESH_NONE;
         copy = next_if_across(surface, across_seams, vertex, copy)) {
        DM_EACH_CORNER(corner, &surface->lists, copy) {
            add_number(&list, corner / 3);
        }
    }
    return finish_numbers(&list);
}

static bool are_copies(const dynmesh_surface *surface, uint32_t a, uint32_t b) {
    return dm_same_bits(dm_surface_point(surface, a), dm_surface_point(surface, b));
}

// `crowds` remembers the answers that took long, so that many triangles on one edge are not
// quadratic.
static uint32_t lowest_copy(const dynmesh_surface *surface, uint32_t vertex, uint32_t crowds[16]) {
    uint32_t *known = &crowds[dm_hash_of_three(dm_surface_point(surface, vertex)) >> 60];
    if (*known && are_copies(surface, *known - 1, vertex)) {
        return *known - 1;
    }
    uint32_t lowest = vertex;
    uint32_t count = 0;
    DM_EACH_COPY(copy, &surface->welds, vertex) {
        lowest = dm_min(lowest, copy);
        count++;
    }
    *known = count > 16 ? lowest + 1 : *known;
    return lowest;
}

uint32_t dynmesh_surface_neighbors(const dynmesh_surface *surface, uint32_t vertex,
                                   bool across_seams, uint32_t capacity, uint32_t *neighbors) {
    if (!surface_has_vertex(surface, vertex) || (capacity && !neighbors)) {
        return 0;
    }
    dm_numbers list = {.items = neighbors, .capacity = capacity};
    uint32_t crowds[16] = {0};
    for (uint32_t copy = vertex; copy != DYNMESH_NONE;
         copy = next_if_across(surface, across_seams, vertex, copy)) {
        DM_EACH_CORNER(corner, &surface->lists, copy) {
            const uint32_t others[] = {surface->indices[dm_next_corner(corner)],
                                       surface->indices[dm_previous_corner(corner)]};
            for (uint32_t i = 0; i < 2; i++) {
                if (!across_seams) {
                    add_number(&list, others[i]);
                } else if (!are_copies(surface, others[i], vertex)) {
                    add_number(&list, lowest_copy(surface, others[i], crowds));
                }
            }
        }
    }
    return finish_numbers(&list);
}

// Whether it has three positions.
static bool has_three_points(const dynmesh_surface *surface, uint32_t triangle) {
    const uint32_t *at = &surface->indices[(size_t)3 * triangle];
    return !are_copies(surface, at[0], at[1]) && !are_copies(surface, at[1], at[2]) &&
           !are_copies(surface, at[2], at[0]);
}

dynmesh_edge dynmesh_surface_edge(const dynmesh_surface *surface, uint32_t triangle,
                                  uint32_t side) {
    dynmesh_edge edge = {.triangle = DYNMESH_NONE, .side = DYNMESH_NONE};
    if (!surface_has_vertex(surface, 0) || triangle >= surface->triangle_count || side > 2 ||
        !has_three_points(surface, triangle)) {
        return edge;
    }
    const uint32_t *indices = surface->indices;
    uint32_t own = 3 * triangle + side;
    uint32_t from = indices[own];
    uint32_t to = indices[dm_next_corner(own)];
    uint32_t across = own; // the corner where the next side along this edge starts
    DM_EACH_COPY(copy, &surface->welds, from) {
        DM_EACH_CORNER(corner, &surface->lists, copy) {
            uint32_t before = dm_previous_corner(corner);
            bool along = are_copies(surface, indices[dm_next_corner(corner)], to);
            if ((along || are_copies(surface, indices[before], to)) &&
                has_three_points(surface, corner / 3)) {
                uint32_t start = along ? corner : before;
                edge.triangle_count++;
                // Subtraction wraps, so those after `own` come first, and `own` itself last.
                across = start - own - 1 < across - own - 1 ? start : across;
            }
        }
    }
    if (edge.triangle_count == 1) {
        edge.kind = DYNMESH_EDGE_BORDER;
        return edge;
    }
    edge.triangle = across / 3;
    edge.side = across % 3;
    edge.kind = edge.triangle_count > 2 || !are_copies(surface, indices[across], to)
                    ? DYNMESH_EDGE_NON_MANIFOLD
                : indices[across] == to && indices[dm_next_corner(across)] == from
                    ? DYNMESH_EDGE_INNER
                    : DYNMESH_EDGE_SEAM;
    return edge;
}
