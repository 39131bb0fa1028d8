// Where in a chunk an edit was: boxes in the chunk's own space, rounded outwards.
#include "state.h"

#include <math.h>

// The part of [low, high] that is within `outside` of a chunk. A column has no top or bottom.
static void clip_to_chunk(const dynmesh_world *world, uint32_t axis, double low, double high,
                          double outside, dynmesh_bounds *box) {
    bool open = dm_is_column_axis(world, axis);
    double least = open ? -FLT_MAX : fmax(-outside, -FLT_MAX);
    double most = open ? FLT_MAX : fmin(world->desc.chunk_size[axis] + outside, FLT_MAX);
    low = fmin(fmax(low, least), most);
    high = fmin(fmax(high, least), most);
    box->min[axis] = (float)low > low ? nextafterf((float)low, -FLT_MAX) : (float)low;
    box->max[axis] = (float)high < high ? nextafterf((float)high, FLT_MAX) : (float)high;
}

void dynmesh__mark_region(const dynmesh_world *world, dm_chunk *chunk, const double *min,
                          const double *max) {
    const int32_t cell[3] = {chunk->coord.x, chunk->coord.y, chunk->coord.z};
    dynmesh_bounds box;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double origin = cell[axis] * world->desc.chunk_size[axis];
        clip_to_chunk(world, axis, min[axis] - origin, max[axis] - origin, world->desc.margin,
                      &box);
    }
    dm_enclose(&chunk->marked, &box);
}

// A coarse mesh's triangles reach further than the margin.
dynmesh_bounds dynmesh__region_of_job(const dynmesh_world *world, const dynmesh_job *job) {
    const dm_chunk *chunk = job->chunk;
    bool whole = !chunk->meshed || job->switches || job->args.levels[DM_SELF] ||
                 memcmp(chunk->levels, job->args.levels, sizeof chunk->levels) != 0;
    dynmesh_bounds box;
    for (uint32_t axis = 0; axis < 3; axis++) {
        clip_to_chunk(world, axis, whole ? -FLT_MAX : job->marked.min[axis] - world->desc.margin,
                      whole ? FLT_MAX : job->marked.max[axis] + world->desc.margin, 0, &box);
    }
    return box;
}
