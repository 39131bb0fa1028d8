// An edit's working copy of one array: taking it, growing it, writing it and measuring it.
#include "edit.h"

dynmesh_status dynmesh__out_of_memory(dynmesh_edit *edit, uint32_t slot) {
    return DM_SPOIL(edit, DYNMESH_OUT_OF_MEMORY, slot < DYNMESH_MAX_ARRAYS ? slot : DYNMESH_NONE,
                    DYNMESH_NONE, "out of memory for %u %s of %u bytes",
                    dm_max(dm_draft_in(edit, slot)->count, dm_room_in(edit->room, slot)),
                    slot < DYNMESH_INDICES    ? "vertices"
                    : slot == DYNMESH_INDICES ? "indices"
                                              : "submeshes",
                    dm_slot_stride(dm_edit_layout(edit), slot));
}

void dynmesh__draft_resize(dm_draft *draft, uint32_t count) {
    // Lowering these is what keeps shrinking and regrowing from exposing old bytes.
    draft->plain = draft->plain && count == draft->count;
    draft->count = count;
    draft->kept = dm_min(draft->kept, count);
    draft->filled = dm_min(draft->filled, count);
    if (count < dm_range_end(draft->measured)) {
        draft->measured = (dynmesh_range){0, 0};
    }
}

// A spare or a new array, with the memory for the trees that the draft keeps.
static dm_array *obtain_array(dynmesh_edit *edit, uint32_t slot, const dm_array *previous) {
    const dm_draft *draft = dm_draft_in(edit, slot);
    uint32_t stride = dm_slot_stride(dm_edit_layout(edit), slot);
    uint32_t needed = dm_max(draft->count, dm_room_in(edit->room, slot));
    bool checking = edit->mesh->checking;
    dm_lock_take(&edit->mesh->lock);
    dm_array *array = dynmesh__take_spare(edit->mesh, slot, stride, needed, edit->base != NULL);
    dm_lock_give(&edit->mesh->lock);
    if (!array) {
        uint32_t capacity = dm_choose_capacity(previous, needed);
        array = dynmesh__array_create(&edit->allocator, slot, stride, capacity, checking);
    }
    if (!array) {
        return NULL;
    }
    if ((draft->by_blocks && !dynmesh__array_add_summaries(&edit->allocator, array)) ||
        (dm_keeps_marks(edit, draft) && !dynmesh__array_add_changes(&edit->allocator, array))) {
        dynmesh__array_destroy(&edit->allocator, array);
        return NULL;
    }
    if (draft->whole) {
        array->summarised = array->tracked = false;
        if (checking) {
            dynmesh__bitset_clear(&array->changes->marks);
        }
    }
    return array;
}

static bool track_base(dynmesh_edit *edit, uint32_t slot, dm_array *base) {
    if (dm_draft_in(edit, slot)->by_blocks && !base->summarised) {
        const dm_measure_spec spec = dm_measure_spec_of(edit, slot);
        if (!dynmesh__summarise(&edit->allocator, base, &spec, &edit->work)) {
            return false;
        }
    }
    if (!base->tracked) {
        if (!dynmesh__array_add_changes(&edit->allocator, base)) {
            return false;
        }
        dynmesh__changes_begin(base);
    }
    return true;
}

static bool start_draft(dynmesh_edit *edit, uint32_t slot, dynmesh_range skip) {
    dm_draft *draft = dm_draft_of(edit, slot);
    dm_array *base = dm_base_array(edit, slot);
    bool whole = !base || draft->kept == 0 || (skip.first == 0 && skip.count >= draft->kept);
    draft->whole = whole;
    bool large = !whole &&
                 (uint64_t)dm_max(dm_max(draft->count, base->count), dm_room_in(edit->room, slot)) *
                         base->stride >
                     DM_TINY_ARRAY;
    draft->by_blocks = dm_is_measured(edit, slot) && (large || dm_submeshes_need_tree(edit, slot));
    if (!whole && !track_base(edit, slot, base)) {
        return false;
    }
    draft->array = obtain_array(edit, slot, base);
    if (!draft->array) {
        return false;
    }
    if (!whole) {
        dynmesh__catch_up(draft->array, base, draft->kept, skip, draft->by_blocks, &edit->work);
    }
    draft->filled = draft->kept;
    return true;
}

static bool grow_draft(dynmesh_edit *edit, uint32_t slot) {
    dm_draft *draft = dm_draft_of(edit, slot);
    dm_array *old = draft->array;
    dm_array *array = obtain_array(edit, slot, old);
    if (!array) {
        return false;
    }
    if (draft->whole) {
        edit->work.whole_copies++;
    } else {
        // The trees come from the base, as they did the first time. The elements are copied below.
        dm_array *base = dm_base_array(edit, slot);
        uint32_t count = dm_max(draft->kept, 1);
        array->tracked = false;
        dynmesh__catch_up(array, base, count, (dynmesh_range){0, count}, draft->by_blocks,
                          &edit->work);
    }
    size_t size = (size_t)draft->filled * old->stride;
    memcpy(dm_element(array, 0), dm_element(old, 0), size);
    edit->work.bytes_copied += size;
    if (dm_keeps_marks(edit, draft)) {
        for (dynmesh_range r = {0, 0};
             dynmesh__bitset_next(&old->changes->marks, draft->filled, &r);) {
            dynmesh__bitset_add(&array->changes->marks, r.first, r.count);
        }
    }
    if (draft->by_blocks) {
        draft->measured = (dynmesh_range){0, 0};
    }
    dynmesh__array_destroy(&edit->allocator, old);
    draft->array = array;
    return true;
}

bool dynmesh__draft_ready(dynmesh_edit *edit, uint32_t slot, dynmesh_range skip) {
    dm_draft *draft = dm_draft_of(edit, slot);
    bool checking = edit->mesh->checking;
    if (draft->array && checking && !dynmesh__check_guard(edit, slot)) {
        return false;
    }
    uint32_t needed = dm_max(draft->count, dm_room_in(edit->room, slot));
    bool ready = draft->array ? needed <= draft->array->capacity || grow_draft(edit, slot)
                              : start_draft(edit, slot, skip);
    if (!ready) {
        (void)dynmesh__out_of_memory(edit, slot);
        return false;
    }
    DM_ASSERT(draft->kept <= draft->filled && draft->filled <= draft->count);
    DM_ASSERT(draft->count <= draft->array->capacity);
    if (checking) {
        dynmesh__draft_fill(draft, draft->count);
        dynmesh__write_guard(draft);
    }
    return true;
}

void dynmesh__draft_fill(dm_draft *draft, uint32_t end) {
    if (draft->filled < end) {
        memset(dm_element(draft->array, draft->filled), 0,
               (size_t)(end - draft->filled) * draft->array->stride);
        draft->filled = end;
    }
}

bool dynmesh__draft_touch(dynmesh_edit *edit, uint32_t slot, dynmesh_range range,
                          bool keep_values) {
    dm_draft *draft = dm_draft_of(edit, slot);
    uint32_t end = range.first + range.count;
    if (!dynmesh__draft_ready(edit, slot, keep_values ? (dynmesh_range){0, 0} : range)) {
        return false;
    }
    dynmesh__draft_fill(draft, keep_values ? end : range.first);
    draft->filled = dm_max(draft->filled, end);
    edit->shaded = edit->shaded && slot == DYNMESH_SUBMESHES; // which measuring writes, too
    draft->touched = true;
    draft->plain = !draft->whole && !edit->mesh->checking;
    if (dm_keeps_marks(edit, draft)) {
        dynmesh__bitset_add(&draft->array->changes->marks, range.first, range.count);
    }
    return true;
}

static void copy_unmeasured(const dm_pass *pass, uint32_t stride) {
    if (pass->source_stride == stride) {
        memcpy(pass->target, pass->source, (size_t)pass->count * stride);
        return;
    }
    for (size_t i = 0; i < pass->count; i++) {
        memcpy(pass->target + i * stride, pass->source + i * pass->source_stride, stride);
    }
}

// The part of a copy to `range` that goes to elements [first, end).
static dm_pass part_of_copy(const dm_pass *copy, dynmesh_range range, uint32_t stride,
                            uint32_t first, uint32_t end) {
    size_t skipped = first - range.first;
    return (dm_pass){.source = copy->source + skipped * copy->source_stride,
                     .source_stride = copy->source_stride,
                     .target = copy->target + skipped * stride,
                     .count = end - first};
}

// Measures the whole blocks of the range, and leaves its edges for prepare.
static void copy_by_blocks(dm_draft *draft, const dm_measure_spec *spec, const dm_pass *copy,
                           dynmesh_range range, dm_work *work) {
    const dm_summaries *summaries = draft->array->summaries;
    uint32_t block = 1U << summaries->tree.shift;
    uint32_t end = range.first + range.count;
    uint32_t inner_first = dm_min((range.first + block - 1) / block * block, end);
    uint32_t inner_end = dm_max(end / block * block, inner_first);
    dm_pass pass = part_of_copy(copy, range, spec->stride, range.first, inner_first);
    copy_unmeasured(&pass, spec->stride);
    if (inner_end < end) {
        pass = part_of_copy(copy, range, spec->stride, inner_end, end);
        copy_unmeasured(&pass, spec->stride);
    }
    bool continues = draft->measured.count && dm_range_end(draft->measured) == range.first;
    uint32_t first = continues ? draft->measured.first : inner_first;
    draft->measured = (dynmesh_range){first, inner_end - first};
    if (inner_first < inner_end) {
        pass = part_of_copy(copy, range, spec->stride, inner_first, inner_end);
        pass.block = block;
        pass.summaries = summaries->nodes + inner_first / block;
        dynmesh__measure(spec, &pass);
        work->elements_measured += pass.count;
    } else if (!continues || inner_first % block) {
        draft->measured = (dynmesh_range){0, 0};
    }
}

// With no blocks, only a copy that extends the measured prefix is worth measuring.
static void copy_by_prefix(dm_draft *draft, const dm_measure_spec *spec, const dm_pass *copy,
                           dynmesh_range range, dm_work *work) {
    if (range.first < draft->measured.count) {
        draft->measured.count = 0;
    }
    if (range.first != draft->measured.count) {
        copy_unmeasured(copy, spec->stride);
        return;
    }
    dm_summary summary;
    dm_pass pass = *copy;
    pass.block = range.count;
    pass.summaries = &summary;
    dynmesh__measure(spec, &pass);
    work->elements_measured += range.count;
    if (range.first) {
        dm_summary_merge(&summary, &draft->root);
    }
    draft->root = summary;
    draft->measured.count += range.count;
}

bool dynmesh__draft_copy(dynmesh_edit *edit, uint32_t slot, dynmesh_range range,
                         const unsigned char *source, size_t source_stride) {
    if (!dynmesh__draft_touch(edit, slot, range, false)) {
        return false;
    }
    dm_draft *draft = dm_draft_of(edit, slot);
    const dm_measure_spec spec = dm_measure_spec_of(edit, slot);
    dm_note_recent(edit, slot, range.first, range.first + range.count);
    dm_pass copy = {.source = source,
                    .source_stride = source_stride,
                    .target = dm_element(draft->array, range.first),
                    .count = range.count};
    if (!dm_is_measured(edit, slot)) {
        copy_unmeasured(&copy, spec.stride);
    } else if (draft->by_blocks) {
        copy_by_blocks(draft, &spec, &copy, range, &edit->work);
    } else {
        copy_by_prefix(draft, &spec, &copy, range, &edit->work);
    }
    return true;
}

static void measure_rest(dynmesh_edit *edit, dm_draft *draft, const dm_measure_spec *spec) {
    dynmesh_range rest = draft->measured;
    if (dm_next_rest(0, draft->count, &rest)) {
        dm_summary summary = dynmesh__summary_of(draft->array, spec, rest, &edit->work);
        if (rest.first) {
            dm_summary_merge(&summary, &draft->root);
        }
        draft->root = summary;
    }
}

// Stamps and measures what changed. A partial edit lands only on its base, so its version is known.
static void stamp_and_measure(dynmesh_edit *edit, uint32_t slot, const dm_measure_spec *spec) {
    dm_draft *draft = dm_draft_of(edit, slot);
    dm_array *array = draft->array;
    dm_spans spans;
    if (!draft->whole) {
        dm_bitset *marks = &array->changes->marks;
        if (draft->kept < draft->count) {
            dynmesh__bitset_add(marks, draft->kept, draft->count - draft->kept);
        }
        // The first batch is kept for the next catch-up, unless there is a second.
        dm_spans *listed = array->changes->listed;
        dm_spans *batch = listed ? listed : &spans;
        for (uint32_t at = 0;
             at < draft->count && dynmesh__bitset_gather(marks, draft->count, &at, batch);
             batch = &spans) {
            dynmesh__changes_stamp(array, batch, edit->base->snapshot.version + 1);
            if (draft->by_blocks) {
                dynmesh__refresh(array, spec, batch, draft->measured, &edit->work);
            }
            if (listed && batch != listed) {
                listed->count = 0;
            }
        }
    }
    if (!draft->by_blocks) {
        return;
    }
    // Shrinking writes nothing, yet changes the last block's summary.
    if (draft->whole || draft->count < dm_base_array(edit, slot)->count) {
        (void)dm_spans_one(&spans, draft->whole ? 0 : draft->count - 1, draft->count);
        dynmesh__refresh(array, spec, &spans, draft->measured, &edit->work);
    }
    array->summarised = true;
    draft->root = dynmesh__root_summary(array);
}

bool dynmesh__draft_finish(dynmesh_edit *edit, uint32_t slot) {
    dm_draft *draft = dm_draft_of(edit, slot);
    if (!dynmesh__draft_ready(edit, slot, (dynmesh_range){0, 0}) ||
        (edit->mesh->checking && !dynmesh__check_unmarked(edit, slot))) {
        return false;
    }
    dynmesh__draft_fill(draft, draft->count);
    dm_array *array = draft->array;
    array->count = draft->count;
    if (array->stride == 2 && array->count % 2) {
        memset(dm_element(array, array->count), 0, 2);
    }
    dm_end_pointers(draft);
    const dm_measure_spec spec = dm_measure_spec_of(edit, slot);
    stamp_and_measure(edit, slot, &spec);
    if (!draft->by_blocks && dm_is_measured(edit, slot)) {
        measure_rest(edit, draft, &spec);
    }
    return true;
}
