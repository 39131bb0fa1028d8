#include "floor.h"

static dynmesh_status load(void *user, dynmesh_coord coord, void **data, size_t *size,
                           dynmesh_error *error) {
    (void)coord;
    (void)error;
    floors *host = user;
    require(host->loads < sizeof host->data);
    *data = &host->data[host->loads++];
    *size = 1;
    return DYNMESH_OK;
}

static dynmesh_status capture(void *user, const dynmesh_capture_args *args, void **input,
                              dynmesh_error *error) {
    (void)user;
    (void)args;
    (void)error;
    *input = NULL;
    return DYNMESH_OK;
}

static dynmesh_status build(void *user, const dynmesh_build_args *args, dynmesh_error *error) {
    (void)error;
    floors *host = user;
    host->builds++;
    const float y = (float)FLOOR;
    const float end = (float)CHUNK;
    const float xyz[6][3] = {{0, y, 0},   {0, y, end}, {end, y, 0},
                             {end, y, 0}, {0, y, end}, {end, y, end}};
    assert_ok(dynmesh_edit_resize(args->edit, 6 + 3 * host->padding_triangles, 0));
    assert_ok(dynmesh_edit_copy_vertices(args->edit, 0, 0, 6, xyz, 0));
    return host->build_answer;
}

dynmesh_world_desc floors_desc(floors *host) {
    return (dynmesh_world_desc){
        .host = {.load = load, .capture = capture, .build = build, .user = host},
        .load_radius = 1,
        .unload_radius = 1,
        .max_loads_per_update = 128,
    };
}

void settle_at(const floors *host, double x) {
    uint32_t updates = 0;
    do {
        require(updates++ < 100);
        assert_ok(dynmesh_world_update(host->world, (double[3]){x, 16, 16}, 1, NULL));
    } while (dynmesh_world_get_counters(host->world).pending);
}

void touch_middle(const floors *host) {
    const double middle[3] = {16, 16, 16};
    assert_ok(dynmesh_world_mark_dirty(host->world, middle, middle, NULL));
}
