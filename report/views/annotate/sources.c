#include "report/views/annotate/sources.h"

#include "common/cli/escape.h"
#include "common/cli/lines.h"
#include "common/cli/text.h"
#include "common/objects/safe_open.h"
#include "format/descriptor.h"
#include "format/nanoseconds.h"

#include <sys/stat.h>

#define TAB_WIDTH 8
#define SOURCE_LIMIT_BYTES (256u << 20)
#define LINE_LIMIT_BYTES 1000

struct source_file {
	GBytes *text;
	GArray *lines; /* struct span */
};

struct sources {
	const struct annotation_opts *opts;
	const char *symfs;
	uint64_t build_time_ns; /* 0 if unknown */
	GPtrArray *notes;
	GHashTable *files; /* by path */
};

static void source_file_destroy(void *data)
{
	struct source_file *file = data;

	g_bytes_unref(file->text);
	g_array_unref(file->lines);
	g_free(file);
}

struct sources *sources_create(const struct annotation_opts *opts, const char *symfs, const struct binary *binary,
			       GPtrArray *notes)
{
	struct sources *sources = g_new(struct sources, 1);
	struct stat status;

	*sources = (struct sources){
		.opts = opts,
		.symfs = symfs,
		.build_time_ns = binary && stat(binary->path, &status) == 0 ? timespec_ns(status.st_mtim) : 0,
		.notes = notes,
		.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_destroy)
	};
	return sources;
}

void sources_destroy(struct sources *sources)
{
	if (!sources)
		return;
	g_hash_table_unref(sources->files);
	g_free(sources);
}

/* @path under the rule "OLD=NEW", or NULL if it does not lie in the folder OLD. */
static char *replace_prefix(const char *path, const char *rule)
{
	size_t length = strcspn(rule, "=");
	const char *replacement = rule + length + 1;

	while (length && rule[length - 1] == '/')
		length--;
	if (strncmp(path, rule, length) != 0 || (length && path[length] != '/' && path[length] != '\0'))
		return NULL;
	return g_build_filename(replacement[0] ? replacement : ".", path + length, NULL);
}

static GPtrArray *candidates_for(const struct sources *sources, const char *path)
{
	const GPtrArray *rules = sources->opts->source_prefixes;
	GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; rules && i < rules->len; i++) {
		char *moved = replace_prefix(path, g_ptr_array_index(rules, i));

		if (moved)
			g_ptr_array_add(candidates, moved);
	}
	if (sources->symfs)
		g_ptr_array_add(candidates, g_build_filename(sources->symfs, path, NULL));
	g_ptr_array_add(candidates, g_strdup(path));
	return candidates;
}

static void add_note(struct sources *sources, const char *path, const char *remark)
{
	g_autofree char *note = g_strconcat(path, " ", remark, NULL);

	g_ptr_array_add(sources->notes, escape_name(note));
}

static GBytes *load_text(struct sources *sources, const char *path)
{
	g_autoptr(GPtrArray) candidates = candidates_for(sources, path);

	for (size_t i = 0; i < candidates->len; i++) {
		AUTO_CLOSE int fd = safe_open(NO_ROOT, g_ptr_array_index(candidates, i));
		struct stat status;

		if (fd < 0 || fstat(fd, &status) < 0 || status.st_size > SOURCE_LIMIT_BYTES)
			continue;
		if (sources->build_time_ns && timespec_ns(status.st_mtim) > sources->build_time_ns)
			add_note(sources, g_ptr_array_index(candidates, i),
				 "is newer than the build, so its lines may not match");
		return safe_map(fd);
	}
	add_note(sources, path, "was not found; --source-prefix OLD=NEW says where it has moved");
	return NULL;
}

static char *shown_line(struct span line)
{
	struct cursor rest = cursor_over(line.bytes, MIN(line.size, LINE_LIMIT_BYTES), false);
	GString *shown = g_string_new(NULL);

	while (cursor_left(&rest)) {
		const uint8_t *end = memchr(rest.at, '\t', cursor_left(&rest)) ?: rest.end;
		struct span part = cursor_span(&rest, end - rest.at);

		escape_append(shown, (const char *)part.bytes, part.size);
		if (cursor_u8(&rest))
			text_repeat(shown, ' ', TAB_WIDTH - shown->len % TAB_WIDTH);
	}
	return g_string_free(shown, FALSE);
}

char *sources_line(struct sources *sources, const char *path, uint32_t number)
{
	struct source_file *file = g_hash_table_lookup(sources->files, path);

	if (!file) {
		file = g_new(struct source_file, 1);
		file->text = load_text(sources, path);
		file->lines = lines_split(file->text);
		g_hash_table_insert(sources->files, g_strdup(path), file);
	}
	return number - 1 < file->lines->len ? shown_line(g_array_index(file->lines, struct span, number - 1))
					     : g_strdup("");
}
