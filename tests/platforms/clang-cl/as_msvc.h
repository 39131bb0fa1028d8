// Comes before a source file, to make it take the branches that only MSVC takes. clang's own
// headers need to know the compiler, so they are read first.
#include <intrin.h>
#ifdef _M_X64
#include <immintrin.h>
#endif

#undef __clang__
