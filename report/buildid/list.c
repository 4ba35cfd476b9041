#include "report/commands.h"

#include "common/cli/escape.h"
#include "common/cli/message.h"
#include "common/objects/identity.h"
#include "common/objects/safe_open.h"
#include "format/descriptor.h"
#include "report/buildid/recorded.h"
#include "report/output/output.h"

struct settings {
	bool sampled_only;
	bool running_kernel;
};

static const struct cli_option options[] = { { "with-hits", 'H', cli_flag, offsetof(struct settings, sampled_only),
					       NULL, "read the samples, and list the objects that they are in" },
					     { "kernel", 'k', cli_flag, offsetof(struct settings, running_kernel), NULL,
					       "print the running kernel's build id" },
					     { 0 } };

static bool has_kallsyms(struct finder *finder, const struct object *kernel)
{
	struct build_id running = build_id_of_running_kernel();
	g_autoptr(GBytes) saved = finder_saved_kallsyms(finder, &kernel->build_id);

	return saved || build_id_equal(&running, &kernel->build_id);
}

static const char *status_of(struct finder *finder, const struct object *object)
{
	const struct binary *debug = finder_debug_file(finder, object);
	bool has_dwarf = debug && binary_has_dwarf(debug);

	if (finder_binary(finder, object)) {
		if (!finder_verified(finder, object))
			return "found, unverified";
		return has_dwarf ? "found, with debug information" : "found";
	}
	if (debug)
		return "found, debug file only";
	return object->kind == OBJECT_KERNEL && has_kallsyms(finder, object) ? "found, kallsyms only" : "missing";
}

static bool print_objects(struct output *output, const struct input_opts *opts, bool sampled_only, GError **error)
{
	OWNED(inputs) inputs = inputs_create(opts, error);
	g_autoptr(GPtrArray) objects = inputs ? recorded_objects(inputs, sampled_only, error) : NULL;

	/* So that downloads run side by side. */
	for (size_t i = 0; objects && finder_has_servers(inputs->finder) && i < objects->len; i++)
		symbolizer_prefetch(inputs->symbolizer, g_ptr_array_index(objects, i), DETAIL_INLINES);
	for (size_t i = 0; objects && i < objects->len; i++) {
		const struct object *object = g_ptr_array_index(objects, i);
		g_autofree char *path = escape_name(recorded_path(object));

		output_printf(output, "%-*s %s (%s)\n", 2 * BUILD_ID_MAX_SIZE,
			      object->build_id.size ? build_id_text(&object->build_id).text : "-", path,
			      status_of(inputs->finder, object));
	}
	return objects;
}

/* As in perf, the one input may be a binary. */
static struct build_id id_of_only_input(const struct input_opts *opts)
{
	AUTO_CLOSE int fd =
		opts->paths && opts->paths->len == 1 ? safe_open(NO_ROOT, g_ptr_array_index(opts->paths, 0)) : -1;

	return fd < 0 ? (struct build_id){ 0 } : build_id_of_file(fd);
}

static bool list(const struct input_opts *opts, const struct settings *settings, GError **error)
{
	struct build_id id = settings->running_kernel ? build_id_of_running_kernel() : id_of_only_input(opts);
	OWNED(output) output = output_create();

	if (id.size)
		output_printf(output, "%s\n", build_id_text(&id).text);
	else if (settings->running_kernel)
		return fail(error, "/sys/kernel/notes has no build id");
	else if (!print_objects(output, opts, settings->sampled_only, error))
		return false;
	return output_finish(output, error);
}

int buildid_list_command(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct input_opts input_opts = { 0 };
	const struct cli_command command = {
		.name = "rep buildid-list",
		.usage = "[OPTION...]",
		.summary = "List the build ids in a recording, and whether each binary is found here.",
		.examples = "rep buildid-list\nrep buildid-list -i server.data --debug-dir ./symbols",
		.groups = (const struct cli_group[]){ { "List", options, &settings },
						      { "Input", input_options, &input_opts },
						      { 0 } },
	};
	g_autoptr(GError) error = NULL;
	bool done;

	cli_parse(&command, argc, argv);
	done = list(&input_opts, &settings, &error);
	input_opts_deinit(&input_opts);
	return done ? 0 : say_error(error);
}
