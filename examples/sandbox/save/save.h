// Keeping a document in a folder, so that it reopens whole however the program stopped.
#ifndef EXAMPLES_SANDBOX_SAVE_H
#define EXAMPLES_SANDBOX_SAVE_H

#include "document.h"

typedef struct save save;

// Loads the folder into a new document, or creates the folder. If it is damaged, in use or from a
// newer release, this says so and returns NULL, having changed nothing on disk.
save *save_open(const char *folder, document *contents);

// Does not save. Close it before its document.
void save_close(save *self);

// Once this returns true, the document as it is now is on disk. It costs what has changed, but for
// an occasional compaction. After a failure the earlier save stands, and the next call tries again.
bool save_now(save *self);

bool save_is_current(const save *self);

#endif
