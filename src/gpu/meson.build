library_sources += files('device.c', 'upload.c')
