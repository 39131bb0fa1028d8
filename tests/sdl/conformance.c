#include "sdl/device.h"
#include "support/strides.h"

#include <dynmesh/testing.h>

static noted_strides created;

static dynmesh_status on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                dynmesh_error *error) {
    return create_and_note(&created, dynmesh_sdl_host(user), args, handle, error);
}

static dynmesh_status read_array(void *user, void *handle, uint32_t array, size_t size, void *bytes,
                                 dynmesh_error *error) {
    (void)error;
    sdl_rig *rig = user;
    memcpy(rig->strides, strides_of(&created, handle), sizeof rig->strides);
    rig_read(rig, handle, array, size, bytes);
    return DYNMESH_OK;
}

static void assert_conforms(dynmesh_sdl_desc sdl_desc) {
    sdl_rig rig;
    rig_open(&rig, sdl_desc);
    created.count = 0;
    dynmesh_conformance_desc desc = {
        .host = dynmesh_sdl_host(rig.sdl), .read = read_array, .user = &rig};
    desc.host.create = on_create;
    dynmesh_error error;
    if (dynmesh_conformance_check(&desc, &error)) {
        FAIL("%s", error.message);
    }
    rig_close(&rig);
}

TEST(the_back_end_passes_the_conformance_kit) {
    assert_conforms((dynmesh_sdl_desc){0});
}

TEST(it_conforms_with_shared_buffers) {
    assert_conforms((dynmesh_sdl_desc){.share_buffers = true});
}

TEST(it_conforms_with_extra_usage_and_staging_that_is_small_and_odd) {
    assert_conforms((dynmesh_sdl_desc){.staging_size = 50001,
                                       .extra_usage = SDL_GPU_BUFFERUSAGE_GRAPHICS_STORAGE_READ});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_back_end_passes_the_conformance_kit),
        cmocka_unit_test(it_conforms_with_shared_buffers),
        cmocka_unit_test(it_conforms_with_extra_usage_and_staging_that_is_small_and_odd),
    };
    return sdl_run(tests, COUNT_OF(tests));
}
