#include "tour.h"

#include "land.h"

#include <stdlib.h>

enum { SITE_X = 109, SITE_Z = -92, TOWER_X = SITE_X - 6, PIT_X = SITE_X + 2 };
enum { TOWER_HEIGHT = 10, PIT_DEPTH = 3, ARRIVAL = TOUR_FRAMES - TOWER_HEIGHT };
enum { STRIDE = 8, STAND_OFF = 32, ALTITUDE = 19 };

void tour_fly(player *who, uint64_t frame) {
    double strides_left = frame < ARRIVAL       ? (double)(ARRIVAL - frame)
                          : frame < TOUR_FRAMES ? 0
                                                : -(double)(frame - TOUR_FRAMES + 1);
    int64_t z = SITE_Z + STAND_OFF + STRIDE * (int64_t)strides_left;
    who->eye[0] = SITE_X + 0.3;
    who->eye[1] = fmax(land_height(SITE_X, SITE_Z) + ALTITUDE, land_height(SITE_X, z) + 12) + 0.4;
    who->eye[2] = (double)z;
    who->yaw = -0.14F;
    who->pitch = -0.27F;
}

// From straight above, where nothing is in the way.
static bool use_on_column(player *who, dynmesh_world *world, int x, int z, uint8_t block) {
    player above = *who;
    above.eye[0] = x + 0.5;
    above.eye[2] = z + 0.5;
    bool done = player_use(&above, world, (vec3s){{0, -1, 0}}, block);
    who->dug = above.dug;
    who->placed = above.placed;
    return done;
}

// A hollow square, with battlements on its last course.
static bool is_wall(int x, int z, int course) {
    return (abs(x) == 2 || abs(z) == 2) && (course < TOWER_HEIGHT - 1 || (x + z) % 2 == 0);
}

static bool is_pit(int x, int z, int course) {
    int radius = 5 - course;
    return course < PIT_DEPTH && x * x + z * z < radius * radius;
}

bool tour_work(player *who, dynmesh_world *world, uint64_t frame) {
    if (frame < ARRIVAL || frame >= TOUR_FRAMES) {
        return true;
    }
    int course = (int)frame - ARRIVAL;
    bool done = true;
    for (int z = -2; z <= 2 && done; z++) {
        for (int x = -2; x <= 2 && done; x++) {
            done = !is_wall(x, z, course) ||
                   use_on_column(who, world, TOWER_X + x, SITE_Z + z, BLOCK_BRICK);
        }
    }
    for (int z = -4; z <= 4 && done; z++) {
        for (int x = -4; x <= 4 && done; x++) {
            done = !is_pit(x, z, course) ||
                   use_on_column(who, world, PIT_X + x, SITE_Z + z, BLOCK_AIR);
        }
    }
    return done;
}
