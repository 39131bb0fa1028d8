#include "net_message.h"

#include "wire.h"

#include <math.h>
#include <string.h>

enum { MAGIC_SIZE = 8 };

static const char magic[] = "SANDBOXN";

uint8_t message_channel(message_kind kind) {
    return kind == MESSAGE_PLAYERS ? CHANNEL_UNRELIABLE : CHANNEL_RELIABLE;
}

bool player_is_sendable(const net_player *player) {
    const float reach = 2 * WORLD_REACH; // a comparison with it is false for NaN too
    return fabsf(player->feet.x) <= reach && fabsf(player->feet.y) <= reach &&
           fabsf(player->feet.z) <= reach && isfinite(player->yaw);
}

static bool is_printable(unsigned char letter) {
    return letter >= ' ' && letter <= '~';
}

// ---- Encoding ----------------------------------------------------------------------------------

static void put_point(buffer *out, vec3s point) {
    wire_put_float(out, point.x);
    wire_put_float(out, point.y);
    wire_put_float(out, point.z);
}

static void put_command(buffer *out, const command *order) {
    wire_put_u32(out, (uint32_t)order->kind);
    put_point(out, order->position);
    wire_put_float(out, order->radius);
    wire_put_float(out, order->amount);
    put_point(out, order->subject.position);
    wire_put_float(out, order->subject.yaw);
    wire_put_float(out, order->subject.scale);
    wire_put_u32(out, order->subject.kind);
    wire_put_u32(out, order->subject.id);
    wire_put_u32(out, order->subject.on_surface);
}

static void put_refusal(buffer *out, const char *text) {
    wire_put_u8(out, (uint8_t)strlen(text));
    for (; *text != '\0'; text++) {
        wire_put_u8(out, is_printable((unsigned char)*text) ? (uint8_t)*text : '?');
    }
}

void message_encode(const message *self, buffer *out) {
    wire_put_u8(out, (uint8_t)self->kind);
    switch (self->kind) {
    case MESSAGE_HELLO:
        buffer_append(out, magic, MAGIC_SIZE);
        wire_put_u32(out, self->version);
        break;
    case MESSAGE_COMMAND:
        put_command(out, &self->order);
        break;
    case MESSAGE_PART:
        break;
    case MESSAGE_UPDATE:
        wire_put_u32(out, self->answered);
        put_refusal(out, self->refusal);
        break;
    case MESSAGE_PLAYERS:
        wire_put_u8(out, (uint8_t)self->player_count);
        for (uint32_t i = 0; i < self->player_count; i++) {
            put_point(out, self->players[i].feet);
            wire_put_float(out, self->players[i].yaw);
        }
        break;
    }
    if (self->changes_size > 0) {
        buffer_append(out, self->changes, self->changes_size);
    }
}

// ---- Decoding ----------------------------------------------------------------------------------

static vec3s get_point(wire_reader *in) {
    vec3s point;
    point.x = wire_get_float(in);
    point.y = wire_get_float(in);
    point.z = wire_get_float(in);
    return point;
}

static const char *get_hello(wire_reader *in, message *self) {
    const unsigned char *start = wire_get_bytes(in, MAGIC_SIZE);
    self->version = wire_get_u32(in);
    if (self->version != PROTOCOL_VERSION) {
        wire_get_bytes(in, in->left);
    }
    return start != NULL && memcmp(start, magic, MAGIC_SIZE) == 0 ? NULL : "it is not a sandbox";
}

static const char *get_command(wire_reader *in, command *order) {
    uint32_t kind = wire_get_u32(in);
    order->kind = kind < COMMAND_KIND_COUNT ? (command_kind)kind : COMMAND_KIND_COUNT;
    order->position = get_point(in);
    order->radius = wire_get_float(in);
    order->amount = wire_get_float(in);
    order->subject.position = get_point(in);
    order->subject.yaw = wire_get_float(in);
    order->subject.scale = wire_get_float(in);
    order->subject.kind = wire_get_u32(in);
    order->subject.id = wire_get_u32(in);
    order->subject.on_surface = wire_get_u32(in);
    return command_fault(order);
}

static const char *get_changes(wire_reader *in, message *self) {
    self->changes_size = in->left;
    self->changes = wire_get_bytes(in, in->left);
    return self->changes_size <= MAX_PART ? NULL : "a part of a change set is too long";
}

static const char *get_update(wire_reader *in, message *self) {
    self->answered = wire_get_u32(in);
    uint8_t length = wire_get_u8(in);
    if (length > MAX_REFUSAL) {
        return "a refusal is too long";
    }
    for (uint8_t i = 0; i < length; i++) {
        uint8_t letter = wire_get_u8(in);
        if (!is_printable(letter)) {
            return "a refusal is not plain text";
        }
        self->refusal[i] = (char)letter;
    }
    return get_changes(in, self);
}

static const char *get_players(wire_reader *in, message *self) {
    self->player_count = wire_get_u8(in);
    if (self->player_count > MAX_GUESTS) {
        return "there are too many players";
    }
    for (uint32_t i = 0; i < self->player_count; i++) {
        self->players[i].feet = get_point(in);
        self->players[i].yaw = wire_get_float(in);
        if (!player_is_sendable(&self->players[i])) {
            return "a player is out of range";
        }
    }
    return NULL;
}

static const char *get_fields(wire_reader *in, uint8_t kind, message *self) {
    switch (kind) {
    case MESSAGE_HELLO:
        return get_hello(in, self);
    case MESSAGE_COMMAND:
        return get_command(in, &self->order);
    case MESSAGE_PART:
        return get_changes(in, self);
    case MESSAGE_UPDATE:
        return get_update(in, self);
    case MESSAGE_PLAYERS:
        return get_players(in, self);
    default:
        return "a message is of an unknown kind";
    }
}

const char *message_decode(message *self, uint8_t channel, const void *bytes, size_t size) {
    *self = (message){0};
    wire_reader in = {.next = bytes, .left = size};
    uint8_t kind = wire_get_u8(&in);
    const char *fault = get_fields(&in, kind, self);
    if (in.overrun) {
        return "a message is too short";
    }
    if (fault != NULL) {
        return fault;
    }
    if (in.left > 0) {
        return "a message is too long";
    }
    self->kind = (message_kind)kind;
    return channel == message_channel(self->kind) ? NULL : "a message is on the wrong channel";
}
