#include "net_link.h"

#include "support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WAITING_MESSAGES = 64, SHORTEST_TIMEOUT = 15000, LONGEST_TIMEOUT = 20000 };

#define DIGITS "0123456789"
#define NAME_LETTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_"

link_name link_describe(const ENetAddress *address) {
    char host[16] = "?";
    enet_address_get_host_ip(address, host, sizeof host);
    link_name name;
    snprintf(name.text, sizeof name.text, "%s:%u", host, address->port);
    return name;
}

static bool is_made_of(const char *text, const char *letters) {
    return text[0] != '\0' && text[strspn(text, letters)] == '\0';
}

bool link_resolve(const char *name, uint16_t port, ENetAddress *address) {
    name = name != NULL ? name : "127.0.0.1";
    *address = (ENetAddress){.port = port};
    if (!is_made_of(name, NAME_LETTERS)) {
        complain("'%s' is not a host name or an IPv4 address", name);
        return false;
    }
    if (enet_address_set_host_ip(address, name) != 0 && enet_address_set_host(address, name) != 0) {
        complain("cannot find an IPv4 address for '%s'", name);
        return false;
    }
    return true;
}

bool link_parse(const char *text, ENetAddress *address) {
    const char *colon = strrchr(text, ':');
    const char *digits = colon != NULL ? colon + 1 : text;
    unsigned long port = is_made_of(digits, DIGITS) ? strtoul(digits, NULL, 10) : 0;
    if (port == 0 || port > UINT16_MAX) {
        complain("'%s' is not HOST:PORT or PORT, with a port from 1 to 65535", text);
        return false;
    }
    if (colon == NULL) {
        return link_resolve(NULL, (uint16_t)port, address);
    }
    char *name = allocate((size_t)(colon - text) + 1, 1);
    memcpy(name, text, (size_t)(colon - text));
    bool found = link_resolve(name, (uint16_t)port, address);
    free(name);
    return found;
}

ENetHost *link_open(const ENetAddress *address, size_t peer_count) {
    if (enet_initialize() != 0) {
        complain("cannot start ENet");
        return NULL;
    }
    ENetHost *link = enet_host_create(address, peer_count, CHANNEL_COUNT, 0, 0);
    if (link == NULL) {
        const char *cause = errno == EADDRINUSE ? "the port is in use" : strerror(errno);
        link_name name = link_describe(address);
        complain("cannot listen on %s: %s", name.text, cause);
        enet_deinitialize();
        return NULL;
    }
    // ENet sets memory aside for whatever size a peer announces, up to these.
    link->maximumPacketSize = MAX_MESSAGE;
    link->maximumWaitingData = (size_t)MAX_WAITING_MESSAGES * MAX_MESSAGE;
    return link;
}

void link_close(ENetHost *link) {
    enet_host_destroy(link);
    enet_deinitialize();
}

void link_be_patient(ENetPeer *peer) {
    enet_peer_timeout(peer, 0, SHORTEST_TIMEOUT, LONGEST_TIMEOUT);
}

static void count_arrival(ENetPacket *packet) {
    uint32_t *in_flight = packet->userData;
    (*in_flight)--;
}

void link_send(ENetPeer *peer, const message *contents, uint32_t *in_flight) {
    buffer out = {0};
    message_encode(contents, &out);
    uint8_t channel = message_channel(contents->kind);
    uint32_t flags = channel == CHANNEL_RELIABLE ? ENET_PACKET_FLAG_RELIABLE : 0;
    ENetPacket *packet = enet_packet_create(out.bytes, out.size, flags);
    free(out.bytes);
    if (packet == NULL) {
        complain("out of memory");
        exit(EXIT_FAILURE);
    }
    if (enet_peer_send(peer, channel, packet) != 0) {
        enet_packet_destroy(packet);
    } else if (in_flight != NULL) {
        (*in_flight)++;
        packet->userData = in_flight;
        packet->freeCallback = count_arrival;
    }
}

void link_wait(ENetHost *link) {
    enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE;
    enet_socket_wait(link->socket, &condition, WAIT_STEP);
}

static bool anyone_is_leaving(const ENetHost *link) {
    for (size_t i = 0; i < link->peerCount; i++) {
        if (link->peers[i].state == ENET_PEER_STATE_DISCONNECTING) {
            return true;
        }
    }
    return false;
}

void link_leave(ENetHost *link) {
    for (size_t i = 0; i < link->peerCount; i++) {
        enet_peer_disconnect(&link->peers[i], FAREWELL_LEAVING);
    }
    uint32_t start = enet_time_get();
    while (anyone_is_leaving(link) && link_time_since(start) < FAREWELL_WAIT) {
        ENetEvent event;
        if (enet_host_service(link, &event, WAIT_STEP) > 0 &&
            event.type == ENET_EVENT_TYPE_RECEIVE) {
            enet_packet_destroy(event.packet);
        }
    }
}
