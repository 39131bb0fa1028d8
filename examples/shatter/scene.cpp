#include "scene.h"

extern "C" {
#include "support.h"
}

#include <btBulletDynamicsCommon.h>
#include <dynmesh/bullet.hpp>
#include <dynmesh/patch.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <memory>
#include <vector>

// It outlives its mesh for as long as undo may bring that mesh back.
struct object {
    dynmesh_mesh *mesh;
    footing stands;
    dynmesh_caps caps;
    btTransform pose;
    // Only while it is in the scene, and either a collider or a body:
    dynmesh_cutter *cutter;
    dynmesh_mirror *mirror;
    dynmesh_bullet_collider *collider;
    dynmesh_bullet_body *body;
    uint64_t body_version;
};

struct scene {
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world{&dispatcher, &broadphase, &solver, &configuration};
    std::list<object> objects;
    dynmesh_gpu *gpu;
    dynmesh_history *history;
    dynmesh_error error;
};

void require(dynmesh_status status, const dynmesh_error *error) {
    if (status != DYNMESH_OK) {
        complain("%s", error->message);
        std::exit(EXIT_FAILURE);
    }
}

// ---- Entering and leaving ----------------------------------------------------------------------

static btRigidBody *rigid_body(const object &it) {
    return it.body != nullptr ? dynmesh_bullet_body_rigid_body(it.body)
                              : dynmesh_bullet_collider_rigid_body(it.collider);
}

// Replaces the body that it has, since a body does not follow its mesh.
static void make_body(scene *self, object &it, const btRigidBody *parent) {
    dynmesh_bullet_body *old = it.body;
    dynmesh_bullet_body_desc desc = {};
    desc.world = &self->world;
    desc.mesh = it.mesh;
    desc.transform = &it.pose;
    desc.parent = parent;
    desc.density = 1000;
    require(dynmesh_bullet_body_create(&desc, &it.body, &self->error), &self->error);
    dynmesh_bullet_body_destroy(old);
    it.body_version = dynmesh_current_version(it.mesh);
    rigid_body(it)->setDamping(0.1F, 0.5F);
    rigid_body(it)->setUserPointer(&it);
}

static void enter(scene *self, object &it, const btRigidBody *parent) {
    dynmesh_error *error = &self->error;
    require(dynmesh_cutter_create(nullptr, &it.cutter, error), error);
    dynmesh_mirror_desc mirror = {};
    mirror.mesh = it.mesh;
    require(dynmesh_mirror_create(self->gpu, &mirror, &it.mirror, error), error);
    if (it.stands == LOOSE) {
        make_body(self, it, parent);
        return;
    }
    dynmesh_bullet_collider_desc collider = {};
    collider.world = &self->world;
    collider.mesh = it.mesh;
    require(dynmesh_bullet_collider_create(&collider, &it.collider, error), error);
    rigid_body(it)->setFriction(1.5F);
    rigid_body(it)->setUserPointer(&it);
}

static void leave(object &it) {
    dynmesh_bullet_body_destroy(it.body);
    dynmesh_bullet_collider_destroy(it.collider);
    dynmesh_mirror_destroy(it.mirror);
    dynmesh_cutter_destroy(it.cutter);
    it = {it.mesh, it.stands, it.caps, it.pose, nullptr, nullptr, nullptr, nullptr, 0};
}

static void on_mesh(void *user, dynmesh_mesh *mesh, dynmesh_history_event event) {
    auto *self = static_cast<scene *>(user);
    auto it = std::find_if(self->objects.begin(), self->objects.end(),
                           [mesh](const object &each) { return each.mesh == mesh; });
    if (event == DYNMESH_MESH_GIVEN_BACK) {
        enter(self, *it, nullptr);
    } else if (event == DYNMESH_MESH_TAKEN_AWAY) {
        leave(*it);
    } else {
        self->objects.erase(it);
    }
}

scene *scene_create(dynmesh_gpu *gpu) {
    auto *self = new scene();
    self->gpu = gpu;
    dynmesh_history_desc desc = {};
    desc.on_mesh = on_mesh;
    desc.user = self;
    require(dynmesh_history_create(&desc, &self->history, &self->error), &self->error);
    return self;
}

void scene_destroy(scene *self) {
    dynmesh_history_destroy(self->history);
    for (object &it : self->objects) {
        if (it.mirror != nullptr) {
            leave(it);
            dynmesh_destroy(it.mesh);
        }
    }
    delete self;
}

void scene_add(scene *self, dynmesh_mesh *mesh, footing stands, uint32_t inside) {
    object &it = self->objects.emplace_back();
    it.mesh = mesh;
    it.stands = stands;
    it.caps.tag = inside;
    it.pose.setIdentity();
    enter(self, it, nullptr);
    require(dynmesh_history_add_mesh(self->history, mesh, &self->error), &self->error);
}

// ---- Breaking ----------------------------------------------------------------------------------

// The current version of a mesh, which releases itself.
static auto current(dynmesh_mesh *mesh) {
    using held = std::unique_ptr<const dynmesh_snapshot, decltype(&dynmesh_release)>;
    return held(dynmesh_acquire(mesh), dynmesh_release);
}

// Where a ray met an object. Cuts are made in the mesh's own space, so these are in it too.
struct hit {
    object *target;
    btVector3 point, direction;
};

static btVector3 vector(const float *xyz) {
    return {xyz[0], xyz[1], xyz[2]};
}

static bool aim(scene *self, const float *from, const float *direction, hit &at) {
    btVector3 along = vector(direction).normalized();
    btVector3 to = vector(from) + 50 * along;
    btCollisionWorld::ClosestRayResultCallback ray(vector(from), to);
    self->world.rayTest(vector(from), to, ray);
    if (!ray.hasHit()) {
        return false;
    }
    auto *it = static_cast<object *>(ray.m_collisionObject->getUserPointer());
    at = {it, it->pose.invXform(ray.m_hitPointWorld), along * it->pose.getBasis()};
    return it->stands != GROUND;
}

// A cut that is refused changes nothing, so the game goes on.
static bool accepted(scene *self, dynmesh_status status) {
    if (status != DYNMESH_OK) {
        complain("cannot cut that: %s", self->error.message);
    }
    return status == DYNMESH_OK;
}

// The loose pieces fly along the ray, and away from where it hit.
static void add_pieces(scene *self, const hit &at, const dynmesh_pieces &pieces, float speed) {
    const object &whole = *at.target;
    for (uint32_t i = 0; i < pieces.count; i++) {
        object &it = self->objects.emplace_back();
        it.mesh = pieces.meshes[i];
        bool rooted = whole.stands == ROOTED && current(it.mesh)->bounds.min[1] <= 0;
        it.stands = rooted ? ROOTED : LOOSE;
        it.caps = whole.caps;
        it.pose = whole.pose;
        enter(self, it, rigid_body(whole));
        require(dynmesh_history_add_new_mesh(self->history, it.mesh, &self->error), &self->error);
        if (btRigidBody *body = rigid_body(it); !rooted) {
            btVector3 away = body->getCenterOfMassPosition() - it.pose * at.point;
            btVector3 push = away.safeNormalize() + 0.5F * (it.pose.getBasis() * at.direction);
            body->setLinearVelocity(body->getLinearVelocity() + speed * push);
        }
    }
}

static void add_islands(scene *self, const hit &at, dynmesh_mesh *mesh, float speed) {
    dynmesh_pieces pieces;
    require(dynmesh_separate(at.target->cutter, current(mesh).get(), &pieces, &self->error),
            &self->error);
    add_pieces(self, at, pieces, speed);
}

// The history keeps the destroyed mesh, so that one undo swaps it for its pieces.
static void end_step(scene *self, object *broken) {
    if (broken != nullptr) {
        leave(*broken);
        dynmesh_destroy(broken->mesh);
    }
    require(dynmesh_history_record(self->history, &self->error), &self->error);
}

void scene_shoot(scene *self, const float *from, const float *direction) {
    hit at;
    if (!aim(self, from, direction, at)) {
        return;
    }
    object &it = *at.target;
    dynmesh_error *error = &self->error;
    dynmesh_convex drill;
    dynmesh_convex_drill(at.point - at.direction, at.point + 2 * at.direction, 0.08F, 10, &drill);
    dynmesh_edit *edit;
    require(dynmesh_edit_begin(it.mesh, &edit, error), error);
    // A carve that fails spoils the edit, and the commit then gives the cause.
    dynmesh_carve(it.cutter, edit, &drill, &it.caps, nullptr, nullptr);
    if (!accepted(self, dynmesh_edit_commit(edit, error))) {
        return;
    }
    uint32_t islands;
    require(dynmesh_count_islands(it.cutter, current(it.mesh).get(), &islands, error), error);
    bool uprooted = it.stands == ROOTED && current(it.mesh)->bounds.min[1] > 0;
    bool broken = islands != 1 || uprooted;
    if (broken) {
        add_islands(self, at, it.mesh, 0.8F);
    }
    end_step(self, broken ? &it : nullptr);
}

void scene_slice(scene *self, const float *from, const float *direction, const float *normal) {
    hit at;
    if (!aim(self, from, direction, at)) {
        return;
    }
    object &it = *at.target;
    dynmesh_error *error = &self->error;
    btVector3 facing = vector(normal) * it.pose.getBasis();
    dynmesh_plane plane = {{at.point[0], at.point[1], at.point[2]},
                           {facing[0], facing[1], facing[2]}};
    auto whole = current(it.mesh);
    dynmesh_desc empty = {};
    empty.layout = whole->layout;
    dynmesh_mesh *halves[2];
    dynmesh_edit *edits[2];
    for (int i = 0; i < 2; i++) {
        require(dynmesh_create(&empty, &halves[i], error), error);
        require(dynmesh_rebuild_begin(halves[i], &edits[i], error), error);
    }
    dynmesh_slice(it.cutter, whole.get(), &plane, &it.caps, edits[0], edits[1], nullptr);
    bool sliced = accepted(self, dynmesh_edit_commit_all(edits, 2, error));
    for (dynmesh_mesh *half : halves) {
        add_islands(self, at, half, 2.5F); // half of something concave may be in several parts
        dynmesh_destroy(half);
    }
    end_step(self, sliced ? &it : nullptr);
}

void scene_smash(scene *self, const float *from, const float *direction) {
    hit at;
    if (!aim(self, from, direction, at)) {
        return;
    }
    // A spiral of points that crowd around the blow, so that the pieces are smallest there.
    constexpr int count = 20;
    std::vector<float> points;
    for (int i = 0; i < count; i++) {
        btVector3 outwards(btCos(2.4F * btScalar(i)), btSin(2.4F * btScalar(i)),
                           btSin(1.1F * btScalar(i)));
        btVector3 point = at.point + 0.2F * at.direction + (0.1F + 0.02F * btScalar(i)) * outwards;
        points.insert(points.end(), {point[0], point[1], point[2]});
    }
    object &it = *at.target;
    dynmesh_pieces pieces;
    if (accepted(self, dynmesh_shatter(it.cutter, current(it.mesh).get(), points.data(), count,
                                       &it.caps, &pieces, &self->error))) {
        add_pieces(self, at, pieces, 1.2F);
        end_step(self, &it);
    }
}

void scene_undo(scene *self, bool redo) {
    auto *go = redo ? dynmesh_history_redo : dynmesh_history_undo;
    dynmesh_status status = go(self->history, &self->error);
    require(status == DYNMESH_NO_STEP ? DYNMESH_OK : status, &self->error);
}

// ---- Each frame --------------------------------------------------------------------------------

void scene_step(scene *self, float seconds) {
    for (object &it : self->objects) {
        if (it.collider != nullptr) {
            require(dynmesh_bullet_collider_update(it.collider, &self->error), &self->error);
        } else if (it.body != nullptr && it.body_version != dynmesh_current_version(it.mesh)) {
            make_body(self, it, rigid_body(it));
        }
    }
    self->world.stepSimulation(seconds, 8, 1.0F / 120);
    for (object &it : self->objects) {
        if (it.body != nullptr) {
            dynmesh_bullet_body_get_transform(it.body, &it.pose);
        }
    }
}

void scene_draw(scene *self, void (*draw)(void *, const dynmesh_drawable *, const float *matrix),
                void *user) {
    require(dynmesh_gpu_flush(self->gpu, SIZE_MAX, &self->error), &self->error);
    for (const object &it : self->objects) {
        if (const dynmesh_drawable *drawable = dynmesh_mirror_drawable(it.mirror)) {
            alignas(16) float matrix[16];
            it.pose.getOpenGLMatrix(matrix);
            draw(user, drawable, matrix);
        }
    }
}

scene_totals scene_measure(scene *self) {
    scene_totals totals = {};
    double loose_volume = 0;
    for (const object &it : self->objects) {
        if (it.mirror == nullptr || it.stands == GROUND) {
            continue;
        }
        dynmesh_solid solid;
        require(dynmesh_measure_solid(it.cutter, current(it.mesh).get(), &solid, &self->error),
                &self->error);
        totals.objects++;
        totals.open += solid.closed ? 0 : 1;
        totals.volume += solid.volume;
        if (it.stands == LOOSE) {
            totals.loose++;
            loose_volume += solid.volume;
            totals.height += solid.volume * rigid_body(it)->getCenterOfMassPosition().y();
        }
    }
    totals.height /= loose_volume > 0 ? loose_volume : 1;
    return totals;
}
