// Checks of the library's own invariants, never of a caller's input.
//
// They run only if DYNMESH_DEBUG is defined. NDEBUG plays no part, since a default build must never
// abort. Otherwise the condition is compiled, so that it stays valid, but is not evaluated.
#ifndef DYNMESH_BASE_ASSERT_H
#define DYNMESH_BASE_ASSERT_H

#ifdef DYNMESH_DEBUG

#include <stdio.h>
#include <stdlib.h>

static inline _Noreturn void dm_assert_failed(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "%s:%d: dynmesh has a bug: %s is false\n", file, line, condition);
    abort();
}

#define DM_ASSERT(condition)                                                                       \
    ((condition) ? (void)0 : dm_assert_failed(__FILE__, __LINE__, #condition))

#else

#define DM_ASSERT(condition) ((void)(0 && (condition)))

#endif

#endif
