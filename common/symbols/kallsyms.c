#include "common/symbols/kernel_symbols.h"

#include <elf.h>

static char *skip_blanks(char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return at;
}

/* By hand because strtoull() would be half of the cost of the whole list. */
static char *read_address(char *at, uint64_t *address)
{
	uint64_t value = 0;

	if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	for (; g_ascii_isxdigit(*at); at++)
		value = value << 4 | ((*at & 0xf) + 9 * (*at >> 6));
	*address = value;
	return at;
}

static bool read_type(char letter, struct symbol *symbol)
{
	symbol->binding = letter == 'W' ? STB_WEAK : g_ascii_isupper(letter) ? STB_GLOBAL : STB_LOCAL;
	letter |= 'a' - 'A';
	symbol->type = letter == 't' || letter == 'w' ? STT_FUNC : STT_OBJECT;
	return symbol->type == STT_FUNC || letter == 'd' || letter == 'b';
}

/* Ends the word at @at, and returns what follows it on the line. */
static char *cut_word(char *at)
{
	char *end = at + strcspn(at, " \t\r");
	char *rest = *end ? skip_blanks(end + 1) : end;

	*end = '\0';
	return rest;
}

static struct symbol_table *module_table(struct kallsyms *kallsyms, char *name)
{
	struct symbol_table *table;

	name[strcspn(name, "]")] = '\0';
	table = g_hash_table_lookup(kallsyms->modules, name);
	if (!table) {
		table = symbol_table_create();
		g_hash_table_insert(kallsyms->modules, name, table);
	}
	return table;
}

/* "ADDRESS TYPE NAME [MODULE]" */
static void add_line(struct kallsyms *kallsyms, char *line)
{
	struct symbol symbol = { 0 };
	char *after_address = read_address(skip_blanks(line), &symbol.start);
	char *type = skip_blanks(after_address);
	char *name, *module;

	if (!symbol.start || type == after_address || !*type || !read_type(*type, &symbol))
		return;
	name = skip_blanks(type + 1);
	module = cut_word(name);
	symbol.name = name;
	if (name > type + 1 && *name && *name != '$')
		symbol_table_add(*module == '[' ? module_table(kallsyms, module + 1) : kallsyms->kernel, symbol);
}

static void finish_module(G_GNUC_UNUSED void *name, void *table, G_GNUC_UNUSED void *data)
{
	symbol_table_finish(table);
}

struct kallsyms *kallsyms_parse(GBytes *text)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct kallsyms *kallsyms = g_new(struct kallsyms, 1);
	struct cursor input = cursor_over_bytes(text, false);
	size_t size = cursor_left(&input);
	char *line, *end;

	kallsyms->kernel = symbol_table_create();
	kallsyms->modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)symbol_table_destroy);
	kallsyms->text = line = g_malloc(size + 1);
	cursor_copy(&input, line, size);
	end = line + size;
	*end = '\n';
	if (size >= strlen(byte_order_mark) && memcmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
		line += strlen(byte_order_mark);
	while (line < end) {
		char *line_end = rawmemchr(line, '\n');

		*line_end = '\0';
		add_line(kallsyms, line);
		line = line_end + 1;
	}
	symbol_table_finish(kallsyms->kernel);
	g_hash_table_foreach(kallsyms->modules, finish_module, NULL);
	return kallsyms;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	symbol_table_destroy(kallsyms->kernel);
	g_hash_table_unref(kallsyms->modules);
	g_free(kallsyms->text);
	g_free(kallsyms);
}
