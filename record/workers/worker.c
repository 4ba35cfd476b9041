#include "record/workers/worker.h"

#include "format/descriptor.h"
#include "format/put.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define EXIT_TIMEOUT_MS 300
#define STALL_TIMEOUT_US (5 * G_USEC_PER_SEC)
#define MOMENT_US (G_USEC_PER_SEC / 50)
#define JIT_MAX_ANCESTORS 16

/* It shares no descriptor with rec, so that one that is stuck keeps no pipe open, and no terminal, so no Ctrl-C. */
static pid_t spawn(int socket)
{
	char *const arguments[] = { (char *)"rec", (char *)"--worker", NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	pid_t pid;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, socket, WORKER_SOCKET_FD);
	for (int fd = 0; fd < WORKER_SOCKET_FD; fd++)
		posix_spawn_file_actions_addclose(&actions, fd);
	posix_spawn_file_actions_addclosefrom_np(&actions, WORKER_SOCKET_FD + 1);

	int failure = posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return failure ? -1 : pid;
}

struct worker *worker_create(const struct credentials *credentials)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return NULL;

	AUTO_CLOSE int ours = ends[0];
	pid_t pid = spawn(ends[1]);

	close(ends[1]);
	if (pid < 0)
		return NULL;

	OWNED(worker) worker = g_new(struct worker, 1);

	*worker = (struct worker){ .pid = pid, .socket = g_steal_fd(&ours) };
	if (credentials) {
		worker->credentials = *credentials;
		if (!worker_send(worker, MESSAGE_BECOME, credentials, sizeof(*credentials)))
			return NULL;
	}
	return g_steal_pointer(&worker);
}

void worker_destroy(struct worker *worker)
{
	if (!worker)
		return;
	kill(worker->pid, SIGKILL);

	/* Before Linux 5.3 there is no pidfd, and this takes the whole timeout. */
	AUTO_CLOSE int pidfd = syscall(SYS_pidfd_open, worker->pid, 0);

	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ pidfd, POLLIN }, 1, EXIT_TIMEOUT_MS));
	waitpid(worker->pid, NULL, WNOHANG);
	close(worker->socket);
	id_map_deinit(&worker->offered);
	g_free(worker);
}

bool worker_has_reply(struct worker *worker, int64_t limit_us, bool *lost)
{
	struct timespec cpu_time;
	clockid_t clock;

	if (channel_wait(worker->socket, g_get_monotonic_time() + MOMENT_US))
		return true;

	int64_t now_us = g_get_monotonic_time();

	if (clock_getcpuclockid(worker->pid, &clock) == 0 && clock_gettime(clock, &cpu_time) == 0 &&
	    (cpu_time.tv_sec != worker->cpu_time.tv_sec || cpu_time.tv_nsec != worker->cpu_time.tv_nsec)) {
		worker->cpu_time = cpu_time;
		worker->ran_us = now_us;
	}
	*lost = now_us - MAX(worker->ran_us, worker->spoke_us) > STALL_TIMEOUT_US ||
		now_us - worker->spoke_us > limit_us;
	return false;
}

bool worker_receive(struct worker *worker, struct message *reply)
{
	worker->spoke_us = g_get_monotonic_time();
	return channel_receive(worker->socket, reply, worker->spoke_us + STALL_TIMEOUT_US);
}

bool worker_send(struct worker *worker, enum message_kind kind, const void *body, size_t size)
{
	worker->spoke_us = g_get_monotonic_time();
	return channel_send(worker->socket, kind, body, size, NULL, worker->spoke_us + STALL_TIMEOUT_US);
}

static void put_optional_string(GByteArray *out, const char *text)
{
	put_u8(out, text != NULL);
	if (text)
		put_string(out, text, 1);
}

static const char *read_optional_string(struct cursor *offer)
{
	return cursor_u8(offer) ? cursor_string(offer) : NULL;
}

/* 0, which names no JIT's file, if it is in another namespace and we never learned what it is there. */
static uint32_t own_pid(const struct hold *hold, uint32_t pid)
{
	for (size_t i = 0; i < LINEAGE_MAX; i++)
		if (hold->file.pids[i].ours == pid)
			return hold->file.pids[i].own;
	return hold->file.pids[0].ours == hold->file.pids[0].own ? pid : 0;
}

static void put_object(GByteArray *out, const struct object *object, const struct hold *hold, unsigned ancestors)
{
	struct object copy = *object;

	if (object->parent && ancestors)
		put_object(out, object->parent, hold, ancestors - 1);
	if (object->kind == OBJECT_JIT)
		copy.pid = own_pid(hold, object->pid);
	put_bytes(out, &copy, sizeof(copy));
	put_optional_string(out, object->path);
	put_optional_string(out, object->anchor);
	put_optional_string(out, object->release);
}

const struct object *offer_read(struct cursor *offer, struct object_table *objects)
{
	const struct object *last = NULL;

	while (cursor_left(offer)) {
		struct object object;

		cursor_copy(offer, &object, sizeof(object));
		object.path = read_optional_string(offer);
		object.anchor = read_optional_string(offer);
		object.release = read_optional_string(offer);
		object.parent = last;
		if (offer->overrun)
			return NULL;
		last = object_table_intern(objects, &object);
	}
	return last;
}

bool worker_offer(struct worker *worker, const struct object *object, const struct hold *hold)
{
	if (id_map_get(&worker->offered, object->id))
		return true;

	g_autoptr(GByteArray) body = g_byte_array_new();
	const int fds[MESSAGE_MAX_FDS] = { hold ? hold->fd : -1, hold && hold->root ? hold->root->fd : -1, -1 };

	put_u32(body, object->id);
	put_object(body, object, hold, JIT_MAX_ANCESTORS);
	id_map_set(&worker->offered, object->id, worker);
	return channel_send(worker->socket, MESSAGE_OFFER, body->data, body->len, fds,
			    g_get_monotonic_time() + STALL_TIMEOUT_US);
}

void worker_forget_ids(struct worker *worker)
{
	id_map_deinit(&worker->offered);
	worker->offered = (struct id_map){ 0 };
}

bool worker_forget(struct worker *worker)
{
	worker_forget_ids(worker);
	return worker_send(worker, MESSAGE_FORGET, NULL, 0);
}
