// The headless flight: to a meadow, to build a tower and dig a pit there, and then onwards.
#ifndef VOXELS_TOUR_H
#define VOXELS_TOUR_H

#include "player.h"

enum { TOUR_FRAMES = 24 }; // until the work is done

// Puts the player where that frame, counted from 0, is seen from.
void tour_fly(player *who, uint64_t frame);

// Does that frame's digging and building, with rays as a user would.
bool tour_work(player *who, dynmesh_world *world, uint64_t frame);

#endif
