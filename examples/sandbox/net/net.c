#include "net.h"

#include "net_guest.h"
#include "net_host.h"
#include "net_message.h"
#include "support.h"

#include <stdlib.h>

// It is one or the other.
struct net {
    document *shared;
    host *hosting;
    guest *visiting;
};

static net *wrap(document *shared, host *hosting, guest *visiting) {
    if (hosting == NULL && visiting == NULL) {
        return NULL;
    }
    net *self = allocate(1, sizeof *self);
    *self = (net){shared, hosting, visiting};
    return self;
}

net *net_host(document *shared, const char *address, uint16_t port) {
    return wrap(shared, host_open(shared, address, port), NULL);
}

net *net_join(document *shared, const char *address) {
    return wrap(shared, NULL, guest_join(shared, address));
}

void net_close(net *self) {
    if (self == NULL) {
        return;
    }
    if (self->hosting != NULL) {
        host_close(self->hosting);
    } else {
        guest_close(self->visiting);
    }
    free(self);
}

uint16_t net_port(const net *self) {
    return self->hosting != NULL ? host_port(self->hosting) : guest_port(self->visiting);
}

bool net_poll(net *self, const net_player *me) {
    // To send a position that is out of range would be to lose the connection.
    me = me != NULL && player_is_sendable(me) ? me : NULL;
    if (self->hosting == NULL) {
        return guest_poll(self->visiting, me);
    }
    host_poll(self->hosting, me);
    return true;
}

const char *net_run(net *self, const command *order) {
    return self->hosting != NULL ? document_run(self->shared, order)
                                 : guest_run(self->visiting, order);
}

const char *net_take_refusal(net *self) {
    return self->hosting != NULL ? NULL : guest_take_refusal(self->visiting);
}

bool net_is_settled(const net *self) {
    return self->hosting != NULL ? host_is_settled(self->hosting)
                                 : guest_is_settled(self->visiting);
}

uint32_t net_players(const net *self, net_player players[MAX_GUESTS]) {
    return self->hosting != NULL ? host_players(self->hosting, players)
                                 : guest_players(self->visiting, players);
}
