#include "save_format.h"

#include "support.h"
#include "wire.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT = 1, MAGIC_SIZE = 8, CHECKSUM_SIZE = 8 };

static const char manifest_magic[] = "SANDBOXM";
static const char journal_magic[] = "SANDBOXJ";

typedef struct file_path {
    char text[PATH_MAX + NAME_MAX];
} file_path;

static file_path path_of(const char *folder, const char *name) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static file_path journal_path(const char *folder, uint64_t generation) {
    char name[32];
    snprintf(name, sizeof name, "journal.%" PRIu64, generation);
    return path_of(folder, name);
}

// ---- Writing -----------------------------------------------------------------------------------

bool manifest_write(const char *folder, const manifest *state) {
    buffer out = {0};
    buffer_append(&out, manifest_magic, MAGIC_SIZE);
    wire_put_u32(&out, FORMAT);
    wire_put_u64(&out, state->generation);
    wire_put_u64(&out, state->length);
    wire_put_u64(&out, state->checksum);
    wire_put_u64(&out, checksum(EMPTY_CHECKSUM, out.bytes, out.size));
    file_path path = path_of(folder, "manifest");
    bool written = file_replace(path.text, out.bytes, out.size);
    free(out.bytes);
    return written;
}

void journal_record(document_feed *feed, buffer *records) {
    buffer changes = {0};
    if (document_feed_next(feed, &changes)) {
        wire_put_u64(records, changes.size);
        buffer_append(records, changes.bytes, changes.size);
    }
    free(changes.bytes);
}

bool journal_extend(const char *folder, manifest *state, const buffer *records) {
    file_path path = journal_path(folder, state->generation);
    if (!file_write_from(path.text, (size_t)state->length, records->bytes, records->size)) {
        return false;
    }
    state->length += records->size;
    state->checksum = checksum(state->checksum, records->bytes, records->size);
    return true;
}

bool journal_begin(const char *folder, manifest *state, const buffer *records) {
    buffer whole = {0};
    buffer_append(&whole, journal_magic, MAGIC_SIZE);
    if (records->size > 0) {
        buffer_append(&whole, records->bytes, records->size);
    }
    manifest next = {.generation = state->generation + 1, .checksum = EMPTY_CHECKSUM};
    bool written = journal_extend(folder, &next, &whole);
    free(whole.bytes);
    if (written) {
        *state = next;
    }
    return written;
}

// ---- Leftovers ---------------------------------------------------------------------------------

typedef struct leftover {
    file_path path;
    const char *magic;
    uint64_t generation; // 0 for a temporary manifest
} leftover;

// Whether the name is the prefix, a number as we would write it, and the suffix.
static bool is_numbered(const char *name, const char *prefix, const char *suffix,
                        uint64_t *number) {
    if (strncmp(name, prefix, strlen(prefix)) != 0) {
        return false;
    }
    *number = strtoull(name + strlen(prefix), NULL, 10);
    char ours[64];
    snprintf(ours, sizeof ours, "%s%" PRIu64 "%s", prefix, *number, suffix);
    return strcmp(name, ours) == 0;
}

// The next file with one of our names that the manifest does not use.
static bool next_leftover(DIR *listing, const char *folder, const manifest *state, leftover *item) {
    for (struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        uint64_t number = 0;
        if (is_numbered(entry->d_name, "manifest.", ".tmp", &number)) {
            *item = (leftover){path_of(folder, entry->d_name), manifest_magic, 0};
            return true;
        }
        if (is_numbered(entry->d_name, "journal.", "", &number) && number != 0 &&
            number != state->generation) {
            *item = (leftover){path_of(folder, entry->d_name), journal_magic, number};
            return true;
        }
    }
    return false;
}

// It may have stopped within the magic, and a power cut may have left zeros for any of it.
static bool is_ours(const leftover *item) {
    struct stat facts;
    bool regular = lstat(item->path.text, &facts) == 0 && S_ISREG(facts.st_mode);
    FILE *file = regular ? fopen(item->path.text, "rb") : NULL;
    if (file == NULL) {
        return false;
    }
    char start[MAGIC_SIZE];
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    for (size_t i = 0; i < size; i++) {
        if (start[i] != item->magic[i] && start[i] != 0) {
            return false;
        }
    }
    return true;
}

void folder_tidy(const char *folder, const manifest *state) {
    DIR *listing = opendir(folder);
    if (listing == NULL) {
        return;
    }
    for (leftover item; next_leftover(listing, folder, state, &item);) {
        if (is_ours(&item)) {
            unlink(item.path.text);
        }
    }
    closedir(listing);
    file_path path = journal_path(folder, state->generation);
    struct stat facts;
    if (state->generation > 0 && stat(path.text, &facts) == 0 &&
        facts.st_size > (off_t)state->length && truncate(path.text, (off_t)state->length) != 0) {
        complain("cannot trim '%s': %s", path.text, strerror(errno));
    }
}

// ---- Loading -----------------------------------------------------------------------------------

// Returns whether there is no fault.
static bool accept_unless(const file_path *path, const char *fault) {
    if (fault != NULL) {
        complain("cannot open the world: '%s' %s. Nothing has been changed.", path->text, fault);
    }
    return fault == NULL;
}

static bool is_absent(const file_path *path) {
    struct stat facts;
    return lstat(path->text, &facts) != 0 && errno == ENOENT;
}

static const char *parse_manifest(const buffer *file, manifest *state) {
    size_t start = file->size < MAGIC_SIZE ? file->size : MAGIC_SIZE;
    if (start > 0 && memcmp(file->bytes, manifest_magic, start) != 0) {
        return "is damaged, or is not a sandbox file";
    }
    if (file->size < MAGIC_SIZE + sizeof(uint32_t) + CHECKSUM_SIZE) {
        return "is damaged: it is cut short";
    }
    size_t body = file->size - CHECKSUM_SIZE;
    wire_reader end = {.next = file->bytes + body, .left = CHECKSUM_SIZE};
    if (wire_get_u64(&end) != checksum(EMPTY_CHECKSUM, file->bytes, body)) {
        return "is damaged: its checksum is wrong";
    }
    wire_reader in = {.next = file->bytes + MAGIC_SIZE, .left = body - MAGIC_SIZE};
    uint32_t format = wire_get_u32(&in);
    if (format > FORMAT) {
        return "is from a newer release";
    }
    state->generation = wire_get_u64(&in);
    state->length = wire_get_u64(&in);
    state->checksum = wire_get_u64(&in);
    bool agrees = state->generation == 0 ? state->length == 0 : state->length >= MAGIC_SIZE;
    bool whole = format == FORMAT && !in.overrun && in.left == 0;
    return whole && agrees ? NULL : "is damaged: its fields make no sense";
}

static bool load_manifest(const file_path *path, manifest *state) {
    buffer file;
    bool loaded = file_read(path->text, &file) && accept_unless(path, parse_manifest(&file, state));
    free(file.bytes);
    return loaded;
}

static bool check_leftover(const leftover *item, const char *folder, const manifest *state) {
    if (!is_ours(item)) {
        return accept_unless(&item->path, "cannot be read as a sandbox file");
    }
    struct stat facts;
    if (item->generation == 0 || (stat(item->path.text, &facts) == 0 && facts.st_size == 0)) {
        return true;
    }
    file_path path = path_of(folder, "manifest");
    if (is_absent(&path)) {
        return accept_unless(&path, "is missing, though there is a journal beside it");
    }
    bool expected = item->generation <= state->generation + 1;
    return accept_unless(&item->path, expected ? NULL : "is newer than the manifest beside it");
}

static bool check_leftovers(const char *folder, const manifest *state) {
    DIR *listing = opendir(folder);
    if (listing == NULL) {
        complain("cannot list '%s': %s", folder, strerror(errno));
        return false;
    }
    bool harmless = true;
    for (leftover item; harmless && next_leftover(listing, folder, state, &item);) {
        harmless = check_leftover(&item, folder, state);
    }
    closedir(listing);
    return harmless;
}

static const char *check_journal(const buffer *file, const manifest *state) {
    if (file->size >= MAGIC_SIZE && memcmp(file->bytes, journal_magic, MAGIC_SIZE) != 0) {
        return "is damaged, or is not a sandbox file";
    }
    if (file->size < state->length) {
        return "is damaged: it is cut short";
    }
    uint64_t sum = checksum(EMPTY_CHECKSUM, file->bytes, (size_t)state->length);
    return sum == state->checksum ? NULL : "is damaged: its checksum is wrong";
}

static bool replay(const file_path *path, const buffer *file, size_t length, document *contents) {
    wire_reader in = {.next = file->bytes + MAGIC_SIZE, .left = length - MAGIC_SIZE};
    while (in.left > 0) {
        uint64_t size = wire_get_u64(&in);
        const unsigned char *changes = wire_get_bytes(&in, size);
        if (changes == NULL) {
            return accept_unless(path, "is damaged: a change set runs past its end");
        }
        dynmesh_error error = {0};
        if (!document_merge(contents, changes, (size_t)size, &error)) {
            char fault[sizeof error.message + 32];
            snprintf(fault, sizeof fault, "is damaged: %s", error.message);
            return accept_unless(path, fault);
        }
    }
    return true;
}

static bool load_journal(const char *folder, const manifest *state, document *contents) {
    file_path path = journal_path(folder, state->generation);
    if (is_absent(&path)) {
        return accept_unless(&path, "is missing");
    }
    buffer file;
    bool loaded = file_read(path.text, &file) &&
                  accept_unless(&path, check_journal(&file, state)) &&
                  replay(&path, &file, (size_t)state->length, contents);
    free(file.bytes);
    return loaded;
}

bool folder_load(const char *folder, document *contents, manifest *state) {
    *state = (manifest){.checksum = EMPTY_CHECKSUM};
    file_path path = path_of(folder, "manifest");
    return (is_absent(&path) || load_manifest(&path, state)) && check_leftovers(folder, state) &&
           (state->generation == 0 || load_journal(folder, state, contents));
}
