// Ending a call, and what happens when a copy fails after it was written or the device is lost.
#include "device.h"

static void lose_device(dynmesh_gpu *gpu) {
    gpu->losing = true;
    for (size_t i = 0; i < gpu->mirror_count; i++) {
        dynmesh_mirror *mirror = gpu->watches[i].mirror;
        dynmesh__upload_drop(mirror);
        dynmesh__prune_copies(mirror, UINT64_MAX, NULL);
        dynmesh__lose_front(mirror);
        mirror->obstacle = mirror->obstacle == DYNMESH_DEVICE_LOST ? mirror->obstacle : DYNMESH_OK;
    }
    dynmesh__reap_copies(gpu);
    gpu->losing = false;
    gpu->may_restart_frames = true;
    memset(gpu->debts, 0, sizeof gpu->debts);
}

// Gives up a copy that a mirror holds.
static void fail_copy(dynmesh_gpu *gpu, dm_copy *copy) {
    dynmesh_mirror *mirror = copy->mirror;
    if (copy == mirror->upload.copy) {
        const void *handle = copy->handle;
        dynmesh__round_drop(mirror->group);
        copy = dynmesh__find_copy(gpu, handle); // now the front copy, a spare, or gone
    }
    if (copy && copy == mirror->front) {
        dynmesh__lose_front(mirror);
    } else if (copy) {
        dm_copy **link = &mirror->spares;
        while (*link != copy) {
            link = &(*link)->next;
        }
        *link = copy->next;
        dynmesh__retire_copy(gpu, copy);
    }
}

static dm_copy *copy_touched_in_call(const dynmesh_mirror *mirror) {
    if (dm_touched_in_call(mirror->gpu, mirror->upload.copy)) {
        return mirror->upload.copy;
    }
    if (dm_touched_in_call(mirror->gpu, mirror->front)) {
        return mirror->front;
    }
    dm_copy *spare = mirror->spares;
    while (spare && !dm_touched_in_call(mirror->gpu, spare)) {
        spare = spare->next;
    }
    return spare;
}

static void fail_copies_touched_in_call(dynmesh_gpu *gpu) {
    for (size_t i = 0; i < gpu->mirror_count; i++) {
        dynmesh_mirror *mirror = gpu->watches[i].mirror;
        for (dm_copy *copy; (copy = copy_touched_in_call(mirror));) {
            fail_copy(gpu, copy);
            mirror->obstacle = DYNMESH_HOST_FAILED;
        }
    }
}

static dynmesh_status call_finish(dynmesh_gpu *gpu, dynmesh_status status, dynmesh_error *error) {
    dynmesh_error reason;
    (void)dm_succeed(&reason);
    dynmesh_status answer = gpu->host.finish(gpu->host.user, &reason);
    if (answer == DYNMESH_OK || status == DYNMESH_DEVICE_LOST) {
        return status;
    }
    gpu->counters.failures++;
    reason.message[sizeof reason.message - 1] = '\0';
    const char *colon = reason.message[0] ? ": " : "";
    if (answer == DYNMESH_DEVICE_LOST) {
        lose_device(gpu);
        return DM_FAIL(error, answer, "the host's finish found the device lost%s%s", colon,
                       reason.message);
    }
    fail_copies_touched_in_call(gpu);
    if (status && status != DYNMESH_RETRY) {
        return status; // the first failure is the one to report
    }
    return DM_FAIL(error, DYNMESH_HOST_FAILED, "the host's finish failed%s%s", colon,
                   reason.message);
}

dynmesh_status dynmesh__finish_call(dynmesh_gpu *gpu, dynmesh_status status, dynmesh_error *error) {
    if (status == DYNMESH_DEVICE_LOST) {
        lose_device(gpu);
    }
    // This repeats only after a failure that destroyed copies, and it creates none, so it ends.
    while (gpu->unfinished && gpu->host.finish) {
        gpu->unfinished = false;
        status = call_finish(gpu, status, error);
    }
    gpu->unfinished = false;
    gpu->call++;
    return status;
}

void dynmesh_gpu_report_lost(dynmesh_gpu *gpu) {
    if (gpu) {
        (void)dynmesh__finish_call(gpu, DYNMESH_DEVICE_LOST, NULL);
    }
}

void dynmesh_gpu_report_failure(dynmesh_gpu *gpu, void *handle) {
    dm_copy *copy = gpu ? dynmesh__find_copy(gpu, handle) : NULL;
    if (copy) {
        gpu->counters.failures++;
        fail_copy(gpu, copy);
        (void)dynmesh__finish_call(gpu, DYNMESH_OK, NULL);
    }
}
