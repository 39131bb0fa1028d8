// Somewhere to draw with OpenGL 3.3, multisampled: a window, or a framebuffer that nobody sees.
#ifndef EXAMPLES_DISPLAY_H
#define EXAMPLES_DISPLAY_H

#include <dynmesh/gl.h>

enum { DISPLAY_WIDTH = 1280, DISPLAY_HEIGHT = 720, DISPLAY_SAMPLES = 4 };

// What has happened since the last frame.
typedef struct display_input {
    int width; // of the framebuffer now, at least 1
    int height;
    float drag[2]; // with the left button down, in window heights, rightwards and downwards
    float scroll;  // in notches, away from the user
    bool quit;
} display_input;

typedef struct display display;
struct display {
    bool headless;
    dynmesh_gl_function (*load)(const char *name);
    display_input (*poll)(display *self);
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
