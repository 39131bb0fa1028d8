// The height of the untouched land at any point, and the plan of the valley around the origin.
#ifndef EXAMPLES_SANDBOX_LAND_FORM_H
#define EXAMPLES_SANDBOX_LAND_FORM_H

#include "noise.h"
#include "tile.h"

// A place on the map.
typedef struct spot {
    float x, z;
} spot;

// A first view along -z has the cave on its left, the arch ahead and the lake on its right.
#define MEADOW_SPOT ((spot){0, 0})
#define KNOLL_SPOT ((spot){-38, -55})
#define CAVE_SPOT ((spot){-20, -31})
#define ARCH_SPOT ((spot){12, -38})
#define LAKE_SPOT ((spot){52, -84})

static inline float spot_distance(spot a, spot b) {
    return sqrtf((a.x - b.x) * (a.x - b.x) + (a.z - b.z) * (a.z - b.z));
}

static inline spot spot_ahead(spot from, spot heading, float distance) {
    return (spot){from.x + heading.x * distance, from.z + heading.z * distance};
}

float land_height(spot at);

// Rise over run, the steepest way.
float land_slope(spot at);

#endif
