#include "record/target/workload.h"

#include "format/descriptor.h"
#include "record/target/signals.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define EXIT_SIGNAL_BASE 128

struct workload {
	char *program;
	pid_t pid;
	int channel; /* a byte from us releases it; an errno comes back if exec fails. -1 once it is released */
	bool ended;
	int wait_status;
	int stop_signal;
	struct rusage usage;
};

G_NORETURN static void run_when_released(char *const *argv, const struct workload_opts *opts, int channel)
{
	char go;

	signals_unblock();
	if (opts && opts->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (TEMP_FAILURE_RETRY(read(channel, &go, sizeof(go))) != sizeof(go))
		_exit(EXIT_FAILURE);
	execvp(argv[0], argv);

	int cause = errno;

	write_all(channel, &cause, sizeof(cause));
	_exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

struct workload *workload_create(char *const *argv, const struct workload_opts *opts, GError **error)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		fail_errno(error, "cannot start '%s'", argv[0]);
		return NULL;
	}

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0) {
		fail_errno(error, "cannot start '%s'", argv[0]);
		return NULL;
	}
	if (pid == 0) {
		close(ours);
		run_when_released(argv, opts, theirs);
	}
	/* If our parent left SIGCHLD ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);

	struct workload workload = { g_strdup(argv[0]), pid, g_steal_fd(&ours) };

	return g_memdup2(&workload, sizeof(workload));
}

void workload_destroy(struct workload *workload)
{
	if (!workload)
		return;
	if (workload->channel >= 0)
		workload_stop(workload, SIGKILL);
	clear_fd(&workload->channel);
	g_free(workload->program);
	g_free(workload);
}

pid_t workload_pid(const struct workload *workload)
{
	return workload->pid;
}

static bool reap(struct workload *workload, int options)
{
	if (!workload->ended)
		workload->ended = TEMP_FAILURE_RETRY(
					  wait4(workload->pid, &workload->wait_status, options, &workload->usage)) != 0;
	return workload->ended;
}

bool workload_start(struct workload *workload, GError **error)
{
	AUTO_CLOSE int channel = g_steal_fd(&workload->channel);
	int cause = 0;

	if (send(channel, "", 1, MSG_NOSIGNAL) < 0)
		cause = errno;
	else if (TEMP_FAILURE_RETRY(read(channel, &cause, sizeof(cause))) != sizeof(cause))
		return true;
	reap(workload, 0);
	errno = cause;
	return fail_errno(error, "cannot run '%s'", workload->program);
}

bool workload_has_ended(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

void workload_signal(struct workload *workload, int signal)
{
	if (workload_has_ended(workload))
		return;
	kill(workload->pid, signal);
	/* A stopped process does not act on a signal. */
	kill(workload->pid, SIGCONT);
}

void workload_stop(struct workload *workload, int signal)
{
	if (signal && !workload_has_ended(workload)) {
		workload->stop_signal = signal;
		workload_signal(workload, signal);
	}
	reap(workload, 0);
}

int workload_status(const struct workload *workload)
{
	if (!WIFSIGNALED(workload->wait_status))
		return WEXITSTATUS(workload->wait_status);

	int signal = WTERMSIG(workload->wait_status);

	return signal == workload->stop_signal ? EXIT_SUCCESS : EXIT_SIGNAL_BASE + signal;
}

int workload_fatal_signal(const struct workload *workload)
{
	return WIFSIGNALED(workload->wait_status) ? WTERMSIG(workload->wait_status) : 0;
}

const struct rusage *workload_usage(const struct workload *workload)
{
	return &workload->usage;
}
