// The owning handles of dynmesh.hpp, judged by what the allocator and the mesh see.
#include <dynmesh/dynmesh.hpp>

#include <new>
#include <type_traits>
#include <utility>
#include <vector>

extern "C" {
#include "support/test.h"
}

namespace {

template <typename Owner>
constexpr bool is_light =
    sizeof(Owner) == sizeof(void *) &&
    std::is_nothrow_default_constructible_v<Owner> &&std::is_nothrow_move_constructible_v<Owner>
        &&std::is_nothrow_move_assignable_v<Owner>;

// With a conversion either way, a handle could be ended twice by accident.
template <typename Owner, typename Handle = decltype(std::declval<Owner>().get())>
constexpr bool is_explicit =
    !std::is_convertible_v<Handle, Owner> && !std::is_convertible_v<Owner, Handle>;

template <typename... Owners>
constexpr bool are_unique = (... && (is_light<Owners> && is_explicit<Owners> &&
                                     !std::is_copy_constructible_v<Owners> &&
                                     !std::is_copy_assignable_v<Owners>));

static_assert(are_unique<dynmesh::mesh, dynmesh::edit, dynmesh::gpu, dynmesh::mirror,
                         dynmesh::group, dynmesh::surface, dynmesh::picker, dynmesh::normals,
                         dynmesh::patcher, dynmesh::history, dynmesh::world, dynmesh::recorder>);
static_assert(is_light<dynmesh::snapshot> && is_explicit<dynmesh::snapshot>);

// Fails the test unless all that it gave out has come back. Declare it before what uses it.
class counted_heap {
  public:
    ~counted_heap() {
        assert_int_equal(blocks_, 0);
    }

    size_t blocks() const {
        return blocks_;
    }

    dynmesh_allocator allocator() {
        return {allocate, deallocate, this};
    }

  private:
    size_t blocks_ = 0;

    static void *allocate(void *user, size_t size, size_t /*alignment*/) {
        static_cast<counted_heap *>(user)->blocks_++;
        return ::operator new (size, std::align_val_t{64});
    }

    static void deallocate(void *user, void *memory, size_t /*size*/) {
        static_cast<counted_heap *>(user)->blocks_--;
        ::operator delete (memory, std::align_val_t{64});
    }
};

template <typename Desc> Desc desc_on(counted_heap &heap) {
    Desc desc{};
    desc.allocator = heap.allocator();
    return desc;
}

dynmesh::mesh make_triangle(counted_heap &heap) {
    const float corners[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    auto desc = desc_on<dynmesh_desc>(heap);
    desc.vertices[0] = corners;
    desc.vertex_count = 3;
    dynmesh::mesh mesh;
    assert_ok(dynmesh_create(&desc, mesh.out(), nullptr));
    return mesh;
}

dynmesh_status lift(const dynmesh::edit &edit, float height) {
    const float corner[] = {0, 1, height};
    return dynmesh_edit_copy_vertices(edit.get(), 0, 2, 1, corner, 0);
}

dynmesh::edit begin_lifting(const dynmesh::mesh &mesh, float height) {
    dynmesh::edit edit;
    assert_ok(dynmesh_edit_begin(mesh.get(), edit.out(), nullptr));
    assert_ok(lift(edit, height));
    return edit;
}

dynmesh::snapshot acquire(const dynmesh::mesh &mesh) {
    return dynmesh::snapshot(dynmesh_acquire(mesh.get()));
}

float top_of(const dynmesh::mesh &mesh) {
    return acquire(mesh)->bounds.max[2];
}

// ---- Owners ------------------------------------------------------------------------------------

void count_end(int *ends) {
    ++*ends;
}
using counter = dynmesh::owner<int, count_end>;

TEST(a_handle_is_ended_once_however_often_it_moves) {
    int ends = 0;
    {
        counter first(&ends);
        std::vector<counter> row;
        row.push_back(std::move(first));
        row.resize(100);
        std::swap(row[0], row[99]);
        counter &same = row[99];
        row[99] = std::move(same);
        require(!row[0] && row[99].get() == &ends && ends == 0);
    }
    assert_int_equal(ends, 1);
}

TEST(assigning_resetting_and_out_end_what_was_held) {
    int ends[3] = {};
    counter held(&ends[0]);
    held = counter(&ends[1]);
    require(ends[0] == 1 && ends[1] == 0);
    held.reset(&ends[2]);
    require(ends[1] == 1 && ends[2] == 0);
    require(*held.out() == nullptr && ends[2] == 1);
}

TEST(a_disowned_handle_is_not_ended) {
    int ends = 0;
    require(counter(&ends).disown() == &ends);
    assert_int_equal(ends, 0);
}

TEST(creating_into_a_full_owner_destroys_the_old_mesh_even_on_failure) {
    counted_heap heap;
    dynmesh::mesh mesh = make_triangle(heap);
    assert_status(dynmesh_create(nullptr, mesh.out(), nullptr), DYNMESH_BAD_ARGUMENT);
    require(!mesh && heap.blocks() == 0);
}

template <typename Owner, typename Desc, typename Handle>
void check_frees(dynmesh_status (*create)(const Desc *, Handle **, dynmesh_error *)) {
    counted_heap heap;
    const auto desc = desc_on<Desc>(heap);
    Owner owner;
    assert_ok(create(&desc, owner.out(), nullptr));
    require(owner && heap.blocks() > 0);
}

TEST(each_kind_of_object_that_stands_alone_is_freed) {
    check_frees<dynmesh::mesh>(dynmesh_create);
    check_frees<dynmesh::surface>(dynmesh_surface_create);
    check_frees<dynmesh::picker>(dynmesh_picker_create);
    check_frees<dynmesh::normals>(dynmesh_normals_create);
    check_frees<dynmesh::watchlist>(dynmesh_watchlist_create);
    check_frees<dynmesh::topology>(dynmesh_topology_create);
    check_frees<dynmesh::cutter>(dynmesh_cutter_create);
    check_frees<dynmesh::patcher>(dynmesh_patcher_create);
    check_frees<dynmesh::history>(dynmesh_history_create);
    check_frees<dynmesh::recorder>(dynmesh_recorder_create);
}

// ---- Edits -------------------------------------------------------------------------------------

TEST(an_edit_that_goes_out_of_scope_is_aborted) {
    counted_heap heap;
    const dynmesh::mesh mesh = make_triangle(heap);
    begin_lifting(mesh, 1);
    assert_int_equal(dynmesh_current_version(mesh.get()), 0);
    assert_ok(begin_lifting(mesh, 2).commit(nullptr));
    require(top_of(mesh) == 2);
}

TEST(a_commit_consumes_the_edit_whatever_its_status) {
    counted_heap heap;
    const dynmesh::mesh mesh = make_triangle(heap);
    dynmesh::edit edit = begin_lifting(mesh, 1);
    assert_ok(edit.commit(nullptr));
    require(!edit);
    assert_status(edit.commit(nullptr), DYNMESH_BAD_ARGUMENT);

    edit = begin_lifting(mesh, 2);
    assert_ok(dynmesh_edit_require_version(edit.get(), 0));
    dynmesh_error error;
    assert_status(edit.commit(&error), DYNMESH_STALE);
    require(!edit && error.status == DYNMESH_STALE && top_of(mesh) == 1);
}

TEST(beginning_into_an_open_edit_aborts_it_first_and_is_not_busy) {
    counted_heap heap;
    const dynmesh::mesh mesh = make_triangle(heap);
    dynmesh::edit edit = begin_lifting(mesh, 1);
    assert_ok(dynmesh_edit_begin(mesh.get(), edit.out(), nullptr));
    assert_ok(edit.commit(nullptr));
    require(top_of(mesh) == 0);
}

TEST(a_result_can_be_used_in_the_expression_that_made_it) {
    counted_heap heap;
    const dynmesh::mesh mesh = make_triangle(heap);
    dynmesh::edit edit;
    require(dynmesh_edit_begin(mesh.get(), edit.out(), nullptr) == DYNMESH_OK &&
            lift(edit, 3) == DYNMESH_OK && edit.commit(nullptr) == DYNMESH_OK);
    require(!edit && top_of(mesh) == 3);
}

TEST(disowned_edits_commit_together) {
    counted_heap heap;
    const dynmesh::mesh meshes[] = {make_triangle(heap), make_triangle(heap)};
    dynmesh::edit first = begin_lifting(meshes[0], 1);
    dynmesh::edit second = begin_lifting(meshes[1], 2);
    dynmesh_edit *const both[] = {first.disown(), second.disown()};
    assert_ok(dynmesh_edit_commit_all(both, 2, nullptr));
    require(top_of(meshes[0]) == 1 && top_of(meshes[1]) == 2);
}

// ---- Snapshots ---------------------------------------------------------------------------------

TEST(a_version_lives_until_its_last_copy_is_gone) {
    counted_heap heap;
    std::vector<dynmesh::snapshot> copies(3, acquire(make_triangle(heap)));
    copies.emplace_back();
    copies.back() = copies.front();
    for (; !copies.empty(); copies.pop_back()) {
        require(heap.blocks() > 0 && copies.back()->vertex_count == 3);
    }
    assert_int_equal(heap.blocks(), 0);
}

TEST(assigning_a_snapshot_releases_the_old_one_unless_it_is_itself) {
    counted_heap heap;
    dynmesh::snapshot only = acquire(make_triangle(heap));
    const dynmesh::snapshot &same = only;
    only = same;
    require(heap.blocks() > 0 && only->vertex_count == 3);
    const dynmesh::snapshot empty;
    only = empty;
    require(!only && heap.blocks() == 0);
}

// ---- The GPU's side ----------------------------------------------------------------------------

dynmesh_world_host idle_host() {
    dynmesh_world_host host{};
    host.load = [](auto...) { return DYNMESH_RETRY; };
    host.capture = [](auto...) { return DYNMESH_RETRY; };
    host.build = [](auto...) { return DYNMESH_RETRY; };
    return host;
}

// In the order that the header gives.
struct stage {
    dynmesh::recorder recorder;
    dynmesh::gpu gpu;
    dynmesh::mirror mirror;
    dynmesh::group group;
    dynmesh::world world;
};

stage make_stage(counted_heap &heap, const dynmesh::mesh &mesh) {
    stage made;
    const auto recorder = desc_on<dynmesh_recorder_desc>(heap);
    assert_ok(dynmesh_recorder_create(&recorder, made.recorder.out(), nullptr));
    auto gpu = desc_on<dynmesh_gpu_desc>(heap);
    gpu.host = dynmesh_recorder_host(made.recorder.get());
    assert_ok(dynmesh_gpu_create(&gpu, made.gpu.out(), nullptr));
    assert_ok(dynmesh_group_create(made.gpu.get(), made.group.out(), nullptr));
    dynmesh_mirror_desc mirror{};
    mirror.mesh = mesh.get();
    mirror.group = made.group.get();
    assert_ok(dynmesh_mirror_create(made.gpu.get(), &mirror, made.mirror.out(), nullptr));
    assert_ok(dynmesh_upload_if_dirty(made.mirror.get(), nullptr, nullptr));
    auto world = desc_on<dynmesh_world_desc>(heap);
    world.host = idle_host();
    world.gpu = made.gpu.get();
    assert_ok(dynmesh_world_create(&world, made.world.out(), nullptr));
    return made;
}

TEST(members_declared_in_the_documented_order_end_cleanly) {
    counted_heap heap;
    const stage made = make_stage(heap, make_triangle(heap));
    assert_int_equal(dynmesh_mirror_version(made.mirror.get()), 0);
}

TEST(a_group_and_a_mirror_are_freed_while_their_gpu_goes_on) {
    counted_heap heap;
    const dynmesh::mesh mesh = make_triangle(heap);
    stage made = make_stage(heap, mesh);
    const size_t with_both = heap.blocks();
    made.group.reset();
    const size_t with_mirror = heap.blocks();
    made.mirror.reset();
    require(with_both > with_mirror && with_mirror > heap.blocks());
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_handle_is_ended_once_however_often_it_moves),
        cmocka_unit_test(assigning_resetting_and_out_end_what_was_held),
        cmocka_unit_test(a_disowned_handle_is_not_ended),
        cmocka_unit_test(creating_into_a_full_owner_destroys_the_old_mesh_even_on_failure),
        cmocka_unit_test(each_kind_of_object_that_stands_alone_is_freed),
        cmocka_unit_test(an_edit_that_goes_out_of_scope_is_aborted),
        cmocka_unit_test(a_commit_consumes_the_edit_whatever_its_status),
        cmocka_unit_test(beginning_into_an_open_edit_aborts_it_first_and_is_not_busy),
        cmocka_unit_test(a_result_can_be_used_in_the_expression_that_made_it),
        cmocka_unit_test(disowned_edits_commit_together),
        cmocka_unit_test(a_version_lives_until_its_last_copy_is_gone),
        cmocka_unit_test(assigning_a_snapshot_releases_the_old_one_unless_it_is_itself),
        cmocka_unit_test(members_declared_in_the_documented_order_end_cleanly),
        cmocka_unit_test(a_group_and_a_mirror_are_freed_while_their_gpu_goes_on),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
