#include "gltf.h"

#include "file.h"

#include <stdlib.h>
#include <string.h>

// The bytes in the character at the start of the text, or 0 if Jansson finds none there.
static size_t measure_character(const char *text, size_t left) {
    for (size_t size = 1; size <= 4 && size <= left; size++) {
        json_t *character = json_stringn(text, size);
        if (character != NULL) {
            json_decref(character);
            return size;
        }
    }
    return 0;
}

json_t *gltf_text(const char *text) {
    buffer valid = {0};
    for (size_t left = strlen(text); left > 0;) {
        size_t size = measure_character(text, left);
        buffer_append(&valid, size > 0 ? text : "\xEF\xBF\xBD", size > 0 ? size : 3);
        text += size > 0 ? size : 1;
        left -= size > 0 ? size : 1;
    }
    buffer_append(&valid, "", 1);
    json_t *result = json_string((const char *)valid.bytes);
    free(valid.bytes);
    return result;
}

json_t *gltf_named(const char *name) {
    return name[0] != '\0' ? json_pack("{so}", "name", gltf_text(name)) : json_object();
}

json_t *gltf_floats(const float *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_real(values[i]));
    }
    return list;
}

vec4s gltf_clamp_color(vec4s color) {
    for (int i = 0; i < 4; i++) {
        color.raw[i] = fminf(fmaxf(color.raw[i], 0), 1);
    }
    return color;
}

json_t *gltf_object(json_t *owner, const char *key) {
    if (json_object_get(owner, key) == NULL) {
        json_object_set_new(owner, key, json_object());
    }
    return json_object_get(owner, key);
}

uint32_t gltf_append(json_t *owner, const char *list, json_t *value) {
    if (json_object_get(owner, list) == NULL) {
        json_object_set_new(owner, list, json_array());
    }
    json_t *items = json_object_get(owner, list);
    uint32_t place = (uint32_t)json_array_size(items);
    json_array_append_new(items, value);
    return place;
}

uint32_t gltf_intern(json_t *owner, const char *list, json_t *value) {
    const json_t *items = json_object_get(owner, list);
    for (uint32_t i = 0; i < json_array_size(items); i++) {
        if (json_equal(json_array_get(items, i), value)) {
            json_decref(value);
            return i;
        }
    }
    return gltf_append(owner, list, value);
}

json_t *gltf_item(const json_t *owner, const char *list, size_t index) {
    return json_array_get(json_object_get(owner, list), index);
}

float gltf_number(const json_t *owner, const char *key, float otherwise) {
    const json_t *member = json_object_get(owner, key);
    return json_is_number(member) ? (float)json_number_value(member) : otherwise;
}

size_t gltf_index(const json_t *owner, const char *key) {
    const json_t *member = json_object_get(owner, key);
    return json_is_integer(member) ? (size_t)json_integer_value(member) : SIZE_MAX;
}

void gltf_read_floats(const json_t *owner, const char *key, float *values, size_t count) {
    for (size_t i = 0; i < count && json_is_number(gltf_item(owner, key, i)); i++) {
        values[i] = (float)json_number_value(gltf_item(owner, key, i));
    }
}
