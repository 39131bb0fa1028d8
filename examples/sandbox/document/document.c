#include "document_state.h"

#include "support.h"

#include <stdlib.h>

document *document_create(void) {
    document *self = allocate(1, sizeof *self);
    must_succeed(dynmesh_history_create(NULL, &self->history, NULL));
    return self;
}

void document_destroy(document *self) {
    if (self == NULL) {
        return;
    }
    dynmesh_history_destroy(self->history);
    sheets_destroy(&self->sheets);
    free(self->in_history.bytes);
    free(self->staged.bytes);
    free(self->edits.bytes);
    free(self);
}

const dynmesh_snapshot *document_read(document *self, tile at, sheet which) {
    return sheets_read(&self->sheets, (sheet_key){at, which});
}

uint64_t document_revision(const document *self) {
    return self->sheets.revision;
}

uint64_t document_digest(document *self) {
    return self->sheets.digest;
}

static size_t list_count(const buffer *list) {
    return list->size / sizeof(edited_sheet *);
}

static edited_sheet *list_item(const buffer *list, size_t place) {
    return ((edited_sheet *const *)list->bytes)[place];
}

static void list_add(buffer *list, edited_sheet *item) {
    buffer_append(list, &item, sizeof(edited_sheet *));
}

// ---- Listening ---------------------------------------------------------------------------------

void document_listen(document *self, document_listener *listener, void *user) {
    for (int i = 0; i < MAX_LISTENERS; i++) {
        if (self->listeners[i].listener == NULL) {
            self->listeners[i] = (listening){listener, user};
            return;
        }
    }
    complain("a document has room for only %d listeners", MAX_LISTENERS);
    abort();
}

void document_stop_listening(document *self, void *user) {
    for (int i = 0; i < MAX_LISTENERS; i++) {
        if (self->listeners[i].user == user) {
            self->listeners[i] = (listening){0};
        }
    }
}

static void tell_listeners(const document *self, const document_change *change) {
    for (int i = 0; i < MAX_LISTENERS; i++) {
        if (self->listeners[i].listener != NULL) {
            self->listeners[i].listener(self->listeners[i].user, change);
        }
    }
}

// Every sheet is refreshed before any is announced, since a listener may read the others.
static void announce(document *self, const buffer *suspects) {
    buffer changes = {0};
    for (size_t i = 0; i < list_count(suspects); i++) {
        edited_sheet *item = list_item(suspects, i);
        dynmesh_bounds region;
        if (sheets_refresh(&self->sheets, item, &region)) {
            const document_change change = {item->key.at, item->key.which, item->now, region};
            buffer_append(&changes, &change, sizeof change);
        }
    }
    for (size_t i = 0; i < changes.size / sizeof(document_change); i++) {
        tell_listeners(self, (const document_change *)changes.bytes + i);
    }
    free(changes.bytes);
}

// ---- Committing --------------------------------------------------------------------------------

void document_stage(document *self, edited_sheet *item, dynmesh_edit *edit) {
    list_add(&self->staged, item);
    buffer_append(&self->edits, &edit, sizeof(dynmesh_edit *));
}

dynmesh_edit *document_edit(document *self, tile at, sheet which) {
    edited_sheet *item = sheets_open(&self->sheets, (sheet_key){at, which});
    if (!item->in_history) {
        must_succeed(dynmesh_history_add_mesh(self->history, item->mesh, NULL));
        item->in_history = true;
        list_add(&self->in_history, item);
    }
    dynmesh_edit *edit;
    must_succeed(dynmesh_edit_begin(item->mesh, &edit, NULL));
    document_stage(self, item, edit);
    return edit;
}

void document_commit(document *self) {
    uint32_t count = (uint32_t)list_count(&self->staged);
    if (count > 0) {
        must_succeed(
            dynmesh_edit_commit_all((dynmesh_edit *const *)self->edits.bytes, count, NULL));
        announce(self, &self->staged);
        self->staged.size = self->edits.size = 0;
    }
}

void document_abort(document *self) {
    for (size_t i = 0; i < list_count(&self->staged); i++) {
        dynmesh_edit_abort(((dynmesh_edit *const *)self->edits.bytes)[i]);
    }
    self->staged.size = self->edits.size = 0;
}

// ---- Commands ----------------------------------------------------------------------------------

static const char *take_step(document *self, bool back) {
    dynmesh_status status = back ? dynmesh_history_undo(self->history, NULL)
                                 : dynmesh_history_redo(self->history, NULL);
    if (status == DYNMESH_NO_STEP) {
        return back ? "there is nothing to undo" : "there is nothing to redo";
    }
    must_succeed(status);
    announce(self, &self->in_history);
    return NULL;
}

const char *document_run(document *self, const command *order) {
    const char *refusal = command_fault(order);
    if (refusal != NULL) {
        return refusal;
    }
    switch (order->kind) {
    case COMMAND_END_STEP:
        must_succeed(dynmesh_history_record(self->history, NULL));
        return NULL;
    case COMMAND_UNDO:
    case COMMAND_REDO:
        return take_step(self, order->kind == COMMAND_UNDO);
    case COMMAND_DIG:
    case COMMAND_BUILD:
        refusal = brush_shape(self, order);
        break;
    case COMMAND_PLACE:
    case COMMAND_MOVE:
    case COMMAND_REMOVE:
        refusal = arrange_prop(self, order);
        break;
    default:
        brush_heights(self, order);
        break;
    }
    document_commit(self);
    return refusal;
}
