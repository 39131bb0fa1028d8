# For every program that loads a graphics driver, tests too.
keep_loaded_dep = declare_dependency(
  sources: get_option('b_sanitize').contains('address') ? files('common/keep_loaded.c') : [],
)

probe_exe = executable('probe', 'probe.c', dependencies: dynmesh_dep)

examples_option = get_option('examples').require(
  dynmesh_gl_dep.found(),
  error_message: 'the examples that draw need the gl feature',
)
examples_deps = [dynmesh_dep, dynmesh_gl_dep, math_dep]
have_examples = true
foreach name : ['assimp', 'cglm', 'egl', 'epoxy', 'glfw3', 're2', 'stb', 'tinygltf']
  library_dep = dependency(name, required: examples_option, include_type: 'system')
  have_examples = have_examples and library_dep.found()
  examples_deps += library_dep
endforeach
# The libraries that read models have C++ interfaces.
have_examples = have_examples and add_languages('cpp', native: false, required: examples_option)

if have_examples
  subdir('common')
  subdir('sandbox')
  subdir('sculpt')
  subdir('voxels')
  if dynmesh_bullet_dep.found()
    subdir('shatter')
  endif
endif

subdir('ogre')
