#include "record/workers/hold.h"

#include "format/descriptor.h"

#include <glib.h>

static void foreign_root_clear(void *pointer)
{
	struct foreign_root *root = pointer;

	clear_fd(&root->fd);
	clear_fd(&root->namespace_fd);
}

void foreign_root_release(struct foreign_root *root)
{
	if (root)
		g_atomic_rc_box_release_full(root, foreign_root_clear);
}

struct hold *hold_without_file(const struct hold *hold)
{
	struct hold *lighter = g_atomic_rc_box_new(struct hold);

	*lighter = (struct hold){ -1, hold->root ? g_atomic_rc_box_acquire(hold->root) : NULL, hold->file };
	lighter->file.copy_size = 0;
	return lighter;
}

static void hold_clear(void *pointer)
{
	struct hold *hold = pointer;

	clear_fd(&hold->fd);
	foreign_root_release(hold->root);
}

void hold_release(struct hold *hold)
{
	if (hold)
		g_atomic_rc_box_release_full(hold, hold_clear);
}
