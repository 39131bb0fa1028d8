// The picker after long histories of index changes.
#ifndef TESTS_BENCH_CHURN_H
#define TESTS_BENCH_CHURN_H

#include "picking.h"

// Plays each history on a grid, and on `bunny` unless that is NULL. It takes RACE_RAYS rays.
void bench_churn(const geometry *bunny, const dynmesh_ray *bunny_rays);

#endif
