// One layout for all the copies that have it. A program has a few, so only the most recent are
// searched: one with a layout for each mesh loses the sharing, and no time.
#include "device.h"

static void copy_sent_layout(const dynmesh_gpu *gpu, const dynmesh_snapshot *version,
                             dynmesh_layout *layout) {
    memcpy(layout, &version->layout, sizeof *layout);
    layout->index_format = (dynmesh_index_format)dm_sent_stride(gpu, version, DYNMESH_INDICES);
}

bool dynmesh__is_sent_layout(const dynmesh_gpu *gpu, const dynmesh_layout *layout,
                             const dynmesh_snapshot *version) {
    dynmesh_layout sent;
    copy_sent_layout(gpu, version, &sent);
    // Layouts that mean the same have the same bytes.
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    return memcmp(layout, &sent, sizeof sent) == 0;
}

dm_shared_layout *dynmesh__share_layout(dynmesh_gpu *gpu, const dynmesh_snapshot *version) {
    for (uint32_t i = 0; i < DM_RECENT_LAYOUTS; i++) {
        dm_shared_layout *recent = gpu->recent_layouts[i];
        if (recent && dynmesh__is_sent_layout(gpu, &recent->layout, version)) {
            recent->references++;
            return recent;
        }
    }
    dm_shared_layout *shared = dm_allocate(&gpu->allocator, sizeof *shared);
    if (shared) {
        copy_sent_layout(gpu, version, &shared->layout);
        shared->references = 1;
        gpu->recent_layouts[gpu->next_recent_layout++ % DM_RECENT_LAYOUTS] = shared;
    }
    return shared;
}

void dynmesh__unshare_layout(dynmesh_gpu *gpu, dm_shared_layout *shared) {
    if (!shared || --shared->references) {
        return;
    }
    for (uint32_t i = 0; i < DM_RECENT_LAYOUTS; i++) {
        gpu->recent_layouts[i] = gpu->recent_layouts[i] == shared ? NULL : gpu->recent_layouts[i];
    }
    dm_free(&gpu->allocator, shared, sizeof *shared);
}
