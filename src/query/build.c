// Building a tree from the top down, by the surface area heuristic over bins.
#include "tree.h"

#define DM_BINS 16U
// The triangles in a full node of leaves, and in a full node of those. The lowest levels are most
// of the tree and most of a ray's cache misses, so small clusters are cut to fill them.
#define DM_TWIG 16U
#define DM_BRANCH 64U
// After this many levels, runs are simply halved, which bounds the depth.
#define DM_BUILD_LEVELS 32U
#define DM_REPAIR_LEVELS 12U
// A cut is poor if it leaves this share of the cost. Halving a flat square leaves 0.5.
#define DM_POOR_CUT 0.8F

typedef struct dm_builder {
    const dynmesh_allocator *allocator; // NULL if the room has been reserved
    dm_bvh *index;
    const dynmesh_snapshot *mesh;
    uint32_t levels;
    bool has_nodes; // some pieces are nodes
} dm_builder;

// Pieces that will share a slot.
typedef struct dm_cluster {
    dm_piece *pieces;
    uint32_t count;
    dm_box box;
} dm_cluster;

typedef struct dm_bin {
    dm_box box;
    uint32_t count;
} dm_bin;

static dm_cluster cluster_of(dm_piece *pieces, uint32_t count) {
    dm_cluster cluster = {pieces, count, dm_box_empty()};
    for (uint32_t i = 0; i < count; i++) {
        cluster.box = dm_box_join(cluster.box, dm_piece_box(&pieces[i]));
    }
    return cluster;
}

// Sorts pieces into bins by their centres along one axis.
typedef struct dm_binning {
    uint32_t axis;
    float start, scale; // of min + max
} dm_binning;

DM_SPECIALISED uint32_t bin_of(const dm_binning *binning, const dm_piece *piece) {
    float at =
        (piece->min[binning->axis] + piece->max[binning->axis] - binning->start) * binning->scale;
    at = at > 0 ? at : 0;
    return (uint32_t)(at < DM_BINS - 1 ? at : DM_BINS - 1);
}

typedef struct dm_cut {
    dm_binning binning;
    uint32_t first_right; // bin; 0 if there is no cut
    uint32_t left_count;
    float cost;
    dm_box left, right;
} dm_cut;

DM_SPECIALISED float side_cost(dm_box box, uint32_t count) {
    return dm_box_area(box) * (float)count;
}

static void try_cuts(const dm_cluster *cluster, dm_binning binning, dm_cut *best) {
    dm_bin bins[DM_BINS];
    for (uint32_t b = 0; b <= DM_BINS - 1; b++) {
        bins[b] = (dm_bin){dm_box_empty(), 0};
    }
    for (uint32_t i = 0; i < cluster->count; i++) {
        dm_bin *bin = &bins[bin_of(&binning, &cluster->pieces[i])];
        bin->box = dm_box_join(bin->box, dm_piece_box(&cluster->pieces[i]));
        bin->count++;
    }
    dm_box rights[DM_BINS];
    rights[DM_BINS - 1] = bins[DM_BINS - 1].box;
    for (uint32_t b = DM_BINS - 1 - 1; b > 0; b--) {
        rights[b] = dm_box_join(rights[b + 1], bins[b].box);
    }
    dm_box left = dm_box_empty();
    uint32_t count = 0;
    for (uint32_t b = 1; b <= DM_BINS - 1; b++) {
        left = dm_box_join(left, bins[b - 1].box);
        count += bins[b - 1].count;
        if (bins[b - 1].count == 0 || count == cluster->count) {
            continue;
        }
        float cost = side_cost(left, count) + side_cost(rights[b], cluster->count - count);
        if (cost < best->cost) {
            *best = (dm_cut){binning, b, count, cost, left, rights[b]};
        }
    }
}

static dm_binning binning_between(uint32_t axis, float low, float high) {
    return (dm_binning){axis, low, high - low > FLT_MIN * 32 ? DM_BINS / (high - low) : 0};
}

static uint32_t longest_axis(dm_box box) {
    float size[4];
    dm_f4_store(size, dm_f4_sub(box.max, box.min));
    uint32_t longest = size[1] > size[0];
    return size[2] > size[longest] ? 2 : longest;
}

// Tries the box's longest axis. If large pieces hide where the
// centres differ, it looks at the centres themselves.
static dm_cut find_cut(const dm_cluster *cluster) {
    dm_cut best = {.cost = FLT_MAX};
    float min[4];
    float max[4];
    dm_f4_store(min, cluster->box.min);
    dm_f4_store(max, cluster->box.max);
    uint32_t longest = longest_axis(cluster->box);
    try_cuts(cluster, binning_between(longest, 2 * min[longest], 2 * max[longest]), &best);
    for (uint32_t axis = 0; axis < 3 && !best.first_right; axis++) {
        float low = FLT_MAX;
        float high = -FLT_MAX;
        for (uint32_t i = 0; i < cluster->count; i++) {
            float centre = cluster->pieces[i].min[axis] + cluster->pieces[i].max[axis];
            low = centre < low ? centre : low;
            high = centre > high ? centre : high;
        }
        try_cuts(cluster, binning_between(axis, low, high), &best);
    }
    return best;
}

// A compiler may round bin_of differently here, so this says whether it split as was counted.
static void partition_pieces(const dm_cluster *cluster, const dm_cut *cut, bool *as_counted) {
    dm_piece *left = cluster->pieces;
    dm_piece *right = left + cluster->count;
    while (left < right) {
        if (bin_of(&cut->binning, left) < cut->first_right) {
            left++;
        } else if (bin_of(&cut->binning, right - 1) >= cut->first_right) {
            right--;
        } else {
            const dm_piece held = *left;
            *left++ = *--right;
            *right = held;
        }
    }
    *as_counted = left == cluster->pieces + cut->left_count;
}

// Sorts a small cluster along its longest axis, and returns the best multiple of `unit` to cut at.
static uint32_t sort_and_cut(const dm_cluster *cluster, uint32_t unit) {
    uint32_t axis = longest_axis(cluster->box);
    uint32_t count = cluster->count;
    float centres[DM_BRANCH + 3];
    dm_piece unsorted[DM_BRANCH];
    for (uint32_t i = 0; i < count; i++) {
        unsorted[i] = cluster->pieces[i];
        // An infinite centre would rank past the end. Halving each float first would not prevent
        // that, since -ffast-math adds them first all the same.
        centres[i] = (float)(((double)unsorted[i].min[axis] + unsorted[i].max[axis]) / 2);
    }
    centres[count] = centres[count + 1] = centres[count + 2] = FLT_MAX;
    // By counting those before each, which has no branch to mispredict.
    uint8_t ties[DM_BRANCH] = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rank = 0;
        for (uint32_t j = 0; j < count; j += 4) {
            uint32_t later = dm_f4_at_most(dm_f4_all(centres[i]), dm_f4_load(centres + j));
            rank += (uint32_t)(0x0112122312232334U >> 4 * later & 7); // its clear bits
        }
        cluster->pieces[rank + ties[rank]++] = unsorted[i];
    }
    uint32_t best = unit;
    float least = FLT_MAX;
    for (uint32_t cut = unit; count > 2 * unit && cut < count; cut += unit) {
        float cost = side_cost(cluster_of(cluster->pieces, cut).box, cut) +
                     side_cost(cluster_of(cluster->pieces + cut, count - cut).box, count - cut);
        best = cost < least ? cut : best;
        least = cost < least ? cost : least;
    }
    return best;
}

// Puts first the pieces that reach across much of the cluster, and returns how many there are.
static uint32_t partition_long_pieces(const dm_cluster *cluster) {
    uint32_t longest = longest_axis(cluster->box);
    const dm_piece whole = dm_piece_of(cluster->box, 0);
    float limit = (whole.max[longest] - whole.min[longest]) / 4;
    uint32_t count = 0;
    for (uint32_t i = 0; i < cluster->count; i++) {
        const dm_piece piece = cluster->pieces[i];
        if (piece.max[0] - piece.min[0] > limit || piece.max[1] - piece.min[1] > limit ||
            piece.max[2] - piece.min[2] > limit) {
            cluster->pieces[i] = cluster->pieces[count];
            cluster->pieces[count++] = piece;
        }
    }
    return count;
}

// Leaves one side in `cluster`, and returns the other.
static dm_cluster split_cluster(dm_cluster *cluster, bool by_area, bool packs) {
    const dm_cluster whole = *cluster;
    packs = packs && whole.count <= DM_BRANCH;
    const dm_cut cut = by_area && !packs ? find_cut(cluster) : (dm_cut){.first_right = 0};
    // A few long pieces can keep both sides of every cut large. They get a subtree of their own,
    // where they neither slow the search for the others nor spoil their arrangement.
    uint32_t half = 0;
    if (cut.first_right && whole.count > DM_TWIG &&
        cut.cost > DM_POOR_CUT * side_cost(whole.box, whole.count)) {
        half = partition_long_pieces(&whole) % whole.count;
    }
    bool as_counted = false;
    if (cut.first_right && !half) {
        partition_pieces(cluster, &cut, &as_counted);
    }
    if (as_counted) {
        *cluster = (dm_cluster){whole.pieces, cut.left_count, cut.left};
        return (dm_cluster){whole.pieces + cut.left_count, whole.count - cut.left_count, cut.right};
    }
    if (!half) {
        half = packs ? sort_and_cut(&whole, whole.count > DM_TWIG ? DM_TWIG : 4) : whole.count / 2;
    }
    *cluster = cluster_of(whole.pieces, half);
    return cluster_of(whole.pieces + half, whole.count - half);
}

static bool holds_nodes(const dm_builder *builder, const dm_cluster *cluster) {
    for (uint32_t i = 0; builder->has_nodes && i < cluster->count; i++) {
        if (cluster->pieces[i].what & DM_PIECE_NODE) {
            return true;
        }
    }
    return false;
}

// Whether it is one leaf's triangles, or one node.
static bool is_final(const dm_builder *builder, const dm_cluster *cluster) {
    return cluster->count == 1 || (cluster->count <= 4 && !holds_nodes(builder, cluster));
}

static uint32_t make_final_child(const dm_builder *builder, const dm_cluster *cluster) {
    if (cluster->pieces[0].what & DM_PIECE_NODE) {
        return cluster->pieces[0].what & ~DM_PIECE_NODE;
    }
    uint32_t leaf = dynmesh__new_leaf(builder->index);
    for (uint32_t lane = 0; lane < cluster->count; lane++) {
        dynmesh__fill_lane(builder->index, leaf, lane, builder->mesh, cluster->pieces[lane].what);
    }
    return leaf;
}

// Splits the largest cluster until there are four, or the rest would each fill one child well.
static uint32_t split_in_four(const dm_builder *builder, dm_cluster clusters[4], bool by_area) {
    uint32_t total = clusters[0].count;
    uint32_t enough = total > DM_BRANCH ? DM_BRANCH : total > DM_TWIG ? DM_TWIG : 4;
    for (uint32_t count = 1; count < 4; count++) {
        uint32_t largest = DYNMESH_NONE;
        float most = 0;
        for (uint32_t i = 0; i < count; i++) {
            if (clusters[i].count > enough ||
                (clusters[i].count > 1 && holds_nodes(builder, &clusters[i]))) {
                float size = by_area ? dm_box_area(clusters[i].box) : (float)clusters[i].count;
                if (largest == DYNMESH_NONE || size > most) {
                    largest = i;
                    most = size;
                }
            }
        }
        if (largest == DYNMESH_NONE) {
            return count;
        }
        clusters[count] =
            split_cluster(&clusters[largest], by_area, !holds_nodes(builder, &clusters[largest]));
    }
    return 4;
}

// Fills a node that has no children.
static bool build_node(const dm_builder *builder, uint32_t number, dm_cluster all, uint32_t level) {
    dm_bvh *index = builder->index;
    dm_cluster clusters[4] = {all, all, all, all};
    uint32_t count = all.count ? split_in_four(builder, clusters, level < builder->levels) : 0;
    if (builder->allocator && !dynmesh__reserve_tree(builder->allocator, index, 4, 4)) {
        return false;
    }
    // Siblings are made before their children, so that they lie together.
    for (uint32_t i = 0; i < count; i++) {
        uint32_t child = is_final(builder, &clusters[i]) ? make_final_child(builder, &clusters[i])
                                                         : dynmesh__new_node(index);
        dynmesh__hang(index, number * 4 + i, child, clusters[i].box);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!is_final(builder, &clusters[i]) &&
            !build_node(builder, dm_node_at(index, number)->children[i], clusters[i], level + 1)) {
            return false;
        }
    }
    (void)dynmesh__sum_up(index, number, true);
    return true;
}

void dynmesh__arrange(dm_bvh *index, const dynmesh_snapshot *mesh, uint32_t node, dm_piece *pieces,
                      uint32_t count) {
    const dm_builder builder = {NULL, index, mesh, DM_REPAIR_LEVELS, true};
    (void)build_node(&builder, node, cluster_of(pieces, count), 0);
}

static bool fill_index(const dynmesh_allocator *allocator, const dynmesh_snapshot *mesh,
                       dm_bvh *index, dm_piece *pieces, uint32_t count) {
    // Enough for the usual tree, with some left for repairs and additions.
    if (!dynmesh__reserve_vertices(allocator, index, mesh->vertex_count) ||
        !dynmesh__reserve_triangles(allocator, index, count) ||
        !dynmesh__reserve_tree(allocator, index, count / 9 + 5, count / 4 + count / 32 + 4)) {
        return false;
    }
    index->vertex_count = mesh->vertex_count;
    index->triangle_count = count;
    if (mesh->vertex_count) {
        dynmesh_decode_positions(&mesh->layout, mesh->vertices[mesh->layout.position.stream], 0,
                                 mesh->vertex_count, index->positions);
    }
    dm_empty_lists(&index->lists, 0, mesh->vertex_count);
    uint32_t present = 0;
    for (uint32_t triangle = 0; triangle < count; triangle++) {
        if (dm_is_spare_triangle(mesh, triangle)) {
            index->places[triangle] = DYNMESH_NONE;
        } else {
            dm_link_corners(index, mesh, triangle);
            pieces[present++] = dm_piece_of(dm_triangle_box(index, mesh, triangle), triangle);
        }
    }
    const dm_builder builder = {allocator, index, mesh, DM_BUILD_LEVELS, false};
    index->root = dynmesh__new_node(index);
    return build_node(&builder, index->root, cluster_of(pieces, present), 0);
}

bool dynmesh__build_index(const dynmesh_allocator *allocator, const dynmesh_snapshot *mesh,
                          dm_bvh *index) {
    uint32_t count = dm_triangle_count(mesh);
    uint64_t size = (uint64_t)dm_max(count, 1) * sizeof(dm_piece);
    dm_piece *pieces = size <= SIZE_MAX / 2 ? dm_allocate(allocator, (size_t)size) : NULL;
    *index = (dm_bvh){.nodes = {.free = DYNMESH_NONE}, .leaves = {.free = DYNMESH_NONE}};
    bool built = pieces && fill_index(allocator, mesh, index, pieces, count);
    dm_free(allocator, pieces, (size_t)size);
    if (!built) {
        dynmesh__free_index(allocator, index);
    }
    return built;
}
