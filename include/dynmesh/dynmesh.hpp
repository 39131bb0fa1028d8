// Owning handles for C++17. They need no exceptions, RTTI or standard library, and each is the size
// of a pointer. Everything else is the C API, with its thread rules: pass get() to it.
//
//     dynmesh::edit edit;
//     if (dynmesh_edit_begin(mesh.get(), edit.out(), &error) != DYNMESH_OK) ...
//     return edit.commit(&error); // leaving any other way aborts it
//
// Order matters only on the GPU's side. Destroying a gpu destroys its mirrors and groups, so their
// owners must be empty by then, and so must a world that uses it. Declare them in this order, and
// C++ ends them in the reverse: back end or recorder, gpu, then mirrors, groups and worlds.
// Assigning to a struct of them goes in the declared order, so reset its last members first.
#ifndef DYNMESH_DYNMESH_HPP
#define DYNMESH_DYNMESH_HPP

#include "dynmesh.h"

// The amalgamated dynmesh.h holds all of these, and has no such files beside it.
#ifndef DYNMESH_CUT_H
#include "cut.h"
#endif
#ifndef DYNMESH_GPU_H
#include "gpu.h"
#endif
#ifndef DYNMESH_NORMALS_H
#include "normals.h"
#endif
#ifndef DYNMESH_PATCH_H
#include "patch.h"
#endif
#ifndef DYNMESH_QUERY_H
#include "query.h"
#endif
#ifndef DYNMESH_SURFACE_H
#include "surface.h"
#endif
#ifndef DYNMESH_TESTING_H
#include "testing.h"
#endif
#ifndef DYNMESH_TOPOLOGY_H
#include "topology.h"
#endif
#ifndef DYNMESH_WORLD_H
#include "world.h"
#endif

namespace dynmesh {

// Holds one handle or none, and calls `End` on it once. A move leaves its source empty.
// For a back end, include its header and name the two:
//
//     using gl = dynmesh::owner<dynmesh_gl, dynmesh_gl_destroy>;
template <typename T, void (*End)(T *)> class owner {
  public:
    constexpr owner() noexcept = default;
    // Takes over a handle that was yours to end, so never one that is only lent.
    explicit owner(T *handle) noexcept : handle_(handle) {
    }
    owner(owner &&other) noexcept : handle_(other.disown()) {
    }
    owner &operator=(owner &&other) noexcept {
        reset(other.disown());
        return *this;
    }
    ~owner() {
        reset();
    }

    explicit operator bool() const noexcept {
        return handle_ != nullptr;
    }

    // Lends the handle, or NULL. Do not pass it to a call that ends it.
    [[nodiscard]] T *get() const noexcept {
        return handle_;
    }

    // For a call's result: ends what is held now, and gives the place for the new handle. So an
    // open edit is aborted before the next begins, and the result can be used as soon as the call
    // returns. To keep the old one if the call fails, fill another owner and then move it.
    [[nodiscard]] T **out() noexcept {
        reset();
        return &handle_;
    }

    // Makes the handle yours to end, for dynmesh_edit_commit_all say, and leaves this empty.
    [[nodiscard]] T *disown() noexcept {
        T *handle = handle_;
        handle_ = nullptr;
        return handle;
    }

    // Ends what is held, and takes over `handle`.
    void reset(T *handle = nullptr) noexcept {
        T *old = handle_;
        handle_ = handle;
        if (old != nullptr) {
            End(old);
        }
    }

  private:
    T *handle_ = nullptr;
};

using mesh = owner<dynmesh_mesh, dynmesh_destroy>;
using watchlist = owner<dynmesh_watchlist, dynmesh_watchlist_destroy>;
using gpu = owner<dynmesh_gpu, dynmesh_gpu_destroy>;
using mirror = owner<dynmesh_mirror, dynmesh_mirror_destroy>;
using group = owner<dynmesh_group, dynmesh_group_destroy>;
using surface = owner<dynmesh_surface, dynmesh_surface_destroy>;
using picker = owner<dynmesh_picker, dynmesh_picker_destroy>;
using normals = owner<dynmesh_normals, dynmesh_normals_destroy>;
using topology = owner<dynmesh_topology, dynmesh_topology_destroy>;
using cutter = owner<dynmesh_cutter, dynmesh_cutter_destroy>;
using patcher = owner<dynmesh_patcher, dynmesh_patcher_destroy>;
using history = owner<dynmesh_history, dynmesh_history_destroy>;
using world = owner<dynmesh_world, dynmesh_world_destroy>;
using recorder = owner<dynmesh_recorder, dynmesh_recorder_destroy>;

// Aborts unless it was committed.
class edit : public owner<dynmesh_edit, dynmesh_edit_abort> {
  public:
    using owner::owner;

    // Leaves this empty, whatever the status. An empty one gives DYNMESH_BAD_ARGUMENT.
    dynmesh_status commit(dynmesh_error *error) noexcept {
        return dynmesh_edit_commit(disown(), error);
    }
};

// One reference, and each copy retains another. It takes over what dynmesh_acquire returns. To keep
// a snapshot that is only lent, give it dynmesh_retain(lent).
class snapshot : public owner<const dynmesh_snapshot, dynmesh_release> {
  public:
    using owner::owner;

    constexpr snapshot() noexcept = default;
    snapshot(const snapshot &other) noexcept : owner(dynmesh_retain(other.get())) {
    }
    snapshot(snapshot &&other) noexcept = default;
    snapshot &operator=(const snapshot &other) noexcept {
        return *this = snapshot(other);
    }
    snapshot &operator=(snapshot &&other) noexcept = default;

    // It must not be empty.
    const dynmesh_snapshot *operator->() const noexcept {
        return get();
    }
};

} // namespace dynmesh

#endif
