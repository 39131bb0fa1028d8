// The reader's own program, as the fragments in the manual suppose it to be.
#include <dynmesh/cut.h>
#include <dynmesh/gl.h>
#include <dynmesh/meshers.h>
#include <dynmesh/normals.h>
#include <dynmesh/patch.h>
#include <dynmesh/sdl.h>
#include <dynmesh/surface.h>
#include <dynmesh/testing.h>
#include <dynmesh/topology.h>
#include <dynmesh/vulkan.h>
#include <dynmesh/webgpu.h>
#include <dynmesh/world.h>

#include <GLFW/glfw3.h>
#include <stdio.h>

// A fragment often ends where the use of its result would begin.
#pragma GCC diagnostic ignored "-Wunused-variable"

extern dynmesh_error error;
extern dynmesh_mesh *mesh;
extern dynmesh_edit *edit;
extern const dynmesh_snapshot *snapshot, *saved;
extern dynmesh_layout layout;

typedef struct vertex vertex;
extern struct shape { uint64_t mesh_id, version; } * shape;
void resize_shape(struct shape *self, uint32_t count);
void update_shape(struct shape *self, const dynmesh_snapshot *now, uint32_t first, uint32_t count);

typedef struct chunk {
    dynmesh_normals *normals;
} chunk;
void reground_props_in(const dynmesh_bounds *region);
void place_cursor(const float *position, const float *normal);

extern dynmesh_patcher *patcher;
extern dynmesh_patch patch;
extern dynmesh_history *history;
extern FILE *file;
extern const void *bytes;
extern size_t size;
void ask_for_a_full_patch(void);
bool append(FILE *to, const void *from, size_t length);

extern dynmesh_gpu_host host;
extern dynmesh_gpu *gpu;
extern dynmesh_mirror *mirror;
extern const dynmesh_drawable *drawable;
extern uint64_t frame, completed;
extern size_t budget;
extern float clip_from_mesh[16];
void draw(void *handle, uint32_t index_count);

extern dynmesh_gl *gl;
void glBindVertexArray(GLuint array);
void glMultiDrawElements(GLenum, const GLsizei *, GLenum, const void *const *, GLsizei);

extern dynmesh_vulkan *vulkan;
extern VkInstance instance;
extern VkPhysicalDevice physical_device;
extern VkDevice device;
extern VkCommandBuffer commands;

extern dynmesh_webgpu *webgpu;
extern WGPUDevice wgpu;
extern WGPUQueue queue;
extern WGPURenderPassEncoder pass;

extern dynmesh_sdl *sdl;
extern SDL_GPUDevice *sdl_device;
extern SDL_GPUGraphicsPipelineCreateInfo pipeline_info;
extern SDL_GPURenderPass *render_pass;

#ifdef __cplusplus
#include <dynmesh/ogre.hpp>
extern dynmesh_ogre *ogre;
extern const Ogre::SharedPtr<Ogre::Material> *materials;
extern struct SceneNode { void attachObject(Ogre::MovableObject *object); } * node;
#endif

extern void *renderer;
dynmesh_gpu_host my_host(void *user);
dynmesh_status my_read(void *, void *, uint32_t, size_t, void *, dynmesh_error *);

enum { ROOM = 1024 };
extern dynmesh_world *world;
extern dynmesh_frustum frustum;
extern dynmesh_chunk chunks[ROOM];
extern double eye[3];
dynmesh_status load(void *, dynmesh_coord, void **, size_t *, dynmesh_error *);
dynmesh_status capture(void *, const dynmesh_capture_args *, void **, dynmesh_error *);
dynmesh_status build(void *, const dynmesh_build_args *, dynmesh_error *);
void free_input(void *, void *);
void draw_chunk(const dynmesh_drawable *what, const double *origin, const double *from);
