// A collider for each of a world's chunks.
#include "common.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace {

struct tile {
    dynmesh_coord coord;
    const dynmesh_mesh *mesh; // its collider follows it, so no other mesh can have this address
    dynmesh_bullet_collider *collider;
};

bool precedes(const dynmesh_coord &a, const dynmesh_coord &b) {
    return std::tie(a.x, a.y, a.z) < std::tie(b.x, b.y, b.z);
}

} // namespace

struct dynmesh_bullet_ground {
    dynmesh_allocator allocator;
    dynmesh_bullet_ground_desc desc;
    tile *tiles = nullptr; // sorted by their coordinates
    size_t count = 0;
    size_t capacity = 0;

    dynmesh_bullet_ground(const dynmesh_allocator &memory, const dynmesh_bullet_ground_desc &given)
        : allocator(memory), desc(given) {
    }
    ~dynmesh_bullet_ground() {
        for (size_t i = 0; i < count; i++) {
            dynmesh_bullet_collider_destroy(tiles[i].collider);
        }
        dm_free(&allocator, tiles, capacity * sizeof(tile));
    }

    tile *place_for(dynmesh_coord coord) const {
        return std::partition_point(tiles, tiles + count,
                                    [&](const tile &t) { return precedes(t.coord, coord); });
    }

    tile *find(dynmesh_coord coord) const {
        tile *place = place_for(coord);
        return place != tiles + count && !precedes(coord, place->coord) ? place : nullptr;
    }

    // Replaces the chunk's collider, if it has one, only once the new one is made.
    dynmesh_status add(const dynmesh_chunk &chunk, dynmesh_error *error) {
        void *grown = dynmesh__grow(&allocator, tiles, sizeof(tile), count + 1, &capacity);
        if (!grown) {
            return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "no memory for another chunk");
        }
        tiles = static_cast<tile *>(grown);
        btTransform transform = btTransform::getIdentity();
        for (int axis = 0; axis < 3; axis++) {
            transform.getOrigin()[axis] = btScalar(chunk.origin[axis] - desc.origin[axis]);
        }
        const dynmesh_bullet_collider_desc wanted = {desc.world, chunk.mesh, &transform,
                                                     nullptr,    allocator,  {}};
        dynmesh_bullet_collider *collider = nullptr;
        const dynmesh_status status = dynmesh_bullet_collider_create(&wanted, &collider, error);
        if (status == DYNMESH_OK) {
            dynmesh_bullet_ground_withdraw(this, chunk.coord);
            tile *place = place_for(chunk.coord);
            std::copy_backward(place, tiles + count, tiles + count + 1);
            *place = {chunk.coord, chunk.mesh, collider};
            count++;
        }
        return status;
    }
};

dynmesh_status dynmesh_bullet_ground_create(const dynmesh_bullet_ground_desc *desc,
                                            dynmesh_bullet_ground **ground,
                                            dynmesh_error *error) noexcept {
    dynmesh_allocator allocator;
    const dynmesh_status status =
        dm_begin_create(desc, "dynmesh_bullet_ground_desc", ground, &allocator, error);
    if (status != DYNMESH_OK) {
        return status;
    }
    if (!std::isfinite(desc->origin[0] + desc->origin[1] + desc->origin[2])) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the origin is not finite");
    }
    *ground = dm_new<dynmesh_bullet_ground>(allocator, *desc);
    return *ground ? dm_succeed(error)
                   : DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "no memory for a ground");
}

void dynmesh_bullet_ground_destroy(dynmesh_bullet_ground *ground) noexcept {
    dm_delete(ground);
}

dynmesh_status dynmesh_bullet_ground_publish(dynmesh_bullet_ground *ground,
                                             const dynmesh_chunk *chunk,
                                             dynmesh_error *error) noexcept {
    if (!ground || !chunk) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "the ground or the chunk is NULL");
    }
    if (chunk->state != DYNMESH_CHUNK_READY) {
        dynmesh_bullet_ground_withdraw(ground, chunk->coord);
        return dm_succeed(error);
    }
    const tile *known = ground->find(chunk->coord);
    return known && known->mesh == chunk->mesh
               ? dynmesh_bullet_collider_update(known->collider, error)
               : ground->add(*chunk, error);
}

void dynmesh_bullet_ground_withdraw(dynmesh_bullet_ground *ground, dynmesh_coord coord) noexcept {
    if (tile *known = ground ? ground->find(coord) : nullptr) {
        dynmesh_bullet_collider_destroy(known->collider);
        std::copy(known + 1, ground->tiles + ground->count, known);
        ground->count--;
    }
}

btRigidBody *dynmesh_bullet_ground_rigid_body(dynmesh_bullet_ground *ground,
                                              dynmesh_coord coord) noexcept {
    const tile *known = ground ? ground->find(coord) : nullptr;
    return known ? dynmesh_bullet_collider_rigid_body(known->collider) : nullptr;
}
