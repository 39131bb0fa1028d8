webgpu_painter_dep = dependency('', required: false)
