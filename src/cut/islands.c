// Finds the islands of a mesh, and counts them.
#include "islands.h"

// A parent is never higher than its child.
static uint32_t root_of_place(uint32_t *parents, uint32_t place) {
    while (parents[place] != place) {
        parents[place] = parents[parents[place]];
        place = parents[place];
    }
    return place;
}

// Writes each place's island, and returns how many there are. Places are numbered as they are first
// used, so the islands come in the order of their first triangles.
static uint32_t label_islands(const dm_soup *soup, uint32_t *labels) {
    for (uint32_t place = 0; place < soup->place_count; place++) {
        labels[place] = place;
    }
    for (uint32_t face = 0; face < soup->face_count; face++) {
        const uint32_t *places = soup->faces[face].places;
        uint32_t a = root_of_place(labels, places[0]);
        uint32_t b = root_of_place(labels, places[1]);
        uint32_t c = root_of_place(labels, places[2]);
        labels[a] = labels[b] = labels[c] = dm_min(a, dm_min(b, c));
    }
    uint32_t count = 0;
    for (uint32_t place = 0; place < soup->place_count; place++) {
        labels[place] = labels[place] == place ? count++ : labels[labels[place]];
    }
    return count;
}

static bool group_faces_by_label(const dm_soup *soup, const uint32_t *labels, uint32_t count,
                                 dm_face_groups *groups) {
    dynmesh_cutter *cutter = soup->cutter;
    uint32_t *faces = dm_soup_list(cutter, DM_ISLAND_FACES, sizeof *faces, soup->face_count, 0);
    uint32_t *starts = dm_soup_list(cutter, DM_ISLAND_ENDS, sizeof *starts, (size_t)count + 1, 0);
    if (!faces || !starts) {
        return false;
    }
    for (uint32_t face = 0; face < soup->face_count; face++) {
        starts[labels[soup->faces[face].places[0]]]++;
    }
    for (uint32_t group = 0; group < count; group++) {
        starts[group + 1] += starts[group];
    }
    for (uint32_t face = soup->face_count; face-- > 0;) {
        faces[--starts[labels[soup->faces[face].places[0]]]] = face;
    }
    *groups = (dm_face_groups){faces, starts, count};
    return true;
}

// Changes each place's label from its island to its piece, and returns how many pieces there are.
static uint32_t label_pieces(const dm_soup *soup, dm_island *islands, uint32_t *labels) {
    uint32_t count = 0;
    for (uint32_t place = 0; place < soup->place_count; place++) {
        dm_island *owner = &islands[islands[labels[place]].owner];
        if (owner->piece == DYNMESH_NONE) {
            owner->piece = count++;
        }
        labels[place] = owner->piece;
    }
    return count;
}

bool dynmesh__find_pieces(const dm_soup *soup, dm_face_groups *pieces) {
    dynmesh_cutter *cutter = soup->cutter;
    uint32_t *labels =
        dm_soup_list(cutter, DM_ISLAND_OF_PLACE, sizeof *labels, soup->place_count, 0);
    if (!labels || !group_faces_by_label(soup, labels, label_islands(soup, labels), pieces)) {
        return false;
    }
    if (pieces->count < 2) {
        return true;
    }
    const bool *rim = dynmesh__find_soup_rim(soup);
    dm_island *islands = dm_soup_list(cutter, DM_ISLAND_RECORDS, sizeof *islands, pieces->count, 0);
    if (!rim || !islands) {
        return false;
    }
    for (uint32_t i = 0; i < pieces->count; i++) {
        islands[i].owner = i;
        islands[i].piece = DYNMESH_NONE;
    }
    for (uint32_t place = 0; place < soup->place_count; place++) {
        islands[labels[place]].open |= rim[place];
    }
    return dynmesh__house_cavities(soup, pieces, islands) &&
           group_faces_by_label(soup, labels, label_pieces(soup, islands, labels), pieces);
}

dynmesh_status dynmesh_count_islands(dynmesh_cutter *cutter, const dynmesh_snapshot *source,
                                     uint32_t *count, dynmesh_error *error) {
    if (!count) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "count is NULL");
    }
    *count = 0;
    dynmesh_status status = dynmesh__check_soup(cutter, source, error);
    if (status) {
        return status;
    }
    dm_soup soup;
    dm_face_groups pieces;
    if (!dynmesh__read_soup(cutter, source, &soup) || !dynmesh__find_pieces(&soup, &pieces)) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for counting islands");
    }
    *count = pieces.count;
    return dm_succeed(error);
}
