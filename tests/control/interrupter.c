/* Preloaded into the command. It gets a SIGINT as soon as it has told one process to commit. */
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    ssize_t sent = sendto(fd, buf, n, flags, NULL, 0);
    if (n == sizeof "commit" && !memcmp(buf, "commit", n)) {
        signal(SIGINT, SIG_DFL); /* a shell's background jobs ignore it */
        kill(getpid(), SIGINT);
    }
    return sent;
}
