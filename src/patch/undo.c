// An undo history, on the public patch API.
//
// 1. Each followed mesh's `last` is its content at the boundary between the steps to undo and those
//    to redo. So the nearest step's patches apply to it, once anything newer has been recorded.
// 2. A step holds its patches both ways from the start, so nothing can fail after an undo commits.
// 3. The steps fit in max_memory, or there is only one.
#include "../../include/dynmesh/patch.h"
#include "../base/error.h"
#include "../base/memory.h"

#include <string.h>

#define DM_DEFAULT_HISTORY_SIZE ((size_t)64 << 20)

enum { DM_UNDO, DM_REDO };

typedef struct dm_followed {
    dynmesh_patcher *patcher;
    const dynmesh_snapshot *last;
    uint32_t next_in_slot; // a number, or DYNMESH_NONE
} dm_followed;

// One mesh's patch in one direction.
typedef struct dm_part {
    struct dm_part *next;
    size_t mesh; // its number among those followed
    size_t size;
    unsigned char bytes[];
} dm_part;

typedef struct dm_step {
    struct dm_step *older, *newer;
    dm_part *parts[2]; // each direction lists the same meshes
} dm_step;

struct dynmesh_history {
    dynmesh_allocator allocator;
    size_t max_memory;
    size_t size;
    dm_step *oldest, *newest;
    dm_step *to_undo; // NULL if there is none. The steps after it are to redo.
    uint64_t step_counts[2];
    // One entry each per followed mesh. The last two are for use within a call.
    uint32_t count;
    dynmesh_mesh **meshes;
    dm_followed *followed;
    const dynmesh_snapshot **snapshots;
    dynmesh_edit **edits;
    size_t capacities[4];
    uint32_t *slots; // a hash table from a mesh to its number
    size_t slot_count;
};

// ---- Steps -------------------------------------------------------------------------------------

static void free_part(dynmesh_history *history, dm_part **link) {
    dm_part *part = *link;
    *link = part->next;
    history->size -= sizeof *part + part->size;
    dm_free(&history->allocator, part, sizeof *part + part->size);
}

static void free_parts(dynmesh_history *history, dm_step *step) {
    for (int way = 0; way < 2; way++) {
        while (step->parts[way]) {
            free_part(history, &step->parts[way]);
        }
    }
}

static void forget_step(dynmesh_history *history, dm_step *step, int side) {
    *(step->older ? &step->older->newer : &history->oldest) = step->newer;
    *(step->newer ? &step->newer->older : &history->newest) = step->older;
    history->to_undo = history->to_undo == step ? step->older : history->to_undo;
    history->step_counts[side]--;
    free_parts(history, step);
    history->size -= sizeof *step;
    dm_free(&history->allocator, step, sizeof *step);
}

static dm_step *step_to_redo(const dynmesh_history *history) {
    return history->to_undo ? history->to_undo->newer : history->oldest;
}

static void forget_steps_to_redo(dynmesh_history *history) {
    for (dm_step *step = step_to_redo(history), *next; step; step = next) {
        next = step->newer;
        forget_step(history, step, DM_REDO);
    }
}

// Forgets the oldest steps until the rest are within `size`, but stops at `kept`, which may be
// NULL. There is nothing to redo.
static void forget_oldest_steps(dynmesh_history *history, size_t size, const dm_step *kept) {
    for (dm_step *step = history->oldest, *next; step != kept && history->size > size;
         step = next) {
        next = step->newer;
        forget_step(history, step, DM_UNDO);
    }
}

static void forget_every_step(dynmesh_history *history) {
    forget_steps_to_redo(history);
    forget_oldest_steps(history, 0, NULL);
}

static dynmesh_status add_part(dynmesh_history *history, dm_step *step, uint32_t mesh, int way,
                               bool *empty, dynmesh_error *error) {
    const dm_followed *followed = &history->followed[mesh];
    const dynmesh_snapshot *ends[2] = {history->snapshots[mesh], followed->last};
    dynmesh_patch patch;
    dynmesh_status status =
        dynmesh_patch_write(followed->patcher, ends[way], ends[1 - way], &patch, error);
    *empty = patch.empty;
    if (status || patch.empty) {
        return status;
    }
    dm_part *part = dm_allocate(&history->allocator, sizeof *part + patch.size);
    if (!part) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for an undo step");
    }
    *part = (dm_part){.next = step->parts[way], .mesh = mesh, .size = patch.size};
    memcpy(part->bytes, patch.bytes, patch.size);
    step->parts[way] = part;
    history->size += sizeof *part + patch.size;
    return DYNMESH_OK;
}

static dynmesh_status keep_step(dynmesh_history *history, const dm_step *draft,
                                dynmesh_error *error) {
    dm_step *step = dm_allocate(&history->allocator, sizeof *step);
    if (!step) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for an undo step");
    }
    forget_steps_to_redo(history);
    *step = *draft;
    step->older = history->newest;
    *(step->older ? &step->older->newer : &history->oldest) = step;
    history->newest = history->to_undo = step;
    history->step_counts[DM_UNDO]++;
    history->size += sizeof *step;
    forget_oldest_steps(history, history->max_memory, step);
    return DYNMESH_OK;
}

dynmesh_status dynmesh_history_record(dynmesh_history *history, dynmesh_error *error) {
    if (!history) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "history is NULL");
    }
    dynmesh_acquire_all(history->meshes, history->count, history->snapshots);
    dm_step draft = {0};
    dynmesh_status status = DYNMESH_OK;
    for (uint32_t i = 0; i < history->count && !status; i++) {
        bool empty = history->snapshots[i] == history->followed[i].last;
        for (int way = DM_REDO; way >= DM_UNDO && !empty && !status; way--) {
            status = add_part(history, &draft, i, way, &empty, error);
        }
    }
    status = status || !draft.parts[DM_UNDO] ? status : keep_step(history, &draft, error);
    if (status) {
        free_parts(history, &draft);
    }
    for (uint32_t i = 0; i < history->count; i++) {
        const dynmesh_snapshot **last = &history->followed[i].last;
        dynmesh_release(status ? history->snapshots[i] : *last);
        *last = status ? *last : history->snapshots[i];
    }
    return status ? status : dm_succeed(error);
}

// ---- Undoing and redoing -----------------------------------------------------------------------

static dynmesh_status commit_parts(dynmesh_history *history, const dm_part *parts,
                                   dynmesh_error *error) {
    uint32_t count = 0;
    for (const dm_part *part = parts; part; part = part->next, count++) {
        const dm_followed *followed = &history->followed[part->mesh];
        dynmesh_status status =
            dynmesh_patch_begin(followed->patcher, history->meshes[part->mesh], part->bytes,
                                part->size, NULL, &history->edits[count], error);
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
    for (const dm_part *part = parts; part; part = part->next) {
        const dynmesh_snapshot *now = dynmesh_acquire(history->meshes[part->mesh]);
        history->snapshots[part->mesh] = now;
        ours = ours && now->version == history->followed[part->mesh].last->version + 1;
    }
    for (const dm_part *part = parts; part; part = part->next) {
        const dynmesh_snapshot **last = &history->followed[part->mesh].last;
        dynmesh_release(ours ? *last : history->snapshots[part->mesh]);
        *last = ours ? history->snapshots[part->mesh] : *last;
    }
    return ours;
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
    status = commit_parts(history, step->parts[way], error);
    if (status) {
        return status;
    }
    // Otherwise the boundary stays, and the next record makes one new step of this commit and the
    // other thread's. Every step before it still applies.
    if (follow_parts(history, step->parts[way])) {
        history->to_undo = way == DM_UNDO ? step->older : step;
        history->step_counts[way]--;
        history->step_counts[1 - way]++;
    }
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
    forget_every_step(history);
    dynmesh_acquire_all(history->meshes, history->count, history->snapshots);
    for (uint32_t i = 0; i < history->count; i++) {
        dynmesh_release(history->followed[i].last);
        history->followed[i].last = history->snapshots[i];
    }
}

// ---- Meshes ------------------------------------------------------------------------------------

// The link that holds a mesh's number, or DYNMESH_NONE where it would go. There are slots.
static uint32_t *link_of_mesh(const dynmesh_history *history, const dynmesh_mesh *mesh) {
    uint64_t hash = (uintptr_t)mesh * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    uint32_t *link = &history->slots[hash * history->slot_count >> 32];
    while (*link != DYNMESH_NONE && history->meshes[*link] != mesh) {
        link = &history->followed[*link].next_in_slot;
    }
    return link;
}

static uint32_t number_of_mesh(const dynmesh_history *history, const dynmesh_mesh *mesh) {
    return history->count ? *link_of_mesh(history, mesh) : DYNMESH_NONE;
}

static void enter_mesh(dynmesh_history *history, uint32_t mesh_number) {
    history->followed[mesh_number].next_in_slot = DYNMESH_NONE;
    *link_of_mesh(history, history->meshes[mesh_number]) = mesh_number;
}

static bool grow_mesh_slots(dynmesh_history *history) {
    uint32_t *slots = dynmesh__grow(&history->allocator, history->slots, sizeof *slots,
                                    (size_t)history->count + 1, &history->slot_count);
    if (!slots) {
        return false;
    }
    history->slots = memset(slots, 0xFF, history->slot_count * sizeof *slots);
    for (uint32_t mesh_number = 0; mesh_number < history->count; mesh_number++) {
        enter_mesh(history, mesh_number);
    }
    return true;
}

static bool make_room_for_mesh(dynmesh_history *history) {
    const dynmesh_allocator *allocator = &history->allocator;
    size_t count = (size_t)history->count + 1;
    size_t *capacities = history->capacities;
    void *meshes = dynmesh__grow(allocator, history->meshes, sizeof(void *), count, &capacities[0]);
    void *followed =
        dynmesh__grow(allocator, history->followed, sizeof(dm_followed), count, &capacities[1]);
    void *snapshots =
        dynmesh__grow(allocator, history->snapshots, sizeof(void *), count, &capacities[2]);
    void *edits = dynmesh__grow(allocator, history->edits, sizeof(void *), count, &capacities[3]);
    history->meshes = meshes ? meshes : history->meshes;
    history->followed = followed ? followed : history->followed;
    history->snapshots = snapshots ? snapshots : history->snapshots;
    history->edits = edits ? edits : history->edits;
    return meshes && followed && snapshots && edits &&
           (count <= history->slot_count || grow_mesh_slots(history));
}

dynmesh_status dynmesh_history_add_mesh(dynmesh_history *history, dynmesh_mesh *mesh,
                                        dynmesh_error *error) {
    if (!history || !mesh) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", history ? "mesh" : "history");
    }
    if (number_of_mesh(history, mesh) != DYNMESH_NONE) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the history follows this mesh already");
    }
    if (!make_room_for_mesh(history)) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a history's meshes");
    }
    dm_followed *followed = &history->followed[history->count];
    const dynmesh_patcher_desc desc = {.max_mesh_size = SIZE_MAX, .allocator = history->allocator};
    dynmesh_status status = dynmesh_patcher_create(&desc, &followed->patcher, error);
    if (!status) {
        dynmesh_follow(mesh);
        followed->last = dynmesh_acquire(mesh);
        history->meshes[history->count] = mesh;
        enter_mesh(history, history->count++);
    }
    return status;
}

static void let_go_of_mesh(const dynmesh_history *history, uint32_t mesh_number) {
    dynmesh_patcher_destroy(history->followed[mesh_number].patcher);
    dynmesh_release(history->followed[mesh_number].last);
    dynmesh_unfollow(history->meshes[mesh_number]);
}

void dynmesh_history_remove_mesh(dynmesh_history *history, dynmesh_mesh *mesh) {
    uint32_t mesh_number = history ? number_of_mesh(history, mesh) : DYNMESH_NONE;
    if (mesh_number == DYNMESH_NONE) {
        return;
    }
    *link_of_mesh(history, mesh) = history->followed[mesh_number].next_in_slot;
    let_go_of_mesh(history, mesh_number);
    uint32_t last = --history->count;
    if (mesh_number != last) {
        *link_of_mesh(history, history->meshes[last]) = mesh_number;
    }
    history->meshes[mesh_number] = history->meshes[last];
    history->followed[mesh_number] = history->followed[last];
    uint64_t to_undo = history->step_counts[DM_UNDO];
    uint64_t number = 0;
    for (dm_step *step = history->oldest, *next; step; step = next, number++) {
        next = step->newer;
        for (int way = 0; way < 2; way++) {
            for (dm_part **link = &step->parts[way]; *link;) {
                if ((*link)->mesh == mesh_number) {
                    free_part(history, link);
                } else {
                    (*link)->mesh = (*link)->mesh == last ? mesh_number : (*link)->mesh;
                    link = &(*link)->next;
                }
            }
        }
        if (!step->parts[DM_UNDO]) {
            forget_step(history, step, number < to_undo ? DM_UNDO : DM_REDO);
        }
    }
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
    *history = dm_allocate(&allocator, sizeof **history);
    if (!*history) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a history");
    }
    **history = (dynmesh_history){.allocator = allocator,
                                  .max_memory = desc->max_memory ? desc->max_memory
                                                                 : DM_DEFAULT_HISTORY_SIZE};
    return dm_succeed(error);
}

void dynmesh_history_destroy(dynmesh_history *history) {
    if (!history) {
        return;
    }
    forget_every_step(history);
    for (uint32_t mesh_number = 0; mesh_number < history->count; mesh_number++) {
        let_go_of_mesh(history, mesh_number);
    }
    const dynmesh_allocator *allocator = &history->allocator;
    dm_free(allocator, history->meshes, history->capacities[0] * sizeof(void *));
    dm_free(allocator, history->followed, history->capacities[1] * sizeof(dm_followed));
    dm_free(allocator, history->snapshots, history->capacities[2] * sizeof(void *));
    dm_free(allocator, history->edits, history->capacities[3] * sizeof(void *));
    dm_free(allocator, history->slots, history->slot_count * sizeof *history->slots);
    dm_free(allocator, history, sizeof *history);
}

dynmesh_history_counters dynmesh_history_get_counters(const dynmesh_history *history) {
    return history ? (dynmesh_history_counters){.undo_steps = history->step_counts[DM_UNDO],
                                                .redo_steps = history->step_counts[DM_REDO],
                                                .bytes_held = history->size}
                   : (dynmesh_history_counters){0};
}
