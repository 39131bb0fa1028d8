// What the files of the document share. Commands and merges stage their edits, and commit them
// together.
#ifndef EXAMPLES_SANDBOX_DOCUMENT_STATE_H
#define EXAMPLES_SANDBOX_DOCUMENT_STATE_H

#include "document.h"
#include "sheets.h"

enum { MAX_LISTENERS = 4 };

typedef struct listening {
    document_listener *listener; // NULL in a free slot
    void *user;
} listening;

struct document {
    sheets sheets;
    dynmesh_history *history;
    listening listeners[MAX_LISTENERS];
    buffer in_history; // edited_sheet pointers: those that commands have touched
    buffer staged;     // edited_sheet pointers: those about to be committed
    buffer edits;      // a dynmesh_edit pointer for each of those
};

// Adds an edit to the next commit, which may have one for each sheet.
void document_stage(document *self, edited_sheet *item, dynmesh_edit *edit);

// Begins and stages a partial edit that can be undone.
dynmesh_edit *document_edit(document *self, tile at, sheet which);

// Commits what is staged, and tells the listeners.
void document_commit(document *self);

void document_abort(document *self);

// Each takes a command without a fault, and either stages its edits or says why not.
void brush_heights(document *self, const command *order);
const char *brush_shape(document *self, const command *order);
const char *arrange_prop(document *self, const command *order);

#endif
