# These need the npm package, and tests/js has found out whether it can be built.
if js_found and find_program('chromium', required: get_option('web')).found()
  foreach name : ['adapter', 'example']
    test(name, files('run'), args: [name + '.mjs'], suite: ['web', 'slow'], timeout: 300)
  endforeach
endif
