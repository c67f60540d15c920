/*
 * Where the sockets are: ROOT/plugreg-control-EUID/PID.NAMESPACE.RANDOM. The root is /tmp whatever
 * TMPDIR and XDG_RUNTIME_DIR say, since a batch system gives a job other values than its owner's
 * shell has. No name is ever used twice, so a socket that refuses a connection can be removed.
 */
#ifndef CONTROL_ADDRESS_H
#define CONTROL_ADDRESS_H

#include "registry/base/private_folder.h"

#include <plugreg/status.h>

#include <fcntl.h>
#include <sys/types.h>
#include <sys/un.h>

#define ADDRESS_VARIABLE "PLUGREG_CONTROL_DIR"
#define ADDRESS_NAME_MAX 64

/* A file beside the sockets. Each forked child that does not answer locks one byte of it. */
#define ADDRESS_FORKS ".forks"

/* A process, as it knows itself. */
struct process_id {
    pid_t pid;
    unsigned long long pid_namespace; /* 0 without /proc */
};

struct process_id address_own_id(void);

/* `root` is the variable's value, and may be NULL. The caller closes the folder. */
enum plugreg_status address_open_folder(struct private_folder *folder, const char *root,
                                        char **why);

void address_make_name(char name[ADDRESS_NAME_MAX]);
/* False for a name that is no socket's of ours. */
bool address_parse_name(const char *name, struct process_id *id);

/* A process's byte in ADDRESS_FORKS, and the reverse. */
off_t address_byte_of(struct process_id id);
struct process_id address_id_at(off_t byte);

/* Valid while the folder is open. */
struct sockaddr_un address_of(const struct private_folder *folder, const char *name);

#endif
