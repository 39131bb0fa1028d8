// Hundreds of small meshes change, grow and shrink. Drawn with one binding for each page, they
// must give the very pixels that they give drawn one by one, and that the meshes describe.
#include "pictures/painter.h"
#include "support/random.h"
#include "support/test.h"

// Each mesh has a square cell of the picture, and is a quad on each of the cell's first pixels.
enum { CELL = 4, ACROSS = PICTURE_SIDE / CELL, MESHES = 16 * ACROSS, FRAMES = 8, SKIPPED = 77 };

static rng dice;
static uint32_t canvas[PICTURE_SIDE * PICTURE_SIDE]; // as the edits so far have painted it
static unsigned char expected[FRAMES][PICTURE_BYTES];

static uint32_t pixel_of(uint32_t number, uint32_t quad) {
    return (number / ACROSS * CELL + quad / CELL) * PICTURE_SIDE + number % ACROSS * CELL +
           quad % CELL;
}

static void color_quad(dynmesh_edit *edit, uint32_t number, uint32_t quad) {
    uint32_t color = 0xFF000000 | random_below(&dice, 0x1000000);
    uint32_t *colors = dynmesh_edit_write_vertices(edit, 1, 4 * quad, 4);
    require(colors);
    colors[0] = colors[1] = colors[2] = colors[3] = canvas[pixel_of(number, quad)] = color;
}

static void add_quad(dynmesh_edit *edit, uint32_t number, uint32_t quad) {
    float *xyz = dynmesh_edit_write_vertices(edit, 0, 4 * quad, 4);
    void *corners = dynmesh_edit_append_indices(edit, 6, NULL);
    require(xyz && corners);
    for (size_t c = 0; c < 4; c++) {
        size_t column = pixel_of(number, quad) % PICTURE_SIDE + c % 2;
        size_t row = pixel_of(number, quad) / PICTURE_SIDE + c / 2;
        xyz[3 * c] = 2 * (float)column / PICTURE_SIDE - 1;
        xyz[3 * c + 1] = 1 - 2 * (float)row / PICTURE_SIDE;
        xyz[3 * c + 2] = 0;
    }
    for (uint32_t c = 0; c < 6; c++) {
        uint32_t index = 4 * quad + c % 3 + c / 3;
        if (dynmesh_edit_layout(edit)->index_format == DYNMESH_INDEX_16) {
            ((uint16_t *)corners)[c] = (uint16_t)index;
        } else {
            ((uint32_t *)corners)[c] = index;
        }
    }
    color_quad(edit, number, quad);
}

// A few meshes are empty, and a few have so many unused vertices that they share nothing.
static void rebuild(dynmesh_edit *edit, uint32_t number) {
    uint32_t quads = random_below(&dice, CELL * CELL + 1);
    uint32_t unused = random_one_in(&dice, 400) ? 1500 : random_below(&dice, 3);
    bool wide = random_one_in(&dice, 4);
    assert_ok(dynmesh_edit_set_index_format(edit, wide ? DYNMESH_INDEX_32 : DYNMESH_INDEX_16));
    assert_ok(dynmesh_edit_resize(edit, 4 * quads + unused, 0));
    for (uint32_t quad = 0; quad < CELL * CELL; quad++) {
        canvas[pixel_of(number, quad)] = 0xFF000000;
        if (quad < quads) {
            add_quad(edit, number, quad);
        }
    }
}

static void advance(dynmesh_mesh **meshes, uint32_t frame) {
    for (uint32_t number = 0; number < MESHES; number++) {
        dynmesh_edit *edit;
        uint32_t choice = frame ? random_below(&dice, 3) : 0;
        assert_ok(
            (choice ? dynmesh_edit_begin : dynmesh_rebuild_begin)(meshes[number], &edit, NULL));
        uint32_t quads = dynmesh_edit_index_count(edit) / 6;
        if (choice == 0) {
            rebuild(edit, number);
        } else if (choice == 1 && quads) {
            color_quad(edit, number, random_below(&dice, quads));
        }
        assert_ok(dynmesh_edit_commit(edit, NULL));
    }
    memcpy(expected[frame], canvas, sizeof canvas);
}

// Every run makes the same edits. Returns the bindings that the last frame took.
static uint32_t check_crowd(bool together) {
    dice = (rng){7};
    for (size_t i = 0; i < COUNT_OF(canvas); i++) {
        canvas[i] = 0xFF000000;
    }
    dynmesh_mesh *meshes[MESHES];
    for (size_t i = 0; i < MESHES; i++) {
        assert_ok(dynmesh_create(&(dynmesh_desc){.layout = film_layout()}, &meshes[i], NULL));
    }
    uint64_t versions[FRAMES];
    film reel = {.meshes = meshes,
                 .mesh_count = MESHES,
                 .frame_count = FRAMES,
                 .advance = advance,
                 .together = together,
                 .pictures = malloc(sizeof expected),
                 .versions = versions};
    if (!PAINTER(&reel)) {
        exit(SKIPPED);
    }
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        if (memcmp(reel.pictures + frame * PICTURE_BYTES, expected[frame], PICTURE_BYTES) != 0) {
            FAIL("frame %u has the wrong pixels", frame);
        }
    }
    free(reel.pictures);
    for (size_t i = 0; i < MESHES; i++) {
        dynmesh_destroy(meshes[i]);
    }
    return reel.bindings;
}

TEST(drawn_one_by_one_every_pixel_is_right) {
    assert_in_range(check_crowd(false), MESHES * 3 / 4, MESHES);
}

TEST(drawn_a_page_at_a_time_the_pixels_are_the_same) {
    assert_in_range(check_crowd(true), 4, 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drawn_one_by_one_every_pixel_is_right),
        cmocka_unit_test(drawn_a_page_at_a_time_the_pixels_are_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
