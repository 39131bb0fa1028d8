// The meshes that a history follows, and which of them have changed.
#include "history.h"

void dynmesh__unlist_changed(dynmesh_history *history, dm_followed *followed) {
    dm_followed *moved = dm_changed_mesh(history, --history->changed_count);
    history->changed[followed->place] = moved->mesh;
    moved->place = followed->place;
    followed->place = SIZE_MAX;
}

static void list_as_changed(dynmesh_history *history, dm_followed *followed) {
    followed->place = history->changed_count;
    history->changed[history->changed_count++] = followed->mesh;
}

// Lists the meshes that wait in the watchlist, and returns whether any was not listed yet. Other
// threads could keep it from ever emptying, but a mesh that comes twice is behind all that waited.
static bool list_changed(dynmesh_history *history) {
    uint32_t before = history->changed_count;
    history->round++;
    for (void *user; dynmesh_watchlist_next(history->watchlist, &user);) {
        dm_followed *followed = user;
        if (followed->seen_in_round == history->round) {
            break;
        }
        followed->seen_in_round = history->round;
        if (followed->place == SIZE_MAX) {
            list_as_changed(history, followed);
        }
    }
    return history->changed_count > before;
}

// Another thread's commit_all may reach a listed mesh and an unlisted one, so this starts again if
// the list grows, which it cannot do for ever.
void dynmesh__acquire_changed(dynmesh_history *history) {
    uint32_t held = 0;
    (void)list_changed(history);
    do {
        dm_release_changed(history, held);
        held = history->changed_count;
        for (uint32_t i = 0; i < held; i++) { // first, so that a destroyed one's version is final
            dm_changed_mesh(history, i)->alive_now = !dynmesh_is_destroyed(history->changed[i]);
        }
        dynmesh_acquire_all(history->changed, held, history->snapshots);
    } while (list_changed(history));
}

static bool make_room_for_mesh(dynmesh_history *history) {
    if (history->count < history->capacity) {
        return true;
    }
    // This cannot overflow, since each of the meshes so far takes more memory than it adds here.
    size_t capacity = history->capacity ? 2 * history->capacity : 4;
    void **room = dm_allocate(&history->allocator, capacity * DM_HISTORY_BYTES_PER_MESH);
    if (!room) {
        return false;
    }
    const dynmesh_history old = *history;
    history->capacity = capacity;
    history->slots = memset(room, 0, capacity * sizeof *room);
    history->changed = (void *)(room + capacity);
    history->snapshots = (void *)(room + 2 * capacity);
    history->edits = (void *)(room + 3 * capacity);
    for (uint32_t i = 0; i < old.changed_count; i++) {
        history->changed[i] = old.changed[i];
    }
    for (size_t i = 0; i < old.capacity; i++) {
        for (dm_followed *followed = old.slots[i], *next; followed; followed = next) {
            next = followed->next_in_slot;
            followed->next_in_slot = NULL;
            *dm_link_of_mesh(history, followed->mesh) = followed;
        }
    }
    dm_free(&history->allocator, old.slots, old.capacity * DM_HISTORY_BYTES_PER_MESH);
    return true;
}

void dynmesh__free_followed(const dynmesh_history *history, dm_followed *followed) {
    dynmesh_patcher_destroy(followed->patcher);
    dynmesh_release(followed->last);
    dynmesh_watchlist_remove(history->watchlist, followed->mesh);
    dm_free(&history->allocator, followed, sizeof *followed);
}

void dynmesh__stop_following(dynmesh_history *history, dm_followed *followed) {
    if (followed->place != SIZE_MAX) {
        dynmesh__unlist_changed(history, followed);
    }
    *dm_link_of_mesh(history, followed->mesh) = followed->next_in_slot;
    history->count--;
    dynmesh__free_followed(history, followed);
}

static dynmesh_status add_to_history(dynmesh_history *history, dynmesh_mesh *mesh, bool is_new,
                                     dynmesh_error *error) {
    if (!history || !mesh) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", history ? "mesh" : "history");
    }
    if (is_new && !history->on_mesh) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "the history has no on_mesh, so undo could not take a new mesh away");
    }
    if (history->count && *dm_link_of_mesh(history, mesh)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the history follows this mesh already");
    }
    dm_followed *followed =
        make_room_for_mesh(history) ? dm_allocate(&history->allocator, sizeof *followed) : NULL;
    if (!followed) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a history's meshes");
    }
    *followed = (dm_followed){.mesh = mesh, .place = SIZE_MAX};
    const dynmesh_patcher_desc desc = {.max_mesh_size = SIZE_MAX, .allocator = history->allocator};
    dynmesh_status status = dynmesh_patcher_create(&desc, &followed->patcher, error);
    status = status ? status : dynmesh_watchlist_add(history->watchlist, mesh, followed, error);
    if (status) {
        dynmesh__free_followed(history, followed);
        return status;
    }
    followed->last = dynmesh_acquire(mesh); // once it is watched, so that no commit is missed
    *dm_link_of_mesh(history, mesh) = followed;
    history->count++;
    followed->alive = !is_new && !dynmesh_is_destroyed(mesh);
    if (!followed->alive) {
        list_as_changed(history, followed);
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_history_add_mesh(dynmesh_history *history, dynmesh_mesh *mesh,
                                        dynmesh_error *error) {
    return add_to_history(history, mesh, false, error);
}

dynmesh_status dynmesh_history_add_new_mesh(dynmesh_history *history, dynmesh_mesh *mesh,
                                            dynmesh_error *error) {
    return add_to_history(history, mesh, true, error);
}
