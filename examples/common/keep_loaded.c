// Linked in only for leak checks: once a driver is unloaded, all that it holds looks leaked.
#include <dlfcn.h>

int dlclose(void *handle) {
    (void)handle;
    return 0;
}
