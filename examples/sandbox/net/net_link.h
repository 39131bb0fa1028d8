// What a host and a guest both need of ENet. Each function that fails has said why.
#ifndef EXAMPLES_SANDBOX_NET_LINK_H
#define EXAMPLES_SANDBOX_NET_LINK_H

#include "net_message.h"

#include <enet/enet.h>

// One poll takes in no more than this. A command or a change set costs far more than the rest.
enum { POLL_BUDGET = 2048, COST_OF_EDIT = 32 };

// In milliseconds.
enum { PLAYERS_INTERVAL = 30, CLOSING_WAIT = 2000, FAREWELL_WAIT = 300, WAIT_STEP = 5 };

static inline uint32_t link_time_since(uint32_t then) {
    uint32_t elapsed = enet_time_get() - then;
    return elapsed <= INT32_MAX ? elapsed : 0; // ENet's clock can be set back
}

typedef struct link_name {
    char text[32];
} link_name;

link_name link_describe(const ENetAddress *address);

// `name` is a host name, a dotted address, or NULL for loopback.
bool link_resolve(const char *name, uint16_t port, ENetAddress *address);

// HOST:PORT, or a PORT on loopback.
bool link_parse(const char *text, ENetAddress *address);

ENetHost *link_open(const ENetAddress *address, size_t peer_count);
void link_close(ENetHost *link);

// Lets a peer stall for longer than ENet would, as a program does while it starts.
void link_be_patient(ENetPeer *peer);

// Unless it is NULL, `in_flight` counts the message until it has arrived or the peer is reset. A
// peer that is on its way out gets nothing, and its disconnection is reported in due course.
void link_send(ENetPeer *peer, const message *contents, uint32_t *in_flight);

// Sleeps until something arrives, for at most WAIT_STEP.
void link_wait(ENetHost *link);

// Says goodbye to every peer, and waits a moment for them to hear it.
void link_leave(ENetHost *link);

#endif
