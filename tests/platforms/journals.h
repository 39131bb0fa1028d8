// The journals that platforms exchange. Their content is a formula in integers, so that no compiler
// or floating-point unit has a say in it.
#ifndef TESTS_PLATFORMS_JOURNALS_H
#define TESTS_PLATFORMS_JOURNALS_H

#include "patch/kit.h"

// Each type of position, with each index format.
enum { TYPE_COUNT = DYNMESH_UINT_BITS + 1, JOURNAL_COUNT = 3 * TYPE_COUNT, JOURNAL_STEPS = 8 };

// A journal's content after the patch numbered `step`.
model *journal_model(uint32_t journal, uint32_t step);

// As this platform writes it.
patch_log journal_write(uint32_t journal);

#endif
