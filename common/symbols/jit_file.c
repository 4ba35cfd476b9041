#include "common/symbols/jit_file.h"

#include "common/objects/safe_open.h"
#include "format/descriptor.h"
#include "format/nanoseconds.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define REFRESH_INTERVAL_NS 5000000
#define CHUNK_SIZE (1 << 20)
#define BUFFER_SIZE_MAX (128 << 20)
#define HASHED_SIZE 256

void jit_file_init(struct jit_file *file, struct finder *finder, const struct object *object, enum jit_file_kind kind)
{
	*file = (struct jit_file){ finder, object, kind, jit_codes_create() };
}

void jit_file_deinit(struct jit_file *file)
{
	jitdump_parser_deinit(&file->parser);
	jit_codes_destroy(file->codes);
}

/* Anyone can put a symlink in /tmp. One may lead to another such file, as people do for containers, but no further. */
static int open_named(const struct jit_file *file, int root_fd, const char *prefix, uint32_t pid)
{
	g_autofree char *path = file->kind == JIT_DUMP ? g_strconcat(prefix, file->object->anchor, NULL)
						       : g_strdup_printf("%s/tmp/perf-%u.map", prefix, pid);
	AUTO_CLOSE int fd = safe_resolve(root_fd, path);
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *target = fd < 0 ? NULL : g_file_read_link(link, NULL);
	g_autofree char *name = target ? g_path_get_basename(target) : NULL;

	if (!name || fnmatch(file->kind == JIT_DUMP ? "jit-*.dump" : "perf-*.map", name, 0) != 0)
		return -1;
	return safe_reopen(fd);
}

/* The number by which a living process knows itself. */
static uint32_t inner_pid(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", pid), *status = NULL;
	char *line;

	if (!g_file_get_contents(path, &status, NULL, NULL) || !(line = strstr(status, "\nNSpid:\t")))
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return g_ascii_strtoull(strrchr(line, '\t') + 1, NULL, 10);
}

static int open_file(const struct jit_file *file)
{
	const char *symfs = finder_options(file->finder)->symfs;
	int offered_root_fd = finder_root(file->finder, file->object), fd = -1;
	uint32_t pid = file->object->pid;

	if (file->kind == JIT_DUMP && !file->object->anchor)
		return -1;
	if (offered_root_fd != NO_ROOT)
		return open_named(file, offered_root_fd, "", pid);
	if (symfs) {
		fd = open_named(file, NO_ROOT, symfs, pid);
	} else {
		AUTO_CLOSE int root_fd = safe_open_root(pid);

		if (root_fd >= 0)
			fd = open_named(file, root_fd, "", inner_pid(pid));
	}
	return fd >= 0 ? fd : open_named(file, NO_ROOT, "", pid);
}

static uint64_t hash_before(int fd, uint64_t offset)
{
	uint8_t bytes[HASHED_SIZE];
	size_t size = MIN(offset, sizeof(bytes));

	return size && pread(fd, bytes, size, offset - size) == (ssize_t)size ? XXH3_64bits(bytes, size) : 0;
}

static void read_rest(struct jit_file *file, int fd)
{
	size_t room = CHUNK_SIZE;

	while (file->done_size < file->seen_size && room <= BUFFER_SIZE_MAX && !file->parser.rejected) {
		size_t wanted = MIN(room, file->seen_size - file->done_size), taken;
		g_autofree uint8_t *buffer = g_malloc(wanted);
		ssize_t size = TEMP_FAILURE_RETRY(pread(fd, buffer, wanted, file->done_size));
		bool at_end = size < (ssize_t)room || file->done_size + size == file->seen_size;
		struct span bytes = { buffer, MAX(size, 0) };

		taken = file->kind == JIT_DUMP ? jitdump_parse(&file->parser, file->codes, bytes)
					       : perf_map_parse(file->codes, bytes, at_end);
		file->done_size += taken;
		if (at_end)
			break;
		if (!taken)
			room *= 2;
	}
	file->done_hash = hash_before(fd, file->done_size);
}

static bool read_changes(struct jit_file *file)
{
	AUTO_CLOSE int fd = open_file(file);
	unsigned count = file->codes->by_number->len;
	struct stat status;
	uint64_t change_ns;

	if (fd < 0 || fstat(fd, &status))
		return false;
	change_ns = timespec_ns(status.st_mtim);
	if ((uint64_t)status.st_size == file->seen_size && change_ns == file->seen_change_ns)
		return false;
	file->seen_size = status.st_size;
	file->seen_change_ns = change_ns;
	/* Java writes its whole map anew each time that it is asked. */
	if (hash_before(fd, file->done_size) != file->done_hash) {
		jitdump_parser_deinit(&file->parser);
		file->parser = (struct jitdump_parser){ 0 };
		file->done_size = 0;
	}
	read_rest(file, fd);
	return file->codes->by_number->len > count;
}

static uint64_t now_ns(void)
{
	return g_get_monotonic_time() * NS_PER_US;
}

bool jit_file_refresh(struct jit_file *file)
{
	bool grown;

	if (file->read_ns && now_ns() - file->read_ns < REFRESH_INTERVAL_NS)
		return false;
	grown = read_changes(file);
	file->read_ns = now_ns();
	return grown;
}

bool jit_file_catch_up(struct jit_file *file, uint64_t time)
{
	uint64_t now;

	if (G_LIKELY(file->complete_until && time <= file->complete_until))
		return false;
	now = now_ns();
	/* A sample from the future was taken on another clock or another boot. */
	file->complete_until = time <= now ? now : MAX(time, time + REFRESH_INTERVAL_NS);
	return read_changes(file);
}

GBytes *jit_file_read_code(const struct jit_file *file, const struct jit_code *code)
{
	AUTO_CLOSE int fd = code->dump_offset ? open_file(file) : -1;
	g_autofree void *bytes = fd < 0 ? NULL : g_malloc(code->size);

	if (!bytes || pread(fd, bytes, code->size, code->dump_offset) != (ssize_t)code->size)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&bytes), code->size);
}
