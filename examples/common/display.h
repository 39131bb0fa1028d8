// Somewhere to draw with OpenGL 3.3, multisampled: a window, or a framebuffer that nobody sees.
#ifndef EXAMPLES_DISPLAY_H
#define EXAMPLES_DISPLAY_H

#include <dynmesh/gl.h>

enum { DISPLAY_WIDTH = 1280, DISPLAY_HEIGHT = 720, DISPLAY_SAMPLES = 4 };

// A key that prints is named by its capital on a US keyboard: 'W', '1', '[' or ' '. These are the
// others, and the mouse's buttons.
enum {
    DISPLAY_LEFT_BUTTON = 128,
    DISPLAY_RIGHT_BUTTON,
    DISPLAY_MIDDLE_BUTTON,
    DISPLAY_LEFT,
    DISPLAY_RIGHT,
    DISPLAY_UP,
    DISPLAY_DOWN,
    DISPLAY_TAB,
    DISPLAY_ENTER,
    DISPLAY_SHIFT,
    DISPLAY_DELETE,
    DISPLAY_KEY_COUNT,
};

// How things stand, and what has happened since the last frame.
typedef struct display_input {
    int width; // of the framebuffer now, at least 1
    int height;
    float mouse[2];  // from 0 at the window's left and top to 1 at its right and bottom
    float motion[2]; // in window heights, rightwards and downwards
    float drag[2];   // the part of that with the right button down
    float scroll;    // in notches, away from the user
    bool down[DISPLAY_KEY_COUNT];
    bool pressed[DISPLAY_KEY_COUNT]; // it went down, even if it is up again
    bool control;                    // Ctrl is down, or was for one of those presses
    bool shift;                      // likewise
    bool quit;
} display_input;

typedef struct display display;
struct display {
    bool headless;
    dynmesh_gl_function (*load)(const char *name);
    display_input (*poll)(display *self);
    // Hides the pointer and keeps it in the window, for a view that follows `motion`.
    void (*capture_mouse)(display *self, bool captured);
    void (*present)(display *self);
    void (*close)(display *self);
};

// Opens a window if one is wanted and can be had, and otherwise goes headless. The context is
// current and the framebuffer bound. NULL on failure.
display *display_open(const char *title, bool want_window);

// The two kinds. Each returns NULL on failure.
display *display_open_window(const char *title);
display *display_open_headless(void);

#endif
