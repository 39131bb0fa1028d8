#include "display.h"

#include <stdio.h>

#if defined(__SANITIZE_ADDRESS__)
#define CHECKING_LEAKS
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define CHECKING_LEAKS
#endif
#endif

#ifdef CHECKING_LEAKS
// Keeps the driver loaded: once it is gone, all that its globals point at looks leaked.
int dlclose(void *library);
int dlclose(void *library) {
    (void)library;
    return 0;
}
#endif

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
