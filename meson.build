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
fs = import('fs')
no_dep = dependency('', required: false)
# WebAssembly has threads only if the whole program is compiled for them, which is its own choice.
threads_dep = cc.get_define('__wasm__') == '' ? dependency('threads') : no_dep
library_threads_dep = get_option('threads') ? threads_dep : no_dep
math_dep = cc.find_library('m', required: false)
# Some 32-bit processors have no 64-bit atomic instructions, and the compiler calls a library.
atomic_dep = no_dep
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
    command: [find_program('src/amalgamate.py'), '@OUTDIR@', '--modules', ','.join(modules)],
    build_always_stale: true,
  )
  # The examples and tests use every module, and threads.
  if modules.length() == needs_of.keys().length() and get_option('threads')
    subdir('examples')
    subdir('tests')
  elif get_option('examples').enabled() or get_option('tests').enabled()
    error('The examples and tests need every module, and the option threads.')
  endif
endif
