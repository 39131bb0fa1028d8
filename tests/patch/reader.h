// A second reader, which follows docs/patch-format.md, hashes with libxxhash and shares no code
// with the library. Whatever breaks the format fails the test.
#ifndef TESTS_PATCH_READER_H
#define TESTS_PATCH_READER_H

#include "mesh/model.h"

// Start from zero, and free `content`.
typedef struct reader {
    model *content;
    unsigned char layout[143];
    uint64_t digest;
    uint64_t source, sequence; // of the last patch
} reader;

// Applies the first patch in `bytes`, and returns its size.
size_t read_patch(reader *r, const unsigned char *bytes, size_t size);

#endif
