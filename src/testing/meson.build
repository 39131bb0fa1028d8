library_sources += files('recorder.c', 'recorder_rules.c')
library_sources += files('conformance.c', 'conformance_rig.c')
