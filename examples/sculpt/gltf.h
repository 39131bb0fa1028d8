// Building and reading glTF's JSON, with Jansson. A function that is given a value to put somewhere
// takes over the caller's reference to it. One that reads accepts NULL, and any type of value.
#ifndef SCULPT_GLTF_H
#define SCULPT_GLTF_H

#include <cglm/struct.h>
#include <jansson.h>
#include <stdint.h>

// glTF's numbers for these are OpenGL's.
enum { GLTF_REPEAT = 10497, GLTF_CLAMP_TO_EDGE = 33071, GLTF_MIRRORED_REPEAT = 33648 };

// A string. JSON is UTF-8, so each byte that is not becomes the replacement character.
json_t *gltf_text(const char *text);

// A new object, with that name unless it is empty.
json_t *gltf_named(const char *name);

json_t *gltf_floats(const float *values, size_t count);

// From 0 to 1, as glTF requires. NaN becomes 0.
vec4s gltf_clamp_color(vec4s color);

// The object that is this member of `owner`, which is added if need be.
json_t *gltf_object(json_t *owner, const char *key);

// Each returns the value's place in a list of `owner`, which is added if need be. Interning finds
// an equal value that is already there.
uint32_t gltf_append(json_t *owner, const char *list, json_t *value);
uint32_t gltf_intern(json_t *owner, const char *list, json_t *value);

// NULL if there is no such item.
json_t *gltf_item(const json_t *owner, const char *list, size_t index);

// The number that is a member, or `otherwise`. An index that is missing is SIZE_MAX.
float gltf_number(const json_t *owner, const char *key, float otherwise);
size_t gltf_index(const json_t *owner, const char *key);

// Leaves the values that the member lacks as they are.
void gltf_read_floats(const json_t *owner, const char *key, float *values, size_t count);

#endif
