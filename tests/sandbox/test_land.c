// The untouched land: its heights, its caves and arches, and its props.
#include "support/test.h"

#include "field.h"
#include "land.h"

enum { SURVEY = 20 }; // tiles each way from the origin

static shape shapes[MAX_SHAPES];
static prop props[MAX_PROPS];

static tile surveyed(int number) {
    return (tile){number % (2 * SURVEY) - SURVEY, number / (2 * SURVEY) - SURVEY};
}

enum { SURVEYED_COUNT = 4 * SURVEY * SURVEY };

static float sample(int x, int z) {
    static vec3s heights[TILE_SIDE * TILE_SIDE];
    static tile held = {INT32_MAX, 0};
    tile at = tile_at((float)x, (float)z);
    if (at.x != held.x || at.z != held.z) {
        land_heights(at, heights);
        held = at;
    }
    return heights[(z - at.z * TILE_SIDE) * TILE_SIDE + x - at.x * TILE_SIDE].y;
}

static float height_under(vec3s point) {
    int x = (int)floorf(point.x);
    int z = (int)floorf(point.z);
    float u = point.x - (float)x;
    return glm_lerp(glm_lerp(sample(x, z), sample(x + 1, z), u),
                    glm_lerp(sample(x, z + 1), sample(x + 1, z + 1), u), point.z - (float)z);
}

static float map_distance(vec3s a, vec3s b) {
    return hypotf(a.x - b.x, a.z - b.z);
}

// As the mesher sees it.
static bool is_rock(vec3s point) {
    field ground = {.shapes = shapes, .count = land_shapes(tile_at(point.x, point.z), shapes)};
    for (uint32_t i = 0; i < ground.count; i++) {
        ground.chosen[i] = (uint16_t)i;
    }
    return field_at(&ground, point, point.y - height_under(point), NULL) < 0;
}

// How far it is to rock, straight up (1) or down (-1). 20 if there is none.
static float room_from(vec3s point, float direction) {
    int steps = 0;
    for (; steps < 400 && !is_rock(point); steps++) {
        point.y += 0.05F * direction;
    }
    return 0.05F * (float)steps;
}

static uint32_t digest(uint32_t hash, const void *words, size_t size) {
    for (size_t i = 0; i < size; i += sizeof hash) {
        uint32_t word;
        memcpy(&word, (const char *)words + i, sizeof word);
        hash = ((hash << 5 | hash >> 27) ^ word) * 16777619U;
    }
    return hash;
}

// Saves and peers hold only what differs from the land, so changing it changes every saved world.
TEST(the_land_has_the_same_bits_with_every_compiler_and_machine) {
    static vec3s heights[TILE_SIDE * TILE_SIDE];
    uint32_t hash = 0;
    for (int i = 0; i < SURVEYED_COUNT; i++) {
        if (i % 7 == 0) {
            land_heights(surveyed(i), heights);
            hash = digest(hash, heights, sizeof heights);
        }
        hash = digest(hash, shapes, land_shapes(surveyed(i), shapes) * sizeof *shapes);
        hash = digest(hash, props, land_props(surveyed(i), props) * sizeof *props);
    }
    assert_int_equal(hash, 0x3C9F0D4AU);
}

TEST(heights_lie_on_the_grid_and_run_on_into_the_next_tile_as_far_as_the_world_goes) {
    static vec3s heights[TILE_SIDE * TILE_SIDE];
    for (int step = -WORLD_REACH / TILE_SIDE; step < WORLD_REACH / TILE_SIDE; step += 3) {
        tile at = {step, -step - 1};
        land_heights(at, heights);
        for (int i = 0; i < TILE_SIDE * TILE_SIDE; i++) {
            require(heights[i].x == (float)(i % TILE_SIDE));
            require(heights[i].z * TILE_SIDE + heights[i].x == (float)i);
            require(fabsf(heights[i].y) < HEIGHT_REACH);
        }
        for (int i = 0; i < TILE_SIDE; i++) {
            float west = sample(at.x * TILE_SIDE - 1, at.z * TILE_SIDE + i);
            require(fabsf(west - heights[(ptrdiff_t)i * TILE_SIDE].y) < 4);
        }
        for (int i = 0; i < TILE_SIDE; i++) {
            require(fabsf(sample(at.x * TILE_SIDE + i, at.z * TILE_SIDE - 1) - heights[i].y) < 4);
        }
    }
}

TEST(the_meadow_is_level_and_dry_with_a_lake_and_mountains_in_view) {
    landmarks marks = land_marks();
    require(marks.meadow.y > SEA_LEVEL + 2);
    for (int z = -20; z <= 20; z += 2) {
        for (int x = -20; x <= 20; x += 2) {
            vec3s point = glms_vec3_add(marks.meadow, (vec3s){{(float)x, 0, (float)z}});
            require(x * x + z * z > 400 || fabsf(height_under(point) - marks.meadow.y) < 0.6F);
        }
    }
    require(height_under(marks.lake) < SEA_LEVEL - 2);
    require(map_distance(marks.lake, marks.meadow) < 120);
    float highest = 0;
    for (int z = -280; z < 0; z += 20) {
        for (int x = -160; x < 160; x += 8) {
            highest = fmaxf(highest, sample(x, z));
        }
    }
    require(highest > 70);
}

TEST(the_cave_has_a_gentle_dry_floor_with_headroom_and_a_roof) {
    landmarks marks = land_marks();
    float length = map_distance(marks.cave_mouth, marks.cave_inside);
    float last_floor = 0;
    for (int step = -12; step <= (int)(2 * length); step++) {
        vec3s waist = glms_vec3_mix(marks.cave_mouth, marks.cave_inside, (float)step / 2 / length);
        waist.y += 1;
        float floor_height = waist.y - room_from(waist, -1);
        require(room_from(waist, 1) > 3);
        require(floor_height > SEA_LEVEL + 1);
        require(step == -12 || fabsf(floor_height - last_floor) < 0.2F);
        last_floor = floor_height;
    }
    require(fabsf(last_floor - marks.cave_inside.y) < 0.3F);
    require(room_from(glms_vec3_add(marks.cave_inside, GLMS_YUP), 1) < 7);
}

TEST(the_arch_can_be_walked_under) {
    vec3s waist = glms_vec3_add(land_marks().arch, GLMS_YUP);
    require(fabsf(room_from(waist, -1) - 1) < 0.2F);
    require(room_from(waist, 1) > 4 && room_from(waist, 1) < 12);
}

// Negative within reach of the tile.
static float gap_to(const shape *ball, tile at) {
    float x = fabsf(ball->center.x - ((float)at.x + 0.5F) * TILE_SIDE);
    float z = fabsf(ball->center.z - ((float)at.z + 0.5F) * TILE_SIDE);
    return fmaxf(x, z) - TILE_SIDE / 2.0F - fabsf(ball->radius) - SHAPE_FRINGE - TILE_MARGIN;
}

static void require_listed_in_order(uint32_t count, tile other) {
    static shape theirs[MAX_SHAPES];
    uint32_t their_count = land_shapes(other, theirs);
    uint32_t place = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (gap_to(&shapes[i], other) < -0.001F) {
            while (place < their_count && !glms_vec3_eqv(theirs[place].center, shapes[i].center)) {
                place++;
            }
            require(place < their_count && theirs[place].radius == shapes[i].radius);
        }
    }
}

TEST(shapes_are_sparse_and_every_tile_that_one_reaches_lists_it_in_the_same_order) {
    int digs = 0;
    int builds = 0;
    const int side = 160;
    for (int i = 0; i < side * side; i++) {
        tile at = {i % side - side / 2, i / side - side / 2};
        uint32_t count = land_shapes(at, shapes);
        for (uint32_t s = 0; s < count; s++) {
            require(gap_to(&shapes[s], at) < 0.001F);
            require(fabsf(shapes[s].radius) <= MAX_SHAPE_RADIUS);
        }
        for (int n = 0; n < 9 && count > 0; n++) {
            require_listed_in_order(count, (tile){at.x + n % 3 - 1, at.z + n / 3 - 1});
        }
        bool is_wild = count > 0 && (abs(at.x) > 4 || abs(at.z) > 4);
        digs += is_wild && shapes[0].radius < 0;
        builds += is_wild && shapes[0].radius > 0;
    }
    require(digs > 0 && builds > 0 && digs + builds < side * side / 25);
}

static void require_good_footing(vec3s at, uint32_t shape_count) {
    require(at.y > SEA_LEVEL && fabsf(height_under(at) - at.y) < 0.5F);
    require(map_distance(at, land_marks().meadow) > 20);
    float east = height_under(glms_vec3_add(at, GLMS_XUP)) - at.y;
    float south = height_under(glms_vec3_add(at, GLMS_ZUP)) - at.y;
    require(hypotf(east, south) < 1.7F);
    for (uint32_t s = 0; s < shape_count; s++) {
        require(map_distance(at, shapes[s].center) > fabsf(shapes[s].radius) + FIELD_BLEND);
    }
}

TEST(props_stand_on_dry_gentle_ground_in_their_own_tile_and_clear_of_shapes) {
    for (int i = 0; i < SURVEYED_COUNT; i++) {
        tile at = surveyed(i);
        uint32_t shape_count = land_shapes(at, shapes);
        uint32_t count = land_props(at, props);
        for (uint32_t p = 0; p < count; p++) {
            tile home = tile_at(props[p].position.x, props[p].position.z);
            require(home.x == at.x && home.z == at.z);
            require(props[p].on_surface == 1 && props[p].scale >= 0.25F && props[p].scale <= 4);
            for (uint32_t other = 0; other < p; other++) {
                require(props[other].id != props[p].id);
            }
            if (abs(at.x) < 9 && abs(at.z) < 9) {
                require_good_footing(props[p].position, shape_count);
            }
        }
    }
}

TEST(woods_come_in_clumps_with_pines_above_oaks) {
    uint32_t total = 0;
    int open = 0;
    int dense = 0;
    vec2s pines = {{0, 0}}; // the sum of their heights, and their count
    vec2s oaks = {{0, 0}};
    for (int i = 0; i < SURVEYED_COUNT; i++) {
        uint32_t count = land_props(surveyed(i), props);
        total += count;
        open += count < 3;
        dense += count > 15;
        for (uint32_t p = 0; p < count; p++) {
            vec2s one = {{props[p].position.y, 1}};
            pines = props[p].kind == prop_kind("pine") ? glms_vec2_add(pines, one) : pines;
            oaks = props[p].kind == prop_kind("oak") ? glms_vec2_add(oaks, one) : oaks;
        }
    }
    require(total > 6 * SURVEYED_COUNT && total < 10 * SURVEYED_COUNT);
    require(open > SURVEYED_COUNT / 10 && dense > SURVEYED_COUNT / 10);
    require(pines.x / pines.y > oaks.x / oaks.y + 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_land_has_the_same_bits_with_every_compiler_and_machine),
        cmocka_unit_test(
            heights_lie_on_the_grid_and_run_on_into_the_next_tile_as_far_as_the_world_goes),
        cmocka_unit_test(the_meadow_is_level_and_dry_with_a_lake_and_mountains_in_view),
        cmocka_unit_test(the_cave_has_a_gentle_dry_floor_with_headroom_and_a_roof),
        cmocka_unit_test(the_arch_can_be_walked_under),
        cmocka_unit_test(
            shapes_are_sparse_and_every_tile_that_one_reaches_lists_it_in_the_same_order),
        cmocka_unit_test(props_stand_on_dry_gentle_ground_in_their_own_tile_and_clear_of_shapes),
        cmocka_unit_test(woods_come_in_clumps_with_pines_above_oaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
