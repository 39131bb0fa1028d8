// Asking a world: by coordinate, by frustum and by ray.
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

// ---- Rays --------------------------------------------------------------------------------------

typedef struct dm_voyage {
    const dynmesh_ray *ray;
    double origin[3];
    double direction[3]; // of length 1
    double end;
} dm_voyage;

// Narrows [*start, *end] to where the ray is between two planes, and says whether any is left.
static bool clip_to_slab(double origin, double direction, double low, double high, double *start,
                         double *end) {
    if (direction == 0) {
        return origin >= low && origin <= high;
    }
    double a = (low - origin) / direction;
    double b = (high - origin) / direction;
    *start = fmax(*start, fmin(a, b));
    *end = fmin(*end, fmax(a, b));
    return *start <= *end;
}

// Starts the ray again just before the mesh's bounds, so that its floats are small.
static dynmesh_status cast_in_chunk(dynmesh_world *world, dm_chunk *chunk, const dm_voyage *voyage,
                                    dynmesh_world_hit *hit, dynmesh_error *error) {
    const dynmesh_chunk told = dynmesh__describe_chunk(world, chunk->coord, chunk);
    const dynmesh_snapshot *mesh = dynmesh_acquire(chunk->mesh);
    double slack = world->desc.chunk_size[0] / 1024;
    double start = voyage->ray->min_distance;
    double end = voyage->end;
    bool reaches = mesh->vertex_count > 0;
    for (uint32_t axis = 0; axis < 3 && reaches; axis++) {
        reaches = clip_to_slab(voyage->origin[axis] - told.origin[axis], voyage->direction[axis],
                               mesh->bounds.min[axis] - slack, mesh->bounds.max[axis] + slack,
                               &start, &end);
    }
    dynmesh_status status =
        reaches ? dynmesh__sync_chunk_picker(world, chunk, mesh, error) : DYNMESH_OK;
    dynmesh_release(mesh);
    if (status || !reaches) {
        return status;
    }
    dynmesh_ray local = *voyage->ray;
    local.min_distance = local.max_distance = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        local.origin[axis] =
            (float)(voyage->origin[axis] - told.origin[axis] + start * voyage->direction[axis]);
    }
    dynmesh_hit found;
    status = dynmesh_picker_cast_ray(chunk->picker, &local, &found, error);
    if (!status && found.found && start + found.distance <= voyage->end) {
        *hit = (dynmesh_world_hit){
            .coord = chunk->coord, .distance = start + found.distance, .local = found};
        hit->local.distance = (float)hit->distance; // not from where the ray was started again
        for (uint32_t axis = 0; axis < 3; axis++) {
            hit->position[axis] = told.origin[axis] + found.position[axis];
        }
    }
    return status;
}

// Steps from chunk to chunk. It ends, at the latest, where the loaded ones do.
static dynmesh_status walk_chunks(dynmesh_world *world, const dm_voyage *voyage, double at,
                                  double end, dynmesh_world_hit *hit, dynmesh_error *error) {
    const dynmesh_world_desc *desc = &world->desc;
    int64_t cell[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        cell[axis] =
            dynmesh__cell_of(world, axis, voyage->origin[axis] + at * voyage->direction[axis]);
    }
    if (!dm_has_layer(world, cell[1])) { // it starts on the layers' outer face
        cell[1] += cell[1] < desc->first_layer ? 1 : -1;
    }
    while (at <= end && dm_has_layer(world, cell[1])) {
        const dynmesh_coord coord = {(int32_t)cell[0], (int32_t)cell[1], (int32_t)cell[2]};
        dm_chunk *chunk = dynmesh__find_chunk(world, coord);
        if (!chunk || !chunk->meshed) {
            hit->coord = coord;
            hit->distance = at;
            for (uint32_t axis = 0; axis < 3; axis++) {
                hit->position[axis] = voyage->origin[axis] + at * voyage->direction[axis];
            }
            return DM_FAIL(error, DYNMESH_PENDING, "chunk (%d, %d, %d) is not ready", coord.x,
                           coord.y, coord.z);
        }
        dynmesh_status status = cast_in_chunk(world, chunk, voyage, hit, error);
        if (status || hit->local.found) {
            return status;
        }
        uint32_t next = DYNMESH_NONE;
        for (uint32_t axis = 0; axis < 3; axis++) {
            double slope = voyage->direction[axis];
            if (slope != 0 && !dm_is_column_axis(world, axis)) {
                double face = (double)(cell[axis] + (slope > 0)) * desc->chunk_size[axis];
                double leaves = (face - voyage->origin[axis]) / slope;
                if (next == DYNMESH_NONE || leaves < at) {
                    next = axis;
                    at = leaves;
                }
            }
        }
        if (next == DYNMESH_NONE) {
            break;
        }
        cell[next] += voyage->direction[next] > 0 ? 1 : -1;
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_world_cast_ray(dynmesh_world *world, const double *origin,
                                      const dynmesh_ray *ray, dynmesh_world_hit *hit,
                                      dynmesh_error *error) {
    if (hit) {
        *hit = (dynmesh_world_hit){.distance = 0};
    }
    if (!world || !hit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", world ? "hit" : "world");
    }
    // An empty picker refuses the rays that any other would.
    if (dynmesh_picker_cast_ray(world->nothing, ray, &hit->local, error) ||
        dynmesh__check_point(origin, "origin", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    dm_voyage voyage = {.ray = ray, .end = ray->max_distance > 0 ? ray->max_distance : 1e300};
    const float *d = ray->direction;
    double length = sqrt((double)d[0] * d[0] + (double)d[1] * d[1] + (double)d[2] * d[2]);
    for (uint32_t axis = 0; axis < 3; axis++) {
        voyage.origin[axis] = origin[axis] + ray->origin[axis];
        voyage.direction[axis] = d[axis] / length;
    }
    const dynmesh_world_desc *desc = &world->desc;
    double start = ray->min_distance;
    double end = voyage.end;
    double bottom = desc->first_layer * desc->chunk_size[1];
    if (desc->grid == DYNMESH_GRID_3D && desc->layer_count &&
        !clip_to_slab(voyage.origin[1], voyage.direction[1], bottom,
                      bottom + desc->layer_count * desc->chunk_size[1], &start, &end)) {
        return dm_succeed(error);
    }
    dynmesh_status status = walk_chunks(world, &voyage, start, end, hit, error);
    return status ? status : dm_succeed(error);
}
