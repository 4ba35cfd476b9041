#include "report/output/output.h"

#include "format/descriptor.h"
#include "report/output/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#define RELAY_AFTER_US 4000
#define RELAY_BLOCKS 8
#define PIPE_BYTES (1 << 20)

bool colour_is_wanted(void)
{
	const char *no_colour = g_getenv("NO_COLOR");

	return !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static struct output *output_on(int fd, const char *path)
{
	struct output *output = g_new0(struct output, 1);

	output->text = g_string_sized_new(OUTPUT_BLOCK_SIZE + OUTPUT_BLOCK_SIZE / 2);
	output->path = g_strdup(path);
	output->fd = fd;
	output->is_terminal = isatty(fd);
	output->may_page = output->is_terminal && !path;
	output->colour = output->is_terminal && colour_is_wanted();
	signal(SIGPIPE, SIG_IGN);
	return output;
}

struct output *output_create(void)
{
	return output_on(STDOUT_FILENO, NULL);
}

struct output *output_open(const char *path, GError **error)
{
	if (!path || g_str_equal(path, "-"))
		return output_create();

	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0) {
		fail_errno(error, "cannot write '%s'", path);
		return NULL;
	}
	return output_on(fd, path);
}

static void note_result(struct output *output, int write_errno)
{
	if (!write_errno || output->closed)
		return;
	output->write_errno = write_errno == EPIPE ? 0 : write_errno;
	output->closed = true;
}

static void end_relay(struct output *output)
{
	g_clear_pointer(&output->relay, relay_destroy);
	note_result(output, output->relay_errno);
}

static void output_close(struct output *output)
{
	bool is_ours = output->path || output->pager;

	end_relay(output);
	if (is_ours && output->fd >= 0 && close(g_steal_fd(&output->fd)) < 0 && !output->write_errno)
		output->write_errno = errno;
	if (output->pager)
		TEMP_FAILURE_RETRY(waitpid(output->pager, NULL, 0));
	output->pager = 0;
	output->closed = true;
}

void output_destroy(struct output *output)
{
	if (!output)
		return;
	output_close(output);
	g_string_free(output->text, TRUE);
	if (output->spare)
		g_string_free(output->spare, TRUE);
	g_free(output->path);
	g_free(output);
}

static bool fills_screen(const struct output *output)
{
	struct winsize screen = { 0 };
	size_t lines = 0;

	ioctl(output->fd, TIOCGWINSZ, &screen);
	for (size_t i = 0; i < output->text->len; i++)
		lines += output->text->str[i] == '\n';
	return lines >= (screen.ws_row ?: 24U) || output->text->len >= OUTPUT_BLOCK_SIZE;
}

/* Without a pager that starts, the text goes straight to the terminal. */
static void start_pager(struct output *output)
{
	const char *command = g_getenv("PERF_PAGER") ?: g_getenv("PAGER") ?: "less";
	g_auto(GStrv) words = NULL;

	if (!g_shell_parse_argv(command, NULL, &words, NULL))
		return;

	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRSX", FALSE);
	int input;

	if (!g_spawn_async_with_pipes(NULL, words, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
				      NULL, &output->pager, &input, NULL, NULL, NULL))
		return;
	output->fd = input;
	/* Ctrl-C is the pager's key now; if we died of it, the shell and the pager would share the terminal. */
	signal(SIGINT, SIG_IGN);
}

void output_flush(struct output *output)
{
	end_relay(output);
	if (output->may_page && fills_screen(output))
		start_pager(output);
	output->may_page = false;
	if (!output->closed && !write_all(output->fd, output->text->str, output->text->len))
		note_result(output, errno);
	g_string_truncate(output->text, 0);
}

static void *block_create(void)
{
	return g_string_sized_new(OUTPUT_BLOCK_SIZE);
}

static void block_destroy(void *block)
{
	g_string_free(block, TRUE);
}

static bool write_block(void *context, void *block)
{
	struct output *output = context;
	GString *text = block;

	if (!output->relay_errno && !write_all(output->fd, text->str, text->len))
		output->relay_errno = errno;
	g_string_truncate(text, 0);
	return !output->relay_errno;
}

static void start_relay(struct output *output)
{
	fcntl(output->fd, F_SETPIPE_SZ, PIPE_BYTES); /* if it is a pipe, its two ends then take turns less often */
	output->relay =
		relay_create(&(struct relay_opts){ output, block_create, block_destroy, write_block, RELAY_BLOCKS });
	output->spare = output->spare ?: block_create();
}

void output_send(struct output *output)
{
	if (output->divert) {
		output->divert(output);
		return;
	}
	if (output->writing_us < RELAY_AFTER_US || output->closed) {
		int64_t start_us = g_get_monotonic_time();

		output_flush(output);
		output->writing_us += g_get_monotonic_time() - start_us;
		return;
	}
	if (!output->relay)
		start_relay(output);

	text_exchange(output->text, output->spare);
	output->spare = relay_exchange(output->relay, output->spare);
	if (relay_has_stopped(output->relay))
		end_relay(output);
}

void output_printf(struct output *output, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_string_append_vprintf(output->text, format, arguments);
	va_end(arguments);
	output_drain(output);
}

bool output_finish(struct output *output, GError **error)
{
	output_flush(output);
	output_close(output);
	errno = output->write_errno;
	if (!errno)
		return true;
	if (output->path)
		return fail_errno(error, "cannot write '%s'", output->path);
	return fail_errno(error, "cannot write to standard output");
}
