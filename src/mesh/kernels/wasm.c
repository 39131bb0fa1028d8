// WebAssembly SIMD kernels. A module cannot ask what its engine runs, so -msimd128 chooses them.
#include "lanes.h"

#ifdef DM_WASM_SIMD
void dynmesh__wasm_floats(const dm_run *run, dm_summary *summary) {
    lanes_floats(run, summary);
}

void dynmesh__wasm_voxels(const dm_run *run, dm_summary *summary) {
    lanes_voxels(run, summary);
}

void dynmesh__wasm_indices(const dm_run *run, dm_summary *summary) {
    lanes_indices(run, summary);
}

void dynmesh__wasm_fold(const dm_summary *children, uint32_t count, dm_summary *parent) {
    lanes_fold(children, count, parent);
}
#endif
