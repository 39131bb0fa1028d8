// Each group prints the selected ones among its figures.
#ifndef TESTS_BENCH_GROUPS_H
#define TESTS_BENCH_GROUPS_H

void bench_core(void);
void bench_gpu(void);
void bench_query(void);
void bench_dab(void);
void bench_topology(void);
void bench_cut(void);
void bench_meshers(void);
void bench_patch(void);
void bench_world(void);
void bench_scale(void);

// Parts of the gpu group.
void bench_small_meshes(void);
void bench_small_meshes_gl(void);

// Part of the topology group.
void bench_edges(void);

// Part of the meshers group.
void bench_blocks(void);

#endif
