#include "journal.h"

#include "xxh64.h"

// ---- Finding entries ---------------------------------------------------------------------------

// The link that holds the entry with this key, or DYNMESH_NONE where that would go.
static uint32_t *link_of_key(dm_journal *journal, int tree, uint64_t key) {
    uint32_t *link = &journal->roots[tree];
    for (uint64_t path = key; *link != DYNMESH_NONE; path >>= 1) {
        dm_key_node *node = &journal->entries[*link].nodes[tree];
        if (node->key == key) {
            break;
        }
        link = &node->children[path & 1];
    }
    return link;
}

// Enters the entry that is being added, unless an earlier one has the key. Returns whether one has.
static bool enter_key(dm_journal *journal, int tree, uint64_t key) {
    uint32_t *link = link_of_key(journal, tree, key);
    if (*link != DYNMESH_NONE) {
        return true;
    }
    *link = journal->count;
    journal->entries[*link].nodes[tree] = (dm_key_node){key, {DYNMESH_NONE, DYNMESH_NONE}};
    return false;
}

static uint64_t key_of_header(const dm_header *header) {
    const uint64_t fields[] = {header->from_digest, header->to_digest, header->source,
                               header->sequence, header->flags};
    return dynmesh__xxh64((const unsigned char *)fields, sizeof fields, 0);
}

static const dm_header *header_of_entry(const dm_journal *journal, uint32_t number) {
    return &journal->entries[number].patch.header;
}

// ---- Linking patches ---------------------------------------------------------------------------

static bool fits_entry(const dm_journal *journal, const dm_header *header, uint32_t number) {
    uint64_t digest = header_of_entry(journal, number)->to_digest;
    return header->to_digest == digest || dm_would_change(header, digest);
}

// Links the entry that is being added to its base, if it has one, and moves `held` and `newest`.
// False if the patch neither has a base nor can be a repeat.
static bool link_entry(dm_journal *journal) {
    uint32_t number = journal->count;
    dm_journal_entry *entry = &journal->entries[number];
    const dm_header *header = &entry->patch.header;
    const dm_header *held = header_of_entry(journal, journal->held);
    bool older = number > 0 && dm_is_older(header, header_of_entry(journal, journal->newest));
    bool may_repeat = enter_key(journal, DM_BY_HEADER, key_of_header(header)) || older;
    bool taken = true;
    if (number == 0) {
        entry->base = DYNMESH_NONE;
    } else if (fits_entry(journal, header, journal->held)) {
        entry->base = journal->held;
        taken = header->to_digest != held->to_digest || !dm_is_older(header, held);
    } else if (!older && fits_entry(journal, header, journal->newest)) {
        entry->base = journal->newest;
    } else {
        entry->base = *link_of_key(journal, DM_BY_RESULT, header->from_digest);
        if (older && !dm_is_older(header, held)) {
            // It repeats something later than what is held, so the journal had not gone back.
            journal->held = journal->newest;
        }
        if (entry->base == DYNMESH_NONE) {
            return may_repeat;
        }
        taken = !may_repeat;
    }
    journal->held = taken ? number : journal->held;
    journal->newest = taken && !older ? number : journal->newest;
    if (!may_repeat) {
        journal->roots[DM_BY_RESULT] = DYNMESH_NONE;
    }
    (void)enter_key(journal, DM_BY_RESULT, header->to_digest);
    return true;
}

static dynmesh_status add_entry(const dynmesh_patcher *patcher, dm_journal *journal,
                                const dm_parsed *patch, dynmesh_error *error) {
    uint32_t number = journal->count;
    if (number == 0 && !patch->layout) {
        return DM_FAIL(error, DYNMESH_NEEDS_FULL, "a journal must start with a full patch");
    }
    dm_journal_entry *entries =
        number == DYNMESH_NONE
            ? NULL
            : dynmesh__grow(&patcher->allocator, journal->entries, sizeof *entries,
                            (size_t)number + 1, &journal->capacity);
    if (!entries) {
        return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a journal's patches");
    }
    journal->entries = entries;
    dm_journal_entry *entry = &entries[number];
    *entry = (dm_journal_entry){.patch = *patch};
    if (!link_entry(journal)) {
        return DM_FAIL(error, DYNMESH_NEEDS_FULL,
                       "the patch is for content %016llx, but those before it make %016llx",
                       (unsigned long long)patch->header.from_digest,
                       (unsigned long long)header_of_entry(journal, journal->held)->to_digest);
    }
    entry->held = patcher->skip_older ? journal->newest : journal->held;
    journal->count++;
    return DYNMESH_OK;
}

// ---- Telling a crash from damage ---------------------------------------------------------------

static dynmesh_status check_patch(const dynmesh_patcher *patcher, const unsigned char *bytes,
                                  size_t size, dm_parsed *patch, dynmesh_error *error) {
    dm_content whole;
    dynmesh_status status = dynmesh__parse_patch(bytes, size, patch, error);
    return status || !patch->layout ? status : dynmesh__read_whole(patcher, patch, &whole, error);
}

// Whether no good patch follows the bad one that these bytes start with.
//
// A place costs a constant unless it holds a right preamble, and then it costs the size declared
// there. The patches that one crash tears do not overlap, so their sizes add up to no more than the
// bytes. Input that declares far more is not from a crash, and refusing it keeps the search linear.
static bool is_torn_end(const dynmesh_patcher *patcher, dm_journal *journal,
                        const unsigned char *bytes, size_t size) {
    size_t own_size = 0; // stays 0 unless the bad patch is there at its full length
    (void)dynmesh__parse_preamble(bytes, size, &own_size, NULL);
    uint64_t allowance = 4 * (uint64_t)size;
    for (size_t at = 1; at + DM_PATCH_PREAMBLE <= size; at++) {
        if (memcmp(bytes + at, DM_PATCH_MAGIC, 4) != 0) {
            continue;
        }
        size_t declared = 0;
        (void)dynmesh__parse_preamble(bytes + at, size - at, &declared, NULL);
        if (declared > allowance) {
            return false;
        }
        allowance -= declared;
        dm_parsed patch;
        dynmesh_status status = check_patch(patcher, bytes + at, size - at, &patch, NULL);
        // A hole in the torn patch can show what the disk held before, such as a copy of the file.
        bool stale =
            !status && at + declared <= own_size &&
            *link_of_key(journal, DM_BY_HEADER, key_of_header(&patch.header)) != DYNMESH_NONE;
        if (status != DYNMESH_DAMAGED && status != DYNMESH_TRUNCATED && !stale) {
            return false;
        }
    }
    return true;
}

// `error` tells what is wrong with the patch that the bytes start with, which is not the first.
static dynmesh_status judge_bad_patch(const dynmesh_patcher *patcher, dm_journal *journal,
                                      const unsigned char *bytes, size_t size,
                                      dynmesh_error *error) {
    if (is_torn_end(patcher, journal, bytes, size)) {
        return DYNMESH_TRUNCATED;
    }
    const dynmesh_error cause = *error;
    return DM_FAIL(error, DYNMESH_DAMAGED, "%s, and more patches follow it", cause.message);
}

// ---- The whole ---------------------------------------------------------------------------------

dynmesh_status dynmesh__read_journal(const dynmesh_patcher *patcher, const unsigned char *bytes,
                                     size_t size, dm_journal *journal, dynmesh_error *error) {
    *journal = (dm_journal){.roots = {DYNMESH_NONE, DYNMESH_NONE}};
    dynmesh_status status;
    do {
        dm_parsed patch;
        status = check_patch(patcher, bytes, size, &patch, error);
        if (!status) {
            status = add_entry(patcher, journal, &patch, error);
            bytes = patch.end;
            size -= patch.size;
        } else if (journal->count && (status == DYNMESH_DAMAGED || status == DYNMESH_TRUNCATED)) {
            status = judge_bad_patch(patcher, journal, bytes, size, error);
        }
    } while (!status && size);
    uint32_t last = journal->count ? journal->entries[journal->count - 1].held : DYNMESH_NONE;
    for (uint32_t number = last; number != DYNMESH_NONE; number = journal->entries[number].base) {
        journal->entries[number].applies = true;
    }
    return status;
}
