#include "renderer.h"

#include "support.h"

// clang-format off
static const char sky_vertex[] = GLSL(
    out float height;
    void main() {
        vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
        height = corner.y;
        gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
    }
);

static const char sky_fragment[] = GLSL(
    in float height;
    out vec4 pixel;
    void main() {
        pixel = vec4(mix(vec3(0.07, 0.10, 0.17), vec3(0.27, 0.40, 0.56), height), 1.0);
    }
);

// Twelve edges: four along each axis.
static const char box_vertex[] = GLSL(
    uniform mat4 view_projection;
    uniform vec3 low;
    uniform vec3 high;
    void main() {
        vec3 corner = vec3(ivec3(gl_VertexID) >> ivec3(0, 1, 2) & 1);
        int axis = gl_VertexID >> 3;
        corner = axis == 0 ? corner : axis == 1 ? corner.zxy : corner.yzx;
        gl_Position = view_projection * vec4(mix(low, high, corner), 1.0);
        // A little nearer, so that an edge shows on a face that it lies in.
        gl_Position.z -= 0.0001;
    }
);

static const char box_fragment[] = GLSL(
    uniform vec4 color;
    out vec4 pixel;
    void main() {
        pixel = color;
    }
);
// clang-format on

static bool create_gpu(renderer *self, const display *screen) {
    dynmesh_error error;
    dynmesh_status status =
        dynmesh_gl_create(&(dynmesh_gl_desc){.load = screen->load}, &self->gl, &error);
    if (status == DYNMESH_OK) {
        dynmesh_gpu_desc desc = {.host = dynmesh_gl_host(self->gl)};
        status = dynmesh_gpu_create(&desc, &self->gpu, &error);
    }
    if (status != DYNMESH_OK) {
        complain("cannot use this OpenGL: %s", error.message);
    }
    return status == DYNMESH_OK;
}

bool renderer_create(renderer *self, const display *screen) {
    *self = (renderer){
        .sky_program = shader_create("sky", sky_vertex, sky_fragment),
        .box_program = shader_create("box", box_vertex, box_fragment),
    };
    glGenVertexArrays(1, &self->no_vertices);
    return self->sky_program != 0 && self->box_program != 0 && create_gpu(self, screen);
}

void renderer_destroy(renderer *self) {
    dynmesh_gpu_destroy(self->gpu);
    dynmesh_gl_destroy(self->gl);
    glDeleteVertexArrays(1, &self->no_vertices);
    glDeleteProgram(self->sky_program);
    glDeleteProgram(self->box_program);
}

void renderer_begin(const renderer *self, int width, int height) {
    glViewport(0, 0, width, height);
    glClear(GL_DEPTH_BUFFER_BIT);
    glDisable(GL_DEPTH_TEST);
    glUseProgram(self->sky_program);
    glBindVertexArray(self->no_vertices);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glEnable(GL_DEPTH_TEST);
}

void renderer_draw_box(const renderer *self, const camera *view, const dynmesh_bounds *bounds,
                       vec4s color) {
    GLuint program = self->box_program;
    glUseProgram(program);
    glUniformMatrix4fv(glGetUniformLocation(program, "view_projection"), 1, GL_FALSE,
                       view->view_projection.raw[0]);
    glUniform3fv(glGetUniformLocation(program, "low"), 1, bounds->min);
    glUniform3fv(glGetUniformLocation(program, "high"), 1, bounds->max);
    glUniform4fv(glGetUniformLocation(program, "color"), 1, color.raw);
    glBindVertexArray(self->no_vertices);
    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    glDrawArrays(GL_LINES, 0, 24);
    glDisable(GL_BLEND);
}

void renderer_draw_mesh(const dynmesh_drawable *drawable) {
    const dynmesh_gl_copy *copy = drawable->handle;
    glBindVertexArray(copy->vertex_array);
    if (copy->index_type != 0) {
        glDrawElements(copy->mode, (GLsizei)drawable->index_count, copy->index_type, NULL);
    } else {
        glDrawArrays(copy->mode, 0, (GLsizei)drawable->vertex_count);
    }
}
