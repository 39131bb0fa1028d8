#include "options.h"

#include "support.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, MAX_FRAMES = 1000000000, MAX_RULES = 32 };

// getopt_long returns this plus the rule's number, which no letter can be.
enum { FIRST_RULE = 256 };

typedef struct rule_book {
    option_rule rules[MAX_RULES];
    struct option known[MAX_RULES + 2]; // then --help, and the end
    int count;
} rule_book;

static _Noreturn void refuse(const char *program) {
    fprintf(stderr, "Try '%s --help'.\n", program);
    exit(EXIT_USAGE);
}

void options_refuse(const char *program, const char *mistake) {
    complain("%s", mistake);
    refuse(program);
}

static void add_rules(rule_book *book, const option_rule *rules) {
    for (const option_rule *rule = rules; rule->name != NULL; rule++) {
        if (book->count == MAX_RULES) {
            complain("an example can have at most %d options", MAX_RULES);
            exit(EXIT_FAILURE);
        }
        int argument = rule->flag != NULL ? no_argument : required_argument;
        book->known[book->count] =
            (struct option){rule->name, argument, NULL, FIRST_RULE + book->count};
        book->rules[book->count++] = *rule;
    }
}

static uint32_t parse_number(const char *program, const option_rule *rule, const char *text) {
    char *end = NULL;
    unsigned long long number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || number < rule->least ||
        number > rule->most) {
        complain("--%s takes a whole number from %" PRIu32 " to %" PRIu32 ", not '%s'", rule->name,
                 rule->least, rule->most, text);
        refuse(program);
    }
    return (uint32_t)number;
}

static void store(const char *program, const option_rule *rule, const char *text) {
    if (rule->flag != NULL) {
        *rule->flag = true;
    } else if (rule->text != NULL) {
        *rule->text = text;
    } else if (rule->number != NULL) {
        *rule->number = parse_number(program, rule, text);
    }
}

options options_parse_with(int argc, char **argv, const char *help, const option_rule *own) {
    options parsed = {0};
    const option_rule shared[] = {
        {"frames", .number = &parsed.frames, .least = 1, .most = MAX_FRAMES},
        {"png", .text = &parsed.png},
        {0},
    };
    rule_book book = {0};
    add_rules(&book, shared);
    add_rules(&book, own);
    book.known[book.count] = (struct option){"help", no_argument, NULL, 'h'};
    for (int option; (option = getopt_long(argc, argv, "h", book.known, NULL)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        }
        if (option < FIRST_RULE) {
            refuse(argv[0]); // getopt_long has named the mistake
        }
        store(argv[0], &book.rules[option - FIRST_RULE], optarg);
    }
    if (argc - optind > 1) {
        complain("unexpected argument '%s'", argv[optind + 1]);
        refuse(argv[0]);
    }
    parsed.input = optind < argc ? argv[optind] : NULL;
    return parsed;
}

options options_parse(int argc, char **argv, const char *help) {
    return options_parse_with(argc, argv, help, &(option_rule){0});
}
