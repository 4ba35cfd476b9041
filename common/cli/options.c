#include "common/cli/options.h"

#include "common/cli/message.h"
#include "common/cli/suggest.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HELP_COLUMN 32
/* getopt_long() returns a letter as itself, and a long name as this plus its index. */
#define FIRST_LONG_VALUE 256

/* One spelling of an option. */
struct spelling {
	const struct cli_option *option;
	void *target;
	char *dashed; /* "--no-children" */
	bool negated;
};

struct parser {
	const struct cli_command *command;
	GArray *spellings; /* struct spelling, for the long names */
	GArray *getopt_table;
	GString *getopt_letters;
	struct spelling by_letter[FIRST_LONG_VALUE];
	bool help, version;
};

static const struct cli_option standard_options[] = {
	{ "help", 'h', cli_flag, offsetof(struct parser, help), NULL, "show this help" },
	{ "version", 0, cli_flag, offsetof(struct parser, version), NULL, "show the version" },
	{ 0 },
};

void cli_usage_error(const struct cli_command *command, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	say("%s (see '%s --help')", text, command->name);
	_exit(EXIT_USAGE);
}

static bool is_switch(const struct cli_option *option)
{
	return option->parse == cli_flag || option->parse == cli_unflag || option->parse == cli_choice;
}

static int argument_kind(const struct cli_option *option)
{
	if (!option->argument)
		return no_argument;
	return option->flags & (CLI_OPTIONAL | CLI_OPTIONAL_NEXT) ? optional_argument : required_argument;
}

static const struct spelling *find_spelling(const struct parser *parser, const char *name)
{
	for (size_t i = 0; i < parser->spellings->len; i++)
		if (strcmp(g_array_index(parser->spellings, struct spelling, i).dashed + 2, name) == 0)
			return &g_array_index(parser->spellings, struct spelling, i);
	return NULL;
}

static void add_long_name(struct parser *parser, struct spelling spelling, const char *prefix, const char *name)
{
	spelling.dashed = g_strconcat("--", prefix, name, NULL);
	if (find_spelling(parser, spelling.dashed + 2)) {
		g_free(spelling.dashed);
		return;
	}

	struct option entry = { spelling.dashed + 2, argument_kind(spelling.option), NULL,
				FIRST_LONG_VALUE + (int)parser->spellings->len };

	g_array_append_val(parser->getopt_table, entry);
	g_array_append_val(parser->spellings, spelling);
}

static void add_options(struct parser *parser, const struct cli_option *options, void *settings)
{
	for (const struct cli_option *option = options; option->parse; option++) {
		struct spelling spelling = { option, settings ? (char *)settings + option->offset : NULL };
		unsigned char letter = option->letter;

		if (letter && !parser->by_letter[letter].option) {
			parser->by_letter[letter] = spelling;
			g_string_append_printf(parser->getopt_letters, "%c%.*s", letter, argument_kind(option), "::");
		}
		if (!option->name)
			continue;
		add_long_name(parser, spelling, "", option->name);
		spelling.negated = true;
		if (is_switch(option) && g_str_has_prefix(option->name, "no-"))
			add_long_name(parser, spelling, "", option->name + strlen("no-"));
		else if (is_switch(option))
			add_long_name(parser, spelling, "no-", option->name);
	}
}

static void print_option(const struct parser *parser, const struct cli_option *option)
{
	g_autoptr(GString) line = g_string_new("  ");
	bool has_letter = option->letter && parser->by_letter[(unsigned char)option->letter].option == option;
	bool has_name = option->name && find_spelling(parser, option->name)->option == option;

	if ((!has_letter && !has_name) || option->parse == cli_refuse)
		return;
	if (has_letter)
		g_string_append_printf(line, "-%c%s", option->letter, has_name ? ", " : "");
	else
		g_string_append(line, "    ");
	if (has_name)
		g_string_append_printf(line, "--%s%s", option->parse == cli_choice ? "[no-]" : "", option->name);
	if (option->argument && option->flags & CLI_OPTIONAL)
		g_string_append_printf(line, "[=%s]", option->argument);
	else if (option->argument && option->flags & CLI_OPTIONAL_NEXT)
		g_string_append_printf(line, " [%s]", option->argument);
	else if (option->argument)
		g_string_append_printf(line, " %s", option->argument);
	if (line->len + 2 > HELP_COLUMN)
		printf("%s\n%*s%s\n", line->str, HELP_COLUMN, "", option->help);
	else
		printf("%-*s%s\n", HELP_COLUMN, line->str, option->help);
}

static void print_help(const struct parser *parser)
{
	const struct cli_command *command = parser->command;
	g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);

	printf("Usage: %s %s\n\n%s\n", command->name, command->usage, command->summary);
	for (const struct cli_group *group = command->groups; group->options; group++) {
		if (group->title || group == command->groups)
			printf("\n%s:\n", group->title ?: "Options");
		for (const struct cli_option *option = group->options; option->parse; option++)
			print_option(parser, option);
	}
	putchar('\n');
	for (const struct cli_option *option = standard_options; option->parse; option++)
		print_option(parser, option);
	puts("\nExamples:");
	for (char **example = examples; *example; example++)
		if (**example)
			printf("  %s\n", *example);
}

G_NORETURN static void refuse(const struct parser *parser, const char *word)
{
	if (optopt >= FIRST_LONG_VALUE)
		cli_usage_error(parser->command, "%s takes no value",
				g_array_index(parser->spellings, struct spelling, optopt - FIRST_LONG_VALUE).dashed);
	if (optopt)
		cli_usage_error(parser->command, "unknown option '-%c'", optopt);

	struct suggestion suggestion = { .typed = g_strndup(word, strcspn(word, "=")) };

	for (size_t i = 0; i < parser->spellings->len; i++)
		suggestion_offer(&suggestion, g_array_index(parser->spellings, struct spelling, i).dashed);
	cli_usage_error(parser->command, "unknown option '%s'%s", suggestion.typed, suggestion_text(&suggestion));
}

static void apply(const struct parser *parser, const struct spelling *spelling, const char *value)
{
	const struct cli_option *option = spelling->option;
	GError *error = NULL;

	if (spelling->negated && option->parse == cli_choice)
		*(enum cli_choice *)spelling->target = CHOICE_NO;
	else if (spelling->negated)
		*(bool *)spelling->target = option->parse == cli_unflag;
	else if (option->parse(spelling->target, value, &error))
		return;
	else if (spelling->dashed)
		cli_usage_error(parser->command, "%s: %s", spelling->dashed, error->message);
	else
		cli_usage_error(parser->command, "-%c: %s", option->letter, error->message);
}

static void read_options(struct parser *parser, int argc, char **argv)
{
	int found;

	optind = 0;
	while ((found = getopt_long(argc, argv, parser->getopt_letters->str, (void *)parser->getopt_table->data,
				    NULL)) != -1) {
		if (found == '?')
			refuse(parser, argv[optind - 1]);
		if (found == ':')
			cli_usage_error(parser->command, "%s needs a value", argv[optind - 1]);

		const struct spelling *spelling =
			found < FIRST_LONG_VALUE
				? &parser->by_letter[found]
				: &g_array_index(parser->spellings, struct spelling, found - FIRST_LONG_VALUE);
		const char *value = optarg;

		if (value && found < FIRST_LONG_VALUE && spelling->option->flags && *value == '=')
			value++;
		if (!value && spelling->option->flags & CLI_OPTIONAL_NEXT && optind < argc && *argv[optind] != '-')
			value = argv[optind++];
		apply(parser, spelling, value);
	}
}

char **cli_parse(const struct cli_command *command, int argc, char **argv)
{
	g_autoptr(GArray) spellings = g_array_new(FALSE, FALSE, sizeof(struct spelling));
	g_autoptr(GArray) getopt_table = g_array_new(TRUE, TRUE, sizeof(struct option));
	g_autoptr(GString) getopt_letters = g_string_new(command->runs_command ? "+:" : ":");
	struct parser parser = { command, spellings, getopt_table, getopt_letters };

	for (const struct cli_group *group = command->groups; group->options; group++)
		add_options(&parser, group->options, group->settings);
	add_options(&parser, standard_options, &parser);
	read_options(&parser, argc, argv);
	if (parser.help)
		print_help(&parser);
	else if (parser.version)
		printf("%s %s\n", g_get_prgname(), VERSION);
	if (parser.help || parser.version)
		_exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
	if (optind < argc && !command->runs_command && !command->takes_operands)
		cli_usage_error(command, "unexpected argument '%s'", argv[optind]);
	for (size_t i = 0; i < spellings->len; i++)
		g_free(g_array_index(spellings, struct spelling, i).dashed);
	return argv + optind;
}

int cli_dispatch(const char *program, const struct cli_subcommand *subcommands, int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";

	g_set_prgname(program);
	for (const struct cli_subcommand *subcommand = subcommands; subcommand->name; subcommand++)
		if (strcmp(word, subcommand->name) == 0)
			return subcommand->run(argc - 1, argv + 1);
	if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
		printf("Commands, each with its own --help:\n");
		for (const struct cli_subcommand *subcommand = subcommands; subcommand->name; subcommand++)
			printf("  %s %-16s%s\n", program, subcommand->name, subcommand->summary);
		putchar('\n');
	}
	return subcommands->run(argc, argv);
}
