#include "common/cli/heap.h"
#include "common/cli/options.h"
#include "common/cli/suggest.h"
#include "report/commands.h"

#include <signal.h>
#include <unistd.h>

/* The default command would take a mistyped command, or a recording, for its filter of symbols. */
static void check_command_word(const struct cli_subcommand *commands, const char *word)
{
	struct suggestion suggestion = { .typed = word };

	for (; commands->name; commands++) {
		if (strcmp(word, commands->name) == 0)
			return;
		suggestion_offer(&suggestion, commands->name);
	}
	cli_usage_error(&(struct cli_command){ .name = "rep" }, "'%s' is no command%s", word,
			suggestion.count ? suggestion_text(&suggestion) : "; a recording is named with -i");
}

/* Recordings and binaries are mapped, so this is how a failed read arrives. */
static void explain_bus_error(G_GNUC_UNUSED int signal_number)
{
	static const char message[] =
		"rep: a recording or a binary was overwritten, or its disk failed, while it was being read\n";
	G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof(message) - 1);

	_exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	static const struct cli_subcommand commands[] = {
		{ "report", report_command, "show where the time went (the default)" },
		{ "script", script_command, "print every sample" },
		{ "top", top_command, "browse a live profile of this machine" },
		{ "flame", flame_command, "draw a flame graph" },
		{ "export", export_command, "convert to folded stacks, pprof or the Firefox Profiler's format" },
		{ "annotate", annotate_command, "show a function's source and instructions with their shares" },
		{ "diff", diff_command, "compare recordings" },
		{ "check", check_command, "say whether a profile can be trusted" },
		{ "trace", trace_command, "print recorded system calls" },
		{ "archive", archive_command, "pack recordings with the binaries they need" },
		{ "repair", repair_command, "rewrite what a killed recorder left" },
		{ "buildid-list", buildid_list_command, "list the build ids of a recording" },
		{ "buildid-cache", buildid_cache_command, "manage the store of binaries" },
		{ 0 },
	};

	if (argc > 1 && *argv[1] != '-')
		check_command_word(commands, argv[1]);
	signal(SIGBUS, explain_bus_error);
	heap_prepare_for_tables();
	return cli_dispatch("rep", commands, argc, argv);
}
