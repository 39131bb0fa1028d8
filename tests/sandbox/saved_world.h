// A save in the folder "world", under the current one, and its files.
#ifndef TESTS_SANDBOX_SAVED_WORLD_H
#define TESTS_SANDBOX_SAVED_WORLD_H

#include "random_edits.h"
#include "support/test.h"

#include "save.h"

#include <glob.h>
#include <stdio.h>

static inline buffer read_file(const char *path) {
    buffer file;
    require(file_read(path, &file));
    return file;
}

static inline void write_file(const char *path, const void *bytes, size_t size) {
    require(file_write_from(path, 0, bytes, size));
}

static inline size_t count_files(const char *pattern) {
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static inline void remove_world(void) {
    glob_t found = {0};
    glob("world/*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        remove(found.gl_pathv[i]);
    }
    globfree(&found);
    remove("world");
}

// Every name and every byte.
static inline buffer read_world(void) {
    buffer all = {0};
    glob_t found = {0};
    require(glob("world/*", GLOB_MARK, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        buffer_append(&all, path, strlen(path) + 1);
        buffer file = path[strlen(path) - 1] == '/' ? (buffer){0} : read_file(path);
        if (file.size > 0) {
            buffer_append(&all, file.bytes, file.size);
        }
        free(file.bytes);
    }
    globfree(&found);
    return all;
}

typedef struct world {
    document *contents;
    save *store;
} world;

static inline world open_world(void) {
    world self = {.contents = document_create()};
    self.store = save_open("world", self.contents);
    require(self.store != NULL);
    return self;
}

// Returns the digest.
static inline uint64_t close_world(world self) {
    uint64_t digest = document_digest(self.contents);
    save_close(self.store);
    document_destroy(self.contents);
    return digest;
}

static inline void edit(world self, rng *random) {
    for (int i = 0; i < 3; i++) {
        command order = random_command(random, 3);
        document_run(self.contents, &order);
    }
    command order = raise_at(16, 16, 10);
    document_run(self.contents, &order);
}

// Its journal is journal.1.
static inline uint64_t create_world(void) {
    remove_world();
    world self = open_world();
    rng random = {1};
    for (int i = 0; i < 3; i++) {
        edit(self, &random);
        require(save_now(self.store));
    }
    return close_world(self);
}

#endif
