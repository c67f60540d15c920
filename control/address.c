#include "control/address.h"

#include "registry/base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct process_id address_own_id(void)
{
    struct stat info;
    return (struct process_id){getpid(), stat("/proc/thread-self/ns/pid", &info) ? 0 : info.st_ino};
}

enum plugreg_status address_open_folder(struct private_folder *folder, const char *root, char **why)
{
    int error = private_folder_locate(folder, root && *root ? root : "/tmp", "/plugreg-control-");
    if (!error)
        error = private_folder_open(folder);
    if (!error)
        return PLUGREG_OK;
    return plugreg_fail(why, PLUGREG_SYSTEM,
                        "%s cannot hold control sockets: %s; " ADDRESS_VARIABLE
                        " can name another folder, for the job and the command alike",
                        folder->path, folder->problem ? folder->problem : strerror(error));
}

void address_make_name(char name[ADDRESS_NAME_MAX])
{
    struct process_id id = address_own_id();
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) != sizeof unique)
        unique = (uint64_t)clock_now();
    snprintf(name, ADDRESS_NAME_MAX, "%d.%llu.%016" PRIx64, id.pid, id.pid_namespace, unique);
}

bool address_parse_name(const char *name, struct process_id *id)
{
    char *end;
    long pid = strtol(name, &end, 10);
    if (pid <= 0 || pid > INT_MAX || *end != '.' || strlen(name) >= ADDRESS_NAME_MAX)
        return false;
    *id = (struct process_id){(pid_t)pid, strtoull(end + 1, &end, 10)};
    return *end == '.' && !end[1 + strspn(end + 1, "0123456789abcdef")];
}

/* Linux has at most 2^22 PIDs, and numbers its namespaces with 32 bits. */
#define PIDS ((off_t)1 << 22)

off_t address_byte_of(struct process_id id)
{
    return (off_t)(uint32_t)id.pid_namespace * PIDS + id.pid;
}

struct process_id address_id_at(off_t byte)
{
    return (struct process_id){(pid_t)(byte % PIDS), (unsigned long long)(byte / PIDS)};
}

/* sun_path has only 108 bytes, so a deep folder is reached through its descriptor. */
struct sockaddr_un address_of(const struct private_folder *folder, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(folder->path) + strlen(name) + sizeof "/" <= sizeof address.sun_path)
        stpcpy(stpcpy(stpcpy(address.sun_path, folder->path), "/"), name);
    else
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/thread-self/fd/%d/%s",
                 folder->descriptor, name);
    return address;
}
