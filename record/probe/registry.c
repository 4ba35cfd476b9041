#include "record/probe/registry.h"

#include "common/cli/message.h"
#include "format/descriptor.h"
#include "record/events/tracefs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <tracefs.h>

static void definition_clear(void *pointer)
{
	struct definition *definition = pointer;

	g_free(definition->group);
	g_free(definition->event);
	g_free(definition->path);
	g_free(definition->place);
	g_free(definition->arguments);
	g_free(definition->function);
	g_free(definition->usual_group);
}

GArray *definitions_create(void)
{
	GArray *definitions = g_array_new(false, false, sizeof(struct definition));

	g_array_set_clear_func(definitions, definition_clear);
	return definitions;
}

char *definition_name(const struct definition *definition)
{
	return g_strconcat(definition->group, ":", definition->event, NULL);
}

char *definition_line(const struct definition *definition)
{
	return g_strdup_printf("%c:%s/%s %s%s%s%s", definition->is_return ? 'r' : 'p', definition->group,
			       definition->event, definition->path ? definition->path : "", definition->path ? ":" : "",
			       definition->place, definition->arguments);
}

char *definition_removal_line(const struct definition *definition)
{
	return g_strdup_printf("-:%s/%s\n", definition->group, definition->event);
}

static char *registry_path(bool for_programs, GError **error)
{
	const char *folder = tracefs_reach(error);

	return folder ? g_build_filename(folder, for_programs ? "uprobe_events" : "kprobe_events", NULL) : NULL;
}

static void parse_line(GArray *definitions, const char *line, bool for_programs)
{
	g_auto(GStrv) parts = g_regex_split_simple("^([pr])\\d*:([^/ ]+)/(\\S+) (\\S+)(.*)$", line, G_REGEX_RAW, 0);

	if (g_strv_length(parts) < 6)
		return;

	const char *colon = for_programs ? strrchr(parts[4], ':') : NULL;
	struct definition definition = {
		.is_return = *parts[1] == 'r',
		.group = g_strdup(parts[2]),
		.event = g_strdup(parts[3]),
		.path = for_programs ? g_strndup(parts[4], colon ? colon - parts[4] : 0) : NULL,
		.place = g_strdup(colon ? colon + 1 : parts[4]),
		.arguments = g_strdup(parts[5]),
	};

	g_array_append_val(definitions, definition);
}

GArray *registry_read(GError **error)
{
	g_autoptr(GArray) definitions = definitions_create();

	for (int for_programs = 0; for_programs < 2; for_programs++) {
		g_autofree char *path = registry_path(for_programs, error), *text = NULL;

		if (!path)
			return NULL;
		if (!g_file_get_contents(path, &text, NULL, NULL) && access(path, R_OK) != 0 && errno != ENOENT) {
			fail_errno(error, "only root may use probes: cannot read %s", path);
			return NULL;
		}
		for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
			parse_line(definitions, line, for_programs);
	}
	return g_steal_pointer(&definitions);
}

int registry_open(const struct definition *definition, GError **error)
{
	g_autofree char *path = registry_path(definition->path, error);
	/* Truncating it would remove everybody's probes. */
	int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;

	if (path && fd < 0 && errno == ENOENT)
		fail(error, "this kernel has no %s",
		     definition->path ? "uprobes (CONFIG_UPROBE_EVENTS)" : "kprobes (CONFIG_KPROBE_EVENTS)");
	else if (path && fd < 0)
		fail_errno(error, "only root may change probes: cannot write %s", path);
	return fd;
}

/* An entry of the error log is "[time] source: error: REASON", and the command on the next line. */
static bool fail_refused(const struct definition *definition, const char *line, GError **error)
{
	int cause = errno;
	g_autofree char *entry = tracefs_error_last(NULL);
	const char *reason = entry && strstr(entry, line) ? strstr(entry, "error: ") : NULL;
	g_autofree char *text = reason ? g_strndup(reason + 7, strcspn(reason + 7, "\n")) : g_strdup(g_strerror(cause));
	const char *hint = "";

	if (!definition->path && cause == EINVAL && (!reason || g_str_has_prefix(text, "Failed to register")))
		hint = "; it keeps some of its functions from being probed";
	fail(error, "the kernel refuses '%s': %s%s", line, text, hint);
	if (error)
		(*error)->code = cause;
	return false;
}

static bool add_one(const struct definition *definition, GError **error)
{
	AUTO_CLOSE int fd = registry_open(definition, error);
	/* The kernel's syntax has no quoting, but it needs the path only to find the file. */
	bool is_awkward = definition->path && strpbrk(definition->path, " \t\r\n\v\f#\xa0");
	AUTO_CLOSE int program = is_awkward ? open(definition->path, O_PATH | O_CLOEXEC) : -1;
	g_autofree char *other_path = g_strdup_printf("/proc/self/fd/%d", program);
	struct definition written = *definition;

	if (is_awkward)
		written.path = other_path;

	g_autofree char *line = definition_line(&written);

	return fd >= 0 && (write_all(fd, line, strlen(line)) || fail_refused(definition, line, error));
}

bool registry_add(GArray *definitions, GError **error)
{
	for (size_t added = 0; added < definitions->len;) {
		const struct definition *definition = definition_at(definitions, added);
		g_autoptr(GError) refusal = NULL;

		if (add_one(definition, &refusal)) {
			added++;
		} else if (definition->is_optional && refusal->code == EINVAL && definitions->len > 1) {
			say("skipped %s: %s", definition->function, refusal->message);
			g_array_remove_index(definitions, added);
		} else {
			while (added--)
				registry_remove(definition_at(definitions, added), NULL);
			g_propagate_error(error, g_steal_pointer(&refusal));
			return false;
		}
	}
	return true;
}

bool registry_remove(const struct definition *definition, GError **error)
{
	AUTO_CLOSE int fd = registry_open(definition, error);
	g_autofree char *line = definition_removal_line(definition);

	if (fd < 0 || write_all(fd, line, strlen(line)) || errno == ENOENT)
		return fd >= 0;
	if (errno == EBUSY)
		return fail(error, "cannot remove %s:%s while it is being recorded", definition->group,
			    definition->event);
	return fail_errno(error, "cannot remove %s:%s", definition->group, definition->event);
}
