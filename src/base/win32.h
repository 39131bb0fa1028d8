// windows.h, with as few of its macros as it allows. Include it only on Windows.
#ifndef DYNMESH_BASE_WIN32_H
#define DYNMESH_BASE_WIN32_H

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#endif
