#include "autosave.h"

#include <inttypes.h>
#include <stdio.h>

#define QUIET_SECONDS 0.4F
#define LONGEST_SECONDS 3.0F

bool autosave_now(autosave *self) {
    self->unsaved = 0;
    self->failed = !save_now(self->file);
    if (!self->failed) {
        printf("saved %016" PRIx64 "\n", document_digest(self->contents));
        fflush(stdout);
    }
    return !self->failed;
}

void autosave_update(autosave *self, bool in_step, float seconds) {
    if (self->file == NULL || save_is_current(self->file)) {
        return;
    }
    uint64_t revision = document_revision(self->contents);
    self->quiet = revision == self->revision ? self->quiet + seconds : 0;
    self->revision = revision;
    self->unsaved += seconds;
    // Another player's step is taken to end when its changes do. A failing disk is not hurried.
    bool paused = !in_step && !self->failed && self->quiet >= QUIET_SECONDS;
    if (paused || self->unsaved >= LONGEST_SECONDS) {
        autosave_now(self);
    }
}

autosave_state autosave_get_state(const autosave *self) {
    if (self->file == NULL) {
        return AUTOSAVE_OFF;
    }
    if (self->failed) {
        return AUTOSAVE_FAILED;
    }
    return save_is_current(self->file) ? AUTOSAVE_SAVED : AUTOSAVE_UNSAVED;
}
