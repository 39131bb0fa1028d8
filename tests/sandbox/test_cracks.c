// No background shows through the terrain during the tour, while meshes are still on their way.
//
// The judge is the document, not the meshes. A ray that goes from the air to deep inside the rock
// must cross the ground, so its pixel may not keep the key colour. The only excuse is a tile on the
// way that has not been drawable since it came into range.
#include "support/test.h"

#include "mesher.h"
#include "tour.h"

enum { WIDTH = 256, HEIGHT = 192, RADIUS = 6, UPLOAD_BUDGET = 96 << 10, MAP_SIDE = 48 };

#define DEPTH 7.0F // more than a coarse level or a late edit can be out by
#define STRIDE 2.0F

static game played;
static GLuint framebuffer;
static bool has_shown[MAP_SIDE][MAP_SIDE];
static uint32_t levels[MAP_SIDE][MAP_SIDE];
static uint32_t level_changes;

static int start(void **state) {
    (void)state;
    game_desc desc = {.radius = RADIUS, .thread_count = 2, .upload_budget = UPLOAD_BUDGET};
    if (!game_start(&played, &desc)) {
        return 1;
    }
    // Not multisampled, which would blend a thin crack away. These go with the context.
    GLuint buffers[2];
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenRenderbuffers(2, buffers);
    for (int i = 0; i < 2; i++) {
        glBindRenderbuffer(GL_RENDERBUFFER, buffers[i]);
        glRenderbufferStorage(GL_RENDERBUFFER, i ? GL_DEPTH_COMPONENT24 : GL_RGBA8, WIDTH, HEIGHT);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, i ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0,
                                  GL_RENDERBUFFER, buffers[i]);
    }
    return glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE;
}

static int stop(void **state) {
    (void)state;
    game_stop(&played);
    return 0;
}

static dynmesh_chunk chunk_of(tile at) {
    return dynmesh_world_find(terrain_world(played.ground), (dynmesh_coord){at.x, 0, at.z});
}

static void note_chunks(void) {
    tile home = tile_at(played.who.eye.x, played.who.eye.z);
    for (int z = 0; z < MAP_SIDE; z++) {
        for (int x = 0; x < MAP_SIDE; x++) {
            tile at = {x - MAP_SIDE / 2, z - MAP_SIDE / 2};
            dynmesh_chunk chunk = chunk_of(at);
            bool in_range = hypot(at.x - home.x, at.z - home.z) <= RADIUS;
            level_changes += in_range && has_shown[z][x] && chunk.level != levels[z][x];
            levels[z][x] = chunk.level;
            has_shown[z][x] = in_range && (has_shown[z][x] || chunk.drawable != NULL);
        }
    }
}

static bool is_owed(vec3s point) {
    tile at = tile_at(point.x, point.z);
    int x = at.x + MAP_SIDE / 2;
    int z = at.z + MAP_SIDE / 2;
    return x >= 0 && x < MAP_SIDE && z >= 0 && z < MAP_SIDE && has_shown[z][x];
}

static bool is_deep_in_rock(vec3s point) {
    tile at = tile_at(point.x, point.z);
    const dynmesh_snapshot *sheet = document_read(played.contents, at, SHEET_HEIGHTS);
    int x = (int)floorf(point.x) - at.x * TILE_SIDE;
    int z = (int)floorf(point.z) - at.z * TILE_SIDE;
    bool deep = point.y < ((const vec3s *)sheet->vertices[0])[z * TILE_SIDE + x].y - DEPTH;
    dynmesh_release(sheet);
    sheet = document_read(played.contents, at, SHEET_SHAPES);
    for (uint32_t i = 0; deep && i < sheet->vertex_count; i++) {
        const shape *ball = (const shape *)sheet->vertices[0] + i;
        deep = ball->radius > 0 ||
               glms_vec3_distance(point, ball->center) > SHAPE_FRINGE - ball->radius;
    }
    dynmesh_release(sheet);
    return deep;
}

// Whether every tile that the next stride could cross is owed.
static bool is_all_owed(vec3s point) {
    bool owed = true;
    for (int corner = 0; corner < 4; corner++) {
        vec3s offset = {{corner & 1 ? STRIDE : -STRIDE, 0, corner & 2 ? STRIDE : -STRIDE}};
        owed = owed && is_owed(glms_vec3_add(point, offset));
    }
    return owed;
}

static bool must_meet_ground(const pilot *who, int x, int y) {
    float point[2] = {((float)x + 0.5F) / WIDTH, 1 - ((float)y + 0.5F) / HEIGHT};
    vec3s direction = pilot_direction(who, point, (float)WIDTH / HEIGHT);
    if (direction.y >= 0) {
        return false; // most of those are sky, and would take long to follow
    }
    for (vec3s at = who->eye; is_all_owed(at); at = glms_vec3_muladds(direction, STRIDE, at)) {
        if (is_deep_in_rock(at)) {
            return true;
        }
    }
    return false;
}

static uint32_t count_cracks(const pilot *who) {
    static uint8_t pixels[HEIGHT][WIDTH][4];
    view_frame frame = game_view(&played, WIDTH, HEIGHT);
    frame.lens = pilot_camera(who, (float)WIDTH / HEIGHT);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glViewport(0, 0, WIDTH, HEIGHT);
    glClearColor(1, 0, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    view_draw_terrain(played.scene, &frame);
    glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    uint32_t count = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            const uint8_t *pixel = pixels[y][x];
            count +=
                pixel[0] == 255 && pixel[1] == 0 && pixel[2] == 255 && must_meet_ground(who, x, y);
        }
    }
    return count;
}

// The share of a view in which a crack would count, from a grid of its pixels.
static float share_judged(const pilot *who) {
    enum { SPACING = 32, SAMPLES = WIDTH / SPACING * (HEIGHT / SPACING) };
    int count = 0;
    for (int y = SPACING / 2; y < HEIGHT; y += SPACING) {
        for (int x = SPACING / 2; x < WIDTH; x += SPACING) {
            count += must_meet_ground(who, x, y);
        }
    }
    return (float)count / SAMPLES;
}

// High enough to see the borders between levels, and turning, to see them all in time.
static pilot from_above(uint64_t frame) {
    pilot who = {.eye = played.who.eye, .yaw = 2.4F * (float)frame, .pitch = -0.85F};
    who.eye.y = 120;
    return who;
}

TEST(no_background_shows_through_the_ground_during_the_tour) {
    tour script = tour_begin(&played, false);
    require(game_settle(&played));
    note_chunks();
    uint64_t frames = tour_tick_count();
    uint32_t busy_frames = 0;
    float judged = 0;
    for (uint64_t frame = 0; frame < frames; frame++) {
        require(tour_play(&script, &played, frame, frames));
        note_chunks();
        busy_frames += dynmesh_world_get_counters(terrain_world(played.ground)).pending > 0;
        const pilot views[] = {played.who, from_above(frame)};
        for (size_t i = 0; i < COUNT_OF(views); i++) {
            uint32_t cracks = count_cracks(&views[i]);
            if (cracks > 0) {
                FAIL("%u pixels show through in frame %u, view %zu", cracks, (unsigned)frame, i);
            }
            judged += share_judged(&views[i]) / 2 / (float)frames;
        }
    }
    print_message("%u of %u frames had chunks pending, %u levels changed, %.0f%% was judged\n",
                  busy_frames, (unsigned)frames, level_changes, 100 * judged);
    assert_true(busy_frames > 20 && level_changes > 20 && judged > 0.4F);
    assert_true(dynmesh_world_get_counters(terrain_world(played.ground)).amended > 0);
    assert_true(played.accepted[COMMAND_DIG] > 0 && played.accepted[COMMAND_BUILD] > 0);
}

// Behind the terrain's back.
static void shift_mesh(dynmesh_mesh *mesh, float by) {
    const dynmesh_snapshot *before = dynmesh_acquire(mesh);
    uint32_t count = before->vertex_count;
    dynmesh_release(before);
    dynmesh_edit *edit = NULL;
    assert_ok(dynmesh_edit_begin(mesh, &edit, NULL));
    ground_vertex *vertices = dynmesh_edit_write_vertices(edit, 0, 0, count);
    require(vertices != NULL);
    for (uint32_t i = 0; i < count; i++) {
        vertices[i].position.x += by;
    }
    assert_ok(dynmesh_edit_commit(edit, NULL));
}

TEST(the_check_catches_a_tile_that_is_out_by_a_few_centimetres) {
    played.who = tour_viewpoint();
    require(game_settle(&played));
    note_chunks();
    pilot above = from_above(0);
    above.pitch = -1.5F;
    assert_int_equal(count_cracks(&above), 0);
    above.yaw = 0.5F; // so that the tile's edges cross the rows of pixels
    assert_int_equal(count_cracks(&above), 0);
    shift_mesh(chunk_of(tile_at(above.eye.x, above.eye.z)).mesh, 0.05F);
    assert_ok(dynmesh_gpu_flush(played.graphics.gpu, 0, NULL));
    assert_true(count_cracks(&above) > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_background_shows_through_the_ground_during_the_tour),
        cmocka_unit_test(the_check_catches_a_tile_that_is_out_by_a_few_centimetres),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
