#include "common/symbols/kernel_symbols.h"

#include "common/symbols/list_line.h"
#include "format/descriptor.h"

#include <elf.h>
#include <fcntl.h>

#define CHUNK_BYTES 65536 /* also the longest line */
#define USUAL_SYMBOL_COUNT 160000

static struct kallsyms *kallsyms_create(void)
{
	struct kallsyms *kallsyms = g_new(struct kallsyms, 1);

	kallsyms->kernel = symbol_table_create();
	symbol_table_reserve(kallsyms->kernel, USUAL_SYMBOL_COUNT);
	kallsyms->modules =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)symbol_table_destroy);
	return kallsyms;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	symbol_table_destroy(kallsyms->kernel);
	g_hash_table_unref(kallsyms->modules);
	g_free(kallsyms);
}

static bool read_type(uint8_t letter, struct symbol *symbol)
{
	symbol->binding = letter == 'W' ? STB_WEAK : g_ascii_isupper(letter) ? STB_GLOBAL : STB_LOCAL;
	letter |= 'a' - 'A';
	symbol->type = letter == 't' || letter == 'w' ? STT_FUNC : STT_OBJECT;
	return symbol->type == STT_FUNC || letter == 'd' || letter == 'b';
}

/* The table that the rest of a line belongs in. Cuts the module's name off it. */
static struct symbol_table *table_of(struct kallsyms *kallsyms, struct cursor *rest)
{
	const uint8_t *bracket = rest->end[-1] == ']' ? memrchr(rest->at, '[', cursor_left(rest)) : NULL;
	g_autofree char *name = NULL;
	struct symbol_table *table;

	if (!bracket || bracket == rest->at)
		return kallsyms->kernel;
	name = g_strndup((const char *)bracket + 1, rest->end - bracket - 2);
	rest->end = bracket;
	line_trim(rest);
	table = g_hash_table_lookup(kallsyms->modules, name);
	if (!table) {
		table = symbol_table_create();
		g_hash_table_insert(kallsyms->modules, g_steal_pointer(&name), table);
	}
	return table;
}

/* "ADDRESS TYPE NAME [MODULE]" */
static void add_line(struct kallsyms *kallsyms, struct cursor line)
{
	struct symbol symbol = { 0 };
	struct symbol_table *table;

	line_trim(&line);
	if (!line_take_hex(&line, &symbol.start) || !symbol.start || !read_type(cursor_u8(&line), &symbol) ||
	    !line_skip_blanks(&line) || *line.at == '$')
		return;
	table = table_of(kallsyms, &line);
	symbol.name = g_string_chunk_insert_len(table->names, (const char *)line.at, cursor_left(&line));
	symbol_table_add(table, symbol);
}

/* Returns what follows the last newline. */
static struct cursor add_lines(struct kallsyms *kallsyms, struct cursor text)
{
	for (struct cursor line; line_take(&text, &line);)
		add_line(kallsyms, line);
	return text;
}

static struct kallsyms *finish(struct kallsyms *kallsyms, struct cursor last_line)
{
	GHashTableIter modules;
	void *table;

	add_line(kallsyms, last_line);
	symbol_table_finish(kallsyms->kernel);
	for (g_hash_table_iter_init(&modules, kallsyms->modules); g_hash_table_iter_next(&modules, NULL, &table);)
		symbol_table_finish(table);
	return kallsyms;
}

struct kallsyms *kallsyms_parse(GBytes *text)
{
	struct kallsyms *kallsyms = kallsyms_create();

	return finish(kallsyms, add_lines(kallsyms, cursor_over_bytes(text, false)));
}

struct kallsyms *kallsyms_read(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	OWNED(kallsyms) kallsyms = fd < 0 ? NULL : kallsyms_create();
	uint8_t chunk[CHUNK_BYTES];
	ssize_t size = -1;
	size_t kept = 0;

	while (kallsyms && (size = TEMP_FAILURE_RETRY(read(fd, chunk + kept, sizeof(chunk) - kept))) > 0) {
		struct cursor rest = add_lines(kallsyms, cursor_over(chunk, kept + size, false));

		kept = cursor_left(&rest);
		memmove(chunk, rest.at, kept);
	}
	return size < 0 ? NULL : finish(g_steal_pointer(&kallsyms), cursor_over(chunk, kept, false));
}
