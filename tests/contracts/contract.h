// The conventions at the top of dynmesh.h as assertions, and a mesh to try them on.
#ifndef TESTS_CONTRACTS_CONTRACT_H
#define TESTS_CONTRACTS_CONTRACT_H

#include "support/test.h"

// Calls `function` with these arguments twice: with an error, which must say `text`, and without.
#define assert_refused(expected, text, function, ...)                                              \
    do {                                                                                           \
        dynmesh_error refusal = {.status = DYNMESH_OK};                                            \
        assert_status((function)(__VA_ARGS__, &refusal), expected);                                \
        assert_status(refusal.status, expected);                                                   \
        assert_says(refusal, text);                                                                \
        assert_status((function)(__VA_ARGS__, NULL), expected);                                    \
    } while (0)

#define assert_bad_argument(text, ...) assert_refused(DYNMESH_BAD_ARGUMENT, text, __VA_ARGS__)
#define assert_needs(argument, ...) assert_bad_argument(argument " is NULL", __VA_ARGS__)

// As assert_bad_argument, for a call that must also set `handle` to NULL.
#define assert_makes_nothing(handle, text, ...)                                                    \
    do {                                                                                           \
        static max_align_t junk;                                                                   \
        (handle) = (void *)&junk;                                                                  \
        assert_bad_argument(text, __VA_ARGS__);                                                    \
        assert_null(handle);                                                                       \
    } while (0)

// An allocator with no `deallocate`, which every object must refuse in these words.
dynmesh_allocator half_an_allocator(void);
#define HALF_AN_ALLOCATOR "allocator.deallocate is NULL"

// Triangles with no indices. Vertex i is at (i, i % 2, 0), and its other bytes are zero.
dynmesh_mesh *make_strip(dynmesh_layout layout, uint32_t vertex_count);

// Commits a new z for one vertex of a strip.
void set_height(dynmesh_mesh *mesh, uint32_t vertex, float z);
float height_of(dynmesh_mesh *mesh, uint32_t vertex);

#define PLAIN_LAYOUT ((dynmesh_layout){.strides = {12}})

#endif
