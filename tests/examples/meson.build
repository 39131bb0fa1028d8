python = find_program('python3')

if meson.can_run_host_binaries()
  test('probe', python, args: [files('test_probe.py'), probe_exe], suite: 'examples')
endif

if is_variable('sculpt_exe') and not meson.is_cross_build()
  png_to_ppm = executable('png-to-ppm', 'png_to_ppm.c', dependencies: examples_deps)
  # One for each class in the script. One whose models or tools are missing is skipped.
  foreach group : ['Terrain', 'RealModels', 'OwnModels', 'Mistakes', 'Files', 'Window']
    test(
      'sculpt-' + group,
      python,
      args: [files('test_sculpt.py'), sculpt_exe, png_to_ppm, group],
      suite: 'examples',
      timeout: 180,
    )
  endforeach
  foreach group : ['RealAssets', 'OwnAssets']
    test(
      'sculpt-' + group,
      python,
      args: [files('test_export.py'), sculpt_exe, png_to_ppm, group],
      env: {'VALIDATOR_FOLDER': meson.current_build_dir() / 'validator'},
      suite: group == 'RealAssets' ? ['examples', 'slow'] : 'examples',
      timeout: 300,
    )
  endforeach
  foreach group : ['Headless', 'Window']
    test(
      'voxels-' + group,
      python,
      args: [files('test_voxels.py'), voxels_exe, png_to_ppm, group],
      suite: 'examples',
      timeout: 180,
    )
  endforeach
  foreach group : is_variable('shatter_exe') ? ['Headless', 'Window'] : []
    test(
      'shatter-' + group,
      python,
      args: [files('test_shatter.py'), shatter_exe, png_to_ppm, group],
      suite: 'examples',
      timeout: 180,
    )
  endforeach

  if cmocka_dep.found()
    import_test = executable(
      'test-import',
      'test_import.c',
      c_args: '-D_XOPEN_SOURCE=700',
      dependencies: [test_dep, examples_common_dep],
    )
    test('import', import_test, suite: 'examples')
    foreach name : ['brush', 'detail']
      program = executable(
        'test-' + name,
        'test_' + name + '.c',
        dependencies: [test_dep, sculpt_editing_dep],
      )
      test(name, program, suite: 'examples')
    endforeach
    saving_test = executable(
      'test-saving',
      'test_saving.c',
      c_args: '-D_XOPEN_SOURCE=700',
      dependencies: [test_dep, sculpt_editing_dep],
    )
    format_1 = meson.current_source_dir() / 'golden/tent-format-1.sculpt'
    test('saving', saving_test, args: format_1, suite: 'examples')
  endif
endif
