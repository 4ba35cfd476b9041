#include "record/target/signals.h"

#include "format/descriptor.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

struct signals {
	int fd;
	bool from_terminal;
};

static bool is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

struct signals *signals_create(GError **error)
{
	sigset_t wanted, blocked;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGINT);
	sigaddset(&wanted, SIGTERM);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SIGUSR2);
	/* A blocked signal is delivered even if it is ignored, which would defeat nohup. */
	if (!is_ignored(SIGHUP))
		sigaddset(&wanted, SIGHUP);
	blocked = wanted;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);

	struct signals signals = { signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK) };

	if (signals.fd < 0) {
		fail_errno(error, "cannot wait for signals");
		return NULL;
	}
	return g_memdup2(&signals, sizeof(signals));
}

void signals_destroy(struct signals *signals)
{
	if (signals)
		close(signals->fd);
	g_free(signals);
}

int signals_fd(const struct signals *signals)
{
	return signals->fd;
}

int signals_next(struct signals *signals, int timeout_ms)
{
	struct pollfd waiting = { signals->fd, POLLIN };
	struct signalfd_siginfo info;

	if (timeout_ms)
		TEMP_FAILURE_RETRY(poll(&waiting, 1, timeout_ms));
	if (read(signals->fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	if (info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL)
		signals->from_terminal = true;
	return info.ssi_signo;
}

bool signals_saw_ctrl_c(const struct signals *signals)
{
	return signals->from_terminal;
}

bool signal_is_stop(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

void signals_unblock(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
