// Messages and memory. A function in the examples that fails has already said why.
#ifndef EXAMPLES_SUPPORT_H
#define EXAMPLES_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __GNUC__
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))
#else
#define PRINTF_LIKE
#endif

// Prints one line of error on stderr.
PRINTF_LIKE void complain(const char *format, ...);

// Zeroed memory for free(). An example has nothing to save, so it exits if there is none.
void *allocate(size_t count, size_t size);

#endif
