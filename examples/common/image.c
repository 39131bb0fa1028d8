#include "image.h"

#include "support.h"

#include <assimp/scene.h>
#include <ctype.h>
#include <limits.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool image_is_jpeg(const buffer *image) {
    return image->size >= 3 && memcmp(image->bytes, "\xFF\xD8\xFF", 3) == 0;
}

static bool is_png(const buffer *image) {
    return image->size >= 4 && memcmp(image->bytes, "\x89PNG", 4) == 0;
}

unsigned char *image_decode(const buffer *image, int *width, int *height) {
    return image->size > 0 && image->size <= INT_MAX
               ? stbi_load_from_memory(image->bytes, (int)image->size, width, height, NULL, 4)
               : NULL;
}

static void append_bytes(void *image, void *bytes, int size) {
    buffer_append(image, bytes, (size_t)size);
}

static void encode_png(const unsigned char *pixels, int width, int height, buffer *image) {
    image->size = 0;
    stbi_write_png_to_func(append_bytes, image, width, height, 4, pixels, 0);
}

// assimp names an embedded image by a star and its number, or by the name of the file it once was.
static const struct aiTexture *find_embedded(const struct aiScene *scene, const char *link) {
    unsigned long number = link[0] == '*' ? strtoul(link + 1, NULL, 10) : ULONG_MAX;
    for (unsigned i = 0; i < scene->mNumTextures; i++) {
        if (i == number || strcmp(scene->mTextures[i]->mFilename.data, link) == 0) {
            return scene->mTextures[i];
        }
    }
    return NULL;
}

// With no height, the image is a file, and its width is its size in bytes.
static void read_embedded(const struct aiTexture *source, buffer *image) {
    if (source->mHeight == 0) {
        buffer_append(image, source->pcData, source->mWidth);
        return;
    }
    size_t count = (size_t)source->mWidth * source->mHeight;
    unsigned char *pixels = allocate(count, 4);
    for (size_t i = 0; i < count; i++) {
        struct aiTexel texel = source->pcData[i];
        memcpy(&pixels[4 * i], (unsigned char[]){texel.r, texel.g, texel.b, texel.a}, 4);
    }
    encode_png(pixels, (int)source->mWidth, (int)source->mHeight, image);
    free(pixels);
}

// `link` is relative to the model's folder, unless it starts with a slash. Models made on Windows
// have backslashes. With `is_uri` it has escapes such as %20.
static char *join(const char *path, const char *link, bool is_uri) {
    const char *slash = strrchr(path, '/');
    size_t length = slash != NULL && link[0] != '/' ? (size_t)(slash + 1 - path) : 0;
    char *joined = allocate(length + strlen(link) + 1, 1);
    memcpy(joined, path, length);
    for (; *link != '\0'; link++) {
        if (is_uri && link[0] == '%' && isxdigit((unsigned char)link[1]) &&
            isxdigit((unsigned char)link[2])) {
            joined[length++] = (char)strtol((char[]){link[1], link[2], '\0'}, NULL, 16);
            link += 2;
        } else {
            joined[length++] = (char)(*link == '\\' ? '/' : *link);
        }
    }
    return joined;
}

// assimp hands over a URI from some formats and a plain path from others.
static bool read_linked(const char *path, const char *link, buffer *image) {
    char *decoded = join(path, link, true);
    char *plain = join(path, link, false);
    bool found = file_read(access(decoded, F_OK) == 0 ? decoded : plain, image);
    free(plain);
    free(decoded);
    return found;
}

bool image_read(const struct aiScene *scene, const char *path, const char *link, buffer *image) {
    *image = (buffer){0};
    const struct aiTexture *embedded = find_embedded(scene, link);
    if (embedded != NULL) {
        read_embedded(embedded, image);
    } else if (!read_linked(path, link, image)) {
        return false;
    }
    int width = 0;
    int height = 0;
    unsigned char *pixels = image_decode(image, &width, &height);
    if (pixels == NULL) {
        complain("'%s': its texture '%s' is not a readable PNG or JPEG, nor a TGA, BMP or GIF",
                 path, link);
        free(image->bytes);
        *image = (buffer){0};
        return false;
    }
    if (!is_png(image) && !image_is_jpeg(image)) {
        encode_png(pixels, width, height, image);
    }
    stbi_image_free(pixels);
    return true;
}
