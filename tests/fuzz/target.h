// What the fuzzer and the program that writes its seeds share.
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <dynmesh/patch.h>

#define STARTER_COUNT 6U

// An input is these bytes, then patches end to end.
typedef struct fuzz_control {
    uint8_t starter;    // modulo STARTER_COUNT + 1. The extra one loads the first patch instead.
    uint8_t unsealed;   // 1 to 7: these SEAL_ fields stay as they are. 8: the checksums too.
    uint8_t two_stages; // bit 0: begin and commit, in place of apply. Bit 1: skip_older.
    uint8_t fail_at;    // from 128 up: which allocation fails, counting from there
} fuzz_control;

typedef struct fuzz_outcome {
    uint32_t commits;      // patches that changed a mesh
    uint32_t loaded;       // patches that loading all of the input took
    dynmesh_status status; // of the last patch that was tried
} fuzz_outcome;

// Each of these aborts if the library breaks its contract.
fuzz_outcome fuzz_patches(const uint8_t *input, size_t size);
dynmesh_mesh *fuzz_starter(uint32_t number, dynmesh_allocator allocator);

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

#endif
