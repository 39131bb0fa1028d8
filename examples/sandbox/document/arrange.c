// The commands that change props. An edit's failure spoils it, and is left for the commit.
#include "document_state.h"

#include <string.h>

// What a tile holds, for one prop's purposes.
typedef struct lookup {
    tile at;
    uint32_t count;
    uint32_t place; // of the prop with its id, or DYNMESH_NONE
    bool same;      // that one equals it
} lookup;

static lookup look_up(document *self, vec3s position, const prop *subject) {
    lookup found = {.at = tile_at(position.x, position.z), .place = DYNMESH_NONE};
    const dynmesh_snapshot *records = document_read(self, found.at, SHEET_PROPS);
    const prop *props = records->vertices[0];
    found.count = records->vertex_count;
    for (uint32_t i = 0; i < found.count; i++) {
        if (props[i].id == subject->id) {
            found.place = i;
            found.same = memcmp((const void *)&props[i], subject, record_size(SHEET_PROPS)) == 0;
        }
    }
    dynmesh_release(records);
    return found;
}

static const char *add(document *self, const prop *subject) {
    lookup found = look_up(self, subject->position, subject);
    if (found.place != DYNMESH_NONE) {
        return "another prop here has that id";
    }
    if (found.count == MAX_PROPS) {
        return "this ground is full: it takes no more props";
    }
    dynmesh_edit *edit = document_edit(self, found.at, SHEET_PROPS);
    (void)dynmesh_edit_resize(edit, found.count + 1, 0);
    (void)dynmesh_edit_copy_vertices(edit, 0, found.count, 1, subject, 0);
    return NULL;
}

// The last prop fills the gap, so that a patch holds one record.
static void take_out(document *self, const lookup *found) {
    dynmesh_edit *edit = document_edit(self, found->at, SHEET_PROPS);
    const prop *props = dynmesh_edit_base(edit)->vertices[0];
    uint32_t last = found->count - 1;
    if (found->place != last) {
        (void)dynmesh_edit_copy_vertices(edit, 0, found->place, 1, &props[last], 0);
    }
    (void)dynmesh_edit_resize(edit, last, 0);
}

static const char *move(document *self, const lookup *found, const prop *subject) {
    if (!same_tile(found->at, tile_at(subject->position.x, subject->position.z))) {
        const char *refusal = add(self, subject);
        if (refusal == NULL) {
            take_out(self, found);
        }
        return refusal;
    }
    if (!found->same) {
        dynmesh_edit *edit = document_edit(self, found->at, SHEET_PROPS);
        (void)dynmesh_edit_copy_vertices(edit, 0, found->place, 1, subject, 0);
    }
    return NULL;
}

const char *arrange_prop(document *self, const command *order) {
    if (order->kind == COMMAND_PLACE) {
        return add(self, &order->subject);
    }
    lookup found = look_up(self, order->position, &order->subject);
    if (found.place == DYNMESH_NONE) {
        return "that prop is no longer there";
    }
    if (order->kind == COMMAND_MOVE) {
        return move(self, &found, &order->subject);
    }
    take_out(self, &found);
    return NULL;
}
