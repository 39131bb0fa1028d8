ogre_dep = dependency(
  'OGRE',
  version: ['>=1.12.10', '<1.13'],
  method: 'pkg-config',
  required: get_option('ogre'),
  include_type: 'system',
)
ogre_stb_dep = dependency('stb', required: get_option('ogre'), include_type: 'system')
have_ogre = ogre_dep.found() and ogre_stb_dep.found()
have_ogre = have_ogre and add_languages('cpp', native: false, required: get_option('ogre'))

if have_ogre
  ogre_options = ['cpp_std=c++17']
  ogre_host_dep = declare_dependency(
    link_with: static_library(
      'ogre-host',
      'host.cpp',
      dependencies: [dynmesh_dep, ogre_dep],
      override_options: ogre_options,
    ),
    compile_args: '-DOGRE_PLUGIN_FOLDER="@0@"'.format(ogre_dep.get_variable('plugindir')),
    include_directories: '.',
    dependencies: [dynmesh_dep, ogre_dep, keep_loaded_dep],
  )
  ogre_demo = executable(
    'ogre-demo',
    ['demo.cpp', '../common/options.c', '../common/support.c'],
    dependencies: [ogre_host_dep, ogre_stb_dep],
    override_options: ogre_options,
  )
endif
