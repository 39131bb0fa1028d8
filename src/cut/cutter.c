// Making and destroying a cutter.
#include "cutter.h"

dynmesh_status dynmesh_cutter_create(const dynmesh_cutter_desc *desc, dynmesh_cutter **cutter,
                                     dynmesh_error *error) {
    if (!cutter) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "cutter is NULL");
    }
    *cutter = NULL;
    const dynmesh_cutter_desc given = desc ? *desc : (dynmesh_cutter_desc){0};
    dynmesh_allocator allocator;
    dynmesh_status status = DM_CHECK_RESERVED(&given, "dynmesh_cutter_desc", error);
    status = status ? status : dynmesh__choose_allocator(&given.allocator, &allocator, error);
    if (status) {
        return status;
    }
    dynmesh_cutter *made = dm_allocate(&allocator, sizeof *made);
    if (!made) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a cutter");
    }
    *made = (dynmesh_cutter){.allocator = allocator, .desc = given, .picker = given.picker};
    *cutter = made;
    return dm_succeed(error);
}

void dynmesh_cutter_destroy(dynmesh_cutter *cutter) {
    if (!cutter) {
        return;
    }
    for (size_t i = 0; i < DM_CUTTER_LISTS; i++) {
        dm_list_free(&cutter->allocator, &cutter->lists[i]);
    }
    for (size_t i = 0; i < DM_CUTTER_SCRATCH; i++) {
        dm_list_free(&cutter->allocator, &cutter->scratch[i]);
    }
    dm_list_free(&cutter->allocator, &cutter->pieces);
    dynmesh_topology_destroy(cutter->topology);
    dynmesh_picker_destroy(cutter->desc.picker ? NULL : cutter->picker);
    dm_free(&cutter->allocator, cutter, sizeof *cutter);
}
