// What the golden files hold, by formula. A formula never changes once its files exist.
#ifndef TESTS_PATCH_SAMPLES_H
#define TESTS_PATCH_SAMPLES_H

#include "kit.h"

enum { SAMPLE_COUNT = 4, SAMPLE_STEPS = 7 };

// A sample's content after the patch numbered `step`.
model *sample_model(uint32_t sample, uint32_t step);

// As this release writes it.
patch_log sample_journal(uint32_t sample);

// `kind` is the end of the file's name, such as "full" or "journal".
patch_log read_golden(const char *folder, uint32_t sample, const char *kind);

#endif
