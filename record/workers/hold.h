/* A hold on a mapped file, or on the place where a JIT writes its names. It keeps them there after their process. */
#pragma once

#include "record/workers/credentials.h"

/** Another root than ours. Shared by the holds within it. */
struct foreign_root {
	int fd;		  /* O_PATH */
	int namespace_fd; /* keeps a container's mounts in place after its last process; or -1 */
};

/** A process and its nearest ancestors. */
#define LINEAGE_MAX 5

/** A JIT names its files after the pid that it has in its own namespace. */
struct pid_alias {
	uint32_t ours, own;
};

/** What the opener found out. */
struct mapped_file {
	uint64_t copy_size; /* if the hold is on a copy in memory; else 0 */
	struct credentials credentials;
	struct pid_alias pids[LINEAGE_MAX]; /* of the process, and for a JIT of its ancestors */
	bool lasting;			    /* one of the system's own files, which are seldom deleted or unmounted */
	bool process_gone;		    /* so the root and the credentials are those of an ancestor */
};

/** Never changes. Counted with g_atomic_rc_box_acquire(). */
struct hold {
	/* O_PATH, since closing any other kind can wait for a file server; or a copy. Without one, a worker goes by the
	 * path. */
	int fd;
	struct foreign_root *root; /* NULL for ours */
	struct mapped_file file;
};

struct hold *hold_without_file(const struct hold *hold);

/** Both accept NULL. */
void hold_release(struct hold *hold);
void foreign_root_release(struct foreign_root *root);
