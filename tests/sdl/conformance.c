#include "sdl/device.h"

#include <dynmesh/testing.h>

// The kit does not tell `read` the layout, so the strides of each copy are noted as it is created.
static struct {
    void *handle;
    uint32_t strides[DYNMESH_MAX_STREAMS];
} created[1024];
static size_t created_count;

static dynmesh_status create_and_note(void *user, const dynmesh_gpu_create_args *args,
                                      void **handle, dynmesh_error *error) {
    dynmesh_status status = dynmesh_sdl_host(user).create(user, args, handle, error);
    require(status == DYNMESH_OK && created_count < COUNT_OF(created));
    created[created_count].handle = *handle;
    memcpy(created[created_count++].strides, args->layout->strides, sizeof args->layout->strides);
    return status;
}

static dynmesh_status read_array(void *user, void *handle, uint32_t array, size_t size, void *bytes,
                                 dynmesh_error *error) {
    (void)error;
    sdl_rig *rig = user;
    size_t at = created_count - 1;
    while (created[at].handle != handle) {
        at--;
    }
    memcpy(rig->strides, created[at].strides, sizeof rig->strides);
    rig_read(rig, handle, array, size, bytes);
    return DYNMESH_OK;
}

static void assert_conforms(dynmesh_sdl_desc sdl_desc) {
    sdl_rig rig;
    rig_open(&rig, sdl_desc);
    created_count = 0;
    dynmesh_conformance_desc desc = {
        .host = dynmesh_sdl_host(rig.sdl), .read = read_array, .user = &rig};
    desc.host.create = create_and_note;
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
