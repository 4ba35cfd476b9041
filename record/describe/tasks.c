#include "record/describe/tasks.h"

#include "record/target/cgroups.h"
#include "record/target/proc.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Read a number, and step over the character that ends it. */
static uint64_t take_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);

	if (**at)
		++*at;
	return number;
}

/* The one escape in a path is that of a newline. */
static void restore_newlines(char *path)
{
	static const char escape[] = "\\012";

	for (char *at = path; (at = strstr(at, escape));) {
		*at++ = '\n';
		memmove(at, at + strlen(escape) - 1, strlen(at + strlen(escape) - 1) + 1);
	}
}

bool mapping_line_parse(char *line, struct mmap_record *mmap)
{
	char *at = line;

	mmap->start = take_number(&at, 16);
	mmap->size = take_number(&at, 16) - mmap->start;
	if (strnlen(at, sizeof("rwxp")) < sizeof("rwxp"))
		return false;
	mmap->prot = (at[0] == 'r' ? PROT_READ : 0) | (at[1] == 'w' ? PROT_WRITE : 0) | (at[2] == 'x' ? PROT_EXEC : 0);
	mmap->flags = at[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	at += sizeof("rwxp");
	mmap->file_offset = take_number(&at, 16);
	mmap->inode.major = take_number(&at, 16);
	mmap->inode.minor = take_number(&at, 16);
	mmap->inode.number = take_number(&at, 10);
	at += strspn(at, " ");
	restore_newlines(at);
	/* The kernel's own records do not have the names that a program gives to anonymous memory. */
	mmap->path = *at && !g_str_has_prefix(at, "[anon:") ? at : "//anon";
	return true;
}

void describe_mappings(GByteArray *out, pid_t pid, char *maps, bool with_data, const struct stamp *stamp)
{
	struct mmap_record mmap = { .pid = pid, .tid = pid, .mode = MODE_USER };

	for (char *line; (line = strsep(&maps, "\n"));)
		if (mapping_line_parse(line, &mmap) && (mmap.prot & PROT_EXEC || (with_data && mmap.prot)))
			mmap_encode(out, &mmap, stamp);
}

static void describe_thread(GByteArray *out, const struct proc_task *process, pid_t tid, const struct stamp *stamp)
{
	pid_t parent = tid == process->pid ? process->parent_pid : process->pid;
	struct proc_task thread = *process;

	if (tid != process->pid && !proc_read_task(tid, &thread))
		return;
	task_encode(out, PERF_RECORD_FORK,
		    &(struct task_record){ process->pid, parent, tid, parent, .synthesized = true }, stamp);
	comm_encode(out, &(struct comm_record){ process->pid, tid, .name = thread.name }, stamp);
}

void describe_threads(GByteArray *out, pid_t pid, const struct stamp *stamp)
{
	struct proc_task process;

	if (!proc_read_task(pid, &process))
		return;
	describe_thread(out, &process, pid, stamp);

	g_autoptr(GArray) tids = process.thread_count > 1 ? proc_threads(pid) : NULL;

	for (size_t i = 0; tids && i < tids->len; i++)
		if (g_array_index(tids, pid_t, i) != pid)
			describe_thread(out, &process, g_array_index(tids, pid_t, i), stamp);
}

void describe_cgroups(GByteArray *out, const struct stamp *stamp)
{
	g_autofree char *mount_point = cgroups_mount_point();
	g_autoptr(GPtrArray) paths = mount_point ? cgroups_list(mount_point) : g_ptr_array_new();

	for (size_t i = 0; i < paths->len; i++) {
		struct cgroup_record cgroup = { .path = paths->pdata[i] };
		g_autofree char *mounted = g_build_filename(mount_point, cgroup.path, NULL);
		struct stat status;

		if (stat(mounted, &status) < 0)
			continue;
		/* On a 64-bit kernel, a cgroup's id is the number of its folder's inode. */
		cgroup.id = status.st_ino;
		cgroup_encode(out, &cgroup, stamp);
	}
}
