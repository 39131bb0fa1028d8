// Stands between the back end and SDL: counts calls, fails one on cue, and can play a slow GPU.
// It fails the test if the back end cycles, or writes staging memory that a pending upload reads.
#ifndef TESTS_SDL_SPY_H
#define TESTS_SDL_SPY_H

#include "sdl/device.h"

typedef struct spy_state {
    // Calls that can fail are counted down while this is above 0, and the one that reaches 0 fails.
    int calls_until_failure;
    bool slow; // no fence is signalled until it has been waited for
    // Totals:
    int copy_passes, submissions, waits;
    size_t bytes_uploaded;
    // Made and not yet released:
    int buffers, transfer_buffers, fences, command_buffers;
} spy_state;

extern spy_state spy;

// Closes the rig, and fails the test if any SDL object is left. Then starts from zero.
void spy_close(sdl_rig *rig);

#endif
