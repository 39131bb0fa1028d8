// A device: its life, its host and its frames.
#include "device.h"

static dynmesh_status check_host(const dynmesh_gpu_host *host, dynmesh_error *error) {
    if (!host->create || !host->write || !host->destroy) {
        const char *missing = !host->create ? "create" : !host->write ? "write" : "destroy";
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "host.%s is NULL", missing);
    }
    if (host->limits.frozen_arrays >> DYNMESH_MAX_ARRAYS) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "limits.frozen_arrays is 0x%X, but the last array is %u",
                       host->limits.frozen_arrays, DYNMESH_INDICES);
    }
    const dynmesh_gpu_limits *limits = &host->limits;
    if (limits->one_write_per_frame && !limits->whole_arrays) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "limits.one_write_per_frame needs whole_arrays");
    }
    if (limits->index_16_up_to && !limits->exact_counts) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "limits.index_16_up_to needs exact_counts");
    }
    if (limits->index_16_up_to > UINT16_MAX + 1U) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "limits.index_16_up_to is %u, but 16 bits reach only 65536 vertices",
                       limits->index_16_up_to);
    }
    dynmesh_status status = DM_CHECK_RESERVED(host, "dynmesh_gpu_host", error);
    return status ? status : DM_CHECK_RESERVED(limits, "dynmesh_gpu_limits", error);
}

static void adopt_host(dynmesh_gpu *gpu, const dynmesh_gpu_host *host) {
    gpu->host = *host;
    dynmesh_gpu_limits *limits = &gpu->host.limits;
    limits->max_buffer_size = limits->max_buffer_size ? limits->max_buffer_size : SIZE_MAX;
    limits->max_vertex_count = limits->max_vertex_count ? limits->max_vertex_count : UINT32_MAX;
    limits->max_index_16 = limits->max_index_16 ? limits->max_index_16 : UINT16_MAX;
    gpu->writes_any_range = !limits->frozen_arrays && !limits->idle_writes_only &&
                            !limits->whole_arrays && !limits->exact_counts;
}

dynmesh_status dynmesh_gpu_create(const dynmesh_gpu_desc *desc, dynmesh_gpu **gpu,
                                  dynmesh_error *error) {
    if (gpu) {
        *gpu = NULL;
    }
    if (!desc || !gpu) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", desc ? "gpu" : "desc");
    }
    dynmesh_allocator allocator;
    if (check_host(&desc->host, error) || DM_CHECK_RESERVED(desc, "dynmesh_gpu_desc", error) ||
        dynmesh__choose_allocator(&desc->allocator, &allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    *gpu = dm_allocate(&allocator, sizeof **gpu);
    if (!*gpu) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_gpu");
    }
    **gpu = (dynmesh_gpu){.allocator = allocator};
    adopt_host(*gpu, &desc->host);
    return dm_succeed(error);
}

void dynmesh_gpu_destroy(dynmesh_gpu *gpu) {
    if (!gpu) {
        return;
    }
    gpu->completed = UINT64_MAX;
    while (gpu->mirror_count) {
        dynmesh__free_mirror(gpu->watches[gpu->mirror_count - 1].mirror);
    }
    for (dm_listed_group *listed = gpu->groups, *next; listed; listed = next) {
        next = listed->next;
        dynmesh_group_destroy(&listed->group);
    }
    dynmesh__reap_copies(gpu);
    (void)dynmesh__finish_call(gpu, DYNMESH_OK, NULL);
    const dynmesh_allocator *allocator = &gpu->allocator;
    dm_free(allocator, gpu->watches, gpu->watch_capacity * sizeof *gpu->watches);
    dm_free(allocator, gpu->turns, gpu->turn_capacity * sizeof *gpu->turns);
    dm_free(allocator, gpu->group_meshes, gpu->group_mesh_capacity * sizeof(void *));
    dm_free(allocator, gpu->group_snapshots, gpu->group_snapshot_capacity * sizeof(void *));
    dm_free(allocator, gpu->ranges, gpu->range_capacity * sizeof *gpu->ranges);
    dm_free(allocator, gpu->buckets, gpu->bucket_count * sizeof(void *));
    dm_free(allocator, gpu->converted, gpu->converted_capacity);
    dm_free(allocator, gpu, sizeof *gpu);
}

dynmesh_gpu_counters dynmesh_gpu_get_counters(const dynmesh_gpu *gpu) {
    dynmesh_gpu_counters counters = {0};
    if (gpu) {
        counters = gpu->counters;
        counters.frame = gpu->frame;
        counters.completed_frame = gpu->completed;
        for (size_t i = 0; i < DM_MAX_DEBTS; i++) {
            counters.debt += gpu->debts[i].bytes;
        }
    }
    return counters;
}

dynmesh_status dynmesh_gpu_begin_frame(dynmesh_gpu *gpu, uint64_t frame, uint64_t completed,
                                       dynmesh_error *error) {
    if (!gpu) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "gpu is NULL");
    }
    if (completed >= frame) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "frame %llu cannot begin with frame %llu completed: frames count from 1",
                       (unsigned long long)frame, (unsigned long long)completed);
    }
    if (!gpu->may_restart_frames && (frame <= gpu->frame || completed < gpu->completed)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT,
                       "frame %llu with %llu completed does not follow frame %llu with %llu",
                       (unsigned long long)frame, (unsigned long long)completed,
                       (unsigned long long)gpu->frame, (unsigned long long)gpu->completed);
    }
    gpu->frame = frame;
    gpu->completed = completed;
    if (gpu->may_restart_frames) {
        dynmesh__renumber_copies(gpu);
    }
    gpu->may_restart_frames = false;
    gpu->flushed = false;
    dynmesh__reap_copies(gpu);
    return dynmesh__finish_call(gpu, dm_succeed(error), error);
}

dynmesh_status dynmesh_gpu_set_host(dynmesh_gpu *gpu, const dynmesh_gpu_host *host,
                                    dynmesh_error *error) {
    if (!gpu || !host) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", gpu ? "host" : "gpu");
    }
    dynmesh_status status = check_host(host, error);
    if (status) {
        return status;
    }
    dynmesh_gpu_report_lost(gpu);
    adopt_host(gpu, host);
    gpu->frame = gpu->completed = 0;
    return dm_succeed(error);
}
