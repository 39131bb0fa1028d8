// A history's steps: recording, undoing and redoing them.
#include "../mesh/reopen.h"
#include "history.h"

#define DM_DEFAULT_HISTORY_SIZE ((size_t)64 << 20)

// Stops following a destroyed mesh that no step can bring back.
static void let_go_if_lost(dynmesh_history *history, dm_followed *followed) {
    if (!followed->alive && !followed->parts) {
        dm_tell_host(history, followed->mesh, DYNMESH_MESH_FORGOTTEN);
        dynmesh__stop_following(history, followed);
    }
}

// Makes what was acquired the boundary. A mesh that has changed again since then stays listed.
static void accept_changed(dynmesh_history *history) {
    for (uint32_t i = history->changed_count; i-- > 0;) {
        dm_followed *followed = dm_changed_mesh(history, i);
        dynmesh_release(followed->last);
        followed->last = history->snapshots[i];
        followed->alive = followed->alive_now;
        if (dynmesh_current_version(followed->mesh) == followed->last->version &&
            dynmesh_is_destroyed(followed->mesh) != followed->alive) {
            dynmesh__unlist_changed(history, followed);
        }
        if (!followed->alive && !history->on_mesh) {
            dynmesh_history_remove_mesh(history, followed->mesh);
        } else {
            let_go_if_lost(history, followed);
        }
    }
}

// ---- Steps -------------------------------------------------------------------------------------

static void link_part(dm_part *part, int list, dm_part **head) {
    part->next[list] = *head;
    part->link[list] = head;
    if (*head) {
        (*head)->link[list] = &part->next[list];
    }
    *head = part;
}

static void free_part(dynmesh_history *history, dm_part *part) {
    for (int list = DM_IN_STEP; list <= DM_IN_MESH; list++) {
        *part->link[list] = part->next[list];
        if (part->next[list]) {
            part->next[list]->link[list] = part->link[list];
        }
    }
    history->size -= sizeof *part + part->size + part->mesh_share;
    dm_free(&history->allocator, part, sizeof *part + part->size);
}

// A step that was never kept lets no mesh go, since the next record needs them.
static void free_step(dynmesh_history *history, dm_step *step, bool was_kept) {
    for (int way = 0; way < 2; way++) {
        for (dm_part *part = step->parts[way], *next; part; part = next) {
            next = part->next[DM_IN_STEP];
            dm_followed *followed = part->followed;
            free_part(history, part);
            if (was_kept) {
                let_go_if_lost(history, followed);
            }
        }
    }
    history->size -= sizeof *step;
    dm_free(&history->allocator, step, sizeof *step);
}

static void forget_step(dynmesh_history *history, dm_step *step) {
    *(step->older ? &step->older->newer : &history->oldest) = step->newer;
    *(step->newer ? &step->newer->older : &history->newest) = step->older;
    history->to_undo = history->to_undo == step ? step->older : history->to_undo;
    history->step_counts[step->side]--;
    free_step(history, step, true);
}

static dm_step *step_to_redo(const dynmesh_history *history) {
    return history->to_undo ? history->to_undo->newer : history->oldest;
}

static void forget_steps_to_redo(dynmesh_history *history) {
    for (dm_step *step = step_to_redo(history), *next; step; step = next) {
        next = step->newer;
        forget_step(history, step);
    }
}

// Forgets the oldest steps until the rest are within `size`, but stops at `kept`, which may be
// NULL. There is nothing to redo.
static void forget_oldest_steps(dynmesh_history *history, size_t size, const dm_step *kept) {
    for (dm_step *step = history->oldest, *next; step != kept && history->size > size;
         step = next) {
        next = step->newer;
        forget_step(history, step);
    }
}

static void forget_every_step(dynmesh_history *history) {
    forget_steps_to_redo(history);
    forget_oldest_steps(history, 0, NULL);
}

// Makes `*step` too, if it is NULL.
static bool add_part(dynmesh_history *history, dm_step **step, dm_followed *followed, int way,
                     const dynmesh_patch *patch, size_t mesh_share) {
    if (!*step) {
        *step = dm_allocate(&history->allocator, sizeof **step);
        if (!*step) {
            return false;
        }
        **step = (dm_step){.side = DM_UNDO};
        history->size += sizeof **step;
    }
    dm_part *part = dm_allocate(&history->allocator, sizeof *part + patch->size);
    if (!part) {
        return false;
    }
    *part = (dm_part){
        .step = *step, .followed = followed, .mesh_share = mesh_share, .size = patch->size};
    if (patch->size) {
        memcpy(part->bytes, patch->bytes, patch->size);
    }
    link_part(part, DM_IN_STEP, &(*step)->parts[way]);
    link_part(part, DM_IN_MESH, &followed->parts);
    history->size += sizeof *part + patch->size + mesh_share;
    return true;
}

// Destroying a mesh frees its spares.
static size_t half_of_memory(dynmesh_mesh *mesh) {
    const dynmesh_counters counters = dynmesh_get_counters(mesh);
    return (size_t)((counters.bytes_held - counters.bytes_spare + 1) / 2);
}

// Adds a mesh's parts both ways, unless it is as it was.
static dynmesh_status add_parts(dynmesh_history *history, dm_step **step, dm_followed *followed,
                                dynmesh_error *error) {
    if (!followed->alive_now && !history->on_mesh) {
        return DYNMESH_OK;
    }
    size_t mesh_share = followed->alive != followed->alive_now ? half_of_memory(followed->mesh) : 0;
    const dynmesh_snapshot *ends[2] = {history->snapshots[followed->place], followed->last};
    // Nothing goes back to what a new mesh held earlier in its first step.
    bool is_new = !followed->alive && !followed->parts;
    bool differs = ends[0] != ends[1] && !is_new;
    for (int way = DM_REDO; way >= DM_UNDO; way--) {
        dynmesh_patch patch = {0};
        if (differs) {
            dynmesh_status status =
                dynmesh_patch_write(followed->patcher, ends[way], ends[1 - way], &patch, error);
            if (status) {
                return status;
            }
            differs = !patch.empty;
        }
        patch.size = differs ? patch.size : 0;
        if ((differs || mesh_share) &&
            !add_part(history, step, followed, way, &patch, mesh_share)) {
            return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for an undo step");
        }
    }
    return DYNMESH_OK;
}

static void keep_step(dynmesh_history *history, dm_step *step) {
    forget_steps_to_redo(history);
    step->older = history->newest;
    *(step->older ? &step->older->newer : &history->oldest) = step;
    history->newest = history->to_undo = step;
    history->step_counts[DM_UNDO]++;
    forget_oldest_steps(history, history->max_memory, step);
}

dynmesh_status dynmesh_history_record(dynmesh_history *history, dynmesh_error *error) {
    if (!history) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "history is NULL");
    }
    dynmesh__acquire_changed(history);
    dm_step *step = NULL;
    for (uint32_t i = 0; i < history->changed_count; i++) {
        dynmesh_status status = add_parts(history, &step, dm_changed_mesh(history, i), error);
        if (status) {
            if (step) {
                free_step(history, step, false);
            }
            dm_release_changed(history, history->changed_count);
            return status;
        }
    }
    accept_changed(history); // first, since forgetting steps asks which meshes are alive
    if (step) {
        keep_step(history, step);
    }
    return dm_succeed(error);
}

// ---- Undoing and redoing -----------------------------------------------------------------------

// A part with no patch gets an empty edit, so that it meets other edits as any part does.
static dynmesh_status begin_part(const dm_part *part, dynmesh_edit **edit, dynmesh_error *error) {
    const dm_followed *followed = part->followed;
    return part->size ? dynmesh_patch_begin(followed->patcher, followed->mesh, part->bytes,
                                            part->size, NULL, edit, error)
                      : dynmesh_edit_begin(followed->mesh, edit, error);
}

static dynmesh_status commit_parts(dynmesh_history *history, const dm_part *parts,
                                   dynmesh_error *error) {
    uint32_t count = 0;
    for (const dm_part *part = parts; part; part = part->next[DM_IN_STEP], count++) {
        const dm_followed *followed = part->followed;
        dynmesh_status status = begin_part(part, &history->edits[count], error);
        if (status) {
            while (count) {
                dynmesh_edit_abort(history->edits[--count]);
            }
            if (status == DYNMESH_NEEDS_FULL) { // yet the step fitted when this call recorded
                return DM_FAIL(error, DYNMESH_STALE,
                               "another thread committed to a mesh during the call");
            }
            return status;
        }
        (void)dynmesh_edit_require_version(history->edits[count], followed->last->version);
    }
    return dynmesh_edit_commit_all(history->edits, count, error);
}

// Moves each `last` to the version that these parts have just made. If another thread has already
// replaced one of those, returns false and moves none.
static bool follow_parts(dynmesh_history *history, const dm_part *parts) {
    bool ours = true;
    const dynmesh_snapshot **now = history->snapshots;
    for (const dm_part *part = parts; part; part = part->next[DM_IN_STEP], now++) {
        *now = dynmesh_acquire(part->followed->mesh);
        ours = ours && (*now)->version == part->followed->last->version + (part->size > 0);
    }
    now = history->snapshots;
    for (const dm_part *part = parts; part; part = part->next[DM_IN_STEP], now++) {
        const dynmesh_snapshot **last = &part->followed->last;
        dynmesh_release(ours ? *last : *now);
        *last = ours ? *now : *last;
    }
    return ours;
}

// Only a live mesh takes a commit. The history owns these until it gives them back or closes them.
static void reopen_destroyed(const dm_part *parts) {
    for (const dm_part *part = parts; part; part = part->next[DM_IN_STEP]) {
        if (!part->followed->alive) {
            dynmesh__reopen(part->followed->mesh);
        }
    }
}

// Destroys again those that are not to come back.
static void close_reopened(const dm_part *parts, bool committed) {
    for (const dm_part *part = parts; part; part = part->next[DM_IN_STEP]) {
        if (!part->followed->alive && !(committed && part->mesh_share)) {
            dynmesh_destroy(part->followed->mesh);
        }
    }
}

static void hand_over_meshes(const dynmesh_history *history, const dm_part *parts,
                             bool moves_boundary) {
    for (const dm_part *part = parts; part; part = part->next[DM_IN_STEP]) {
        if (part->mesh_share && part->followed->alive) {
            dm_tell_host(history, part->followed->mesh, DYNMESH_MESH_TAKEN_AWAY);
            dynmesh_destroy(part->followed->mesh);
        }
    }
    for (const dm_part *part = parts; part; part = part->next[DM_IN_STEP]) {
        dm_followed *followed = part->followed;
        if (part->mesh_share && !followed->alive) {
            dm_tell_host(history, followed->mesh, DYNMESH_MESH_GIVEN_BACK);
        }
        if (part->mesh_share && moves_boundary) {
            followed->alive = !followed->alive;
        }
    }
}

static dynmesh_status take_step(dynmesh_history *history, int way, dynmesh_error *error) {
    dynmesh_status status = dynmesh_history_record(history, error);
    if (status) {
        return status;
    }
    dm_step *step = way == DM_UNDO ? history->to_undo : step_to_redo(history);
    if (!step) {
        return DM_FAIL(error, DYNMESH_NO_STEP, "there is nothing to %s",
                       way == DM_UNDO ? "undo" : "redo");
    }
    reopen_destroyed(step->parts[way]);
    status = commit_parts(history, step->parts[way], error);
    close_reopened(step->parts[way], status == DYNMESH_OK);
    if (status) {
        return status;
    }
    // Otherwise the boundary stays, and the next record makes one new step of this commit and the
    // other thread's. Every step before it still applies.
    bool ours = follow_parts(history, step->parts[way]);
    if (ours) {
        history->to_undo = way == DM_UNDO ? step->older : step;
        step->side = 1 - way;
        history->step_counts[way]--;
        history->step_counts[1 - way]++;
    }
    hand_over_meshes(history, step->parts[way], ours);
    return DYNMESH_OK;
}

dynmesh_status dynmesh_history_undo(dynmesh_history *history, dynmesh_error *error) {
    return take_step(history, DM_UNDO, error);
}

dynmesh_status dynmesh_history_redo(dynmesh_history *history, dynmesh_error *error) {
    return take_step(history, DM_REDO, error);
}

void dynmesh_history_clear(dynmesh_history *history) {
    if (!history) {
        return;
    }
    dynmesh__acquire_changed(history);
    accept_changed(history);
    forget_every_step(history);
}

void dynmesh_history_remove_mesh(dynmesh_history *history, dynmesh_mesh *mesh) {
    dm_followed *followed = history && history->count ? *dm_link_of_mesh(history, mesh) : NULL;
    if (!followed) {
        return;
    }
    for (dm_part *part = followed->parts, *next; part; part = next) {
        next = part->next[DM_IN_MESH];
        dm_step *step = part->step;
        free_part(history, part);
        if (!step->parts[DM_UNDO] && !step->parts[DM_REDO]) {
            forget_step(history, step);
        }
    }
    dynmesh__stop_following(history, followed);
}

// ---- Lives -------------------------------------------------------------------------------------

dynmesh_status dynmesh_history_create(const dynmesh_history_desc *desc, dynmesh_history **history,
                                      dynmesh_error *error) {
    if (!history) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "history is NULL");
    }
    *history = NULL;
    const dynmesh_history_desc defaults = {0};
    desc = desc ? desc : &defaults;
    dynmesh_allocator allocator;
    if (DM_CHECK_RESERVED(desc, "dynmesh_history_desc", error) ||
        dynmesh__choose_allocator(&desc->allocator, &allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    dynmesh_history *made = dm_allocate(&allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a history");
    }
    *made = (dynmesh_history){.allocator = allocator,
                              .on_mesh = desc->on_mesh,
                              .user = desc->user,
                              .max_memory =
                                  desc->max_memory ? desc->max_memory : DM_DEFAULT_HISTORY_SIZE};
    dynmesh_status status = dynmesh_watchlist_create(
        &(dynmesh_watchlist_desc){.allocator = allocator}, &made->watchlist, error);
    if (status) {
        dm_free(&allocator, made, sizeof *made);
        return status;
    }
    *history = made;
    return DYNMESH_OK;
}

void dynmesh_history_destroy(dynmesh_history *history) {
    if (!history) {
        return;
    }
    forget_every_step(history);
    for (size_t i = 0; i < history->capacity; i++) {
        for (dm_followed *followed = history->slots[i], *next; followed; followed = next) {
            next = followed->next_in_slot;
            if (dynmesh_is_destroyed(followed->mesh)) {
                dm_tell_host(history, followed->mesh, DYNMESH_MESH_FORGOTTEN);
            }
            dynmesh__free_followed(history, followed);
        }
    }
    dynmesh_watchlist_destroy(history->watchlist);
    dm_free(&history->allocator, history->slots, history->capacity * DM_HISTORY_BYTES_PER_MESH);
    dm_free(&history->allocator, history, sizeof *history);
}

dynmesh_history_counters dynmesh_history_get_counters(const dynmesh_history *history) {
    return history ? (dynmesh_history_counters){.undo_steps = history->step_counts[DM_UNDO],
                                                .redo_steps = history->step_counts[DM_REDO],
                                                .bytes_held = history->size}
                   : (dynmesh_history_counters){0};
}
