#include "record/target/control.h"

#include "common/cli/message.h"
#include "format/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#define LINE_MOST 256

struct control {
	int commands_fd, acks_fd;
	char line[LINE_MOST];
};

static int open_fifo(const char *path, GError **error)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode)) {
		fail(error, "'%s' is not a FIFO", path);
		return -1;
	}

	/* With both ends held, opening does not wait, and clients may come and go. */
	int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		fail_errno(error, "cannot open the FIFO '%s'", path);
	return fd;
}

static int copy_descriptor(const char *number, GError **error)
{
	guint64 given;

	if (!g_ascii_string_to_unsigned(number, 10, 0, INT_MAX, &given, NULL)) {
		fail(error, "'%s' is not a descriptor's number", number);
		return -1;
	}

	int fd = fcntl(given, F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		fail_errno(error, "cannot use descriptor %s", number);
	return fd;
}

struct control *control_create(const char *text, GError **error)
{
	bool is_fifo = g_str_has_prefix(text, "fifo:");
	int (*open_end)(const char *, GError **) = is_fifo ? open_fifo : copy_descriptor;
	g_auto(GStrv) ends =
		is_fifo || g_str_has_prefix(text, "fd:") ? g_strsplit(strchr(text, ':') + 1, ",", 2) : NULL;
	OWNED(control) control = g_new0(struct control, 1);

	control->commands_fd = control->acks_fd = -1;
	if (!ends || !ends[0]) {
		fail(error, "'%s' is neither fd:CONTROL[,ACK] nor fifo:CONTROL[,ACK]", text);
		return NULL;
	}
	if ((control->commands_fd = open_end(ends[0], error)) < 0 ||
	    (ends[1] && (control->acks_fd = open_end(ends[1], error)) < 0))
		return NULL;
	return g_steal_pointer(&control);
}

void control_destroy(struct control *control)
{
	if (!control)
		return;
	clear_fd(&control->commands_fd);
	clear_fd(&control->acks_fd);
	g_free(control);
}

int control_fd(const struct control *control)
{
	return control->commands_fd;
}

static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ fd, events }, 1, 0) > 0;
}

/*
 * A byte at a time, so that the next command stays in the descriptor and keeps it readable. A command also ends
 * where its bytes do: some clients send no newline, and wait for the answer.
 */
static char *read_line(struct control *control)
{
	size_t length = 0;

	while (length < LINE_MOST - 1 && is_ready(control->commands_fd, POLLIN)) {
		char byte;
		ssize_t got = read(control->commands_fd, &byte, 1);

		if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
			clear_fd(&control->commands_fd);
		if (got <= 0 || byte == '\n' || byte == '\0')
			break;
		control->line[length++] = byte;
	}
	control->line[length] = '\0';
	return g_strstrip(control->line);
}

bool control_next(struct control *control, struct control_command *command)
{
	static const char *const verbs[] = {
		[CONTROL_ENABLE] = "enable", [CONTROL_DISABLE] = "disable", [CONTROL_SNAPSHOT] = "snapshot",
		[CONTROL_EVLIST] = "evlist", [CONTROL_STOP] = "stop",	    [CONTROL_PING] = "ping",
	};
	char *line = read_line(control);

	if (!*line)
		return false;

	const char *verb = strsep(&line, " ");

	for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
		if (g_str_equal(verb, verbs[i])) {
			*command = (struct control_command){ i, line ? g_strstrip(line) : "" };
			return true;
		}
	}
	say("unknown control command '%s'", verb);
	return false;
}

void control_acknowledge(struct control *control)
{
	/* perf sends the NUL as well, and clients read five bytes. */
	static const char ack[] = "ack\n";

	if (is_ready(control->acks_fd, POLLOUT))
		write_all(control->acks_fd, ack, sizeof(ack));
}
