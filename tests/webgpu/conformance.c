#include "support/strides.h"
#include "webgpu/device.h"

#include <dynmesh/testing.h>

static noted_strides created;

static dynmesh_status on_create(void *user, const dynmesh_gpu_create_args *args, void **handle,
                                dynmesh_error *error) {
    return create_and_note(&created, dynmesh_webgpu_host(user), args, handle, error);
}

static dynmesh_status read_array(void *user, void *handle, uint32_t array, size_t size, void *bytes,
                                 dynmesh_error *error) {
    (void)error;
    web_device *d = user;
    memcpy(d->strides, strides_of(&created, handle), sizeof d->strides);
    web_read(d, handle, array, size, bytes);
    return DYNMESH_OK;
}

static void assert_conforms(bool shared) {
    web_device d;
    web_sharing = shared;
    web_open(&d, 0);
    dynmesh_conformance_desc desc = {
        .host = dynmesh_webgpu_host(d.webgpu), .read = read_array, .user = &d};
    desc.host.create = on_create;
    dynmesh_error error;
    // The poll would tell of any error that the back end's scopes had caught.
    if (dynmesh_conformance_check(&desc, &error) || dynmesh_webgpu_poll(d.webgpu, d.gpu, &error)) {
        FAIL("%s", error.message);
    }
    web_close(&d);
}

TEST(the_back_end_passes_the_conformance_kit) {
    assert_conforms(false);
}

TEST(it_conforms_with_shared_buffers) {
    assert_conforms(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_back_end_passes_the_conformance_kit),
        cmocka_unit_test(it_conforms_with_shared_buffers),
    };
    return web_run(tests, COUNT_OF(tests));
}
