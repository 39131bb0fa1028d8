// Rays, sweeps and contacts across chunks. The chunks' pickers are the parts of one scene, whose
// space has the caller's origin at zero.
#include "../query/scene.h"
#include "state.h"

#include <math.h>

// ---- Chunks as a scene -------------------------------------------------------------------------

typedef struct dm_world_scene {
    dm_scene scene;
    dynmesh_world *world;
    dm_d3 origin;
    dynmesh_status status; // of the first picker that could not be synced
    dynmesh_error *error;
} dm_world_scene;

// Where a chunk begins along an axis. Both chunks at a face must get the very same number, so the
// compiler may neither merge this sum with its neighbour's nor keep extra digits of it.
DM_SPECIALISED double face_at(const dm_world_scene *scene, uint32_t axis, int64_t cell) {
    volatile double number = (double)cell;
    volatile double in_world = number * scene->world->desc.chunk_size[axis];
    volatile double face = in_world - scene->origin.at[axis];
    return face;
}

// Whether the box comes within rounding of a part's bounds.
static bool reaches_bounds(const dm_moving_box *box, const dm_scene_part *part,
                           const dynmesh_bounds *bounds) {
    double pad = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        pad += 0x1p-14 * (fabs(part->low[axis] - box->min.at[axis]) + fabsf(bounds->min[axis]) +
                          fabsf(bounds->max[axis]));
    }
    double start = box->start;
    double end = box->end;
    bool reaches = true;
    for (uint32_t axis = 0; axis < 3 && reaches; axis++) {
        reaches = dm_clip_to_slab(box, axis, part->low[axis] + bounds->min[axis] - pad,
                                  part->low[axis] + bounds->max[axis] + pad, &start, &end);
    }
    return reaches;
}

// Gives the part for a chunk, with its picker synced. False if the box can touch nothing there.
static bool open_part(dm_world_scene *scene, dm_chunk *chunk, const dm_moving_box *box,
                      dm_scene_part *part) {
    dynmesh_world *world = scene->world;
    if (scene->status || !chunk || !chunk->meshed || chunk->empty) {
        return false;
    }
    const dynmesh_coord coord = chunk->coord;
    *part = (dm_scene_part){.cell = {coord.x, coord.y, coord.z}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        part->low[axis] = face_at(scene, axis, part->cell[axis]);
    }
    const dynmesh_snapshot *mesh = dynmesh_acquire(chunk->mesh);
    bool reaches = reaches_bounds(box, part, &mesh->bounds);
    if (reaches && (!chunk->picker || chunk->picker->version != mesh->version ||
                    chunk->picker->mesh_id != mesh->mesh_id)) {
        scene->status = dynmesh__sync_chunk_picker(world, chunk, mesh, scene->error);
    }
    dynmesh_release(mesh);
    for (uint32_t axis = 0; axis < 3 && reaches; axis++) {
        bool column = dm_is_column_axis(world, axis);
        part->side[axis] = column ? 0 : dm_saturated(world->desc.chunk_size[axis]);
        part->high[axis] = face_at(scene, axis, (int64_t)part->cell[axis] + !column);
    }
    part->picker = chunk->picker;
    return reaches && !scene->status;
}

// ---- Walking from chunk to chunk ---------------------------------------------------------------

// Names each chunk that a moving box touches, once, in the order that the box reaches them.
typedef struct dm_chunk_walk {
    const dm_world_scene *scene;
    dm_moving_box box;
    double time;             // at which it reaches `cell`; DBL_MAX when there are no more
    int64_t low[3], high[3]; // the chunks that it touches then
    int64_t from[3], to[3];  // those of them that it has just reached
    int64_t cell[3];
} dm_chunk_walk;

static dynmesh_coord walk_coord(const dm_chunk_walk *walk) {
    return (dynmesh_coord){(int32_t)walk->cell[0], (int32_t)walk->cell[1], (int32_t)walk->cell[2]};
}

static dm_chunk *chunk_at(const dm_chunk_walk *walk) {
    return dynmesh__find_chunk(walk->scene->world, walk_coord(walk));
}

static int64_t nearest_layer(const dynmesh_world_desc *desc, int64_t y) {
    int64_t last = (int64_t)desc->first_layer + desc->layer_count - 1;
    return y < desc->first_layer ? desc->first_layer : y > last ? last : y;
}

// `margin` grows the box, in chunks.
static dm_chunk_walk begin_walk(const dm_world_scene *scene, const dm_moving_box *box,
                                double margin) {
    const dynmesh_world_desc *desc = &scene->world->desc;
    dm_chunk_walk walk = {.scene = scene, .box = *box, .time = box->start};
    for (uint32_t axis = 0; axis < 3; axis++) {
        walk.box.min.at[axis] -= margin * desc->chunk_size[axis];
        walk.box.max.at[axis] += margin * desc->chunk_size[axis];
    }
    if (desc->grid == DYNMESH_GRID_3D && desc->layer_count &&
        !dm_clip_to_slab(&walk.box, 1, face_at(scene, 1, desc->first_layer),
                         face_at(scene, 1, (int64_t)desc->first_layer + desc->layer_count),
                         &walk.time, &walk.box.end)) {
        walk.time = DBL_MAX;
        return walk;
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        double shift = scene->origin.at[axis] + walk.time * box->move.at[axis];
        // A box that ends on a face touches the chunks on both sides of it.
        int64_t low = -dynmesh__cell_of(scene->world, axis, -(shift + walk.box.min.at[axis])) - 1;
        int64_t high = dynmesh__cell_of(scene->world, axis, shift + walk.box.max.at[axis]);
        bool layered = axis == 1 && desc->layer_count;
        walk.low[axis] = layered ? nearest_layer(desc, low) : low;
        walk.high[axis] = layered ? nearest_layer(desc, high) : high;
        walk.cell[axis] = walk.from[axis] = walk.low[axis];
        walk.to[axis] = walk.high[axis];
    }
    return walk;
}

// When the box's leading side leaves the chunks that it is in, or its trailing side does.
DM_SPECIALISED double time_to_cross(const dm_chunk_walk *walk, uint32_t axis, bool leading) {
    double speed = walk->box.move.at[axis];
    bool upper = (speed > 0) == leading;
    int64_t cell = (upper ? walk->high[axis] : walk->low[axis]) + (speed > 0);
    return (face_at(walk->scene, axis, cell) - (upper ? walk->box.max : walk->box.min).at[axis]) /
           speed;
}

// Moves the box on until it reaches another sheet of chunks.
static void cross_next_face(dm_chunk_walk *walk) {
    uint32_t first = DYNMESH_NONE;
    double time = walk->box.end;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double speed = walk->box.move.at[axis];
        int64_t next = speed > 0 ? walk->high[axis] + 1 : walk->low[axis] - 1;
        if (speed != 0 && (axis != 1 || dm_has_layer(walk->scene->world, next))) {
            double crosses = time_to_cross(walk, axis, true);
            first = crosses <= time ? axis : first;
            time = dm_lesser(time, crosses);
        }
    }
    if (first == DYNMESH_NONE) {
        walk->time = DBL_MAX;
        return;
    }
    walk->time = dm_greater(walk->time, time);
    for (uint32_t axis = 0; axis < 3; axis++) {
        double speed = walk->box.move.at[axis];
        while (speed != 0 && walk->low[axis] < walk->high[axis] &&
               time_to_cross(walk, axis, false) < walk->time) {
            walk->low[axis] += speed > 0;
            walk->high[axis] -= speed < 0;
        }
        walk->from[axis] = walk->low[axis];
        walk->to[axis] = walk->high[axis];
    }
    walk->from[first] = walk->to[first] =
        walk->box.move.at[first] > 0 ? ++walk->high[first] : --walk->low[first];
    memcpy(walk->cell, walk->from, sizeof walk->cell);
}

static void step_walk(dm_chunk_walk *walk) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (++walk->cell[axis] <= walk->to[axis]) {
            return;
        }
        walk->cell[axis] = walk->from[axis];
    }
    cross_next_face(walk);
}

// Walks on as far as `end`. True if it stops at a chunk that is not ready.
static bool find_unready(dm_chunk_walk *walk, double end) {
    for (; walk->time <= end; step_walk(walk)) {
        const dm_chunk *chunk = chunk_at(walk);
        if (!chunk || !chunk->meshed) {
            return true;
        }
    }
    return false;
}

static dynmesh_status report_unready(const dm_chunk_walk *walk, dynmesh_error *error) {
    const dynmesh_coord coord = walk_coord(walk);
    return DM_FAIL(error, DYNMESH_PENDING, "chunk (%d, %d, %d) is not ready", coord.x, coord.y,
                   coord.z);
}

// Rounding can give a hit to a chunk that the box just misses, so this much more is searched. The
// margin decides only which chunks are asked, never what they answer.
#define DM_CHUNK_MARGIN (1.0 / 32)

static void search_chunks(dm_scene *base, dm_search *search) {
    dm_world_scene *scene = (dm_world_scene *)base;
    dm_chunk_walk walk = begin_walk(scene, &search->box, DM_CHUNK_MARGIN);
    for (; walk.time <= search->box.end; step_walk(&walk)) {
        dm_scene_part part;
        if (open_part(scene, chunk_at(&walk), &search->box, &part)) {
            dynmesh__search_part(&part, search);
        }
    }
}

static dynmesh_status begin_scene(dm_world_scene *scene, dynmesh_world *world, const double *origin,
                                  dynmesh_error *error) {
    *scene = (dm_world_scene){.scene = {.search = search_chunks}, .world = world, .error = error};
    if (dynmesh__check_point(origin, "origin", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    memcpy(scene->origin.at, origin, sizeof scene->origin.at);
    return DYNMESH_OK;
}

// ---- Rays and sweeps ---------------------------------------------------------------------------

// A ray or a shape on its way through the chunks.
typedef struct dm_ray_walk {
    dm_world_scene scene;
    dm_moving_box box; // its end falls with each hit
    dm_ray_cast *ray;  // or NULL, for a sweep
    dm_sweep *sweep;
    dm_chunk_walk ready; // checks that the chunks on the way are ready
    bool blocked;        // by the one that it has stopped at
} dm_ray_walk;

static void cast_in_chunk(dm_ray_walk *walk, dm_chunk *chunk) {
    dm_scene_part part;
    if (!open_part(&walk->scene, chunk, &walk->box, &part)) {
        return;
    }
    if (walk->sweep) {
        dynmesh__search_part(&part, &walk->sweep->search);
        walk->box.end = walk->sweep->search.box.end;
    } else if (walk->ray) {
        dynmesh__cast_ray_in(walk->ray, &part);
        walk->box.end = walk->ray->end;
    }
}

// It ends, at the latest, where the ready chunks do.
static void cast_through_chunks(dm_ray_walk *walk) {
    const dm_moving_box whole = walk->box;
    dm_chunk_walk nearby = begin_walk(&walk->scene, &whole, DM_CHUNK_MARGIN);
    // The box's own path needs checking only once a chunk near it is not ready.
    bool checking = walk->sweep;
    if (checking) { // a shape can touch any number of chunks from the start
        walk->ready = begin_walk(&walk->scene, &whole, 0);
        walk->blocked = find_unready(&walk->ready, dm_lesser(walk->ready.time, whole.end));
        if (walk->blocked) {
            return;
        }
    }
    // A ray is near at most 8 chunks at once, so `late` cuts short only a walk that is so far from
    // the world that its time stands still.
    for (uint32_t late = 0; late < 8 && !walk->scene.status; step_walk(&nearby)) {
        bool arrived = nearby.time <= walk->box.end;
        dm_chunk *chunk = arrived ? chunk_at(&nearby) : NULL;
        if (arrived && !checking && (!chunk || !chunk->meshed)) {
            checking = true;
            walk->ready = begin_walk(&walk->scene, &whole, 0);
        }
        walk->blocked =
            checking && find_unready(&walk->ready, dm_lesser(nearby.time, walk->box.end));
        if (!arrived || (walk->blocked && nearby.time > walk->ready.time)) {
            return;
        }
        late += walk->blocked;
        cast_in_chunk(walk, chunk);
        nearby.box.end = dm_lesser(nearby.box.end, walk->box.end);
    }
}

// `spot` is the hit that `hit->local` holds, or NULL. `speed` turns the walk's times into
// distances.
static dynmesh_status end_world_cast(const dm_ray_walk *walk, const dm_spot *spot, double speed,
                                     dynmesh_world_hit *hit, dynmesh_error *error) {
    const dm_world_scene *scene = &walk->scene;
    // A hit on the very face of a chunk that is not ready still counts, unless that chunk's
    // triangles could make it a graze.
    double leeway = walk->ray && walk->ray->ray->skip_grazes ? -1 : 1;
    bool blocked =
        walk->blocked &&
        (!spot || walk->box.end > walk->ready.time * (1 + leeway * 0x1p-21) + leeway * FLT_MIN);
    if (scene->status || blocked) {
        hit->local = dm_miss(DYNMESH_NO_VERSION);
    }
    if (scene->status) {
        return scene->status;
    }
    if (blocked) {
        hit->coord = walk_coord(&walk->ready);
        hit->distance = walk->ready.time * speed;
        for (uint32_t axis = 0; axis < 3; axis++) {
            double middle = (walk->box.min.at[axis] + walk->box.max.at[axis]) / 2;
            hit->position[axis] =
                scene->origin.at[axis] + middle + walk->ready.time * walk->box.move.at[axis];
        }
        return report_unready(&walk->ready, error);
    }
    if (spot) {
        hit->coord = (dynmesh_coord){spot->cell[0], spot->cell[1], spot->cell[2]};
        hit->distance = hit->local.distance;
        for (uint32_t axis = 0; axis < 3; axis++) {
            hit->position[axis] =
                spot->cell[axis] * scene->world->desc.chunk_size[axis] + hit->local.position[axis];
        }
    }
    return dm_succeed(error);
}

// Makes `hit` a miss, then refuses a NULL `world` or `hit`.
static dynmesh_status begin_world_hit(const dynmesh_world *world, dynmesh_world_hit *hit,
                                      dynmesh_error *error) {
    if (hit) {
        *hit = (dynmesh_world_hit){.distance = 0};
        hit->local = dm_miss(DYNMESH_NO_VERSION);
    }
    if (!world || !hit) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "%s is NULL", world ? "hit" : "world");
    }
    return DYNMESH_OK;
}

dynmesh_status dynmesh_world_cast_ray(dynmesh_world *world, const double *origin,
                                      const dynmesh_ray *ray, dynmesh_world_hit *hit,
                                      dynmesh_error *error) {
    dm_ray_cast cast;
    dm_ray_walk walk = {.ray = &cast};
    if (begin_world_hit(world, hit, error) || dynmesh__begin_ray(&cast, ray, error) ||
        begin_scene(&walk.scene, world, origin, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    walk.box = (dm_moving_box){.min = dm_d3_load(ray->origin),
                               .max = dm_d3_load(ray->origin),
                               .move = dm_d3_scale(dm_d3_load(ray->direction), 1 / cast.length),
                               .start = ray->min_distance};
    do {
        walk.box.end = cast.end;
        cast_through_chunks(&walk);
    } while (!walk.scene.status && dynmesh__pass_graze(&cast));
    return end_world_cast(&walk, dynmesh__end_ray(&cast, &hit->local), 1, hit, error);
}

static dynmesh_status sweep_world(dynmesh_world *world, const double *origin,
                                  const dm_rounded *shape, const float *translation,
                                  dynmesh_world_hit *hit, dynmesh_error *error) {
    dm_sweep sweep;
    dm_ray_walk walk = {.sweep = &sweep};
    // A sweep ends at the first chunk that is out of range, even if it passes every viewer.
    const double *size = world ? world->desc.chunk_size : (const double[3]){0};
    double reach = 4.0 * DYNMESH_MAX_RADIUS * DYNMESH_MAX_VIEWERS * (size[0] + size[1] + size[2]);
    if (begin_scene(&walk.scene, world, origin, error) ||
        dynmesh__begin_sweep(&sweep, &walk.scene.scene, shape, walk.scene.origin, reach,
                             translation, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    if (sweep.length > 0) {
        walk.box = dynmesh__box_around(shape);
        walk.box.move = sweep.search.box.move;
        walk.box.end = 1;
        cast_through_chunks(&walk);
    }
    return end_world_cast(&walk, dynmesh__end_sweep(&sweep, &hit->local), sweep.length, hit, error);
}

dynmesh_status dynmesh_world_cast_sphere(dynmesh_world *world, const double *origin,
                                         const dynmesh_sphere *sphere, const float *translation,
                                         dynmesh_world_hit *hit, dynmesh_error *error) {
    dm_rounded shape = {.radius = 0};
    if (begin_world_hit(world, hit, error) || dynmesh__read_sphere(sphere, &shape, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    return sweep_world(world, origin, &shape, translation, hit, error);
}

dynmesh_status dynmesh_world_cast_capsule(dynmesh_world *world, const double *origin,
                                          const dynmesh_capsule *capsule, const float *translation,
                                          dynmesh_world_hit *hit, dynmesh_error *error) {
    dm_rounded shape = {.radius = 0};
    if (begin_world_hit(world, hit, error) || dynmesh__read_capsule(capsule, &shape, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    return sweep_world(world, origin, &shape, translation, hit, error);
}

// ---- Contacts ----------------------------------------------------------------------------------

typedef struct dm_world_contacts {
    uint32_t capacity;
    dynmesh_world_contact *items;
    dynmesh_list_result found;
} dm_world_contacts;

// Chunks are searched in a fixed order, but a chunk's triangles are not.
static bool goes_before(const dynmesh_world_contact *a, const dynmesh_world_contact *b) {
    if (a->contact.depth != b->contact.depth) {
        return a->contact.depth > b->contact.depth;
    }
    return a->coord.x == b->coord.x && a->coord.y == b->coord.y && a->coord.z == b->coord.z &&
           a->contact.triangle < b->contact.triangle;
}

// Keeps the deepest, in order.
static void keep_world_contact(void *context, const dm_spot *spot, const dynmesh_contact *contact) {
    dm_world_contacts *list = context;
    const dynmesh_world_contact item = {{spot->cell[0], spot->cell[1], spot->cell[2]}, *contact};
    uint32_t place = list->found.count;
    list->found.count += list->found.count < list->capacity;
    list->found.total += list->found.total < UINT32_MAX;
    for (; place > 0 && goes_before(&item, &list->items[place - 1]); place--) {
        if (place < list->capacity) {
            list->items[place] = list->items[place - 1];
        }
    }
    if (place < list->capacity) {
        list->items[place] = item;
    }
}

dynmesh_status dynmesh_world_capsule_contacts(dynmesh_world *world, const double *origin,
                                              const dynmesh_capsule *capsule, uint32_t capacity,
                                              dynmesh_world_contact *contacts,
                                              dynmesh_list_result *found, dynmesh_error *error) {
    dm_world_scene scene;
    dm_rounded shape = {.radius = 0};
    if (dynmesh__begin_world_list(world, capacity, contacts, "contacts", found, error) ||
        dynmesh__read_capsule(capsule, &shape, error) ||
        begin_scene(&scene, world, origin, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    // However large the capsule, this ends at the first chunk that is not there.
    const dm_moving_box box = dynmesh__box_around(&shape);
    dm_chunk_walk ready = begin_walk(&scene, &box, 0);
    if (ready.time > 0) { // it is outside the layers
        return dm_succeed(error);
    }
    if (find_unready(&ready, 0)) {
        return report_unready(&ready, error);
    }
    dm_world_contacts list = {capacity, contacts, *found};
    dynmesh__find_contacts(&scene.scene, &shape, keep_world_contact, &list);
    if (scene.status) {
        return scene.status;
    }
    *found = list.found;
    return dm_succeed(error);
}
