# Back ends are separate libraries, and compile their own hidden copy of these.
base_sources = files('error.c', 'memory.c')
library_sources += base_sources + files('bitset.c', 'pool.c', 'sort.c', 'system.c', 'table.c')
