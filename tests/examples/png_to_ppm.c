// Decodes a PNG to standard output, so that the test scripts need no imaging library.
#include <stb_image.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int width = 0;
    int height = 0;
    unsigned char *pixels = argc == 2 ? stbi_load(argv[1], &width, &height, NULL, 3) : NULL;
    if (pixels == NULL) {
        fputs("usage: png-to-ppm VALID_PNG\n", stderr);
        return EXIT_FAILURE;
    }
    printf("P6\n%d %d\n255\n", width, height);
    fwrite(pixels, 3, (size_t)width * (size_t)height, stdout);
    stbi_image_free(pixels);
    return EXIT_SUCCESS;
}
