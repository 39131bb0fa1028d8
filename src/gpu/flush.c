// A flush: sharing one frame's byte budget among the groups that are behind.
//
// Nothing starves, because the queue is by age and its head always moves. If the head fits the
// budget, nothing behind it may overshoot, so the debt ends and it gets a whole budget. If it does
// not fit, half of the allowance is set aside for it, and it also gets what the others leave.
#include "device.h"

#include "../base/sort.h"

// Streaming is not worth it if it would send more than this many times the edit.
#define DM_STREAMING_RATIO 4U
// After this many groups that do not fit, the rest of the queue is not even costed.
#define DM_MAX_MISSES 32U
// A spare copy that is not used for this many flushes is given up.
#define DM_SPARE_COPY_FLUSHES 300U

typedef struct dm_flush {
    dynmesh_gpu *gpu;
    uint64_t budget;
    uint64_t left;
    size_t turn_count;
    dynmesh_status status; // the first failure, or device loss
    dynmesh_error *error;
} dm_flush;

static uint64_t priority_delay(dynmesh_priority priority) {
    return priority == DYNMESH_PRIORITY_LOW ? 32 : priority == DYNMESH_PRIORITY_NORMAL ? 8 : 0;
}

static void queue_mirror(dm_flush *flush, dynmesh_mirror *mirror) {
    dynmesh_gpu *gpu = flush->gpu;
    dynmesh_group *group = mirror->group;
    mirror->behind_since = mirror->behind_since ? mirror->behind_since : gpu->flushes;
    if (group->queued_in != gpu->flushes) {
        group->queued_in = gpu->flushes;
        group->turn = flush->turn_count++;
        gpu->turns[group->turn] =
            (dm_turn){.group = group, .due = UINT64_MAX, .order = group->turn};
    }
    dm_turn *turn = &gpu->turns[group->turn];
    uint64_t due = mirror->behind_since + priority_delay(mirror->priority);
    turn->due = due < turn->due ? due : turn->due;
    turn->urgent = turn->urgent || mirror->priority == DYNMESH_PRIORITY_URGENT;
}

static void queue_mirrors(dm_flush *flush) {
    const dynmesh_gpu *gpu = flush->gpu;
    for (size_t i = 0; i < gpu->mirror_count; i++) {
        if (dynmesh_current_version(gpu->watches[i].mesh) == gpu->watches[i].settled) {
            continue;
        }
        dynmesh_mirror *mirror = gpu->watches[i].mirror;
        if (gpu->flushes > DM_SPARE_COPY_FLUSHES && !dynmesh__is_behind(mirror)) {
            dynmesh__prune_copies(mirror, gpu->flushes - DM_SPARE_COPY_FLUSHES, NULL);
        }
        if (dynmesh__is_behind(mirror)) {
            queue_mirror(flush, mirror);
        } else {
            dynmesh__settle_mirror(mirror);
        }
    }
}

static bool turn_comes_before(const void *a, const void *b) {
    const dm_turn *left = a;
    const dm_turn *right = b;
    if (left->urgent != right->urgent) {
        return left->urgent;
    }
    return left->due != right->due ? left->due < right->due : left->order < right->order;
}

static dynmesh_status note_outcome(dm_flush *flush, dynmesh_status status,
                                   const dynmesh_error *cause) {
    bool failed = status && status != DYNMESH_PENDING && status != DYNMESH_RETRY;
    if (failed && (!flush->status || status == DYNMESH_DEVICE_LOST)) {
        flush->status = status;
        if (flush->error) {
            *flush->error = *cause;
        }
    }
    return status;
}

static bool begin_turn(dm_flush *flush, const dm_turn *turn) {
    dynmesh_error cause;
    return !note_outcome(flush, dynmesh__round_begin(turn->group, &cause), &cause);
}

static dynmesh_status run_turn(dm_flush *flush, const dm_turn *turn, bool in_place) {
    dm_allowance allowance = {flush->left, turn->may_overshoot, 0};
    dynmesh_error cause;
    dynmesh_status status = dynmesh__round_run(turn->group, in_place, &allowance, &cause);
    bool overshot = allowance.spent > flush->left && status != DYNMESH_DEVICE_LOST;
    flush->gpu->counters.debt += overshot ? allowance.spent - flush->left : 0;
    flush->left = allowance.bytes;
    return note_outcome(flush, status, &cause);
}

// Serves the groups that can finish in this flush, and marks those that never could.
static void serve_small(dm_flush *flush) {
    uint64_t set_aside = 0;
    uint32_t misses = 0;
    bool passed_over = false;
    for (size_t i = 0; i < flush->turn_count && flush->status != DYNMESH_DEVICE_LOST; i++) {
        dm_turn *turn = &flush->gpu->turns[i];
        if (turn->urgent || flush->budget == UINT64_MAX) {
            dynmesh_error cause;
            (void)note_outcome(flush, dynmesh__catch_up_group(turn->group, &cause), &cause);
            continue;
        }
        if (flush->left == 0 || misses == DM_MAX_MISSES) {
            break;
        }
        if (!begin_turn(flush, turn)) {
            continue;
        }
        uint64_t cost = dynmesh__round_cost(turn->group, true);
        if (cost <= flush->left) {
            (void)run_turn(flush, turn, true);
            continue;
        }
        bool started = dynmesh__round_started(turn->group);
        turn->large = started || cost > flush->budget;
        turn->may_overshoot = !passed_over;
        passed_over = passed_over || !turn->large;
        misses++;
        if (turn->large && set_aside == 0) {
            set_aside = flush->left - flush->left / 2;
            flush->left -= set_aside;
        }
        if (!started) {
            dynmesh__round_drop(turn->group);
        }
    }
    flush->left += set_aside;
}

// One at a time, so that few versions are pinned and few hidden copies exist.
static void serve_large(dm_flush *flush) {
    const dynmesh_gpu *gpu = flush->gpu;
    for (size_t i = 0; i < flush->turn_count && flush->left; i++) {
        const dm_turn *turn = &gpu->turns[i];
        if (flush->status == DYNMESH_DEVICE_LOST || !turn->large || !begin_turn(flush, turn)) {
            continue;
        }
        bool in_place = gpu->host.limits.whole_arrays ||
                        dynmesh__round_cost(turn->group, false) >
                            dynmesh__round_cost(turn->group, true) * DM_STREAMING_RATIO;
        if (run_turn(flush, turn, in_place) == DYNMESH_PENDING) {
            return;
        }
    }
}

static void count_if_behind(const dynmesh_mirror *mirror) {
    if (dynmesh__is_behind(mirror)) {
        dynmesh_gpu_counters *counters = &mirror->gpu->counters;
        uint64_t lag = mirror->behind_since ? mirror->gpu->flushes - mirror->behind_since + 1 : 1;
        counters->mirrors_behind++;
        counters->longest_lag = lag > counters->longest_lag ? lag : counters->longest_lag;
    }
}

static void count_lag(const dm_flush *flush) {
    dynmesh_gpu *gpu = flush->gpu;
    gpu->counters.mirrors_behind = gpu->counters.longest_lag = 0;
    if (flush->status == DYNMESH_DEVICE_LOST) { // those that were not queued are behind too
        for (size_t i = 0; i < gpu->mirror_count; i++) {
            count_if_behind(gpu->watches[i].mirror);
        }
        return;
    }
    for (size_t i = 0; i < flush->turn_count; i++) {
        for (const dynmesh_mirror *mirror = gpu->turns[i].group->members; mirror;
             mirror = mirror->next_member) {
            count_if_behind(mirror);
        }
    }
}

dynmesh_status dynmesh_gpu_flush(dynmesh_gpu *gpu, size_t budget, dynmesh_error *error) {
    if (!gpu) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "gpu is NULL");
    }
    dm_flush flush = {.gpu = gpu, .budget = budget ? budget : UINT64_MAX, .error = error};
    uint64_t paid = gpu->counters.debt < flush.budget ? gpu->counters.debt : flush.budget;
    gpu->counters.debt -= paid;
    flush.left = flush.budget - paid;
    gpu->flushes++;
    gpu->before_draws = !gpu->flushed;
    gpu->flushed = true;

    queue_mirrors(&flush);
    dynmesh__sort(gpu->turns, flush.turn_count, sizeof *gpu->turns, turn_comes_before);
    serve_small(&flush);
    serve_large(&flush);
    if (flush.status == DYNMESH_DEVICE_LOST) {
        dynmesh_gpu_report_lost(gpu);
    }
    count_lag(&flush);

    gpu->before_draws = false;
    return flush.status ? flush.status : dm_succeed(error);
}

dynmesh_status dynmesh_upload_if_dirty(dynmesh_mirror *mirror, dynmesh_upload_result *result,
                                       dynmesh_error *error) {
    dynmesh_status status = DYNMESH_OK;
    bool uploaded = false;
    if (!mirror) {
        status = DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "mirror is NULL");
    } else if (dynmesh__is_behind(mirror)) {
        uint64_t switches = mirror->switches;
        status = dynmesh__catch_up_group(mirror->group, error);
        if (status == DYNMESH_DEVICE_LOST) {
            dynmesh_gpu_report_lost(mirror->gpu);
        }
        uploaded = mirror->switches != switches && mirror->drawable.version != DYNMESH_NO_VERSION;
    } else if (mirror->needs_data) {
        status = DM_FAIL(error, DYNMESH_NEEDS_DATA,
                         "mirror \"%s\" has nothing on the GPU, and no mesh or snapshot to upload",
                         mirror->name);
    }
    if (result) {
        *result = (dynmesh_upload_result){.uploaded = uploaded,
                                          .version = dynmesh_mirror_version(mirror)};
    }
    return status ? status : dm_succeed(error);
}
