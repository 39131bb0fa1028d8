// Links the installed SDL and Ogre back ends, and gets a refusal from each.
#include <dynmesh/ogre.hpp>
#include <dynmesh/sdl.h>

int main() {
    const dynmesh_sdl_desc no_device{};
    dynmesh_sdl *sdl = nullptr;
    const dynmesh_ogre_desc no_window{};
    dynmesh_ogre *ogre = nullptr;
    const bool refused = dynmesh_sdl_create(&no_device, &sdl, nullptr) == DYNMESH_BAD_ARGUMENT &&
                         dynmesh_ogre_create(&no_window, &ogre, nullptr) == DYNMESH_HOST_FAILED;
    return refused ? 0 : 1;
}
