// The sandbox's pictures, drawn on a headless display and read back.
#include "support/test.h"

#include "land.h"
#include "view.h"

enum { SIDE = 256, RADIUS = 6, TEXELS = THUMBNAIL_SIDE * THUMBNAIL_SIDE };

typedef struct image {
    uint8_t at[SIDE][SIDE][4];
    float depth[SIDE][SIDE];
} image;

static struct {
    display *screen;
    renderer graphics;
    catalog models;
    view *drawing;
    document *source;
    terrain *ground;
    props *things;
    GLuint framebuffer;
    vec3s meadow;
} rig;

static image first, second, third;

static void attach(GLenum attachment, GLenum format) {
    GLuint buffer = 0;
    glGenRenderbuffers(1, &buffer);
    glBindRenderbuffer(GL_RENDERBUFFER, buffer);
    glRenderbufferStorage(GL_RENDERBUFFER, format, SIDE, SIDE);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
}

static int set_up(void **state) {
    (void)state;
    rig.screen = display_open_headless();
    require(rig.screen != NULL && renderer_create(&rig.graphics, rig.screen));
    glGenFramebuffers(1, &rig.framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, rig.framebuffer);
    attach(GL_COLOR_ATTACHMENT0, GL_RGBA8);
    attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
    require(catalog_create(&rig.models, NULL));
    rig.drawing = view_create(&rig.graphics, &rig.models);
    rig.source = document_create();
    rig.ground = terrain_create(
        &(terrain_desc){.source = rig.source, .gpu = rig.graphics.gpu, .radius = RADIUS});
    require(rig.drawing != NULL && rig.ground != NULL);
    rig.things = props_create(rig.source, rig.ground, &rig.models);
    rig.meadow = land_marks().meadow;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    props_destroy(rig.things);
    terrain_destroy(rig.ground);
    document_destroy(rig.source);
    view_destroy(rig.drawing);
    renderer_destroy(&rig.graphics);
    catalog_destroy(&rig.models);
    rig.screen->close(rig.screen);
    return 0;
}

static void settle(vec3s eye) {
    int updates = 0;
    do {
        require(updates++ < 10000 && terrain_update(rig.ground, eye));
        props_update(rig.things);
        assert_ok(dynmesh_gpu_flush(rig.graphics.gpu, 0, NULL));
    } while (dynmesh_world_get_counters(terrain_world(rig.ground)).pending > 0);
}

static view_frame frame_from(vec3s eye, float yaw, float pitch) {
    return (view_frame){.lens = view_camera(eye, yaw, pitch, 1),
                        .width = SIDE,
                        .height = SIDE,
                        .range = (RADIUS - 1) * TILE_SIDE,
                        .ground = rig.ground,
                        .things = rig.things};
}

static view_frame meadow_frame(void) {
    settle(rig.meadow);
    return frame_from(glms_vec3_add(rig.meadow, (vec3s){{0, 4, 14}}), 0, 0);
}

static void take(void (*draw)(view *, const view_frame *), const view_frame *frame, image *result) {
    glClearColor(1, 0, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    draw(rig.drawing, frame);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, result->at);
    glReadPixels(0, 0, SIDE, SIDE, GL_DEPTH_COMPONENT, GL_FLOAT, result->depth);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static int color_step(const uint8_t *a, const uint8_t *b) {
    return abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2]);
}

static int count_changed(const image *a, const image *b, int tolerance) {
    int count = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        count += color_step(a->at[i / SIDE][i % SIDE], b->at[i / SIDE][i % SIDE]) > tolerance;
    }
    return count;
}

static int count_moved(const image *a, const image *b) {
    int count = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        count += a->depth[i / SIDE][i % SIDE] != b->depth[i / SIDE][i % SIDE];
    }
    return count;
}

// ---- Thumbnails --------------------------------------------------------------------------------

static void check_thumbnail(uint8_t (*texels)[4]) {
    int solid = 0;
    int partial = 0;
    for (int i = 0; i < TEXELS; i++) {
        const uint8_t *texel = texels[i];
        int x = i % THUMBNAIL_SIDE;
        int y = i / THUMBNAIL_SIDE;
        if (x == 0 || y == 0 || x == THUMBNAIL_SIDE - 1 || y == THUMBNAIL_SIDE - 1) {
            assert_int_equal(texel[3], 0);
        }
        require(texel[0] <= texel[3] && texel[1] <= texel[3] && texel[2] <= texel[3]);
        solid += texel[3] == 255 && texel[1] > 20;
        partial += texel[3] > 0 && texel[3] < 255;
    }
    assert_in_range(solid, TEXELS / 20, TEXELS);
    assert_in_range(partial, THUMBNAIL_SIDE, TEXELS);
}

TEST(each_thumbnail_shows_all_of_its_own_model_with_smooth_edges) {
    static uint8_t texels[MAX_MODELS][TEXELS][4];
    require(rig.models.count >= 5);
    for (uint32_t i = 0; i < rig.models.count; i++) {
        glBindTexture(GL_TEXTURE_2D, view_thumbnail(rig.drawing, i));
        glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels[i]);
        check_thumbnail(texels[i]);
        for (uint32_t other = 0; other < i; other++) {
            require(memcmp(texels[i], texels[other], sizeof texels[i]) != 0);
        }
    }
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

static void check_target(int width, int height) {
    GLint values[4];
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &values[0]);
    glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING, &values[1]);
    require((GLuint)values[0] == rig.framebuffer && (GLuint)values[1] == rig.framebuffer);
    glGetIntegerv(GL_VIEWPORT, values);
    require(values[2] == width && values[3] == height);
}

TEST(passes_off_screen_put_back_the_framebuffer_and_viewport) {
    glViewport(0, 0, 31, 17);
    view_destroy(view_create(&rig.graphics, &rig.models));
    check_target(31, 17);
    view_frame frame = meadow_frame();
    take(view_draw, &frame, &first);
    check_target(SIDE, SIDE);
}

// ---- Props and marks ---------------------------------------------------------------------------

// Depth tells which pixels each covers, since the placed one also colours those in its shadow.
TEST(a_preview_covers_the_same_pixels_as_the_placed_prop) {
    view_frame frame = meadow_frame();
    take(view_draw, &frame, &first);
    for (uint32_t i = 0; i < rig.models.count; i++) {
        prop record = {rig.meadow, 0.7F, 1.3F, rig.models.models[i].kind, 77, 1};
        standing_prop preview;
        require(props_stand(rig.things, &record, &preview));
        frame.preview = &preview;
        take(view_draw, &frame, &second);
        frame.preview = NULL;

        command order = {.kind = COMMAND_PLACE, .position = rig.meadow, .subject = record};
        assert_null(document_run(rig.source, &order));
        settle(rig.meadow);
        take(view_draw, &frame, &third);
        int covered = count_moved(&first, &second);
        assert_in_range(covered, 50, SIDE * SIDE);
        assert_int_equal(count_moved(&second, &third), 0);
        assert_in_range(count_changed(&first, &second, 0), covered * 99 / 100, covered);
        assert_in_range(count_changed(&second, &third, 10), covered / 2, SIDE * SIDE);

        order.kind = COMMAND_REMOVE;
        assert_null(document_run(rig.source, &order));
        settle(rig.meadow);
    }
}

TEST(the_ring_the_ball_and_a_player_each_show_and_leave_no_trace) {
    view_frame plain = meadow_frame();
    plain.cursor = rig.meadow;
    plain.cursor_color = (vec3s){{1, 0, 0}};
    view_frame marked[3] = {plain, plain, plain};
    marked[0].cursor_radius = marked[1].cursor_radius = 3;
    marked[1].cursor_is_ball = true;
    marked[2].players = &(net_player){.feet = rig.meadow};
    marked[2].player_count = 1;
    take(view_draw, &plain, &first);
    for (size_t i = 0; i < COUNT_OF(marked); i++) {
        take(view_draw, &marked[i], &second);
        assert_in_range(count_changed(&first, &second, 40), 100, SIDE * SIDE / 8);
        take(view_draw, &plain, &second);
        assert_int_equal(count_changed(&first, &second, 0), 0);
    }
}

// ---- Terrain -----------------------------------------------------------------------------------

TEST(terrain_beyond_the_range_has_the_colour_of_the_sky) {
    settle(rig.meadow);
    view_frame frame = frame_from(glms_vec3_add(rig.meadow, (vec3s){{0, 40, 0}}), 1, 0);
    frame.range = 20;
    take(view_draw, &frame, &first);
    settle((vec3s){{-3000, 0, 0}});
    take(view_draw, &frame, &second);
    assert_in_range(count_moved(&first, &second), SIDE * SIDE / 4, SIDE * SIDE);
    assert_int_equal(count_changed(&first, &second, 6), 0);
}

typedef enum border_kind { ALIKE, BETWEEN_LEVELS, BESIDE_VOLUME, BORDER_KINDS } border_kind;

typedef struct tally {
    int borders;
    double across; // the sum of the colour steps over the border
    double beside; // the same for a line near it, on average
} tally;

static bool has_shapes(tile at) {
    static shape shapes[MAX_SHAPES];
    return land_shapes(at, shapes) > 0;
}

static double column_step(const image *picture, int x) {
    double sum = 0;
    for (int y = 0; y < SIDE; y++) {
        sum += color_step(picture->at[y][x - 1], picture->at[y][x]);
    }
    return sum;
}

// Seen from straight above, the border runs between the picture's two middle columns.
static void measure_border(tile a, tile b, tally tallies[BORDER_KINDS]) {
    const dynmesh_world *world = terrain_world(rig.ground);
    dynmesh_chunk one = dynmesh_world_find(world, (dynmesh_coord){a.x, 0, a.z});
    dynmesh_chunk other = dynmesh_world_find(world, (dynmesh_coord){b.x, 0, b.z});
    require(one.drawable != NULL && other.drawable != NULL);
    border_kind kind = has_shapes(a) != has_shapes(b) ? BESIDE_VOLUME
                       : one.level != other.level     ? BETWEEN_LEVELS
                                                      : ALIKE;
    vec3s eye = {{(float)(a.x + b.x + 1) * TILE_SIDE / 2, one.drawable->bounds.max[1] + 20,
                  (float)(a.z + b.z + 1) * TILE_SIDE / 2}};
    view_frame frame = frame_from(eye, a.x != b.x ? 0 : GLM_PI_2f, -GLM_PI_2f);
    take(view_draw_terrain, &frame, &first);
    tallies[kind].borders++;
    tallies[kind].across += column_step(&first, SIDE / 2);
    for (int apart = 2; apart < 6; apart++) {
        tallies[kind].beside +=
            (column_step(&first, SIDE / 2 - apart) + column_step(&first, SIDE / 2 + apart)) / 8;
    }
}

// Along a row and a column of tiles through `center`.
static void check_seams(vec3s center, border_kind kinds) {
    settle(center);
    tile middle = tile_at(center.x, center.z);
    tally tallies[BORDER_KINDS] = {{0}};
    for (int i = 1 - RADIUS; i < RADIUS - 1; i++) {
        measure_border((tile){middle.x + i, middle.z}, (tile){middle.x + i + 1, middle.z}, tallies);
        measure_border((tile){middle.x, middle.z + i}, (tile){middle.x, middle.z + i + 1}, tallies);
    }
    for (border_kind kind = ALIKE; kind < kinds; kind++) {
        const tally *sums = &tallies[kind];
        require(sums->borders >= 2 && sums->beside > 0);
        if (sums->across > 1.25 * sums->beside) {
            FAIL("borders of kind %d step by %g, against %g beside them", (int)kind, sums->across,
                 sums->beside);
        }
    }
}

TEST(colour_steps_no_more_across_a_border_than_beside_it) {
    check_seams(land_marks().cave_inside, BORDER_KINDS);
}

TEST(no_seam_shows_at_the_edge_of_the_world_either) {
    check_seams((vec3s){{WORLD_REACH - 300, 0, 300 - WORLD_REACH}}, BESIDE_VOLUME);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_thumbnail_shows_all_of_its_own_model_with_smooth_edges),
        cmocka_unit_test(passes_off_screen_put_back_the_framebuffer_and_viewport),
        cmocka_unit_test(a_preview_covers_the_same_pixels_as_the_placed_prop),
        cmocka_unit_test(the_ring_the_ball_and_a_player_each_show_and_leave_no_trace),
        cmocka_unit_test(terrain_beyond_the_range_has_the_colour_of_the_sky),
        cmocka_unit_test(colour_steps_no_more_across_a_border_than_beside_it),
        cmocka_unit_test(no_seam_shows_at_the_edge_of_the_world_either),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
