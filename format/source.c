#include "format/source.h"

#include "format/descriptor.h"
#include "format/error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define WINDOW_SIZE (1 << 20)
#define LARGEST_FOLIO_SIZE (2 << 20)

/* A window's claim on part of a mapped file. */
struct pages {
	GBytes *whole;
	const uint8_t *start;
	size_t size;
};

/* A fault may have mapped a whole large folio, and so pages before @start that were given back already. */
static void drop_pages(GBytes *whole, const uint8_t *start, size_t size)
{
	size_t offset = start - (const uint8_t *)g_bytes_get_data(whole, NULL), before = offset % LARGEST_FOLIO_SIZE;

	madvise((void *)(start - before), before + size, MADV_DONTNEED);
}

static void pages_free(void *pointer)
{
	struct pages *pages = pointer;

	drop_pages(pages->whole, pages->start, pages->size);
	g_bytes_unref(pages->whole);
	g_free(pages);
}

void source_init_bytes(struct source *source, GBytes *bytes)
{
	*source = (struct source){ .whole = g_bytes_ref(bytes), .end_offset = g_bytes_get_size(bytes), .fd = -1 };
}

static bool map_file(struct source *source, int fd, GError **error)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, error);

	if (!file)
		return false;

	g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);

	source_init_bytes(source, bytes);
	source->mapped = true;
	return true;
}

bool source_init_fd(struct source *source, int fd, GError **error)
{
	AUTO_CLOSE int owned = fd;
	struct stat status;

	*source = (struct source){ .end_offset = UINT64_MAX, .fd = -1 };
	if (fstat(fd, &status) != 0)
		return fail_errno(error, "no file");
	if (S_ISREG(status.st_mode))
		return map_file(source, fd, error);
	fcntl(fd, F_SETPIPE_SZ, WINDOW_SIZE); /* fewer switches to and from the writer, where it is allowed */
	source->fd = g_steal_fd(&owned);
	return true;
}

void source_deinit(struct source *source)
{
	g_bytes_unref(source->window.owner);
	g_bytes_unref(source->whole);
	clear_fd(&source->fd);
}

void source_select(struct source *source, uint64_t offset, uint64_t size)
{
	uint64_t whole_size = g_bytes_get_size(source->whole);

	source->window.offset = MIN(offset, whole_size);
	source->window.left = 0;
	source->end_offset = source->window.offset + MIN(size, whole_size - source->window.offset);
}

static void move_window(struct source *source, uint64_t size)
{
	struct window *window = &source->window;
	uint64_t left = source->end_offset - window->offset;

	if (left == window->left)
		return;
	window->at = (const uint8_t *)g_bytes_get_data(source->whole, NULL) + (window->offset - source->whole_offset);
	window->left = MIN(left, MAX(size, WINDOW_SIZE));
	g_bytes_unref(window->owner);
	if (source->mapped) {
		struct pages *pages = g_new(struct pages, 1);

		*pages = (struct pages){ g_bytes_ref(source->whole), window->at, window->left };
		window->owner = g_bytes_new_with_free_func(window->at, window->left, pages_free, pages);
	} else {
		window->owner = g_bytes_ref(source->whole);
	}
}

/* Blocks grow with what has really arrived, never with what a record claims. */
static void start_pipe_block(struct source *source)
{
	struct window *window = &source->window;
	size_t size = MAX(2 * window->left, WINDOW_SIZE);
	uint8_t *block = g_malloc(size);

	if (window->left)
		memcpy(block, window->at, window->left);
	g_bytes_unref(window->owner);
	window->owner = g_bytes_new_take(block, size);
	window->at = block;
	source->pipe_room = size - window->left;
}

static bool read_pipe(struct source *source, GError **error)
{
	struct window *window = &source->window;

	if (!source->pipe_room)
		start_pipe_block(source);

	ssize_t size = TEMP_FAILURE_RETRY(read(source->fd, (uint8_t *)window->at + window->left, source->pipe_room));

	if (size < 0)
		return fail_errno(error, "reading failed");
	window->left += size;
	source->pipe_room -= size;
	return size > 0;
}

bool source_fill(struct source *source, uint64_t size, GError **error)
{
	if (source->whole && source->window.left < size)
		move_window(source, size);
	while (!source->whole && source->window.left < size)
		if (!read_pipe(source, error))
			return false;
	return source->window.left >= size;
}

static size_t fill_record_at(struct source *source, uint64_t skipped, bool swapped, GError **error)
{
	uint64_t extent = RECORD_HEADER_SIZE;

	/* The header gives the size, and then the body may add a payload. */
	for (uint64_t known = 0; known < extent;) {
		if (!source_fill(source, skipped + extent, error))
			return 0;
		known = extent;
		extent = record_extent(source->window.at + skipped, known, swapped);
	}
	return extent < RECORD_HEADER_SIZE ? 0 : extent;
}

size_t source_fill_record(struct source *source, bool swapped, GError **error)
{
	return fill_record_at(source, 0, swapped, error);
}

size_t source_peek_record(struct source *source, struct window *ahead, bool swapped, GError **error)
{
	uint64_t skipped = ahead->offset - source->window.offset;

	/* A whole window at a time, so that the pages that were looked at are given back as the search goes on. */
	if (source->whole && skipped + RECORD_MAX_SIZE > source->window.left)
		move_window(source, skipped + WINDOW_SIZE);

	size_t extent = fill_record_at(source, skipped, swapped, error);

	ahead->at = source->window.at + skipped;
	ahead->left = extent;
	return extent;
}

bool source_spool(struct source *source, GError **error)
{
	AUTO_CLOSE int fd = temporary_file_open(error);
	uint64_t offset = source->window.offset;
	GError *failure = NULL;

	if (fd < 0)
		return false;
	while (source_fill(source, 1, &failure)) {
		if (!write_all(fd, source->window.at, source->window.left))
			return fail_errno(error, "cannot keep the pipe's records in '%s'", g_get_tmp_dir());
		window_skip(&source->window, source->window.left);
	}
	if (failure) {
		g_propagate_error(error, failure);
		return false;
	}

	struct source spooled;

	if (!map_file(&spooled, fd, error))
		return false;
	source_deinit(source);
	*source = spooled;
	source->window.offset = source->whole_offset = offset;
	source->end_offset += offset;
	return true;
}

void source_drop_pages(const struct source *source)
{
	if (source->mapped && source->window.owner) {
		const uint8_t *start = g_bytes_get_data(source->window.owner, NULL);

		drop_pages(source->whole, start, source->window.at - start);
	}
}
