// Numbering positions, and summing arcs between them.
#include "outline.h"

dynmesh_status dynmesh__begin_cutting(dynmesh_cutter *cutter, const dynmesh_layout *layout,
                                      const dynmesh_caps *caps, dm_cutting *cut,
                                      dynmesh_error *error) {
    *cut = (dm_cutting){cutter, layout, caps ? *caps : (dynmesh_caps){0}, false, false};
    if (!dm_is_finite(&cut->caps.uv_scale)) {
        return DM_FAIL(error, DYNMESH_BAD_ARGUMENT, "dynmesh_caps.uv_scale is not finite");
    }
    cut->caps.uv_scale = cut->caps.uv_scale != 0 ? cut->caps.uv_scale : 1;
    for (uint32_t list = 0; list < DM_CUTTER_SCRATCH; list++) {
        // So that even an empty list has an address.
        if (!dm_list_renew(&cutter->allocator, &cutter->scratch[list], 1, 0)) {
            return DM_FAIL(error, DYNMESH_OUT_OF_MEMORY, "out of memory for a cutter's lists");
        }
    }
    return DM_CHECK_RESERVED(&cut->caps, "dynmesh_caps", error);
}

// The slot that holds the key's entry plus 1, or the empty one where it belongs.
static uint32_t *slot_of(const dm_cutting *cut, dm_scratch map, const uint32_t key[3]) {
    const dm_entry *entries = DM_ITEMS(cut, dm_entry, map);
    uint32_t *slots = DM_ITEMS(cut, uint32_t, map + 1);
    uint32_t mask = dm_cut_count(cut, map + 1) - 1;
    uint32_t at = (uint32_t)(dm_hash_of_three(key) >> 32) & mask;
    while (slots[at] && memcmp(entries[slots[at] - 1].key, key, sizeof entries->key) != 0) {
        at = (at + 1) & mask;
    }
    return &slots[at];
}

dm_entry *dynmesh__find_entry(const dm_cutting *cut, dm_scratch map, uint32_t a, uint32_t b,
                              uint32_t c) {
    uint32_t slot =
        dm_cut_count(cut, map + 1) ? *slot_of(cut, map, (const uint32_t[3]){a, b, c}) : 0;
    return slot ? &DM_ITEMS(cut, dm_entry, map)[slot - 1] : NULL;
}

static bool widen_map(dm_cutting *cut, dm_scratch map) {
    size_t old = dm_cut_count(cut, map + 1);
    size_t size = old ? 4 * old : 256;
    if (!DM_ADD(cut, uint32_t, map + 1, size - old)) {
        return false;
    }
    memset(DM_ITEMS(cut, uint32_t, map + 1), 0, size * sizeof(uint32_t));
    for (uint32_t i = 0; i < dm_cut_count(cut, map); i++) {
        *slot_of(cut, map, DM_ITEMS(cut, dm_entry, map)[i].key) = i + 1;
    }
    return true;
}

dm_entry *dynmesh__enter(dm_cutting *cut, dm_scratch map, uint32_t a, uint32_t b, uint32_t c,
                         uint32_t value) {
    if (cut->failed ||
        (dm_cut_count(cut, map) >= dm_cut_count(cut, map + 1) / 2 && !widen_map(cut, map))) {
        return NULL;
    }
    const dm_entry wanted = {{a, b, c}, value};
    uint32_t *slot = slot_of(cut, map, wanted.key);
    if (*slot) {
        return &DM_ITEMS(cut, dm_entry, map)[*slot - 1];
    }
    dm_entry *entry = DM_ADD(cut, dm_entry, map, 1);
    if (entry) {
        *entry = wanted;
        *slot = dm_cut_count(cut, map);
    }
    return entry;
}

// ---- Sites -------------------------------------------------------------------------------------

static uint32_t enter_site(dm_cutting *cut, const dm_site *site) {
    uint32_t count = dm_cut_count(cut, DM_SITES);
    const float *at = site->point.at;
    const dm_entry *entry = dynmesh__enter(cut, DM_SITE_MAP, dm_float_bits(at[0]),
                                           dm_float_bits(at[1]), dm_float_bits(at[2]), count);
    dm_site *added = entry && entry->value == count ? DM_ADD(cut, dm_site, DM_SITES, 1) : NULL;
    if (added) {
        *added = *site;
    }
    return cut->failed || !entry ? 0 : entry->value;
}

uint32_t dynmesh__site_at(dm_cutting *cut, dm_point point) {
    return enter_site(cut, &(dm_site){.point = point,
                                      .raw = {point.at[0], point.at[1], point.at[2]},
                                      .source = DYNMESH_NONE});
}

uint32_t dynmesh__site_near(dm_cutting *cut, dm_d3 point) {
    dm_site site = {
        .raw = {dm_saturated(point.at[0]), dm_saturated(point.at[1]), dm_saturated(point.at[2])},
        .source = DYNMESH_NONE};
    float rounded[3];
    memcpy(rounded, site.raw, sizeof rounded);
    if (!dm_has_plain_positions(cut->layout)) {
        uint32_t vertex[DYNMESH_MAX_STRIDE / 4];
        memset(vertex, 0, cut->layout->strides[cut->layout->position.stream]);
        site.clamped = !dynmesh__encode_position(cut->layout, site.raw, vertex);
        dynmesh_decode_positions(cut->layout, vertex, 0, 1, rounded);
    }
    site.point = dm_point_at(rounded);
    return enter_site(cut, &site);
}

// ---- Arcs --------------------------------------------------------------------------------------

void dynmesh__sum_arc(dm_cutting *cut, dm_scratch map, uint32_t region, uint32_t from, uint32_t to,
                      int32_t times) {
    dm_entry *entry = from != to && times
                          ? dynmesh__enter(cut, map, region, dm_min(from, to), dm_max(from, to), 0)
                          : NULL;
    if (entry) {
        entry->value += (uint32_t)(from < to ? times : -times);
    }
}

void dynmesh__list_arcs(dm_cutting *cut, const dm_entry *entry, int32_t times) {
    for (int32_t i = 0; i < times || i < -times; i++) {
        dm_arc *arc = DM_ADD(cut, dm_arc, DM_ARCS, 1);
        if (arc) {
            *arc = (dm_arc){entry->key[0], entry->key[1 + (times < 0)], entry->key[1 + (times > 0)],
                            0};
        }
    }
}

bool dynmesh__keep_closed(dm_cutting *cut) {
    dm_arc *arcs = DM_ITEMS(cut, dm_arc, DM_ARCS);
    dm_site *sites = DM_ITEMS(cut, dm_site, DM_SITES);
    uint32_t count = dm_cut_count(cut, DM_ARCS);
    for (uint32_t i = 0; i < count; i++) {
        sites[arcs[i].from].balance++;
        sites[arcs[i].to].balance--;
        arcs[i].next = sites[arcs[i].from].first;
        sites[arcs[i].from].first = i + 1;
    }
    bool closed = true;
    for (uint32_t i = 0; i < count; i++) {
        // A chain starts where more arcs leave than arrive, and can go on until more arrive.
        for (dm_site *start = &sites[arcs[i].from]; start->balance > 0; closed = false) {
            dm_site *at = start;
            for (start->balance--; at == start || at->balance >= 0;) {
                dm_arc *arc = &arcs[at->first - 1];
                at->first = arc->next;
                at = &sites[arc->to];
                arc->to = arc->from;
            }
            at->balance++;
        }
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        sites[arcs[i].from].first = 0;
        arcs[kept] = arcs[i];
        kept += arcs[i].from != arcs[i].to;
    }
    dm_cut_truncate(cut, DM_ARCS, kept);
    return closed;
}
