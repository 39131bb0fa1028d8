#include "picture.h"

#include "support.h"

#include <epoxy/gl.h>
#include <errno.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool cannot_write(const char *path) {
    complain("cannot write '%s': %s", path, strerror(errno));
    return false;
}

bool picture_can_save(const char *path) {
    FILE *created = fopen(path, "wbx");
    if (created != NULL) {
        fclose(created);
        remove(path);
        return true;
    }
    FILE *existing = fopen(path, "ab");
    if (existing == NULL) {
        return cannot_write(path);
    }
    fclose(existing);
    return true;
}

// Samples cannot be read directly, so they are first resolved into a plain framebuffer.
static unsigned char *read_pixels(int width, int height) {
    GLint source = 0;
    GLuint resolved = 0;
    GLuint color = 0;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &source);
    glGenFramebuffers(1, &resolved);
    glGenRenderbuffers(1, &color);
    glBindRenderbuffer(GL_RENDERBUFFER, color);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, width, height);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, resolved);
    glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, color);
    glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);

    unsigned char *pixels = allocate((size_t)width * (size_t)height, 3);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glReadPixels(0, 0, width, height, GL_RGB, GL_UNSIGNED_BYTE, pixels);

    glBindFramebuffer(GL_FRAMEBUFFER, (GLuint)source);
    glDeleteFramebuffers(1, &resolved);
    glDeleteRenderbuffers(1, &color);
    return pixels;
}

// stbi_write_png would not notice a full disk. This way the stream remembers.
static void write_bytes(void *file, void *bytes, int size) {
    fwrite(bytes, 1, (size_t)size, file);
}

bool picture_save(const char *path, int width, int height) {
    FILE *file = fopen(path, "wb");
    if (file == NULL) {
        return cannot_write(path);
    }
    unsigned char *pixels = read_pixels(width, height);
    stbi_flip_vertically_on_write(1);
    bool written = stbi_write_png_to_func(write_bytes, file, width, height, 3, pixels, 0) != 0;
    stbi_flip_vertically_on_write(0);
    written = written && !ferror(file);
    written = fclose(file) == 0 && written;
    if (!written) {
        cannot_write(path);
    }
    free(pixels);
    return written;
}
