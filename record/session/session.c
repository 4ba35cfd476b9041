#include "record/session/session.h"

#include "common/cli/message.h"
#include "record/session/capture.h"
#include "record/target/control.h"
#include "record/target/proc.h"
#include "record/target/signals.h"
#include "record/target/workload.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TICK_MS 100
#define SIZE_TICK_MS 10
#define NEAR_LIMIT_BYTES (4 << 20)
/* timeout(1) and sudo deliver one request to stop as two signals. */
#define REPEATED_SIGNAL_US 100000
/* How long a command that has had the terminal's Ctrl-C may take over it. */
#define CTRL_C_GRACE_MS 2000

struct session {
	const struct session_opts *opts;
	struct destination *destination; /* NULL without a file */
	struct control *control;
	struct workload *workload; /* NULL without a command */
	struct signals *signals;
	struct target *target;
	struct capture *capture;

	int64_t started_us, rotated_us;
	size_t toggles_done;
	bool stopping;
	int64_t signalled_us; /* when a signal last asked us to stop; 0 if none has */
	volatile sig_atomic_t interruptions;
	GError *error;
};

static void session_deinit(struct session *session)
{
	capture_destroy(session->capture);
	target_destroy(session->target);
	signals_destroy(session->signals);
	workload_destroy(session->workload);
	control_destroy(session->control);
	destination_destroy(session->destination);
	g_clear_error(&session->error);
}

/* A file of ours that took the number of a closed standard stream would get our messages. */
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static bool prepare(struct session *session, GError **error)
{
	const struct session_opts *opts = session->opts;

	fill_closed_streams();
	if ((opts->control && !(session->control = control_create(opts->control, error))) ||
	    (opts->output.path && !(session->destination = destination_create(&opts->output, opts->quiet, error))))
		return false;

	struct workload_opts workload_opts = { session->destination && destination_is_stdout(session->destination) };

	if (opts->command && *opts->command &&
	    !(session->workload = workload_create(opts->command, &workload_opts, error)))
		return false;
	if (!proc_match_namespace() && (!session->workload || target_opts_name_any(opts->target)))
		return fail_errno(error, "/proc is missing or belongs to another pid namespace, and cannot be mounted");
	return (session->signals = signals_create(error)) &&
	       (session->target =
			target_create(opts->target, session->workload ? workload_pid(session->workload) : 0, error)) &&
	       (session->capture = capture_create(opts, session->target, &session->interruptions, error));
}

static void set_enabled(struct session *session, bool enabled)
{
	if (!enabled)
		capture_disable(session->capture);
	else if (!session->error)
		capture_enable(session->capture, &session->error);
}

static bool begin_file(struct session *session)
{
	return destination_begin_file(session->destination, session->capture->pipeline,
				      session->error ? NULL : &session->error);
}

/* False, with the status to exit with, if nothing has been recorded. */
static bool start(struct session *session, int *status)
{
	const struct session_opts *opts = session->opts;

	*status = EXIT_FAILURE;
	if ((session->destination && !opts->output.overwrite && !begin_file(session)) ||
	    !capture_start(session->capture, &session->error))
		return false;
	if (!opts->toggles_ms)
		set_enabled(session, true);
	if (session->error || (opts->hooks.enabled && !opts->hooks.enabled(opts->hooks.context, &session->error)))
		return false;
	if (session->workload && !workload_start(session->workload, &session->error)) {
		*status = workload_status(session->workload);
		return false;
	}
	session->started_us = session->rotated_us = g_get_monotonic_time();
	return true;
}

static void write_history(struct session *session)
{
	if (begin_file(session))
		feed_release_history(session->capture->feed);
}

static void rotate(struct session *session)
{
	if (!session->opts->output.rotates)
		return;
	session->rotated_us = g_get_monotonic_time();
	capture_catch_up(session->capture);
	if (session->opts->output.overwrite)
		write_history(session);
	destination_retire_file(session->destination);
	if (session->opts->output.overwrite)
		pipeline_end_file(session->capture->pipeline);
	else
		begin_file(session);
}

static void set_one_enabled(const struct session *session, const char *name, bool enabled)
{
	const struct event_list *events = session->opts->events;

	for (size_t i = 0; i < events->events->len; i++) {
		const struct live_event *event = event_list_at(events, i);

		if (!g_str_equal(event->name, name) || event->is_side_band)
			continue;
		for (size_t j = 0; j < event->descriptors->len; j++)
			ioctl(live_event_descriptor(event, j)->fd,
			      enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		return;
	}
	say("there is no event '%s' to %s", name, enabled ? "enable" : "disable");
}

static void obey(struct session *session, const struct control_command *command)
{
	const struct event_list *events = session->opts->events;

	switch (command->verb) {
	case CONTROL_ENABLE:
	case CONTROL_DISABLE:
		if (*command->argument)
			set_one_enabled(session, command->argument, command->verb == CONTROL_ENABLE);
		else
			set_enabled(session, command->verb == CONTROL_ENABLE);
		break;
	case CONTROL_SNAPSHOT:
		rotate(session);
		break;
	case CONTROL_EVLIST:
		for (size_t i = 0; i < events->events->len; i++)
			fprintf(stderr, "%s\n", event_list_at(events, i)->name);
		break;
	case CONTROL_STOP:
		session->stopping = true;
		break;
	case CONTROL_PING:
		break;
	}
	control_acknowledge(session->control);
}

static void take_requests(struct session *session)
{
	struct control_command command;

	for (int signal; (signal = signals_next(session->signals, 0));) {
		if (signal == SIGUSR2)
			rotate(session);
		if (signal_is_stop(signal)) {
			session->stopping = true;
			session->signalled_us = g_get_monotonic_time();
		}
	}
	while (session->control && control_next(session->control, &command))
		obey(session, &command);
}

/* Each of the following acts if that is due, and returns the milliseconds until it should be called again. */

static int follow_toggles(struct session *session)
{
	const GArray *toggles_ms = session->opts->toggles_ms;
	int64_t elapsed_ms = (g_get_monotonic_time() - session->started_us) / 1000;

	for (; toggles_ms && session->toggles_done < toggles_ms->len; session->toggles_done++) {
		int64_t left_ms = g_array_index(toggles_ms, unsigned, session->toggles_done) - elapsed_ms;

		if (left_ms > 0)
			return MIN(left_ms, TICK_MS);
		set_enabled(session, session->toggles_done % 2 == 0);
	}
	return TICK_MS;
}

static int follow_switch_time(struct session *session)
{
	int64_t interval_us = session->opts->output.switch_ns / 1000;
	int64_t due_us = session->rotated_us + interval_us, now_us = g_get_monotonic_time();

	if (!interval_us)
		return TICK_MS;
	if (now_us < due_us)
		return MIN((due_us - now_us) / 1000 + 1, TICK_MS);
	rotate(session);
	/* Keep the beat, unless we have been stopped for longer than one. */
	if (now_us - due_us < interval_us)
		session->rotated_us = due_us;
	return 0;
}

static int follow_size(struct session *session, uint64_t size)
{
	const struct output_opts *output = &session->opts->output;
	uint64_t total = size + destination_finished_bytes(session->destination);
	int64_t to_stop = output->max_bytes ? (int64_t)(output->max_bytes - total) : INT64_MAX;
	int64_t to_switch = output->switch_bytes ? (int64_t)(output->switch_bytes - size) : INT64_MAX;

	if (to_stop <= 0) {
		if (!session->opts->quiet)
			say("stopping at the size limit");
		session->stopping = true;
	} else if (to_switch <= 0) {
		rotate(session);
	} else if (MIN(to_stop, to_switch) < NEAR_LIMIT_BYTES) {
		/* The file is two rounds behind the samples, so short rounds keep it from overshooting. */
		capture_hurry(session->capture);
	}
	return MIN(to_stop, to_switch) < NEAR_LIMIT_BYTES ? SIZE_TICK_MS : TICK_MS;
}

static int follow_file(struct session *session)
{
	uint64_t size = pipeline_file_size(session->capture->pipeline);

	if (!session->destination)
		return TICK_MS;
	if (size && destination_is_hidden(session->destination))
		destination_publish(session->destination);

	int size_ms = follow_size(session, size);

	return destination_is_hidden(session->destination) ? 1 : size_ms;
}

static bool is_over(struct session *session)
{
	return session->stopping || session->error || (session->workload && workload_has_ended(session->workload)) ||
	       (target_is_gone(session->target) && !capture_has_tasks(session->capture)) ||
	       pipeline_failed(session->capture->pipeline);
}

static void steer(struct session *session)
{
	while (!is_over(session)) {
		struct pollfd waiting[] = {
			{ signals_fd(session->signals), POLLIN },
			{ session->control ? control_fd(session->control) : -1, POLLIN },
		};
		int toggle_ms = follow_toggles(session), switch_ms = follow_switch_time(session);
		int file_ms = follow_file(session);

		poll(waiting, G_N_ELEMENTS(waiting), session->stopping ? 0 : MIN(file_ms, MIN(toggle_ms, switch_ms)));
		take_requests(session);
		capture_tick(session->capture);
	}
}

static void stop(struct session *session)
{
	const struct session_hooks *hooks = &session->opts->hooks;

	if (hooks->disabling)
		hooks->disabling(hooks->context);
	capture_stop(session->capture);
	if (!session->destination)
		return;
	if (session->opts->output.overwrite)
		write_history(session);
	else if (destination_is_hidden(session->destination) && !session->opts->output.rotates)
		destination_publish(session->destination);
	destination_retire_file(session->destination);
}

static bool is_new_stop_request(struct session *session, int signal)
{
	int64_t now_us = g_get_monotonic_time();

	if (!signal_is_stop(signal) || now_us - session->signalled_us < REPEATED_SIGNAL_US)
		return false;
	session->signalled_us = now_us;
	return true;
}

struct finishing {
	struct pipeline *pipeline;
	gint done;
};

static void *finish_pipeline(void *context)
{
	struct finishing *finishing = context;

	pipeline_finish(finishing->pipeline);
	g_atomic_int_set(&finishing->done, true);
	/* To wake the thread that waits for signals. */
	kill(getpid(), SIGCHLD);
	return NULL;
}

/* Meanwhile one signal skips the names that are left, and a third gives up on an output that takes nothing. */
static void finish_files(struct session *session)
{
	struct finishing finishing = { session->capture->pipeline };
	GThread *thread = g_thread_new("rec-finish", finish_pipeline, &finishing);

	while (!g_atomic_int_get(&finishing.done)) {
		int signal = signals_next(session->signals, -1);

		if (is_new_stop_request(session, signal) && ++session->interruptions > 2) {
			say("interrupted: the recording ends at its last checkpoint");
			_exit(EXIT_FAILURE);
		}
	}
	g_thread_join(thread);
}

/* Waits for at most @patience_ms, or without end if that is -1, and only until the next request to stop. */
static bool await_workload(struct session *session, int patience_ms)
{
	while (!workload_has_ended(session->workload)) {
		int signal = signals_next(session->signals, patience_ms);

		if (!signal || is_new_stop_request(session, signal))
			return false;
	}
	return true;
}

static int end_workload(struct session *session)
{
	if (signals_saw_ctrl_c(session->signals) && !await_workload(session, CTRL_C_GRACE_MS))
		workload_signal(session->workload, SIGTERM);
	if (!await_workload(session, -1))
		workload_signal(session->workload, SIGKILL);
	workload_stop(session->workload, 0);
	return workload_status(session->workload);
}

static int record(struct session *session)
{
	int status;

	if (!start(session, &status)) {
		if (session->destination)
			destination_discard_file(session->destination);
		pipeline_finish(session->capture->pipeline);
		say_error(session->error);
		return status;
	}
	steer(session);
	stop(session);

	/* A command that we end for reasons of our own, such as a size limit, has not failed. */
	bool status_counts = session->workload && (session->signalled_us || workload_has_ended(session->workload));

	/* Early, so that a busy command does not compete with the finishing of the file. */
	if (session->workload && !signals_saw_ctrl_c(session->signals))
		workload_signal(session->workload, SIGTERM);
	finish_files(session);
	status = session->workload ? end_workload(session) : EXIT_SUCCESS;
	if (!status_counts)
		status = EXIT_SUCCESS;
	if (session->error)
		return say_error(session->error);
	return session->destination && destination_failed(session->destination) ? EXIT_FAILURE : status;
}

int session_run(const struct session_opts *opts)
{
	struct session session = { opts };
	int status = prepare(&session, &session.error) ? record(&session) : say_error(session.error);

	session_deinit(&session);
	return status;
}
