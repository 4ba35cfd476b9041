#include "common/cli/escape.h"
#include "common/cli/heap.h"
#include "common/cli/message.h"
#include "report/commands.h"
#include "report/stacks/threads.h"
#include "report/views/flame/flame.h"

#define TITLE_NAMES_MAX 3

struct flame_opts {
	struct selection_opts selection;
	const char *path, *title;
	GPtrArray *old_paths;
};

static const struct cli_option flame_options[] = {
	{ "output", 'o', cli_string, offsetof(struct flame_opts, path), "FILE",
	  "a page, or a picture if FILE ends in .svg (default: flame.html)" },
	{ "diff", 0, cli_strings, offsetof(struct flame_opts, old_paths), "OLD",
	  "colour by the change since the recording OLD; may be repeated" },
	{ "title", 0, cli_string, offsetof(struct flame_opts, title), "TEXT",
	  "the heading (default: the recordings' names)" },
	{ 0 },
};

static void append_names(GString *title, const struct selection *selection)
{
	const GPtrArray *inputs = selection->inputs->list;

	for (size_t i = 0; i < MIN(inputs->len, TITLE_NAMES_MAX); i++) {
		g_autofree char *name = g_path_get_basename(((const struct input *)inputs->pdata[i])->name);

		g_string_append_printf(title, "%s%s", i ? ", " : "", name);
	}
	if (inputs->len > TITLE_NAMES_MAX)
		g_string_append_printf(title, " and %u more", inputs->len - TITLE_NAMES_MAX);
}

static char *make_title(const struct flame_opts *opts, const struct selection *old, const struct selection *new)
{
	g_autoptr(GString) title = g_string_new(NULL);

	if (old) {
		append_names(title, old);
		g_string_append(title, " → ");
	}
	append_names(title, new);
	return escape_name(opts->title ?: title->str);
}

/* A difference has no frames for commands, since two builds of one program often have two names. */
static void draw(struct output *output, const struct flame_opts *opts, const struct selection *old,
		 const struct selection *new)
{
	OWNED(stack_tree) tree = stack_tree_create(old ? MATCH_ACROSS_BUILDS : MATCH_EXACTLY);
	g_autofree node_id *new_nodes = stack_tree_add(tree, new, !old);
	g_autofree node_id *old_nodes = old ? stack_tree_add(tree, old, false) : NULL;
	g_autofree char *title = make_title(opts, old, new);
	g_autofree char *lower_path = g_ascii_strdown(opts->path ?: "", -1);
	struct flame flame = {
		.title = title,
		.tree = tree,
		.new = { new, new_nodes, old ? new->inputs->list->len : 1 },
		.old = { old, old_nodes, old ? old->inputs->list->len : 1 },
	};

	if (g_str_has_suffix(lower_path, ".svg"))
		flame_write_svg(output, &flame);
	else
		flame_write_html(output, &flame);
}

static bool run_flame(const struct flame_opts *opts, GError **error)
{
	const struct profile_opts needs = {
		.columns = opts->old_paths ? COLUMN_BIT(COLUMN_COMM) : THREAD_COLUMNS | COLUMN_BIT(COLUMN_TIME),
		.stacks = true,
		.detail = DETAIL_INLINES,
	};
	const char *path = opts->path ?: "flame.html";
	OWNED(selection) new = selection_load(&opts->selection, opts->old_paths, &needs, error);

	if (!new || !selection_allows_output(new, path, error))
		return false;

	OWNED(output) output = output_open(path, error);

	if (!output)
		return false;
	draw(output, opts, new->old, new);
	if (!output_finish(output, error))
		return false;
	selection_warn(new, &opts->selection);
	if (!opts->path && !opts->selection.input.quiet)
		say("wrote %s", path);
	exit_without_freeing();
	return true;
}

int flame_command(int argc, char **argv)
{
	struct flame_opts opts = { 0 };
	const struct cli_command command = {
		.name = "rep flame",
		.usage = "[OPTION...]",
		.summary = "Draw a flame graph, as one page that needs no network or as a picture.",
		.examples = "rep flame -o out.html\n"
			    "rep flame -o out.svg\n"
			    "rep flame --diff perf.data.old -o change.html",
		.groups = (const struct cli_group[]){ { "Options", flame_options, &opts },
						      { NULL, selection_options, &opts.selection },
						      { "Input", input_options, &opts.selection.input },
						      { 0 } },
	};
	g_autoptr(GError) error = NULL;

	cli_parse(&command, argc, argv);

	int status = run_flame(&opts, &error) ? EXIT_SUCCESS : say_error(error);

	g_clear_pointer(&opts.old_paths, g_ptr_array_unref);
	input_opts_deinit(&opts.selection.input);
	return status;
}
