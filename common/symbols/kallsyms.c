#include "common/symbols/kernel_symbols.h"

#include "format/descriptor.h"

#include <elf.h>
#include <fcntl.h>

#define CHUNK_BYTES 65536 /* also the longest line */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static struct kallsyms *kallsyms_create(void)
{
	struct kallsyms *kallsyms = g_new(struct kallsyms, 1);

	kallsyms->kernel = symbol_table_create();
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

/* False if there were none. */
static inline bool skip_blanks(struct cursor *line)
{
	const uint8_t *start = line->at, *at = start;

	while (at < line->end && *at <= ' ')
		at++;
	line->at = at;
	return at > start;
}

static inline void trim_end(struct cursor *line)
{
	while (line->end > line->at && line->end[-1] <= ' ')
		line->end--;
}

/* By hand because strtoull() would cost as much as all the rest. */
static inline uint64_t take_address(struct cursor *line)
{
	const uint8_t *at = line->at;
	uint64_t value = 0;

	if (cursor_left(line) > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	for (; at < line->end && g_ascii_isxdigit(*at); at++)
		value = value << 4 | ((*at & 0xf) + 9 * (*at >> 6));
	line->at = at;
	return value;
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
	trim_end(rest);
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

	skip_blanks(&line);
	trim_end(&line);
	symbol.start = take_address(&line);
	if (!symbol.start || !skip_blanks(&line) || !read_type(cursor_u8(&line), &symbol) || !skip_blanks(&line) ||
	    *line.at == '$')
		return;
	table = table_of(kallsyms, &line);
	symbol.name = g_string_chunk_insert_len(table->names, (const char *)line.at, cursor_left(&line));
	symbol_table_add(table, symbol);
}

/* Returns what follows the last newline. */
static struct cursor add_lines(struct kallsyms *kallsyms, struct cursor text)
{
	size_t mark_size = strlen(BYTE_ORDER_MARK);

	if (cursor_left(&text) >= mark_size && memcmp(text.at, BYTE_ORDER_MARK, mark_size) == 0)
		cursor_take(&text, mark_size);
	for (const uint8_t *end; (end = memchr(text.at, '\n', cursor_left(&text)));)
		add_line(kallsyms, cursor_split(&text, end + 1 - text.at));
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
