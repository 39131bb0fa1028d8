// Finding the vertices that an edit has only given another number.
//
// Nothing records such a move, so the vertices in the places that the edit wrote, added or cut off
// are paired with the base's by what they hold. A pair always has one position, and triangles are
// then compared through the pairs. So a wrong pair can only relight a normal needlessly.
#include "watch.h"

enum { DM_IN_BASE, DM_IN_EDIT };

// A vertex number, and what the base and the edit each have there.
typedef struct dm_place {
    uint32_t vertex;
    uint32_t partner[2]; // its number on the other side, or DYNMESH_NONE
    uint32_t next;       // the next place whose base vertex has the same key
    bool open[2];        // still looking for a partner
    uint64_t fan[2];     // a hash of its triangles' positions
    uint64_t key[2];
} dm_place;

// The open vertices that have one key.
typedef struct dm_rivals {
    uint64_t key;
    uint32_t first;    // of the base's, as a place
    uint16_t count[2]; // up to 2
} dm_rivals;

typedef struct dm_pairing {
    const dm_shading *pass;
    const dm_view *views[2];
    dm_place *places;
    uint32_t count;
    dm_rivals *table;
    size_t mask;
} dm_pairing;

static dm_place *find_place(const dynmesh_normals *normals, uint32_t vertex) {
    dm_place *places = normals->places.items;
    size_t high = normals->places.count;
    if (high == 0 || vertex > places[high - 1].vertex) {
        return NULL;
    }
    // Compaction writes one run, up to the end.
    size_t back = places[high - 1].vertex - vertex;
    if (back < high && places[high - 1 - back].vertex == vertex) {
        return &places[high - 1 - back];
    }
    size_t low = 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        low = places[middle].vertex < vertex ? middle + 1 : low;
        high = places[middle].vertex < vertex ? high : middle;
    }
    return places[low].vertex == vertex ? &places[low] : NULL;
}

uint32_t dynmesh__number_in_base(const dm_shading *pass, uint32_t vertex) {
    const dynmesh_snapshot *base = pass->view.snapshot;
    if (!base || vertex >= pass->view.vertex_count) {
        return DYNMESH_NONE;
    }
    if (dm_bitset_has(&pass->normals->renamed, vertex)) {
        return find_place(pass->normals, vertex)->partner[DM_IN_EDIT];
    }
    return vertex < base->vertex_count ? vertex : DYNMESH_NONE;
}

uint32_t dynmesh__number_in_edit(const dm_shading *pass, uint32_t vertex) {
    if (vertex < pass->view.vertex_count && !dm_bitset_has(&pass->normals->renamed, vertex)) {
        return vertex;
    }
    const dm_place *place = find_place(pass->normals, vertex);
    return place ? place->partner[DM_IN_BASE] : DYNMESH_NONE;
}

// ---- What a vertex holds -----------------------------------------------------------------------

static dm_point point_in(const dm_view *view, uint32_t vertex) {
    float buffer[64 * 3];
    return dm_point_at(dynmesh__view_positions(view, (dynmesh_range){vertex, 1}, buffer));
}

static uint64_t hash_on(uint64_t hash, uint32_t word) {
    const uint32_t words[3] = {(uint32_t)hash, (uint32_t)(hash >> 32), word};
    return dm_hash_of_three(words);
}

static uint64_t hash_of_position(const dm_view *view, uint32_t vertex) {
    const dm_point point = point_in(view, vertex);
    return dm_hash_of_three(&point);
}

static uint64_t hash_of_bytes(const dm_view *view, uint32_t vertex) {
    const uint32_t *strides = view->layout->strides;
    uint64_t hash = 1;
    for (uint32_t stream = 0; stream < DYNMESH_MAX_STREAMS && strides[stream]; stream++) {
        const unsigned char *bytes = dm_view_vertex(view, stream, vertex);
        for (uint32_t at = 0; at < strides[stream]; at += 4) {
            uint32_t word = 0;
            memcpy(&word, bytes + at, dm_min(strides[stream] - at, 4));
            hash = hash_on(hash, word);
        }
    }
    return hash;
}

static void add_to_fan(const dm_pairing *pairing, dm_place *place, uint32_t side,
                       const uint32_t at[3], uint32_t c) {
    if (place && place->open[side]) {
        const dm_view *view = pairing->views[side];
        place->fan[side] += hash_on(hash_of_position(view, at[(c + 1) % 3]),
                                    (uint32_t)(hash_of_position(view, at[(c + 2) % 3]) >> 32));
    }
}

static void add_base_triangle_to_fans(const dm_pairing *pairing, uint32_t triangle) {
    uint32_t at[3];
    dm_view_triangle(pairing->views[DM_IN_BASE], triangle, at);
    for (uint32_t c = 0; c < 3 && !dm_is_collapsed(at); c++) {
        add_to_fan(pairing, find_place(pairing->pass->normals, at[c]), DM_IN_BASE, at, c);
    }
}

// The surface has the edit's triangles. The base's are the same, but for those that were rewired.
static void hash_fans(const dm_pairing *pairing) {
    const dm_shading *pass = pairing->pass;
    const dm_view *base = pairing->views[DM_IN_BASE];
    for (dm_place *place = pairing->places; place < pairing->places + pairing->count; place++) {
        if (place->vertex >= pass->view.vertex_count || !(place->open[0] || place->open[1])) {
            continue;
        }
        DM_EACH_CORNER(corner, &pass->surface->lists, place->vertex) {
            uint32_t at[3];
            dm_view_triangle(&pass->view, corner / 3, at);
            add_to_fan(pairing, place, DM_IN_EDIT, at, corner % 3);
            if (!dm_is_rewired(&pass->view, base, corner / 3)) {
                add_to_fan(pairing, place, DM_IN_BASE, at, corner % 3);
            }
        }
    }
    const uint32_t *rewired = pass->normals->rewired.items;
    for (size_t i = 0; i < pass->normals->rewired.count; i++) {
        add_base_triangle_to_fans(pairing, rewired[i]);
    }
    for (uint32_t at = pass->view.triangle_count; at < base->triangle_count; at++) {
        add_base_triangle_to_fans(pairing, at);
    }
}

// ---- Pairing -----------------------------------------------------------------------------------

static void pair_places(const dm_pairing *pairing, dm_place *old, dm_place *now) {
    if (dm_same_bits(point_in(pairing->views[DM_IN_BASE], old->vertex).at,
                     point_in(pairing->views[DM_IN_EDIT], now->vertex).at)) {
        old->partner[DM_IN_BASE] = now->vertex;
        now->partner[DM_IN_EDIT] = old->vertex;
        old->open[DM_IN_BASE] = now->open[DM_IN_EDIT] = false;
    }
}

static dm_rivals *rivals_for(const dm_pairing *pairing, uint64_t key) {
    dm_rivals *table = pairing->table;
    size_t slot = (size_t)(key >> 32) & pairing->mask;
    while (table[slot].count[DM_IN_BASE] && table[slot].key != key) {
        slot = (slot + 1) & pairing->mask;
    }
    return &table[slot];
}

static void take_keys(const dm_pairing *pairing, bool by_bytes, bool by_fan) {
    for (dm_place *place = pairing->places; place < pairing->places + pairing->count; place++) {
        for (uint32_t side = 0; side < 2; side++) {
            if (place->open[side]) {
                const dm_view *view = pairing->views[side];
                place->key[side] = (by_bytes ? hash_of_bytes(view, place->vertex)
                                             : hash_of_position(view, place->vertex)) +
                                   (by_fan ? place->fan[side] : 0);
            }
        }
    }
}

static void list_base_rivals(const dm_pairing *pairing) {
    memset(pairing->table, 0, (pairing->mask + 1) * sizeof *pairing->table);
    for (uint32_t i = pairing->count; i-- > 0;) {
        dm_place *place = &pairing->places[i];
        if (place->open[DM_IN_BASE]) {
            dm_rivals *rivals = rivals_for(pairing, place->key[DM_IN_BASE]);
            place->next = rivals->count[DM_IN_BASE] ? rivals->first : DYNMESH_NONE;
            *rivals = (dm_rivals){place->key[DM_IN_BASE], i, {rivals->count[DM_IN_BASE] ? 2 : 1}};
        }
    }
}

// Position alone settles all but copies. Returns whether any of those are left open.
static bool pair_by_position(const dm_pairing *pairing) {
    dm_place *end = pairing->places + pairing->count;
    take_keys(pairing, false, false);
    list_base_rivals(pairing);
    for (dm_place *place = pairing->places; place < end; place++) {
        if (place->open[DM_IN_EDIT]) {
            dm_rivals *rivals = rivals_for(pairing, place->key[DM_IN_EDIT]);
            place->open[DM_IN_EDIT] = rivals->count[DM_IN_BASE] > 0;
            rivals->count[DM_IN_EDIT] = (uint16_t)dm_min(rivals->count[DM_IN_EDIT] + 1U, 2);
        }
    }
    bool contested = false;
    for (dm_place *place = pairing->places; place < end; place++) {
        if (place->open[DM_IN_EDIT]) {
            const dm_rivals *rivals = rivals_for(pairing, place->key[DM_IN_EDIT]);
            if (rivals->count[DM_IN_BASE] + rivals->count[DM_IN_EDIT] == 2) {
                pair_places(pairing, &pairing->places[rivals->first], place);
            }
            contested = contested || place->open[DM_IN_EDIT];
        }
    }
    for (dm_place *place = pairing->places; place < end && contested; place++) {
        place->open[DM_IN_BASE] = place->open[DM_IN_BASE] &&
                                  rivals_for(pairing, place->key[DM_IN_BASE])->count[DM_IN_EDIT];
    }
    return contested;
}

static bool keeps_a_triangle(const dm_pairing *pairing, uint32_t vertex) {
    const dm_view *base = pairing->views[DM_IN_BASE];
    const dm_view *view = pairing->views[DM_IN_EDIT];
    DM_EACH_CORNER(corner, &pairing->pass->surface->lists, vertex) {
        uint32_t at[3];
        dm_view_triangle(view, corner / 3, at);
        bool same = !dm_is_rewired(view, base, corner / 3);
        for (uint32_t c = 0; c < 3 && same; c++) {
            same = dm_same_bits(point_in(base, at[c]).at, point_in(view, at[c]).at);
        }
        if (same) {
            return true;
        }
    }
    return false;
}

// A copy is where it was if its triangles show that. One with no triangles needs no partner.
static void pair_in_place(const dm_pairing *pairing) {
    for (dm_place *place = pairing->places; place < pairing->places + pairing->count; place++) {
        const uint64_t *fan = place->fan;
        if (place->open[DM_IN_BASE] && place->open[DM_IN_EDIT] &&
            (fan[DM_IN_BASE] == fan[DM_IN_EDIT] || !fan[DM_IN_EDIT] ||
             keeps_a_triangle(pairing, place->vertex))) {
            pair_places(pairing, place, place);
        }
        for (uint32_t side = 0; side < 2; side++) {
            place->open[side] = place->open[side] && fan[side];
        }
    }
}

// Among copies with equal keys, each keeps its place if it can.
static void pair_copies(const dm_pairing *pairing, bool by_bytes, bool by_fan) {
    dm_place *end = pairing->places + pairing->count;
    take_keys(pairing, by_bytes, by_fan);
    for (dm_place *place = pairing->places; place < end; place++) {
        if (place->open[DM_IN_BASE] && place->open[DM_IN_EDIT] &&
            place->key[DM_IN_BASE] == place->key[DM_IN_EDIT]) {
            pair_places(pairing, place, place);
        }
    }
    list_base_rivals(pairing);
    for (dm_place *place = pairing->places; place < end; place++) {
        dm_rivals *rivals =
            place->open[DM_IN_EDIT] ? rivals_for(pairing, place->key[DM_IN_EDIT]) : NULL;
        if (rivals && rivals->count[DM_IN_BASE] && rivals->first != DYNMESH_NONE) {
            dm_place *old = &pairing->places[rivals->first];
            rivals->first = old->next;
            pair_places(pairing, old, place);
        }
    }
}

// ---- The whole ---------------------------------------------------------------------------------

static bool add_places_between(const dm_shading *pass, uint32_t first, uint32_t end) {
    if (first == end) {
        return true;
    }
    dm_place *place =
        dm_list_extend(pass->allocator, &pass->normals->places, sizeof *place, end - first);
    for (uint32_t vertex = first; place && vertex < end; vertex++) {
        place[vertex - first] = (dm_place){
            .vertex = vertex,
            .partner = {DYNMESH_NONE, DYNMESH_NONE},
            .open = {vertex < pass->view.snapshot->vertex_count, vertex < pass->view.vertex_count}};
    }
    return place != NULL;
}

// Lists none if every vertex of the base is as it was.
static bool list_places(const dm_shading *pass, const dm_view *base) {
    const dm_view *view = &pass->view;
    uint32_t common = dm_min(view->vertex_count, base->vertex_count);
    DM_EACH_EDITED(change, view->edit, view->layout->position.stream, common) {
        if (!add_places_between(pass, change.rows.first, dm_range_end(change.rows))) {
            return false;
        }
    }
    return (pass->normals->places.count == 0 && common == base->vertex_count) ||
           add_places_between(pass, common, dm_max(view->vertex_count, base->vertex_count));
}

bool dynmesh__find_renames(const dm_shading *pass, const dm_view *base) {
    dynmesh_normals *normals = pass->normals;
    if (!list_places(pass, base)) {
        return false;
    }
    if (normals->places.count == 0) {
        return true;
    }
    size_t size = dm_table_size_for(normals->places.count);
    const dm_pairing pairing = {
        pass,
        {base, &pass->view},
        normals->places.items,
        (uint32_t)normals->places.count,
        dm_list_renew(pass->allocator, &normals->hashed, sizeof(dm_rivals), size),
        size - 1};
    if (!pairing.table) {
        return false;
    }
    if (pair_by_position(&pairing)) {
        hash_fans(&pairing);
        pair_in_place(&pairing);
        // An earlier call in this edit may have changed a vertex's bytes, so two rounds ignore
        // them.
        for (uint32_t round = 0; round < 4; round++) {
            pair_copies(&pairing, round < 2, round % 2 == 0);
        }
    }
    // Where neither vertex of a place has a partner, they count as one vertex that has moved.
    for (const dm_place *place = pairing.places; place < pairing.places + pairing.count; place++) {
        if (place->vertex < pass->view.vertex_count &&
            place->partner[DM_IN_EDIT] != place->vertex &&
            (place->partner[DM_IN_BASE] & place->partner[DM_IN_EDIT]) != DYNMESH_NONE) {
            dm_bitset_add_one(&normals->renamed, place->vertex);
        }
    }
    return true;
}
