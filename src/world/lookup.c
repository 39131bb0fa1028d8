// Asking a world: by coordinate and by frustum.
#include "state.h"

#include <math.h>

dynmesh_status dynmesh__check_point(const double *point, const char *name, dynmesh_error *error) {
    if (!point) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", name);
    }
    for (int axis = 0; axis < 3; axis++) {
        uint64_t bits;
        memcpy(&bits, &point[axis], sizeof bits);
        if ((bits >> 52 & 0x7FF) == 0x7FF) {
            return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is not finite: it has %g", name,
                           point[axis]);
        }
    }
    return DYNMESH_OK;
}

int64_t dynmesh__cell_of(const dynmesh_world *world, uint32_t axis, double position) {
    const double most = 2.0 * DYNMESH_MAX_COORD;
    double cell =
        dm_is_column_axis(world, axis) ? 0 : floor(position / world->desc.chunk_size[axis]);
    return (int64_t)(cell < -most ? -most : cell > most ? most : cell);
}

dynmesh_chunk dynmesh__describe_chunk(const dynmesh_world *world, dynmesh_coord coord,
                                      const dm_chunk *chunk) {
    const double *size = world->desc.chunk_size;
    dynmesh_chunk told = {.coord = coord,
                          .origin = {coord.x * size[0], coord.y * size[1], coord.z * size[2]},
                          .data = chunk ? chunk->data : NULL};
    if (chunk && chunk->meshed) {
        told.state = chunk->empty ? DYNMESH_CHUNK_EMPTY : DYNMESH_CHUNK_READY;
        told.mesh = chunk->mesh;
        told.drawable = dynmesh_mirror_drawable(chunk->mirror);
        told.changed = chunk->changed;
        told.level = chunk->levels[DM_SELF];
    } else if (chunk && chunk->live) {
        told.state = DYNMESH_CHUNK_PENDING;
    }
    return told;
}

dynmesh_chunk dynmesh_world_find(const dynmesh_world *world, dynmesh_coord coord) {
    return world ? dynmesh__describe_chunk(world, coord, dynmesh__find_chunk(world, coord))
                 : (dynmesh_chunk){.coord = coord};
}

dynmesh_status dynmesh__begin_world_list(const dynmesh_world *world, uint32_t capacity,
                                         const void *items, const char *name,
                                         dynmesh_list_result *found, dynmesh_error *error) {
    if (found) {
        *found = (dynmesh_list_result){.version = DYNMESH_NO_VERSION};
    }
    if (!world || !found || (capacity && !items)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL",
                       !world ? "world" : (!found ? "found" : name));
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_world_visible(const dynmesh_world *world, const dynmesh_frustum *frustum,
                                     const double *eye, uint32_t capacity, dynmesh_chunk *chunks,
                                     dynmesh_list_result *found, dynmesh_error *error) {
    if (dynmesh__begin_world_list(world, capacity, chunks, "chunks", found, error) ||
        dynmesh__check_point(eye, "eye", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (!frustum) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "frustum is NULL");
    }
    for (size_t i = 0; i < world->chunk_count; i++) {
        const dm_chunk *chunk = world->chunks[i];
        const dynmesh_drawable *drawable =
            chunk->meshed ? dynmesh_mirror_drawable(chunk->mirror) : NULL;
        if (!drawable) {
            continue;
        }
        const dynmesh_chunk told = dynmesh__describe_chunk(world, chunk->coord, chunk);
        dynmesh_bounds box = drawable->bounds;
        for (int axis = 0; axis < 3; axis++) {
            box.min[axis] += (float)(told.origin[axis] - eye[axis]);
            box.max[axis] += (float)(told.origin[axis] - eye[axis]);
        }
        if (dynmesh_frustum_sees(frustum, &box)) {
            if (found->count < capacity) {
                chunks[found->count++] = told;
            }
            found->total++;
        }
    }
    return dm_succeed(error);
}

dynmesh_status dynmesh__sync_chunk_picker(dynmesh_world *world, dm_chunk *chunk,
                                          const dynmesh_snapshot *mesh, dynmesh_error *error) {
    const dynmesh_picker_desc desc = {.allocator = world->desc.allocator};
    dynmesh_status status =
        chunk->picker ? DYNMESH_OK : dynmesh_picker_create(&desc, &chunk->picker, error);
    status = status ? status : dynmesh_picker_sync(chunk->picker, mesh, NULL, error);
    dynmesh__count_mesh(world, chunk);
    return status;
}
