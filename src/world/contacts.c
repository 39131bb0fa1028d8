// A capsule against the chunks that it touches.
#include "state.h"

#include <math.h>

typedef struct dm_body {
    const dynmesh_capsule *capsule;
    const double *origin;
    double min[3], max[3]; // of the capsule, in the world
    uint32_t capacity;
    dynmesh_world_contact *contacts;
    dynmesh_list_result found;
} dm_body;

// Keeps the deepest, in order.
static void keep_world_contact(dm_body *body, const dynmesh_world_contact *contact) {
    uint32_t place = body->found.count;
    body->found.count += body->found.count < body->capacity;
    for (; place > 0 && body->contacts[place - 1].contact.depth < contact->contact.depth; place--) {
        if (place < body->capacity) {
            body->contacts[place] = body->contacts[place - 1];
        }
    }
    if (place < body->capacity) {
        body->contacts[place] = *contact;
    }
}

// Fills the world's scratch with as many of one chunk's contacts as the caller could want.
static dynmesh_status gather_chunk_contacts(dynmesh_world *world, const dm_chunk *chunk,
                                            const dynmesh_capsule *local, uint32_t wanted,
                                            dynmesh_list_result *found, dynmesh_error *error) {
    for (;;) {
        uint32_t room =
            world->contact_capacity < wanted ? (uint32_t)world->contact_capacity : wanted;
        dynmesh_status status = dynmesh_picker_capsule_contacts(chunk->picker, local, room,
                                                                world->contacts, found, error);
        uint32_t needed = dm_min(found->total, wanted);
        if (status || needed <= room) {
            return status;
        }
        dynmesh_contact *more = dynmesh__grow(&world->desc.allocator, world->contacts, sizeof *more,
                                              needed, &world->contact_capacity);
        if (!more) {
            return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for %u contacts", needed);
        }
        world->contacts = more;
    }
}

static dynmesh_status touch_chunk(dynmesh_world *world, dm_chunk *chunk, dm_body *body,
                                  dynmesh_error *error) {
    const dynmesh_chunk told = dynmesh__describe_chunk(world, chunk->coord, chunk);
    const dynmesh_snapshot *mesh = dynmesh_acquire(chunk->mesh);
    dynmesh_capsule local = *body->capsule;
    bool reaches = !chunk->empty;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double shift = body->origin[axis] - told.origin[axis];
        local.a[axis] = (float)(local.a[axis] + shift);
        local.b[axis] = (float)(local.b[axis] + shift);
        reaches = reaches && body->min[axis] - told.origin[axis] <= mesh->bounds.max[axis] &&
                  body->max[axis] - told.origin[axis] >= mesh->bounds.min[axis];
    }
    dynmesh_status status =
        reaches ? dynmesh__sync_chunk_picker(world, chunk, mesh, error) : DYNMESH_OK;
    dynmesh_release(mesh);
    dynmesh_list_result found = {0};
    if (reaches && !status) {
        status = gather_chunk_contacts(world, chunk, &local, body->capacity, &found, error);
    }
    for (uint32_t i = 0; i < found.count && !status; i++) {
        dynmesh_world_contact contact = {chunk->coord, world->contacts[i]};
        for (uint32_t axis = 0; axis < 3; axis++) {
            float *position = &contact.contact.position[axis];
            *position = (float)(*position + (told.origin[axis] - body->origin[axis]));
        }
        keep_world_contact(body, &contact);
    }
    body->found.total += dm_min(found.total, UINT32_MAX - body->found.total);
    return status;
}

// However large the capsule, this ends at the first chunk that is not there.
static dynmesh_status touch_chunks(dynmesh_world *world, dm_body *body, dynmesh_error *error) {
    int64_t low[3];
    int64_t high[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        // A box that ends on a face touches the chunks on both sides of it.
        low[axis] = -dynmesh__cell_of(world, axis, -body->min[axis]) - 1;
        high[axis] = dynmesh__cell_of(world, axis, body->max[axis]);
    }
    if (world->desc.layer_count) {
        int64_t last = (int64_t)world->desc.first_layer + world->desc.layer_count - 1;
        low[1] = low[1] > world->desc.first_layer ? low[1] : world->desc.first_layer;
        high[1] = high[1] < last ? high[1] : last;
    }
    dynmesh_status status = DYNMESH_OK;
    for (int64_t y = low[1]; y <= high[1] && !status; y++) {
        for (int64_t z = low[2]; z <= high[2] && !status; z++) {
            for (int64_t x = low[0]; x <= high[0] && !status; x++) {
                const dynmesh_coord coord = {(int32_t)x, (int32_t)y, (int32_t)z};
                dm_chunk *chunk = dynmesh__find_chunk(world, coord);
                if (!chunk || !chunk->meshed) {
                    return DM_FAIL(error, DYNMESH_PENDING, "chunk (%d, %d, %d) is not ready",
                                   coord.x, coord.y, coord.z);
                }
                status = touch_chunk(world, chunk, body, error);
            }
        }
    }
    return status;
}

dynmesh_status dynmesh_world_capsule_contacts(dynmesh_world *world, const double *origin,
                                              const dynmesh_capsule *capsule, uint32_t capacity,
                                              dynmesh_world_contact *contacts,
                                              dynmesh_list_result *found, dynmesh_error *error) {
    if (dynmesh__begin_world_list(world, capacity, contacts, "contacts", found, error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    // An empty picker refuses the capsules that any other would.
    dm_body body = {
        .capsule = capsule, .origin = origin, .capacity = capacity, .contacts = contacts};
    if (dynmesh_picker_capsule_contacts(world->nothing, capsule, 0, NULL, &body.found, error) ||
        dynmesh__check_point(origin, "origin", error)) {
        return DYNMESH_BAD_ARGUMENT;
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        body.min[axis] = origin[axis] + fminf(capsule->a[axis], capsule->b[axis]) - capsule->radius;
        body.max[axis] = origin[axis] + fmaxf(capsule->a[axis], capsule->b[axis]) + capsule->radius;
    }
    dynmesh_status status = touch_chunks(world, &body, error);
    if (status) {
        return status;
    }
    *found = body.found;
    return dm_succeed(error);
}
