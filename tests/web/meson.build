web_node = find_program('node', required: get_option('web'))
chromium = find_program('chromium', required: get_option('web'))

if web_node.found() and chromium.found() and not meson.is_cross_build()
  # They run the npm package and not this build, so they are `slow`: no sanitizer would see them.
  foreach name : ['adapter', 'example']
    test(name, files('run'), args: [name + '.mjs'], suite: ['web', 'slow'], timeout: 300)
  endforeach
endif
