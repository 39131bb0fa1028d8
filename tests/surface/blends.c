// Blending: against sums in doubles, and the promises that keep a seam closed.
#include "formats.h"
#include "stored.h"
#include "support/random.h"

enum { NORMAL, TANGENT, UV, LABEL, JOINTS, WEIGHTS, MORE_JOINTS, MORE_WEIGHTS, ATTRIBUTES };
enum { SOURCES = DYNMESH_MAX_BLEND, TARGET = SOURCES, STRIDE = 16 * (ATTRIBUTES + 2) };
enum { UNDESCRIBED = STRIDE - 16, JOINT_COUNT = 24 };

static const dynmesh_type fractions[] = {DYNMESH_FLOAT32, DYNMESH_FLOAT16, DYNMESH_SNORM8,
                                         DYNMESH_UNORM8,  DYNMESH_SNORM16, DYNMESH_UNORM16,
                                         DYNMESH_SNORM10, DYNMESH_UNORM10};

// An open edit of vertices that have every kind of attribute, most of them of one type.
typedef struct bench {
    dynmesh_mesh *mesh;
    dynmesh_edit *edit;
    const dynmesh_attribute *attributes;
    double step; // at least the gap between the type's values, from -1 to 1
} bench;

static bench begin_bench(dynmesh_type type, dynmesh_position position) {
    dynmesh_layout layout = {
        .strides = {STRIDE},
        .position = position,
        .attributes = {{DYNMESH_NORMAL, type, 3, 0, 16},
                       {DYNMESH_TANGENT, type, 4, 0, 32},
                       {DYNMESH_TEXCOORD, type, 2, 0, 48},
                       {DYNMESH_CUSTOM, DYNMESH_UINT32, 1, 0, 64},
                       {DYNMESH_JOINTS, DYNMESH_UINT8, 4, 0, 80},
                       {DYNMESH_WEIGHTS, type, 3, 0, 96},
                       {DYNMESH_JOINTS, DYNMESH_FLOAT32, 3, 0, 112},
                       {DYNMESH_WEIGHTS, type, 3, 0, 128}},
    };
    static const uint8_t zeros[TARGET + 1][STRIDE];
    bench b = {.mesh = mesh_of(layout, zeros, TARGET + 1)};
    b.edit = edit_of(b.mesh);
    b.attributes = dynmesh_edit_layout(b.edit)->attributes;
    b.step = type == DYNMESH_FLOAT16 ? 0x1p-11 : fmax(ldexp(2.02, -(int)width_of(type, 0)), 2e-7);
    return b;
}

static void end_bench(const bench *b) {
    assert_ok(dynmesh_edit_commit(b->edit, NULL));
    dynmesh_destroy(b->mesh);
}

static void put(const bench *b, uint32_t attribute, uint32_t vertex, float x, float y, float z) {
    assert_ok(dynmesh_edit_write_attribute(b->edit, attribute, vertex, 1, (float[]){x, y, z, 1}));
}

static const uint8_t *bytes_of(const bench *b, uint32_t vertex) {
    return dynmesh_edit_read_vertices(b->edit, 0, vertex, 1);
}

static double get(const bench *b, uint32_t attribute, uint32_t vertex, uint32_t c) {
    if (attribute != DYNMESH_POSITION) {
        return value_in(&b->attributes[attribute], bytes_of(b, vertex), c);
    }
    float xyz[3];
    dynmesh_decode_positions(dynmesh_edit_layout(b->edit), bytes_of(b, vertex), 0, 1, xyz);
    return xyz[c];
}

static void fill(const bench *b, rng *r) {
    for (uint32_t v = 0; v < SOURCES; v++) {
        uint8_t *bytes = dynmesh_edit_write_vertices(b->edit, 0, v, 1);
        set_bits(bytes + UNDESCRIBED, 0, 32, (uint32_t)random_bits(r));
        set_bits(bytes + 64, 0, 32, (uint32_t)random_bits(r));
        const uint32_t vectors[] = {DYNMESH_POSITION, NORMAL, TANGENT, UV};
        for (size_t i = 0; i < COUNT_OF(vectors); i++) {
            float value[4] = {0, 0, random_between(r, 0.3F, 1), random_one_in(r, 2) ? 1.0F : -1.0F};
            value[0] = random_between(r, -1, 1);
            value[1] = random_between(r, -1, 1);
            assert_ok(dynmesh_edit_write_attribute(b->edit, vectors[i], v, 1, value));
        }
        for (uint32_t set = JOINTS; set < ATTRIBUTES; set += 2) {
            float first = (float)random_below(r, JOINT_COUNT - 5);
            float weight = random_between(r, 0, 0.4F);
            put(b, set, v, first + 5, first, first + 2);
            put(b, set + 1, v, weight, 0.1F, 0.4F - weight);
        }
    }
}

typedef struct mix {
    uint32_t count;
    uint32_t vertices[SOURCES];
    float weights[SOURCES];
} mix;

// With `ties`, many weights are equal. Otherwise the last is the heaviest.
static mix random_mix(rng *r, bool ties) {
    mix m = {.count = 2 + random_below(r, random_one_in(r, 4) ? SOURCES - 1 : 2)};
    float sum = 0;
    for (uint32_t i = 0; i < m.count; i++) {
        m.vertices[i] = i;
        m.weights[i] = ties ? (float)(1 + random_below(r, 2)) : random_between(r, 0, 1);
        m.weights[i] += (float)(!ties && i + 1 == m.count);
        sum += m.weights[i];
    }
    for (uint32_t i = 0; i < m.count; i++) {
        m.weights[i] /= sum;
    }
    return m;
}

static void blend(const bench *b, const mix *m, uint32_t target) {
    assert_ok(dynmesh_edit_interpolate_vertex(b->edit, target, m->vertices, m->weights, m->count));
}

static double sum_of(const bench *b, const mix *m, uint32_t attribute, uint32_t c) {
    double sum = 0;
    for (uint32_t i = 0; i < m->count; i++) {
        sum += m->weights[i] * get(b, attribute, m->vertices[i], c);
    }
    return sum;
}

static void check_direction(const bench *b, const mix *m, uint32_t attribute) {
    double sum[3];
    for (uint32_t c = 0; c < 3; c++) {
        sum[c] = sum_of(b, m, attribute, c);
    }
    double length = sqrt(sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]);
    for (uint32_t c = 0; c < 3; c++) {
        assert_near(get(b, attribute, TARGET, c), sum[c] / length, b->step / 2);
    }
}

static void add_influences(const bench *b, uint32_t vertex, double weight, double *of_joint) {
    for (uint32_t slot = 0; slot < 6; slot++) {
        uint32_t set = JOINTS + slot / 3 * 2;
        of_joint[(int)get(b, set, vertex, slot % 3)] += weight * get(b, set + 1, vertex, slot % 3);
    }
}

static void check_skin(const bench *b, const mix *m) {
    double wanted[JOINT_COUNT] = {0};
    double got[JOINT_COUNT] = {0};
    for (uint32_t i = 0; i < m->count; i++) {
        add_influences(b, m->vertices[i], m->weights[i], wanted);
    }
    add_influences(b, TARGET, 1, got);
    int ranks[JOINT_COUNT] = {0};
    double kept = 0;
    double total = 0;
    for (int j = 0; j < JOINT_COUNT; j++) {
        for (int other = 0; other < JOINT_COUNT; other++) {
            ranks[j] += wanted[other] > wanted[j] + 1e-9 ||
                        (fabs(wanted[other] - wanted[j]) <= 1e-9 && other < j);
        }
        kept += ranks[j] < 6 ? wanted[j] : 0;
        total += got[j];
    }
    assert_near(total, 1, 1e-12);
    for (int j = 0; j < JOINT_COUNT; j++) {
        assert_near(got[j], ranks[j] < 6 ? wanted[j] / kept : 0, b->step);
    }
}

static void for_each_layout(void (*check)(const bench *, rng *)) {
    rng r = {3};
    for (size_t t = 0; t < COUNT_OF(fractions); t++) {
        for (size_t f = 0; f < COUNT_OF(position_formats); f++) {
            bench b = begin_bench(fractions[t], position_formats[f]);
            for (int round = 0; round < 8; round++) {
                fill(&b, &r);
                check(&b, &r);
            }
            end_bench(&b);
        }
    }
}

static void check_values(const bench *b, rng *r) {
    mix m = random_mix(r, false);
    uint32_t heaviest = m.count - 1;
    blend(b, &m, TARGET);
    check_direction(b, &m, NORMAL);
    check_direction(b, &m, TANGENT);
    check_skin(b, &m);
    assert_near(get(b, TANGENT, TARGET, 3), get(b, TANGENT, heaviest, 3), 0);
    assert_near(get(b, LABEL, TARGET, 0), get(b, LABEL, heaviest, 0), 0);
    assert_memory_equal(bytes_of(b, TARGET) + UNDESCRIBED, bytes_of(b, heaviest) + UNDESCRIBED, 16);
    for (uint32_t c = 0; c < 2; c++) {
        assert_near(get(b, UV, TARGET, c), sum_of(b, &m, UV, c), b->step / 2 + 2e-7);
    }
    // The position is as near as one that is written directly.
    double sum[3];
    for (uint32_t c = 0; c < 3; c++) {
        sum[c] = sum_of(b, &m, DYNMESH_POSITION, c);
    }
    put(b, DYNMESH_POSITION, 0, (float)sum[0], (float)sum[1], (float)sum[2]);
    for (uint32_t c = 0; c < 3; c++) {
        assert_near(get(b, DYNMESH_POSITION, TARGET, c), sum[c],
                    fabs(get(b, DYNMESH_POSITION, 0, c) - sum[c]) + 2e-6);
    }
}

TEST(each_semantic_blends_as_sums_in_doubles_say) {
    for_each_layout(check_values);
}

static void check_order(const bench *b, rng *r) {
    mix m = random_mix(r, true);
    blend(b, &m, TARGET);
    mix reversed = {.count = m.count};
    for (uint32_t i = 0; i < m.count; i++) {
        reversed.vertices[i] = m.vertices[m.count - 1 - i];
        reversed.weights[i] = m.weights[m.count - 1 - i];
    }
    uint32_t source = random_below(r, m.count);
    blend(b, &reversed, source);
    assert_memory_equal(bytes_of(b, source), bytes_of(b, TARGET), STRIDE);
}

TEST(the_order_of_the_sources_changes_no_byte_and_the_target_may_be_one) {
    for_each_layout(check_order);
}

static void copy_vertex(const bench *b, uint32_t from, uint32_t to) {
    uint8_t *bytes = dynmesh_edit_write_vertices(b->edit, 0, to, 1);
    memcpy(bytes, bytes_of(b, from), STRIDE);
}

static void check_seam(const bench *b, rng *r) {
    copy_vertex(b, 0, 3);
    copy_vertex(b, 1, 2);
    for (uint32_t v = 0; v < 4; v++) {
        put(b, UV, v, random_between(r, 0, 1), 0, 0);
    }
    float t = random_one_in(r, 2) ? 0.5F : random_between(r, 0, 1);
    blend(b, &(mix){2, {0, 1}, {t, 1 - t}}, 4);
    blend(b, &(mix){2, {2, 3}, {1 - t, t}}, 5);
    assert_memory_equal(bytes_of(b, 4), bytes_of(b, 5), 48);
    assert_memory_equal(bytes_of(b, 4) + 64, bytes_of(b, 5) + 64, UNDESCRIBED - 64);
}

TEST(the_two_sides_of_a_seam_differ_only_in_their_uvs) {
    for_each_layout(check_seam);
}

static void check_identity(const bench *b, rng *r) {
    blend(b, &(mix){3, {0, 1, 2}, {0, 1, 0}}, TARGET);
    assert_memory_equal(bytes_of(b, TARGET), bytes_of(b, 1), STRIDE);
    mix m = random_mix(r, random_one_in(r, 2));
    for (uint32_t v = 1; v < m.count; v++) {
        copy_vertex(b, 0, v);
    }
    blend(b, &m, TARGET);
    assert_memory_equal(bytes_of(b, TARGET), bytes_of(b, 0), STRIDE);
}

TEST(equal_sources_or_all_the_weight_on_one_give_its_bytes) {
    for_each_layout(check_identity);
}

static const mix halfway = {2, {0, 1}, {0.5F, 0.5F}};

TEST(opposed_normals_give_one_of_them_and_zero_normals_stay_zero) {
    for (size_t t = 0; t < COUNT_OF(fractions); t++) {
        bench b = begin_bench(fractions[t], position_formats[0]);
        put(&b, NORMAL, 0, 0.48F, 0.6F, -0.64F);
        put(&b, NORMAL, 1, -0.48F, -0.6F, 0.64F);
        blend(&b, &halfway, TARGET);
        assert_near(fabs(get(&b, NORMAL, TARGET, 1)), 0.6, b.step);
        assert_near(fabs(get(&b, NORMAL, TARGET, 2)), 0.64, b.step);
        put(&b, NORMAL, 0, 0, 0, 0);
        blend(&b, &(mix){2, {0, 1}, {0.99F, 0.01F}}, TARGET);
        assert_near(get(&b, NORMAL, TARGET, 1), -0.6, b.step);
        // A UNORM type stores this on the other side of zero.
        put(&b, NORMAL, 1, fractions[t] == DYNMESH_FLOAT32 ? 0 : -1e-9F, 0, 0);
        blend(&b, &halfway, TARGET);
        for (uint32_t c = 0; c < 3; c++) {
            assert_near(get(&b, NORMAL, TARGET, c), 0, b.step / 2);
        }
        end_bench(&b);
    }
}

TEST(a_value_that_is_not_finite_does_not_spread_from_a_lighter_vertex) {
    bench b = begin_bench(DYNMESH_FLOAT32, position_formats[0]);
    put(&b, NORMAL, 0, 0, 0, 1);
    put(&b, UV, 0, 0.25F, 0, 0);
    put(&b, JOINTS, 0, 7, 0, 0);
    put(&b, WEIGHTS, 0, 1, 0, 0);
    put(&b, UV, 1, 0, 1, 0);
    uint8_t *bytes = dynmesh_edit_write_vertices(b.edit, 0, 1, 1);
    for (uint32_t a = 0; a < ATTRIBUTES; a++) {
        set_bits(bytes + b.attributes[a].offset, 0, 32, 0x7FC00000U);
    }
    blend(&b, &(mix){2, {0, 1}, {0.75F, 0.25F}}, TARGET);
    require(get(&b, NORMAL, TARGET, 0) == 0 && get(&b, NORMAL, TARGET, 2) == 1);
    require(get(&b, UV, TARGET, 0) == 0.25 && get(&b, UV, TARGET, 1) == 0.25);
    require(get(&b, JOINTS, TARGET, 0) == 7 && get(&b, WEIGHTS, TARGET, 0) == 1);
    end_bench(&b);
}

TEST(a_joint_goes_only_where_its_number_fits) {
    bench b = begin_bench(DYNMESH_UNORM8, position_formats[0]);
    put(&b, MORE_JOINTS, 0, 300, 0, 0);
    put(&b, MORE_WEIGHTS, 0, 1, 0, 0);
    put(&b, JOINTS, 1, 9, 0, 0);
    put(&b, WEIGHTS, 1, 1, 0, 0);
    blend(&b, &(mix){2, {0, 1}, {0.8F, 0.2F}}, TARGET);
    require(get(&b, JOINTS, TARGET, 0) == 9 && get(&b, MORE_JOINTS, TARGET, 0) == 300);
    assert_near(get(&b, MORE_WEIGHTS, TARGET, 0), 0.8, 1e-9);
    end_bench(&b);
}

TEST(weights_in_plain_bytes_or_in_one_word_sum_to_the_highest_number) {
    const dynmesh_type types[] = {DYNMESH_UINT8, DYNMESH_UNORM10};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        const dynmesh_attribute weights = {DYNMESH_WEIGHTS, types[t], 4, 0, 8};
        const dynmesh_layout layout = {
            .strides = {12},
            .position.type = DYNMESH_INT8,
            .attributes = {{DYNMESH_JOINTS, DYNMESH_UINT8, 4, 0, 4}, weights}};
        const uint32_t words[3][3] = {{0, 0x04030201, 0x20304F60}, {0, 0x08070605, 0x0B213F94}};
        dynmesh_mesh *mesh = mesh_of(layout, words, 3);
        dynmesh_edit *edit = edit_of(mesh);
        assert_ok(dynmesh_edit_interpolate_vertex(edit, 2, halfway.vertices, halfway.weights, 2));
        uint32_t sum = 0;
        for (uint32_t c = 0; c < 4; c++) {
            sum += stored_in(&weights, dynmesh_edit_read_vertices(edit, 0, 2, 1), c);
        }
        assert_int_equal(sum, t ? 1023 : 255);
        dynmesh_edit_abort(edit);
        dynmesh_destroy(mesh);
    }
}

TEST(a_snapshot_blends_one_attribute_as_an_edit_blends_the_vertex) {
    rng r = {4};
    bench b = begin_bench(DYNMESH_FLOAT32, position_formats[1]);
    fill(&b, &r);
    mix m = random_mix(&r, true);
    blend(&b, &m, TARGET);
    assert_ok(dynmesh_edit_commit(b.edit, NULL));
    const dynmesh_snapshot *now = dynmesh_acquire(b.mesh);
    for (uint32_t i = 0; i <= ATTRIBUTES; i++) {
        uint32_t attribute = i < ATTRIBUTES ? i : DYNMESH_POSITION;
        float blended[4];
        float stored[4];
        assert_ok(dynmesh_interpolate_attribute(now, attribute, m.vertices, m.weights, m.count,
                                                blended, NULL));
        assert_ok(dynmesh_read_attribute(now, attribute, TARGET, 1, stored, NULL));
        assert_memory_equal(blended, stored, sizeof stored);
    }
    dynmesh_release(now);
    dynmesh_destroy(b.mesh);
}

TEST(every_stream_is_blended_and_negative_weights_reach_as_far_as_the_type) {
    const uint16_t uvs[3][2] = {{100, 0}, {200, 0}};
    const uint8_t positions[3][4] = {{10, 0, 0, 1}, {110, 0, 0, 2}};
    const dynmesh_desc desc = {
        .layout = {.strides = {4, 4},
                   .position = {.type = DYNMESH_UINT8, .stream = 1},
                   .attributes = {{DYNMESH_TEXCOORD, DYNMESH_UINT16, 2, 0, 0}}},
        .vertices = {uvs, positions},
        .vertex_count = 3};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    dynmesh_edit *edit = edit_of(mesh);
    assert_ok(dynmesh_edit_interpolate_vertex(edit, 2, halfway.vertices, (float[]){-1, 2}, 2));
    assert_memory_equal(dynmesh_edit_read_vertices(edit, 0, 2, 1), ((uint16_t[]){300, 0}), 4);
    assert_memory_equal(dynmesh_edit_read_vertices(edit, 1, 2, 1), ((uint8_t[]){210, 0, 0, 2}), 4);
    assert_status(dynmesh_edit_interpolate_vertex(edit, 2, halfway.vertices, (float[]){2, -1}, 2),
                  DYNMESH_BAD_POSITION);
    assert_status(dynmesh_edit_commit(edit, NULL), DYNMESH_BAD_POSITION);
    dynmesh_destroy(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_semantic_blends_as_sums_in_doubles_say),
        cmocka_unit_test(the_order_of_the_sources_changes_no_byte_and_the_target_may_be_one),
        cmocka_unit_test(the_two_sides_of_a_seam_differ_only_in_their_uvs),
        cmocka_unit_test(equal_sources_or_all_the_weight_on_one_give_its_bytes),
        cmocka_unit_test(opposed_normals_give_one_of_them_and_zero_normals_stay_zero),
        cmocka_unit_test(a_value_that_is_not_finite_does_not_spread_from_a_lighter_vertex),
        cmocka_unit_test(a_joint_goes_only_where_its_number_fits),
        cmocka_unit_test(weights_in_plain_bytes_or_in_one_word_sum_to_the_highest_number),
        cmocka_unit_test(a_snapshot_blends_one_attribute_as_an_edit_blends_the_vertex),
        cmocka_unit_test(every_stream_is_blended_and_negative_weights_reach_as_far_as_the_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
