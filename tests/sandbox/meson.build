foreach group : ['Tour', 'Props', 'Mistakes', 'Saving', 'Sharing', 'Window']
  test(
    'sandbox-' + group,
    python,
    args: [files('test_sandbox.py'), sandbox_exe, png_to_ppm, group],
    suite: group == 'Saving' ? ['sandbox', 'slow'] : 'sandbox',
    timeout: 180,
  )
endforeach

if not cmocka_dep.found()
  subdir_done()
endif

scene_library = static_library('test-scene', 'scene.c', dependencies: [test_dep, sandbox_dep])

foreach name : [
  'cracks',
  'catalog',
  'changes',
  'command',
  'document',
  'editor',
  'land',
  'mesher',
  'net',
  'pilot',
  'props',
  'save',
  'terrain',
  'view',
  'walker',
]
  program = executable(
    'test-sandbox-' + name,
    'test_' + name + '.c',
    link_with: scene_library,
    dependencies: [test_dep, sandbox_dep],
  )
  test(
    name,
    program,
    args: name == 'save' ? meson.current_source_dir() / 'golden' / 'format-1' : [],
    suite: name == 'cracks' ? ['sandbox', 'slow'] : 'sandbox',
    timeout: 180,
  )
endforeach
