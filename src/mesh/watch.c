// Watchlists: which of many meshes have changed.
#include "mesh.h"

#include "../base/error.h"

struct dm_watcher {
    dm_watcher *previous, *next; // in one of its list's rings
    dm_watcher *sibling;         // of the same mesh
    dynmesh_watchlist *list;
    dynmesh_mesh *mesh;
    void *user;
    bool queued;
};

struct dynmesh_watchlist {
    dynmesh_allocator allocator;
    dm_lock lock;
    dm_watcher quiet, queued; // the heads of the rings
};

static void leave_ring(const dm_watcher *watcher) {
    watcher->previous->next = watcher->next;
    watcher->next->previous = watcher->previous;
}

static void join_ring(dm_watcher *watcher, bool queued) {
    dm_watcher *head = queued ? &watcher->list->queued : &watcher->list->quiet;
    watcher->queued = queued;
    watcher->previous = head->previous;
    watcher->next = head;
    head->previous = head->previous->next = watcher;
}

void dynmesh__tell_watchers(dm_watcher *chain) {
    for (dm_watcher *watcher = chain; watcher; watcher = watcher->sibling) {
        dm_lock_take(&watcher->list->lock);
        if (!watcher->queued) {
            leave_ring(watcher);
            join_ring(watcher, true);
        }
        dm_lock_give(&watcher->list->lock);
    }
}

dynmesh_status dynmesh_watchlist_create(const dynmesh_watchlist_desc *desc,
                                        dynmesh_watchlist **list, dynmesh_error *error) {
    if (!list) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "list is NULL");
    }
    *list = NULL;
    const dynmesh_watchlist_desc given = desc ? *desc : (dynmesh_watchlist_desc){0};
    dynmesh_allocator allocator;
    dynmesh_status status = DM_CHECK_RESERVED(&given, "dynmesh_watchlist_desc", error);
    status = status ? status : dynmesh__choose_allocator(&given.allocator, &allocator, error);
    if (status) {
        return status;
    }
    dynmesh_watchlist *made = dm_allocate(&allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a watchlist");
    }
    *made = (dynmesh_watchlist){.allocator = allocator,
                                .quiet = {.previous = &made->quiet, .next = &made->quiet},
                                .queued = {.previous = &made->queued, .next = &made->queued}};
    *list = made;
    return dm_succeed(error);
}

// Under the mesh's lock: the link to this list's watcher, or the end of the chain.
static dm_watcher **find_watcher(const dynmesh_watchlist *list, dynmesh_mesh *mesh) {
    dm_watcher **link = &mesh->watchers;
    while (*link && (*link)->list != list) {
        link = &(*link)->sibling;
    }
    return link;
}

dynmesh_status dynmesh_watchlist_add(dynmesh_watchlist *list, dynmesh_mesh *mesh, void *user,
                                     dynmesh_error *error) {
    if (!list || !mesh) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", list ? "mesh" : "list");
    }
    dm_watcher *watcher = dm_allocate(&list->allocator, sizeof *watcher);
    if (!watcher) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for watching a mesh");
    }
    *watcher = (dm_watcher){.list = list, .mesh = mesh, .user = user};
    dm_lock_take(&mesh->lock);
    dm_watcher **link = find_watcher(list, mesh);
    bool listed = *link != NULL;
    if (!listed) {
        *link = watcher;
        dm_lock_take(&list->lock);
        join_ring(watcher, false);
        dm_lock_give(&list->lock);
    }
    dm_lock_give(&mesh->lock);
    if (listed) {
        dm_free(&list->allocator, watcher, sizeof *watcher);
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the mesh is in this watchlist already");
    }
    dynmesh_follow(mesh);
    return dm_succeed(error);
}

void dynmesh_watchlist_remove(dynmesh_watchlist *list, dynmesh_mesh *mesh) {
    if (!list || !mesh) {
        return;
    }
    dm_lock_take(&mesh->lock);
    dm_watcher **link = find_watcher(list, mesh);
    dm_watcher *watcher = *link;
    if (watcher) {
        *link = watcher->sibling;
        dm_lock_take(&list->lock);
        leave_ring(watcher);
        dm_lock_give(&list->lock);
    }
    dm_lock_give(&mesh->lock);
    if (watcher) {
        dm_free(&list->allocator, watcher, sizeof *watcher);
        dynmesh_unfollow(mesh);
    }
}

static dynmesh_mesh *any_watched(dynmesh_watchlist *list) {
    dm_lock_take(&list->lock);
    dynmesh_mesh *mesh = list->quiet.next->mesh ? list->quiet.next->mesh : list->queued.next->mesh;
    dm_lock_give(&list->lock);
    return mesh;
}

void dynmesh_watchlist_destroy(dynmesh_watchlist *list) {
    if (!list) {
        return;
    }
    for (dynmesh_mesh *mesh = any_watched(list); mesh; mesh = any_watched(list)) {
        dynmesh_watchlist_remove(list, mesh);
    }
    dm_free(&list->allocator, list, sizeof *list);
}

dynmesh_mesh *dynmesh_watchlist_next(dynmesh_watchlist *list, void **user) {
    dynmesh_mesh *mesh = NULL;
    void *its_user = NULL;
    if (list) {
        dm_lock_take(&list->lock);
        dm_watcher *watcher = list->queued.next;
        mesh = watcher->mesh;
        its_user = watcher->user;
        if (mesh) {
            leave_ring(watcher);
            join_ring(watcher, false);
        }
        dm_lock_give(&list->lock);
    }
    if (user) {
        *user = its_user;
    }
    return mesh;
}
