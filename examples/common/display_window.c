// A display in a GLFW window.
#include "display.h"

#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

typedef struct window_display {
    display base;
    GLFWwindow *window;
    double cursor[2];
    display_input input; // gathered by the callbacks
} window_display;

// 0 for a key that has no name in display.h.
static int name_key(int key) {
    switch (key) {
    case GLFW_KEY_LEFT:
        return DISPLAY_LEFT;
    case GLFW_KEY_RIGHT:
        return DISPLAY_RIGHT;
    case GLFW_KEY_UP:
        return DISPLAY_UP;
    case GLFW_KEY_DOWN:
        return DISPLAY_DOWN;
    case GLFW_KEY_TAB:
        return DISPLAY_TAB;
    case GLFW_KEY_ENTER:
        return DISPLAY_ENTER;
    case GLFW_KEY_DELETE:
        return DISPLAY_DELETE;
    case GLFW_KEY_LEFT_SHIFT:
    case GLFW_KEY_RIGHT_SHIFT:
        return DISPLAY_SHIFT;
    default:
        return key >= GLFW_KEY_SPACE && key <= GLFW_KEY_GRAVE_ACCENT ? key : 0;
    }
}

static void note_key(GLFWwindow *window, int name, int action, int modifiers) {
    window_display *self = glfwGetWindowUserPointer(window);
    self->input.down[name] = action != GLFW_RELEASE;
    if (action == GLFW_PRESS) {
        self->input.pressed[name] = true;
        self->input.control |= (modifiers & GLFW_MOD_CONTROL) != 0;
        self->input.shift |= (modifiers & GLFW_MOD_SHIFT) != 0;
    }
}

static void on_key(GLFWwindow *window, int key, int scancode, int action, int modifiers) {
    (void)scancode;
    if (key == GLFW_KEY_ESCAPE && action == GLFW_PRESS) {
        glfwSetWindowShouldClose(window, GLFW_TRUE);
    } else if (name_key(key) != 0) {
        note_key(window, name_key(key), action, modifiers);
    }
}

static void on_button(GLFWwindow *window, int button, int action, int modifiers) {
    // GLFW also counts left, right, middle.
    if (button <= GLFW_MOUSE_BUTTON_MIDDLE) {
        note_key(window, DISPLAY_LEFT_BUTTON + button, action, modifiers);
    }
}

static void on_scroll(GLFWwindow *window, double x, double y) {
    (void)x;
    window_display *self = glfwGetWindowUserPointer(window);
    self->input.scroll += (float)y;
}

static void on_cursor(GLFWwindow *window, double x, double y) {
    window_display *self = glfwGetWindowUserPointer(window);
    int height = 0;
    glfwGetWindowSize(window, NULL, &height);
    const double now[2] = {x, y};
    for (int axis = 0; axis < 2; axis++) {
        float moved = height > 0 ? (float)((now[axis] - self->cursor[axis]) / height) : 0;
        self->input.motion[axis] += moved;
        self->input.drag[axis] += self->input.down[DISPLAY_RIGHT_BUTTON] ? moved : 0;
        self->cursor[axis] = now[axis];
    }
}

static void capture_mouse(display *base, bool captured) {
    window_display *self = (window_display *)base;
    glfwSetInputMode(self->window, GLFW_CURSOR,
                     captured ? GLFW_CURSOR_DISABLED : GLFW_CURSOR_NORMAL);
    // The pointer may jump, which is not motion.
    glfwGetCursorPos(self->window, &self->cursor[0], &self->cursor[1]);
}

static display_input poll_window(display *base) {
    window_display *self = (window_display *)base;
    glfwPollEvents();
    display_input input = self->input;
    self->input = (display_input){0};
    memcpy(self->input.down, input.down, sizeof input.down);
    input.quit = glfwWindowShouldClose(self->window);
    input.control |= glfwGetKey(self->window, GLFW_KEY_LEFT_CONTROL) == GLFW_PRESS ||
                     glfwGetKey(self->window, GLFW_KEY_RIGHT_CONTROL) == GLFW_PRESS;
    input.shift |= input.down[DISPLAY_SHIFT];
    int size[2] = {0, 0};
    glfwGetWindowSize(self->window, &size[0], &size[1]);
    for (int axis = 0; axis < 2; axis++) {
        input.mouse[axis] = size[axis] > 0 ? (float)(self->cursor[axis] / size[axis]) : 0;
    }
    glfwGetFramebufferSize(self->window, &input.width, &input.height);
    // A minimised window has no size.
    input.width = input.width > 0 ? input.width : 1;
    input.height = input.height > 0 ? input.height : 1;
    return input;
}

static void present_window(display *base) {
    glfwSwapBuffers(((window_display *)base)->window);
}

static void close_window(display *base) {
    glfwTerminate();
    free(base);
}

static GLFWwindow *create_window(const char *title) {
    if (!glfwInit()) {
        return NULL;
    }
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
    glfwWindowHint(GLFW_SAMPLES, DISPLAY_SAMPLES);
    return glfwCreateWindow(DISPLAY_WIDTH, DISPLAY_HEIGHT, title, NULL, NULL);
}

display *display_open_window(const char *title) {
    GLFWwindow *window = create_window(title);
    if (window == NULL) {
        const char *reason = NULL;
        glfwGetError(&reason);
        fprintf(stderr, "No window: %s.\n", reason != NULL ? reason : "GLFW gives no reason");
        glfwTerminate();
        return NULL;
    }
    window_display *self = allocate(1, sizeof *self);
    self->base = (display){
        .load = glfwGetProcAddress,
        .poll = poll_window,
        .capture_mouse = capture_mouse,
        .present = present_window,
        .close = close_window,
    };
    self->window = window;
    glfwGetCursorPos(window, &self->cursor[0], &self->cursor[1]);
    glfwSetWindowUserPointer(window, self);
    glfwSetKeyCallback(window, on_key);
    glfwSetMouseButtonCallback(window, on_button);
    glfwSetScrollCallback(window, on_scroll);
    glfwSetCursorPosCallback(window, on_cursor);
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);
    return &self->base;
}
