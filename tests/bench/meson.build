# The harness needs POSIX and GNU C.
bench = get_option('bench').require(
  host_machine.system() != 'windows',
  error_message: 'dynmesh-bench does not build on Windows',
)
if bench.disabled()
  subdir_done()
endif

bench_assimp_dep = dependency('assimp', required: bench, include_type: 'system')
embree_dep = meson.get_compiler('c').find_library(
  'embree3',
  has_headers: 'embree3/rtcore.h',
  required: get_option('peers'),
)
bench_gl_deps = [dynmesh_gl_dep, dependency('epoxy', required: bench), dependency('egl', required: bench)]
bench_args = bench_assimp_dep.found() ? ['-DBENCH_HAS_ASSIMP'] : []
bench_deps = [dynmesh_dep, math_dep, bench_assimp_dep]
bench_sources = []
if bench_gl_deps[0].found() and bench_gl_deps[1].found() and bench_gl_deps[2].found()
  bench_args += '-DBENCH_HAS_GL'
  bench_deps += [bench_gl_deps, keep_loaded_dep]
  bench_sources += files('../gl/context.c')
endif
if embree_dep.found()
  bench_args += '-DBENCH_HAS_EMBREE'
  bench_deps += embree_dep
  bench_sources += files('by_hand.c', 'peer.c')
endif
# The peers' own checks are off, as in a program that ships.
peer_cpp_args = ['-DNDEBUG']
if add_languages('cpp', native: false, required: get_option('peers'))
  openmesh_dep = meson.get_compiler('cpp').find_library(
    'OpenMeshCore',
    has_headers: 'OpenMesh/Core/System/config.h',
    required: get_option('peers'),
  )
  if openmesh_dep.found()
    bench_args += '-DBENCH_HAS_OPENMESH'
    bench_deps += openmesh_dep
    # GCC warns of this in OpenMesh's own headers.
    peer_cpp_args += meson.get_compiler('cpp').get_supported_arguments('-Wno-maybe-uninitialized')
    bench_sources += files('openmesh.cpp')
  endif
endif
if dynmesh_bullet_dep.found()
  bench_args += '-DBENCH_HAS_BULLET'
  bench_deps += dynmesh_bullet_dep
  bench_sources += files('collider.cpp')
endif

dynmesh_bench = executable(
  'dynmesh-bench',
  'blocks.c',
  'brush.c',
  'churn.c',
  'commits.c',
  'core.c',
  'counting_gpu.c',
  'cut.c',
  'dab.c',
  'edges.c',
  'flight.c',
  'geometry.c',
  'gpu.c',
  'harness.c',
  'job.c',
  'main.c',
  'mapped_gpu.c',
  'meshers.c',
  'model.c',
  'normals.c',
  'patch.c',
  'picking.c',
  'query.c',
  'ribbons.c',
  'scale.c',
  'small.c',
  'small_gl.c',
  'subject.c',
  'topology.c',
  'versus.c',
  'world.c',
  '../../examples/voxels/land.c',
  bench_sources,
  c_args: bench_args,
  cpp_args: peer_cpp_args,
  override_options: ['cpp_std=c++17'],
  include_directories: support_includes,
  dependencies: bench_deps,
)
foreach group : ['core', 'gpu', 'query', 'dab', 'topology', 'cut', 'meshers', 'patch', 'world', 'scale']
  benchmark(group, dynmesh_bench, args: group, timeout: 120)
endforeach

# Embree 3 and 4 export the same names, so the figures against 4 are a program of their own.
embree4_prefix = get_option('embree4_prefix')
embree4_args = embree4_prefix == '' ? [] : ['-isystem' + embree4_prefix / 'include']
embree4_dep = meson.get_compiler('c').find_library(
  'embree4',
  dirs: embree4_prefix == '' ? [] : [embree4_prefix / 'lib'],
  has_headers: 'embree4/rtcore.h',
  header_args: embree4_args,
  required: get_option('embree4'),
)
if embree4_dep.found()
  executable(
    'dynmesh-bench-embree4',
    'brush.c',
    'by_hand.c',
    'dab.c',
    'embree4.c',
    'geometry.c',
    'harness.c',
    'mapped_gpu.c',
    'model.c',
    'peer.c',
    'picking.c',
    'subject.c',
    'versus.c',
    c_args: [
      embree4_args,
      '-DBENCH_HAS_EMBREE',
      '-DBENCH_EMBREE_4',
      bench_assimp_dep.found() ? ['-DBENCH_HAS_ASSIMP'] : [],
    ],
    include_directories: support_includes,
    # Embree comes before assimp, so that the newer C++ library beside it is the one loaded.
    dependencies: [embree4_dep, dynmesh_dep, math_dep, bench_assimp_dep],
  )
endif

# CGAL takes a minute to compile, so it is built only on request.
if get_option('cgal')
  add_languages('cpp', native: false)
  executable(
    'dynmesh-bench-cgal',
    'brush.c',
    'cgal.cpp',
    'geometry.c',
    'harness.c',
    'model.c',
    'picking.c',
    'remesh.c',
    c_args: '-DBENCH_HAS_ASSIMP',
    cpp_args: [peer_cpp_args, '-DBENCH_HAS_CGAL', '-frounding-math', '-g0'],
    include_directories: support_includes,
    dependencies: [dynmesh_dep, math_dep, dependency('assimp'), dependency('gmp'), dependency('mpfr')],
  )
endif
