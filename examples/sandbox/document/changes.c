// Change sets: feeds write them, and merges check and apply them. Numbers are little-endian.
//
//     "SBC" and the format, 1                                                      4 bytes
//     for each sheet, in any order but only once:
//         the tile's x and z, the sheet, and the size of its patch                 4 bytes each
//         one dynmesh patch
//     the 64-bit FNV-1a hash of all that                                           8 bytes
#include "document_state.h"

#include "support.h"
#include "wire.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1, MARK_SIZE = 4, ENTRY_HEADER_SIZE = 16, CHECKSUM_SIZE = 8 };

static const unsigned char mark[MARK_SIZE] = {'S', 'B', 'C', FORMAT};

// ---- Feeds -------------------------------------------------------------------------------------

struct document_feed {
    const sheets *source;
    dynmesh_patcher *patcher;
    uint64_t revision;              // all up to this has been given
    const dynmesh_snapshot **given; // by a sheet's number. NULL for one that never was.
    uint32_t room;
};

document_feed *document_feed_create(document *source) {
    document_feed *self = allocate(1, sizeof *self);
    self->source = &source->sheets;
    must_succeed(dynmesh_patcher_create(NULL, &self->patcher, NULL));
    return self;
}

void document_feed_destroy(document_feed *self) {
    if (self == NULL) {
        return;
    }
    for (uint32_t i = 0; i < self->room; i++) {
        dynmesh_release(self->given[i]);
    }
    dynmesh_patcher_destroy(self->patcher);
    free(self->given);
    free(self);
}

static void make_room(document_feed *self) {
    if (self->room < self->source->count) {
        uint32_t room = 2 * self->source->count;
        const dynmesh_snapshot **larger = allocate(room, sizeof(dynmesh_snapshot *));
        for (uint32_t i = 0; i < self->room; i++) {
            larger[i] = self->given[i];
        }
        free(self->given);
        self->given = larger;
        self->room = room;
    }
}

// False if the other side has the sheet as it is.
static bool next_patch(document_feed *self, const edited_sheet *item, dynmesh_patch *patch) {
    const dynmesh_snapshot **given = &self->given[item->number];
    if (*given == NULL && item->digest == item->land_digest) {
        return false;
    }
    must_succeed(dynmesh_patch_write(self->patcher, *given, item->now, patch, NULL));
    dynmesh_release(*given);
    *given = dynmesh_retain(item->now);
    return !patch->empty;
}

bool document_feed_next(document_feed *self, buffer *out) {
    size_t start = out->size;
    make_room(self);
    for (const edited_sheet *item = self->source->newest;
         item != NULL && item->revision > self->revision; item = item->older) {
        dynmesh_patch patch;
        if (next_patch(self, item, &patch)) {
            buffer_append(out, mark, out->size == start ? MARK_SIZE : 0);
            wire_put_u32(out, (uint32_t)item->key.at.x);
            wire_put_u32(out, (uint32_t)item->key.at.z);
            wire_put_u32(out, item->key.which);
            wire_put_u32(out, (uint32_t)patch.size);
            buffer_append(out, patch.bytes, patch.size);
        }
    }
    self->revision = self->source->revision;
    if (out->size == start) {
        return false;
    }
    wire_put_u64(out, checksum(EMPTY_CHECKSUM, out->bytes + start, out->size - start));
    return true;
}

// ---- Reading -----------------------------------------------------------------------------------

typedef struct entry {
    sheet_key key;
    const unsigned char *patch;
    size_t size;
} entry;

// Always false.
PRINTF_LIKE(3)
static bool refuse(dynmesh_error *error, dynmesh_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool refuse_entry(dynmesh_error *error, dynmesh_status status, const entry *item,
                         const char *reason) {
    static const char *const names[SHEET_COUNT] = {"heights", "shapes", "props"};
    return refuse(error, status, "in the %s of tile (%d, %d): %s", names[item->key.which],
                  item->key.at.x, item->key.at.z, reason);
}

static bool check_wrapping(const unsigned char *bytes, size_t size, dynmesh_error *error) {
    if (size < MARK_SIZE + ENTRY_HEADER_SIZE + CHECKSUM_SIZE) {
        return refuse(error, DYNMESH_TRUNCATED, "%zu bytes are too few for a change set", size);
    }
    if (memcmp(bytes, mark, MARK_SIZE - 1) != 0 || bytes[MARK_SIZE - 1] < FORMAT) {
        return refuse(error, DYNMESH_DAMAGED, "the bytes are not a change set");
    }
    size_t checked = size - CHECKSUM_SIZE;
    wire_reader end = {.next = bytes + checked, .left = CHECKSUM_SIZE};
    if (wire_get_u64(&end) != checksum(EMPTY_CHECKSUM, bytes, checked)) {
        return refuse(error, DYNMESH_DAMAGED, "the change set does not match its checksum");
    }
    if (bytes[MARK_SIZE - 1] > FORMAT) {
        return refuse(error, DYNMESH_NEWER_FORMAT, "the change set is from a newer release");
    }
    return true;
}

static bool list_entries(const unsigned char *at, size_t left, buffer *entries,
                         dynmesh_error *error) {
    for (wire_reader in = {.next = at, .left = left}; in.left > 0;) {
        tile place;
        place.x = (int32_t)wire_get_u32(&in);
        place.z = (int32_t)wire_get_u32(&in);
        uint32_t which = wire_get_u32(&in);
        uint32_t size = wire_get_u32(&in);
        const unsigned char *patch = wire_get_bytes(&in, size);
        if (in.overrun) {
            return refuse(error, DYNMESH_DAMAGED, "the change set ends inside an entry");
        }
        if (which >= SHEET_COUNT) {
            return refuse(error, DYNMESH_DAMAGED, "a tile has no sheet %u", which);
        }
        const entry item = {{place, (sheet)which}, patch, size};
        if (!tile_is_in_world(place)) {
            return refuse_entry(error, DYNMESH_DAMAGED, &item, "that is outside the world");
        }
        buffer_append(entries, &item, sizeof item);
    }
    return true;
}

// Tiles are in the world, so nothing overflows.
static int compare_entries(const void *first, const void *second) {
    const sheet_key *a = &((const entry *)first)->key;
    const sheet_key *b = &((const entry *)second)->key;
    if (a->which != b->which) {
        return (int)a->which - (int)b->which;
    }
    return a->at.z != b->at.z ? a->at.z - b->at.z : a->at.x - b->at.x;
}

// ---- Merging -----------------------------------------------------------------------------------

// Stages the patch's edit, and then holds its result to the rules of the sheet.
static bool stage_entry(document *self, const entry *item, dynmesh_error *error) {
    sheet which = item->key.which;
    const dynmesh_patcher_desc desc = {.max_mesh_size =
                                           (size_t)record_limit(which) * record_size(which)};
    dynmesh_patcher *patcher;
    must_succeed(dynmesh_patcher_create(&desc, &patcher, NULL));
    edited_sheet *target = sheets_open(&self->sheets, item->key);
    size_t used;
    dynmesh_edit *edit;
    dynmesh_error cause;
    dynmesh_patch_begin(patcher, target->mesh, item->patch, item->size, &used, &edit, &cause);
    dynmesh_patcher_destroy(patcher);
    if (cause.status != DYNMESH_OK) {
        return refuse_entry(error, cause.status, item, cause.message);
    }
    document_stage(self, target, edit);
    const char *fault =
        used < item->size ? "bytes follow the patch" : records_fault(item->key, edit);
    return fault == NULL || refuse_entry(error, DYNMESH_DAMAGED, item, fault);
}

static bool merge_entries(document *self, entry *entries, size_t count, dynmesh_error *error) {
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++) {
        bool twice = i > 0 && compare_entries(&entries[i - 1], &entries[i]) == 0;
        if (twice ? !refuse_entry(error, DYNMESH_DAMAGED, &entries[i], "the sheet is listed twice")
                  : !stage_entry(self, &entries[i], error)) {
            document_abort(self);
            return false;
        }
    }
    document_commit(self);
    dynmesh_history_clear(self->history);
    return true;
}

bool document_merge(document *self, const void *bytes, size_t size, dynmesh_error *error) {
    dynmesh_error ignored;
    error = error != NULL ? error : &ignored;
    *error = (dynmesh_error){.array = DYNMESH_NONE, .element = DYNMESH_NONE, .item = DYNMESH_NONE};
    buffer entries = {0};
    bool merged = check_wrapping(bytes, size, error) &&
                  list_entries((const unsigned char *)bytes + MARK_SIZE,
                               size - MARK_SIZE - CHECKSUM_SIZE, &entries, error) &&
                  merge_entries(self, (entry *)entries.bytes, entries.size / sizeof(entry), error);
    free(entries.bytes);
    return merged;
}
