#include "report/model/inputs.h"

#include "common/unwind/rule_reader.h"
#include "report/archive/unpack.h"
#include "report/model/time_ranges.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PATH "perf.data"
/* perf takes about a second to write its first byte. */
#define PIPE_PATIENCE_MS 2000

static bool parse_unwinder(void *target, const char *value, GError **error)
{
	if (strcmp(value, "libunwind") != 0 && strcmp(value, "builtin") != 0)
		return fail(error, "'%s' is neither 'builtin' nor 'libunwind'", value);
	return cli_string(target, value, error);
}

static bool parse_time(void *target, const char *value, GError **error)
{
	g_autoptr(GArray) ranges = time_ranges_parse(value, (struct time_range){ 0 }, error);

	return ranges && cli_string(target, value, error);
}

static bool parse_ids(void *target, const char *value, GError **error)
{
	if (value[strspn(value, "0123456789,")])
		return fail(error, "'%s' is not a list of numbers", value);
	return cli_list(target, value, error);
}

static bool parse_depth(void *target, const char *value, GError **error)
{
	struct input_opts *opts = target;

	opts->limits_stacks = true;
	return cli_uint(&opts->max_stack, value, error);
}

#define AT(field) offsetof(struct input_opts, field)

const struct cli_option input_options[] = {
	{ "input", 'i', cli_strings, AT(paths), "FILE", "a recording, directory or archive; - is standard input" },
	{ "force", 'f', cli_ignore, 0, NULL, "accepted for perf's sake: a file's owner is never checked" },
	{ "quiet", 'q', cli_flag, AT(quiet), NULL, "leave out headings and warnings" },
	{ "symfs", 0, cli_string, AT(finder.symfs), "DIR", "look for binaries under this root" },
	{ "debug-dir", 0, cli_strings, AT(finder.debug_dirs), "DIR", "also look for debug files here" },
	{ "kallsyms", 0, cli_string, AT(kallsyms), "FILE", "take kernel names from this copy of /proc/kallsyms" },
	{ "vmlinux", 'k', cli_string, AT(vmlinux), "FILE", "take kernel names from this image" },
	{ "demangle", 0, cli_choice, AT(demangle), NULL, "demangle C++ and Rust names (on)" },
	{ "demangle-kernel", 0, cli_ignore, 0, NULL,
	  "accepted for perf's sake: the kernel's names are like any other" },
	{ "inline", 0, cli_choice, AT(inlines), NULL, "show inlined functions in stacks (on)" },
	{ "unwinder", 0, parse_unwinder, AT(unwinder), "NAME", "unwind stack dumps with builtin or libunwind" },
	{ "join-stacks", 0, cli_flag, AT(join_stacks), NULL, "complete cut stacks from the thread's other stacks" },
	{ "max-stack", 0, parse_depth, 0, "N", "use only the N innermost frames" },
	{ "wall", 0, cli_flag, AT(wall), NULL, "weigh running and waiting by time (needs rec --off-cpu)" },
	{ "no-itrace", 0, cli_ignore, 0, NULL, "accepted for perf's sake: hardware traces are never decoded" },
	{ "comms", 'c', cli_list, AT(filter.comms), "LIST", "only samples of these commands" },
	{ "dsos", 'd', cli_list, AT(filter.dsos), "LIST", "only samples in these objects" },
	{ "symbols", 'S', cli_list, AT(filter.symbols), "LIST", "only samples in these functions" },
	{ "pid", 0, parse_ids, AT(filter.pids), "LIST", "only samples of these processes" },
	{ "tid", 0, parse_ids, AT(filter.tids), "LIST", "only samples of these threads" },
	{ "cpu", 'C', cli_cpus, AT(filter.cpus), "LIST", "only samples on these CPUs" },
	{ "time", 0, parse_time, AT(filter.time), "RANGE", "only samples in START,STOP (seconds), 10%/2 or 0%-10%" },
	{ 0 },
};

void input_opts_deinit(struct input_opts *opts)
{
	GPtrArray **lists[] = {
		&opts->paths,	       &opts->finder.debug_dirs, &opts->filter.comms, &opts->filter.dsos,
		&opts->filter.symbols, &opts->filter.pids,	 &opts->filter.tids,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		g_clear_pointer(lists[i], g_ptr_array_unref);
	g_clear_pointer(&opts->filter.cpus, g_array_unref);
}

static void input_free(void *pointer)
{
	struct input *input = pointer;

	g_free(input->name);
	g_free(input->path);
	g_bytes_unref(input->bytes);
	g_free(input);
}

bool input_can_be_reread(const struct input *input)
{
	struct stat status;

	if (!input->path)
		return true;
	if (strcmp(input->path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(input->path, &status))
		return true; /* opening it will say why not */
	return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode);
}

/* perf reads standard input whenever that is a pipe. One that stays silent, as under ssh or CI, must not hang us. */
static const char *default_path(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	int patience_ms = access(DEFAULT_PATH, F_OK) == 0 ? PIPE_PATIENCE_MS : -1;
	struct stat status;

	if (fstat(STDIN_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode))
		return DEFAULT_PATH;
	return poll(&input, 1, patience_ms) == 1 && input.revents & POLLIN ? "-" : DEFAULT_PATH;
}

static bool add_path(struct inputs *inputs, const char *path, GError **error)
{
	if (is_archive(path))
		return archive_unpack(inputs, path, error);

	struct input *input = g_new0(struct input, 1);

	input->name = g_strdup(path);
	input->path = g_strdup(path);
	finder_note_recording(inputs->finder, path);
	g_ptr_array_add(inputs->list, input);
	return true;
}

static bool check_readable(const char *option, const char *path, GError **error)
{
	return !path || access(path, R_OK) == 0 || fail_errno(error, "cannot use %s '%s'", option, path);
}

static bool add_paths(struct inputs *inputs, const struct input_opts *opts, GError **error)
{
	inputs->opts = opts;
	inputs->list = g_ptr_array_new_with_free_func(input_free);
	for (size_t i = 0; i < (opts->paths ? opts->paths->len : 1); i++)
		if (!add_path(inputs, opts->paths ? opts->paths->pdata[i] : default_path(), error))
			return false;
	return true;
}

struct inputs *inputs_create(const struct input_opts *opts, GError **error)
{
	if (!check_readable("--symfs", opts->finder.symfs, error) ||
	    !check_readable("--kallsyms", opts->kallsyms, error) || !check_readable("--vmlinux", opts->vmlinux, error))
		return NULL;

	OWNED(inputs) inputs = g_new0(struct inputs, 1);
	struct finder_opts finding = opts->finder;
	struct symbolizer_opts naming = {
		.kallsyms = opts->kallsyms,
		.vmlinux = opts->vmlinux,
		.demangle = cli_chosen(opts->demangle, true),
	};

	finding.ask_servers = true;
	finding.ask_processes = !finding.symfs;
	inputs->objects = object_table_create();
	inputs->finder = finder_create(&finding);
	inputs->symbolizer = symbolizer_create(inputs->finder, &naming);
	inputs->rules = rule_reader_create(inputs->finder);
	return add_paths(inputs, opts, error) ? g_steal_pointer(&inputs) : NULL;
}

struct inputs *inputs_create_beside(const struct inputs *first, const struct input_opts *opts, GError **error)
{
	OWNED(inputs) inputs = g_memdup2(first, sizeof(*first));

	inputs->peeked = NULL;
	inputs->borrows = true;
	return add_paths(inputs, opts, error) ? g_steal_pointer(&inputs) : NULL;
}

bool inputs_allow_output(const struct input_opts *opts, const char *path, GError **error)
{
	struct stat file, input;

	if (!path || g_str_equal(path, "-") || stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return true;
	for (size_t i = 0; i < (opts->paths ? opts->paths->len : 1); i++) {
		const char *name = opts->paths ? opts->paths->pdata[i] : DEFAULT_PATH;

		if ((g_str_equal(name, "-") ? fstat(STDIN_FILENO, &input) : stat(name, &input)) == 0 &&
		    input.st_dev == file.st_dev && input.st_ino == file.st_ino)
			return fail(error, "'%s' is an input; choose another output with -o", path);
	}
	return true;
}

void inputs_destroy(struct inputs *inputs)
{
	if (!inputs)
		return;
	reader_destroy(inputs->peeked);
	if (!inputs->borrows) {
		rule_reader_destroy(inputs->rules);
		symbolizer_destroy(inputs->symbolizer);
		finder_destroy(inputs->finder);
		object_table_destroy(inputs->objects);
	}
	g_ptr_array_unref(inputs->list);
	g_free(inputs);
}

struct reader *inputs_open(struct inputs *inputs, size_t index, const struct reader_opts *opts, GError **error)
{
	const struct input *input = inputs->list->pdata[index];

	if (index == 0 && inputs->peeked && !(opts && opts->file_order))
		return g_steal_pointer(&inputs->peeked);
	return input->path ? reader_open(input->path, opts, error)
			   : reader_open_bytes(input->bytes, input->name, opts, error);
}

const struct header *inputs_peek(struct inputs *inputs, GError **error)
{
	inputs->peeked = inputs_open(inputs, 0, &(struct reader_opts){ .await_features = true }, error);
	return inputs->peeked ? reader_header(inputs->peeked) : NULL;
}
