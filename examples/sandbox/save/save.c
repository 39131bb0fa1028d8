// When to write what. save_format.h describes the files, and why a stop cannot harm them.
#include "save.h"

#include "save_format.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// Only writing the world out tells its size. That is tried when the journal is MEASURE_RATIO times
// the last size, and kept if the journal is still COMPACT_RATIO times the new one.
enum { MEASURE_RATIO = 4, COMPACT_RATIO = 3, SMALL_JOURNAL = 64 * 1024 };

struct save {
    char folder[MAX_FOLDER_LENGTH + 1];
    int lock;
    document *contents;
    document_feed *feed;
    buffer unwritten; // the feed gives a change once, so it waits here until it is on disk
    manifest written; // what is on disk in the journal
    // False if the manifest on disk may be older than `written`. A replacement that failed may yet
    // have happened, so until one succeeds both journals must stay.
    bool committed;
    uint64_t saved_revision;
    uint64_t measure_at; // a length of the journal
};

// The folder itself is locked, so no file is made for it, and the system lets go after a kill.
static bool enter_folder(save *self) {
    if (mkdir(self->folder, 0777) == 0) {
        if (!file_sync_name(self->folder)) {
            return false;
        }
    } else if (errno != EEXIST) {
        complain("cannot create the world '%s': %s", self->folder, strerror(errno));
        return false;
    }
    self->lock = open(self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->lock < 0 || flock(self->lock, LOCK_EX | LOCK_NB) != 0) {
        complain("cannot open the world '%s': %s", self->folder,
                 errno == EWOULDBLOCK ? "it is in use by another program" : strerror(errno));
        return false;
    }
    return true;
}

static void expect_size(save *self, size_t live_size) {
    self->measure_at = (uint64_t)live_size * MEASURE_RATIO + SMALL_JOURNAL;
}

// The journal already holds what was loaded.
static void skip_loaded(save *self) {
    buffer loaded = {0};
    if (self->written.generation > 0) {
        journal_record(self->feed, &loaded);
    }
    expect_size(self, loaded.size);
    free(loaded.bytes);
}

static bool commit(save *self) {
    self->committed = self->committed || manifest_write(self->folder, &self->written);
    return self->committed;
}

save *save_open(const char *folder, document *contents) {
    size_t length = strlen(folder);
    if (length > MAX_FOLDER_LENGTH) {
        complain("cannot open the world '%s': %s", folder, strerror(ENAMETOOLONG));
        return NULL;
    }
    save *self = allocate(1, sizeof *self);
    memcpy(self->folder, folder, length + 1);
    self->lock = -1;
    self->contents = contents;
    // Committing at once creates a new world, and finds a read-only one before any work is done.
    if (!enter_folder(self) || !folder_load(folder, contents, &self->written) || !commit(self)) {
        save_close(self);
        return NULL;
    }
    folder_tidy(folder, &self->written);
    self->feed = document_feed_create(contents);
    skip_loaded(self);
    self->saved_revision = document_revision(contents);
    return self;
}

void save_close(save *self) {
    if (self == NULL) {
        return;
    }
    if (self->feed != NULL) {
        document_feed_destroy(self->feed);
    }
    if (self->lock >= 0) {
        close(self->lock);
    }
    free(self->unwritten.bytes);
    free(self);
}

static bool write_changes(save *self) {
    journal_record(self->feed, &self->unwritten);
    if (self->unwritten.size == 0) {
        return true;
    }
    bool written = self->written.generation == 0
                       ? journal_begin(self->folder, &self->written, &self->unwritten)
                       : journal_extend(self->folder, &self->written, &self->unwritten);
    if (written) {
        self->unwritten.size = 0;
        self->committed = false;
    }
    return written;
}

// Everything is already saved, so a failure here costs only space.
static void compact(save *self) {
    document_feed *fresh = document_feed_create(self->contents);
    buffer whole = {0};
    journal_record(fresh, &whole);
    expect_size(self, whole.size);
    if (self->written.length >= (uint64_t)whole.size * COMPACT_RATIO) {
        if (journal_begin(self->folder, &self->written, &whole)) {
            document_feed *old = self->feed;
            self->feed = fresh;
            fresh = old;
            self->committed = false;
            commit(self);
        } else {
            self->measure_at += self->written.length; // or every save would try again
        }
        if (self->committed) {
            folder_tidy(self->folder, &self->written);
        }
    }
    document_feed_destroy(fresh);
    free(whole.bytes);
}

bool save_now(save *self) {
    if (!write_changes(self) || !commit(self)) {
        return false;
    }
    self->saved_revision = document_revision(self->contents);
    if (self->written.length >= self->measure_at) {
        compact(self);
    }
    return true;
}

bool save_is_current(const save *self) {
    return self->saved_revision == document_revision(self->contents);
}
