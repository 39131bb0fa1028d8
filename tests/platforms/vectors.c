// The scalar kernels would pass every other test. The linker sends the library's calls of the
// vector kernels through here, which shows that the public API reaches them.
#include "../../src/mesh/kernels/kernels.h"
#include "support/test.h"

#define SYMBOL(kind, name) __asm__("__" #kind "_dynmesh__lanes_" #name)

#define COUNT_CALLS(name, parameters, arguments)                                                   \
    static uint32_t name##_calls;                                                                  \
    void real_##name parameters SYMBOL(real, name);                                                \
    void counted_##name parameters SYMBOL(wrap, name);                                             \
    void counted_##name parameters {                                                               \
        name##_calls++;                                                                            \
        real_##name arguments;                                                                     \
    }

COUNT_CALLS(floats, (const dm_run *run, dm_summary *summary), (run, summary))
COUNT_CALLS(small_vertices, (const dm_run *run, dm_summary *summary), (run, summary))
COUNT_CALLS(indices, (const dm_run *run, dm_summary *summary), (run, summary))
COUNT_CALLS(fold, (const dm_summary *children, uint32_t count, dm_summary *parent),
            (children, count, parent))

enum { COUNT = 3000 };

static float highest_x(const dynmesh_desc *desc) {
    floats_calls = small_vertices_calls = indices_calls = fold_calls = 0;
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(desc, &mesh, NULL));
    // A mesh has no tree of summaries to fold until it is partly edited.
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    assert_ok(dynmesh_edit_copy_vertices(edit, 0, 0, 1, desc->vertices[0], 0));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    float x = now->bounds.max[0];
    dynmesh_release(now);
    dynmesh_destroy(mesh);
    return x;
}

TEST(float_positions_and_indices_are_measured_by_vector_kernels) {
    static const float positions[COUNT][3] = {[1234] = {5, 0, 0}};
    static const uint32_t indices[COUNT] = {0, 1, 1234};
    dynmesh_desc desc = {.layout.index_format = DYNMESH_INDEX_32,
                         .vertices = {positions},
                         .vertex_count = COUNT,
                         .indices = indices,
                         .index_count = COUNT};
    require(highest_x(&desc) == 5);
    require(floats_calls > 0 && indices_calls > 0 && fold_calls > 0 && small_vertices_calls == 0);
}

TEST(small_packed_positions_are_measured_by_a_vector_kernel) {
    static const uint8_t positions[COUNT][4] = {[1234] = {7, 0, 0, 0}};
    dynmesh_desc desc = {.layout = {.strides = {4}, .position.type = DYNMESH_UINT8},
                         .vertices = {positions},
                         .vertex_count = COUNT};
    require(highest_x(&desc) == 7);
    require(small_vertices_calls > 0 && floats_calls == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float_positions_and_indices_are_measured_by_vector_kernels),
        cmocka_unit_test(small_packed_positions_are_measured_by_a_vector_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
