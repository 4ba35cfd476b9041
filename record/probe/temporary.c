#include "record/probe/temporary.h"

#include "format/descriptor.h"
#include "record/probe/definitions.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define GROUP_PREFIX "rec_"
/* The events of a killed recorder close a moment after its other descriptors. */
#define REMOVAL_ATTEMPTS 600
#define REMOVAL_PAUSE_MS 100

struct temporary_probe_private {
	GArray *definitions;
	bool added;
	int keeper_fd;
};

bool temporary_probe_is_meant(const char *event)
{
	return (*event == 'u' || *event == 'k') &&
	       (g_str_has_prefix(event + 1, "probe:") || g_str_has_prefix(event + 1, "retprobe:"));
}

/* What is left if the keeper was killed as well. The kernel refuses to remove one that is in use. */
static void remove_abandoned(const GArray *existing)
{
	for (size_t i = 0; i < existing->len; i++) {
		const struct definition *definition = definition_at(existing, i);
		guint64 pid;

		if (g_str_has_prefix(definition->group, GROUP_PREFIX) &&
		    g_ascii_string_to_unsigned(definition->group + strlen(GROUP_PREFIX), 10, 1, INT_MAX, &pid, NULL) &&
		    kill(pid, 0) != 0 && errno == ESRCH)
			registry_remove(definition, NULL);
	}
}

/* Runs after a fork in a process that may have threads, so it makes system calls only. */
G_NORETURN static void keep(int recorder_fd, int registry_fd, const GPtrArray *removals)
{
	sigset_t all;
	char done;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	/* Whoever waits for the end of our output, or unmounts our folder, must not wait for this process. */
	recorder_fd = fcntl(recorder_fd, F_DUPFD, 2);
	registry_fd = fcntl(registry_fd, F_DUPFD, 2);
	if (dup2(recorder_fd, 0) < 0 || dup2(registry_fd, 1) < 0 || chdir("/") != 0)
		_exit(EXIT_FAILURE);
	closefrom(2);
	if (read(0, &done, 1) == 1)
		_exit(EXIT_SUCCESS);
	for (size_t next = 0, attempts = 0; next < removals->len && attempts < REMOVAL_ATTEMPTS;) {
		if (write(1, removals->pdata[next], strlen(removals->pdata[next])) >= 0 || errno != EBUSY) {
			next++;
		} else {
			attempts++;
			g_usleep(REMOVAL_PAUSE_MS * 1000);
		}
	}
	_exit(EXIT_SUCCESS);
}

/* The keeper is no child of ours, and removes the definitions if our end of the socket closes without a word. */
static bool start_keeper(struct temporary_probe_private *probe, GError **error)
{
	AUTO_CLOSE int registry_fd = registry_open(definition_at(probe->definitions, 0), error);
	g_autoptr(GPtrArray) removals = g_ptr_array_new_with_free_func(g_free);
	int ends[2];

	if (registry_fd < 0)
		return false;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return fail_errno(error, "cannot make a socket");
	probe->keeper_fd = ends[0];
	for (size_t i = 0; i < probe->definitions->len; i++)
		g_ptr_array_add(removals, definition_removal_line(definition_at(probe->definitions, i)));

	AUTO_CLOSE int keeper_end = ends[1];
	pid_t child = fork();

	if (child == 0) {
		if (fork() == 0)
			keep(keeper_end, registry_fd, removals);
		_exit(EXIT_SUCCESS);
	}
	if (child < 0)
		return fail_errno(error, "cannot start a process");
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return true;
}

/* The colon after the program's path, which may have colons and blanks of its own. */
static const char *find_program_end(const char *text)
{
	for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
		g_autofree char *path = g_strndup(text, colon - text);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return colon;
	}
	return strchr(text, ':');
}

/* In "ext4:ext4_sync_file" the colon ends a module's name; in "vfs_read:3" it leads a line. */
static const char *find_module_end(const char *text)
{
	const char *end = text + strcspn(text, ": =;@%");

	return *end == ':' && end[1] != ':' && !g_ascii_isdigit(end[1]) && end[strcspn(end, " =")] != '=' ? end : NULL;
}

static GArray *define(const char *event, GError **error)
{
	const char *text = strchr(event, ':') + 1;
	const char *end = *event == 'u' ? find_program_end(text) : find_module_end(text);
	g_autofree char *file = end ? g_strndup(text, end - text) : NULL;
	g_autofree char *group = g_strdup_printf(GROUP_PREFIX "%d", getpid());
	g_autoptr(GString) request = g_string_new(end ? end + 1 : text);
	struct definition_opts opts = { .group = group, .max_probes = PROBE_LIMIT, .force = true };

	if (*event == 'u' && !end) {
		fail(error, "expected uprobe:PROGRAM:FUNCTION");
		return NULL;
	}
	*(*event == 'u' ? &opts.image.program : &opts.image.module) = file;
	if (event[1] == 'r')
		g_string_insert(request, strcspn(request->str, " "), "%return");

	g_autoptr(GArray) existing = registry_read(error);

	if (!existing)
		return NULL;
	remove_abandoned(existing);

	OWNED(definer) definer = definer_create(&opts, existing);
	g_autoptr(GArray) definitions = definitions_create();

	return definer_define(definer, request->str, definitions, error) ? g_steal_pointer(&definitions) : NULL;
}

struct temporary_probe *temporary_probe_create(const char *event, GError **error)
{
	OWNED(temporary_probe) probe = g_new(struct temporary_probe, 1);
	struct temporary_probe_private *private = g_new(struct temporary_probe_private, 1);

	*private = (struct temporary_probe_private){ .definitions = define(event, error), .keeper_fd = -1 };
	*probe = (struct temporary_probe){ g_ptr_array_new_with_free_func(g_free),
					   g_ptr_array_new_with_free_func(g_free), private };
	private->added =
		private->definitions && start_keeper(private, error) && registry_add(private->definitions, error);
	if (!private->added)
		return NULL;
	for (size_t i = 0; i < private->definitions->len; i++) {
		const struct definition *definition = definition_at(private->definitions, i);
		g_autofree char *tracepoint = definition_name(definition);

		if (g_ptr_array_find_with_equal_func(probe->tracepoints, tracepoint, g_str_equal, NULL))
			continue;
		g_ptr_array_add(probe->tracepoints, g_steal_pointer(&tracepoint));
		g_ptr_array_add(probe->names, g_strconcat(definition->usual_group, ":", definition->event, NULL));
	}
	return g_steal_pointer(&probe);
}

void temporary_probe_destroy(struct temporary_probe *probe)
{
	if (!probe)
		return;

	struct temporary_probe_private *private = probe->private;
	bool removed = true;

	for (size_t i = 0; private->added && i < private->definitions->len; i++)
		removed &= registry_remove(definition_at(private->definitions, i), NULL);
	if (removed && private->keeper_fd >= 0)
		send(private->keeper_fd, "", 1, MSG_NOSIGNAL);
	clear_fd(&private->keeper_fd);
	g_clear_pointer(&private->definitions, g_array_unref);
	g_free(private);
	g_ptr_array_unref(probe->tracepoints);
	g_ptr_array_unref(probe->names);
	g_free(probe);
}
