// dynmesh-bench [GROUP [FILTER]] prints one figure a line: its name, its value, then detail.
#include "groups.h"
#include "harness.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    void (*run)(void);
} groups[] = {
    {"core", bench_core},       {"gpu", bench_gpu},           {"query", bench_query},
    {"dab", bench_dab},         {"topology", bench_topology}, {"cut", bench_cut},
    {"meshers", bench_meshers}, {"patch", bench_patch},       {"world", bench_world},
    {"scale", bench_scale},
};

static int usage(void) {
    fprintf(stderr, "usage: dynmesh-bench [GROUP [FILTER]]\n  GROUP   all (the default)");
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        fprintf(stderr, ", %s", groups[i].name);
    }
    fprintf(stderr, "\n  FILTER  only the figures whose names contain this\n"
                    "Set DYNMESH_BUNNY to the path of glmark2's bunny.obj if it is not found.\n");
    return 2;
}

int main(int argc, char **argv) {
    if (argc > 3) {
        return usage();
    }
    const char *group = argc > 1 ? argv[1] : "all";
    bench_select(argc > 2 ? argv[2] : "");
    bench_steady_malloc();
#ifndef __OPTIMIZE__
    fprintf(stderr, "dynmesh-bench: this build is not optimised, so its times mean little\n");
#endif
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (strcmp(group, "all") == 0 || strcmp(group, groups[i].name) == 0) {
            groups[i].run();
        }
    }
    if (bench_lines_printed() == 0) {
        fprintf(stderr, "dynmesh-bench: no figure matches\n");
        return usage();
    }
    return 0;
}
