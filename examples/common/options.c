#include "options.h"

#include "support.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, MAX_FRAMES = 1000000000 };

static _Noreturn void refuse(const char *program) {
    fprintf(stderr, "Try '%s --help'.\n", program);
    exit(EXIT_USAGE);
}

static uint32_t parse_frames(const char *program, const char *text) {
    char *end = NULL;
    unsigned long frames = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || frames < 1 || frames > MAX_FRAMES) {
        complain("--frames takes a whole number from 1 to %d, not '%s'", MAX_FRAMES, text);
        refuse(program);
    }
    return (uint32_t)frames;
}

options options_parse(int argc, char **argv, const char *help) {
    const struct option known[] = {
        {"frames", required_argument, NULL, 'f'},
        {"png", required_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    options parsed = {0};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'f':
            parsed.frames = parse_frames(argv[0], optarg);
            break;
        case 'p':
            parsed.png = optarg;
            break;
        case 'h':
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        default: // getopt_long has named the mistake
            refuse(argv[0]);
        }
    }
    if (argc - optind > 1) {
        complain("unexpected argument '%s'", argv[optind + 1]);
        refuse(argv[0]);
    }
    parsed.input = optind < argc ? argv[optind] : NULL;
    return parsed;
}
