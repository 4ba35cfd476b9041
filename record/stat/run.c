#include "record/stat/run.h"

#include "common/cli/message.h"
#include "format/nanoseconds.h"
#include "record/target/clock.h"
#include "record/target/control.h"
#include "record/target/signals.h"
#include "record/target/workload.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#define NEVER UINT64_MAX
#define TASK_CHECK_NS (50 * NS_PER_MS)

struct run {
	const struct run_opts *opts;
	struct event_list *events;
	struct printer *printer;
	struct signals *signals;
	struct control *control;
	struct workload *workload;
	struct target *target; /* the first run's, whose cgroups the tally names */
	struct meter *meter;
	struct tally *tally;
	uint64_t start_ns, period_start_ns;
	uint64_t enable_at_ns, interval_at_ns, timeout_at_ns;
	int stop_signal; /* for the command, once we are to stop */
	bool interrupted;
};

static bool open_counters(struct run *run, const struct target *target, GError **error)
{
	const struct run_opts *opts = run->opts;

	if (opts->tally.breakdown == BY_THREAD && target->kind != TARGET_TASKS)
		return fail(error, "--per-thread needs -p, -t or -u");
	if (opts->tally.breakdown != BY_NOTHING && opts->tally.breakdown != BY_THREAD && target->kind != TARGET_CPUS)
		return fail(error, "--per-core, --per-socket or -A needs -a or -C");
	event_list_close(run->events);
	event_list_configure_counting(run->events, target, !opts->no_inherit && target->kind != TARGET_CPUS,
				      !opts->delay_ms);
	if (!event_list_open(run->events, target, error))
		return false;
	if (opts->bpf_programs && !(run->meter = meter_create(opts->bpf_programs, run->events, error)))
		return false;
	run->tally = run->tally ?: tally_create(run->events, target, run->meter, &opts->tally);
	return true;
}

/* A command's counters are its own. Those of any other target serve all repeats. */
static bool prepare(struct run *run, GError **error)
{
	const struct run_opts *opts = run->opts;

	g_clear_pointer(&run->workload, workload_destroy);
	if (*opts->command && !(run->workload = workload_create(opts->command, NULL, error)))
		return false;
	if (!run->signals && !(run->signals = signals_create(error)))
		return false;
	if (opts->control && !run->control && !(run->control = control_create(opts->control, error)))
		return false;
	if (run->target && run->target->kind != TARGET_COMMAND)
		return true;

	OWNED(target) target = target_create(&opts->target, run->workload ? workload_pid(run->workload) : 0, error);

	if (!target || !open_counters(run, target, error))
		return false;
	run->target = run->target ?: g_steal_pointer(&target);
	return true;
}

static void end_period(struct run *run, uint64_t end_ns, const struct rusage *usage)
{
	tally_add_period(run->tally, end_ns - run->period_start_ns, usage);
	run->period_start_ns = end_ns;
	if (run->opts->interval_ms) {
		print_interval(run->printer, run->tally, end_ns - run->start_ns);
		tally_reset(run->tally);
	}
}

static bool has_all_intervals(const struct run *run)
{
	return run->opts->interval_count && run->printer->intervals_printed >= run->opts->interval_count;
}

static bool follow_clock(struct run *run, GError **error)
{
	uint64_t now = clock_now_ns(CLOCK_MONOTONIC);

	if (now >= run->enable_at_ns) {
		run->enable_at_ns = NEVER;
		run->period_start_ns = now;
		if (!event_list_enable(run->events, error))
			return false;
	}
	if (now >= run->interval_at_ns) {
		end_period(run, now, NULL);
		while (run->interval_at_ns <= now)
			run->interval_at_ns += run->opts->interval_ms * NS_PER_MS;
	}
	if (now >= run->timeout_at_ns || has_all_intervals(run) || ferror(run->printer->out))
		run->stop_signal = SIGTERM;
	return true;
}

static bool follow_control(struct run *run, GError **error)
{
	struct control_command command;

	while (run->control && control_next(run->control, &command)) {
		if (command.verb == CONTROL_ENABLE && !event_list_enable(run->events, error))
			return false;
		if (command.verb == CONTROL_DISABLE)
			event_list_disable(run->events);
		if (command.verb == CONTROL_STOP)
			run->stop_signal = SIGTERM;
		control_acknowledge(run->control);
	}
	return true;
}

static void sleep_until_needed(struct run *run)
{
	struct pollfd sources[] = { { signals_fd(run->signals), POLLIN },
				    { run->control ? control_fd(run->control) : -1, POLLIN } };
	uint64_t now = clock_now_ns(CLOCK_MONOTONIC),
		 wake_ns = MIN(run->enable_at_ns, MIN(run->interval_at_ns, run->timeout_at_ns));

	if (run->target->kind == TARGET_TASKS)
		wake_ns = MIN(wake_ns, now + TASK_CHECK_NS);

	lldiv_t left = lldiv(wake_ns > now ? MIN(wake_ns - now, INT64_MAX) : 0, NS_PER_SECOND);

	ppoll(sources, G_N_ELEMENTS(sources), wake_ns == NEVER ? NULL : &(struct timespec){ left.quot, left.rem },
	      NULL);
	for (int signal; (signal = signals_next(run->signals, 0));) {
		if (signal_is_stop(signal)) {
			run->stop_signal = signal;
			run->interrupted = true;
		}
	}
}

static bool is_over(struct run *run)
{
	return run->stop_signal || (run->workload ? workload_has_ended(run->workload)
						  : run->target->kind == TARGET_TASKS && target_is_gone(run->target));
}

static uint64_t deadline_ns(const struct run *run, int64_t after_ms)
{
	return after_ms > 0 ? run->start_ns + after_ms * NS_PER_MS : NEVER;
}

static bool count(struct run *run, GError **error)
{
	const struct run_opts *opts = run->opts;

	tally_begin(run->tally);
	if (!opts->delay_ms && !event_list_enable(run->events, error))
		return false;
	run->start_ns = run->period_start_ns = clock_now_ns(CLOCK_MONOTONIC);
	run->enable_at_ns = deadline_ns(run, opts->delay_ms);
	run->interval_at_ns = deadline_ns(run, opts->interval_ms);
	run->timeout_at_ns = deadline_ns(run, opts->timeout_ms);
	run->stop_signal = 0;
	if (run->workload && !workload_start(run->workload, error))
		return false;
	while (!is_over(run)) {
		sleep_until_needed(run);
		if (!follow_control(run, error) || !follow_clock(run, error))
			return false;
	}

	uint64_t end_ns = clock_now_ns(CLOCK_MONOTONIC);
	bool has_usage = run->workload && run->target->kind == TARGET_COMMAND && workload_has_ended(run->workload);

	event_list_disable(run->events);
	if (!has_all_intervals(run))
		end_period(run, end_ns, has_usage ? workload_usage(run->workload) : NULL);
	return true;
}

/* A command may take its time over a signal, or ignore it; a second one from the user ends the wait. */
static void stop_command(struct run *run)
{
	if (!run->workload || workload_has_ended(run->workload))
		return;
	if (!signals_saw_ctrl_c(run->signals))
		workload_signal(run->workload, run->stop_signal ?: SIGTERM);
	while (!workload_has_ended(run->workload))
		if (signal_is_stop(signals_next(run->signals, -1)))
			workload_stop(run->workload, SIGKILL);
}

static char *quoted_list(const char *kind, const GPtrArray *items)
{
	GString *text = g_string_new(kind);

	for (size_t i = 0; i < items->len; i++)
		g_string_append_printf(text, "%s%s", i ? "," : " '", (const char *)items->pdata[i]);
	return g_string_free(g_string_append_c(text, '\''), FALSE);
}

static char *describe_cpus(const GArray *cpus)
{
	GString *text = g_string_new("'CPU(s) ");
	const unsigned *cpu = (const void *)cpus->data;

	for (size_t i = 0; i < cpus->len; i++) {
		bool follows = i && cpu[i] == cpu[i - 1] + 1;

		if (!follows || i + 1 == cpus->len || cpu[i + 1] != cpu[i] + 1)
			g_string_append_printf(text, "%s%u", follows ? "-" : i ? "," : "", cpu[i]);
	}
	return g_string_free(g_string_append_c(text, '\''), FALSE);
}

static char *describe_subject(const struct run_opts *opts, const struct target *target)
{
	g_autofree char *command = g_strjoinv(" ", opts->command);

	if (opts->bpf_programs)
		return quoted_list("BPF program(s)", opts->bpf_programs);
	if (opts->target.pids)
		return quoted_list("process id", opts->target.pids);
	if (opts->target.tids)
		return quoted_list("thread id", opts->target.tids);
	if (opts->target.user)
		return g_strdup_printf("user '%s'", opts->target.user);
	if (target->cpus_chosen)
		return describe_cpus(target->cpus);
	return g_strdup_printf("'%s'", target->kind == TARGET_CPUS ? "system wide" : command);
}

/* The status is that of the last run that failed, so that a repeat cannot hide a failure. */
static int run_all(struct run *run, GError **error)
{
	const struct run_opts *opts = run->opts;
	int status = EXIT_SUCCESS;

	for (unsigned done = 0; (done < opts->repeats || !opts->repeats) && !run->interrupted; done++) {
		if (!prepare(run, error))
			return EXIT_FAILURE;
		if (!count(run, error))
			return run->workload && workload_has_ended(run->workload) ? workload_status(run->workload)
										  : EXIT_FAILURE;
		stop_command(run);
		if (run->workload && !run->stop_signal && workload_fatal_signal(run->workload))
			say("%s: %s", *opts->command, strsignal(workload_fatal_signal(run->workload)));
		if (run->workload && (!run->stop_signal || run->interrupted))
			status = workload_status(run->workload) ?: status;
	}
	if (!opts->interval_ms) {
		g_autofree char *subject = describe_subject(opts, run->target);

		print_totals(run->printer, run->tally, subject);
	}
	return status;
}

int stat_run(const struct run_opts *opts, struct event_list *events, struct printer *printer)
{
	struct run run = { opts, events, printer };
	g_autoptr(GError) error = NULL;
	int status = run_all(&run, &error);

	if (error)
		say_error(error);
	tally_destroy(run.tally);
	meter_destroy(run.meter);
	target_destroy(run.target);
	workload_destroy(run.workload);
	control_destroy(run.control);
	signals_destroy(run.signals);
	return status;
}
