// Compiling GLSL 3.30 programs.
#ifndef EXAMPLES_SHADER_H
#define EXAMPLES_SHADER_H

#include <epoxy/gl.h>

// Lets a shader be written as code rather than as a string, without its #version line.
#define GLSL(...) "#version 330 core\n" #__VA_ARGS__

// Returns 0 on failure, having printed the driver's log.
GLuint shader_create(const char *name, const char *vertex, const char *fragment);

// Likewise. `geometry` may be NULL.
GLuint shader_create_with_geometry(const char *name, const char *vertex, const char *geometry,
                                   const char *fragment);

#endif
