// From a vertex to the others whose normals depend on it.
#include "watch.h"

// Where most have moved, it is quicker to ask the rest whether a neighbour has.
static void spread_from_most(const dm_shading *pass, const dm_bitset *moved, dm_bitset *stale) {
    const dm_corner_lists lists = pass->surface->lists;
    const uint32_t count = pass->view.vertex_count;
    for (uint32_t word = 0; word < (count + 63) / 64; word++) {
        uint32_t end = dm_min(count - word * 64, 64);
        uint64_t touched = dm_with_corners(&lists, word * 64, end);
        for (uint64_t still = touched & ~moved->words[word]; still; still &= still - 1) {
            bool any = false;
            DM_EACH_CORNER(corner, &lists, word * 64 + dm_lowest_bit(still)) {
                uint32_t at[3];
                dm_view_triangle(&pass->view, corner / 3, at);
                any = any || dm_bitset_has(moved, at[0]) || dm_bitset_has(moved, at[1]) ||
                      dm_bitset_has(moved, at[2]);
            }
            touched &= any ? UINT64_MAX : ~(still & (0 - still));
        }
        dm_bitset_add_word(stale, word, touched);
    }
}

DM_SPECIALISED void spread_as(const dm_shading *pass, const dm_bitset *moved, dm_bitset *stale,
                              dynmesh_index_format format) {
    const dm_corner_lists lists = pass->surface->lists;
    const unsigned char *indices = pass->view.indices;
    const uint32_t count = pass->view.vertex_count;
    const uint64_t *is_stale = stale->words;
    // A walk waits for each link in turn, so all the walks' first links start loading before any.
    // Adding the moved vertices now leaves the walks only the few around them to add.
    DM_EACH_WORD(word, moved, count) {
        uint64_t used = 0;
        for (uint64_t rest = dm_bitset_word(moved, word, count); rest; rest &= rest - 1) {
            size_t corner = lists.first[word * 64 + dm_lowest_bit(rest)];
            if (corner < DM_LIST_END) {
                used |= rest & (0 - rest);
                dm_prefetch(&lists.next[corner], 1);
                if (format) {
                    dm_prefetch(indices + corner * (format == DYNMESH_INDEX_32 ? 4 : 2), 1);
                }
            }
        }
        dm_bitset_add_word(stale, word, used);
    }
    DM_EACH_MEMBER(vertex, moved, count) {
        DM_EACH_CORNER(corner, &lists, vertex.at) {
            uint32_t at[3];
            dm_triangle_at(indices, format, corner / 3, at);
            if (!(is_stale[at[0] / 64] >> at[0] % 64 & is_stale[at[1] / 64] >> at[1] % 64 &
                  is_stale[at[2] / 64] >> at[2] % 64 & 1)) {
                dm_bitset_add_one(stale, at[0]);
                dm_bitset_add_one(stale, at[1]);
                dm_bitset_add_one(stale, at[2]);
            }
        }
    }
}

void dynmesh__spread_chosen(const dm_shading *pass, dm_bitset *stale) {
    uint32_t count = pass->view.vertex_count;
    if (dm_bitset_count(&pass->normals->chosen, count) > count / 2) {
        spread_from_most(pass, &pass->normals->chosen, stale);
    } else if (pass->view.layout->index_format == DYNMESH_INDEX_32) {
        spread_as(pass, &pass->normals->chosen, stale, DYNMESH_INDEX_32);
    } else {
        spread_as(pass, &pass->normals->chosen, stale, pass->view.layout->index_format);
    }
}

void dynmesh__add_welded_to(const dm_shading *pass, const float *point, dm_bitset *set) {
    const dm_welds *welds = &pass->surface->welds;
    const dm_point at = dm_point_at(point);
    if (welds->distance > 0) {
        for (dm_near_walk nearby = {.point = at}; dynmesh__next_near(welds, &nearby);) {
            dm_bitset_add_one(set, nearby.vertex);
        }
        return;
    }
    uint32_t vertex = dynmesh__welds_find(welds, &at);
    if (vertex != DYNMESH_NONE) {
        dm_bitset_add_one(set, vertex);
    }
}

void dynmesh__spread_to_welded(const dm_shading *pass, dm_bitset *stale) {
    dynmesh_normals *normals = pass->normals;
    dynmesh__bitset_clear(&normals->chosen);
    dynmesh__bitset_clear(&normals->handled);
    DM_EACH_MEMBER(vertex, stale, pass->view.vertex_count) {
        if (!dm_bitset_has(&normals->handled, vertex.at)) {
            dynmesh__add_welded_to(pass, dm_surface_point(pass->surface, vertex.at),
                                   &normals->chosen);
            DM_EACH_COPY(copy, &pass->surface->welds, vertex.at) {
                dm_bitset_add_one(&normals->handled, copy);
            }
        }
    }
    dm_bitset_add_all(stale, &normals->chosen, pass->view.vertex_count);
}
