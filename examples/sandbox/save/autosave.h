// When to save: shortly after a step ends, and every few seconds while changes go on.
#ifndef EXAMPLES_SANDBOX_AUTOSAVE_H
#define EXAMPLES_SANDBOX_AUTOSAVE_H

#include "save.h"

typedef enum autosave_state {
    AUTOSAVE_OFF,
    AUTOSAVE_REMOTE, // a guest's, who cannot tell whether the host keeps the world
    AUTOSAVE_SAVED,
    AUTOSAVE_UNSAVED,
    AUTOSAVE_FAILED,
} autosave_state;

// It starts as {file, contents}.
typedef struct autosave {
    save *file; // NULL to keep nothing
    document *contents;
    uint64_t revision;
    float quiet;   // seconds since the last change
    float unsaved; // seconds since the oldest change that no save has been tried for
    bool failed;
} autosave;

// Once a frame. `in_step` is whether this player is partway through a step.
void autosave_update(autosave *self, bool in_step, float seconds);

// Prints "saved DIGEST" once the document is on disk.
bool autosave_now(autosave *self);

autosave_state autosave_get_state(const autosave *self);

#endif
