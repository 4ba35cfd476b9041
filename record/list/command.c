/* rec list: the events that this machine offers. */
#include "record/commands.h"

#include "common/cli/escape.h"
#include "common/cli/message.h"
#include "common/cli/text.h"
#include "format/descriptor.h"
#include "record/events/catalog.h"
#include "record/events/generic.h"
#include "record/events/pmu.h"
#include "record/events/syscall.h"

#include <fnmatch.h>
#include <jansson.h>
#include <stdlib.h>

#define NAME_WIDTH 50

static const struct {
	const char *words[2]; /* that choose it on the command line */
	const char *label;
} kinds[KIND_COUNT] = {
	[KIND_HARDWARE] = { { "hw", "hardware" }, "Hardware event" },
	[KIND_CACHE] = { { "cache", "hwcache" }, "Hardware cache event" },
	[KIND_SOFTWARE] = { { "sw", "software" }, "Software event" },
	[KIND_TOOL] = { { "tool", "sw" }, "Tool event" },
	[KIND_PMU] = { { "pmu" }, "Kernel PMU event" },
	[KIND_VENDOR] = { { "vendor", "pfm" }, "Vendor event" },
	[KIND_TRACEPOINT] = { { "tracepoint", "tracepoints" }, "Tracepoint event" },
};

struct lister {
	bool json, names_only, no_descriptions;
	unsigned chosen_kinds; /* a bit for each; 0 for all */
	GPtrArray *globs;
	GString *text;
	json_t *objects;
	size_t count;
};

#define AT(field) offsetof(struct lister, field)

static const struct cli_option options[] = {
	{ "json", 'j', cli_flag, AT(json), NULL, "print a JSON array" },
	{ "raw-dump", 0, cli_flag, AT(names_only), NULL, "print only the names, on one line" },
	{ "no-desc", 0, cli_flag, AT(no_descriptions), NULL, "leave out the descriptions of vendors' events" },
	{ 0 },
};

static void add_operand(struct lister *lister, const char *word)
{
	unsigned named = 0;

	for (enum event_kind kind = 0; kind < KIND_COUNT; kind++)
		if (g_strcmp0(word, kinds[kind].words[0]) == 0 || g_strcmp0(word, kinds[kind].words[1]) == 0)
			named |= 1U << kind;
	lister->chosen_kinds |= named;
	if (!named)
		g_ptr_array_add(lister->globs,
				strpbrk(word, "*?[") ? g_strdup(word) : g_strconcat("*", word, "*", NULL));
}

static bool is_wanted(const struct lister *lister, const char *name)
{
	for (size_t i = 0; name && i < lister->globs->len; i++)
		if (fnmatch(lister->globs->pdata[i], name, FNM_CASEFOLD) == 0)
			return true;
	return !lister->globs->len;
}

/* Only the kernel knows which generic events a CPU has. Without leave to ask it, all are listed. */
static bool is_offered(const struct catalog_entry *entry)
{
	struct perf_event_attr attr = { .type = entry->type,
					.size = sizeof(attr),
					.config = entry->config,
					.disabled = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.exclude_guest = 1 };

	if (entry->kind != KIND_HARDWARE && entry->kind != KIND_CACHE)
		return true;

	AUTO_CLOSE int fd = event_syscall_open(&attr, 0, -1, -1, 0);

	return fd >= 0 || errno == EACCES || errno == EPERM;
}

static void add_line(struct lister *lister, const struct catalog_entry *entry)
{
	GString *text = lister->text;
	size_t start = text->len;

	text_string(text, "  ");
	escape_append(text, entry->name, strlen(entry->name));
	if (entry->alias) {
		text_string(text, " OR ");
		escape_append(text, entry->alias, strlen(entry->alias));
	}
	text_repeat(text, ' ', NAME_WIDTH + 2 - (ptrdiff_t)(text->len - start));
	text_string(text, " [");
	text_string(text, kinds[entry->kind].label);
	text_string(text, "]\n");
	if (entry->description && !lister->no_descriptions)
		g_string_append_printf(text, "       [%s]\n", entry->description);
}

static void list_entry(void *context, const struct catalog_entry *entry)
{
	struct lister *lister = context;

	if (!(is_wanted(lister, entry->name) || is_wanted(lister, entry->alias)) || !is_offered(entry))
		return;
	lister->count++;
	if (lister->json) {
		json_array_append_new(lister->objects,
				      json_pack("{ss* ss ss* ss ss* ss*}", "Unit", entry->pmu, "EventName", entry->name,
						"EventAlias", entry->alias, "EventType", kinds[entry->kind].label,
						"BriefDescription", entry->description, "Encoding", entry->encoding));
	} else if (lister->names_only) {
		escape_append(lister->text, entry->name, strlen(entry->name));
		text_char(lister->text, ' ');
	} else {
		add_line(lister, entry);
	}
}

static bool list_kinds(struct lister *lister, GError **error)
{
	g_autoptr(GPtrArray) pmus = pmus_read();

	for (enum event_kind kind = 0; kind < KIND_COUNT; kind++) {
		bool needs_counters = kind == KIND_HARDWARE || kind == KIND_CACHE || kind == KIND_VENDOR;
		g_autoptr(GError) problem = NULL;

		if ((lister->chosen_kinds && !(lister->chosen_kinds & 1U << kind)) ||
		    (needs_counters && !pmus_count_core(pmus)))
			continue;
		if (catalog_visit(kind, pmus, list_entry, lister, &problem))
			continue;
		if (lister->chosen_kinds)
			return fail(error, "%s", problem->message);
		say("no tracepoints are listed: %s", problem->message);
	}
	return true;
}

static int append_json(const char *bytes, size_t size, void *text)
{
	text_bytes(text, bytes, size);
	return 0;
}

static bool print(struct lister *lister, GError **error)
{
	if (lister->json)
		json_dump_callback(lister->objects, append_json, lister->text, JSON_INDENT(1));
	if (lister->json || lister->names_only)
		text_char(lister->text, '\n');
	else if (!lister->count)
		say("this machine offers no such event");
	else if (!lister->chosen_kinds && !lister->globs->len)
		text_string(lister->text,
			    "  rNNN                                               [Raw event descriptor]\n"
			    "  PMU/TERM=VALUE[,TERM=VALUE...]/                    [Raw event descriptor]\n"
			    "  mem:ADDR[/SIZE][:ACCESS]                           [Hardware breakpoint]\n");
	return write_all(STDOUT_FILENO, lister->text->str, lister->text->len) ||
	       fail_errno(error, "cannot write the list");
}

int list_command(int argc, char **argv)
{
	g_autoptr(GPtrArray) globs = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GString) text = g_string_new(NULL);
	json_auto_t *objects = json_array();
	struct lister lister = { .globs = globs, .text = text, .objects = objects };
	const struct cli_command command = {
		.name = "rec list",
		.usage = "[OPTION...] [KIND...] [PATTERN...]",
		.summary = "List this machine's events. The kinds are hw, cache, sw, tool, pmu, vendor and tracepoint.",
		.examples = "rec list sw\nrec list 'sched:*'\nrec list --json fault",
		.groups = (const struct cli_group[]){ { NULL, options, &lister }, { 0 } },
		.takes_operands = true,
	};
	g_autoptr(GError) error = NULL;

	for (char **operand = cli_parse(&command, argc, argv); *operand; operand++)
		add_operand(&lister, *operand);
	return list_kinds(&lister, &error) && print(&lister, &error) ? EXIT_SUCCESS : say_error(error);
}
