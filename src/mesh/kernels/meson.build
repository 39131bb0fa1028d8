kernel_sources = files('avx2.c', 'decode.c', 'measure.c', 'neon.c', 'scalar.c', 'sse2.c', 'wasm.c')
library_sources += kernel_sources
