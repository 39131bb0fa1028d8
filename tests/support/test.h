// cmocka, and the assertions that every suite shares.
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <dynmesh/dynmesh.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// For the rounds of a long test. Emulated and instrumented builds ask for fewer. A test that counts
// through combinations steps by CASE_STEP, a prime, so that every digit still takes every value.
#ifdef SHORT_TESTS
#define OR_FEWER(rounds) (((rounds) + 4) / 5)
#define CASE_STEP 7U
#else
#define OR_FEWER(rounds) (rounds)
#define CASE_STEP 1U
#endif

// A case that skips leaves the exit status at 0, so it would count as passed. Fail it and say what
// is missing, or end the whole program with status 77.
#undef skip

// Declares a test. cmocka's state argument is never used.
#define TEST(name) static void name(void **state __attribute__((unused)))

// cmocka's failures jump out of the test. The abort is never reached, and tells analyzers so.
#define FAIL(...) (fail_msg_expression(__VA_ARGS__), _fail(__FILE__, __LINE__), abort())
// Not print_error, whose format may not have %zu on Windows.
#define fail_msg_expression(...) ((void)fprintf(stderr, __VA_ARGS__), print_error("\n"))

// As assert_true, but analyzers know that it does not return on failure.
#define require(condition) ((condition) ? (void)0 : FAIL("%s", #condition))

#define assert_status(actual, expected) check_status(actual, expected, __FILE__, __LINE__)
#define assert_ok(actual) assert_status(actual, DYNMESH_OK)
#define assert_says(error, text) check_says(&(error), text, __FILE__, __LINE__)

static inline void check_status(dynmesh_status actual, dynmesh_status expected, const char *file,
                                int line) {
    if (actual != expected) {
        print_error("got %s, expected %s\n", dynmesh_status_name(actual),
                    dynmesh_status_name(expected));
        _fail(file, line);
        abort();
    }
}

static inline void check_says(const dynmesh_error *error, const char *text, const char *file,
                              int line) {
    if (!strstr(error->message, text)) {
        print_error("\"%s\" does not say \"%s\"\n", error->message, text);
        _fail(file, line);
    }
}

#endif
