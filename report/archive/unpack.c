#include "report/archive/unpack.h"

#include "common/cli/progress.h"
#include "common/objects/safe_open.h"
#include "format/descriptor.h"
#include "format/put.h"
#include "report/archive/layout.h"
#include "report/libraries/libarchive.h"

#include <fcntl.h>
#include <sys/socket.h>

#define DESCRIPTORS "/dev/fd/"
#define CHUNK_SIZE (1 << 20)
/* So that the structures of an ELF file lie as they would in a mapping of its own. */
#define MEMBER_ALIGNMENT 64
#define USTAR_MAGIC_OFFSET 257
/* What `perf archive --all` puts beside the recording. */
#define INNER_TARBALL "perf.symbols.tar.bz2"
#define PERF_TARBALL_SUFFIX ".tar.bz2"

struct member {
	char *name;
	char *target; /* of a link, as a member's name; else NULL */
	uint64_t offset, size;
};

struct unpacking {
	struct libarchive lib;
	struct inputs *inputs;
	const char *path;
	uint64_t limit, expanded;
	size_t member_count;
	struct progress progress;
};

static bool starts_with(struct span bytes, size_t offset, const char *magic)
{
	return bytes.size >= offset + strlen(magic) && memcmp(bytes.bytes + offset, magic, strlen(magic)) == 0;
}

static bool is_recording(struct span start)
{
	return starts_with(start, 0, "PERFILE2") || starts_with(start, 0, "2ELIFREP") ||
	       starts_with(start, 0, "PERFFILE");
}

/* The open descriptor that @path stands for, as "-" and the shell's <(...) do; else -1. */
static int descriptor_named(const char *path)
{
	guint64 fd;

	if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdin"))
		return STDIN_FILENO;
	return g_str_has_prefix(path, DESCRIPTORS) &&
			       g_ascii_string_to_unsigned(path + strlen(DESCRIPTORS), 10, 0, INT_MAX, &fd, NULL)
		       ? (int)fd
		       : -1;
}

/* Leaves the bytes for the next reader, in a pipe too. */
static ssize_t peek(int fd, void *bytes, size_t size)
{
	off_t offset = lseek(fd, 0, SEEK_CUR);
	int ends[2];

	if (offset >= 0)
		return pread(fd, bytes, size, offset);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;

	AUTO_CLOSE int out = ends[0], in = ends[1];

	return tee(fd, in, size, 0) > 0 ? read(out, bytes, size) : recv(fd, bytes, size, MSG_PEEK);
}

bool is_archive(const char *path)
{
	int given = descriptor_named(path);
	AUTO_CLOSE int opened = given < 0 ? safe_open(NO_ROOT, path) : -1;
	uint8_t bytes[512];
	ssize_t size = peek(MAX(given, opened), bytes, sizeof(bytes));
	struct span start = { bytes, MAX(size, 0) };

	return starts_with(start, 0, "\x28\xb5\x2f\xfd") || starts_with(start, 0, "BZh") ||
	       starts_with(start, 0, "\x1f\x8b") || starts_with(start, 0, "\xfd\x37zXZ") ||
	       (starts_with(start, USTAR_MAGIC_OFFSET, "ustar") && !is_recording(start));
}

static void member_clear(void *pointer)
{
	struct member *member = pointer;

	g_free(member->name);
	g_free(member->target);
}

/* @name as an absolute path, were the archive the root. */
static char *resolve(const char *name, const char *folder)
{
	g_autofree char *path = g_build_filename("/", folder, name, NULL);

	return g_canonicalize_filename(path, "/");
}

static bool check_expansion(const struct unpacking *unpacking, uint64_t more, GError **error)
{
	return more <= unpacking->limit - unpacking->expanded ||
	       fail(error, "it expands past %u MiB, the limit for an archive of its size",
		    (unsigned)(unpacking->limit >> 20));
}

static bool fail_archive(const struct unpacking *unpacking, struct archive *archive, GError **error)
{
	return fail(error, "the archive is damaged: %s", unpacking->lib.error_string(archive) ?: "it ends too soon");
}

/* Zeros, of which bombs are made, take no room. */
static bool spool_chunk(int spool, const uint8_t *chunk, size_t size)
{
	if (chunk[0] || memcmp(chunk, chunk + 1, size - 1) != 0)
		return write_all(spool, chunk, size);
	return ftruncate(spool, lseek(spool, size, SEEK_CUR)) == 0;
}

static bool spool_content(struct unpacking *unpacking, struct archive *archive, int spool, struct member *member,
			  GError **error)
{
	g_autofree uint8_t *chunk = g_malloc(CHUNK_SIZE);
	ssize_t size;

	member->offset = lseek(spool, round_up(lseek(spool, 0, SEEK_END), MEMBER_ALIGNMENT), SEEK_SET);
	while ((size = unpacking->lib.read_data(archive, chunk, CHUNK_SIZE)) > 0) {
		if (!check_expansion(unpacking, size, error))
			return false;
		if (!spool_chunk(spool, chunk, size))
			return fail_errno(error, "cannot keep its contents in %s", g_get_tmp_dir());
		unpacking->expanded += size;
		member->size += size;
		progress_update(&unpacking->progress, unpacking->expanded >> 20, 0);
	}
	return !size || fail_archive(unpacking, archive, error);
}

static struct member describe(const struct libarchive *lib, struct archive_entry *entry)
{
	struct member member = { .name = resolve(lib->entry_pathname(entry) ?: "", "") };
	g_autofree char *folder = g_path_get_dirname(member.name);

	if (lib->entry_symlink(entry))
		member.target = resolve(lib->entry_symlink(entry), folder);
	else if (lib->entry_hardlink(entry))
		member.target = resolve(lib->entry_hardlink(entry), "");
	return member;
}

static bool spool_members(struct unpacking *unpacking, struct archive *archive, int spool, GArray *members,
			  GError **error)
{
	const struct libarchive *lib = &unpacking->lib;
	struct archive_entry *entry;
	int status;

	/* A warning is about a name that does not suit the locale. */
	while ((status = lib->read_next_header(archive, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN) {
		if (++unpacking->member_count > MEMBERS_MAX)
			return fail(error, "it has more than %d members", MEMBERS_MAX);

		struct member added = describe(lib, entry);
		struct member *member =
			&g_array_index(g_array_append_val(members, added), struct member, members->len - 1);
		uint64_t names_size = strlen(added.name) + strlen(added.target ?: "");

		if (!check_expansion(unpacking, (uint64_t)MAX(lib->entry_size(entry), 0) + names_size, error))
			return false;
		unpacking->expanded += names_size;
		if (!spool_content(unpacking, archive, spool, member, error))
			return false;
	}
	return status == ARCHIVE_EOF || fail_archive(unpacking, archive, error);
}

/* Returns the contents of all @members. */
static GBytes *expand(struct unpacking *unpacking, GBytes *packed, GArray *members, GError **error)
{
	const struct libarchive *lib = &unpacking->lib;
	AUTO_CLOSE int spool = temporary_file_open(error);

	if (spool < 0)
		return NULL;

	struct archive *archive = lib->read_new();

	lib->read_support_filter_bzip2(archive);
	lib->read_support_filter_gzip(archive);
	lib->read_support_filter_xz(archive);
	lib->read_support_filter_zstd(archive);
	lib->read_support_format_tar(archive);
	lib->read_support_format_raw(archive); /* a recording that was compressed by itself */

	bool whole =
		lib->read_open_memory(archive, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed)) == ARCHIVE_OK
			? spool_members(unpacking, archive, spool, members, error)
			: fail_archive(unpacking, archive, error);

	progress_end(&unpacking->progress);
	lib->read_free(archive);
	return whole ? safe_map(spool) ?: g_bytes_new(NULL, 0) : NULL;
}

/* .build-id/ab/cdef leads to a folder of files or, as perf wrote it before 4.8, to the file itself. */
static void follow_link(struct finder *finder, GHashTable *contents, const struct member *link)
{
	static const char *const files[] = { "", "/elf", "/debug", "/vdso", "/kallsyms" };

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *target = g_strconcat(link->target, files[i], NULL);
		g_autofree char *name = g_strconcat(link->name + 1, files[i], NULL);
		GBytes *content = g_hash_table_lookup(contents, target);

		if (content)
			finder_add_member(finder, name, content);
	}
}

static void add_recording(struct unpacking *unpacking, const char *member_name, GBytes *content)
{
	struct input *input = g_new0(struct input, 1);

	input->name = g_strconcat(unpacking->path, member_name, NULL);
	input->bytes = g_bytes_ref(content);
	g_ptr_array_add(unpacking->inputs->list, input);
}

static void add_names(struct symbolizer *symbolizer, GBytes *section)
{
	OWNED(header) header = header_create();

	header_set_feature(header, FEATURE_NAMES, g_bytes_ref(section));
	symbolizer_add_recording(symbolizer, header);
}

static bool unpack(struct unpacking *unpacking, GBytes *packed, bool outermost, GError **error)
{
	struct finder *finder = unpacking->inputs->finder;
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
	g_autoptr(GHashTable) contents =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref);

	g_array_set_clear_func(members, member_clear);

	g_autoptr(GBytes) all = expand(unpacking, packed, members, error);

	if (!all)
		return false;
	for (size_t i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);
		GBytes *content = member->size ? g_bytes_new_from_bytes(all, member->offset, member->size)
					       : g_hash_table_lookup(contents, member->target ?: "");

		if (!content)
			continue;
		g_hash_table_insert(contents, member->name, member->size ? content : g_bytes_ref(content));
		if (g_str_has_prefix(member->name, "/" FILES_FOLDER "/"))
			finder_add_member(finder, member->name + strlen("/" FILES_FOLDER), content);
		else if (g_str_has_prefix(member->name, "/.build-id/"))
			finder_add_member(finder, member->name + 1, content);
		else if (strcmp(member->name, "/" JIT_NAMES) == 0)
			add_names(unpacking->inputs->symbolizer, content);
		else if (is_recording((struct span){ g_bytes_get_data(content, NULL), member->size }))
			add_recording(unpacking, member->name, content);
	}
	for (size_t i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if (member->target && g_str_has_prefix(member->name, "/.build-id/"))
			follow_link(finder, contents, member);
	}

	GBytes *inner = outermost ? g_hash_table_lookup(contents, "/" INNER_TARBALL) : NULL;

	return !inner || unpack(unpacking, inner, false, error);
}

/* `perf archive` leaves the recording out, and names the tarball after it. */
static bool add_recording_beside(struct inputs *inputs, const char *path, GError **error)
{
	g_autofree char *beside = g_str_has_suffix(path, PERF_TARBALL_SUFFIX)
					  ? g_strndup(path, strlen(path) - strlen(PERF_TARBALL_SUFFIX))
					  : NULL;

	if (!beside || access(beside, F_OK) < 0)
		return fail(error, "'%s' holds no recording; name one with another -i", path);

	struct input *input = g_new0(struct input, 1);

	input->name = g_strdup(beside);
	input->path = g_steal_pointer(&beside);
	g_ptr_array_add(inputs->list, input);
	return true;
}

/* Its limit depends on its size, so all of it must be here first. */
static GBytes *spool_stream(int fd, GError **error)
{
	AUTO_CLOSE int spool = temporary_file_open(error);
	g_autofree uint8_t *chunk = g_malloc(CHUNK_SIZE);
	uint64_t total = 0;
	ssize_t size;

	if (spool < 0)
		return NULL;
	while ((size = TEMP_FAILURE_RETRY(read(fd, chunk, CHUNK_SIZE))) > 0 && write_all(spool, chunk, size)) {
		if ((total += size) > EXPANSION_MAX_BYTES) {
			fail(error, "it is larger than %u GiB", (unsigned)(EXPANSION_MAX_BYTES >> 30));
			return NULL;
		}
	}

	GBytes *bytes = size ? NULL : safe_map(spool);

	if (!bytes)
		fail_errno(error, "cannot keep it in %s", g_get_tmp_dir());
	return bytes;
}

static bool unpack_path(struct unpacking *unpacking, GError **error)
{
	int fd = descriptor_named(unpacking->path);
	g_autoptr(GBytes) packed = fd < 0 ? safe_load(NO_ROOT, unpacking->path) : spool_stream(fd, error);

	if (!packed)
		return fd < 0 && fail(error, "%s", g_strerror(errno));
	unpacking->limit =
		CLAMP(g_bytes_get_size(packed) * EXPANSION_MAX_RATIO, EXPANSION_MIN_BYTES, EXPANSION_MAX_BYTES);
	return libarchive_load(&unpacking->lib, error) && unpack(unpacking, packed, true, error);
}

bool archive_unpack(struct inputs *inputs, const char *path, GError **error)
{
	struct unpacking unpacking = { .inputs = inputs,
				       .path = path,
				       .progress = progress_begin("megabytes unpacked") };
	const GPtrArray *paths = inputs->opts->paths;

	if (!unpack_path(&unpacking, error)) {
		g_prefix_error(error, "cannot read '%s': ", path);
		return false;
	}
	return inputs->list->len || (paths && paths->pdata[paths->len - 1] != path) ||
	       add_recording_beside(inputs, path, error);
}
