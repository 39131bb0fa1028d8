// Heightfields: their shape, holes and borders at any levels, and amendments against meshing again.
#include "soup.h"

enum { CELLS = 16, SIDE = 2 * CELLS + 3 };

// 2 by 2 chunks, with a margin of 1.
typedef struct ground {
    float heights[SIDE][SIDE];
    uint8_t holes[SIDE][SIDE];
} ground;

static void roughen(ground *g, rng *r, uint32_t hole_rarity) {
    for (size_t z = 0; z < SIDE; z++) {
        for (size_t x = 0; x < SIDE; x++) {
            g->heights[z][x] = random_between(r, -5, 5);
            g->holes[z][x] = hole_rarity && random_one_in(r, hole_rarity) ? 7 : 0;
        }
    }
}

static dynmesh_heightfield_desc chunk_of(const ground *g, uint32_t chunk, const uint8_t *levels) {
    const size_t first = (size_t)CELLS * ((chunk & 1) + (chunk >> 2) * SIDE);
    return (dynmesh_heightfield_desc){
        .cells = {.counts = {CELLS, 0, CELLS}, .levels = levels},
        .heights = {(const float *)g->heights + first, DYNMESH_FLOAT32, 1,
                    .strides = {4, 0, sizeof g->heights[0]}},
        .holes = {(const uint8_t *)g->holes + first, DYNMESH_UINT8, 1, .strides = {1, 0, SIDE}}};
}

TEST(a_slope_has_its_positions_normals_and_texture_coordinates_even_with_no_margin) {
    uint16_t heights[4][201];
    for (size_t i = 0; i < sizeof heights / 2; i++) {
        heights[i / 201][i % 201] = (uint16_t)(60000 + 3 * (i % 201) - 4 * (i / 201));
    }
    const dynmesh_snapshot *mesh = heightfield_of(&(dynmesh_heightfield_desc){
        .cells = {.counts = {200, 99, 3}, .size = 3},
        .heights = {.data = heights, .type = DYNMESH_UINT16, .size = sizeof heights},
        .height_scale = 0.25F});
    assert_int_equal(mesh->vertex_count, 4 * 201);
    assert_int_equal(mesh->index_count, 6 * 3 * 200);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const rich_vertex *v = (const rich_vertex *)mesh->vertices[0] + i;
        const size_t x = i % 201;
        const size_t z = i / 201;
        assert_within(v->position[0], 3.0 * (double)x, 0);
        assert_within(v->position[1], heights[z][x] / 4.0, 0);
        assert_within(v->position[2], 3.0 * (double)z, 0);
        for (size_t axis = 0; axis < 3; axis++) {
            assert_within(v->normal[axis], ((double[]){-3, 12, 4}[axis]) / 13, 1e-6);
        }
        assert_within(v->uv[0], (double)x / 200, 1e-6);
        assert_within(v->uv[1], (double)z / 3, 1e-6);
    }
    dynmesh_release(mesh);
}

TEST(normals_do_not_depend_on_the_units_however_huge_or_tiny) {
    static ground g;
    roughen(&g, &(rng){3}, 0);
    dynmesh_heightfield_desc desc = chunk_of(&g, 0, NULL);
    const dynmesh_snapshot *expected = heightfield_of(&desc);
    for (int power = -90; power <= 90; power += 20) {
        desc.cells.size = desc.height_scale = ldexpf(1, power);
        const dynmesh_snapshot *actual = heightfield_of(&desc);
        for (size_t i = 0; i < (size_t)3 * expected->vertex_count; i++) {
            assert_within(((const rich_vertex *)actual->vertices[0])[i / 3].normal[i % 3],
                          ((const rich_vertex *)expected->vertices[0])[i / 3].normal[i % 3], 1e-6);
        }
        dynmesh_release(actual);
    }
    dynmesh_release(expected);
}

static bool has_ground(const ground *g, int x, int z) {
    return x >= 0 && z >= 0 && x < 2 * CELLS && z < 2 * CELLS && !g->holes[z + 1][x + 1];
}

// A crack would add to the rim, and an overlap or a flipped triangle to the area.
TEST(every_arrangement_of_five_levels_covers_exactly_the_cells_that_are_not_holes) {
    static ground g;
    rng r = {1};
    for (uint32_t turn = 0; turn < 3 * 625; turn += CASE_STEP) {
        roughen(&g, &r, (uint32_t[]){0, 150, 2 + turn % 29}[turn / 625]);
        uint8_t all[8];
        for (uint32_t i = 0; i < 8; i++) {
            all[i] = (uint8_t)(turn / (i & 1 ? 5 : 1) / (i & 4 ? 25 : 1) % 5);
        }
        soup s = {0};
        for (uint32_t chunk = 0; chunk < 6; chunk += chunk == 1 ? 3 : 1) {
            uint8_t levels[27];
            levels_around(all, chunk, levels);
            const dynmesh_heightfield_desc desc = chunk_of(&g, chunk, levels);
            soup_add(&s, heightfield_of(&desc), &desc.cells, chunk);
        }
        for (size_t i = 0; i < s.count; i++) {
            const double *at = s.corners[i].at;
            require(at[1] == g.heights[(int)at[2] + 1][(int)at[0] + 1]);
        }
        int area = 0;
        int rim = 0;
        for (int z = 0; z <= 2 * CELLS; z++) {
            for (int x = 0; x <= 2 * CELLS; x++) {
                const bool here = has_ground(&g, x, z);
                area += here;
                rim += (here != has_ground(&g, x - 1, z)) + (here != has_ground(&g, x, z - 1));
            }
        }
        const verdict v = soup_judge(&s);
        require(v.area_down == 0 && !v.upright && !v.pinches);
        assert_within(v.area_up, area, 0);
        assert_within(v.rim, rim, 0);
        if (turn < 625 && turn % 156 == 0) {
            assert_int_equal(v.triangles, 8 * CELLS * CELLS >> 2 * all[0]);
        }
    }
}

static dynmesh_mesh *mesh_of(const dynmesh_heightfield_desc *desc, dynmesh_layout layout) {
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout = layout, .check_writes = true}, &mesh, NULL));
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    assert_ok(dynmesh_mesh_heightfield(edit, desc, NULL));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return mesh;
}

// Changes the heights in a rectangle, which may reach into the margin, and perhaps one hole.
static bool brush(ground *g, rng *r, float size, dynmesh_bounds *region) {
    const uint32_t low[2] = {random_below(r, CELLS + 3), random_below(r, CELLS + 3)};
    const uint32_t high[2] = {low[0] + random_below(r, 4), low[1] + random_below(r, 4)};
    for (size_t z = low[1]; z <= high[1]; z++) {
        for (size_t x = low[0]; x <= high[0]; x++) {
            g->heights[z][x] += random_between(r, 1, 2);
        }
    }
    *region = (dynmesh_bounds){{((float)low[0] - 1) * size, 0, ((float)low[1] - 1) * size},
                               {((float)high[0] - 1) * size, 0, ((float)high[1] - 1) * size}};
    const bool digs = random_one_in(r, 3);
    if (digs) {
        uint8_t *hole = &g->holes[high[1]][high[0]];
        *hole = !*hole;
    }
    return digs;
}

static bool has_same_triangles(const dynmesh_snapshot *a, const dynmesh_snapshot *b) {
    bool same = a->index_count == b->index_count;
    for (size_t i = 0; same && i < a->index_count; i++) {
        const float *p = ((const rich_vertex *)a->vertices[0])[index_at(a, i)].position;
        const float *q = ((const rich_vertex *)b->vertices[0])[index_at(b, i)].position;
        same = p[0] == q[0] && p[2] == q[2];
    }
    return same;
}

TEST(an_amendment_gives_the_bytes_of_meshing_again_or_says_that_the_holes_have_changed) {
    static ground g;
    rng r = {2};
    size_t refused = 0;
    for (uint32_t turn = 0; turn < OR_FEWER(4000); turn++) {
        roughen(&g, &r, (uint32_t[]){0, 100, 8, 2, 1}[turn % 5]);
        uint8_t levels[27];
        for (size_t i = 0; i < 27; i++) {
            levels[i] = (uint8_t)random_below(&r, 5);
        }
        dynmesh_heightfield_desc desc = chunk_of(&g, 0, levels);
        desc.cells.size = random_between(&r, 0.01F, 30);
        if (turn % 3 == 0) {
            desc.heights =
                (dynmesh_samples){&g.heights[1][1], .strides = {4, 0, sizeof g.heights[0]}};
            desc.holes = (dynmesh_samples){&g.holes[1][1], DYNMESH_UINT8, .strides = {1, 0, SIDE}};
        }
        dynmesh_mesh *mesh =
            mesh_of(&desc, rich_layout(turn % 2 ? DYNMESH_INDEX_16 : DYNMESH_INDEX_32));
        dynmesh_bounds region;
        const bool dug = brush(&g, &r, desc.cells.size, &region);
        const dynmesh_snapshot *again = heightfield_of(&desc);
        dynmesh_edit *edit;
        assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
        const bool fits = has_same_triangles(dynmesh_edit_base(edit), again);
        require(fits || dug);
        assert_status(dynmesh_amend_heightfield(edit, &desc, &region, NULL),
                      fits ? DYNMESH_OK : DYNMESH_NEEDS_REBUILD);
        assert_ok(dynmesh_edit_commit(edit, NULL));
        const dynmesh_snapshot *amended = dynmesh_acquire(mesh);
        require(amended->shaded_version == amended->version);
        if (fits) {
            assert_same_mesh(amended, again);
        } else {
            assert_int_equal(amended->version, 1);
            dynmesh_release(again);
            refused++;
        }
        dynmesh_release(amended);
        dynmesh_destroy(mesh);
    }
    require(refused > OR_FEWER(500));
}

// Gives the number of vertices that it wrote.
static uint32_t amend(dynmesh_mesh *mesh, const dynmesh_heightfield_desc *desc,
                      dynmesh_bounds region) {
    dynmesh_edit *edit;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    assert_ok(dynmesh_amend_heightfield(edit, desc, &region, NULL));
    uint32_t written = 0;
    for (dynmesh_range range = {0}; dynmesh_edit_next_change(edit, 0, &range);) {
        written += range.count;
    }
    require(!dynmesh_edit_next_change(edit, DYNMESH_INDICES, &(dynmesh_range){0}));
    assert_ok(dynmesh_edit_commit(edit, NULL));
    return written;
}

TEST(an_amendment_of_a_large_mesh_reads_and_writes_only_near_its_region) {
    static float heights[301][301];
    const dynmesh_heightfield_desc desc = {.cells = {.counts = {300, 0, 300}, .widen = true},
                                           .heights.data = heights};
    dynmesh_mesh *mesh = mesh_of(&desc, rich_layout(DYNMESH_INDEX_16));
    for (size_t z = 0; z <= 300; z++) {
        for (size_t x = 0; x <= 300; x++) {
            heights[z][x] = z < 248 || z > 254 || x < 18 || x > 282 ? NAN : 0;
        }
    }
    heights[251][150] = 3;
    assert_int_equal(amend(mesh, &desc, (dynmesh_bounds){{20, 0, 250}, {280, 0, 252}}), 263 * 5);
    assert_int_equal(amend(mesh, &desc, (dynmesh_bounds){{302, 0, 5}, {1e30F, 0, 9}}), 0);
    assert_int_equal(amend(mesh, &desc, (dynmesh_bounds){{5, 0, -1e30F}, {9, 0, -2}}), 0);
    memset(heights, 0, sizeof heights);
    heights[251][150] = 3;
    const dynmesh_snapshot *amended = dynmesh_acquire(mesh);
    assert_same_mesh(amended, heightfield_of(&desc));
    dynmesh_release(amended);
    dynmesh_destroy(mesh);
}

TEST(a_packed_mesh_is_amended_to_the_same_bytes_too) {
    const dynmesh_layout layout = {.strides = {12},
                                   .index_format = DYNMESH_INDEX_16,
                                   .position = {.type = DYNMESH_SNORM16, .scale = {99, 99, 99}},
                                   .attributes = {{DYNMESH_NORMAL, DYNMESH_SNORM10, 3, 0, 8}}};
    static ground g;
    rng r = {4};
    roughen(&g, &r, 0);
    dynmesh_heightfield_desc desc = chunk_of(&g, 0, (const uint8_t[27]){[13] = 1});
    desc.holes.data = NULL;
    dynmesh_mesh *mesh = mesh_of(&desc, layout);
    for (int turn = 0; turn < 50; turn++) {
        dynmesh_bounds region;
        (void)brush(&g, &r, 1, &region);
        (void)amend(mesh, &desc, region);
        dynmesh_mesh *again = mesh_of(&desc, layout);
        const dynmesh_snapshot *amended = dynmesh_acquire(mesh);
        assert_same_mesh(amended, dynmesh_acquire(again));
        dynmesh_release(amended);
        dynmesh_destroy(again);
    }
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normals_do_not_depend_on_the_units_however_huge_or_tiny),
        cmocka_unit_test(a_packed_mesh_is_amended_to_the_same_bytes_too),
        cmocka_unit_test(
            a_slope_has_its_positions_normals_and_texture_coordinates_even_with_no_margin),
        cmocka_unit_test(
            every_arrangement_of_five_levels_covers_exactly_the_cells_that_are_not_holes),
        cmocka_unit_test(
            an_amendment_gives_the_bytes_of_meshing_again_or_says_that_the_holes_have_changed),
        cmocka_unit_test(an_amendment_of_a_large_mesh_reads_and_writes_only_near_its_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
