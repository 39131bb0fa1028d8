// The host's half of net.h, where each of these is described.
#ifndef EXAMPLES_SANDBOX_NET_HOST_H
#define EXAMPLES_SANDBOX_NET_HOST_H

#include "net.h"

typedef struct host host;

host *host_open(document *shared, const char *address, uint16_t port);
void host_close(host *self);
uint16_t host_port(const host *self);
void host_poll(host *self, const net_player *me);
bool host_is_settled(const host *self);
uint32_t host_players(const host *self, net_player players[MAX_GUESTS]);

#endif
