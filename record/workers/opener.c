#include "record/workers/opener.h"

#include "common/objects/identity.h"
#include "common/objects/object.h"
#include "common/objects/safe_open.h"
#include "format/descriptor.h"
#include "record/target/urgency.h"
#include "record/workers/worker.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* Hashing reads the whole file, and rec waits for the result. */
#define HASH_MAX_SIZE (UINT64_C(2) << 30)
#define VDSO_MAX_SIZE (1u << 20)
#define HASHES_MAX 4096
#define SETTLED_SECONDS 2

struct opener {
	int socket;
	struct statx root;
	GMutex lock;	    /* around replies and hashes */
	GHashTable *hashes; /* a file's device, inode, size and time of change -> its content hash */
};

/** One request, and what it has come to so far. */
struct search {
	struct opener *opener;
	struct open_request request;
	char *path;
	int process_fd; /* in /proc; -1 if the process has gone */
	int fds[MESSAGE_MAX_FDS];
	struct open_reply reply;
};

static bool identify_root(int fd, const char *path, struct statx *status)
{
	return statx(fd, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, status) == 0;
}

static int open_process(uint32_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%u", pid);

	return open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Take the root and the credentials of @pid, and return its folder. */
static int adopt_view(struct search *search, uint32_t pid, uint32_t *inner_pid)
{
	AUTO_CLOSE int process_fd = open_process(pid);
	AUTO_CLOSE int root_fd = process_fd < 0 ? -1 : openat(process_fd, "root", O_PATH | O_CLOEXEC);
	const struct statx *ours = &search->opener->root;
	struct statx root;

	/* A process that we may not look into is still whose it says it is, and may well share our root. */
	if (process_fd < 0 || (root_fd < 0 && errno != EACCES) ||
	    !credentials_read(process_fd, &search->reply.file.credentials, inner_pid))
		return -1;
	if (root_fd >= 0 && identify_root(root_fd, "", &root) &&
	    (root.stx_mnt_id != ours->stx_mnt_id || root.stx_ino != ours->stx_ino)) {
		search->reply.has_root = true;
		search->reply.root_mount = root.stx_mnt_id;
		search->reply.root_inode = root.stx_ino;
		search->fds[OPEN_ROOT] = g_steal_fd(&root_fd);
		search->fds[OPEN_NAMESPACE] = openat(process_fd, "ns/mnt", O_RDONLY | O_CLOEXEC);
	}
	return g_steal_fd(&process_fd);
}

static void find_view(struct search *search)
{
	const struct open_request *request = &search->request;
	struct mapped_file *file = &search->reply.file;
	uint32_t other_pid;

	file->pids[0] = (struct pid_alias){ request->lineage[0], request->lineage[0] };
	search->process_fd = adopt_view(search, request->lineage[0], &file->pids[0].own);
	/* The first thread may have ended before the others. */
	if (search->process_fd < 0 && request->tid != request->lineage[0])
		search->process_fd = adopt_view(search, request->tid, &other_pid);
	if (search->process_fd >= 0)
		return;
	file->process_gone = true;
	for (size_t i = 1; i < LINEAGE_MAX && request->lineage[i]; i++) {
		AUTO_CLOSE int ancestor_fd = adopt_view(search, request->lineage[i], &other_pid);

		if (ancestor_fd >= 0)
			return;
	}
	file->credentials = NOBODYS_CREDENTIALS;
	/* No fork of it was seen, as with the command that rec itself starts. */
	if (!request->lineage[1])
		clear_fd(&(int){ adopt_view(search, getpid(), &other_pid) });
}

static void find_ancestors_pids(struct search *search)
{
	for (size_t i = 1; i < LINEAGE_MAX && search->request.lineage[i]; i++) {
		AUTO_CLOSE int process_fd = open_process(search->request.lineage[i]);
		struct pid_alias alias = { search->request.lineage[i], search->request.lineage[i] };
		struct credentials unused;

		if (credentials_read(process_fd, &unused, &alias.own))
			search->reply.file.pids[i] = alias;
	}
}

static uint64_t hash_of(struct opener *opener, int fd, const struct stat *status)
{
	g_autofree char *key =
		g_strdup_printf("%jx %jx %jx %jx.%lx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
				(uintmax_t)status->st_size, (uintmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
	char magic[SELFMAG];

	g_mutex_lock(&opener->lock);

	const uint64_t *known = g_hash_table_lookup(opener->hashes, key);
	uint64_t hash = known ? *known : 0;

	g_mutex_unlock(&opener->lock);
	if (hash || (uint64_t)status->st_size > HASH_MAX_SIZE || pread(fd, magic, SELFMAG, 0) != SELFMAG ||
	    memcmp(magic, ELFMAG, SELFMAG) != 0)
		return hash;
	hash = content_hash_of_file(fd);
	/* The clock of a file system is coarse, so a file that was just written can change again unnoticed. */
	if (time(NULL) - status->st_ctim.tv_sec < SETTLED_SECONDS)
		return hash;
	g_mutex_lock(&opener->lock);
	if (g_hash_table_size(opener->hashes) >= HASHES_MAX)
		g_hash_table_remove_all(opener->hashes);
	g_hash_table_insert(opener->hashes, g_steal_pointer(&key), g_memdup2(&hash, sizeof(hash)));
	g_mutex_unlock(&opener->lock);
	return hash;
}

/* Devices are not compared: overlays and btrfs show another one in a mapping than in stat(). */
static bool is_same_inode(int fd, const struct stat *status, const struct inode_id *inode)
{
	long generation = 0;

	return status->st_ino == inode->number &&
	       (!inode->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0 ||
		(uint32_t)generation == inode->generation);
}

static bool is_packaged(const char *path)
{
	return g_str_has_prefix(path, "/lib") ||
	       (g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, "/usr/local/"));
}

/*
 * cp overwrites a file in place, and then no descriptor keeps the old build. Package managers rename, so only files
 * outside their folders are worth the memory. The copy is readable by whoever could read the file.
 */
static int copy_to_memory(struct search *search, int fd, const struct stat *status)
{
	if (is_packaged(search->path) || !status->st_nlink || (uint64_t)status->st_size > search->request.copy_room)
		return -1;

	AUTO_CLOSE int copy = memfd_create("rec-copy", MFD_CLOEXEC);

	if (copy < 0 || sendfile(copy, fd, &(off_t){ 0 }, status->st_size) != status->st_size)
		return -1;
	if (geteuid() == 0 &&
	    (fchown(copy, status->st_uid, status->st_gid) < 0 || fchmod(copy, status->st_mode & 0444) < 0))
		return -1;
	search->reply.file.copy_size = status->st_size;
	return g_steal_fd(&copy);
}

/* Takes the O_PATH descriptor @candidate, and keeps it if it is of the file that was mapped. */
static bool try_candidate(struct search *search, int candidate)
{
	/* The race with its deletion is won, and reading it may take long. */
	if (candidate >= 0)
		urgency_drop();

	AUTO_CLOSE int resolved = candidate;
	AUTO_CLOSE int fd = resolved < 0 ? -1 : safe_reopen(resolved);
	const struct open_request *request = &search->request;
	struct mapped_file *file = &search->reply.file;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 ||
	    (!request->build_id.size && !is_same_inode(fd, &status, &request->inode)))
		return false;

	const struct build_id id = build_id_of_file(fd);

	if (request->build_id.size && !build_id_equal(&id, &request->build_id))
		return false;
	search->reply.build_id = id;
	search->reply.content_hash = id.size ? 0 : hash_of(search->opener, fd, &status);
	if (!id.size && !search->reply.content_hash)
		return false;
	/* The ancestor may have been root and the process not, so a user's file is parsed as that user. */
	if (file->process_gone && !file->credentials.uid && status.st_uid)
		file->credentials = (struct credentials){ .uid = status.st_uid, .gid = NOBODY };
	file->lasting = is_packaged(search->path) && status.st_nlink && !search->reply.has_root;
	search->fds[OPEN_FILE] = copy_to_memory(search, fd, &status);
	if (search->fds[OPEN_FILE] < 0)
		search->fds[OPEN_FILE] = g_steal_fd(&resolved);
	return true;
}

static bool try_process_link(struct search *search, const char *name)
{
	return try_candidate(search, openat(search->process_fd, name, O_PATH | O_CLOEXEC));
}

/* Without privilege, a file that has no path any more is within reach only while the process has it open. */
static bool try_descriptors(struct search *search)
{
	int folder_fd = openat(search->process_fd, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = folder_fd < 0 ? NULL : fdopendir(folder_fd);
	size_t length = strlen(search->path);
	char target[PATH_MAX];
	bool found = false;

	if (!folder)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(folder));)
		found = readlinkat(folder_fd, entry->d_name, target, sizeof(target)) == (ssize_t)length &&
			memcmp(target, search->path, length) == 0 &&
			try_candidate(search, openat(folder_fd, entry->d_name, O_PATH | O_CLOEXEC));
	closedir(folder);
	return found;
}

/* The path may lead anywhere by now, so it is followed only as far as the process could. */
static bool try_path(struct search *search)
{
	credentials_borrow(&search->reply.file.credentials);

	/* /proc gives the paths of a chroot from our root. */
	bool found =
		(search->reply.has_root && try_candidate(search, safe_resolve(search->fds[OPEN_ROOT], search->path))) ||
		try_candidate(search, safe_resolve(NO_ROOT, search->path));

	credentials_borrow(NULL);
	return found;
}

/* It has no file, so it is copied out of the process. */
static bool find_vdso(struct search *search)
{
	AUTO_CLOSE int memory = openat(search->process_fd, "mem", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int copy = memfd_create("rec-copy", MFD_CLOEXEC);
	size_t size = MIN(search->request.size, VDSO_MAX_SIZE);
	g_autofree uint8_t *image = g_malloc(size);

	if (pread(memory, image, size, search->request.start) != (ssize_t)size || !write_all(copy, image, size))
		return false;
	search->reply.build_id = build_id_of_file(copy);
	search->fds[OPEN_FILE] = g_steal_fd(&copy);
	return true;
}

static bool find_file(struct search *search)
{
	const struct open_request *request = &search->request;
	g_autofree char *mapped =
		g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, request->start, request->start + request->size);
	bool alive = search->process_fd >= 0;

	if (*search->path == '[')
		return find_vdso(search);
	if (alive && try_process_link(search, mapped))
		return true;
	if (try_path(search))
		return true;
	return alive && (try_process_link(search, "exe") || try_descriptors(search));
}

static void find_mapped(struct search *search)
{
	struct mapped_file *file = &search->reply.file;

	find_view(search);
	search->reply.build_id = search->request.build_id;
	if (!*search->path)
		find_ancestors_pids(search);
	/* Without a file to tell whose the process was, an ancestor that is root proves nothing. */
	if ((!*search->path || !find_file(search)) && file->process_gone && !file->credentials.uid)
		file->credentials = NOBODYS_CREDENTIALS;
}

/* Unlike /proc/PID/mem, this call never reaches the memory of a device. */
static void read_stack(const struct open_request *request)
{
	char discarded[UINT16_MAX];
	size_t size = MIN(request->size, sizeof(discarded));

	process_vm_readv(request->tid, &(struct iovec){ discarded, size }, 1,
			 &(struct iovec){ (void *)(uintptr_t)request->start, size }, 1, 0);
}

static void serve(void *job, void *context)
{
	struct opener *opener = context;
	struct search *search = job;

	prctl(PR_SET_NAME, WORKER_NAME); /* GLib calls its threads "pool" */
	search->reply.serial = search->request.serial;
	if (g_str_equal(search->path, OPEN_STACK))
		read_stack(&search->request);
	else
		find_mapped(search);
	urgency_raise(RACING_PRIORITY);
	g_mutex_lock(&opener->lock);
	channel_send(opener->socket, MESSAGE_OPEN, &search->reply, sizeof(search->reply), search->fds, NO_DEADLINE);
	g_mutex_unlock(&opener->lock);

	for (size_t i = 0; i < MESSAGE_MAX_FDS; i++)
		clear_fd(&search->fds[i]);
	clear_fd(&search->process_fd);
	g_free(search->path);
	g_free(search);
}

void opener_serve(int socket, struct message *first)
{
	urgency_raise(RACING_PRIORITY);

	/* Never freed: threads that are stuck still use it while the process ends. */
	struct opener *opener = g_new0(struct opener, 1);
	GThreadPool *pool = g_thread_pool_new(serve, opener, OPENER_MAX_THREADS, false, NULL);

	opener->socket = socket;
	opener->hashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	identify_root(AT_FDCWD, "/", &opener->root);
	do {
		struct cursor body = message_cursor(first);
		struct search *search = g_new(struct search, 1);

		*search = (struct search){ .opener = opener, .process_fd = -1, .fds = { -1, -1, -1 } };
		cursor_copy(&body, &search->request, sizeof(search->request));
		search->path = g_strdup(cursor_string(&body));
		g_thread_pool_push(pool, search, NULL);
	} while (channel_receive(socket, first, NO_DEADLINE));
}
