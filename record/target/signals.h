/*
 * SIGINT, SIGTERM, SIGHUP, SIGCHLD and SIGUSR2 as a descriptor to poll, so that no handler runs. SIGPIPE and SIGXFSZ
 * are held back too, which turns them into errors of write(). Create it before any thread, which inherits the mask.
 */
#pragma once

#include "format/error.h"
#include "format/scope.h"

struct signals;

struct signals *signals_create(GError **error);
/** The signals stay blocked, so that a late one cannot change the exit status. */
void signals_destroy(struct signals *signals);
DEFINE_OWNED(signals)

/** Readable while a signal waits. */
int signals_fd(const struct signals *signals);

/** The next signal, or 0 if none arrives within @timeout_ms; -1 waits for ever. */
int signals_next(struct signals *signals, int timeout_ms);

/** Whether a SIGINT has come from the terminal, which sends it to the command as well. */
bool signals_saw_ctrl_c(const struct signals *signals);

/** Whether @signal asks us to stop. */
bool signal_is_stop(int signal);

/** For a child, between fork and exec. */
void signals_unblock(void);
