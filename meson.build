project(
  'dynmesh',
  'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=0.61.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')
threads_dep = dependency('threads')
math_dep = cc.find_library('m', required: false)
public_includes = include_directories('include')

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
