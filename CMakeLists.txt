# For FetchContent and add_subdirectory. Installing, tests and the other back ends are Meson's.
cmake_minimum_required(VERSION 3.14...3.25)
file(STRINGS meson.build dynmesh_version REGEX "^ *version:")
string(REGEX MATCH "[0-9.]+" dynmesh_version "${dynmesh_version}")
project(dynmesh VERSION ${dynmesh_version} LANGUAGES C)

file(GLOB dynmesh_sources CONFIGURE_DEPENDS src/*/*.c src/mesh/kernels/*.c src/backends/gl/*.c)
add_library(dynmesh ${dynmesh_sources})
add_library(dynmesh::dynmesh ALIAS dynmesh)
add_library(dynmesh::gl ALIAS dynmesh)

find_package(Threads REQUIRED)
target_link_libraries(dynmesh PRIVATE Threads::Threads $<$<BOOL:${UNIX}>:m>)
# Some 32-bit processors have no 64-bit atomic instructions, and the compiler calls a library.
if(NOT MSVC)
  include(CheckCSourceCompiles)
  check_c_source_compiles(
    "unsigned long long n; int main(void) { return (int)__atomic_load_n(&n, __ATOMIC_ACQUIRE); }"
    DYNMESH_HAS_INLINE_ATOMICS)
  if(NOT DYNMESH_HAS_INLINE_ATOMICS)
    target_link_libraries(dynmesh PRIVATE atomic)
  endif()
endif()
target_include_directories(dynmesh PUBLIC include)
target_compile_definitions(dynmesh PRIVATE DYNMESH_BUILDING)
if(WIN32 AND BUILD_SHARED_LIBS)
  target_compile_definitions(dynmesh PUBLIC DYNMESH_SHARED)
endif()
set_target_properties(dynmesh PROPERTIES
  C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
