// What reaches SDL, and when: ranges, copy passes, staging memory and frames in flight.
#include "sdl/spy.h"

static dynmesh_mesh *make_points(uint32_t count) {
    return make_mesh((dynmesh_layout){.primitive = DYNMESH_POINTS}, count, 0);
}

TEST(a_flush_is_one_copy_pass_of_the_ranges_that_changed) {
    sdl_rig rig;
    rig_open(&rig, (dynmesh_sdl_desc){0});
    dynmesh_mesh *meshes[8];
    dynmesh_mirror *mirrors[8];
    for (size_t i = 0; i < 8; i++) {
        meshes[i] = make_points(20000);
        mirrors[i] = make_mirror(rig.gpu, meshes[i]);
    }
    assert_ok(dynmesh_gpu_flush(rig.gpu, 0, NULL));
    assert_ok(dynmesh_gpu_flush(rig.gpu, 0, NULL)); // has nothing to send
    require(spy.copy_passes == 1 && spy.submissions == 1);
    assert_int_equal(spy.bytes_uploaded, 8 * 20000 * 12);

    spy.bytes_uploaded = 0;
    for (size_t i = 0; i < 8; i++) {
        move_vertex(meshes[i], 100, 1);
        move_vertex(meshes[i], 15000, 2);
    }
    assert_ok(dynmesh_gpu_flush(rig.gpu, 0, NULL));
    require(spy.copy_passes == 2 && spy.submissions == 2 && spy.waits == 0);
    assert_in_range(spy.bytes_uploaded, 8 * 2 * 12, 8 * 20000 * 12 / 20);
    for (size_t i = 0; i < 8; i++) {
        rig_check(&rig, mirrors[i], meshes[i]);
        dynmesh_destroy(meshes[i]);
    }
    spy_close(&rig);
}

TEST(a_mesh_larger_than_the_staging_memory_passes_through_it) {
    sdl_rig rig;
    rig_open(&rig, (dynmesh_sdl_desc){.staging_size = 12000});
    dynmesh_mesh *mesh = make_points(10000);
    for (uint32_t vertex = 0; vertex < 10000; vertex += 333) {
        move_vertex(mesh, vertex, (float)vertex);
    }
    dynmesh_mirror *mirror = make_mirror(rig.gpu, mesh);
    assert_ok(dynmesh_upload_if_dirty(mirror, NULL, NULL));
    require(spy.transfer_buffers == 1 && spy.copy_passes == 10);
    rig_check(&rig, mirror, mesh);
    dynmesh_destroy(mesh);
    spy_close(&rig);
}

TEST(a_gpu_that_falls_far_behind_is_waited_for) {
    sdl_rig rig;
    rig_open(&rig, (dynmesh_sdl_desc){0});
    dynmesh_mesh *mesh = make_points(1);
    dynmesh_mirror *mirror = make_mirror(rig.gpu, mesh);
    spy.slow = true;
    for (int i = 0; i < 260; i++) {
        move_vertex(mesh, 0, (float)i);
        assert_ok(dynmesh_gpu_flush(rig.gpu, 0, NULL));
    }
    require(spy.waits > 0 && spy.waits < 10 && spy.fences == 260 - spy.waits);
    rig_check(&rig, mirror, mesh);
    dynmesh_destroy(mesh);
    spy_close(&rig);
}

enum { FRAMES = OR_FEWER(100), IN_FLIGHT = 3 };

// Each frame reads the mesh's first stream on the GPU, as a draw would. Nothing is read on the CPU
// until the end, and by then later frames have written over, replaced and destroyed those copies.
static void check_frames(dynmesh_sdl_desc desc, bool idle_writes_only) {
    sdl_rig rig;
    rig_open(&rig, desc);
    dynmesh_gpu_host host = dynmesh_sdl_host(rig.sdl);
    host.limits.idle_writes_only = idle_writes_only;
    assert_ok(dynmesh_gpu_set_host(rig.gpu, &host, NULL));
    rng dice = {11};
    dynmesh_mesh *mesh = make_mesh(random_layout(&dice), 300, 0);
    dynmesh_mirror *mirror = make_mirror(rig.gpu, mesh);
    const dynmesh_snapshot *versions[FRAMES];
    SDL_GPUTransferBuffer *reads[FRAMES] = {0};
    spy.slow = true;
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        if (idle_writes_only) {
            uint32_t completed = frame < IN_FLIGHT ? 0 : frame - IN_FLIGHT;
            assert_ok(dynmesh_gpu_begin_frame(rig.gpu, frame + 1, completed, NULL));
        }
        edit_at_random(mesh, &dice);
        assert_ok(dynmesh_gpu_flush(rig.gpu, 0, NULL));
        const dynmesh_snapshot *now = versions[frame] = dynmesh_acquire(mesh);
        const dynmesh_drawable *drawable = dynmesh_mirror_drawable(mirror);
        if (drawable) {
            rig.strides[0] = now->layout.strides[0];
            reads[frame] = start_download(&rig, drawable->handle, 0,
                                          (size_t)now->vertex_count * rig.strides[0]);
        }
    }
    require(spy.waits > 0); // so the ring has been full
    uint32_t drawn = 0;
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        size_t size = (size_t)versions[frame]->vertex_count * rig.strides[0];
        if (reads[frame]) {
            void *bytes = malloc(size);
            end_download(reads[frame], size, bytes);
            assert_memory_equal(bytes, versions[frame]->vertices[0], size);
            free(bytes);
            drawn++;
        }
        dynmesh_release(versions[frame]);
    }
    require(drawn > FRAMES / 2);
    dynmesh_destroy(mesh);
    spy_close(&rig);
}

TEST(each_frame_in_flight_sees_its_own_version) {
    check_frames((dynmesh_sdl_desc){.staging_size = 20000}, false);
}

TEST(so_it_does_in_shared_buffers) {
    check_frames((dynmesh_sdl_desc){.staging_size = 20000, .share_buffers = true}, false);
}

TEST(so_it_does_when_only_idle_copies_are_written) {
    check_frames((dynmesh_sdl_desc){.staging_size = 20000}, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flush_is_one_copy_pass_of_the_ranges_that_changed),
        cmocka_unit_test(a_mesh_larger_than_the_staging_memory_passes_through_it),
        cmocka_unit_test(a_gpu_that_falls_far_behind_is_waited_for),
        cmocka_unit_test(each_frame_in_flight_sees_its_own_version),
        cmocka_unit_test(so_it_does_in_shared_buffers),
        cmocka_unit_test(so_it_does_when_only_idle_copies_are_written),
    };
    return sdl_run(tests, COUNT_OF(tests));
}
