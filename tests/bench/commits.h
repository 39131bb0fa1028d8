// The part of the `core` group that times commits of one vertex or one submesh.
#ifndef TESTS_BENCH_COMMITS_H
#define TESTS_BENCH_COMMITS_H

void bench_commits(void);

#endif
