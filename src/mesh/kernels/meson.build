kernel_sources = files('avx2.c', 'avx512.c', 'decode.c', 'lanes.c', 'measure.c', 'scalar.c', 'sse2.c')
library_sources += kernel_sources
