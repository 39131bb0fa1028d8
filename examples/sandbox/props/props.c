#include "props.h"

#include "cells.h"
#include "stance.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

struct props {
    document *source;
    terrain *ground;
    const catalog *models;
    dynmesh_picker *pickers[MAX_MODELS];
    cells hash;
    uint64_t groundings;
};

// Only takes note, because the pointers that have been lent must last until the next update.
static void hear_change(void *user, const document_change *change) {
    props *self = user;
    plot *home = change->which == SHEET_PROPS ? cells_find(&self->hash, change->at) : NULL;
    if (home != NULL) {
        home->stale = true;
    }
}

static bool index_model(const prop_model *model, dynmesh_picker **picker) {
    const dynmesh_snapshot *snapshot = dynmesh_acquire(model->mesh);
    dynmesh_error error;
    bool ok = dynmesh_picker_create(NULL, picker, &error) == DYNMESH_OK &&
              dynmesh_picker_sync(*picker, snapshot, NULL, &error) == DYNMESH_OK;
    dynmesh_release(snapshot);
    if (!ok) {
        complain("cannot index the model %s: %s", model->name, error.message);
    }
    return ok;
}

props *props_create(document *source, terrain *ground, const catalog *models) {
    props *self = allocate(1, sizeof *self);
    self->source = source;
    self->ground = ground;
    self->models = models;
    document_listen(source, hear_change, self);
    for (uint32_t i = 0; i < models->count; i++) {
        if (!index_model(&models->models[i], &self->pickers[i])) {
            props_destroy(self);
            return NULL;
        }
    }
    return self;
}

void props_destroy(props *self) {
    if (self == NULL) {
        return;
    }
    document_stop_listening(self->source, self);
    for (uint32_t i = 0; i < MAX_MODELS; i++) {
        dynmesh_picker_destroy(self->pickers[i]);
    }
    cells_clear(&self->hash);
    free(self);
}

// ---- Following the document and the terrain ----------------------------------------------------

bool props_stand(props *self, const prop *record, standing_prop *result) {
    terrain_hit floor;
    if (terrain_floor(self->ground, record->position, record->on_surface != 0, &floor) !=
        TERRAIN_HIT) {
        return false;
    }
    *result = stance_on(self->models, record, &floor);
    return true;
}

// An edit leaves most records where they were, so the search starts at `likely`.
static const plot_entry *find_entry(const plot *home, uint32_t id, uint32_t likely) {
    for (uint32_t i = 0; i < home->count; i++) {
        const plot_entry *entry = &home->entries[(likely + i) % home->count];
        if (entry->record.id == id) {
            return entry;
        }
    }
    return NULL;
}

static bool stands_alike(const prop *a, const prop *b) {
    return glms_vec3_eqv(a->position, b->position) && a->yaw == b->yaw && a->scale == b->scale &&
           a->kind == b->kind && a->on_surface == b->on_surface;
}

static void take_in(props *self, plot *home) {
    const dynmesh_snapshot *now = document_read(self->source, home->at, SHEET_PROPS);
    const prop *records = now->vertices[0];
    plot_entry *entries = allocate(now->vertex_count, sizeof *entries);
    for (uint32_t i = 0; i < now->vertex_count; i++) {
        const plot_entry *old = find_entry(home, records[i].id, i);
        if (old != NULL) {
            entries[i] = *old;
        }
        entries[i].unsettled |= old == NULL || !stands_alike(&old->record, &records[i]);
        entries[i].record = records[i];
    }
    free(home->entries);
    home->entries = entries;
    home->count = now->vertex_count;
    home->stale = false;
    dynmesh_release(now);
}

static void unsettle(plot *home, const dynmesh_bounds *region) {
    for (uint32_t i = 0; i < home->count; i++) {
        vec3s at = home->entries[i].record.position;
        home->entries[i].unsettled |= at.x >= region->min[0] && at.x <= region->max[0] &&
                                      at.z >= region->min[2] && at.z <= region->max[2];
    }
}

static void settle(props *self, plot *home) {
    home->touched = false;
    for (uint32_t i = 0; i < home->count; i++) {
        plot_entry *entry = &home->entries[i];
        if (entry->unsettled && props_stand(self, &entry->record, &entry->item)) {
            entry->unsettled = false;
            entry->shown = true;
            self->groundings++;
        }
        home->touched |= entry->unsettled; // on a border, it waits for the next tile too
    }
    plot_index(home);
}

static void follow_terrain(props *self, const terrain_change *change) {
    if (change->gone) {
        cells_remove(&self->hash, change->at);
        return;
    }
    plot *home = cells_find(&self->hash, change->at);
    if (home == NULL) {
        home = cells_add(&self->hash, change->at);
        home->stale = true;
    }
    unsettle(home, &change->region);
    home->touched = true;
}

// All the marking comes first, so a prop is grounded once however many changes reach it.
void props_update(props *self) {
    uint32_t count;
    const terrain_change *changes = terrain_changes(self->ground, &count);
    for (uint32_t i = 0; i < count; i++) {
        follow_terrain(self, &changes[i]);
    }
    for (plot *home = NULL; (home = cells_next(&self->hash, home)) != NULL;) {
        if (home->stale) {
            take_in(self, home);
            home->touched = true;
        }
        if (home->touched) {
            settle(self, home);
        }
    }
}

// ---- Picking -----------------------------------------------------------------------------------

typedef struct pick {
    vec3s origin;
    vec3s direction;
    float reach; // shortened by each hit
    const standing_prop *nearest;
} pick;

static bool crosses(const pick *ray, const dynmesh_bounds *box) {
    float enter = 0;
    float leave = ray->reach;
    for (int axis = 0; axis < 3; axis++) {
        float low = box->min[axis] - ray->origin.raw[axis];
        float high = box->max[axis] - ray->origin.raw[axis];
        float pace = ray->direction.raw[axis];
        if (pace != 0) {
            enter = fmaxf(enter, fminf(low / pace, high / pace));
            leave = fminf(leave, fmaxf(low / pace, high / pace));
        } else if (low > 0 || high < 0) {
            return false;
        }
    }
    return enter <= leave;
}

static void pick_triangles(const props *self, const standing_prop *item, pick *ray) {
    // The offset is taken first, so that nothing is lost far from the origin.
    mat3s to_model = glms_mat3_inv(glms_mat4_pick3(item->transform));
    vec3s offset = glms_vec3_sub(ray->origin, glms_vec3(item->transform.col[3]));
    dynmesh_ray local = {0};
    memcpy(local.origin, glms_mat3_mulv(to_model, offset).raw, sizeof local.origin);
    memcpy(local.direction, glms_mat3_mulv(to_model, ray->direction).raw, sizeof local.direction);
    dynmesh_hit hit;
    if (dynmesh_picker_cast_ray(self->pickers[item->model], &local, &hit, NULL) == DYNMESH_OK &&
        hit.found && hit.distance * item->record.scale <= ray->reach) {
        ray->reach = hit.distance * item->record.scale;
        ray->nearest = item;
    }
}

const standing_prop *props_pick(props *self, vec3s origin, vec3s direction, float reach) {
    pick ray = {origin, direction, reach, NULL};
    for (const plot *home = NULL; (home = cells_next(&self->hash, home)) != NULL;) {
        if (home->shown_count == 0 || !crosses(&ray, &home->bounds)) {
            continue;
        }
        for (uint32_t i = 0; i < home->count; i++) {
            const plot_entry *entry = &home->entries[i];
            if (entry->shown && crosses(&ray, &entry->item.bounds)) {
                pick_triangles(self, &entry->item, &ray);
            }
        }
    }
    return ray.nearest;
}

// ---- Looking up --------------------------------------------------------------------------------

const standing_prop *props_find(const props *self, vec3s position, uint32_t id) {
    const plot *home = cells_find(&self->hash, tile_at(position.x, position.z));
    const plot_entry *entry = home != NULL ? find_entry(home, id, 0) : NULL;
    return entry != NULL && entry->shown ? &entry->item : NULL;
}

void props_visit_near(const props *self, vec3s point, props_visitor *visitor, void *user) {
    cells_visit_near(&self->hash, point, visitor, user);
}

void props_visit_visible(const props *self, const dynmesh_frustum *frustum, props_visitor *visitor,
                         void *user) {
    for (const plot *home = NULL; (home = cells_next(&self->hash, home)) != NULL;) {
        if (home->shown_count == 0 || !dynmesh_frustum_sees(frustum, &home->bounds)) {
            continue;
        }
        for (uint32_t i = 0; i < home->count; i++) {
            const plot_entry *entry = &home->entries[i];
            if (entry->shown && dynmesh_frustum_sees(frustum, &entry->item.bounds)) {
                visitor(user, &entry->item);
            }
        }
    }
}

props_counters props_get_counters(const props *self) {
    props_counters result = {.groundings = self->groundings};
    for (const plot *home = NULL; (home = cells_next(&self->hash, home)) != NULL;) {
        result.standing += home->shown_count;
    }
    return result;
}
