/* Preloaded into the command. It gets a SIGINT as soon as it has told one process to commit. */
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

ssize_t send(int socket, const void *bytes, size_t size, int flags)
{
    ssize_t sent = sendto(socket, bytes, size, flags, NULL, 0);
    if (size == sizeof "commit" && !memcmp(bytes, "commit", size)) {
        signal(SIGINT, SIG_DFL); /* a shell's background jobs ignore it */
        kill(getpid(), SIGINT);
    }
    return sent;
}
