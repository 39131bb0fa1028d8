#include "net_guest.h"

#include "net_link.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    JOIN_WAIT = 10000, // milliseconds without progress
    MAX_UNANSWERED = 1024,
};

typedef enum guest_stage {
    STAGE_CALLING,
    STAGE_GREETING,
    STAGE_CATCHING_UP,
    STAGE_PLAYING,
    STAGE_LOST,
} guest_stage;

struct guest {
    document *shared;
    ENetHost *link;
    ENetPeer *peer;
    ENetAddress address;
    guest_stage stage;
    uint32_t progress_at;
    buffer changes; // the parts so far of the next change set
    uint32_t sent, answered;
    bool refused;
    char refusal[MAX_REFUSAL + 1];
    uint32_t player_count;
    net_player players[MAX_GUESTS];
    uint32_t player_sent_at;
};

static void lose(guest *self, farewell reason, const char *cause) {
    link_name name = link_describe(&self->address);
    complain("%s %s: %s", self->stage == STAGE_PLAYING ? "lost the host at" : "cannot join",
             name.text, cause);
    enet_peer_disconnect_now(self->peer, reason);
    self->stage = STAGE_LOST;
    self->player_count = 0;
}

static const char *explain(const guest *self, uint32_t reason) {
    switch (reason) {
    case FAREWELL_NONE:
        return self->stage == STAGE_CALLING ? "nobody answers" : "it has stopped answering";
    case FAREWELL_LEAVING:
        return "the host has left";
    case FAREWELL_FULL:
        return "the world is full";
    case FAREWELL_VERSION:
        return "it uses another version of the protocol";
    case FAREWELL_MALFORMED:
        return "it could not read one of our messages";
    case FAREWELL_NO_HELLO:
        return "our hello came too late";
    default:
        return "it has closed the connection";
    }
}

// ---- Receiving ---------------------------------------------------------------------------------

// Below, a step returns NULL, or why the host cannot be trusted.

static const char *take_part(guest *self, const message *part) {
    if (self->changes.size + part->changes_size > MAX_CHANGE_SET) {
        return "a change set is larger than 1 GiB";
    }
    if (part->changes_size > 0) {
        buffer_append(&self->changes, part->changes, part->changes_size);
    }
    return NULL;
}

static const char *take_update(guest *self, const message *update, dynmesh_error *error) {
    if (update->answered - self->answered > self->sent - self->answered) {
        return "it answered a command that was never sent";
    }
    const char *fault = take_part(self, update);
    if (fault != NULL) {
        return fault;
    }
    buffer *changes = &self->changes;
    if (changes->size > 0 && !document_merge(self->shared, changes->bytes, changes->size, error)) {
        return "it sent a bad change set";
    }
    free(changes->bytes);
    *changes = (buffer){0};
    self->answered = update->answered;
    if (update->refusal[0] != '\0') {
        memcpy(self->refusal, update->refusal, sizeof self->refusal);
        self->refused = true;
    }
    self->stage = STAGE_PLAYING;
    return NULL;
}

static const char *act_on(guest *self, const message *received, dynmesh_error *error) {
    if (received->kind == MESSAGE_PLAYERS) { // which may overtake the hello
        self->player_count = received->player_count;
        memcpy(self->players, received->players, sizeof self->players);
        return NULL;
    }
    self->progress_at = enet_time_get();
    if (self->stage == STAGE_GREETING) {
        self->stage = STAGE_CATCHING_UP;
        if (received->kind != MESSAGE_HELLO) {
            return "it did not begin with a hello";
        }
        return received->version == PROTOCOL_VERSION ? NULL : explain(self, FAREWELL_VERSION);
    }
    if (received->kind == MESSAGE_PART) {
        return take_part(self, received);
    }
    return received->kind == MESSAGE_UPDATE ? take_update(self, received, error)
                                            : "a message is not one that a host sends";
}

// Returns the cost.
static int receive(guest *self, uint8_t channel, const ENetPacket *packet) {
    message received;
    dynmesh_error error = {0};
    const char *fault = message_decode(&received, channel, packet->data, packet->dataLength);
    if (fault == NULL) {
        fault = act_on(self, &received, &error);
    }
    if (fault != NULL) {
        char cause[sizeof error.message + 128];
        snprintf(cause, sizeof cause, "%s%s%s", fault, error.message[0] != '\0' ? ": " : "",
                 error.message);
        lose(self, FAREWELL_MALFORMED, cause);
    }
    return received.kind == MESSAGE_UPDATE ? COST_OF_EDIT : 1;
}

static void take_events(guest *self) {
    ENetEvent event;
    for (int spent = 0; spent < POLL_BUDGET && self->stage != STAGE_LOST &&
                        enet_host_service(self->link, &event, 0) > 0;) {
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            self->stage = STAGE_GREETING;
            self->progress_at = enet_time_get();
            link_send(self->peer, &(message){.kind = MESSAGE_HELLO, .version = PROTOCOL_VERSION},
                      NULL);
        } else if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
            lose(self, FAREWELL_NONE, explain(self, event.data));
        } else {
            spent += receive(self, event.channelID, event.packet);
            enet_packet_destroy(event.packet);
        }
    }
}

bool guest_poll(guest *self, const net_player *me) {
    take_events(self);
    if (self->stage == STAGE_LOST) {
        return false;
    }
    if (me != NULL && enet_time_get() - self->player_sent_at >= PLAYERS_INTERVAL) {
        self->player_sent_at = enet_time_get();
        link_send(self->peer,
                  &(message){.kind = MESSAGE_PLAYERS, .player_count = 1, .players = {*me}}, NULL);
    }
    enet_host_flush(self->link);
    return true;
}

// ---- Joining and leaving -----------------------------------------------------------------------

// A guest of a host on loopback cannot be reached from elsewhere either.
static ENetHost *open_towards(const ENetAddress *remote) {
    ENetAddress local = {.host = ENET_HOST_ANY};
    if (ENET_NET_TO_HOST_32(remote->host) >> 24 == 127 && !link_resolve(NULL, 0, &local)) {
        return NULL;
    }
    return link_open(&local, 1);
}

static bool catch_up(guest *self) {
    self->peer = enet_host_connect(self->link, &self->address, CHANNEL_COUNT, 0);
    if (self->peer == NULL) {
        complain("out of memory");
        return false;
    }
    link_be_patient(self->peer);
    self->progress_at = enet_time_get();
    while (guest_poll(self, NULL) && self->stage != STAGE_PLAYING) {
        if (link_time_since(self->progress_at) > JOIN_WAIT) {
            lose(self, FAREWELL_LEAVING, explain(self, FAREWELL_NONE));
        }
        link_wait(self->link);
    }
    return self->stage == STAGE_PLAYING;
}

guest *guest_join(document *shared, const char *address) {
    ENetAddress remote;
    ENetHost *link = link_parse(address, &remote) ? open_towards(&remote) : NULL;
    if (link == NULL) {
        return NULL;
    }
    guest *self = allocate(1, sizeof *self);
    *self = (guest){.shared = shared, .link = link, .address = remote};
    if (!catch_up(self)) {
        guest_close(self);
        return NULL;
    }
    return self;
}

// A disconnection makes ENet discard what the host has not yet read, so the answers come first.
void guest_close(guest *self) {
    uint32_t start = enet_time_get();
    while (!guest_is_settled(self) && guest_poll(self, NULL)) {
        if (link_time_since(start) > CLOSING_WAIT) {
            complain("the host has not answered the last %u commands", self->sent - self->answered);
            break;
        }
        link_wait(self->link);
    }
    link_leave(self->link);
    link_close(self->link);
    free(self->changes.bytes);
    free(self);
}

// ---- Playing -----------------------------------------------------------------------------------

const char *guest_run(guest *self, const command *order) {
    const char *fault = command_fault(order);
    if (fault != NULL) {
        return fault;
    }
    if (self->stage == STAGE_LOST) {
        return "the host has gone";
    }
    // There is always room to end a step that was begun.
    uint32_t room = MAX_UNANSWERED + (order->kind == COMMAND_END_STEP);
    if (self->sent - self->answered >= room) {
        return "waiting for the host";
    }
    link_send(self->peer, &(message){.kind = MESSAGE_COMMAND, .order = *order}, NULL);
    self->sent++;
    return NULL;
}

const char *guest_take_refusal(guest *self) {
    const char *refusal = self->refused ? self->refusal : NULL;
    self->refused = false;
    return refusal;
}

bool guest_is_settled(const guest *self) {
    return self->answered == self->sent;
}

uint16_t guest_port(const guest *self) {
    return self->address.port;
}

uint32_t guest_players(const guest *self, net_player players[MAX_GUESTS]) {
    memcpy(players, self->players, self->player_count * sizeof *players);
    return self->player_count;
}
