// The world as it has been edited: all that is saved, sent and undone. It keeps the sheets that
// have been edited, and makes the others from land.h when they are asked for. One thread uses it.
#ifndef EXAMPLES_SANDBOX_DOCUMENT_H
#define EXAMPLES_SANDBOX_DOCUMENT_H

#include "command.h"
#include "file.h"

typedef struct document document;

document *document_create(void);
void document_destroy(document *self);

// A sheet as it is now, for dynmesh_release. Any thread may read the snapshot. It is always within
// the limits of tile.h, whatever was loaded or received.
const dynmesh_snapshot *document_read(document *self, tile at, sheet which);

// Does all of a command or nothing. Returns NULL, or a few words on why not, for the screen.
const char *document_run(document *self, const command *order);

// Rises with every change, so it is the cheap way to poll.
uint64_t document_revision(const document *self);

// Equal for worlds whose sheets are equal. One that is back as the land made it is not edited.
uint64_t document_digest(document *self);

// ---- Listening ---------------------------------------------------------------------------------

typedef struct document_change {
    tile at;
    sheet which;
    const dynmesh_snapshot *now; // lasts for the call, unless retained
    // In the world. It holds the heights or props that differ, as they were and as they are, or the
    // shapes that differ, with their fringes.
    dynmesh_bounds region;
} document_change;

typedef void document_listener(void *user, const document_change *change);

// Up to 4 listeners hear of each sheet that a command or a merge has changed, once all of it has
// been committed. They may call document_read.
void document_listen(document *self, document_listener *listener, void *user);
void document_stop_listening(document *self, void *user);

// ---- Change sets -------------------------------------------------------------------------------

// Remembers how much of a document a file or a peer has been given. Destroy it first.
typedef struct document_feed document_feed;

document_feed *document_feed_create(document *source);
void document_feed_destroy(document_feed *self);

// Appends one change set to `out`: a patch for each sheet that differs from what this feed last
// gave, and so at first a full one for every edited sheet. Returns false, having appended nothing,
// if none differs.
bool document_feed_next(document_feed *self, buffer *out);

// Applies exactly one change set, all or nothing, whatever the bytes are. That clears the history.
bool document_merge(document *self, const void *bytes, size_t size, dynmesh_error *error);

#endif
