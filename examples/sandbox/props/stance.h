// How one prop stands: its transform, bounds and collider.
#ifndef EXAMPLES_SANDBOX_STANCE_H
#define EXAMPLES_SANDBOX_STANCE_H

#include "props.h"

#define MAX_LEAN 0.6F // in radians

// How far a collider reaches from its prop, on the level. The rest of a cell is for the walker.
#define COLLIDER_REACH (PROP_CELL_SIDE - 1.0F)

// Depends on nothing but its arguments, so a preview stands as the placed prop will.
standing_prop stance_on(const catalog *models, const prop *record, const terrain_hit *floor);

#endif
