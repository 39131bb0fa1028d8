#include "file.h"

#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void buffer_write(buffer *self, size_t offset, const void *bytes, size_t size) {
    size_t end = offset + size;
    if (self->bytes == NULL || end > self->room) {
        self->room = end > 2 * self->room ? end : 2 * self->room;
        unsigned char *larger = allocate(self->room, 1);
        if (self->bytes != NULL) {
            memcpy(larger, self->bytes, self->size);
        }
        free(self->bytes);
        self->bytes = larger;
    }
    memcpy(self->bytes + offset, bytes, size);
    self->size = end > self->size ? end : self->size;
}

uint64_t checksum(uint64_t sum, const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        sum = (sum ^ bytes[i]) * 0x100000001B3U;
    }
    return sum;
}

void buffer_append(buffer *self, const void *bytes, size_t size) {
    buffer_write(self, self->size, bytes, size);
}

// Below, a step returns why it failed, or NULL.

static const char *check_regular(const struct stat *facts) {
    if (S_ISDIR(facts->st_mode)) {
        return strerror(EISDIR);
    }
    return S_ISREG(facts->st_mode) ? NULL : "it is not a regular file";
}

static bool report(const char *verb, const char *path, const char *failure) {
    if (failure != NULL) {
        complain("cannot %s '%s': %s", verb, path, failure);
    }
    return failure == NULL;
}

// ---- Reading -----------------------------------------------------------------------------------

static const char *read_all(int file, buffer *contents) {
    struct stat facts;
    const char *failure = fstat(file, &facts) != 0 ? strerror(errno) : check_regular(&facts);
    while (failure == NULL) {
        unsigned char chunk[1 << 16];
        ssize_t count = read(file, chunk, sizeof chunk);
        if (count == 0) {
            break;
        }
        if (count > 0) {
            buffer_append(contents, chunk, (size_t)count);
        } else if (errno != EINTR) {
            failure = strerror(errno);
        }
    }
    return failure;
}

bool file_read(const char *path, buffer *contents) {
    *contents = (buffer){0};
    int file = open(path, O_RDONLY | O_NONBLOCK); // or a pipe would wait for a writer
    if (file < 0) {
        return report("read", path, strerror(errno));
    }
    const char *failure = read_all(file, contents);
    close(file);
    if (failure != NULL) {
        free(contents->bytes);
        *contents = (buffer){0};
    }
    return report("read", path, failure);
}

// ---- Replacing ---------------------------------------------------------------------------------

// The new file is made beside the old, because only a rename within one file system is atomic.
typedef struct replacement {
    char target[PATH_MAX];
    char temporary[PATH_MAX + 16];
    int file;
} replacement;

// realpath cannot do this, since it fails on a link to a file that does not exist yet.
static const char *follow_links(const char *path, char target[PATH_MAX]) {
    enum { MOST_LINKS = 40 };
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX) {
        return strerror(ENAMETOOLONG);
    }
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        char link[PATH_MAX];
        ssize_t length = readlink(target, link, sizeof link);
        if (length < 0) {
            bool is_end = errno == EINVAL || (errno == ENOENT && path[0] != '\0');
            return is_end ? NULL : strerror(errno);
        }
        const char *slash = strrchr(target, '/');
        size_t folder = slash != NULL && link[0] != '/' ? (size_t)(slash + 1 - target) : 0;
        if (folder + (size_t)length >= PATH_MAX) {
            return strerror(ENAMETOOLONG);
        }
        memcpy(target + folder, link, (size_t)length);
        target[folder + (size_t)length] = '\0';
    }
    return strerror(ELOOP);
}

char *file_target(const char *path) {
    char target[PATH_MAX];
    if (!report("write", path, follow_links(path, target))) {
        return NULL;
    }
    size_t size = strlen(target) + 1;
    return memcpy(allocate(size, 1), target, size);
}

// A rename would replace a device or a read-only file without complaint, so those are refused here.
static const char *find_target(replacement *self, const char *path) {
    const char *failure = follow_links(path, self->target);
    if (failure != NULL) {
        return failure;
    }
    struct stat facts;
    if (stat(path, &facts) != 0) {
        return errno == ENOENT ? NULL : strerror(errno);
    }
    if (access(path, W_OK) != 0) {
        return strerror(errno);
    }
    return check_regular(&facts);
}

// Takes the first free name, since another may be in use by a second program.
static const char *create_temporary(replacement *self) {
    struct stat old;
    bool exists = stat(self->target, &old) == 0;
    mode_t mode = exists ? old.st_mode & 0777 : 0666;
    unsigned number = 0;
    do {
        snprintf(self->temporary, sizeof self->temporary, "%s.%u.tmp", self->target, number++);
        self->file = open(self->temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
    } while (self->file < 0 && errno == EEXIST);
    if (self->file < 0) {
        return strerror(errno);
    }
    if (exists) {
        // Gives back what the umask took. A file system without permissions may refuse.
        (void)fchmod(self->file, mode);
    }
    return NULL;
}

static bool begin(replacement *self, const char *path) {
    const char *failure = find_target(self, path);
    return report("write", path, failure != NULL ? failure : create_temporary(self));
}

static const char *write_to_disk(int file, const unsigned char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, bytes + done, size - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return strerror(errno);
        }
    }
    return fsync(file) != 0 ? strerror(errno) : NULL;
}

// Until this, a power cut could undo the rename. EINVAL is from a file system that has no such
// step.
static const char *sync_folder(char *path) {
    int folder = open(dirname(path), O_RDONLY);
    if (folder < 0) {
        return strerror(errno);
    }
    const char *failure = fsync(folder) != 0 && errno != EINVAL ? strerror(errno) : NULL;
    close(folder);
    return failure;
}

bool file_replace(const char *path, const void *bytes, size_t size) {
    replacement next = {.file = -1};
    if (!begin(&next, path)) {
        return false;
    }
    const char *failure = write_to_disk(next.file, bytes, size);
    if (close(next.file) != 0 && failure == NULL) {
        failure = strerror(errno);
    }
    if (failure == NULL && rename(next.temporary, next.target) != 0) {
        failure = strerror(errno);
    }
    if (failure != NULL) {
        unlink(next.temporary);
        return report("write", path, failure);
    }
    return report("sync the folder of", path, sync_folder(next.target));
}

bool file_can_replace(const char *path) {
    replacement trial = {.file = -1};
    if (!begin(&trial, path)) {
        return false;
    }
    close(trial.file);
    unlink(trial.temporary);
    return true;
}

// ---- Extending ---------------------------------------------------------------------------------

// A write beyond the end would leave a gap without complaint.
static const char *seek_within(int file, size_t offset) {
    struct stat facts;
    if (fstat(file, &facts) != 0 || lseek(file, (off_t)offset, SEEK_SET) < 0) {
        return strerror(errno);
    }
    return facts.st_size < (off_t)offset ? "it has been cut short" : check_regular(&facts);
}

bool file_write_from(const char *path, size_t offset, const void *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_NONBLOCK | (offset == 0 ? O_CREAT | O_TRUNC : 0), 0666);
    if (file < 0) {
        return report("write", path, strerror(errno));
    }
    const char *failure = seek_within(file, offset);
    if (failure == NULL) {
        failure = write_to_disk(file, bytes, size);
    }
    if (close(file) != 0 && failure == NULL) {
        failure = strerror(errno);
    }
    return report("write", path, failure) && (offset > 0 || file_sync_name(path));
}

bool file_sync_name(const char *path) {
    char copy[PATH_MAX];
    bool fits = snprintf(copy, sizeof copy, "%s", path) < PATH_MAX;
    return report("sync the folder of", path, fits ? sync_folder(copy) : strerror(ENAMETOOLONG));
}
