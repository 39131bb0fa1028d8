// The world before any edit: hills, lakes, caves, arches and woods. The same on every run.
#ifndef EXAMPLES_SANDBOX_LAND_H
#define EXAMPLES_SANDBOX_LAND_H

#include "tile.h"

// Each fills one sheet. The last two return how many records they wrote.
void land_heights(tile at, vec3s heights[TILE_SIDE * TILE_SIDE]);
uint32_t land_shapes(tile at, shape shapes[MAX_SHAPES]);
uint32_t land_props(tile at, prop props[MAX_PROPS]);

// Places on the ground near the origin, for a first view and for the tour.
typedef struct landmarks {
    vec3s meadow; // open and nearly level for 20 m around
    vec3s cave_mouth;
    vec3s cave_inside; // a straight walk from the mouth, with rock overhead
    vec3s arch;
    vec3s lake;
} landmarks;

landmarks land_marks(void);

#endif
