// NEON kernels, which every AArch64 processor runs.
#include "lanes.h"

#ifdef DM_AARCH64
void dynmesh__neon_floats(const dm_run *run, dm_summary *summary) {
    lanes_floats(run, summary);
}

void dynmesh__neon_voxels(const dm_run *run, dm_summary *summary) {
    lanes_voxels(run, summary);
}

void dynmesh__neon_indices(const dm_run *run, dm_summary *summary) {
    lanes_indices(run, summary);
}

void dynmesh__neon_fold(const dm_summary *children, uint32_t count, dm_summary *parent) {
    lanes_fold(children, count, parent);
}
#endif
