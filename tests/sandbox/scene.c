#include "scene.h"

static catalog models;

int scene_setup(void **state) {
    (void)state;
    return catalog_create(&models, NULL) ? 0 : -1;
}

int scene_teardown(void **state) {
    (void)state;
    catalog_destroy(&models);
    return 0;
}

const catalog *scene_models(void) {
    return &models;
}

scene scene_open(vec3s eye, uint32_t radius) {
    scene self = {.source = document_create(), .eye = eye};
    self.ground = terrain_create(&(terrain_desc){.source = self.source, .radius = radius});
    require(self.ground != NULL);
    self.things = props_create(self.source, self.ground, &models);
    require(self.things != NULL);
    scene_settle(&self);
    return self;
}

void scene_close(scene *self) {
    props_destroy(self->things);
    terrain_destroy(self->ground);
    document_destroy(self->source);
}

void scene_update(scene *self) {
    require(terrain_update(self->ground, self->eye));
    props_update(self->things);
}

void scene_settle(scene *self) {
    for (int i = 0; i < 1000; i++) {
        scene_update(self);
        uint32_t changes;
        terrain_changes(self->ground, &changes);
        if (changes == 0 && dynmesh_world_get_counters(terrain_world(self->ground)).pending == 0) {
            return;
        }
    }
    FAIL("the terrain does not settle");
}

static void run(scene *self, command order) {
    const char *refusal = document_run(self->source, &order);
    if (refusal != NULL) {
        FAIL("refused: %s", refusal);
    }
}

void scene_run(scene *self, command order) {
    run(self, order);
    run(self, (command){.kind = COMMAND_END_STEP});
    scene_settle(self);
}

void scene_brush(scene *self, command_kind kind, vec3s at, float radius, int dabs) {
    command dab = {.kind = kind, .position = at, .radius = radius, .amount = 1};
    for (int i = 1; i < dabs; i++) {
        run(self, dab);
    }
    scene_run(self, dab);
}

void scene_shape(scene *self, command_kind kind, vec3s at, float radius) {
    scene_run(self, (command){.kind = kind, .position = at, .radius = radius});
}

prop scene_place(scene *self, prop record) {
    record.id = MAX_PROPS + self->placed++;
    scene_run(self, (command){.kind = COMMAND_PLACE, .subject = record});
    return record;
}

prop prop_named(const char *name, vec3s at, float scale) {
    return (prop){.position = at, .scale = scale, .kind = prop_kind(name), .on_surface = 1};
}

standing_prop scene_find(const scene *self, prop record) {
    const standing_prop *item = props_find(self->things, record.position, record.id);
    require(item != NULL);
    return *item;
}

vec3s scene_top(scene *self, vec3s at) {
    terrain_hit hit;
    at.y = HEIGHT_REACH;
    require(terrain_cast(self->ground, at, (vec3s){{0, -1, 0}}, 2 * HEIGHT_REACH, &hit) ==
            TERRAIN_HIT);
    return hit.position;
}
