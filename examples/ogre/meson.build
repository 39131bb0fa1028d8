ogre_stb_dep = dependency('stb', required: get_option('ogre'), include_type: 'system')
have_ogre = dynmesh_ogre_dep.found() and ogre_stb_dep.found()

if have_ogre
  ogre_options = ['cpp_std=c++17']
  ogre_stage_dep = declare_dependency(
    compile_args: '-DOGRE_PLUGIN_FOLDER="@0@"'.format(ogre_dep.get_variable('plugindir')),
    include_directories: '.',
    dependencies: [dynmesh_ogre_dep, keep_loaded_dep],
  )
  ogre_demo = executable(
    'ogre-demo',
    ['demo.cpp', '../common/options.c', '../common/support.c'],
    dependencies: [ogre_stage_dep, ogre_stb_dep],
    override_options: ogre_options,
  )
endif
