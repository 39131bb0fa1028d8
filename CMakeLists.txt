# The library and its back ends, as docs/integrating.md describes. Tests and examples are Meson's.
cmake_minimum_required(VERSION 3.14...3.25)
file(STRINGS meson.build dynmesh_version REGEX "^ *version:")
string(REGEX MATCH "[0-9.]+" dynmesh_version "${dynmesh_version}")
project(dynmesh VERSION ${dynmesh_version} LANGUAGES C)

# A project that includes this one may have set any of these as an ordinary variable.
if(NOT DEFINED DYNMESH_MODULES)
  set(DYNMESH_MODULES all CACHE STRING "The modules to build. Those that they need are added.")
endif()
if(NOT DEFINED DYNMESH_WITHOUT)
  set(DYNMESH_WITHOUT "" CACHE STRING "The modules to leave out")
endif()
option(DYNMESH_GL "The OpenGL back end, if the module gpu is built" ON)
option(DYNMESH_VULKAN "The Vulkan back end" OFF)
option(DYNMESH_SDL "The back end for SDL3's GPU API" OFF)
option(DYNMESH_THREADS "A world may start a pool of threads" ON)
option(DYNMESH_INSTALL "Install the libraries, the headers and a package for find_package" ON)

include(CheckCSourceCompiles)
include(CheckSymbolExists)
include(GNUInstallDirs)
include(src/cmake/modules.cmake)
dynmesh_choose_modules(dynmesh_modules "${DYNMESH_MODULES}" "${DYNMESH_WITHOUT}")

# Adds a library whose file is named as Meson names it, and which users link as dynmesh::<alias>.
function(dynmesh_add_library name alias)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} ${sources})
  add_library(dynmesh::${alias} ALIAS ${name})
  target_compile_definitions(${name} PRIVATE DYNMESH_BUILDING)
  set_target_properties(${name} PROPERTIES
    C_STANDARD 11 C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${alias}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  if(WIN32)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_NAME ${name}-${PROJECT_VERSION_MAJOR})
  endif()
  set(dynmesh_targets ${dynmesh_targets} ${name} PARENT_SCOPE)
endfunction()

# ---- The core ------------------------------------------------------------------------------------

set(dynmesh_targets "")
set(dynmesh_packages "") # that an installed copy needs
set(dynmesh_patterns base mesh/kernels ${dynmesh_modules})
list(TRANSFORM dynmesh_patterns REPLACE ".+" "src/\\0/*.c")
dynmesh_add_library(dynmesh core ${dynmesh_patterns})
target_include_directories(dynmesh PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(WIN32 AND BUILD_SHARED_LIBS)
  target_compile_definitions(dynmesh PUBLIC DYNMESH_SHARED)
endif()
if(UNIX)
  target_link_libraries(dynmesh PRIVATE m)
endif()

# WebAssembly has threads only if the whole program is compiled for them, which is its own choice.
check_symbol_exists(__wasm__ "" DYNMESH_IS_WASM)
if(NOT DYNMESH_THREADS)
  target_compile_definitions(dynmesh PRIVATE DYNMESH_NO_THREADS)
elseif(NOT WIN32 AND NOT DYNMESH_IS_WASM)
  find_package(Threads REQUIRED)
  target_link_libraries(dynmesh PRIVATE Threads::Threads)
  list(APPEND dynmesh_packages Threads)
endif()

# Some 32-bit processors have no 64-bit atomic instructions, and the compiler calls a library.
if(NOT MSVC)
  check_c_source_compiles(
    "unsigned long long n; int main(void) { return (int)__atomic_load_n(&n, __ATOMIC_ACQUIRE); }"
    DYNMESH_HAS_INLINE_ATOMICS)
  if(NOT DYNMESH_HAS_INLINE_ATOMICS)
    target_link_libraries(dynmesh PRIVATE atomic)
  endif()
endif()

# dynmesh::dynmesh is all that needs no SDK: the core, and the OpenGL back end if that is built.
add_library(dynmesh-default INTERFACE)
add_library(dynmesh::dynmesh ALIAS dynmesh-default)
set_target_properties(dynmesh-default PROPERTIES EXPORT_NAME dynmesh)
target_link_libraries(dynmesh-default INTERFACE dynmesh)

# ---- Back ends -----------------------------------------------------------------------------------

# A shared back end cannot reach the core's private functions, so it has its own copy of a few.
# With DYNMESH_API empty, it does not export the public ones among them a second time.
macro(dynmesh_add_backend name)
  if(NOT "gpu" IN_LIST dynmesh_modules)
    message(FATAL_ERROR "dynmesh: the back end ${name} needs the module gpu, which is left out.")
  endif()
  dynmesh_add_library(dynmesh-${name} ${name} src/backends/*.c src/backends/${name}/*.c)
  target_link_libraries(dynmesh-${name} PUBLIC dynmesh)
  if(BUILD_SHARED_LIBS)
    target_sources(dynmesh-${name} PRIVATE src/base/error.c src/base/memory.c)
  endif()
endmacro()
set_source_files_properties(src/base/error.c PROPERTIES COMPILE_DEFINITIONS
  "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,dynmesh>>:DYNMESH_API=>")

if(DYNMESH_GL AND "gpu" IN_LIST dynmesh_modules)
  dynmesh_add_backend(gl)
  target_link_libraries(dynmesh-default INTERFACE dynmesh-gl)
endif()

if(DYNMESH_VULKAN)
  find_package(Vulkan REQUIRED)
  dynmesh_add_backend(vulkan)
  # Only the headers: the back end gets its functions from the program.
  target_include_directories(dynmesh-vulkan SYSTEM PUBLIC "$<BUILD_INTERFACE:${Vulkan_INCLUDE_DIRS}>")
endif()

if(DYNMESH_SDL)
  if(NOT TARGET SDL3::SDL3) # as it is if the game builds SDL too
    find_package(SDL3 3.2 REQUIRED)
  endif()
  dynmesh_add_backend(sdl)
  target_link_libraries(dynmesh-sdl PUBLIC SDL3::SDL3)
  list(APPEND dynmesh_packages SDL3)
endif()

# ---- Installing ----------------------------------------------------------------------------------

if(DYNMESH_INSTALL)
  set(dynmesh_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dynmesh)
  install(TARGETS ${dynmesh_targets} dynmesh-default EXPORT dynmesh-targets)
  install(EXPORT dynmesh-targets NAMESPACE dynmesh:: DESTINATION ${dynmesh_package_folder})

  dynmesh_choose_modules(dynmesh_headers all "")
  list(APPEND dynmesh_headers ${dynmesh_targets})
  list(REMOVE_ITEM dynmesh_headers mesh)
  list(TRANSFORM dynmesh_headers REPLACE "^dynmesh-" "")
  list(TRANSFORM dynmesh_headers REPLACE ".+" "include/dynmesh/\\0.h")
  install(FILES ${dynmesh_headers} include/dynmesh/dynmesh.hpp
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dynmesh)

  set(dynmesh_pointer_size ${CMAKE_SIZEOF_VOID_P})
  foreach(dynmesh_file IN ITEMS dynmesh-config.cmake dynmesh-config-version.cmake)
    configure_file(src/cmake/${dynmesh_file}.in package/${dynmesh_file} @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/package/${dynmesh_file} DESTINATION ${dynmesh_package_folder})
  endforeach()
endif()
