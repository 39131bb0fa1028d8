// Nine tiles of made-up ground, checked against the geometry that they should have.
#include "field.h"
#include "mesher.h"
#include "support/random.h"
#include "support/test.h"

enum { SIDE = 5 * TILE_SIDE, MOST = 512 }; // the nine tiles, and a ring of heights around them

enum { LEVEL_COUNT = 4 };

typedef struct scene {
    tile first;                // the low corner of the nine
    float heights[SIDE][SIDE]; // from one tile before that
    shape shapes[MOST];
    uint32_t shape_count;
} scene;

// Points are relative to the low corner of the nine.
static void add_shape(scene *self, float x, float y, float z, float radius) {
    self->shapes[self->shape_count++] = (shape){
        {{(float)(self->first.x * TILE_SIDE) + x, y, (float)(self->first.z * TILE_SIDE) + z}},
        radius};
}

static float *height_of(scene *self, int x, int z) {
    return &self->heights[z + TILE_SIDE][x + TILE_SIDE];
}

static scene *make_scene(tile first, float hilliness) {
    scene *self = calloc(1, sizeof(*self));
    require(self != NULL);
    self->first = first;
    for (int z = 0; z < SIDE; z++) {
        for (int x = 0; x < SIDE; x++) {
            self->heights[z][x] = hilliness * sinf((float)x / 7) * cosf((float)z / 9);
        }
    }
    return self;
}

static void add_cluster(scene *self, rng *dice, int x, int z) {
    for (int i = 0; i < 12; i++) {
        const float across = (float)x + random_between(dice, -5, 5);
        const float up = *height_of(self, x, z) + random_between(dice, -7, 7);
        const float down = (float)z + random_between(dice, -5, 5);
        const float radius = random_between(dice, 1, random_one_in(dice, 4) ? MAX_SHAPE_RADIUS : 3);
        add_shape(self, across, up, down, random_one_in(dice, 2) ? radius : -radius);
    }
}

static const dynmesh_snapshot *make_sheet(const void *records, uint32_t size, uint32_t count) {
    const dynmesh_desc desc = {.layout = {.strides = {size}, .primitive = DYNMESH_POINTS},
                               .vertices = {records},
                               .vertex_count = count};
    dynmesh_mesh *mesh = NULL;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    const dynmesh_snapshot *sheet = dynmesh_acquire(mesh);
    dynmesh_destroy(mesh);
    return sheet;
}

// For tile (x, z) of the nine.
static mesher_input make_input(scene *self, int x, int z, uint32_t level) {
    mesher_input input = {.at = {self->first.x + x, self->first.z + z}, .level = level};
    for (int i = 0; i < 9; i++) {
        vec3s samples[TILE_SIDE * TILE_SIDE];
        for (int n = 0; n < TILE_SIDE * TILE_SIDE; n++) {
            const int u = n % TILE_SIDE;
            const int v = n / TILE_SIDE;
            const float y = self->heights[(z + i / 3) * TILE_SIDE + v][(x + i % 3) * TILE_SIDE + u];
            samples[n] = (vec3s){{(float)u, y, (float)v}};
        }
        input.heights[i / 3][i % 3] = make_sheet(samples, sizeof(vec3s), COUNT_OF(samples));
    }
    shape listed[MOST];
    uint32_t count = 0;
    for (const shape *ball = self->shapes; ball < self->shapes + self->shape_count; ball++) {
        const float u = fabsf(ball->center.x - ((float)input.at.x + 0.5F) * TILE_SIDE) - 16;
        const float v = fabsf(ball->center.z - ((float)input.at.z + 0.5F) * TILE_SIDE) - 16;
        if (hypotf(fmaxf(u, 0), fmaxf(v, 0)) <= fabsf(ball->radius) + SHAPE_FRINGE + TILE_MARGIN) {
            listed[count++] = *ball;
        }
    }
    input.shapes = make_sheet(listed, sizeof(shape), count);
    return input;
}

static void release_input(const mesher_input *input) {
    for (int i = 0; i < 9; i++) {
        dynmesh_release(input->heights[i / 3][i % 3]);
    }
    dynmesh_release(input->shapes);
}

static dynmesh_mesh *build_mesh(scene *self, int x, int z, uint32_t level) {
    const mesher_input input = make_input(self, x, z, level);
    const dynmesh_desc desc = {.layout = mesher_layout(), .check_writes = true};
    dynmesh_mesh *mesh = NULL;
    dynmesh_edit *edit = NULL;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
    assert_ok(mesher_build(&input, edit, NULL));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    release_input(&input);
    return mesh;
}

static const dynmesh_snapshot *build(scene *self, int x, int z, uint32_t level) {
    dynmesh_mesh *mesh = build_mesh(self, x, z, level);
    const dynmesh_snapshot *result = dynmesh_acquire(mesh);
    dynmesh_destroy(mesh);
    return result;
}

static ground_vertex corner_of(const dynmesh_snapshot *mesh, uint32_t place) {
    const uint32_t index = mesh->layout.index_format == DYNMESH_INDEX_16
                               ? ((const uint16_t *)mesh->indices)[place]
                               : ((const uint32_t *)mesh->indices)[place];
    return ((const ground_vertex *)mesh->vertices[0])[index];
}

static vec3s normal_of(ground_vertex vertex) {
    return glms_vec3_divs((vec3s){{vertex.normal[0], vertex.normal[1], vertex.normal[2]}},
                          INT16_MAX);
}

// Twice the triangle's area, along its front.
static vec3s front_of(const dynmesh_snapshot *mesh, uint32_t place) {
    const vec3s a = corner_of(mesh, place).position;
    return glms_vec3_cross(glms_vec3_sub(corner_of(mesh, place + 1).position, a),
                           glms_vec3_sub(corner_of(mesh, place + 2).position, a));
}

// ---- Seams -------------------------------------------------------------------------------------

// A vertex's every bit, with its position in doubles, which hold the sum with a tile's origin.
typedef struct end {
    double position[3];
    int16_t shading[4];
} end;

typedef struct half_edge {
    end from, to;
} half_edge;

static end end_of(ground_vertex v, int x, int z) {
    return (end){
        {(double)v.position.x + x * TILE_SIDE, v.position.y, (double)v.position.z + z * TILE_SIDE},
        {v.normal[0], v.normal[1], v.normal[2], v.depth}};
}

static int compare_edges(const void *a, const void *b) {
    const half_edge *p = a;
    const half_edge *q = b;
    for (int i = 0; i < 6; i++) {
        const double left = (i < 3 ? p->from : p->to).position[i % 3];
        const double right = (i < 3 ? q->from : q->to).position[i % 3];
        if (left != right) {
            return left < right ? -1 : 1;
        }
    }
    return 0;
}

// A heightfield's normals are rounded by the library, and a volume's by the sandbox.
static void assert_has_edge(const half_edge *edges, size_t count, half_edge wanted) {
    const half_edge *found = bsearch(&wanted, edges, count, sizeof(*edges), compare_edges);
    require(found != NULL);
    for (int i = 0; i < 4; i++) {
        require(abs(found->from.shading[i] - wanted.from.shading[i]) <= (i < 3));
    }
}

static bool on_rim(half_edge edge, int side) {
    for (int axis = 0; axis < 3; axis += 2) {
        const double at = edge.from.position[axis];
        if (at == edge.to.position[axis] && (at == 0 || at == side * TILE_SIDE)) {
            return true;
        }
    }
    return false;
}

// Sorted, for `side` by `side` meshes.
static half_edge *list_edges(const dynmesh_snapshot *const *meshes, int side, size_t *total) {
    size_t count = 0;
    for (int i = 0; i < side * side; i++) {
        count += meshes[i]->index_count;
    }
    require(count > 0);
    half_edge *edges = malloc(count * sizeof(*edges));
    require(edges != NULL);
    half_edge *out = edges;
    for (int i = 0; i < side * side; i++) {
        for (uint32_t n = 0; n < meshes[i]->index_count; n++) {
            const uint32_t next = n % 3 == 2 ? n - 2 : n + 1;
            *out++ = (half_edge){end_of(corner_of(meshes[i], n), i % side, i / side),
                                 end_of(corner_of(meshes[i], next), i % side, i / side)};
        }
    }
    qsort(edges, count, sizeof(*edges), compare_edges);
    *total = count;
    return edges;
}

// Each edge is there once, and but for the rim so is its reverse.
static void assert_watertight(const dynmesh_snapshot *const *meshes, int side) {
    size_t count = 0;
    half_edge *edges = list_edges(meshes, side, &count);
    for (size_t i = 0; i < count; i++) {
        require(i == 0 || compare_edges(&edges[i - 1], &edges[i]) != 0);
        const half_edge reverse = {edges[i].to, edges[i].from};
        if (!on_rim(reverse, side)) {
            assert_has_edge(edges, count, reverse);
        }
    }
    free(edges);
}

TEST(tiles_of_any_levels_and_kinds_meet_without_cracks_or_seams) {
    rng dice = {1};
    uint32_t volumes = 0;
    for (int round = 0; round < 12; round++) {
        const tile first = round % 2 ? (tile){-2, -1} : (tile){246, -249};
        scene *world = make_scene(first, round % 3 ? 5 : 40);
        for (int i = 0; i < 3000; i++) {
            const uint32_t x = random_below(&dice, SIDE);
            world->heights[random_below(&dice, SIDE)][x] += random_between(&dice, -3, 3);
        }
        add_cluster(world, &dice, TILE_SIDE, 2 * TILE_SIDE);
        add_cluster(world, &dice, 3 * round + 40, 8 * round);
        const dynmesh_snapshot *meshes[9];
        for (int i = 0; i < 9; i++) {
            meshes[i] = build(world, i % 3, i / 3, random_below(&dice, LEVEL_COUNT));
            volumes += mesher_is_volume(meshes[i]);
        }
        assert_watertight(meshes, 3);
        for (int i = 0; i < 9; i++) {
            dynmesh_release(meshes[i]);
        }
        free(world);
    }
    assert_in_range(volumes, 12 * 4, 12 * 7);
}

// ---- Heightfields ------------------------------------------------------------------------------

TEST(each_level_covers_its_tile_once_with_fewer_vertices) {
    // A coarse cell on the rim also has a vertex in its middle.
    static const uint32_t inside[LEVEL_COUNT] = {31 * 31, 15 * 15 + 60, 7 * 7 + 28, 3 * 3 + 12};
    scene *world = make_scene((tile){0, 0}, 3);
    for (uint32_t level = 0; level < LEVEL_COUNT; level++) {
        const dynmesh_snapshot *mesh = build(world, 0, 0, level);
        assert_int_equal(mesh->vertex_count, inside[level] + 4 * TILE_SIDE);
        float area = 0;
        for (uint32_t n = 0; n < mesh->index_count; n++) {
            const ground_vertex vertex = corner_of(mesh, n);
            const vec3s at = vertex.position;
            require(at.y == *height_of(world, (int)at.x, (int)at.z));
            const float u = (at.x + TILE_SIDE) / 7;
            const float v = (at.z + TILE_SIDE) / 9;
            const vec3s exact = {{-3 * cosf(u) * cosf(v) / 7, 1, 3 * sinf(u) * sinf(v) / 9}};
            require(glms_vec3_distance(normal_of(vertex), glms_vec3_normalize(exact)) < 0.005F);
            require(front_of(mesh, n - n % 3).y > 0);
            area += n % 3 == 0 ? front_of(mesh, n).y / 2 : 0;
        }
        require(area == TILE_SIDE * TILE_SIDE);
        dynmesh_release(mesh);
    }
    free(world);
}

static void update_mesh(scene *world, dynmesh_mesh *mesh, uint32_t level, dynmesh_bounds region) {
    const mesher_input input = make_input(world, 0, 0, level);
    dynmesh_edit *edit = NULL;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    assert_ok(mesher_amend(&input, &region, edit, NULL));
    uint32_t written = 0;
    for (dynmesh_range r = {0, 0}; dynmesh_edit_next_change(edit, 0, &r);) {
        written += r.count;
    }
    require((float)written <= glm_pow2(region.max[0] - region.min[0] + 3));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    release_input(&input);
}

TEST(an_update_in_place_writes_little_and_equals_a_rebuild) {
    rng dice = {2};
    scene *world = make_scene((tile){3, -4}, 5);
    for (uint32_t level = 0; level < LEVEL_COUNT; level++) {
        dynmesh_mesh *mesh = build_mesh(world, 0, 0, level);
        for (int round = 0; round < 150; round++) {
            const int x = (int)random_below(&dice, 46) - 9;
            const int z = (int)random_below(&dice, 46) - 9;
            const int side = 1 + (int)random_below(&dice, 7);
            for (int i = 0; i < side * side; i++) {
                *height_of(world, x + i % side, z + i / side) += random_between(&dice, -1, 1);
            }
            update_mesh(world, mesh, level,
                        (dynmesh_bounds){{(float)x, 0, (float)z},
                                         {(float)(x + side - 1), 0, (float)(z + side - 1)}});
            const dynmesh_snapshot *updated = dynmesh_acquire(mesh);
            const dynmesh_snapshot *rebuilt = build(world, 0, 0, level);
            assert_memory_equal(updated->vertices[0], rebuilt->vertices[0],
                                rebuilt->vertex_count * sizeof(ground_vertex));
            dynmesh_release(updated);
            dynmesh_release(rebuilt);
        }
        dynmesh_destroy(mesh);
    }
    free(world);
}

// ---- Volumes -----------------------------------------------------------------------------------

TEST(a_volume_that_no_shape_disturbs_has_the_heightfields_triangles) {
    scene *world = make_scene((tile){-7, 9}, 12);
    const dynmesh_snapshot *plain = build(world, 0, 0, 0);
    add_shape(world, -(3 + SHAPE_FRINGE), *height_of(world, 0, 16), 16, -3);
    const dynmesh_snapshot *volume = build(world, 0, 0, 2);
    require(mesher_is_volume(volume) && !mesher_is_volume(plain));
    assert_int_equal(volume->index_count, plain->index_count);
    size_t count = 0;
    half_edge *expected = list_edges(&plain, 1, &count);
    half_edge *edges = list_edges(&volume, 1, &count);
    for (size_t i = 0; i < count; i++) {
        assert_has_edge(edges, count, expected[i]);
    }
    free(expected);
    free(edges);
    dynmesh_release(plain);
    dynmesh_release(volume);
    free(world);
}

// A ball far from the ground is a sphere, however the ground shears the lattice.
static void check_sphere(float hilliness, float y, float radius) {
    scene *world = make_scene((tile){0, 0}, hilliness);
    add_shape(world, 15.3F, y, 16.6F, radius);
    const vec3s center = world->shapes[0].center;
    const dynmesh_snapshot *mesh = build(world, 0, 0, 0);
    float volume = 0;
    for (uint32_t n = 0; n < mesh->index_count; n++) {
        const ground_vertex vertex = corner_of(mesh, n);
        const vec3s outward = glms_vec3_divs(glms_vec3_sub(vertex.position, center), radius);
        if (vertex.depth != 0) {
            require((vertex.depth < 0) == (radius > 0));
            require(fabsf(glms_vec3_norm(outward) - 1) < 0.05F);
            require(glms_vec3_dot(normal_of(vertex), glms_vec3_normalize(outward)) > 0.995F);
            volume += n % 3 == 0 ? glms_vec3_dot(outward, front_of(mesh, n)) * radius / 6 : 0;
        }
    }
    // The sign says that the triangles face the air.
    const float share = volume / (4 * GLM_PIf * radius * radius * radius / 3);
    require(share > 0.9F && share < 1);
    dynmesh_release(mesh);
    free(world);
}

TEST(a_ball_in_the_sky_or_deep_in_rock_is_a_sphere_that_faces_the_air) {
    check_sphere(0, 150, 5);
    check_sphere(0, -150, -5);
    check_sphere(15, HEIGHT_REACH, MAX_SHAPE_RADIUS);
    check_sphere(15, -HEIGHT_REACH, -MAX_SHAPE_RADIUS);
}

// On the plane y = x / 2.
static float sloping_field(const field *all, vec3s at) {
    return field_at(all, at, at.y - at.x / 2, NULL);
}

TEST(where_shapes_blend_vertices_are_on_the_surface_and_normals_follow_it) {
    rng dice = {3};
    scene *world = make_scene((tile){0, 0}, 0);
    for (int i = 0; i < SIDE * SIDE; i++) {
        world->heights[i / SIDE][i % SIDE] = (float)(i % SIDE - TILE_SIDE) / 2;
    }
    add_cluster(world, &dice, 12, 16);
    add_cluster(world, &dice, 20, 16);
    field all = {.shapes = world->shapes};
    for (; all.count < world->shape_count; all.count++) {
        all.chosen[all.count] = (uint16_t)all.count;
    }
    const dynmesh_snapshot *mesh = build(world, 0, 0, 0);
    uint32_t on_edges = 0;
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        const ground_vertex vertex = ((const ground_vertex *)mesh->vertices[0])[i];
        const vec3s at = vertex.position;
        const bool on_edge = at.x == floorf(at.x) || at.z == floorf(at.z);
        require(fabsf(sloping_field(&all, at)) < (on_edge ? 0.02F : 0.4F));
        vec3s gradient = glms_vec3_zero();
        for (int axis = 0; axis < 3; axis++) {
            vec3s step = glms_vec3_zero();
            step.raw[axis] = 0.01F;
            gradient.raw[axis] = sloping_field(&all, glms_vec3_add(at, step)) -
                                 sloping_field(&all, glms_vec3_sub(at, step));
        }
        require(!on_edge ||
                glms_vec3_dot(normal_of(vertex), glms_vec3_normalize(gradient)) > 0.99F);
        on_edges += on_edge && vertex.depth != 0;
    }
    require(on_edges > 500);
    dynmesh_release(mesh);
    free(world);
}

TEST(a_hole_dug_in_a_cliff_is_round) {
    for (int slope = 2; slope <= 8; slope *= 2) {
        scene *world = make_scene((tile){0, 0}, 0);
        for (int i = 0; i < SIDE * SIDE; i++) {
            const float y = (float)(slope * (i % SIDE - TILE_SIDE - 16));
            world->heights[i / SIDE][i % SIDE] = glm_clamp(y, -HEIGHT_REACH, HEIGHT_REACH);
        }
        add_shape(world, 16.2F, 0, 15.7F, -5);
        const dynmesh_snapshot *mesh = build(world, 0, 0, 0);
        assert_watertight(&mesh, 1);
        uint32_t inside = 0;
        for (uint32_t i = 0; i < mesh->vertex_count; i++) {
            const ground_vertex vertex = ((const ground_vertex *)mesh->vertices[0])[i];
            const vec3s inward = glms_vec3_sub(world->shapes[0].center, vertex.position);
            if ((float)vertex.depth * GROUND_DEPTH_RANGE / INT16_MAX > 2 * FIELD_BLEND) {
                require(fabsf(glms_vec3_norm(inward) - 5) < 0.05F);
                require(glms_vec3_dot(normal_of(vertex), glms_vec3_normalize(inward)) > 0.995F);
                inside++;
            }
        }
        require(inside > 100);
        dynmesh_release(mesh);
        free(world);
    }
}

TEST(a_tile_with_too_many_vertices_for_16_bits_gets_32) {
    scene *world = make_scene((tile){0, 0}, 0);
    for (int i = 0; i < 9 * 38; i++) {
        const int place[3] = {6 + 10 * (i % 3), 10 * (i / 9) - 185, 6 + 10 * (i / 3 % 3)};
        add_shape(world, (float)place[0], (float)place[1], (float)place[2],
                  place[1] > 0 ? 3.9F : -3.9F);
    }
    const dynmesh_snapshot *large = build(world, 0, 0, 0);
    require(large->vertex_count > UINT16_MAX);
    assert_watertight(&large, 1);
    world->shape_count = 9;
    const dynmesh_snapshot *small = build(world, 0, 0, 0);
    assert_int_equal(small->layout.index_format, DYNMESH_INDEX_16);
    dynmesh_release(large);
    dynmesh_release(small);
    free(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_of_any_levels_and_kinds_meet_without_cracks_or_seams),
        cmocka_unit_test(each_level_covers_its_tile_once_with_fewer_vertices),
        cmocka_unit_test(an_update_in_place_writes_little_and_equals_a_rebuild),
        cmocka_unit_test(a_volume_that_no_shape_disturbs_has_the_heightfields_triangles),
        cmocka_unit_test(a_ball_in_the_sky_or_deep_in_rock_is_a_sphere_that_faces_the_air),
        cmocka_unit_test(where_shapes_blend_vertices_are_on_the_surface_and_normals_follow_it),
        cmocka_unit_test(a_hole_dug_in_a_cliff_is_round),
        cmocka_unit_test(a_tile_with_too_many_vertices_for_16_bits_gets_32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
