// Hosts and guests on loopback, on ports that the system picks. Guests are child processes, since
// net_join waits for its host. A raw peer is bare ENet, with messages spelled out by hand.
#ifndef TESTS_SANDBOX_PARTIES_H
#define TESTS_SANDBOX_PARTIES_H

#include "complaints.h"

#include "net.h"

#include <enet/enet.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

// A test that hangs ends here, and so does a child whose test has failed.
enum { WATCHDOG_SECONDS = 120 };

static inline void rest(void) {
    nanosleep(&(struct timespec){.tv_nsec = 300000}, NULL);
}

typedef struct party {
    document *shared;
    net *link;
} party;

static inline party start_host(void) {
    alarm(WATCHDOG_SECONDS);
    party host = {.shared = document_create()};
    host.link = net_host(host.shared, NULL, 0);
    require(host.link != NULL && net_port(host.link) != 0);
    return host;
}

static inline void leave(party self) {
    net_close(self.link);
    document_destroy(self.shared);
}

static const net_player host_player = {{{1, 2, 3}}, 4};

static inline void serve(party host) {
    net_poll(host.link, &host_player);
    rest();
}

static inline uint32_t count_players(party self) {
    net_player players[MAX_GUESTS];
    return net_players(self.link, players);
}

// ---- Guests ------------------------------------------------------------------------------------

// The test fails unless it returns true.
typedef bool guest_script(party guest, uint64_t seed);

typedef struct outcome {
    bool joined;
    uint64_t digest;
    complaints heard;
} outcome;

typedef struct child {
    pid_t id;
    int results;
} child;

static inline child start_guest(uint16_t port, guest_script *script, uint64_t seed) {
    int channel[2];
    require(pipe(channel) == 0);
    pid_t id = fork();
    require(id >= 0);
    if (id > 0) {
        close(channel[1]);
        return (child){id, channel[0]};
    }
    alarm(WATCHDOG_SECONDS);
    char address[32];
    snprintf(address, sizeof address, seed % 2 == 0 ? "%u" : "127.0.0.1:%u", port);
    outcome result = {0};
    complaints_begin(&result.heard);
    party guest = {.shared = document_create()};
    guest.link = net_join(guest.shared, address);
    result.joined = guest.link != NULL;
    bool passed = !result.joined || script(guest, seed);
    result.digest = document_digest(guest.shared);
    leave(guest);
    complaints_end(&result.heard);
    _exit(passed && write(channel[1], &result, sizeof result) == sizeof result ? 0 : 1);
}

static inline bool has_ended(child guest) {
    siginfo_t info = {0};
    require(waitid(P_PID, (id_t)guest.id, &info, WEXITED | WNOHANG | WNOWAIT) == 0);
    return info.si_pid != 0;
}

static inline outcome collect(child guest) {
    outcome result;
    require(read(guest.results, &result, sizeof result) == sizeof result);
    require(waitpid(guest.id, NULL, 0) == guest.id);
    close(guest.results);
    return result;
}

static inline outcome serve_to_the_end(party host, child guest) {
    while (!has_ended(guest)) {
        serve(host);
    }
    return collect(guest);
}

// Showing itself tells the host that it has no more to do.
static inline bool linger(party guest, uint64_t seed) {
    while (net_poll(guest.link, &(net_player){.yaw = (float)seed})) {
        rest();
    }
    return net_run(guest.link, &(command){.kind = COMMAND_UNDO}) != NULL;
}

static inline void await_players(party host, uint32_t count) {
    while (count_players(host) != count) {
        serve(host);
    }
}

static inline void close_and_compare(party host, const child *guests, size_t count) {
    uint64_t digest = document_digest(host.shared);
    leave(host);
    for (size_t i = 0; i < count; i++) {
        outcome result = collect(guests[i]);
        assert_true(result.joined);
        assert_int_equal(result.digest, digest);
    }
}

// ---- Raw peers ---------------------------------------------------------------------------------

typedef struct sample {
    const char *complaint;
    size_t size;
    unsigned char bytes[64];
    uint8_t channel;
    bool first; // in place of the hello
} sample;

static const sample hello = {.size = 13, .bytes = "\1SANDBOXN\1"};

typedef struct raw {
    ENetHost *link;
    ENetPeer *peer;
    bool connected;
    size_t received;
} raw;

static inline raw raw_open(void) {
    ENetAddress address = {0};
    require(enet_address_set_host_ip(&address, "127.0.0.1") == 0);
    raw self = {.link = enet_host_create(&address, 1, 2, 0, 0)};
    require(self.link != NULL);
    return self;
}

static inline void raw_poll(raw *self) {
    for (ENetEvent event; enet_host_service(self->link, &event, 0) > 0;) {
        self->peer = event.peer;
        self->connected = event.type != ENET_EVENT_TYPE_DISCONNECT;
        if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            self->received += event.channelID == 0 ? event.packet->dataLength : 0;
            enet_packet_destroy(event.packet);
        }
    }
}

static inline void raw_send(raw *self, const sample *item) {
    ENetPacket *packet = enet_packet_create(item->bytes, item->size, ENET_PACKET_FLAG_RELIABLE);
    require(enet_peer_send(self->peer, item->channel, packet) == 0);
}

static inline void raw_await(raw *self, party host, bool connected) {
    while (self->connected != connected) {
        raw_poll(self);
        serve(host);
    }
}

static inline raw raw_connect(party host, bool greet) {
    raw self = raw_open();
    ENetAddress address = {self.link->address.host, net_port(host.link)};
    require(enet_host_connect(self.link, &address, 2, 0) != NULL);
    raw_await(&self, host, true);
    if (greet) {
        raw_send(&self, &hello);
    }
    while (greet && self.received == 0) {
        raw_poll(&self);
        serve(host);
    }
    return self;
}

#endif
