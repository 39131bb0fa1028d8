project(
  'dynmesh',
  'c',
  version: '2.0.0',
  license: 'MIT',
  meson_version: '>=0.61.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')
threads_dep = dependency('threads')
math_dep = cc.find_library('m', required: false)
# Some 32-bit processors have no 64-bit atomic instructions, and the compiler calls a library.
atomic_dep = []
if cc.get_argument_syntax() == 'gcc' and not cc.links(
  'unsigned long long n; int main(void) { return (int)__atomic_load_n(&n, __ATOMIC_ACQUIRE); }',
  name: '64-bit atomics without libatomic',
)
  atomic_dep = cc.find_library('atomic')
endif
public_includes = include_directories('include')

version_parts = meson.project_version().split('.')
version_number = (
  10000 * version_parts[0].to_int() + 100 * version_parts[1].to_int() + version_parts[2].to_int()
)
header_version = cc.get_define(
  'DYNMESH_LIBRARY_VERSION',
  prefix: '#include "@0@/include/dynmesh/dynmesh.h"'.format(meson.current_source_dir()),
)
assert(
  header_version == '@0@U'.format(version_number),
  'DYNMESH_LIBRARY_VERSION is @0@, but meson.build says @1@'.format(header_version, version_number),
)

subdir('src')

if not meson.is_subproject()
  custom_target(
    'amalgamation',
    output: ['dynmesh.c', 'dynmesh.h'],
    command: [find_program('src/amalgamate.py'), '@OUTDIR@'],
    build_always_stale: true,
  )
  subdir('examples')
  subdir('tests')
endif
