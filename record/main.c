#include "common/cli/options.h"
#include "record/commands.h"

#include <string.h>

int main(int argc, char **argv)
{
	static const struct cli_subcommand commands[] = {
		{ "record", record_command, "record into a perf.data file (the default)" },
		{ "stat", stat_command, "count events" },
		{ "trace", live_trace_command, "print system calls as they happen" },
		{ "probe", probe_command, "define probes in the kernel, a module or a program" },
		{ "list", list_command, "list the events of this machine" },
		{ 0 },
	};

	if (argc == 2 && strcmp(argv[1], "--worker") == 0)
		return worker_command();
	return cli_dispatch("rec", commands, argc, argv);
}
