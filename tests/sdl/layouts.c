// Layouts as a pipeline's vertex input. The picture tests draw with one that was made this way.
#include "sdl/device.h"

#define FORMAT(name) SDL_GPU_VERTEXELEMENTFORMAT_##name

static dynmesh_sdl_vertex_input input;
static SDL_GPUGraphicsPipelineCreateInfo pipeline;
static dynmesh_error error;

static dynmesh_status describe(dynmesh_layout layout) {
    dynmesh_mesh *mesh = make_mesh(layout, 0, 0);
    const dynmesh_snapshot *now = dynmesh_acquire(mesh);
    pipeline = (SDL_GPUGraphicsPipelineCreateInfo){0};
    dynmesh_status status = dynmesh_sdl_describe_layout(&now->layout, &input, &pipeline, &error);
    dynmesh_release(now);
    dynmesh_destroy(mesh);
    return status;
}

static void assert_reads(uint32_t location, uint32_t slot, SDL_GPUVertexElementFormat format,
                         uint32_t offset) {
    require(location < pipeline.vertex_input_state.num_vertex_attributes);
    const SDL_GPUVertexAttribute expected = {location, slot, format, offset};
    assert_memory_equal(&pipeline.vertex_input_state.vertex_attributes[location], &expected,
                        sizeof expected);
}

TEST(a_full_layout_has_a_location_for_each_attribute) {
    static const struct {
        dynmesh_type type;
        uint8_t components;
        SDL_GPUVertexElementFormat format;
    } cases[DYNMESH_MAX_ATTRIBUTES] = {
        {DYNMESH_FLOAT32, 1, FORMAT(FLOAT)},        {DYNMESH_FLOAT32, 4, FORMAT(FLOAT4)},
        {DYNMESH_FLOAT16, 2, FORMAT(HALF2)},        {DYNMESH_INT8, 4, FORMAT(BYTE4)},
        {DYNMESH_UINT8, 2, FORMAT(UBYTE2)},         {DYNMESH_INT16, 2, FORMAT(SHORT2)},
        {DYNMESH_UINT16, 4, FORMAT(USHORT4)},       {DYNMESH_INT32, 3, FORMAT(INT3)},
        {DYNMESH_UINT32, 2, FORMAT(UINT2)},         {DYNMESH_SNORM8, 4, FORMAT(BYTE4_NORM)},
        {DYNMESH_UNORM8, 2, FORMAT(UBYTE2_NORM)},   {DYNMESH_SNORM16, 4, FORMAT(SHORT4_NORM)},
        {DYNMESH_UNORM16, 2, FORMAT(USHORT2_NORM)}, {DYNMESH_SNORM10, 3, FORMAT(UINT)},
        {DYNMESH_UNORM10, 4, FORMAT(UINT)},
    };
    dynmesh_layout layout = {.strides = {12, 256}, .primitive = DYNMESH_LINES};
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        layout.attributes[i] = (dynmesh_attribute){DYNMESH_CUSTOM, cases[i].type,
                                                   cases[i].components, 1, (uint16_t)(16 * i)};
    }
    assert_ok(describe(layout));
    assert_int_equal(pipeline.primitive_type, SDL_GPU_PRIMITIVETYPE_LINELIST);
    assert_int_equal(pipeline.vertex_input_state.num_vertex_buffers, 2);
    assert_int_equal(pipeline.vertex_input_state.vertex_buffer_descriptions[1].pitch, 256);
    assert_reads(0, 0, FORMAT(FLOAT3), 0);
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        assert_reads(i + 1, 1, cases[i].format, 16 * i);
    }
}

TEST(small_positions_are_read_as_four_components_and_bit_fields_as_words) {
    assert_ok(describe((dynmesh_layout){
        .strides = {8}, .position.type = DYNMESH_SNORM16, .primitive = DYNMESH_POINTS}));
    assert_reads(0, 0, FORMAT(SHORT4_NORM), 0);
    assert_int_equal(pipeline.vertex_input_state.num_vertex_attributes, 1);
    assert_int_equal(pipeline.primitive_type, SDL_GPU_PRIMITIVETYPE_POINTLIST);
    assert_ok(describe((dynmesh_layout){.strides = {12},
                                        .position = {.type = DYNMESH_INT_BITS,
                                                     .offset = 4,
                                                     .first_bit = {0, 11, 22},
                                                     .bit_count = {11, 11, 11}}}));
    assert_reads(0, 0, FORMAT(UINT2), 4);
}

static void assert_refused(dynmesh_layout layout, const char *text) {
    assert_status(describe(layout), DYNMESH_BAD_LAYOUT);
    assert_says(error, text);
    assert_null(pipeline.vertex_input_state.vertex_attributes);
}

TEST(what_sdl_cannot_read_is_named) {
    assert_refused((dynmesh_layout){.strides = {16},
                                    .attributes = {{DYNMESH_NORMAL, DYNMESH_SNORM8, .offset = 12}}},
                   "attribute 0 has an 8- or 16-bit type");
    assert_refused(
        (dynmesh_layout){.strides = {8}, .position = {.type = DYNMESH_INT16, .offset = 2}},
        "the position has an offset");
    assert_refused((dynmesh_layout){.strides = {32},
                                    .position = {.type = DYNMESH_UINT_BITS,
                                                 .first_bit = {0, 8, 200},
                                                 .bit_count = {8, 8, 8}}},
                   "128 bits");
    const dynmesh_layout unfilled = {0};
    assert_status(dynmesh_sdl_describe_layout(&unfilled, &input, &pipeline, &error),
                  DYNMESH_BAD_LAYOUT);
    assert_says(error, "a snapshot's");
    assert_status(dynmesh_sdl_describe_layout(&unfilled, NULL, &pipeline, &error),
                  DYNMESH_BAD_ARGUMENT);
    assert_says(error, "input is NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_layout_has_a_location_for_each_attribute),
        cmocka_unit_test(small_positions_are_read_as_four_components_and_bit_fields_as_words),
        cmocka_unit_test(what_sdl_cannot_read_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
