// A guest's half of net.h, where each of these is described.
#ifndef EXAMPLES_SANDBOX_NET_GUEST_H
#define EXAMPLES_SANDBOX_NET_GUEST_H

#include "net.h"

typedef struct guest guest;

guest *guest_join(document *shared, const char *address);
void guest_close(guest *self);
uint16_t guest_port(const guest *self); // the host's
bool guest_poll(guest *self, const net_player *me);
const char *guest_run(guest *self, const command *order);
const char *guest_take_refusal(guest *self);
bool guest_is_settled(const guest *self);
uint32_t guest_players(const guest *self, net_player players[MAX_GUESTS]);

#endif
