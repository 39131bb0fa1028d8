library_sources += files(
  'chunks.c',
  'contacts.c',
  'jobs.c',
  'lookup.c',
  'publish.c',
  'range.c',
  'regions.c',
  'world.c',
)
