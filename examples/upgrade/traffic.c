#include "traffic.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#define ROUNDS_OBSERVED 20

struct connection connections[CONNECTIONS];

/* The far end of a connection. It takes the key from the first frame, as from a handshake. */
static struct peer {
    int socket;
    uint64_t expected, key;
} peers[CONNECTIONS];

static pthread_t thread;
static uint64_t wrong_frames;

/* Under the mutex. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t round_ended = PTHREAD_COND_INITIALIZER;
static struct observation last_round;
static uint64_t rounds;
static bool stops;

/* Returns the version that sent the frame, or 0. */
static uint64_t receive(struct peer *peer)
{
    struct frame frame = {0};
    bool came = recv(peer->socket, &frame, sizeof frame, MSG_WAITALL) == (ssize_t)sizeof frame;
    if (!peer->expected)
        peer->key = frame.signature;
    wrong_frames +=
        !came || frame.number != peer->expected || frame.signature != (frame.number ^ peer->key);
    peer->expected++;
    return frame.version <= VERSIONS ? frame.version : 0;
}

static struct observation run_round(void)
{
    struct observation round = {0};
    for (int i = 0; i < CONNECTIONS; i++) {
        struct connection *connection = &connections[i];
        pthread_mutex_lock(&connection->lock);
        const struct framer *framer =
            connection->plugin ? plugreg_plugin_table(connection->plugin) : NULL;
        bool sent = framer && framer->send(connection->stream);
        pthread_mutex_unlock(&connection->lock);
        if (sent)
            round.on_version[receive(&peers[i])]++;
        else
            round.failing++;
    }
    return round;
}

static void *run(void *unused)
{
    for (bool goes_on = true; goes_on;) {
        struct observation round = run_round();
        pthread_mutex_lock(&mutex);
        last_round = round;
        rounds++;
        goes_on = !stops;
        pthread_cond_signal(&round_ended);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static bool open_connection(int listener, const struct sockaddr_in *address, int number)
{
    struct connection *connection = &connections[number];
    pthread_mutex_init(&connection->lock, NULL);
    return (connection->socket = socket(AF_INET, SOCK_STREAM, 0)) >= 0 &&
           !setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) &&
           !connect(connection->socket, (const struct sockaddr *)address, sizeof *address) &&
           (peers[number].socket = accept(listener, NULL, NULL)) >= 0;
}

bool traffic_start(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0)
        return false;
    bool is_open = !bind(listener, (struct sockaddr *)&address, size) && !listen(listener, 1) &&
                   !getsockname(listener, (struct sockaddr *)&address, &size);
    for (int i = 0; is_open && i < CONNECTIONS; i++)
        is_open = open_connection(listener, &address, i);
    close(listener);
    return is_open && !pthread_create(&thread, NULL, run, NULL);
}

struct observation traffic_observe(void)
{
    pthread_mutex_lock(&mutex);
    for (uint64_t end = rounds + ROUNDS_OBSERVED; rounds < end;)
        pthread_cond_wait(&round_ended, &mutex);
    struct observation observation = last_round;
    pthread_mutex_unlock(&mutex);
    return observation;
}

uint64_t traffic_stop(uint64_t *frames)
{
    pthread_mutex_lock(&mutex);
    stops = true;
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    *frames = 0;
    for (int i = 0; i < CONNECTIONS; i++) {
        *frames += peers[i].expected;
        close(connections[i].socket);
        close(peers[i].socket);
    }
    return wrong_frames;
}
