// Chooses a kernel, and runs it over each block.
#include "kernels.h"

dm_isa dynmesh__best_isa(void) {
    return DM_SCALAR;
}

bool dynmesh__has_isa(dm_isa isa) {
    return isa == DM_SCALAR;
}

void dynmesh__measure(const dm_gauge *gauge, const dm_pass *pass) {
    dm_field fields[3];
    dm_run run = {NULL, NULL, pass->source_stride, gauge->stride, 0, 0, fields};
    if (gauge->position) {
        dynmesh__position_fields(gauge->position, gauge->stride, fields);
    }
    dm_kernel *kernel = gauge->position ? dynmesh__scalar_fields : dynmesh__scalar_indices;
    dm_summary *summary = pass->summaries;
    for (uint32_t first = 0; first < pass->count; first += run.count) {
        run.count = pass->count - first < pass->block ? pass->count - first : pass->block;
        run.source = pass->source + first * pass->source_stride;
        run.target = pass->target ? pass->target + (size_t)first * run.stride : NULL;
        kernel(&run, summary++);
    }
}

void dynmesh__fold(dm_isa isa, const dm_summary *children, uint32_t count, dm_summary *parents) {
    (void)isa;
    for (uint32_t first = 0; first < count; first += DM_FAN) {
        uint32_t rest = count - first;
        dynmesh__scalar_fold(children + first, rest < DM_FAN ? rest : DM_FAN, parents++);
    }
}
