#include "subject.h"

#include <stdlib.h>

static void measure_and_free(void (*measure)(const subject *s), subject *s) {
    measure(s);
    free(s->rays);
    geometry_free(&s->model);
}

void subject_each(void (*measure)(const subject *s)) {
    subject terrain = {.suffix = "", .side = TERRAIN_SIDE};
    terrain.model = geometry_terrain(TERRAIN_SIDE, 12);
    geometry_add_triangles(&terrain.model, TERRAIN_SIDE);
    terrain.rays = rays_over_terrain(TERRAIN_SIDE, RACE_RAYS);
    measure_and_free(measure, &terrain);

    subject bunny = {.suffix = "_bunny"};
    bunny.missing = geometry_bunny(&bunny.model);
    bunny.rays = bunny.missing ? NULL : rays_around_model(&bunny.model, RACE_RAYS);
    measure_and_free(measure, &bunny);
}
