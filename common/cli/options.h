/*
 * Command lines. One set of tables per command drives both the parsing and --help.
 *
 * A table is static, and says where each value goes by its offset in a settings struct. A group binds a table to one
 * such struct, so commands can share a table.
 */
#pragma once

#include "format/error.h"

#include <stddef.h>
#include <stdint.h>

#define EXIT_USAGE 129 /* perf's status for a bad command line */

/** Store @value in @target. @value is NULL for an option without one. The caller adds the option's name to errors. */
typedef bool cli_parser(void *target, const char *value, GError **error);

enum cli_option_flags {
	CLI_OPTIONAL = 1,     /* the value is optional, and must be attached: -z3, -z=3, --name=3 */
	CLI_OPTIONAL_NEXT = 2 /* the value is optional, and may be the next word unless that is an option: -g graph */
};

struct cli_option {
	const char *name; /* NULL for an option that has only a letter; a table ends with an empty entry */
	char letter;
	cli_parser *parse;
	size_t offset;	      /* of the target in the group's settings; 0 hands a parser the whole struct */
	const char *argument; /* "FILE"; NULL for an option without a value */
	const char *help;
	enum cli_option_flags flags;
};

struct cli_group {
	const char *title; /* NULL continues the group before */
	const struct cli_option *options;
	void *settings;
};

struct cli_command {
	const char *name;  /* "rep script" */
	const char *usage; /* "[OPTION...] SYMBOL" */
	const char *summary;
	const char *examples; /* one a line */
	const struct cli_group
		*groups;   /* ends with an empty entry; an earlier group's letter or name hides a later's */
	bool runs_command; /* the first operand ends the options */
	bool takes_operands;
};

/**
 * Parse @argv, whose first word is the command's name, and return the operands, which end with NULL.
 * Prints and exits for --help, --version and a bad command line.
 */
char **cli_parse(const struct cli_command *command, int argc, char **argv);

/** Print one line on a command line that parsed but makes no sense, and exit with EXIT_USAGE. */
G_NORETURN void cli_usage_error(const struct cli_command *command, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The parsers, with the type of their target. Options of the first three also get their --no- form. */
cli_parser cli_flag;	 /* bool */
cli_parser cli_unflag;	 /* bool, cleared: for an option named "no-..." */
cli_parser cli_choice;	 /* enum cli_choice, for a flag whose default depends on the input */
cli_parser cli_count;	 /* unsigned, raised by one */
cli_parser cli_string;	 /* const char * */
cli_parser cli_strings;	 /* GPtrArray * of const char *, made on first use; one entry per use */
cli_parser cli_list;	 /* GPtrArray * of char *, made on first use; one entry per comma-separated item */
cli_parser cli_uint;	 /* unsigned */
cli_parser cli_u64;	 /* uint64_t */
cli_parser cli_double;	 /* double, not negative */
cli_parser cli_size;	 /* uint64_t bytes, from 512, 512B, 64K, 8M, 2G */
cli_parser cli_duration; /* uint64_t ns, from 1.5 (seconds), 20us, 20ms, 5s, 2m, 1h, 1d */
cli_parser cli_cpus;	 /* GArray * of unsigned, rising, from 0,2-5 */
cli_parser cli_ignore;	 /* nothing: an option of perf's that cannot change our result */
cli_parser cli_refuse;	 /* nothing, and no help: an option of perf's that would else be taken for another of ours */

enum cli_choice {
	CHOICE_UNSET,
	CHOICE_YES,
	CHOICE_NO
};

static inline bool cli_chosen(enum cli_choice choice, bool by_default)
{
	return choice == CHOICE_UNSET ? by_default : choice == CHOICE_YES;
}

struct cli_subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
};

/** Run the subcommand that argv[1] names, or else the first of @subcommands, which end with an empty entry. */
int cli_dispatch(const char *program, const struct cli_subcommand *subcommands, int argc, char **argv);
