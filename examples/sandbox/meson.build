enet_dep = dependency('libenet', required: examples_option, include_type: 'system')
if not enet_dep.found()
  subdir_done()
endif

# The land is the same on every machine only if no multiply and add are fused.
sandbox_args = ['-D_XOPEN_SOURCE=700', cc.get_supported_arguments('-ffp-contract=off')]
sandbox_includes = include_directories(
  '.',
  'document',
  'hud',
  'land',
  'net',
  'player',
  'props',
  'save',
  'terrain',
  'view',
)

# All but main.c, so that the tests can link any part of it.
sandbox_dep = declare_dependency(
  link_with: static_library(
    'sandbox-modules',
    [
      'document/arrange.c',
      'document/brush.c',
      'document/changes.c',
      'document/command.c',
      'document/document.c',
      'document/records.c',
      'document/sheets.c',
      'document/wire.c',
      'game.c',
      'hud/hud.c',
      'hud/hud_font.c',
      'hud/hud_layout.c',
      'hud/hud_paint.c',
      'land/land.c',
      'land/land_form.c',
      'land/noise.c',
      'net/net.c',
      'net/net_guest.c',
      'net/net_host.c',
      'net/net_link.c',
      'net/net_message.c',
      'player/body.c',
      'player/editor.c',
      'player/pilot.c',
      'player/walker.c',
      'profile.c',
      'props/catalog.c',
      'props/cells.c',
      'props/draft.c',
      'props/gltf.c',
      'props/nature.c',
      'props/props.c',
      'props/stance.c',
      'save/autosave.c',
      'save/save.c',
      'save/save_format.c',
      'terrain/field.c',
      'terrain/mesher.c',
      'terrain/terrain.c',
      'terrain/terrain_query.c',
      'terrain/volume.c',
      'tour.c',
      'view/lighting.c',
      'view/looks.c',
      'view/scenery.c',
      'view/shadows.c',
      'view/thumbnails.c',
      'view/turf.c',
      'view/view.c',
    ],
    c_args: sandbox_args,
    include_directories: sandbox_includes,
    dependencies: [examples_common_dep, enet_dep],
  ),
  compile_args: sandbox_args,
  include_directories: sandbox_includes,
  dependencies: [examples_common_dep, enet_dep, threads_dep],
)

sandbox_exe = executable('sandbox', 'main.c', dependencies: sandbox_dep)
