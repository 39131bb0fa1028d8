cmocka_dep = dependency('cmocka', required: get_option('tests'))

subdir('support')
if cmocka_dep.found()
  subdir('kernels')
  subdir('mesh')
  subdir('gpu')
  subdir('gl')
endif
subdir('bench')
subdir('examples')
