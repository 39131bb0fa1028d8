# src/bindings/js/build makes the package with its own compiler and flags, so a cross build or one
# with sanitizers would only run the same tests again.
js_option = get_option('js')
js_found = not meson.is_cross_build() and get_option('b_sanitize') == 'none'
foreach name : ['node', 'npm', 'clang', 'wasm-ld']
  js_found = js_found and find_program(name, required: js_option).found()
endforeach
if js_found
  js_start = run_command(
    'clang',
    '--target=wasm32-wasi',
    '-print-file-name=crt1-reactor.o',
    check: false,
  ).stdout().strip()
  js_found = js_option.require(
    import('fs').is_absolute(js_start),
    error_message: 'clang cannot find wasi-libc',
  ).allowed()
endif

if js_found
  js_run = find_program('run')
  js_tests = files(
    'cut.mjs',
    'docs.mjs',
    'memory.mjs',
    'mesh.mjs',
    'meshers.mjs',
    'patches.mjs',
    'picker.mjs',
    'three.mjs',
    'topology.mjs',
  )
  test('js', js_run, args: js_tests, suite: 'js', timeout: 300)
  if find_program('chromium', required: js_option).found()
    test('js_tarball', js_run, args: files('tarball.mjs'), suite: ['js', 'slow'], timeout: 300)
  endif
endif
