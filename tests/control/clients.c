/* Clients that do not behave as the command does. */
#include "control/address.h"
#include "control/connections.h"
#include "tests/control/fixture.h"

#include <plugreg/control.h>

#include <errno.h>
#include <poll.h>
#include <sys/fsuid.h>
#include <sys/socket.h>
#include <unistd.h>

/* That of the one job in this test's folder. */
static const char *socket_name(void)
{
    char *name = (char *)run_command("ls %s", socket_folder()).out;
    return strsep(&name, "\n");
}

static int connect_as(uid_t user)
{
    struct private_folder folder;
    assert_ok(address_open_folder(&folder, getenv(ADDRESS_VARIABLE), &last_why));
    struct sockaddr_un address = address_of(&folder, socket_name());
    int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    /* The folder is entered as its owner, so that only the credentials differ. */
    uid_t owner = geteuid();
    assert_int_equal(seteuid(user), 0);
    setfsuid(owner);
    int failed = connect(client, (const struct sockaddr *)&address, sizeof address);
    assert_int_equal(seteuid(owner) | failed, 0);
    close(folder.descriptor);
    return client;
}

static int connect_to_job(void)
{
    return connect_as(geteuid());
}

/* The reply, with a blank for each NUL. */
static const char *receive(int client)
{
    struct message reply = {0};
    int error;
    while ((error = message_receive(&reply, client, SIZE_MAX)) == EAGAIN)
        poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, -1);
    assert_int_equal(error, 0);
    for (char *end = reply.words + reply.header.size, *byte = reply.words; byte < end; byte++)
        if (!*byte)
            *byte = ' ';
    const char *text = format_text("%.*s", (int)reply.header.size, reply.words);
    message_clear(&reply);
    return text;
}

static void send_bytes(int client, const char *words, size_t size)
{
    struct message request = {.header = {WIRE_MARK, (uint32_t)size}, .words = (char *)words};
    assert_int_equal(message_send(&request, client), 0);
}

#define send_words(client, words) send_bytes(client, words, sizeof(words))
#define exchange(client, words) (send_words(client, words), receive(client))

static void a_wrong_request_gets_its_reason(void **state)
{
    (void)state;
    struct child *job = job_start();
    int client = connect_to_job();
    assert_contains(exchange(client, "dance"), "knows no request \"dance\"");
    assert_contains(exchange(client, "swap\0codec"), "swap cannot take 1 arguments");
    assert_contains(exchange(client, "set\0A\0b\0C"), "set cannot take 3 arguments");
    assert_contains(exchange(client, "set\0\0b"), "a parameter needs a name");
    assert_contains(exchange(client, "swap\0codec\0"), "the plugin's name is empty");
    assert_contains(exchange(client, "ps\0all"), "ps cannot take 1 arguments");
    assert_contains(exchange(client, "empty\0"), "a slot needs a name");
    send_bytes(client, "ps", 2);
    assert_contains(receive(client), "must end with a NUL");
    send_bytes(client, "", 0);
    assert_contains(receive(client), "must end with a NUL");
    assert_contains(exchange(client, "confirm"), "no change waits");
    assert_contains(exchange(client, "empty\0codec"), "nstatus 0 ");
    assert_contains(exchange(client, "commit"), "no change has been confirmed");
    assert_contains(exchange(client, "rollback"), "another change is prepared already");
    assert_contains(exchange(client, "confirm"), "nstatus 0 ");
    assert_contains(exchange(client, "confirm"), "no change waits");
    close(client);
    assert_int_equal(ask(job, "0 value"), 101);
}

static void what_is_too_large_or_foreign_is_refused_unread(void **state)
{
    (void)state;
    job_start();
    const struct wire_header headers[] = {{WIRE_MARK, PLUGREG_CONTROL_REQUEST_MAX + 1}, {1, 1}};
    for (size_t i = 0; i < COUNT(headers); i++) {
        int client = connect_to_job();
        assert_int_equal(write(client, &headers[i], sizeof *headers), sizeof *headers);
        assert_contains(receive(client), i ? "no request of plugreg" : "at most 65536 bytes");
        close(client);
    }
}

static void silent_clients_hold_up_nobody(void **state)
{
    (void)state;
    struct child *job = job_start();
    int clients[2 * CONNECTIONS_MAX], changing = connect_to_job();
    assert_contains(exchange(changing, "set\0TT_DEPTH\0009"), "nstatus 0 ");
    for (size_t i = 0; i < COUNT(clients); i++) {
        clients[i] = connect_to_job();
        send(clients[i], "plr", i % 4, MSG_NOSIGNAL);
        send_words(changing, "wait");
    }
    plugreg(0, "swap all codec " TWO);
    assert_contains(exchange(changing, "confirm"), "nstatus 0 ");
    assert_contains(exchange(changing, "commit"), "nstatus 0 ");
    assert_int_equal(ask(job, "0 depth"), 9);
    assert_true(read(clients[0], &(char){0}, 1) <= 0);
    for (size_t i = 0; i < COUNT(clients); i++)
        close(clients[i]);
    close(changing);
}

static void changes_cannot_take_every_connection(void **state)
{
    (void)state;
    struct child *job = job_start();
    int clients[CONNECTIONS_MAX / 2];
    for (size_t i = 0; i < COUNT(clients); i++) {
        clients[i] = connect_to_job();
        assert_contains(exchange(clients[i], "empty\0codec"), "nstatus 0 ");
        for (size_t earlier = 0; earlier < i; earlier++)
            send_words(clients[earlier], "wait");
    }
    int last = connect_to_job();
    assert_contains(exchange(last, "empty\0codec"), "32 other changes are under way");
    assert_contains(exchange(last, "show"), "serving");
    close(last);
    for (size_t i = 0; i < COUNT(clients); i++)
        close(clients[i]);
    assert_int_equal(ask(job, "0 value"), 101);
}

static void a_client_that_never_reads_or_hangs_up_does_no_harm(void **state)
{
    (void)state;
    struct child *job = job_start();
    plugreg(0, "set all TT_LABEL=$(printf %%060000d 0)");
    int deaf = connect_to_job(), gone = connect_to_job();
    for (int requests = 0; requests < 20; requests++) {
        send_words(deaf, "show");
        send_words(gone, "show");
    }
    close(gone);
    /* A drain would fail if a reply were sent from inside a read section. */
    plugreg(0, "swap all codec " TWO);
    assert_int_equal(ask(job, "0 started"), 1);
    close(deaf);
}

static void a_second_commit_waits_for_the_turn_of_the_first(void **state)
{
    (void)state;
    struct child *job = job_start();
    int first = connect_to_job(), second = connect_to_job();
    exchange(first, "set\0TT_DEPTH\0008");
    exchange(second, "set\0TT_DEPTH\0009");
    assert_contains(exchange(first, "confirm"), "nstatus 0 ");
    send_words(second, "confirm");
    send_words(second, "commit");
    assert_int_equal(poll(&(struct pollfd){.fd = second, .events = POLLIN}, 1, 100), 0);
    assert_contains(exchange(first, "commit"), "nstatus 0 ");
    receive(second);
    assert_contains(receive(second), "nstatus 0 ");
    assert_int_equal(ask(job, "0 depth"), 9);
    close(first);
    close(second);
}

static void a_commit_that_only_one_registry_takes_says_so(void **state)
{
    (void)state;
    struct child *job = job_start();
    job_add(job, 1, TWIN_TRANSPORT);
    int client = connect_to_job();
    exchange(client, "swap\0codec\0" TWO);
    exchange(client, "confirm");
    tell(job, "0 remove");
    assert_contains(exchange(client, "commit"), "that was in registry 1, and another has changed");
    assert_int_equal(ask(job, "1 value"), 201);
    close(client);
}

/* A socket where the command looks for this process's. The caller closes the folder. */
static int bind_own_socket(struct private_folder *folder)
{
    char name[ADDRESS_NAME_MAX];
    address_make_name(name);
    assert_ok(address_open_folder(folder, getenv(ADDRESS_VARIABLE), &last_why));
    struct sockaddr_un address = address_of(folder, name);
    int own = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(own, (const struct sockaddr *)&address, sizeof address), 0);
    return own;
}

static void each_side_refuses_another_user(void **state)
{
    (void)state;
    if (run_command("setpriv --reuid=65534 true").status)
        skip();
    struct child *job = job_start();
    int client = connect_as(65534);
    assert_contains(receive(client), "the process answers only its owner");
    close(client);

    struct private_folder folder;
    int server = bind_own_socket(&folder);
    assert_int_equal(seteuid(65534), 0);
    int failed = listen(server, 1);
    assert_int_equal(seteuid(0) | failed, 0);
    assert_contains(plugreg(1, "set all TT_DEPTH=9"), "its socket is another user's");
    assert_int_equal(ask(job, "0 depth"), 4);
    close(server);
    close(folder.descriptor);
}

/* This test is the slow process: its socket takes the connection, and answers late. */
static void a_slow_process_does_not_cost_the_command_the_others(void **state)
{
    (void)state;
    job_start();
    struct private_folder folder;
    int listener = bind_own_socket(&folder);
    assert_int_equal(listen(listener, 1), 0);
    struct child *command = command_start("show all");
    int client = accept(listener, NULL, NULL);
    sleep_ms(PLUGREG_CONTROL_SILENCE_MS + 500);
    send_words(client, "nonsense");
    assert_contains(child_finish(command).out, "serving   codec: " ONE);
    close(client);
    close(listener);
    close(folder.descriptor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_wrong_request_gets_its_reason),
        TEST(what_is_too_large_or_foreign_is_refused_unread),
        TEST(silent_clients_hold_up_nobody),
        TEST(changes_cannot_take_every_connection),
        TEST(a_client_that_never_reads_or_hangs_up_does_no_harm),
        TEST(a_second_commit_waits_for_the_turn_of_the_first),
        TEST(a_commit_that_only_one_registry_takes_says_so),
        TEST(each_side_refuses_another_user),
        TEST(a_slow_process_does_not_cost_the_command_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
