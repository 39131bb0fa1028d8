// The command line: what the examples share, and what each declares for itself.
#ifndef EXAMPLES_OPTIONS_H
#define EXAMPLES_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct options {
    const char *input; // the one argument that is not an option, or NULL
    const char *png;   // or NULL
    uint32_t frames;   // 0 if not given
} options;

// One option, with one of the three places for its value. That is left alone if it is not given.
typedef struct option_rule {
    const char *name; // without the dashes
    bool *flag;
    const char **text;
    uint32_t *number; // from `least` to `most`
    uint32_t least;
    uint32_t most;
} option_rule;

// Exits with status 0 after --help, which prints `help`, and with 2 after a mistake.
options options_parse(int argc, char **argv, const char *help);

// Likewise, with an example's own options too. A rule with no name ends them.
options options_parse_with(int argc, char **argv, const char *help, const option_rule *own);

// For a mistake that the example finds: says it, points to --help, and exits with 2.
void options_refuse(const char *program, const char *mistake);

#endif
