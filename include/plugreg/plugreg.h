/**
 * @file
 * Plugins, vendor lists and parameters, read without a lock and replaced while in use.
 *
 * The program or library that uses plugreg is the host. It makes a registry with plugreg_create(3),
 * and keeps three kinds of things there. A slot holds one plugin's table of functions. A vendor
 * list holds every installed library of one family. A parameter is a typed setting. Readers use
 * them inside a read section, from plugreg_read_begin(3) to plugreg_read_end(3). What a writer
 * replaces is retired, and is closed later, once no section or pin can reach it.
 *
 * Include `<plugreg/plugreg.h>`, and link with `pkg-config --libs plugreg`. That is the whole core
 * but for text.h and turn.h. The adapters for NCCL, MPI and OpenCL have headers of their own.
 *
 * These rules hold for every call, unless its own entry says otherwise:
 *
 * - A call that can fail returns an enum plugreg_status(3), which is PLUGREG_OK, or 0, on success.
 *   An entry names the statuses that are particular to it. Any such call may also give
 *   PLUGREG_NO_MEMORY, or PLUGREG_INVALID for a bad argument.
 * - Where the last argument is `why`, a failure stores a message there for the caller to free, or
 *   NULL if memory ran out. Success leaves it alone. `why` itself may be NULL.
 * - A call that fails changes nothing, and sets the pointer that it was to give to NULL.
 * - A pointer may be NULL only where the entry says so.
 * - In a struct that begins with `size`, set that to sizeof the struct and zero the rest. A zero
 *   member means the safe default.
 * - A hook is a function of the host's that plugreg calls. It runs with no lock of plugreg's held,
 *   and may call plugreg. It must return: no longjmp or exception may leave it. One that fails says
 *   why with plugreg_fail(3).
 * - Any thread may call, with no registration. A thread's first read section and first pin lock and
 *   allocate, even in a call that otherwise never blocks; see plugreg_thread_warm_up(3).
 * - A write may be made inside a read section, and does not wait for readers. But if too much is
 *   retired already, it waits up to PLUGREG_WAIT_MS for room, and then fails with
 *   PLUGREG_BACKLOG_FULL.
 * - A call that waits for another thread's hook fails where the wait could never end, as
 *   plugreg_take_turn(3) does.
 * - A call whose name ends in _from is for wrappers; see plugreg_here(3). Names that end in an
 *   underscore are private.
 */
#ifndef PLUGREG_PLUGREG_H
#define PLUGREG_PLUGREG_H

#include <plugreg/control.h>
#include <plugreg/library.h>
#include <plugreg/listing.h>
#include <plugreg/log.h>
#include <plugreg/params.h>
#include <plugreg/read.h>
#include <plugreg/registry.h>
#include <plugreg/slot.h>
#include <plugreg/status.h>
#include <plugreg/vendors.h>

/* The inline code needs these three, so they are defined under detail/. They are public. */

/**
 * @defgroup plugreg_here Gives an address inside the program or library that calls it.
 *
 * @code
 * #include <plugreg/plugreg.h>
 *
 * const void *plugreg_here(void);
 * @endcode
 *
 * Calls whose names end in _from take this address. They search for bare names as that library's
 * own dlopen would, and keep that library open while its hooks run.
 *
 * @return An address that is valid while the calling library is loaded.
 * @threads Any thread. Never blocks.
 */

/**
 * @defgroup plugreg_param_type The type of a parameter.
 *
 * @code
 * #include <plugreg/params.h>
 *
 * enum plugreg_param_type;
 * @endcode
 *
 * Its values are PLUGREG_TYPE_INT, PLUGREG_TYPE_UINT, PLUGREG_TYPE_SIZE, PLUGREG_TYPE_DURATION,
 * PLUGREG_TYPE_BOOL, PLUGREG_TYPE_BOOL_OR_AUTO, PLUGREG_TYPE_ENUM, PLUGREG_TYPE_DOUBLE,
 * PLUGREG_TYPE_STRING, PLUGREG_TYPE_LIST and PLUGREG_TYPE_REMOVED. Each is described with the macro
 * that declares such a parameter: PLUGREG_TYPE_SIZE with PLUGREG_PARAM_SIZE(3), and so on.
 */

/**
 * @defgroup PLUGREG_VERSION The release that these headers belong to.
 *
 * Every header of plugreg defines it, as a string of the form MAJOR.MINOR.PATCH.
 */

#endif
