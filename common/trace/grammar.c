#include "common/trace/grammar.h"

#include <glib.h>

#define WORD "[A-Za-z_]\\w*+"
#define NUMBER "\\d{1,9}"

static bool matches(const char *pattern, const char *text)
{
	return g_str_is_ascii(text) &&
	       g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_EXTENDED | G_REGEX_DOLLAR_ENDONLY, 0);
}

bool grammar_accepts_name(const char *line)
{
	return matches("^name:\\ [\\w-]++$", line);
}

bool grammar_accepts_fields(const char *lines)
{
	static const char pattern[] =
		"^ (?&field)++ \\n (?&field)*+ $"
		"(?(DEFINE) (?<field> \\tfield: " WORD " (?: \\ ?\\* | (?: \\  | (?<=\\*) ) " WORD " )*?"
		"  (?: \\[\\]\\ " WORD " | (?: \\ ?\\*\\ ?|\\ ) " WORD " (?: \\[ [\\w\\ ()+*/<>-]*+ \\] )? ) ;"
		"  \\toffset:" NUMBER "; \\tsize:" NUMBER "; (?: \\tsigned:[01]; )? \\n ))";

	return matches(pattern, lines);
}

bool grammar_accepts_print(const char *text)
{
	static const char pattern[] =
		"^ (?&string) (?: , (?&expression) )*+ $"
		"(?(DEFINE)"
		"  (?<string> \" (?: [^\"\\\\\\n] | \\\\[^\\n] )*+ \" )"
		"  (?<list> (?&expression) (?: , (?&expression) )*+ )"
		"  (?<divisor> \\ * (?: [1-9]\\d{0,17} [UL]*+ | sizeof (?&cast) ) \\ *+ (?! [\\w\\[(] ) )"
		"  (?<cast> \\( \\ * " WORD " (?: \\ +" WORD " )*+ [\\ *]*+ \\) )"
		"  (?<primary> REC->" WORD " (?: \\." WORD " )*+ | \\(REC\\)->" WORD " | " WORD
		" \\ * \\( (?&list) \\) | \\w++"
		"    | (?: (?&string) \\ * )++ | '[^'\\\\\\n]' | \\( (?&expression) \\) | \\{ (?&list) \\} )"
		"  (?<operand> \\ *+ (?: [-+!~&*] (?&operand) | (?&cast) (?&operand)"
		"    | (?&primary) (?: \\[ (?&expression) \\] )*+ \\ *+ ) )"
		"  (?<expression> (?> (?&operand) ) (?: (?: << | >> | && | \\|\\| | [=!<>]= | [-+*&|^<>] | [/%] (?= (?&divisor) ) )"
		"    (?> (?&operand) ) )*+"
		"    (?: \\? (?&expression) : (?&expression) )?+ ))";

	return matches(pattern, text);
}
