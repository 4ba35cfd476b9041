/* What a process may read, so that a worker of root's can be held to the same. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CREDENTIALS_MAX_GROUPS 64
#define NOBODY 65534

/** What is not used is zero, so that equal credentials have equal bytes. */
struct credentials {
	uint32_t uid, gid;
	uint32_t capabilities; /* of those that override a file's permissions */
	uint32_t group_count;
	uint32_t groups[CREDENTIALS_MAX_GROUPS];
};

#define NOBODYS_CREDENTIALS ((const struct credentials){ .uid = NOBODY, .gid = NOBODY })

/** From the folder of a process in /proc. @inner_pid is its pid as it knows it. False if it has gone. */
bool credentials_read(int process_fd, struct credentials *credentials, uint32_t *inner_pid);

/** Have this thread alone open files as that user, if it is root's; with NULL, as itself again. */
void credentials_borrow(const struct credentials *credentials);

/** Take them on for good, before the first thread starts. Without root there is nothing to give up but capabilities. */
bool credentials_become(const struct credentials *credentials);
