#include "record/session/destination.h"

#include "common/cli/message.h"
#include "format/descriptor.h"
#include "format/error.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

/* The last two digits of a time stamp are hundredths of a second. */
#define STAMP_STEP_US 10000
/* Of the output's name in a hidden one, which must stay below NAME_MAX. */
#define HIDDEN_STEM_MOST 200
#define WIDE_PIPE_BYTES (1 << 20)

/* The caller's until it is retired or discarded; then that of the pipeline's thread. */
struct file {
	struct destination *destination;
	int fd;
	char *path;	  /* where it is now; NULL for a stream */
	char *final_path; /* where it goes once finished; NULL to stay */
	bool hidden, discarded;
};

struct destination {
	const struct output_opts *opts;
	bool quiet;
	int stream_fd; /* standard output, a FIFO or a device; else -1 */
	struct file *latest;
	int64_t last_stamp_us;
	GQueue kept_paths; /* of the rotated files, with --switch-max-files */
	_Atomic uint64_t finished_bytes;
	atomic_bool failed;
};

static void report_failure(struct destination *destination, const char *from, const char *to)
{
	say("cannot rename '%s' to '%s': %s", from, to, g_strerror(errno));
	destination->failed = true;
}

/* With mode 0600. */
static int create_hidden(const char *output, char **path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(output);
	g_autofree char *name = g_path_get_basename(output);
	g_autofree char *pattern = g_strdup_printf("%s/.%.*s.XXXXXX", folder, HIDDEN_STEM_MOST, name);
	int fd = g_mkstemp_full(pattern, O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0)
		fail_errno(error, "cannot create '%s'", output);
	else
		*path = g_steal_pointer(&pattern);
	return fd;
}

static bool check_creatable(const char *output, GError **error)
{
	g_autofree char *path = NULL;
	AUTO_CLOSE int fd = create_hidden(output, &path, error);

	if (fd >= 0)
		unlink(path);
	return fd >= 0;
}

/* /dev/stdout and /dev/fd/N are links to whatever is open, and must not be renamed even if that is a file. */
static bool names_open_descriptor(const char *path)
{
	return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
	       g_str_has_prefix(path, "/proc/");
}

static bool open_stream(struct destination *destination, GError **error)
{
	const struct output_opts *opts = destination->opts;

	if (opts->rotates || opts->timestamp_name)
		return fail(error, "'%s' is no regular file, so it cannot be rotated or time-stamped", opts->path);
	destination->stream_fd = g_str_equal(opts->path, "-")
					 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
					 : open(opts->path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
	if (destination->stream_fd < 0)
		return fail_errno(error, "cannot open '%s'", opts->path);
	if (isatty(destination->stream_fd))
		return fail(error, "the recording is not written to a terminal; redirect it, or name a file with -o");
	fcntl(destination->stream_fd, F_SETPIPE_SZ, WIDE_PIPE_BYTES);
	return true;
}

static bool prepare(struct destination *destination, GError **error)
{
	const char *path = destination->opts->path;
	struct stat status;
	bool exists = stat(path, &status) == 0;

	if (!exists && (errno != ENOENT || !*path || g_str_has_suffix(path, "/")))
		return fail_errno(error, "cannot create '%s'", path);
	if (g_str_equal(path, "-") || names_open_descriptor(path) || (exists && !S_ISREG(status.st_mode)))
		return open_stream(destination, error);
	/* Otherwise the first file is made before anything is recorded, which is check enough. */
	return !destination->opts->overwrite || check_creatable(path, error);
}

struct destination *destination_create(const struct output_opts *opts, bool quiet, GError **error)
{
	struct destination *destination = g_new0(struct destination, 1);

	destination->opts = opts;
	destination->quiet = quiet;
	destination->stream_fd = -1;
	if (prepare(destination, error))
		return destination;
	destination_destroy(destination);
	return NULL;
}

void destination_destroy(struct destination *destination)
{
	if (!destination)
		return;
	clear_fd(&destination->stream_fd);
	g_queue_clear_full(&destination->kept_paths, g_free);
	g_free(destination);
}

bool destination_is_stdout(const struct destination *destination)
{
	struct stat ours, standard;

	return fstat(destination->stream_fd, &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
	       !S_ISCHR(ours.st_mode) && ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

static bool move_file(struct file *file, const char *to)
{
	if (rename(file->path, to) < 0) {
		report_failure(file->destination, file->path, to);
		return false;
	}
	g_free(file->path);
	file->path = g_strdup(to);
	return true;
}

/* False if something that is not ours is still at @path. */
static bool set_earlier_aside(struct destination *destination, const char *path)
{
	g_autofree char *old = g_strconcat(path, ".old", NULL);
	struct stat status;

	if (lstat(path, &status) < 0 || !status.st_size || rename(path, old) == 0)
		return true;
	report_failure(destination, path, old);
	return false;
}

static void keep_latest_files(struct destination *destination, const char *path)
{
	if (!destination->opts->max_files)
		return;
	g_queue_push_tail(&destination->kept_paths, g_strdup(path));
	if (destination->kept_paths.length > destination->opts->max_files) {
		g_autofree char *oldest = g_queue_pop_head(&destination->kept_paths);

		unlink(oldest);
	}
}

static const char *shown_name(const struct file *file)
{
	const char *output = file->destination->opts->path;

	return file->path ?: g_str_equal(output, "-") ? "standard output" : output;
}

static void say_summary(const struct file *file, const struct file_summary *summary)
{
	/* What a full ring drops is counted both ways; what the hardware drops, only as samples. */
	uint64_t lost = MAX(summary->lost_records, summary->lost_samples);
	bool large = summary->size >= 1000000;

	if (summary->overloaded_samples)
		say("unwinding fell behind: %" PRIu64
		    " samples keep their frame-pointer chains, marked as cut; a lower -F avoids that",
		    summary->overloaded_samples);
	if (summary->names_skipped)
		say("interrupted: the file is complete, but rep needs the binaries for some names");
	say("wrote %" PRIu64 " sample%s to %s (%" PRIu64 " lost, %.1f %s)%s", summary->samples,
	    summary->samples == 1 ? "" : "s", shown_name(file), lost, (double)summary->size / (large ? 1e6 : 1e3),
	    large ? "MB" : "kB", lost ? "; a larger -m or a lower rate avoids losses" : "");
}

static void settle(struct file *file, const struct file_summary *summary, const GError *error)
{
	struct destination *destination = file->destination;

	if (file->final_path && set_earlier_aside(destination, file->final_path) && move_file(file, file->final_path))
		keep_latest_files(destination, file->path);
	destination->finished_bytes += summary->size;
	if (error) {
		say("%s: %s", shown_name(file), error->message);
		destination->failed = true;
	} else if (!destination->quiet) {
		say_summary(file, summary);
	}
}

static void file_finished(void *context, const struct file_summary *summary, const GError *error)
{
	struct file *file = context;
	g_autoptr(GError) late_error = NULL;

	/* A network file system may report a failed write only now. */
	if (close(file->fd) < 0)
		fail_errno(&late_error, "cannot write");
	if (!file->discarded)
		settle(file, summary, error ?: late_error);
	else if (file->path)
		unlink(file->path);
	g_free(file->path);
	g_free(file->final_path);
	g_free(file);
}

bool destination_begin_file(struct destination *destination, struct pipeline *pipeline, GError **error)
{
	struct file file = { destination, g_steal_fd(&destination->stream_fd) };

	if (file.fd < 0 && (file.fd = create_hidden(destination->opts->path, &file.path, error)) < 0)
		return false;
	file.hidden = file.path;
	destination->latest = g_memdup2(&file, sizeof(file));

	struct pipeline_file handed = {
		.fd = file.fd,
		.pipe = !file.path,
		.zstd_level = destination->opts->zstd_level,
		.finished = file_finished,
		.context = destination->latest,
	};

	pipeline_begin_file(pipeline, &handed);
	return true;
}

bool destination_is_hidden(const struct destination *destination)
{
	return destination->latest && destination->latest->hidden;
}

void destination_publish(struct destination *destination)
{
	destination->latest->hidden = false;
	if (set_earlier_aside(destination, destination->opts->path))
		move_file(destination->latest, destination->opts->path);
}

/* perf's form. Two files never get the same one. */
static char *next_stamped_path(struct destination *destination)
{
	int64_t now_us = MAX(g_get_real_time(), destination->last_stamp_us + STAMP_STEP_US);
	g_autoptr(GDateTime) now = g_date_time_new_from_unix_local(now_us / G_USEC_PER_SEC);
	g_autofree char *seconds = g_date_time_format(now, "%Y%m%d%H%M%S");

	destination->last_stamp_us = now_us;
	return g_strdup_printf("%s.%s%02d", destination->opts->path, seconds,
			       (int)(now_us % G_USEC_PER_SEC / STAMP_STEP_US));
}

static void hide(struct file *file)
{
	g_autofree char *folder = g_path_get_dirname(file->final_path);
	g_autofree char *name = g_path_get_basename(file->final_path);
	g_autofree char *hidden = g_strdup_printf("%s/.%s", folder, name);

	move_file(file, hidden);
}

void destination_retire_file(struct destination *destination)
{
	const struct output_opts *opts = destination->opts;
	struct file *file = g_steal_pointer(&destination->latest);

	if (!file)
		return;
	if (opts->rotates || opts->timestamp_name)
		file->final_path = next_stamped_path(destination);
	else if (file->hidden)
		file->final_path = g_strdup(opts->path);
	if (file->final_path && !file->hidden)
		hide(file);
}

void destination_discard_file(struct destination *destination)
{
	struct file *file = g_steal_pointer(&destination->latest);

	if (file)
		file->discarded = true;
}

uint64_t destination_finished_bytes(struct destination *destination)
{
	return destination->finished_bytes;
}

bool destination_failed(struct destination *destination)
{
	return destination->failed;
}
