#include "shape.hpp"

#include <BulletCollision/NarrowPhaseCollision/btRaycastCallback.h>
#include <algorithm>
#include <cmath>

namespace {

constexpr uint32_t few_triangles = 256;
constexpr int most_halvings = 32;

float to_float(btScalar value) {
    return float(btClamped(value, btScalar(-FLT_MAX), btScalar(FLT_MAX)));
}

// Triangles' numbers, gathered from boxes. A few of them need no allocation. Bullet may query from
// several threads, so each query has its own list.
class triangle_list {
  public:
    triangle_list(const dynmesh_picker *picker, const dynmesh_allocator &allocator)
        : picker_(picker), allocator_(allocator) {
    }
    triangle_list(const triangle_list &) = delete;
    triangle_list &operator=(const triangle_list &) = delete;
    ~triangle_list() {
        dm_free(&allocator_, many_, many_capacity_ * sizeof(uint32_t));
    }

    uint32_t *begin() {
        return many_ ? many_ : few_;
    }
    uint32_t *end() {
        return begin() + count_;
    }

    // Returns false if it runs out of memory. A box that is not a number holds nothing.
    bool add(const btVector3 &min, const btVector3 &max) {
        const dynmesh_bounds box = {{to_float(min.x()), to_float(min.y()), to_float(min.z())},
                                    {to_float(max.x()), to_float(max.y()), to_float(max.z())}};
        for (;;) {
            const size_t room = (many_ ? many_capacity_ : few_triangles) - count_;
            dynmesh_list_result found = {};
            dynmesh_picker_triangles_in_box(picker_, &box, uint32_t(room), end(), &found, nullptr);
            if (found.count == found.total) {
                count_ += found.count;
                return true;
            }
            if (!grow(count_ + found.total)) {
                return false;
            }
        }
    }

    void drop_repeats() {
        std::sort(begin(), end());
        count_ = size_t(std::unique(begin(), end()) - begin());
    }

  private:
    bool grow(size_t needed) {
        auto *grown = static_cast<uint32_t *>(
            dynmesh__grow(&allocator_, many_, sizeof(uint32_t), needed, &many_capacity_));
        if (!grown) {
            return false;
        }
        if (!many_) {
            std::copy_n(few_, count_, grown);
        }
        many_ = grown;
        return true;
    }

    const dynmesh_picker *picker_;
    const dynmesh_allocator &allocator_;
    uint32_t *many_ = nullptr;
    size_t many_capacity_ = 0;
    size_t count_ = 0;
    uint32_t few_[few_triangles];
};

uint32_t vertex_at(const dynmesh_snapshot &mesh, uint32_t corner) {
    switch (mesh.layout.index_format) {
    case DYNMESH_INDEX_16:
        return static_cast<const uint16_t *>(mesh.indices)[corner];
    case DYNMESH_INDEX_32:
        return static_cast<const uint32_t *>(mesh.indices)[corner];
    default:
        return corner;
    }
}

// Leaves out a triangle with no area, since Bullet would divide by the length of its normal.
void visit(const dynmesh_snapshot &mesh, uint32_t triangle, btTriangleCallback &callback) {
    btVector3 corners[3];
    for (uint32_t i = 0; i < 3; i++) {
        float xyz[3];
        dynmesh_decode_positions(&mesh.layout, mesh.vertices[mesh.layout.position.stream],
                                 vertex_at(mesh, 3 * triangle + i), 1, xyz);
        corners[i] = dm_vector(xyz);
    }
    if ((corners[1] - corners[0]).cross(corners[2] - corners[0]).length2() > 0) {
        callback.processTriangle(corners, 0, int(triangle));
    }
}

void visit_all(const dynmesh_snapshot &mesh, btTriangleCallback &callback) {
    const bool indexed = mesh.layout.index_format != DYNMESH_INDEX_NONE;
    const uint32_t count = (indexed ? mesh.index_count : mesh.vertex_count) / 3;
    for (uint32_t triangle = 0; triangle < count; triangle++) {
        visit(mesh, triangle, callback);
    }
}

// The box around a slanting path is mostly empty, so a path is halved until its boxes fit it.
struct swept_box {
    btVector3 below, above; // the shape's box, about its origin
    btVector3 mesh_min, mesh_max;
    btScalar slack; // how far a stretch may stray from an axis

    bool gather(const btVector3 &from, const btVector3 &to, int halvings,
                triangle_list &list) const {
        btVector3 min = from;
        btVector3 max = from;
        min.setMin(to);
        max.setMax(to);
        if (!TestAabbAgainstAabb2(min + below, max + above, mesh_min, mesh_max)) {
            return true;
        }
        const btVector3 span = max - min;
        const btScalar stray = span.x() + span.y() + span.z() - span[span.maxAxis()];
        if (!(stray > slack) || halvings == most_halvings) {
            return list.add(min + below, max + above);
        }
        const btVector3 middle = (from + to) / 2;
        return gather(from, middle, halvings + 1, list) && gather(middle, to, halvings + 1, list);
    }
};

} // namespace

dm_mesh_shape::dm_mesh_shape(const dynmesh_allocator &allocator) : allocator_(allocator) {
    // Bullet casts the other concave types, even the custom one, to classes of its own.
    m_shapeType = FAST_CONCAVE_MESH_PROXYTYPE;
}

bool dm_mesh_shape::picker_is_current() const {
    const dynmesh_bounds nowhere = {{FLT_MAX, FLT_MAX, FLT_MAX}, {FLT_MAX, FLT_MAX, FLT_MAX}};
    dynmesh_list_result found = {};
    dynmesh_picker_triangles_in_box(picker, &nowhere, 0, nullptr, &found, nullptr);
    return found.version == snapshot.get()->version;
}

void dm_mesh_shape::getAabb(const btTransform &transform, btVector3 &min, btVector3 &max) const {
    const dynmesh_bounds &bounds = snapshot.get()->bounds;
    btTransformAabb(dm_vector(bounds.min), dm_vector(bounds.max), getMargin(), transform, min, max);
}

void dm_mesh_shape::visit_box(btTriangleCallback &callback, const btVector3 &min,
                              const btVector3 &max) const {
    triangle_list list(picker, allocator_);
    if (!picker_is_current() || !list.add(min, max)) {
        visit_all(*snapshot.get(), callback);
        return;
    }
    for (const uint32_t triangle : list) {
        visit(*snapshot.get(), triangle, callback);
    }
}

// Bullet asks for a ray or a sweep by the box around all of it. Only the callback has its path.
void dm_mesh_shape::processAllTriangles(btTriangleCallback *callback, const btVector3 &min,
                                        const btVector3 &max) const {
    auto *ray = dynamic_cast<btTriangleRaycastCallback *>(callback);
    auto *cast = dynamic_cast<btTriangleConvexcastCallback *>(callback);
    if (!(ray && cast_ray(*ray)) && !(cast && sweep(*cast, min, max))) {
        visit_box(*callback, min, max);
    }
}

// Reports hits from the nearest on, until the callback shortens the ray to one of them.
bool dm_mesh_shape::cast_ray(btTriangleRaycastCallback &callback) const {
    if (!picker_is_current()) {
        return false;
    }
    const btVector3 path = callback.m_to - callback.m_from;
    const btScalar length = path.length();
    dynmesh_ray ray = {};
    for (int axis = 0; axis < 3; axis++) {
        ray.origin[axis] = to_float(callback.m_from[axis]);
        ray.direction[axis] = to_float(path[axis]);
    }
    ray.cull_back_faces = (callback.m_flags & btTriangleRaycastCallback::kF_FilterBackfaces) != 0;
    const bool flips = (callback.m_flags & btTriangleRaycastCallback::kF_KeepUnflippedNormal) == 0;
    // As with Bullet's own meshes, a ray that starts on the surface does not hit it there.
    for (float passed = FLT_MIN;;) {
        ray.min_distance = std::nextafter(passed, FLT_MAX);
        ray.max_distance = to_float(callback.m_hitFraction * length);
        dynmesh_hit hit;
        if (!(ray.min_distance <= ray.max_distance) ||
            dynmesh_picker_cast_ray(picker, &ray, &hit, nullptr) != DYNMESH_OK || !hit.found) {
            return true;
        }
        const btScalar fraction = hit.distance / length;
        const btVector3 front = dm_vector(hit.normal);
        if (fraction < callback.m_hitFraction) {
            callback.m_hitFraction = callback.reportHit(
                flips && front.dot(path) > 0 ? -front : front, fraction, 0, int(hit.triangle));
        }
        passed = hit.distance;
    }
}

bool dm_mesh_shape::sweep(btTriangleConvexcastCallback &callback, const btVector3 &min,
                          const btVector3 &max) const {
    const btVector3 from =
        callback.m_triangleToWorld.invXform(callback.m_convexShapeFrom.getOrigin());
    const btVector3 to = callback.m_triangleToWorld.invXform(callback.m_convexShapeTo.getOrigin());
    if (!picker_is_current() || !dm_is_finite(from) || !dm_is_finite(to)) {
        return false;
    }
    btVector3 low = from;
    btVector3 high = from;
    low.setMin(to);
    high.setMax(to);
    const dynmesh_bounds &bounds = snapshot.get()->bounds;
    swept_box path = {min - low, max - high, dm_vector(bounds.min), dm_vector(bounds.max), 0};
    path.slack =
        btMax(path.below.distance(path.above) / 2, path.mesh_min.distance(path.mesh_max) / 256);
    triangle_list list(picker, allocator_);
    if (!path.gather(from, to, 0, list)) {
        return false;
    }
    list.drop_repeats();
    for (const uint32_t triangle : list) {
        visit(*snapshot.get(), triangle, callback);
    }
    return true;
}
