// WASI has no jumps. cmocka makes one only when a test fails, so that ends the program instead.
#ifndef TESTS_PLATFORMS_WASI_SETJMP_H
#define TESTS_PLATFORMS_WASI_SETJMP_H

typedef int jmp_buf[1];
#define setjmp(buffer) ((void)(buffer), 0)
#define longjmp(buffer, value) __builtin_trap()

#endif
