// Sharing a document over ENet. The host's is the truth: guests send it commands, and it sends them
// change sets, beginning with one that holds every edit so far. A guest takes one of up to 1 GiB.
// There is no password and no encryption: whoever can reach the port can edit.
#ifndef EXAMPLES_SANDBOX_NET_H
#define EXAMPLES_SANDBOX_NET_H

#include "document.h"

enum { MAX_GUESTS = 7 };

typedef struct net net;

// Each returns NULL on failure. The document must outlive the result.

// `address` is the one to listen on, or NULL for loopback. With `port` 0 the system picks one.
net *net_host(document *shared, const char *address, uint16_t port);

// `address` is HOST:PORT, or a PORT on loopback. It waits until the new document has caught up,
// giving up after some seconds of silence.
net *net_join(document *shared, const char *address);

// Sends what is owed, waiting a moment for it to arrive, and says goodbye.
void net_close(net *self);

uint16_t net_port(const net *self);

// Where a player is, to draw them.
typedef struct net_player {
    vec3s feet;
    float yaw;
} net_player;

// Once a frame. It never waits, and leaves a backlog for later calls. `me` may be NULL. A peer that
// sends a malformed message, or is silent for about 20 seconds, is dropped with a line on stderr,
// and nothing else changes. Returns false once a guest has lost its host. It keeps its document.
bool net_poll(net *self, const net_player *me);

// On a host this is document_run. A guest sends the command, and sees its result in a later poll.
// It refuses a faulty one itself, and any while the host is lost or far behind.
const char *net_run(net *self, const command *order);

// Why the host refused one of this guest's commands, once, or NULL.
const char *net_take_refusal(net *self);

// For a guest, every command that it sent has been answered. For a host, every guest has been sent
// every change.
bool net_is_settled(const net *self);

// The others. Returns how many there are.
uint32_t net_players(const net *self, net_player players[MAX_GUESTS]);

#endif
