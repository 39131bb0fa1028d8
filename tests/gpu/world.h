// A device with many mirrors, and a model of what each may show, checked every frame.
#ifndef TESTS_GPU_WORLD_H
#define TESTS_GPU_WORLD_H

#include "gpu/rig.h"

#define MESHES 4 // the first two change only together, so their versions are equal
#define SEATS 6
#define GROUPS 2
#define MAX_IN_FLIGHT 3
#define MAX_VERSIONS 512

// A place for a mirror.
typedef struct seat {
    dynmesh_mirror *mirror;
    dynmesh_group *group;
    dynmesh_priority priority;
    dynmesh_mesh *follows;
    const dynmesh_snapshot *wanted; // the last version that it was asked for
    bool let_go;
    bool in_step; // its group has been up to date since it was last moved or aimed
    // What it has been asked for since it was last up to date, or is showing.
    const dynmesh_snapshot *offers[MAX_VERSIONS];
    size_t offer_count;
    const dynmesh_snapshot *showing;
    dynmesh_drawable told; // by the show callback; zero for nothing
} seat;

typedef struct draw {
    void *handle;
    const dynmesh_snapshot *version;
} draw;

typedef struct world {
    rng r;
    test_heap heap;
    dynmesh_recorder *recorder;
    dynmesh_gpu *gpu;
    dynmesh_gpu_limits limits;
    size_t budget;
    uint64_t in_flight; // with 0, frames are never announced unless the host needs them
    uint64_t frame, completed;
    dynmesh_mesh *meshes[MESHES];
    const dynmesh_snapshot *history[MAX_VERSIONS]; // retains every version
    size_t history_count;
    dynmesh_group *groups[GROUPS];
    seat seats[SEATS];
    draw draws[MAX_IN_FLIGHT + 1][SEATS];
} world;

// Each of these must follow the change that it stands for.
void world_note_version(world *w, dynmesh_mesh *mesh);
void world_offer(seat *s, const dynmesh_snapshot *version);
void world_forget_draws(world *w, const void *handle); // NULL for all

// The show callback.
void world_on_show(void *recorder, const dynmesh_gpu_show_args *args);

// Begins a frame, flushes, checks everything and draws. Returns whether no mirror is behind.
bool world_frame(world *w);

#endif
