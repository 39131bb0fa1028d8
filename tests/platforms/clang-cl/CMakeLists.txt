# A game that clang-cl builds, with the library inside it.
cmake_minimum_required(VERSION 3.15)
project(game C)

set(root ${PROJECT_SOURCE_DIR}/../../..)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(/W4 /WX)
add_subdirectory(${root} dynmesh)

add_executable(backends ${root}/tests/packaging/backends.c)
target_link_libraries(backends PRIVATE dynmesh::gl)
