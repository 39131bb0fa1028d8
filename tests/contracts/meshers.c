// meshers.h's volumes, heightfields and gathering: NULL and bad arguments, which spoil the edit.
#include "contract.h"

#include <dynmesh/meshers.h>
#include <float.h>
#include <math.h>

static const dynmesh_layout indexed = {.strides = {12}, .index_format = DYNMESH_INDEX_16};
static const dynmesh_bounds everywhere = {{-9, 0, -9}, {9, 0, 9}};
static const dynmesh_status bad = DYNMESH_BAD_ARGUMENT;
static const float zeros[5 * 5 * 5];

// Calls `function` twice, on a new edit of a mesh with this layout.
#define assert_spoils(form, expected, text, function, ...)                                         \
    do {                                                                                           \
        dynmesh_mesh *mesh;                                                                        \
        dynmesh_edit *edit;                                                                        \
        assert_ok(dynmesh_create(&(dynmesh_desc){.layout = (form)}, &mesh, NULL));                 \
        assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));                                          \
        assert_refused(expected, text, function, edit, __VA_ARGS__);                               \
        assert_status(dynmesh_edit_commit(edit, NULL), expected);                                  \
        dynmesh_destroy(mesh);                                                                     \
    } while (0)

static void assert_no_volume(dynmesh_status expected, const char *text, dynmesh_volume_desc desc) {
    assert_spoils(indexed, expected, text, dynmesh_mesh_volume, &desc);
}

static void assert_no_heightfield(dynmesh_status expected, const char *text,
                                  dynmesh_heightfield_desc desc) {
    assert_spoils(indexed, expected, text, dynmesh_mesh_heightfield, &desc);
    assert_spoils(indexed, expected, text, dynmesh_amend_heightfield, &desc, &everywhere);
}

static void assert_neither(dynmesh_status expected, const char *text, dynmesh_cells cells,
                           dynmesh_samples samples) {
    assert_no_volume(expected, text, (dynmesh_volume_desc){.cells = cells, .field = samples});
    assert_no_heightfield(expected, text,
                          (dynmesh_heightfield_desc){.cells = cells, .heights = samples});
}

static const dynmesh_cells two = {.counts = {2, 2, 2}};
static const dynmesh_samples flat = {.data = zeros};

TEST(bad_cells_and_samples_are_refused) {
    assert_neither(bad, "counts[2] is 0", (dynmesh_cells){.counts = {2, 2, 0}}, flat);
    assert_neither(DYNMESH_TOO_LARGE, "counts[0] is 4097", (dynmesh_cells){.counts = {4097, 1, 1}},
                   flat);
    assert_no_volume(DYNMESH_TOO_LARGE, "cells are more than",
                     (dynmesh_volume_desc){.cells.counts = {4096, 4096, 4096}, .field = flat});
    const float sizes[] = {-1, NAN, INFINITY, FLT_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_neither(bad, "cells.size", (dynmesh_cells){.counts = {2, 2, 2}, .size = sizes[i]},
                       flat);
    }
    assert_neither(bad, "reserved", (dynmesh_cells){.counts = {2, 2, 2}, .reserved[1] = 1}, flat);
    assert_neither(bad, HALF_AN_ALLOCATOR,
                   (dynmesh_cells){.counts = {2, 2, 2}, .allocator = half_an_allocator()}, flat);
    assert_neither(bad, ".data is NULL", two, (dynmesh_samples){0});
    assert_neither(bad, "integers of 8 or 16", two,
                   (dynmesh_samples){.data = zeros, .type = DYNMESH_INT32});
    assert_neither(bad, ".size is 500, but a sample for each corner and a margin of 0", two,
                   (dynmesh_samples){.data = zeros, .size = 500});
    assert_neither(bad, ".size is 8", two,
                   (dynmesh_samples){.data = zeros, .strides = {4, 12, 36}, .size = 8});
    assert_neither(bad, "reserved", two, (dynmesh_samples){.data = zeros, .reserved[1] = 1});
    assert_neither(bad, ".type is 99", two,
                   (dynmesh_samples){.data = zeros, .type = (dynmesh_type)99});
    assert_neither(bad, "strides[2] is 0", two,
                   (dynmesh_samples){.data = zeros, .strides = {4, 12}});
    assert_neither(bad, "strides[0]", two,
                   (dynmesh_samples){.data = zeros, .strides = {SIZE_MAX - 3, 12, 36}});
    assert_neither(bad, "no array has", two,
                   (dynmesh_samples){.data = zeros, .margin = UINT32_MAX});
}

TEST(a_layout_needs_indexed_triangles_in_three_dimensions) {
    const dynmesh_layout layouts[] = {
        PLAIN_LAYOUT,
        {.strides = {12}, .index_format = DYNMESH_INDEX_16, .primitive = DYNMESH_LINES},
        {.strides = {12}, .index_format = DYNMESH_INDEX_16, .position.components = 2}};
    const dynmesh_volume_desc desc = {.cells = two, .field = flat};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        assert_spoils(layouts[i], DYNMESH_BAD_LAYOUT, "needs a layout", dynmesh_mesh_volume, &desc);
    }
}

TEST(a_bad_volume_is_refused) {
    dynmesh_volume_desc desc = {.cells = two, .field = flat};
    assert_needs("edit", dynmesh_mesh_volume, NULL, &desc);
    assert_spoils(indexed, bad, "desc is NULL", dynmesh_mesh_volume, NULL);
    assert_no_volume(bad, "reserved",
                     (dynmesh_volume_desc){.cells = two, .field = flat, .reserved[3] = 1});
    assert_no_volume(bad, "threshold",
                     (dynmesh_volume_desc){.cells = two, .field = flat, .threshold = NAN});
    desc.materials = flat;
    assert_no_volume(bad, "materials.type", desc);
    desc.field.data = (const float[27]){[5] = -1};
    desc.materials = (dynmesh_samples){.data = (const uint8_t[27]){[5] = 4}, .type = DYNMESH_UINT8};
    dynmesh_layout layout = {.strides = {16},
                             .index_format = DYNMESH_INDEX_16,
                             .attributes = {{DYNMESH_COLOR, DYNMESH_UNORM8, 4, 0, 12}}};
    assert_spoils(layout, DYNMESH_BAD_LAYOUT, "x 2, y 1, z 0 is 4", dynmesh_mesh_volume, &desc);
    desc.materials.data = NULL;
    desc.cells.size = 100;
    layout.position.type = DYNMESH_INT8;
    assert_spoils(layout, DYNMESH_BAD_POSITION, "position", dynmesh_mesh_volume, &desc);
}

TEST(a_sample_that_is_not_finite_is_refused_with_its_place) {
    for (uint32_t margin = 0; margin < 2; margin++) {
        const int width = 71 + 2 * (int)margin;
        const int side = 3 + 2 * (int)margin;
        for (int i = 0; i < width * side * side; i++) {
            float samples[73 * 5 * 5] = {0};
            samples[i] = (float[]){NAN, INFINITY, -INFINITY}[i % 3];
            const int at[3] = {i % width - (int)margin, i / width % side - (int)margin,
                               i / width / side - (int)margin};
            const uint8_t levels[27] = {[13] = i % 2};
            const dynmesh_cells cells = {.counts = {70, 2, 2}, .levels = levels};
            const dynmesh_samples array = {.data = samples, .margin = margin};
            char place[64];
            (void)snprintf(place, sizeof place, "x %d, y %d, z %d:", at[0], at[1], at[2]);
            assert_no_volume(DYNMESH_BAD_POSITION, place,
                             (dynmesh_volume_desc){.cells = cells, .field = array});
            if (i < width * side && at[0] < 9) {
                (void)snprintf(place, sizeof place, "x %d, z %d:", at[0], at[1]);
                assert_no_heightfield(DYNMESH_BAD_POSITION, place,
                                      (dynmesh_heightfield_desc){.cells = cells, .heights = array});
            }
        }
    }
}

TEST(a_bad_heightfield_or_amendment_is_refused) {
    dynmesh_heightfield_desc desc = {.cells = two, .heights = flat};
    assert_needs("edit", dynmesh_mesh_heightfield, NULL, &desc);
    assert_needs("edit", dynmesh_amend_heightfield, NULL, &desc, &everywhere);
    assert_spoils(indexed, bad, "desc is NULL", dynmesh_mesh_heightfield, NULL);
    assert_spoils(indexed, bad, "desc is NULL", dynmesh_amend_heightfield, NULL, &everywhere);
    assert_spoils(indexed, bad, "region is NULL", dynmesh_amend_heightfield, &desc, NULL);
    const dynmesh_bounds regions[] = {{{NAN}, {0}}, {{0}, {0, 0, INFINITY}}, {{1}, {0}}};
    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        assert_spoils(indexed, bad, "region runs", dynmesh_amend_heightfield, &desc, &regions[i]);
    }
    assert_no_heightfield(
        bad, "reserved",
        (dynmesh_heightfield_desc){.cells = two, .heights = flat, .reserved[0] = 1});
    assert_no_heightfield(
        bad, "height_scale",
        (dynmesh_heightfield_desc){.cells = two, .heights = flat, .height_scale = NAN});
    assert_no_heightfield(bad, "holes.type",
                          (dynmesh_heightfield_desc){.cells = two, .heights = flat, .holes = flat});

    dynmesh_mesh *empty;
    dynmesh_edit *rebuild;
    assert_ok(dynmesh_create(&(dynmesh_desc){.layout = indexed}, &empty, NULL));
    assert_ok(dynmesh_rebuild_begin(empty, &rebuild, NULL));
    assert_bad_argument("partial edit", dynmesh_amend_heightfield, rebuild, &desc, &everywhere);
    dynmesh_edit_abort(rebuild);
    for (int turn = 0; turn < 2; turn++) {
        dynmesh_edit *twice;
        assert_ok(dynmesh_edit_begin(empty, &twice, NULL));
        assert_ok(dynmesh_mesh_heightfield(twice, &desc, NULL));
        assert_bad_argument("commit it", dynmesh_amend_heightfield, twice, &desc, &everywhere);
        dynmesh_edit_abort(twice);
        assert_ok(dynmesh_edit_begin(empty, &twice, NULL));
        assert_ok(dynmesh_mesh_heightfield(twice, &desc, NULL));
        assert_ok(dynmesh_edit_commit(twice, NULL));
    }
    dynmesh_destroy(empty);

    desc.heights.data = (const float[9]){[7] = FLT_MAX};
    desc.height_scale = -2;
    assert_spoils(indexed, DYNMESH_BAD_POSITION, "x 1, z 2 is too large", dynmesh_mesh_heightfield,
                  &desc);
}

TEST(a_bad_gathering_is_refused) {
    void *chunks[27] = {0};
    char array[64];
    const dynmesh_gather_desc good = {.chunks = chunks, .cells = {2, 2, 2}, .sample_size = 1};
    assert_ok(dynmesh_gather_samples(&good, 64, array, NULL));
    assert_needs("desc", dynmesh_gather_samples, NULL, 64, array);
    assert_needs("samples", dynmesh_gather_samples, &good, 64, NULL);
    assert_bad_argument("size is 63", dynmesh_gather_samples, &good, 63, array);
    const struct {
        const char *text;
        dynmesh_gather_desc desc;
    } cases[] = {{"chunks is NULL", {.cells = {2, 2, 2}, .sample_size = 1}},
                 {"reserved", {.chunks = chunks, .reserved[1] = 1}},
                 {"sample_size is 0", {.chunks = chunks}},
                 {"sample_size is 4096", {.chunks = chunks, .sample_size = 4096}},
                 {"cells[1] is 1", {.chunks = chunks, .cells = {2, 1, 2}, .sample_size = 1}},
                 {"cells[2] is 5000", {.chunks = chunks, .cells = {2, 0, 5000}, .sample_size = 1}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_bad_argument(cases[i].text, dynmesh_gather_samples, &cases[i].desc, 64, array);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_cells_and_samples_are_refused),
        cmocka_unit_test(a_layout_needs_indexed_triangles_in_three_dimensions),
        cmocka_unit_test(a_bad_volume_is_refused),
        cmocka_unit_test(a_sample_that_is_not_finite_is_refused_with_its_place),
        cmocka_unit_test(a_bad_heightfield_or_amendment_is_refused),
        cmocka_unit_test(a_bad_gathering_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
