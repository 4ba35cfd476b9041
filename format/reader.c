#include "format/reader.h"

#include "format/descriptor.h"
#include "format/error.h"
#include "format/read_ahead.h"
#include "format/walk.h"

#include <fcntl.h>

/*
 * Large records, such as stack dumps, cost mostly paging, which a second thread can do. For small ones the traffic
 * between the cores costs more than it saves. Their size is judged once this much has been read.
 */
#define JUDGED_SIZE (1 << 20)
#define LARGE_RECORD_SIZE 1024

struct reader {
	struct walk *walk;
	struct read_ahead *ahead;
	const struct stretch *stretch; /* the queue's, once it is certain to stay on this thread */
	uint64_t sample_bytes;
	bool ended;
	struct reader_status status;
};

static const struct stretch no_stretch;

static struct reader *reader_create(const struct reader_opts *opts)
{
	struct reader *reader = g_new0(struct reader, 1);

	reader->walk = walk_create(opts);
	reader->stretch = &no_stretch;
	return reader;
}

void reader_destroy(struct reader *reader)
{
	if (!reader)
		return;
	read_ahead_destroy(reader->ahead);
	walk_destroy(reader->walk);
	g_clear_error(&reader->status.damage);
	g_free(reader);
}

static struct reader *start(struct reader *created, GError **error)
{
	OWNED(reader) reader = created;
	const struct walk *walk = reader->walk;

	if (!walk_start(reader->walk, error)) {
		g_prefix_error(error, "cannot read '%s': ", walk->status.name);
		return NULL;
	}
	reader->status = walk->status;

	/* These two go on adding to their header. */
	bool header_grows = walk->status.is_pipe || walk->header->features[FEATURE_SIMPLEPERF_META_INFO];

	if (header_grows || g_get_num_processors() == 1)
		reader->stretch = order_stretch(walk->order);
	return g_steal_pointer(&reader);
}

struct reader *reader_open_bytes(GBytes *bytes, const char *name, const struct reader_opts *opts, GError **error)
{
	struct reader *reader = reader_create(opts);

	source_init_bytes(walk_add_part(reader->walk, name), bytes);
	return start(reader, error);
}

static bool add_file(struct reader *reader, int fd, const char *name, GError **error)
{
	if (fd < 0)
		return fail_errno(error, "cannot open '%s'", name);
	if (source_init_fd(walk_add_part(reader->walk, name), fd, error))
		return true;
	g_prefix_error(error, "cannot read '%s': ", name);
	return false;
}

struct reader *reader_open_fd(int fd, const char *name, const struct reader_opts *opts, GError **error)
{
	OWNED(reader) reader = reader_create(opts);

	return add_file(reader, fd, name, error) ? start(g_steal_pointer(&reader), error) : NULL;
}

/* `perf record --kcore` saves the kernel's symbols in the directory. */
static void add_saved_kallsyms(struct reader *reader, const char *directory)
{
	g_autofree char *path = g_build_filename(directory, "kcore_dir", "kallsyms", NULL);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	g_autoptr(GMappedFile) file = fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, FALSE, NULL);

	if (file && g_mapped_file_get_length(file))
		header_set_feature(reader->walk->header, FEATURE_CARRIED_KALLSYMS, g_mapped_file_get_bytes(file));
}

/* `data` has the header, and data.0, data.1 and so on have one thread's records each. */
static struct reader *open_directory(const char *path, const struct reader_opts *opts, GError **error)
{
	g_autofree char *first = g_build_filename(path, "data", NULL);

	if (access(first, F_OK) < 0 && errno == ENOENT) {
		fail(error, "'%s' is a folder, and not one that perf record made: it has no file 'data'", path);
		return NULL;
	}

	OWNED(reader) reader = reader_open_fd(open(first, O_RDONLY | O_CLOEXEC), first, opts, error);

	if (reader)
		add_saved_kallsyms(reader, path);
	for (unsigned index = 0; reader; index++) {
		g_autofree char *name = g_strdup_printf("%s.%u", first, index);
		int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (fd < 0 && errno == ENOENT)
			return g_steal_pointer(&reader);
		if (!add_file(reader, fd, name, error))
			break;
	}
	return NULL;
}

struct reader *reader_open(const char *path, const struct reader_opts *opts, GError **error)
{
	if (strcmp(path, "-") == 0)
		return reader_open_fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), path, opts, error);
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return open_directory(path, opts, error);
	return reader_open_fd(open(path, O_RDONLY | O_CLOEXEC), path, opts, error);
}

const struct header *reader_header(const struct reader *reader)
{
	return reader->walk->header;
}

const struct reader_status *reader_status(const struct reader *reader)
{
	return &reader->status;
}

void reader_relax_order(struct reader *reader)
{
	order_relax(reader->walk->order);
}

static const struct record *next_of_walk(void *walk)
{
	return walk_next(walk);
}

static void end(struct reader *reader)
{
	struct reader_status *walked = &reader->walk->status;

	g_clear_pointer(&reader->ahead, read_ahead_destroy);
	reader->ended = true;
	reader->stretch = &no_stretch;
	reader->status.unfinished = walked->unfinished;
	reader->status.bytes_read = walked->bytes_read;
	reader->status.aux_bytes = walked->aux_bytes;
	reader->status.unknown_records += walked->unknown_records;
	if (!reader->status.damage)
		reader->status.damage = g_steal_pointer(&walked->damage);
}

void reader_reject(struct reader *reader, const struct record *record)
{
	g_autofree char *cause = g_strdup_printf("the %s record is too short for its fields",
						 record_type_name(record->type) ?: "unknown");

	g_clear_error(&reader->status.damage);
	reader->status.damage = damage_at(reader->status.name, record->offset, cause);
	end(reader);
}

static const struct record *next_on_this_thread(struct reader *reader)
{
	if (reader->ended)
		return NULL;
	if (G_LIKELY(reader->stretch != &no_stretch) || reader->sample_bytes < JUDGED_SIZE)
		return walk_next(reader->walk);
	if (reader->sample_bytes / reader->status.counts[PERF_RECORD_SAMPLE] < LARGE_RECORD_SIZE) {
		reader->stretch = order_stretch(reader->walk->order);
		return walk_next(reader->walk);
	}
	reader->walk->header_is_shared = true;
	reader->ahead = read_ahead_create(next_of_walk, reader->walk);
	return read_ahead_next(reader->ahead);
}

/* For anything but a sample. */
static G_GNUC_NO_INLINE const struct record *count_other(struct reader *reader, const struct record *record)
{
	if (!record) {
		if (!reader->ended)
			end(reader);
		return NULL;
	}
	reader->status.bytes_read = record->offset;
	if (record_type_name(record->type))
		reader->status.counts[record->type]++;
	else if (!preamble_has_type(record->type))
		reader->status.unknown_records++;
	return record;
}

static G_GNUC_NO_INLINE const struct record *next_of_any_kind(struct reader *reader)
{
	const struct record *record = reader->ahead ? read_ahead_next(reader->ahead) : next_on_this_thread(reader);

	if (G_UNLIKELY(!record || record->type != PERF_RECORD_SAMPLE))
		return count_other(reader, record);
	reader->status.bytes_read = record->offset;
	reader->sample_bytes += record->size;
	reader->status.counts[PERF_RECORD_SAMPLE]++;
	return record;
}

const struct record *reader_next(struct reader *reader)
{
	if (!stretch_advance(reader->stretch))
		return next_of_any_kind(reader);
	reader->status.counts[PERF_RECORD_SAMPLE]++;
	return reader->stretch->head;
}
