#include "sheets.h"

#include "land.h"
#include "support.h"

#include <stdlib.h>

void must_succeed(dynmesh_status status) {
    if (status != DYNMESH_OK) {
        complain("cannot keep the world: %s", dynmesh_status_name(status));
        exit(EXIT_FAILURE);
    }
}

static dynmesh_mesh *sheet_mesh_create(sheet which, const void *records, uint32_t count) {
    const dynmesh_desc desc = {
        .layout = {.strides = {record_size(which)}, .primitive = DYNMESH_POINTS},
        .vertices = {records},
        .vertex_count = count,
        .max_spares = 1, // sheets are many and small
    };
    dynmesh_mesh *mesh;
    must_succeed(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

// ---- The land ----------------------------------------------------------------------------------

static const dynmesh_snapshot *generate(sheet_key key) {
    void *records = allocate(record_limit(key.which), record_size(key.which));
    uint32_t count = HEIGHT_COUNT;
    if (key.which == SHEET_HEIGHTS) {
        land_heights(key.at, records);
    } else {
        count =
            key.which == SHEET_SHAPES ? land_shapes(key.at, records) : land_props(key.at, records);
    }
    dynmesh_mesh *mesh = sheet_mesh_create(key.which, records, count);
    const dynmesh_snapshot *result = dynmesh_acquire(mesh);
    dynmesh_destroy(mesh);
    free(records);
    return result;
}

// Lent until the next call.
static const dynmesh_snapshot *read_land(sheets *self, sheet_key key) {
    land_sheet *slot = &self->land[key.which][(uint32_t)key.at.z % LAND_CACHE_SIDE]
                                  [(uint32_t)key.at.x % LAND_CACHE_SIDE];
    if (slot->records == NULL || !same_tile(slot->at, key.at)) {
        dynmesh_release(slot->records);
        *slot = (land_sheet){key.at, generate(key)};
    }
    return slot->records;
}

// ---- The table ---------------------------------------------------------------------------------

static uint64_t scramble(uint64_t bits) {
    for (int round = 0; round < 2; round++) {
        bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
    }
    return bits ^ bits >> 32;
}

static uint64_t hash_key(sheet_key key) {
    return scramble(scramble((uint64_t)(uint32_t)key.at.x << 32 | (uint32_t)key.at.z) + key.which);
}

static edited_sheet **bucket_of(const sheets *self, sheet_key key) {
    return &self->buckets[hash_key(key) & (self->bucket_count - 1)];
}

static edited_sheet *find(const sheets *self, sheet_key key) {
    edited_sheet *item = self->count > 0 ? *bucket_of(self, key) : NULL;
    while (item != NULL && !(same_tile(item->key.at, key.at) && item->key.which == key.which)) {
        item = item->next_in_bucket;
    }
    return item;
}

static void insert(sheets *self, edited_sheet *item) {
    edited_sheet **bucket = bucket_of(self, item->key);
    item->next_in_bucket = *bucket;
    *bucket = item;
}

static void grow(sheets *self) {
    edited_sheet **old = self->buckets;
    uint32_t old_count = self->bucket_count;
    self->bucket_count = old_count > 0 ? 2 * old_count : 16;
    self->buckets = allocate(self->bucket_count, sizeof(edited_sheet *));
    for (uint32_t i = 0; i < old_count; i++) {
        for (edited_sheet *item = old[i], *next; item != NULL; item = next) {
            next = item->next_in_bucket;
            insert(self, item);
        }
    }
    free(old);
}

static uint64_t digest_of(sheets *self, const dynmesh_snapshot *records) {
    if (self->digester == NULL) {
        must_succeed(dynmesh_patcher_create(NULL, &self->digester, NULL));
    }
    uint64_t digest;
    must_succeed(dynmesh_patch_digest(self->digester, records, &digest, NULL));
    return digest;
}

const dynmesh_snapshot *sheets_read(sheets *self, sheet_key key) {
    const edited_sheet *item = find(self, key);
    return dynmesh_retain(item != NULL ? item->now : read_land(self, key));
}

edited_sheet *sheets_open(sheets *self, sheet_key key) {
    edited_sheet *item = find(self, key);
    if (item != NULL) {
        return item;
    }
    if (self->count == self->bucket_count) {
        grow(self);
    }
    const dynmesh_snapshot *land = read_land(self, key);
    item = allocate(1, sizeof *item);
    item->key = key;
    item->number = self->count++;
    item->mesh = sheet_mesh_create(key.which, land->vertices[0], land->vertex_count);
    item->now = dynmesh_acquire(item->mesh);
    item->digest = item->land_digest = digest_of(self, item->now);
    insert(self, item);
    return item;
}

void sheets_destroy(sheets *self) {
    for (uint32_t i = 0; i < self->bucket_count; i++) {
        for (edited_sheet *item = self->buckets[i], *next; item != NULL; item = next) {
            next = item->next_in_bucket;
            dynmesh_release(item->now);
            dynmesh_destroy(item->mesh);
            free(item);
        }
    }
    for (int which = 0; which < SHEET_COUNT; which++) {
        for (int z = 0; z < LAND_CACHE_SIDE; z++) {
            for (int x = 0; x < LAND_CACHE_SIDE; x++) {
                dynmesh_release(self->land[which][z][x].records);
            }
        }
    }
    dynmesh_patcher_destroy(self->digester);
    free(self->buckets);
}

// ---- Changes -----------------------------------------------------------------------------------

// A sheet that is back as the land made it counts for nothing, like one that was never opened.
static uint64_t share_of_digest(const edited_sheet *item) {
    return item->digest == item->land_digest ? 0 : scramble(hash_key(item->key) ^ item->digest);
}

static void make_newest(sheets *self, edited_sheet *item) {
    item->revision = ++self->revision;
    if (item == self->newest) {
        return;
    }
    if (item->newer != NULL) {
        item->newer->older = item->older;
    }
    if (item->older != NULL) {
        item->older->newer = item->newer;
    }
    if (self->newest != NULL) {
        self->newest->newer = item;
    }
    item->older = self->newest;
    item->newer = NULL;
    self->newest = item;
}

bool sheets_refresh(sheets *self, edited_sheet *item, dynmesh_bounds *region) {
    if (dynmesh_current_version(item->mesh) == item->now->version) {
        return false;
    }
    const dynmesh_snapshot *before = item->now;
    item->now = dynmesh_acquire(item->mesh);
    bool changed = records_compare(item->key, before, item->now, region);
    dynmesh_release(before);
    if (changed) {
        self->digest -= share_of_digest(item);
        item->digest = digest_of(self, item->now);
        self->digest += share_of_digest(item);
        make_newest(self, item);
    }
    return changed;
}
