// What a mirror shows, whether it is behind, and how it gives up an upload.
#include "steps.h"

// ---- State -------------------------------------------------------------------------------------

void dynmesh__settle_mirror(dynmesh_mirror *mirror) {
    bool behind = dm_is_behind(mirror);
    if (!behind) {
        mirror->behind_since = 0;
        mirror->obstacle = DYNMESH_OK;
    }
    if (!behind && mirror->lets_go) {
        dynmesh__prune_copies(mirror, UINT64_MAX, NULL);
        // If the host's finish fails, this is the only data to replace the copy from.
        if (!dm_touched_in_call(mirror->gpu, mirror->front)) {
            dynmesh_release(mirror->aim);
            mirror->aim = NULL;
            mirror->lets_go = false;
        }
    }
    bool needs_data = !behind && mirror->drawable.version == DYNMESH_NO_VERSION;
    mirror->gpu->counters.mirrors_needing_data += (uint64_t)needs_data - mirror->needs_data;
    mirror->needs_data = needs_data;
    uint64_t settled = mirror->mesh ? mirror->drawable.version : DYNMESH_NO_VERSION;
    mirror->gpu->watches[mirror->watch] =
        (dm_mirror_watch){mirror->mesh, behind || mirror->spares ? DM_UNSETTLED : settled, mirror};
}

dynmesh_status dynmesh_mirror_status(const dynmesh_mirror *mirror) {
    if (!mirror) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (dm_is_behind(mirror)) {
        return mirror->obstacle ? mirror->obstacle : DYNMESH_PENDING;
    }
    return mirror->needs_data ? DYNMESH_NEEDS_DATA : DYNMESH_OK;
}

// ---- Drawables ---------------------------------------------------------------------------------

const dynmesh_drawable *dynmesh_mirror_drawable(const dynmesh_mirror *mirror) {
    return mirror && mirror->drawable.layout ? &mirror->drawable : NULL;
}

uint64_t dynmesh_mirror_version(const dynmesh_mirror *mirror) {
    return mirror ? mirror->drawable.version : DYNMESH_NO_VERSION;
}

void dynmesh__lose_front(dynmesh_mirror *mirror) {
    dm_show_version(mirror, NULL);
    dynmesh__retire_copy(mirror->gpu, dynmesh__take_front(mirror));
    dynmesh__settle_mirror(mirror);
}

// ---- Uploads ------------------------------------------------------------------------------------

void dynmesh__upload_drop(dynmesh_mirror *mirror) {
    const dm_upload upload = mirror->upload;
    mirror->upload = (dm_upload){0};
    if (upload.copy && upload.copy != mirror->front) {
        if (upload.started && !upload.written) {
            dynmesh__retire_copy(mirror->gpu, upload.copy); // it holds no one version
        } else {
            dynmesh__shelve_copy(mirror, upload.copy);
        }
    }
    dynmesh_release(upload.target);
    dynmesh__settle_mirror(mirror);
}
