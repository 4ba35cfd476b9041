/* Any bytes as a recording, through a command of rep, all the way to its output. The last byte picks it. */
#include "format/descriptor.h"
#include "report/commands.h"

#include <stdint.h>
#include <sys/mman.h>

/* A root without binaries, so that a run does not depend on this machine's. */
#define NO_BINARIES " --symfs=/dev/null --kallsyms=/dev/null"

static const struct {
	int (*run)(int argc, char **argv);
	const char *line;
} commands[] = {
	{ report_command, "report --stdio --header -I" NO_BINARIES },
	{ report_command, "report --stdio -s pid,cpu,cgroup,srcline -g folded --group" NO_BINARIES },
	{ report_command, "report -D" NO_BINARIES },
	{ script_command, "script --show-mmap-events --show-task-events --show-switch-events" NO_BINARIES },
	{ export_command, "export --format pprof -o /dev/null" NO_BINARIES },
	{ export_command, "export --format firefox -o /dev/null" NO_BINARIES },
	{ flame_command, "flame -o /dev/null" NO_BINARIES },
	{ check_command, "check" NO_BINARIES },
	{ trace_command, "trace" NO_BINARIES },
	{ repair_command, "repair -o -" },
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("recording", 0);
	size_t chosen = size ? data[size - 1] % G_N_ELEMENTS(commands) : 0;
	g_autofree char *line = g_strdup_printf("%s -i /proc/self/fd/%d", commands[chosen].line, fd);
	g_auto(GStrv) words = g_strsplit(line, " ", -1);

	if (!write_all(fd, data, size))
		abort();
	commands[chosen].run(g_strv_length(words), words);
	return 0;
}
