// testing.h: NULL and bad arguments, to the recorder and to its callbacks.
#include "contract.h"

#include <dynmesh/testing.h>

TEST(a_bad_description_makes_no_recorder) {
    dynmesh_recorder *recorder;
    assert_needs("recorder", dynmesh_recorder_create, NULL, NULL);
    dynmesh_recorder_desc desc = {.reserved[3] = 1};
    assert_makes_nothing(recorder, "dynmesh_recorder_desc.reserved", dynmesh_recorder_create, &desc,
                         &recorder);
    desc = (dynmesh_recorder_desc){.allocator = half_an_allocator()};
    assert_makes_nothing(recorder, HALF_AN_ALLOCATOR, dynmesh_recorder_create, &desc, &recorder);
}

TEST(a_null_recorder_is_refused_or_gives_nothing) {
    char byte;
    assert_needs("recorder", dynmesh_recorder_read, NULL, &byte, 0, 0, 1, &byte);
    assert_needs("recorder", dynmesh_recorder_violation, NULL);
    assert_needs("recorder", dynmesh_recorder_inject, NULL, DYNMESH_EVENT_WRITE, 1, DYNMESH_RETRY);
    assert_needs("recorder", dynmesh_recorder_corrupt, NULL, &byte);
    assert_true(dynmesh_recorder_host(NULL).create == NULL);
    assert_int_equal(dynmesh_recorder_event_count(NULL), 0);
    assert_null(dynmesh_recorder_event(NULL, 0));
    dynmesh_recorder_clear(NULL);
    dynmesh_recorder_set_frame(NULL, 1, 0);
    dynmesh_recorder_draw(NULL);
    dynmesh_recorder_lose_device(NULL);
    dynmesh_recorder_destroy(NULL);
}

// A recorder with one copy of a triangle, and the arguments of legal calls on it.
typedef struct calls {
    dynmesh_recorder *recorder;
    dynmesh_gpu_host host;
    dynmesh_gpu_create_args create;
    dynmesh_gpu_write_args write;
    dynmesh_gpu_range range;
    dynmesh_drawable drawable;
} calls;

static void begin_calls(calls *c, dynmesh_gpu_limits limits) {
    static const dynmesh_layout layout = {.strides = {12}};
    static const float xyz[9] = {0};
    assert_ok(
        dynmesh_recorder_create(&(dynmesh_recorder_desc){.limits = limits}, &c->recorder, NULL));
    c->host = dynmesh_recorder_host(c->recorder);
    c->create = (dynmesh_gpu_create_args){
        .layout = &layout, .vertex_capacity = 3, .sizes = {sizeof xyz}, .name = ""};
    void *handle;
    dynmesh_error error;
    assert_ok(c->host.create(c->host.user, &c->create, &handle, &error));
    c->range = (dynmesh_gpu_range){.count = 3, .size = sizeof xyz, .data = xyz};
    c->drawable = (dynmesh_drawable){.handle = handle, .vertex_count = 3, .layout = &layout};
    c->write = (dynmesh_gpu_write_args){.handle = handle,
                                        .layout = &layout,
                                        .ranges = &c->range,
                                        .range_count = 1,
                                        .size = sizeof xyz,
                                        .drawable = &c->drawable};
    assert_ok(c->host.write(c->host.user, &c->write, &error));
}

static void assert_write_refused(const calls *c, const char *text) {
    dynmesh_error error;
    size_t events = dynmesh_recorder_event_count(c->recorder);
    assert_status(c->host.write(c->host.user, &c->write, &error), DYNMESH_HOST_FAILED);
    assert_int_equal(dynmesh_recorder_event_count(c->recorder), events);
    assert_bad_argument(text, dynmesh_recorder_violation, c->recorder);
    dynmesh_recorder_destroy(c->recorder);
}

TEST(a_write_that_lacks_a_part_or_claims_too_much_is_a_violation) {
    const dynmesh_gpu_limits none = {0};
    calls c;
    begin_calls(&c, none);
    c.write.layout = NULL;
    assert_write_refused(&c, "the layout is not the copy's");
    begin_calls(&c, none);
    c.write.ranges = NULL;
    assert_write_refused(&c, "there are no ranges");
    begin_calls(&c, none);
    c.range.data = NULL;
    assert_write_refused(&c, "has no data");
    begin_calls(&c, none);
    c.drawable.vertex_count = 4;
    assert_write_refused(&c, "4 vertices and 0 indices exceed");
    begin_calls(&c, none);
    c.drawable.index_count = 3;
    assert_write_refused(&c, "3 indices exceed the copy's capacity");
}

TEST(a_create_with_no_layout_is_a_violation) {
    calls c;
    begin_calls(&c, (dynmesh_gpu_limits){0});
    c.create.layout = NULL;
    void *handle;
    dynmesh_error error;
    assert_status(c.host.create(c.host.user, &c.create, &handle, &error), DYNMESH_HOST_FAILED);
    assert_needs("create: layout", dynmesh_recorder_violation, c.recorder);
    dynmesh_recorder_destroy(c.recorder);
}

TEST(a_read_needs_somewhere_to_come_from_and_go_to) {
    calls c;
    begin_calls(&c, (dynmesh_gpu_limits){0});
    char byte;
    assert_needs("bytes", dynmesh_recorder_read, c.recorder, c.write.handle, 0, 0, 1, NULL);
    assert_bad_argument("outside the 36", dynmesh_recorder_read, c.recorder, c.write.handle, 0, 37,
                        0, &byte);
    dynmesh_recorder_destroy(c.recorder);
}

TEST(a_copy_is_busy_until_the_very_frame_that_drew_it_completes) {
    calls c;
    dynmesh_error error;
    begin_calls(&c, (dynmesh_gpu_limits){.idle_writes_only = true});
    c.host.show(c.host.user, &(dynmesh_gpu_show_args){.drawable = &c.drawable});
    dynmesh_recorder_set_frame(c.recorder, 5, 4);
    dynmesh_recorder_draw(c.recorder);
    dynmesh_recorder_set_frame(c.recorder, 6, 5);
    assert_ok(c.host.write(c.host.user, &c.write, &error));
    dynmesh_recorder_draw(c.recorder);
    dynmesh_recorder_set_frame(c.recorder, 7, 5);
    assert_write_refused(&c, "frame 6 is drawing the copy");
}

static dynmesh_status read_back(void *recorder, void *handle, uint32_t array, size_t size,
                                void *bytes, dynmesh_error *error) {
    return dynmesh_recorder_read(recorder, handle, array, 0, size, bytes, error);
}

TEST(the_conformance_kit_refuses_a_bad_description) {
    dynmesh_recorder *recorder;
    assert_ok(dynmesh_recorder_create(NULL, &recorder, NULL));
    const dynmesh_conformance_desc good = {
        .host = dynmesh_recorder_host(recorder), .read = read_back, .user = recorder};
    dynmesh_conformance_desc descs[] = {good, good, good, good};
    descs[0].read = NULL;
    descs[1].reserved[3] = 1;
    descs[2].allocator = half_an_allocator();
    descs[3].host.limits.max_buffer_size = 511;
    assert_needs("desc", dynmesh_conformance_check, NULL);
    assert_needs("desc.read", dynmesh_conformance_check, &descs[0]);
    assert_bad_argument("dynmesh_conformance_desc.reserved", dynmesh_conformance_check, &descs[1]);
    assert_bad_argument(HALF_AN_ALLOCATOR, dynmesh_conformance_check, &descs[2]);
    assert_bad_argument("limits are too low", dynmesh_conformance_check, &descs[3]);
    assert_int_equal(dynmesh_recorder_event_count(recorder), 0);
    dynmesh_recorder_destroy(recorder);
}

TEST(the_conformance_kit_reports_a_lost_device_as_a_legal_answer) {
    dynmesh_recorder *recorder;
    assert_ok(dynmesh_recorder_create(NULL, &recorder, NULL));
    const dynmesh_conformance_desc desc = {
        .host = dynmesh_recorder_host(recorder), .read = read_back, .user = recorder};
    dynmesh_recorder_lose_device(recorder);
    dynmesh_error error;
    assert_status(dynmesh_conformance_check(&desc, &error), DYNMESH_HOST_FAILED);
    assert_says(error, "rule create: create answered DYNMESH_DEVICE_LOST");
    dynmesh_recorder_destroy(recorder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_description_makes_no_recorder),
        cmocka_unit_test(a_null_recorder_is_refused_or_gives_nothing),
        cmocka_unit_test(a_write_that_lacks_a_part_or_claims_too_much_is_a_violation),
        cmocka_unit_test(a_create_with_no_layout_is_a_violation),
        cmocka_unit_test(a_read_needs_somewhere_to_come_from_and_go_to),
        cmocka_unit_test(a_copy_is_busy_until_the_very_frame_that_drew_it_completes),
        cmocka_unit_test(the_conformance_kit_refuses_a_bad_description),
        cmocka_unit_test(the_conformance_kit_reports_a_lost_device_as_a_legal_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
