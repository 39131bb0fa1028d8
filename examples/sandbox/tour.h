// A script that plays the game as a user would: it moves the eye, and gives the editor input.
//
// It is a fixed row of ticks, so the world that it leaves does not depend on the frame count.
#ifndef EXAMPLES_SANDBOX_TOUR_H
#define EXAMPLES_SANDBOX_TOUR_H

#include "game.h"
#include "land.h"

enum { TOUR_FRAMES = 48 };

typedef struct tour {
    vec3s site;    // that the script is relative to
    bool waits;    // for the chunks before each tick, to do the same every time
    uint64_t tick; // the next
    pilot setting_out;
    display_input input; // the last, to draw with
} tour;

// Puts the player at the start.
tour tour_begin(game *played, bool waits);

uint64_t tour_tick_count(void);

// Plays one frame's share of the ticks.
bool tour_play(tour *self, game *played, uint64_t frame, uint64_t frame_count);

// Where it ends. A user starts there.
pilot tour_viewpoint(void);

// A tour reaches the viewpoint only after its last edit.
bool tour_has_finished(const net_player *player);

#endif
