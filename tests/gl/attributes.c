// What a vertex shader receives from a copy's vertex array, captured by transform feedback.
#include "gl/device.h"

#include <stdio.h>

enum { MAX_CAPTURED = 6 };

typedef struct sample {
    dynmesh_type type;
    float tolerance;          // one step, for the SNORM types
    const char *integer_glsl; // its type as an attribute other than the position, if not vec4
    union {
        float f32[4];
        int8_t i8[4];
        uint8_t u8[4];
        int16_t i16[4];
        uint16_t u16[4];
        int32_t i32[4];
        uint32_t u32[4];
    } stored;
    float expected[4];
} sample;

static const sample samples[] = {
    {DYNMESH_FLOAT32, 0, NULL, {.f32 = {1.5F, -2, 3, 4}}, {1.5F, -2, 3, 4}},
    {DYNMESH_FLOAT16, 0, NULL, {.u16 = {0x3E00, 0xC000, 0x4200, 0x4400}}, {1.5F, -2, 3, 4}},
    {DYNMESH_INT8, 0, "ivec4", {.i8 = {-128, 127, 3, -4}}, {-128, 127, 3, -4}},
    {DYNMESH_UINT8, 0, "uvec4", {.u8 = {255, 128, 3, 4}}, {255, 128, 3, 4}},
    {DYNMESH_INT16, 0, "ivec4", {.i16 = {-32768, 300, 3, -4}}, {-32768, 300, 3, -4}},
    {DYNMESH_UINT16, 0, "uvec4", {.u16 = {65535, 300, 3, 4}}, {65535, 300, 3, 4}},
    {DYNMESH_INT32, 0, "ivec4", {.i32 = {-100000, 70000, 3, -4}}, {-100000, 70000, 3, -4}},
    {DYNMESH_UINT32, 0, "uvec4", {.u32 = {0x80000000, 70000, 3, 4}}, {0x1p31F, 70000, 3, 4}},
    {DYNMESH_SNORM8, 0.008F, NULL, {.i8 = {-127, 127, 0, 127}}, {-1, 1, 0, 1}},
    {DYNMESH_UNORM8, 0, NULL, {.u8 = {255, 51, 0, 102}}, {1, 0.2F, 0, 0.4F}},
    {DYNMESH_SNORM16, 0.00004F, NULL, {.i16 = {-32767, 32767, 0, 32767}}, {-1, 1, 0, 1}},
    {DYNMESH_UNORM16, 0, NULL, {.u16 = {65535, 13107, 0, 26214}}, {1, 0.2F, 0, 0.4F}},
    {DYNMESH_SNORM10, 0.002F, NULL, {.u32 = {0x201 | 511 << 10 | 1 << 30}}, {-1, 1, 0, 1}},
    {DYNMESH_UNORM10, 0, NULL, {.u32 = {1023 | 341 << 10 | 3U << 30}}, {1, 1 / 3.0F, 0, 1}},
};

static GLuint make_program(uint32_t location, const char *glsl) {
    char body[256];
    (void)snprintf(body, sizeof body,
                   "layout(location = %u) in %s given; out vec4 seen;\n"
                   "void main() { seen = vec4(given); gl_Position = seen; }\n",
                   location, glsl);
    GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, body);
    attach_shader(program, GL_FRAGMENT_SHADER,
                  "out lowp vec4 color; void main() { color = vec4(1.0); }\n");
    glTransformFeedbackVaryings(program, 1, (const char *[]){"seen"}, GL_INTERLEAVED_ATTRIBS);
    glLinkProgram(program);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    assert_true(linked);
    return program;
}

static void draw_into(GLuint buffer, GLenum mode, const dynmesh_drawable *drawable) {
    const dynmesh_gl_copy *copy = drawable->handle;
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
    glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, sizeof(float[MAX_CAPTURED][4]), NULL,
                 GL_STREAM_READ);
    glBindVertexArray(copy->vertex_array);
    glEnable(GL_RASTERIZER_DISCARD);
    glBeginTransformFeedback(mode);
    if (copy->index_type) {
        glDrawElements(copy->mode, (GLsizei)drawable->index_count, copy->index_type, NULL);
    } else {
        glDrawArrays(copy->mode, 0, (GLsizei)drawable->vertex_count);
    }
    glEndTransformFeedback();
    glDisable(GL_RASTERIZER_DISCARD);
    glBindVertexArray(0);
}

// Uploads and draws a mesh, and gives what arrived at `location` for each vertex drawn.
static void capture(const dynmesh_desc *desc, uint32_t location, const char *glsl,
                    float seen[MAX_CAPTURED][4]) {
    const GLenum modes[] = {GL_TRIANGLES, GL_LINES, GL_POINTS};
    device d;
    device_open(&d, eglGetProcAddress);
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(desc, &mesh, NULL));
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    sync_mirror(mirror, mesh);
    GLuint program = make_program(location, glsl);
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glUseProgram(program);
    draw_into(buffer, modes[desc->layout.primitive], dynmesh_mirror_drawable(mirror));
    read_buffer(buffer, sizeof(float[MAX_CAPTURED][4]), seen);
    glUseProgram(0);
    glDeleteProgram(program);
    glDeleteBuffers(1, &buffer);
    dynmesh_destroy(mesh);
    device_close(&d);
}

// Puts the sample 8 bytes into vertex 1 of stream 1, so that stream, stride and offset all count.
static void assert_arrives(const sample *s, dynmesh_layout layout, uint32_t location,
                           const char *glsl, uint32_t components) {
    const float zeros[2][3] = {{0}};
    unsigned char vertices[2][28] = {{0}};
    memcpy(&vertices[1][8], &s->stored, sizeof s->stored);
    layout.strides[0] = sizeof zeros[0];
    layout.strides[1] = sizeof vertices[0];
    layout.primitive = DYNMESH_POINTS;
    float seen[MAX_CAPTURED][4];
    capture(&(dynmesh_desc){layout, {zeros, vertices}, .vertex_count = 2}, location, glsl, seen);
    for (uint32_t i = 0; i < components; i++) {
        float off = seen[1][i] - s->expected[i];
        if (!(off <= s->tolerance + 1e-6F && -off <= s->tolerance + 1e-6F)) {
            FAIL("type %d, component %u: %g, not %g", (int)s->type, i, seen[1][i], s->expected[i]);
        }
    }
}

TEST(every_type_of_position_arrives_as_floats) {
    for (const sample *s = samples; s < samples + COUNT_OF(samples); s++) {
        dynmesh_layout layout = {.position = {.type = s->type, .stream = 1, .offset = 8}};
        assert_arrives(s, layout, 0, "vec4", 3);
    }
}

TEST(every_type_of_attribute_arrives_at_its_location) {
    for (const sample *s = samples; s < samples + COUNT_OF(samples); s++) {
        dynmesh_layout layout = {
            .attributes = {{DYNMESH_TEXCOORD, .stream = 1}, {DYNMESH_CUSTOM, s->type, 4, 1, 8}}};
        assert_arrives(s, layout, 2, s->integer_glsl ? s->integer_glsl : "vec4", 4);
    }
}

TEST(a_bit_field_position_arrives_as_the_words_that_it_reaches) {
    // GL fills the components that an attribute lacks with 0 and 1.
    const sample words = {DYNMESH_INT_BITS, .stored.u32 = {0x80000000, 77, 5, 5},
                          .expected = {0x1p31F, 77, 0, 1}};
    dynmesh_layout layout = {.position = {DYNMESH_INT_BITS, 3, 1, 8, .first_bit = {0, 11, 22},
                                          .bit_count = {11, 11, 11}}};
    assert_arrives(&words, layout, 0, "uvec4", 4);
}

TEST(bit_fields_that_no_attribute_can_hold_are_refused) {
    dynmesh_layout layout = {
        .strides = {20},
        .position = {DYNMESH_UINT_BITS, .first_bit = {0, 8, 128}, .bit_count = {8, 8, 8}}};
    device d;
    device_open(&d, eglGetProcAddress);
    dynmesh_mesh *mesh = make_mesh(layout, 3, 0);
    dynmesh_error error;
    assert_status(dynmesh_upload_if_dirty(make_mirror(d.gpu, mesh), NULL, &error),
                  DYNMESH_HOST_FAILED);
    assert_says(error, "128 bits");
    dynmesh_destroy(mesh);
    device_close(&d);
}

TEST(each_primitive_and_index_format_draws_the_vertices_that_it_names) {
    const float xyz[4][3] = {{10, 0, 0}, {11, 0, 0}, {12, 0, 0}, {13, 0, 0}};
    const uint16_t narrow[MAX_CAPTURED] = {3, 1, 2, 0, 3, 1};
    const uint32_t wide[MAX_CAPTURED] = {3, 1, 2, 0, 3, 1};
    for (int i = 0; i < 6; i++) {
        dynmesh_desc desc = {
            .layout = {.index_format = i % 2 ? DYNMESH_INDEX_16 : DYNMESH_INDEX_32,
                       .primitive = (dynmesh_primitive)(i / 2)},
            .vertices = {xyz},
            .vertex_count = 4,
            .indices = i % 2 ? (const void *)narrow : wide,
            .index_count = MAX_CAPTURED,
        };
        float seen[MAX_CAPTURED][4];
        capture(&desc, 0, "vec4", seen);
        for (int corner = 0; corner < MAX_CAPTURED; corner++) {
            assert_true(seen[corner][0] == xyz[wide[corner]][0]);
        }
    }
}

static void assert_lit_columns(const dynmesh_drawable *drawable, size_t columns) {
    const dynmesh_gl_copy *copy = drawable->handle;
    glClear(GL_COLOR_BUFFER_BIT);
    glBindVertexArray(copy->vertex_array);
    glDrawElements(copy->mode, (GLsizei)drawable->index_count, copy->index_type, NULL);
    glBindVertexArray(0);
    uint32_t pixels[8 * 8];
    glReadPixels(0, 0, 8, 8, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (size_t i = 0; i < COUNT_OF(pixels); i++) {
        assert_int_equal(pixels[i], i % 8 < columns ? UINT32_MAX : 0);
    }
}

TEST(an_edit_moves_the_pixels_once_it_is_uploaded) {
    const float xyz[4][3] = {{-1, -1, 0}, {0, -1, 0}, {0, 1, 0}, {-1, 1, 0}};
    const uint16_t indices[6] = {0, 1, 2, 0, 2, 3};
    dynmesh_desc desc = {
        {.index_format = DYNMESH_INDEX_16}, {xyz}, indices, .vertex_count = 4, .index_count = 6};
    device d;
    device_open(&d, eglGetProcAddress);
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    dynmesh_mirror *mirror = make_mirror(d.gpu, mesh);
    sync_mirror(mirror, mesh);
    GLuint program = make_program(0, "vec4");
    glUseProgram(program);
    move_vertex(mesh, 1, 0.5F);
    move_vertex(mesh, 2, 0.5F);
    assert_lit_columns(dynmesh_mirror_drawable(mirror), 4);
    sync_mirror(mirror, mesh);
    assert_lit_columns(dynmesh_mirror_drawable(mirror), 6);
    glUseProgram(0);
    glDeleteProgram(program);
    dynmesh_destroy(mesh);
    device_close(&d);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_of_position_arrives_as_floats),
        cmocka_unit_test(every_type_of_attribute_arrives_at_its_location),
        cmocka_unit_test(a_bit_field_position_arrives_as_the_words_that_it_reaches),
        cmocka_unit_test(bit_fields_that_no_attribute_can_hold_are_refused),
        cmocka_unit_test(an_edit_moves_the_pixels_once_it_is_uploaded),
        cmocka_unit_test(each_primitive_and_index_format_draws_the_vertices_that_it_names),
    };
    // The last is for desktop OpenGL alone: OpenGL ES 3.0 cannot capture an indexed draw.
    bool es = argc > 1 && strcmp(argv[1], "gles") == 0;
    return run_on_context(argc, argv, tests, COUNT_OF(tests) - es);
}
