#include "cube.h"

#include <stdbool.h>
#include <string.h>

// An edge's slot is its low corner times 3, plus its axis.
enum { SLOT_COUNT = CUBE_CORNERS * 3, NO_SLOT = UINT8_MAX };

static uint8_t slot_between(unsigned a, unsigned b) {
    return (uint8_t)(((a & b) * 3) + ((a ^ b) >> 1));
}

static bool in_rock(unsigned rock, unsigned corner) {
    return (rock >> corner & 1) != 0;
}

// Walks a face anticlockwise, as seen from outside, and links each edge on which it enters rock to
// the next on which it leaves. Rock at opposite corners is thus kept apart, from either side.
static void link_face(unsigned rock, unsigned axis, bool far_side, uint8_t next[SLOT_COUNT]) {
    const unsigned base = far_side ? 1U << axis : 0;
    const unsigned u = 1U << ((axis + (far_side ? 1 : 2)) % 3);
    const unsigned v = 1U << ((axis + (far_side ? 2 : 1)) % 3);
    const unsigned ring[4] = {base, base | u, base | u | v, base | v};
    for (unsigned i = 0; i < 4; i++) {
        unsigned last = (i + 1) % 4;
        if (in_rock(rock, ring[i]) || !in_rock(rock, ring[last])) {
            continue;
        }
        const uint8_t entry = slot_between(ring[i], ring[last]);
        while (in_rock(rock, ring[(last + 1) % 4])) {
            last = (last + 1) % 4;
        }
        next[entry] = slot_between(ring[last], ring[(last + 1) % 4]);
    }
}

// Takes one loop out of the links.
static void follow_loop(uint8_t next[SLOT_COUNT], unsigned slot, cube_polygon *polygon) {
    polygon->count = 0;
    while (next[slot] != NO_SLOT) {
        polygon->edges[polygon->count++] = (cube_edge){(uint8_t)(slot / 3), (uint8_t)(slot % 3)};
        const unsigned following = next[slot];
        next[slot] = NO_SLOT;
        slot = following;
    }
}

uint32_t cube_polygons(unsigned rock, cube_polygon polygons[4]) {
    uint8_t next[SLOT_COUNT];
    memset(next, NO_SLOT, sizeof(next));
    for (unsigned axis = 0; axis < 3; axis++) {
        link_face(rock, axis, false, next);
        link_face(rock, axis, true, next);
    }
    uint32_t count = 0;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (next[slot] != NO_SLOT) {
            follow_loop(next, slot, &polygons[count++]);
        }
    }
    return count;
}
