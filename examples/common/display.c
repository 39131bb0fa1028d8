#include "display.h"

#include <stdio.h>

display *display_open(const char *title, bool want_window) {
    if (want_window) {
        display *window = display_open_window(title);
        if (window != NULL) {
            return window;
        }
        fputs("Running headless instead. Use --png FILE to see the result.\n", stderr);
    }
    return display_open_headless();
}
