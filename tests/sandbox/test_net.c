// Sharing a document: good guests, bad peers, and failures to start.
#include "parties.h"
#include "random_edits.h"

static bool settle(party guest) {
    while (net_poll(guest.link, NULL) && !net_is_settled(guest.link)) {
        rest();
    }
    return net_is_settled(guest.link);
}

static bool edit_and_linger(party guest, uint64_t seed) {
    rng random = {seed};
    for (int i = 0; i < 150; i++) {
        command order = random_command(&random, 40);
        if (net_run(guest.link, &order) != NULL || !net_poll(guest.link, NULL)) {
            return false;
        }
        rest();
    }
    return settle(guest) && linger(guest, seed);
}

TEST(a_host_and_its_guests_all_edit_and_end_with_equal_worlds) {
    party host = start_host();
    child guests[3];
    for (uint64_t i = 0; i < COUNT_OF(guests); i++) {
        guests[i] = start_guest(net_port(host.link), edit_and_linger, i);
    }
    while (document_revision(host.shared) == 0) {
        serve(host);
    }
    rng random = {9};
    for (int i = 0; i < 150; i++) {
        command order = random_command(&random, 40);
        net_run(host.link, &order);
        serve(host);
    }
    await_players(host, COUNT_OF(guests));
    command last = raise_at(0, 0, 5); // which only the closing can deliver
    assert_null(net_run(host.link, &last));
    assert_false(net_is_settled(host.link));
    close_and_compare(host, guests, COUNT_OF(guests));
}

static bool do_nothing(party guest, uint64_t seed) {
    (void)seed;
    return net_is_settled(guest.link);
}

TEST(a_late_joiner_has_every_edit_when_join_returns) {
    party host = start_host();
    for (int i = 0; i < 120; i++) { // 1.5 MB, which is more than ENet may keep waiting
        command order = raise_at(16 + 32 * (float)i, 16, 4);
        assert_null(net_run(host.link, &order));
    }
    outcome result = serve_to_the_end(host, start_guest(net_port(host.link), do_nothing, 0));
    assert_true(result.joined);
    assert_int_equal(result.digest, document_digest(host.shared));
    leave(host);
}

static command flatten_to(int step) {
    command order = raise_at(16, 16, 4);
    order.kind = COMMAND_FLATTEN;
    order.position.y = (float)(step % 17);
    order.amount = 0.01F;
    return order;
}

static bool hurry_and_leave(party guest, uint64_t seed) {
    for (int i = 0; i < (int)seed; i++) {
        command order = flatten_to(i);
        if (net_run(guest.link, &order) != NULL) {
            return false;
        }
    }
    return true;
}

TEST(commands_keep_their_order_and_a_step_ends_when_its_guest_leaves) {
    party host = start_host();
    document *model = document_create();
    for (int i = 0; i < 300; i++) {
        command order = flatten_to(i);
        assert_null(document_run(model, &order));
    }
    serve_to_the_end(host, start_guest(net_port(host.link), hurry_and_leave, 300));
    serve(host);
    command mine = raise_at(100, 100, 5);
    assert_null(net_run(host.link, &mine));
    assert_null(net_run(host.link, &(command){.kind = COMMAND_END_STEP}));
    assert_null(net_run(host.link, &(command){.kind = COMMAND_UNDO}));
    assert_int_equal(document_digest(host.shared), document_digest(model));
    document_destroy(model);
    leave(host);
}

static bool ask_the_impossible(party guest, uint64_t seed) {
    (void)seed;
    command faulty = raise_at(0, 0, 1000);
    if (net_run(guest.link, &faulty) == NULL ||
        net_run(guest.link, &(command){.kind = COMMAND_UNDO}) != NULL || !settle(guest)) {
        return false;
    }
    const char *refusal = net_take_refusal(guest.link);
    return refusal != NULL && strstr(refusal, "undo") != NULL && !net_take_refusal(guest.link);
}

TEST(a_guest_hears_a_refusal_once) {
    party host = start_host();
    assert_true(
        serve_to_the_end(host, start_guest(net_port(host.link), ask_the_impossible, 0)).joined);
    leave(host);
}

static bool look_around(party guest, uint64_t seed) {
    net_player others[MAX_GUESTS];
    net_player me = {.yaw = (float)seed};
    while (net_poll(guest.link, &me) && net_players(guest.link, others) < 2) {
        rest();
    }
    return count_players(guest) == 2 && others[0].feet.z == 3 && others[0].yaw == 4 &&
           others[1].yaw == 7;
}

TEST(a_guest_sees_the_host_and_the_other_guest) {
    party host = start_host();
    child other = start_guest(net_port(host.link), linger, 7);
    assert_true(serve_to_the_end(host, start_guest(net_port(host.link), look_around, 8)).joined);
    await_players(host, 1);
    close_and_compare(host, &other, 1);
}

// ---- Raw peers ---------------------------------------------------------------------------------

static void check_dropped(raw *self, party host, const char *complaint) {
    complaints heard;
    complaints_begin(&heard);
    raw_await(self, host, false);
    complaints_end(&heard);
    assert_complained(heard, complaint);
    enet_host_destroy(self->link);
}

// A raise with a radius of 2 and an amount of 0.5.
#define RAISE 2, [20] = 0x40, [24] = 0x3F

static const sample good_raise = {.size = 57, .bytes = {RAISE}};

static const sample bad_from_guests[] = {
    {"too short", .size = 0},
    {"unknown kind", 1, .bytes = {99}},
    {"not a sandbox", 13, "\1SANDBAGS\1", .first = true},
    {"another version", 20, "\1SANDBOXN\2", .first = true},
    {"too short", 11, "\1SANDBOXN\1", .first = true},
    {"begin with a hello", 57, {RAISE}, .first = true},
    {"not one that a guest sends", 13, .bytes = "\1SANDBOXN\1"},
    {"not one that a guest sends", 9, .bytes = {3}},
    {"not one that a guest sends", 6, .bytes = {4}},
    {"too short", 56, .bytes = {RAISE}},
    {"too long", 58, .bytes = {RAISE}},
    {"wrong channel", 57, {RAISE}, .channel = 1},
    {"unknown", 57, .bytes = {RAISE, [4] = 0x80}},
    {"not finite", 57, .bytes = {RAISE, [7] = 0xC0, [8] = 0x7F}},
    {"radius", 57, .bytes = {2, [20] = 0x44}},
    {"out of range", 18, {5, 1, [4] = 0x80, [5] = 0x7F}, .channel = 1},
    {"out of range", 18, {5, 1, [16] = 0xC0, [17] = 0x7F}, .channel = 1},
    {"too many", 2, {5, 200}, .channel = 1},
    {"not one that a guest sends", 34, {5, 2}, .channel = 1},
};

TEST(a_malformed_message_drops_that_peer_and_nothing_else) {
    party host = start_host();
    child guest = start_guest(net_port(host.link), linger, 0);
    await_players(host, 1);
    for (size_t i = 0; i < COUNT_OF(bad_from_guests); i++) {
        const sample *bad = &bad_from_guests[i];
        raw peer = raw_connect(host, !bad->first);
        raw_send(&peer, bad);
        if (bad->channel == 0) {
            raw_send(&peer, &good_raise); // too late
        }
        check_dropped(&peer, host, bad->complaint);
        assert_int_equal(document_revision(host.shared), 0);
        assert_int_equal(count_players(host), 1);
    }
    raw peer = raw_connect(host, true);
    raw_send(&peer, &good_raise);
    while (document_revision(host.shared) == 0) {
        raw_poll(&peer);
        serve(host);
    }
    raw_send(&peer, &bad_from_guests[0]);
    check_dropped(&peer, host, "too short");
    close_and_compare(host, &guest, 1);
}

TEST(a_peer_that_never_says_hello_is_dropped) {
    party host = start_host();
    raw peer = raw_connect(host, false);
    raw_poll(&peer);
    serve(host);
    enet_time_set(enet_time_get() + 6000);
    check_dropped(&peer, host, "never said hello");
    leave(host);
}

TEST(a_stalled_guest_gets_its_changes_merged) {
    party host = start_host();
    raw peer = raw_connect(host, true);
    for (int i = 0; i < 200; i++) { // each changes about 5 KB
        command order = raise_at(16, 16, 12);
        order.amount = 0.1F;
        assert_null(net_run(host.link, &order));
        net_poll(host.link, NULL);
    }
    while (!net_is_settled(host.link)) {
        raw_poll(&peer);
        serve(host);
    }
    assert_in_range(peer.received, 12000, 150000);
    enet_host_destroy(peer.link);
    leave(host);
}

TEST(one_poll_leaves_a_backlog_for_the_next) {
    party host = start_host();
    raw peer = raw_connect(host, true);
    for (int i = 0; i < 150; i++) {
        raw_send(&peer, &good_raise);
    }
    const uint64_t tiles = 4; // around the origin, and each counts as a revision
    for (uint64_t before = 0; before < 150 * tiles; before = document_revision(host.shared)) {
        raw_poll(&peer);
        serve(host);
        assert_in_range(document_revision(host.shared) - before, 0, 64 * tiles);
    }
    enet_host_destroy(peer.link);
    leave(host);
}

static const sample bad_from_hosts[] = {
    {"another version", 13, "\1SANDBOXN\2", .first = true},
    {"bad change set", 60, .bytes = "\4\0\0\0\0\0SBC\1"},
    {"never sent", 6, .bytes = {4, 1}},
    {"plain text", 7, .bytes = {4, [5] = 1, 27}},
    {"not one that a host sends", 57, .bytes = {RAISE}},
};

static void send_world(raw *host, document *source) {
    buffer update = {0};
    buffer_append(&update, "\4\0\0\0\0\0", 6);
    document_feed *feed = document_feed_create(source);
    require(document_feed_next(feed, &update));
    document_feed_destroy(feed);
    enet_peer_send(host->peer, 0,
                   enet_packet_create(update.bytes, update.size, ENET_PACKET_FLAG_RELIABLE));
    free(update.bytes);
}

TEST(a_guest_leaves_a_bad_host_and_keeps_its_document) {
    alarm(WATCHDOG_SECONDS);
    document *source = document_create();
    command order = raise_at(16, 16, 4);
    assert_null(document_run(source, &order));
    for (size_t i = 0; i < COUNT_OF(bad_from_hosts); i++) {
        const sample *bad = &bad_from_hosts[i];
        raw host = raw_open();
        child guest = start_guest(host.link->address.port, linger, 0);
        for (; host.received == 0; rest()) {
            raw_poll(&host);
        }
        if (!bad->first) {
            raw_send(&host, &hello);
            send_world(&host, source);
        }
        raw_send(&host, bad);
        for (; !has_ended(guest); rest()) {
            raw_poll(&host);
        }
        outcome result = collect(guest);
        assert_complained(result.heard, bad->complaint);
        assert_true(bad->first ? !result.joined : result.digest == document_digest(source));
        enet_host_destroy(host.link);
    }
    document_destroy(source);
}

// ---- Starting ----------------------------------------------------------------------------------

TEST(a_host_listens_on_loopback_by_default) {
    party host = start_host();
    int found = 0;
    for (int file = 3; file < 256; file++) { // this process's own sockets
        struct sockaddr_in name = {0};
        if (getsockname(file, (struct sockaddr *)&name, &(socklen_t){sizeof name}) == 0 &&
            name.sin_family == AF_INET && ntohs(name.sin_port) == net_port(host.link)) {
            assert_int_equal(ntohl(name.sin_addr.s_addr), 0x7F000001);
            found++;
        }
    }
    assert_int_equal(found, 1);
    leave(host);
}

TEST(a_full_host_says_so) {
    party host = start_host();
    child guests[MAX_GUESTS];
    for (uint64_t i = 0; i < MAX_GUESTS; i++) {
        guests[i] = start_guest(net_port(host.link), linger, i);
    }
    await_players(host, MAX_GUESTS);
    outcome result = serve_to_the_end(host, start_guest(net_port(host.link), do_nothing, 0));
    assert_false(result.joined);
    assert_complained(result.heard, "full");
    close_and_compare(host, guests, MAX_GUESTS);
}

static void check_join_fails(document *shared, const char *address, const char *cause) {
    complaints heard;
    complaints_begin(&heard);
    net *link = net_join(shared, address);
    complaints_end(&heard);
    assert_null(link);
    assert_complained(heard, cause);
}

TEST(a_port_in_use_and_a_bad_address_are_named) {
    party host = start_host();
    complaints heard;
    complaints_begin(&heard);
    bool opened = net_host(host.shared, NULL, net_port(host.link)) != NULL ||
                  net_host(host.shared, "two words", 0) != NULL;
    complaints_end(&heard);
    assert_false(opened);
    assert_complained(heard, "in use");
    assert_complained(heard, "'two words' is not a host name");
    const char *addresses[] = {"", "127.0.0.1", "127.0.0.1:", "0", "65536", "-1", "12x"};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        check_join_fails(host.shared, addresses[i], "HOST:PORT");
    }
    leave(host);
}

static void skip_a_minute(int number) {
    (void)number;
    enet_time_set(enet_time_get() + 60000);
}

TEST(joining_gives_up_when_nobody_answers) {
    raw silent = raw_open();
    char address[16];
    snprintf(address, sizeof address, "%u", silent.link->address.port);
    document *shared = document_create();
    struct sigaction action = {.sa_handler = skip_a_minute};
    struct sigaction usual;
    sigaction(SIGALRM, &action, &usual);
    alarm(1);
    check_join_fails(shared, address, "nobody answers");
    sigaction(SIGALRM, &usual, NULL);
    document_destroy(shared);
    enet_host_destroy(silent.link);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_and_its_guests_all_edit_and_end_with_equal_worlds),
        cmocka_unit_test(a_late_joiner_has_every_edit_when_join_returns),
        cmocka_unit_test(commands_keep_their_order_and_a_step_ends_when_its_guest_leaves),
        cmocka_unit_test(a_guest_hears_a_refusal_once),
        cmocka_unit_test(a_guest_sees_the_host_and_the_other_guest),
        cmocka_unit_test(a_malformed_message_drops_that_peer_and_nothing_else),
        cmocka_unit_test(a_peer_that_never_says_hello_is_dropped),
        cmocka_unit_test(a_stalled_guest_gets_its_changes_merged),
        cmocka_unit_test(one_poll_leaves_a_backlog_for_the_next),
        cmocka_unit_test(a_guest_leaves_a_bad_host_and_keeps_its_document),
        cmocka_unit_test(a_host_listens_on_loopback_by_default),
        cmocka_unit_test(a_full_host_says_so),
        cmocka_unit_test(a_port_in_use_and_a_bad_address_are_named),
        cmocka_unit_test(joining_gives_up_when_nobody_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
