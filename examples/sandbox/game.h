// The modules put together: the order in which they start and stop, and one frame.
#ifndef EXAMPLES_SANDBOX_GAME_H
#define EXAMPLES_SANDBOX_GAME_H

#include "hud.h"
#include "profile.h"

typedef struct game_desc {
    bool wants_window;
    bool needs_window; // rather than going headless without one
    const char *world; // a folder, or NULL, as are the next
    const char *props;
    bool hosts;
    uint16_t port;
    const char *listen;
    const char *join;
    uint32_t radius; // in tiles
    uint32_t thread_count;
    size_t upload_budget; // bytes a frame
} game_desc;

typedef struct game {
    game_desc desc;

    // In the order in which they start. Each may use those above it.
    catalog models;
    document *contents;
    autosave keeper;
    display *screen;
    renderer graphics;
    view *scene;
    painter *paint;
    terrain *ground;
    props *things;
    net *link; // NULL when playing alone
    pilot who;
    editor tools;

    double seconds;
    char notice[96];
    double notice_ends;
    bool may_lose_host;                    // the guest has finished
    uint64_t accepted[COMMAND_KIND_COUNT]; // or for a guest, sent
    uint64_t refused;
    profile times;
} game;

// It must not move afterwards. Stop it whether or not this succeeds. Stopping does not save.
bool game_start(game *self, const game_desc *desc);
void game_stop(game *self);

// One frame, but for drawing. Longer than a quarter of a second counts as that.
bool game_update(game *self, const display_input *input, float seconds);
void game_draw(game *self, const display_input *input);

// Keeps up with the other players and the chunks for a moment, with no input.
bool game_idle(game *self, float seconds);

// Waits until every command has been answered, and every chunk in range is up to date.
bool game_settle(game *self);

// What game_draw shows, without the cursor and the players.
view_frame game_view(const game *self, int width, int height);

// Returns how many there are.
uint32_t game_others(const game *self, net_player others[MAX_GUESTS]);

#endif
