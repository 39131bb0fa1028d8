// Checking mode: finding writes that no call had asked for.
#include "edit.h"

#define DM_GUARD_BYTE 0xA5

static const char *element_word(uint32_t slot) {
    return slot == DYNMESH_INDICES ? "index" : "vertex";
}

void dynmesh__write_guard(dm_draft *draft) {
    draft->guard_at = draft->count;
    memset(dm_element(draft->array, 0) - DM_GUARD_SIZE, DM_GUARD_BYTE, DM_GUARD_SIZE);
    memset(dm_element(draft->array, draft->count), DM_GUARD_BYTE, DM_GUARD_SIZE);
}

bool dynmesh__check_guard(dynmesh_edit *edit, uint32_t slot) {
    const dm_draft *draft = dm_draft_in(edit, slot);
    const unsigned char *guard = dm_element(draft->array, draft->guard_at);
    const unsigned char *lead = dm_element(draft->array, 0) - DM_GUARD_SIZE;
    for (uint32_t i = 0; i < DM_GUARD_SIZE; i++) {
        if (lead[i] != DM_GUARD_BYTE) {
            (void)DM_SPOIL(edit, DYNMESH_STRAY_WRITE, slot, DYNMESH_NONE,
                           "memory before %s 0 was written", element_word(slot));
            return false;
        }
        if (guard[i] != DM_GUARD_BYTE) {
            uint32_t element = draft->guard_at + i / draft->array->stride;
            (void)DM_SPOIL(edit, DYNMESH_STRAY_WRITE, slot, element,
                           "%s %u was written, past the end of %u", element_word(slot), element,
                           draft->guard_at);
            return false;
        }
    }
    return true;
}

// Whether an element is as the base has it, or zero if it has been added.
static bool is_unwritten(const dynmesh_edit *edit, uint32_t slot, uint32_t index) {
    const dm_draft *draft = dm_draft_in(edit, slot);
    const unsigned char *bytes = dm_element(draft->array, index);
    size_t size = draft->array->stride;
    if (index < draft->kept) {
        return memcmp(bytes, dm_element(dm_base_array(edit, slot), index), size) == 0;
    }
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool dynmesh__check_unmarked(dynmesh_edit *edit, uint32_t slot) {
    const dm_draft *draft = dm_draft_in(edit, slot);
    const uint64_t *marked = draft->array->changes->marks.words;
    for (uint32_t i = 0; i < draft->count; i++) {
        if (!(marked[i >> 6] >> (i & 63) & 1) && !is_unwritten(edit, slot, i)) {
            (void)DM_SPOIL(edit, DYNMESH_STRAY_WRITE, slot, i,
                           "%s %u was written, but is in no range that the edit asked to write",
                           element_word(slot), i);
            return false;
        }
    }
    return true;
}

// FNV-1a.
uint64_t dynmesh__checksum_drafts(const dynmesh_edit *edit) {
    uint64_t sum = 0xCBF29CE484222325U;
    DM_EACH_SLOT(slot, &edit->next->snapshot) {
        dm_array *array = dm_candidate_array(edit, slot);
        if (array && array == dm_draft_in(edit, slot)->array) {
            const unsigned char *end = dm_element(array, array->count);
            for (const unsigned char *byte = dm_element(array, 0); byte < end; byte++) {
                sum = (sum ^ *byte) * 0x100000001B3U;
            }
        }
    }
    return sum;
}
