// Comes before each file that msvc.sh checks. The system headers are mingw's, which need GNU C, so
// they are all read first. Then every sign of GNU C goes, and the library takes its MSVC branches.
#ifndef TESTS_PLATFORMS_MSVC_H
#define TESTS_PLATFORMS_MSVC_H

#ifdef _M_IX86
#define _X86_ 1
#endif
#include <_mingw.h>
#undef __MINGW_INTRIN_INLINE // clang has the intrinsics already

#ifndef __MINGW_IMPORT
#define __MINGW_IMPORT extern
#endif

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <intrin.h>
#ifdef _M_ARM64
#include <arm_neon.h>
#endif

#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#include <windows.h>

#undef __GNUC__
#undef __MINGW32__
#undef __MINGW64__
#undef __forceinline
#undef __int64

#ifndef AS_CLANG_CL
#undef __clang__
#undef __x86_64__
#undef __i386__
#undef __aarch64__
#undef __SSE2__
#undef __AVX2__
#undef __ARM_NEON
#undef __BYTE_ORDER__
#pragma GCC poison __attribute__ __asm__ __typeof__ __extension__ __int128 __restrict__ _Atomic
#include "builtins.h" // poisons those that the library names
#endif

#endif
