// Bullet physics for meshes that change: static colliders that follow a mesh or a world's chunks,
// and moving bodies for pieces. Link dynmesh-bullet, and the Bullet that it was built with.
//
// The conventions are those of dynmesh.h, and nothing here throws. Calls that share a Bullet world
// are made one at a time, between its steps. Destroy these objects before their Bullet world.
// Bullet's own memory, such as its contacts and a hull's points, comes from Bullet's allocator.
//
// A transform turns and moves, and does not scale. Each object adds a btRigidBody to the world and
// lends it to you: set its friction, velocity or user pointer, but leave its shape as it is.
#ifndef DYNMESH_BULLET_HPP
#define DYNMESH_BULLET_HPP

#include "dynmesh.h"

// The amalgamated dynmesh.h holds both of these, and has no such files beside it.
#ifndef DYNMESH_CUT_H
#include "cut.h"
#endif
#ifndef DYNMESH_WORLD_H
#include "world.h"
#endif

class btDynamicsWorld;
class btRigidBody;
class btTransform;

extern "C" {

// ---- Static colliders --------------------------------------------------------------------------

// A mesh's triangles as a static body. It holds one snapshot, and collides as that version until
// the next update. In Bullet's contacts and hits, the triangle index is that of the mesh.
struct dynmesh_bullet_collider;

struct dynmesh_bullet_collider_desc {
    btDynamicsWorld *world;
    dynmesh_mesh *mesh;           // of triangles. The collider follows it, as by dynmesh_follow.
    const btTransform *transform; // from the mesh's space to the world's. Default: none.
    // To share with the mesh's cutter. It must outlive the collider, and be used for no other mesh.
    // After you commit, update before the next step or query. Default: the collider makes its own.
    dynmesh_picker *picker;
    dynmesh_allocator allocator;
    uint64_t reserved[4];
};

DYNMESH_API dynmesh_status dynmesh_bullet_collider_create(const dynmesh_bullet_collider_desc *desc,
                                                          dynmesh_bullet_collider **collider,
                                                          dynmesh_error *error) noexcept;
// Wakes the bodies that rest on it.
DYNMESH_API void dynmesh_bullet_collider_destroy(dynmesh_bullet_collider *collider) noexcept;

// Call it before each step. It brings the collider to the mesh's current version, at the cost of
// what changed. Bodies near the change are woken, and lose their contacts with the collider. On
// failure the collider stays at the version that it had.
DYNMESH_API dynmesh_status dynmesh_bullet_collider_update(dynmesh_bullet_collider *collider,
                                                          dynmesh_error *error) noexcept;

DYNMESH_API btRigidBody *
dynmesh_bullet_collider_rigid_body(dynmesh_bullet_collider *collider) noexcept;

// ---- Moving bodies -----------------------------------------------------------------------------

#define DYNMESH_MAX_HULL_POINTS 256U

// A piece that collides as its convex hull, with the mass, centre of mass and inertia of the mesh
// itself. A mesh that is open or has no volume weighs as its bounding box does. The body keeps
// nothing of the mesh, so make a new one when the mesh changes.
struct dynmesh_bullet_body;

struct dynmesh_bullet_body_desc {
    btDynamicsWorld *world;
    dynmesh_mesh *mesh;           // measured at its current version
    const btTransform *transform; // from the mesh's space to the world's. Default: none.
    const btRigidBody *parent;    // what it broke from, whose motion it keeps. Default: at rest.
    dynmesh_cutter *cutter;       // working memory for this call. Default: it makes its own.
    float density;                // default 1
    // The hull is this much larger all round. Default: 1% of the mesh's size, or up to a thirtieth
    // for a thin piece, and at most 0.04.
    float margin;
    uint32_t max_points; // of the hull: 4 to DYNMESH_MAX_HULL_POINTS. Default 32.
    dynmesh_allocator allocator;
    uint64_t reserved[4];
};

// A mesh with no triangles gives DYNMESH_BAD_COUNT.
DYNMESH_API dynmesh_status dynmesh_bullet_body_create(const dynmesh_bullet_body_desc *desc,
                                                      dynmesh_bullet_body **body,
                                                      dynmesh_error *error) noexcept;
// Wakes the bodies that rest on it.
DYNMESH_API void dynmesh_bullet_body_destroy(dynmesh_bullet_body *body) noexcept;

// Its own transform is that of the centre of mass and the principal axes.
DYNMESH_API btRigidBody *dynmesh_bullet_body_rigid_body(dynmesh_bullet_body *body) noexcept;

// From the mesh's space to the world's, now. Draw the mesh with it, and give it to its pieces.
DYNMESH_API void dynmesh_bullet_body_get_transform(const dynmesh_bullet_body *body,
                                                   btTransform *transform) noexcept;

// ---- A world's chunks --------------------------------------------------------------------------

// A collider for each chunk that you give it.
struct dynmesh_bullet_ground;

struct dynmesh_bullet_ground_desc {
    btDynamicsWorld *world;
    double origin[3]; // the position among the chunks that is Bullet's (0, 0, 0)
    dynmesh_allocator allocator;
    uint64_t reserved[4];
};

DYNMESH_API dynmesh_status dynmesh_bullet_ground_create(const dynmesh_bullet_ground_desc *desc,
                                                        dynmesh_bullet_ground **ground,
                                                        dynmesh_error *error) noexcept;
DYNMESH_API void dynmesh_bullet_ground_destroy(dynmesh_bullet_ground *ground) noexcept;

// Makes or updates the chunk's collider, or removes it if the chunk has no triangles. Call it from
// host.published. On failure the chunk collides as before: try again with dynmesh_world_find.
DYNMESH_API dynmesh_status dynmesh_bullet_ground_publish(dynmesh_bullet_ground *ground,
                                                         const dynmesh_chunk *chunk,
                                                         dynmesh_error *error) noexcept;

// Removes the chunk's collider, if it has one. Call it from host.withdrawn.
DYNMESH_API void dynmesh_bullet_ground_withdraw(dynmesh_bullet_ground *ground,
                                                dynmesh_coord coord) noexcept;

// The chunk's static body, or NULL. It is lent until the chunk is next published or withdrawn.
DYNMESH_API btRigidBody *dynmesh_bullet_ground_rigid_body(dynmesh_bullet_ground *ground,
                                                          dynmesh_coord coord) noexcept;
}

#endif
