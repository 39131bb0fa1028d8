#include "net_host.h"

#include "net_link.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SEAT_COUNT = 2 * MAX_GUESTS, // the spare ones let a full host say so
    HELLO_WAIT = 5000,           // in milliseconds
    MAX_IN_FLIGHT = 8,           // messages to one guest
};

// A peer, which is a guest once it has said hello.
typedef struct seat {
    ENetPeer *peer; // NULL while it is free
    uint32_t arrived_at;
    document_feed *feed; // NULL until the hello
    uint32_t in_flight;

    // What the next update will say.
    bool owed_answer;
    uint32_t commands_run;
    char refusal[MAX_REFUSAL + 1];

    // The update on its way. There is one at a time, so a slow guest gets fewer and larger ones.
    bool sending;
    message update;
    uint64_t revision;
    buffer changes;
    size_t changes_sent;

    bool in_step;
    bool located;
    net_player player;
} seat;

struct host {
    document *shared;
    ENetHost *link;
    seat seats[SEAT_COUNT]; // in the order of link->peers
    uint32_t players_sent_at;
    bool closing; // the document may have had its last save, so it must not change
};

host *host_open(document *shared, const char *address, uint16_t port) {
    ENetAddress where;
    ENetHost *link = link_resolve(address, port, &where) ? link_open(&where, SEAT_COUNT) : NULL;
    if (link == NULL) {
        return NULL;
    }
    host *self = allocate(1, sizeof *self);
    self->shared = shared;
    self->link = link;
    self->players_sent_at = enet_time_get();
    return self;
}

uint16_t host_port(const host *self) {
    return self->link->address.port;
}

// ---- Coming and going --------------------------------------------------------------------------

// ENet must have emptied the peer's queues, for the packets in them point at `in_flight`.
static void vacate(host *self, seat *place) {
    if (place->in_step) {
        document_run(self->shared, &(command){.kind = COMMAND_END_STEP});
    }
    if (place->feed != NULL) {
        document_feed_destroy(place->feed);
    }
    free(place->changes.bytes);
    *place = (seat){0};
}

static void drop(host *self, seat *place, farewell reason, const char *cause) {
    link_name name = link_describe(&place->peer->address);
    complain("dropped %s: %s", name.text, cause);
    enet_peer_disconnect(place->peer, reason);
    vacate(self, place);
}

static uint32_t count_guests(const host *self) {
    uint32_t count = 0;
    for (size_t i = 0; i < SEAT_COUNT; i++) {
        count += self->seats[i].feed != NULL;
    }
    return count;
}

static void greet(host *self, seat *place, uint32_t version) {
    if (version != PROTOCOL_VERSION) {
        drop(self, place, FAREWELL_VERSION, "it uses another version of the protocol");
    } else if (count_guests(self) == MAX_GUESTS) {
        drop(self, place, FAREWELL_FULL, "the world is full");
    } else {
        place->feed = document_feed_create(self->shared);
        place->owed_answer = true;
        link_send(place->peer, &(message){.kind = MESSAGE_HELLO, .version = PROTOCOL_VERSION},
                  &place->in_flight);
    }
}

static void admit(host *self, seat *place, ENetPeer *peer) {
    *place = (seat){.peer = peer, .arrived_at = enet_time_get()};
    link_be_patient(peer);
    if (peer->channelCount != CHANNEL_COUNT) {
        drop(self, place, FAREWELL_MALFORMED, "it has too few channels");
    }
}

static void see_off(host *self, seat *place, uint32_t reason) {
    if (place->feed != NULL && reason != FAREWELL_LEAVING) {
        link_name name = link_describe(&place->peer->address);
        complain("lost the guest at %s", name.text);
    }
    vacate(self, place);
}

// ---- Receiving ---------------------------------------------------------------------------------

static void obey(host *self, seat *place, const command *order) {
    const char *refusal = self->closing ? "the host is leaving" : document_run(self->shared, order);
    if (refusal != NULL) {
        snprintf(place->refusal, sizeof place->refusal, "%s", refusal);
    } else {
        place->in_step = order->kind != COMMAND_END_STEP && order->kind != COMMAND_UNDO &&
                         order->kind != COMMAND_REDO;
    }
    place->commands_run++;
    place->owed_answer = true;
}

// Returns NULL, or why the message has no place here.
static const char *act_on(host *self, seat *place, const message *received) {
    if (place->feed == NULL) {
        if (received->kind != MESSAGE_HELLO) {
            return "it did not begin with a hello";
        }
        greet(self, place, received->version);
    } else if (received->kind == MESSAGE_COMMAND) {
        obey(self, place, &received->order);
    } else if (received->kind == MESSAGE_PLAYERS && received->player_count == 1) {
        place->player = received->players[0];
        place->located = true;
    } else {
        return "a message is not one that a guest sends";
    }
    return NULL;
}

// Returns the cost.
static int receive(host *self, seat *place, uint8_t channel, const ENetPacket *packet) {
    message received;
    const char *fault = message_decode(&received, channel, packet->data, packet->dataLength);
    if (fault == NULL) {
        fault = act_on(self, place, &received);
    }
    if (fault != NULL) {
        drop(self, place, FAREWELL_MALFORMED, fault);
    }
    return received.kind == MESSAGE_COMMAND ? COST_OF_EDIT : 1;
}

// ENet hands out its peers' messages in turn, so a busy guest cannot starve another.
static void take_events(host *self) {
    ENetEvent event;
    for (int spent = 0; spent < POLL_BUDGET && enet_host_service(self->link, &event, 0) > 0;) {
        seat *place = &self->seats[event.peer - self->link->peers];
        int cost = 1;
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            admit(self, place, event.peer);
        } else if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
            see_off(self, place, event.data);
        } else {
            cost = place->peer != NULL ? receive(self, place, event.channelID, event.packet) : 1;
            enet_packet_destroy(event.packet);
        }
        spent += cost;
    }
}

// ---- Sending -----------------------------------------------------------------------------------

static bool is_behind(const host *self, const seat *place) {
    return place->owed_answer || place->revision != document_revision(self->shared);
}

// The answer travels with the changes, so a guest that has one has the other.
static void begin_update(host *self, seat *place) {
    place->update = (message){.kind = MESSAGE_UPDATE, .answered = place->commands_run};
    snprintf(place->update.refusal, sizeof place->update.refusal, "%s", place->refusal);
    place->refusal[0] = '\0';
    place->owed_answer = false;
    place->revision = document_revision(self->shared);
    document_feed_next(place->feed, &place->changes);
    place->sending = true;
}

static void send_part(seat *place) {
    size_t left = place->changes.size - place->changes_sent;
    bool last = left <= MAX_PART;
    message part = last ? place->update : (message){.kind = MESSAGE_PART};
    part.changes = left > 0 ? place->changes.bytes + place->changes_sent : NULL;
    part.changes_size = last ? left : MAX_PART;
    link_send(place->peer, &part, &place->in_flight);
    place->changes_sent += part.changes_size;
    if (last) {
        free(place->changes.bytes);
        place->changes = (buffer){0};
        place->changes_sent = 0;
        place->sending = false;
    }
}

static void send_changes(host *self, seat *place) {
    if (!place->sending && place->in_flight < MAX_IN_FLIGHT && is_behind(self, place)) {
        begin_update(self, place);
    }
    while (place->sending && place->in_flight < MAX_IN_FLIGHT) {
        send_part(place);
    }
}

static uint32_t list_guests(const host *self, const seat *except, net_player *players) {
    uint32_t count = 0;
    for (size_t i = 0; i < SEAT_COUNT; i++) {
        if (self->seats[i].located && &self->seats[i] != except) {
            players[count++] = self->seats[i].player;
        }
    }
    return count;
}

static void send_players(const host *self, const seat *place, const net_player *me) {
    message others = {.kind = MESSAGE_PLAYERS};
    if (me != NULL) {
        others.players[others.player_count++] = *me;
    }
    others.player_count += list_guests(self, place, others.players + others.player_count);
    link_send(place->peer, &others, NULL);
}

void host_poll(host *self, const net_player *me) {
    take_events(self);
    bool players_due = enet_time_get() - self->players_sent_at >= PLAYERS_INTERVAL;
    if (players_due) {
        self->players_sent_at = enet_time_get();
    }
    for (seat *place = self->seats; place < self->seats + SEAT_COUNT; place++) {
        if (place->feed != NULL) {
            send_changes(self, place);
            if (players_due) {
                send_players(self, place, me);
            }
        } else if (place->peer != NULL && link_time_since(place->arrived_at) > HELLO_WAIT) {
            drop(self, place, FAREWELL_NO_HELLO, "it never said hello");
        }
    }
    enet_host_flush(self->link);
}

bool host_is_settled(const host *self) {
    for (const seat *place = self->seats; place < self->seats + SEAT_COUNT; place++) {
        if (place->feed != NULL &&
            (place->sending || place->in_flight > 0 || is_behind(self, place))) {
            return false;
        }
    }
    return true;
}

uint32_t host_players(const host *self, net_player players[MAX_GUESTS]) {
    return list_guests(self, NULL, players);
}

void host_close(host *self) {
    self->closing = true;
    uint32_t start = enet_time_get();
    while (!host_is_settled(self) && link_time_since(start) < CLOSING_WAIT) {
        host_poll(self, NULL);
        link_wait(self->link);
    }
    link_leave(self->link);
    link_close(self->link);
    for (size_t i = 0; i < SEAT_COUNT; i++) {
        vacate(self, &self->seats[i]);
    }
    free(self);
}
