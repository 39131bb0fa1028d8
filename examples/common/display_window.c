// A display in a GLFW window.
#include "display.h"

#include "support.h"

#include <stdio.h>
#include <stdlib.h>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

typedef struct window_display {
    display base;
    GLFWwindow *window;
    double cursor[2];
    display_input input; // gathered by the callbacks
} window_display;

static void on_key(GLFWwindow *window, int key, int scancode, int action, int modifiers) {
    (void)scancode;
    (void)modifiers;
    if (key == GLFW_KEY_ESCAPE && action == GLFW_PRESS) {
        glfwSetWindowShouldClose(window, GLFW_TRUE);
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
    if (height > 0 && glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS) {
        self->input.drag[0] += (float)((x - self->cursor[0]) / height);
        self->input.drag[1] += (float)((y - self->cursor[1]) / height);
    }
    self->cursor[0] = x;
    self->cursor[1] = y;
}

static display_input poll_window(display *base) {
    window_display *self = (window_display *)base;
    glfwPollEvents();
    display_input input = self->input;
    self->input = (display_input){0};
    input.quit = glfwWindowShouldClose(self->window);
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
        .present = present_window,
        .close = close_window,
    };
    self->window = window;
    glfwGetCursorPos(window, &self->cursor[0], &self->cursor[1]);
    glfwSetWindowUserPointer(window, self);
    glfwSetKeyCallback(window, on_key);
    glfwSetScrollCallback(window, on_scroll);
    glfwSetCursorPosCallback(window, on_cursor);
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);
    return &self->base;
}
