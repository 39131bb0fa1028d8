#include "shader.h"

#include "support.h"

static bool add_stage(GLuint program, const char *name, GLenum stage, const char *source) {
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    GLint compiled = GL_FALSE;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (compiled) {
        glAttachShader(program, shader);
    } else {
        char log[2048] = "";
        glGetShaderInfoLog(shader, sizeof log, NULL, log);
        complain("the %s shader does not compile: %s", name, log);
    }
    glDeleteShader(shader);
    return compiled;
}

static bool link_stages(GLuint program, const char *name) {
    glLinkProgram(program);
    GLint linked = GL_FALSE;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[2048] = "";
        glGetProgramInfoLog(program, sizeof log, NULL, log);
        complain("the %s shader does not link: %s", name, log);
    }
    return linked;
}

GLuint shader_create(const char *name, const char *vertex, const char *fragment) {
    return shader_create_with_geometry(name, vertex, NULL, fragment);
}

GLuint shader_create_with_geometry(const char *name, const char *vertex, const char *geometry,
                                   const char *fragment) {
    GLuint program = glCreateProgram();
    if (add_stage(program, name, GL_VERTEX_SHADER, vertex) &&
        (geometry == NULL || add_stage(program, name, GL_GEOMETRY_SHADER, geometry)) &&
        add_stage(program, name, GL_FRAGMENT_SHADER, fragment) && link_stages(program, name)) {
        return program;
    }
    glDeleteProgram(program);
    return 0;
}
