// Whole files, for work that must survive a crash. Each function that fails has said why.
#ifndef EXAMPLES_FILE_H
#define EXAMPLES_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bytes in memory. It starts as {0}, and `bytes` is for free().
typedef struct buffer {
    unsigned char *bytes;
    size_t size;
    size_t room;
} buffer;

// Grows the buffer if need be. A gap before `offset` reads as zero.
void buffer_write(buffer *self, size_t offset, const void *bytes, size_t size);
void buffer_append(buffer *self, const void *bytes, size_t size);

// 64-bit FNV-1a. It carries on from an earlier sum, which starts as EMPTY_CHECKSUM.
#define EMPTY_CHECKSUM UINT64_C(0xCBF29CE484222325)
uint64_t checksum(uint64_t sum, const unsigned char *bytes, size_t size);

// Reads all of a regular file. There is nothing to free after a failure.
bool file_read(const char *path, buffer *contents);

// Creates or replaces a file. Whenever the program or the machine stops, `path` holds all the old
// bytes or all the new, though a PATH.N.tmp may be left beside it. The file keeps its permissions,
// and a symbolic link is followed, even to a file that does not exist yet.
bool file_replace(const char *path, const void *bytes, size_t size);

// The file that file_replace would write, after following links. For free(), or NULL on failure.
char *file_target(const char *path);

// Whether file_replace could begin, to ask before the work is done. Changes nothing.
bool file_can_replace(const char *path);

// Writes from `offset` on, and returns once that is on disk. The bytes before it must be there, and
// are left alone. With an offset of 0 the file is created or emptied. This is not atomic.
bool file_write_from(const char *path, size_t offset, const void *bytes, size_t size);

// Returns once the name of a new file or folder would outlast a power cut.
bool file_sync_name(const char *path);

#endif
