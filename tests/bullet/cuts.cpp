#include "scene.hpp"

static void drill_at(dynmesh_cutter *tool, dynmesh_mesh *mesh, float x, float z) {
    const float from[] = {x, 2, z};
    const float to[] = {x, -2, z};
    dynmesh_convex drill;
    dynmesh_convex_drill(from, to, 0.4F, 12, &drill);
    dynmesh::edit edit;
    assert_ok(dynmesh_edit_begin(mesh, edit.out(), nullptr));
    assert_ok(dynmesh_carve(tool, edit.get(), &drill, nullptr, nullptr, nullptr));
    assert_ok(edit.commit(nullptr));
}

TEST(a_ball_falls_through_a_hole_carved_under_it) {
    for (const bool shares : {false, true}) {
        scene s;
        const dynmesh::mesh slab = block(btVector3(8, 0.5F, 8)).mesh();
        dynmesh::picker picker;
        assert_ok(dynmesh_picker_create(nullptr, picker.out(), nullptr));
        dynmesh_cutter_desc desc = {};
        desc.picker = picker.get();
        cutter tool;
        assert_ok(dynmesh_cutter_create(&desc, tool.out(), nullptr));
        const collider follower = s.follow(slab.get(), nullptr, shares ? picker.get() : nullptr);
        const ball over(s, btVector3(2, 1, 3));
        const ball aside(s, btVector3(-4, 1, 1));
        s.play(4);
        require(!over.body.isActive());

        drill_at(tool.get(), slab.get(), 2, 3);
        drill_at(tool.get(), slab.get(), 5, -6);
        assert_ok(dynmesh_bullet_collider_update(follower.get(), nullptr));
        s.play(2);
        require(over.height() < -10);
        assert_near(aside.height(), 0.75, 0.02);
    }
}

TEST(the_halves_of_a_sliced_block_weigh_as_it_did_and_come_to_rest) {
    scene s;
    const collider floor = s.follow(sheet(24).mesh().get());
    const dynmesh::snapshot whole(dynmesh_acquire(block(btVector3(0.5F, 1, 0.4F)).mesh().get()));
    const dynmesh::mesh halves[] = {triangles().mesh(), triangles().mesh()};
    dynmesh_edit *edits[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(dynmesh_rebuild_begin(halves[i].get(), &edits[i], nullptr));
    }
    cutter tool;
    assert_ok(dynmesh_cutter_create(nullptr, tool.out(), nullptr));
    const dynmesh_plane plane = {{0, 0.1F, 0}, {1.3F, 1, 0.2F}};
    assert_ok(dynmesh_slice(tool.get(), whole.get(), &plane, nullptr, edits[0], edits[1], nullptr));
    assert_ok(dynmesh_edit_commit_all(edits, 2, nullptr));

    const btTransform place(btMatrix3x3::getIdentity(), btVector3(12, 2, 12));
    const body pieces[] = {s.throw_in(halves[0].get(), &place),
                           s.throw_in(halves[1].get(), &place)};
    assert_near(dynmesh_bullet_body_rigid_body(pieces[0].get())->getMass() +
                    dynmesh_bullet_body_rigid_body(pieces[1].get())->getMass(),
                3.2, 1e-4);
    s.play(10);
    assert_lies_on_the_floor(pieces[0], halves[0].get());
    assert_lies_on_the_floor(pieces[1], halves[1].get());
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ball_falls_through_a_hole_carved_under_it),
        cmocka_unit_test(the_halves_of_a_sliced_block_weigh_as_it_did_and_come_to_rest),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
