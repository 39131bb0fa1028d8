// The command line that the examples share.
#ifndef EXAMPLES_OPTIONS_H
#define EXAMPLES_OPTIONS_H

#include <stdint.h>

typedef struct options {
    const char *input; // the one argument that is not an option, or NULL
    const char *png;   // or NULL
    uint32_t frames;   // 0 if not given
} options;

// Exits with status 0 after --help, which prints `help`, and with 2 after a mistake.
options options_parse(int argc, char **argv, const char *help);

#endif
