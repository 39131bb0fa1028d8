// The lifetimes of devices, mirrors and copies.
#include "device.h"

#include "../base/error.h"
#include "../base/memory.h"

#include <string.h>

static dynmesh_status gpu_check_desc(const dynmesh_gpu_desc *desc, dynmesh_error *error) {
    const dynmesh_gpu_host *host = &desc->host;
    if (!host->create || !host->write || !host->destroy) {
        const char *missing = !host->create ? "create" : !host->write ? "write" : "destroy";
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "host.%s is NULL", missing);
    }
    if (DM_CHECK_RESERVED(desc, "dynmesh_gpu_desc", error) ||
        DM_CHECK_RESERVED(host, "dynmesh_gpu_host", error) ||
        DM_CHECK_RESERVED(&host->limits, "dynmesh_gpu_limits", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    return DYNMESH_OK;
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
    if (gpu_check_desc(desc, error) ||
        dynmesh__choose_allocator(&desc->allocator, &allocator, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    *gpu = dm_allocate(&allocator, sizeof **gpu);
    if (!*gpu) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a dynmesh_gpu");
    }
    **gpu = (dynmesh_gpu){.host = desc->host, .allocator = allocator};
    dynmesh_gpu_limits *limits = &(*gpu)->host.limits;
    limits->max_buffer_size = limits->max_buffer_size ? limits->max_buffer_size : SIZE_MAX;
    limits->max_index_16 = limits->max_index_16 ? limits->max_index_16 : UINT16_MAX;
    return dm_succeed(error);
}

void dynmesh_gpu_destroy(dynmesh_gpu *gpu) {
    if (!gpu) {
        return;
    }
    while (gpu->mirrors) {
        dynmesh_mirror_destroy(gpu->mirrors);
    }
    dm_free(&gpu->allocator, gpu->ranges, gpu->range_capacity * sizeof *gpu->ranges);
    dm_free(&gpu->allocator, gpu, sizeof *gpu);
}

dynmesh_gpu_counters dynmesh_gpu_get_counters(const dynmesh_gpu *gpu) {
    return gpu ? gpu->counters : (dynmesh_gpu_counters){0};
}

void dynmesh__gpu_drop_copy(dynmesh_mirror *mirror, dm_gpu_copy *copy, bool device_lost) {
    dynmesh_gpu *gpu = mirror->gpu;
    if (copy->size) {
        dynmesh_gpu_destroy_args args = {copy->handle, device_lost, mirror->user};
        gpu->host.destroy(gpu->host.user, &args);
        gpu->counters.bytes_held -= copy->size;
    }
    *copy = (dm_gpu_copy){.version = DYNMESH_NO_VERSION};
}

void dynmesh__gpu_reset_mirror(dynmesh_mirror *mirror, bool device_lost) {
    dynmesh__gpu_drop_copy(mirror, &mirror->front, device_lost);
    dynmesh__gpu_drop_copy(mirror, &mirror->back, device_lost);
    mirror->drawable = (dynmesh_drawable){.version = DYNMESH_NO_VERSION, .layout = &mirror->layout};
}

dynmesh_status dynmesh_mirror_create(dynmesh_gpu *gpu, const dynmesh_mirror_desc *desc,
                                     dynmesh_mirror **mirror, dynmesh_error *error) {
    if (mirror) {
        *mirror = NULL;
    }
    if (!gpu || !desc || !desc->mesh || !mirror) {
        const char *missing = !gpu ? "gpu" : !desc ? "desc" : !mirror ? "mirror" : "desc.mesh";
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", missing);
    }
    if (DM_CHECK_RESERVED(desc, "dynmesh_mirror_desc", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    const char *name = desc->name ? desc->name : "";
    size_t name_size = strlen(name) + 1;
    dynmesh_mirror *made = dm_allocate(&gpu->allocator, sizeof *made + name_size);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a mirror");
    }
    *made = (dynmesh_mirror){.mesh = desc->mesh, .gpu = gpu, .user = desc->user};
    memcpy(made->name, name, name_size);
    dynmesh__gpu_reset_mirror(made, false);
    dynmesh_follow(made->mesh);
    made->next = gpu->mirrors;
    if (made->next) {
        made->next->previous = made;
    }
    *mirror = gpu->mirrors = made;
    return dm_succeed(error);
}

void dynmesh_mirror_destroy(dynmesh_mirror *mirror) {
    if (!mirror) {
        return;
    }
    dynmesh_gpu *gpu = mirror->gpu;
    dynmesh__gpu_reset_mirror(mirror, false);
    *(mirror->previous ? &mirror->previous->next : &gpu->mirrors) = mirror->next;
    if (mirror->next) {
        mirror->next->previous = mirror->previous;
    }
    dynmesh_unfollow(mirror->mesh);
    dm_free(&gpu->allocator, mirror->submeshes, mirror->submesh_capacity * sizeof(dynmesh_submesh));
    dm_free(&gpu->allocator, mirror, sizeof *mirror + strlen(mirror->name) + 1);
}

const dynmesh_drawable *dynmesh_mirror_drawable(const dynmesh_mirror *mirror) {
    return mirror && dm_gpu_has_primitives(&mirror->drawable) ? &mirror->drawable : NULL;
}

uint64_t dynmesh_mirror_version(const dynmesh_mirror *mirror) {
    return mirror ? mirror->drawable.version : DYNMESH_NO_VERSION;
}
