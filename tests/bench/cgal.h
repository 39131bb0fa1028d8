// CGAL's isotropic remeshing, as a baseline.
#ifndef TESTS_BENCH_CGAL_H
#define TESTS_BENCH_CGAL_H

#include "geometry.h"

// Returns the microseconds that remeshing and garbage collection took, without the conversions.
// Give `result` to geometry_free.
double cgal_remesh(const geometry *model, float edge_length, unsigned iterations, geometry *result);

#endif
