// Each graphics API draws one deforming mesh. Whatever the budget, each frame must be the
// picture of the version that its mirror reports, as a rasteriser written here draws it.
#include "pictures/painter.h"
#include "support/test.h"

#include <math.h>

enum { FRAMES = 48, SKIPPED = 77 };

static bool (*paint)(film *reel);

// ---- The film: one commit a frame ---------------------------------------------------------------

static uint32_t side_at(uint32_t frame) {
    return frame < 16 ? 10 : frame < 32 ? 24 : 14;
}

static void place_vertex(float *xyz, uint32_t vertex, uint32_t frame) {
    uint32_t side = side_at(frame);
    uint32_t row = vertex / side;
    float u = (float)(vertex % side) / (float)(side - 1);
    float v = (float)row / (float)(side - 1);
    xyz[0] = -0.8F + 1.4F * u + 0.04F * sinf(5 * v + (float)frame);
    xyz[1] = -0.5F + 1.2F * v + 0.15F * sinf(7 * u + 0.7F * (float)frame);
    xyz[2] = 0;
}

static void build_sheet(dynmesh_edit *edit, uint32_t frame) {
    uint32_t side = side_at(frame);
    bool narrow = side != 24;
    assert_ok(dynmesh_edit_set_index_format(edit, narrow ? DYNMESH_INDEX_16 : DYNMESH_INDEX_32));
    assert_ok(dynmesh_edit_resize(edit, side * side, 0));
    uint32_t *colors = dynmesh_edit_write_vertices(edit, 1, 0, side * side);
    require(colors);
    for (uint32_t i = 0; i < side * side; i++) {
        colors[i] = 0xFF800000 | (255 * (i / side) / side) << 8 | 255 * (i % side) / side;
        if (i % side == side - 1 || i / side == side - 1) {
            continue;
        }
        const uint32_t wide[6] = {i, i + 1, i + side, i + 1, i + side + 1, i + side};
        void *corners = dynmesh_edit_append_indices(edit, 6, NULL);
        require(corners);
        for (int c = 0; c < 6; c++) {
            if (narrow) {
                ((uint16_t *)corners)[c] = (uint16_t)wide[c];
            } else {
                ((uint32_t *)corners)[c] = wide[c];
            }
        }
    }
}

// Rebuilds, whole updates, partial edits, and cuts to an odd number of 16-bit indices.
static void advance(dynmesh_mesh **meshes, uint32_t frame) {
    dynmesh_mesh *mesh = meshes[0];
    dynmesh_edit *edit;
    if (frame % 16 == 0) {
        assert_ok(dynmesh_rebuild_begin(mesh, &edit, NULL));
        build_sheet(edit, frame);
    } else {
        assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    }
    uint32_t count = dynmesh_edit_vertex_count(edit);
    uint32_t first = frame % 2 ? count - 2 * side_at(frame) : 0;
    float *xyz = dynmesh_edit_write_vertices(edit, 0, first, count - first);
    require(xyz);
    for (uint32_t i = first; i < count; i++) {
        place_vertex(xyz + (size_t)3 * (i - first), i, frame);
    }
    if (frame % 8 == 5) {
        assert_ok(dynmesh_edit_resize(edit, count, dynmesh_edit_index_count(edit) - 33));
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

static dynmesh_mesh *make_empty_sheet(void) {
    dynmesh_desc desc = {.layout = film_layout()};
    dynmesh_mesh *mesh;
    assert_ok(dynmesh_create(&desc, &mesh, NULL));
    return mesh;
}

// ---- The reference ------------------------------------------------------------------------------

static void rasterise_triangle(const dynmesh_snapshot *sheet, uint32_t first,
                               unsigned char *picture) {
    double x[3];
    double y[3];
    const unsigned char *color[3];
    for (uint32_t c = 0; c < 3; c++) {
        size_t vertex = sheet->layout.index_format == DYNMESH_INDEX_16
                            ? ((const uint16_t *)sheet->indices)[first + c]
                            : ((const uint32_t *)sheet->indices)[first + c];
        const float *xyz = (const float *)sheet->vertices[0] + 3 * vertex;
        x[c] = (1.0 + xyz[0]) * PICTURE_SIDE / 2 - 0.5;
        y[c] = (1.0 - xyz[1]) * PICTURE_SIDE / 2 - 0.5;
        color[c] = (const unsigned char *)sheet->vertices[1] + 4 * vertex;
    }
    double area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]);
    for (int row = (int)fmin(y[0], fmin(y[1], y[2])); row <= fmax(y[0], fmax(y[1], y[2])); row++) {
        for (int at = (int)fmin(x[0], fmin(x[1], x[2])); at <= fmax(x[0], fmax(x[1], x[2])); at++) {
            double b = ((at - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (row - y[0])) / area;
            double c = ((x[1] - x[0]) * (row - y[0]) - (at - x[0]) * (y[1] - y[0])) / area;
            for (size_t i = 0; i < 3 && b >= 0 && c >= 0 && b + c <= 1; i++) {
                picture[((size_t)row * PICTURE_SIDE + (size_t)at) * 4 + i] = (unsigned char)lround(
                    (1 - b - c) * color[0][i] + b * color[1][i] + c * color[2][i]);
            }
        }
    }
}

// One picture per version, from the empty version 0.
static unsigned char *draw_references(void) {
    unsigned char *pictures = calloc(FRAMES + 1, PICTURE_BYTES);
    require(pictures);
    dynmesh_mesh *mesh = make_empty_sheet();
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        advance(&mesh, frame);
        const dynmesh_snapshot *sheet = dynmesh_acquire(mesh);
        for (uint32_t first = 0; first < sheet->index_count; first += 3) {
            rasterise_triangle(sheet, first, pictures + sheet->version * PICTURE_BYTES);
        }
        dynmesh_release(sheet);
    }
    dynmesh_destroy(mesh);
    return pictures;
}

// Rasterisers snap vertices to a grid, so a few pixels on the outline may go either way.
static bool pictures_match(const unsigned char *a, const unsigned char *b) {
    uint32_t different = 0;
    for (size_t i = 0; i < PICTURE_BYTES; i += 4) {
        different +=
            abs(a[i] - b[i]) > 2 || abs(a[i + 1] - b[i + 1]) > 2 || abs(a[i + 2] - b[i + 2]) > 2;
    }
    return different <= 8;
}

// ---- Tests --------------------------------------------------------------------------------------

// Returns how many frames showed the newest version.
static uint32_t check_film(size_t budget, bool together) {
    uint64_t versions[FRAMES];
    dynmesh_mesh *mesh = make_empty_sheet();
    film reel = {.meshes = &mesh,
                 .mesh_count = 1,
                 .frame_count = FRAMES,
                 .budget = budget,
                 .advance = advance,
                 .together = together,
                 .pictures = malloc(FRAMES * PICTURE_BYTES),
                 .versions = versions};
    unsigned char *references = draw_references();
    if (!paint(&reel)) {
        exit(SKIPPED);
    }
    uint32_t newest = 0;
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        uint64_t version = versions[frame] == DYNMESH_NO_VERSION ? 0 : versions[frame];
        const unsigned char *picture = reel.pictures + frame * PICTURE_BYTES;
        require(version <= frame + 1);
        if (!pictures_match(picture, references + version * PICTURE_BYTES)) {
            FAIL("frame %u is not the picture of version %u", frame, (unsigned)version);
        }
        require(version == 0 ||
                !pictures_match(picture, references + (version - 1) * PICTURE_BYTES));
        newest += version == frame + 1;
    }
    require(versions[FRAMES - 1] > 32 && versions[FRAMES - 1] <= FRAMES);
    free(references);
    free(reel.pictures);
    dynmesh_destroy(mesh);
    return newest;
}

TEST(with_no_budget_every_frame_is_the_newest_version) {
    assert_int_equal(check_film(0, false), FRAMES);
    assert_int_equal(check_film(0, true), FRAMES);
}

TEST(under_a_budget_every_frame_is_one_whole_version) {
    assert_in_range(check_film(3000, false), 1, FRAMES - 10);
    assert_in_range(check_film(3000, true), 1, FRAMES - 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_budget_every_frame_is_the_newest_version),
        cmocka_unit_test(under_a_budget_every_frame_is_one_whole_version),
    };
    paint = PAINTER;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
