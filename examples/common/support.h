// Messages and memory. A function in the examples that fails has already said why.
#ifndef EXAMPLES_SUPPORT_H
#define EXAMPLES_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __GNUC__
#define PRINTF_LIKE(place) __attribute__((format(printf, place, (place) + 1)))
#else
#define PRINTF_LIKE(place)
#endif

// Prints one line of error on stderr.
PRINTF_LIKE(1) void complain(const char *format, ...);

// Zeroed memory for free(). Exits if there is none.
void *allocate(size_t count, size_t size);

#endif
