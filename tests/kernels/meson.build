# The library hides its internal symbols, so this compiles the kernels in.
test(
  'kernels',
  executable(
    'test-kernels',
    'reference.c',
    'test_kernels.c',
    kernel_sources,
    include_directories: public_includes,
    dependencies: test_dep,
  ),
  suite: 'mesh',
)
