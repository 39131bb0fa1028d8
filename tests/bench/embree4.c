// dynmesh-bench-embree4 [FILTER] repeats against Embree 4 the figures that involve Embree.
#include "groups.h"
#include "subject.h"

int main(int argc, char **argv) {
    bench_select(argc == 2 ? argv[1] : "");
    bench_steady_malloc();
    if (argc <= 2) {
        subject_each(bench_versus_embree);
        bench_dab();
    }
    if (bench_lines_printed() == 0) {
        fprintf(stderr, "usage: dynmesh-bench-embree4 [FILTER]\n"
                        "  FILTER  only the figures whose names contain this\n");
        return 2;
    }
    return 0;
}
