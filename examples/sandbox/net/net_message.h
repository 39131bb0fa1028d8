// Protocol 1. A message is one ENet packet: a u8 kind, then these fields, little-endian.
//
//   reliable channel
//     HELLO     both ways, first   "SANDBOXN", u32 version. Other versions may add to it.
//     COMMAND   to the host        u32 kind, then the other fields of `command` in order
//     PART      to a guest         bytes of a change set that is too long for one message
//     UPDATE    to a guest         u32 commands answered so far, u8 length and text of the latest
//                                  refusal, and the last bytes of the change set, if there is one
//   unreliable channel
//     PLAYERS   both ways          u8 count, then x, y, z and yaw of each: from a guest itself,
//                                  and from the host all the others
//
// The first UPDATE holds every edit so far. ENet's disconnection carries a `farewell`.
#ifndef EXAMPLES_SANDBOX_NET_MESSAGE_H
#define EXAMPLES_SANDBOX_NET_MESSAGE_H

#include "net.h"

enum {
    PROTOCOL_VERSION = 1,
    MAX_PART = 16 * 1024,
    MAX_REFUSAL = 127,
    MAX_MESSAGE = MAX_PART + 256,
    MAX_CHANGE_SET = 1 << 30,
};

enum { CHANNEL_RELIABLE, CHANNEL_UNRELIABLE, CHANNEL_COUNT };

typedef enum farewell {
    FAREWELL_NONE, // which is what ENet reports after a silence
    FAREWELL_LEAVING,
    FAREWELL_FULL,
    FAREWELL_VERSION,
    FAREWELL_MALFORMED,
    FAREWELL_NO_HELLO,
} farewell;

typedef enum message_kind {
    MESSAGE_HELLO = 1,
    MESSAGE_COMMAND,
    MESSAGE_PART,
    MESSAGE_UPDATE,
    MESSAGE_PLAYERS,
} message_kind;

// What its kind does not use is zero.
typedef struct message {
    message_kind kind;
    uint32_t version;
    command order;
    uint32_t answered;
    char refusal[MAX_REFUSAL + 1]; // printable ASCII
    const unsigned char *changes;  // borrowed
    size_t changes_size;
    uint32_t player_count;
    net_player players[MAX_GUESTS];
} message;

uint8_t message_channel(message_kind kind);

void message_encode(const message *self, buffer *out);

// Checks every field but the change set's bytes. Returns NULL, or what is wrong.
const char *message_decode(message *self, uint8_t channel, const void *bytes, size_t size);

// Whether message_decode would take this player.
bool player_is_sendable(const net_player *player);

#endif
