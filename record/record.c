/* rec: record into a perf.data file. */
#include "common/cli/message.h"
#include "record/bpf/unit.h"
#include "record/commands.h"
#include "record/record_options.h"

#include <stdlib.h>

static int run(struct record_opts *opts)
{
	OWNED(event_list) events = event_list_create();
	g_autoptr(GError) error = NULL;
	/* Waits are measured in time, so running had better be. */
	const char *fallback = opts->session.off_cpu ? "cpu-clock" : "cycles:P";

	if (opts->session.off_cpu && !may_load_bpf()) {
		say("--off-cpu loads a BPF program, which needs root, or CAP_BPF and CAP_PERFMON");
		return EXIT_FAILURE;
	}
	events->verbosity = opts->verbosity;
	if (!event_list_add_requests(events, &opts->requests, fallback, &error))
		return say_error(error);
	opts->session.events = events;
	return opts->dry_run ? EXIT_SUCCESS : session_run(&opts->session);
}

int record_command(int argc, char **argv)
{
	struct record_opts opts = { 0 };

	record_opts_parse(&opts, argc, argv);

	int status = run(&opts);

	record_opts_deinit(&opts);
	return status;
}
