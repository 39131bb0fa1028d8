// A flush: sharing one frame's byte budget among the groups that are behind.
//
// Nothing starves, because the queue is by age and its head always moves. If the head fits the
// budget, nothing behind it may overshoot, so the debt ends and it gets a whole budget. If it does
// not fit, half of the allowance is set aside for it, and it also gets what the others leave.
//
// An overshoot is a debt of the mirror that wrote it. That mirror's group queues as if its priority
// were low, and pays the debt from its own share before its next large update. Whatever a flush
// leaves unspent pays debts too.
#include "device.h"

// Streaming is not worth it if it would send more than this many times the edit.
#define DM_STREAMING_RATIO 4U

typedef struct dm_flush {
    dynmesh_gpu *gpu;
    uint64_t budget;
    uint64_t left;
    size_t turn_count;
    bool overshot;
    bool keeps_place;      // among the debts, for a large write that the host has asked to retry
    dynmesh_status status; // the first failure, or device loss
    dynmesh_error *error;
} dm_flush;

// ---- Debts --------------------------------------------------------------------------------------

// The smallest debt of at least `least` bytes, or NULL. With 0, a free place comes first.
static dm_debt *smallest_debt(dynmesh_gpu *gpu, uint64_t least) {
    dm_debt *smallest = NULL;
    for (dm_debt *debt = gpu->debts; debt < gpu->debts + DM_MAX_DEBTS; debt++) {
        if (debt->bytes >= least && (!smallest || debt->bytes < smallest->bytes)) {
            smallest = debt;
        }
    }
    return smallest;
}

// A write that must be retried keeps the last free place from those behind it. Otherwise it could
// not be offered again until a debt was paid, and would lose its turn in the host's own queue.
static bool has_place_for_debt(const dm_flush *flush) {
    uint32_t places = 0;
    for (uint32_t i = 0; i < DM_MAX_DEBTS; i++) {
        places += flush->gpu->debts[i].bytes == 0;
    }
    return places > (flush->keeps_place ? 1U : 0U);
}

// Returns how much of `bytes` it took.
static uint64_t pay_debt(dm_flush *flush, dm_debt *debt, uint64_t bytes) {
    uint64_t paid = debt->bytes < bytes ? debt->bytes : bytes;
    *debt = paid < debt->bytes ? (dm_debt){debt->mirror, debt->bytes - paid} : (dm_debt){0};
    flush->left -= paid;
    return paid;
}

static void pay_debts_with_the_rest(dm_flush *flush) {
    for (dm_debt *debt; flush->left && (debt = smallest_debt(flush->gpu, 1));) {
        (void)pay_debt(flush, debt, flush->left);
    }
}

// ---- Serving ------------------------------------------------------------------------------------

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

static bool begin_turn(dm_flush *flush, dynmesh_group *group) {
    dynmesh_error cause;
    return !note_outcome(flush, dynmesh__round_begin(group, &cause), &cause);
}

// Lets a round that has begun write `share` bytes of what is left.
static dynmesh_status run_turn(dm_flush *flush, dynmesh_group *group, bool in_place,
                               uint64_t share) {
    dm_allowance allowance = {.bytes = share,
                              .may_overshoot = group->may_overshoot && !flush->overshot &&
                                               has_place_for_debt(flush)};
    dynmesh_error cause;
    dynmesh_status status = dynmesh__round_run(group, in_place, &allowance, &cause);
    if (allowance.overshot_by) {
        *smallest_debt(flush->gpu, 0) = (dm_debt){allowance.overshot_by, allowance.spent - share};
        flush->overshot = true;
    }
    flush->keeps_place = flush->keeps_place || (group->large && status == DYNMESH_RETRY);
    flush->left -= share - allowance.bytes;
    return note_outcome(flush, status, &cause);
}

// Spends `share` bytes on the group's debts and then on its update. Returns whether the group could
// use more.
static bool run_large_turn(dm_flush *flush, dynmesh_group *group, uint64_t share) {
    for (dm_debt *debt; share && (debt = dynmesh__debt_of_group(group));) {
        share -= pay_debt(flush, debt, share);
    }
    if (share == 0) {
        return true;
    }
    if (!begin_turn(flush, group)) {
        return false;
    }
    bool in_place =
        flush->gpu->host.limits.whole_arrays ||
        dynmesh__round_cost(group, false) > dynmesh__round_cost(group, true) * DM_STREAMING_RATIO;
    return run_turn(flush, group, in_place, share) == DYNMESH_PENDING;
}

// Uploads for the group if that fits what is left. Returns whether it has to wait for bytes.
static bool serve_if_it_fits(dm_flush *flush, dynmesh_group *group) {
    group->known_cost = 0;
    if (!begin_turn(flush, group)) {
        return false;
    }
    uint64_t cost = dynmesh__round_cost(group, true);
    if (cost <= flush->left) {
        (void)run_turn(flush, group, true, flush->left);
        return false;
    }
    group->known_cost = cost;
    if (!dynmesh__round_started(group)) {
        dynmesh__round_drop(group);
    }
    return true;
}

// Returns whether the turn is over. One that has succeeded leaves the queue.
static bool serve_directly(dm_flush *flush, dm_turn *turn, uint64_t *room) {
    dynmesh_status status;
    dynmesh_error cause;
    if (!dynmesh__upload_directly(turn->group->members, room, &status, &cause)) {
        return false;
    }
    turn->group = note_outcome(flush, status, &cause) ? turn->group : NULL;
    return true;
}

// Serves the groups that can finish in this flush, and marks those that never could. Returns how
// many turns it came to.
static size_t serve_small(dm_flush *flush) {
    uint64_t set_aside = 0;
    bool small_waits = false;
    bool large_waits = false;
    size_t i = 0;
    for (; i < flush->turn_count && flush->status != DYNMESH_DEVICE_LOST; i++) {
        dm_turn *turn = &flush->gpu->turns[i];
        dynmesh_group *group = turn->group;
        group->large = group->may_overshoot = false;
        if (turn->rank < DM_NOT_URGENT || flush->budget == UINT64_MAX) {
            if (!serve_directly(flush, turn, &(uint64_t){UINT64_MAX})) {
                dynmesh_error cause;
                (void)note_outcome(flush, dynmesh__catch_up_group(group, &cause), &cause);
            }
            continue;
        }
        if (flush->left == 0) {
            break;
        }
        // Costs seldom fall, so behind the first group that waits the last cost is trusted. A long
        // queue is then costed once, and not in every flush.
        bool too_dear = (small_waits || large_waits) && group->known_cost > flush->left;
        if (!too_dear &&
            (serve_directly(flush, turn, &flush->left) || !serve_if_it_fits(flush, group))) {
            continue;
        }
        group->large = group->known_cost > flush->budget || dynmesh__round_started(group);
        group->may_overshoot = !small_waits;
        small_waits = small_waits || !group->large;
        if (group->large && !large_waits) {
            uint64_t half = flush->left - flush->left / 2;
            if (group->refused) { // ask at once, so that nothing is kept for another refusal
                group->large = run_large_turn(flush, group, half);
            } else {
                set_aside = half;
                flush->left -= half;
            }
            large_waits = group->large;
        }
    }
    flush->left += set_aside;
    return i;
}

// One at a time, so that few versions are pinned and few hidden copies exist.
static void serve_large(dm_flush *flush, size_t turn_count) {
    for (size_t i = 0; i < turn_count && flush->status != DYNMESH_DEVICE_LOST; i++) {
        dynmesh_group *group = flush->gpu->turns[i].group;
        if (group && group->large && run_large_turn(flush, group, flush->left)) {
            return;
        }
    }
}

// ---- The public calls ---------------------------------------------------------------------------

// A detached mirror keeps its snapshot until the host's finish has succeeded.
static void let_go_if_detached(dynmesh_mirror *mirror) {
    if (mirror->lets_go) {
        dynmesh__settle_mirror(mirror);
    }
}

static void review_mirror(dynmesh_mirror *mirror) {
    let_go_if_detached(mirror);
    if (dm_is_behind(mirror)) {
        dynmesh_gpu_counters *counters = &mirror->gpu->counters;
        uint64_t lag = mirror->behind_since ? mirror->gpu->flushes - mirror->behind_since + 1 : 1;
        counters->mirrors_behind++;
        counters->longest_lag = lag > counters->longest_lag ? lag : counters->longest_lag;
    }
}

// After a loss, or a failure in the host's finish, mirrors that are not in the queue are behind
// too.
static void review_queue(const dm_flush *flush, bool finish_failed) {
    dynmesh_gpu *gpu = flush->gpu;
    gpu->counters.mirrors_behind = gpu->counters.longest_lag = 0;
    bool all = flush->status == DYNMESH_DEVICE_LOST || finish_failed;
    for (size_t i = 0; all && i < gpu->mirror_count; i++) {
        review_mirror(gpu->watches[i].mirror);
    }
    for (size_t i = 0; !all && i < flush->turn_count; i++) {
        const dynmesh_group *group = gpu->turns[i].group;
        for (dynmesh_mirror *mirror = group ? group->members : NULL; mirror;
             mirror = mirror->next_member) {
            review_mirror(mirror);
        }
    }
}

dynmesh_status dynmesh_gpu_flush(dynmesh_gpu *gpu, size_t budget, dynmesh_error *error) {
    if (!gpu) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "gpu is NULL");
    }
    dm_flush flush = {.gpu = gpu, .budget = budget ? budget : UINT64_MAX, .error = error};
    flush.left = flush.budget;
    gpu->flushes++;
    gpu->before_draws = !gpu->flushed;
    gpu->flushed = true;

    flush.turn_count = dynmesh__queue_groups(gpu);
    serve_large(&flush, serve_small(&flush));
    pay_debts_with_the_rest(&flush);
    uint64_t failures = gpu->counters.failures;
    flush.status = dynmesh__finish_call(gpu, flush.status, error);
    review_queue(&flush, gpu->counters.failures != failures);

    gpu->before_draws = false;
    return flush.status ? flush.status : dm_succeed(error);
}

dynmesh_status dynmesh_upload_if_dirty(dynmesh_mirror *mirror, dynmesh_upload_result *result,
                                       dynmesh_error *error) {
    dynmesh_status status = DYNMESH_OK;
    bool uploaded = false;
    if (!mirror) {
        status = DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "mirror is NULL");
    } else if (dm_is_behind(mirror)) {
        uint8_t switches = mirror->switches;
        if (!dynmesh__upload_directly(mirror, &(uint64_t){UINT64_MAX}, &status, error)) {
            status = dynmesh__catch_up_group(mirror->group, error);
        }
        status = dynmesh__finish_call(mirror->gpu, status, error);
        for (dynmesh_mirror *member = mirror->group->members; member;
             member = member->next_member) {
            let_go_if_detached(member);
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
