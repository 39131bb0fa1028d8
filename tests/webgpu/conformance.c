#include "webgpu/device.h"

#include <dynmesh/testing.h>

static dynmesh_status read_array(void *user, void *handle, uint32_t array, size_t size, void *bytes,
                                 dynmesh_error *error) {
    (void)error;
    web_read(user, handle, array, size, bytes);
    return DYNMESH_OK;
}

TEST(the_back_end_passes_the_conformance_kit) {
    web_device d;
    web_open(&d, 0);
    dynmesh_conformance_desc desc = {
        .host = dynmesh_webgpu_host(d.webgpu), .read = read_array, .user = &d};
    dynmesh_error error;
    // The poll would tell of any error that the back end's scopes had caught.
    if (dynmesh_conformance_check(&desc, &error) || dynmesh_webgpu_poll(d.webgpu, d.gpu, &error)) {
        FAIL("%s", error.message);
    }
    web_close(&d);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_back_end_passes_the_conformance_kit)};
    return web_run(tests, COUNT_OF(tests));
}
