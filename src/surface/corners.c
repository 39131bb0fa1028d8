#include "corners.h"

// In the `next` of a corner that a search has passed.
#define DM_PASSED 0x40000000U

void dynmesh__find_listing_vertices(dm_corner_lists *lists, const dm_bitset *triangles,
                                    uint32_t limit, dm_bitset *vertices, uint32_t vertex_count) {
    uint32_t *next = lists->next;
    dynmesh__bitset_clear(vertices);
    DM_EACH_MEMBER(triangle, triangles, limit) {
        for (uint32_t corner = 3 * triangle.at; corner < 3 * triangle.at + 3; corner++) {
            // DM_UNLINKED has that bit too.
            uint32_t at = corner;
            while (at < DM_LIST_END && !(next[at] & DM_PASSED)) {
                next[at] |= DM_PASSED;
                at = next[at] & ~DM_PASSED;
            }
            if (at >= DM_LIST_END) {
                dm_bitset_add_one(vertices, at & ~DM_LIST_END);
            }
        }
    }
    DM_EACH_MEMBER(vertex, vertices, vertex_count) {
        DM_EACH_CORNER(corner, lists, vertex.at) {
            next[corner] &= ~DM_PASSED;
        }
    }
}

// A merge sort, which takes the first `count` corners off `*list`, and ends them with `end`.
static uint32_t sort_some_corners(uint32_t *next, uint32_t *list, uint32_t count, uint32_t end) {
    uint32_t sorted = *list;
    if (count == 1) {
        *list = next[sorted];
        next[sorted] = end;
        return sorted;
    }
    uint32_t left = sort_some_corners(next, list, count / 2, end);
    uint32_t right = sort_some_corners(next, list, count - count / 2, end);
    uint32_t *tail = &sorted;
    while (left != end && right != end) {
        uint32_t *higher = left > right ? &left : &right;
        *tail = *higher;
        tail = &next[*higher];
        *higher = *tail;
    }
    *tail = left != end ? left : right;
    return sorted;
}

void dynmesh__sort_corners(dm_corner_lists *lists, uint32_t vertex) {
    uint32_t count = 0;
    DM_EACH_CORNER(corner, lists, vertex) {
        count++;
    }
    if (count > 1) {
        uint32_t rest = lists->first[vertex];
        lists->first[vertex] = sort_some_corners(lists->next, &rest, count, DM_LIST_END | vertex);
    }
}
