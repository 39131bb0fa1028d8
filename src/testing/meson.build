library_sources += files('recorder.c')
library_sources += files('conformance.c', 'conformance_rig.c')
