// A world's folder, format 1. Numbers are little-endian, and checksums are 64-bit FNV-1a.
//
//   manifest     "SANDBOXM"
//                u32  format
//                u64  generation: the N of the journal, or 0 before the first save, which has none
//                u64  length: how much of the journal is committed
//                u64  checksum of that much of the journal
//                u64  checksum of the manifest before this field
//   journal.N    "SANDBOXJ", then any number of: u64 size, and a change set of that size
//
// Every format's manifest begins with the magic and the format, and ends with its own checksum. So
// a newer save is never taken for a damaged one.
//
// The world is land.h's with the journal's change sets merged in order. Unedited sheets are not
// stored. A sheet's first patch in a journal is a full one.
//
// 1. The manifest is written before any journal, and only ever replaced whole. That is the commit.
// 2. What a manifest commits is on disk before it is, and never changes.
// 3. So a stop can leave only these: bytes past the committed length, the next generation's
//    journal, older journals, and manifest.N.tmp. They are ignored. Anything else is damage.
#ifndef EXAMPLES_SANDBOX_SAVE_FORMAT_H
#define EXAMPLES_SANDBOX_SAVE_FORMAT_H

#include "document.h"

#include <limits.h>

typedef struct manifest {
    uint64_t generation;
    uint64_t length;
    uint64_t checksum;
} manifest;

enum { MAX_FOLDER_LENGTH = PATH_MAX - 64 }; // which leaves room for the names above

// Each function that fails has said why.

bool manifest_write(const char *folder, const manifest *state);

// Appends the feed's next change set as a journal holds it, if there is one.
void journal_record(document_feed *feed, buffer *records);

// These put records on disk, after those of `state` or in the next generation, and then update it.
bool journal_extend(const char *folder, manifest *state, const buffer *records);
bool journal_begin(const char *folder, manifest *state, const buffer *records);

// Checks everything, and merges the journal into `contents`. Changes nothing on disk.
bool folder_load(const char *folder, document *contents, manifest *state);

// Removes what rule 3 ignores. `state` must be the manifest on disk. What resists is left.
void folder_tidy(const char *folder, const manifest *state);

#endif
