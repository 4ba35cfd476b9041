#include "report/archive/tarball.h"

#include "common/cli/progress.h"
#include "format/descriptor.h"
#include "report/archive/layout.h"
#include "report/libraries/libarchive.h"

#include <sys/stat.h>
#include <zstd.h>

#define RECORDING_LEVEL 3
#define CODE_LEVEL 8
/* Machine code repeats itself in shorter runs than text. */
#define SHORTEST_MATCH 4
#define JOB_SIZE (8 << 20)
#define THREADS_MAX 16
#define PIECE_SIZE (4 << 20)

struct tarball {
	struct libarchive lib;
	struct archive *archive;
	int fd;
	ZSTD_CCtx *compressor;
	int level;
	ZSTD_outBuffer out;
	uint64_t plain_size, packed_size;
	GHashTable *names;
	struct progress progress;
	GError *failure;
};

static void write_packed(struct tarball *tarball, const void *bytes, size_t size)
{
	if (!tarball->failure && !write_all(tarball->fd, bytes, size))
		fail_errno(&tarball->failure, "cannot write the archive");
	tarball->packed_size += size;
}

static void compress(struct tarball *tarball, const void *bytes, size_t size, ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = { bytes, size };

	for (bool more = true; more && !tarball->failure;) {
		size_t left = ZSTD_compressStream2(tarball->compressor, &tarball->out, &in, directive);

		if (ZSTD_isError(left))
			fail(&tarball->failure, "cannot compress the archive: %s", ZSTD_getErrorName(left));
		write_packed(tarball, tarball->out.dst, tarball->out.pos);
		tarball->out.pos = 0;
		more = directive == ZSTD_e_end ? left : in.pos < in.size;
	}
	tarball->plain_size += size;
	progress_update(&tarball->progress, tarball->plain_size >> 20, 0);
}

static la_ssize_t take_tar_bytes(G_GNUC_UNUSED struct archive *archive, void *tarball, const void *bytes, size_t size)
{
	compress(tarball, bytes, size, ZSTD_e_continue);
	return size;
}

struct tarball *tarball_create(int fd, GError **error)
{
	struct libarchive lib;

	if (!libarchive_load(&lib, error))
		return NULL;

	struct tarball *tarball = g_new(struct tarball, 1);

	*tarball = (struct tarball){
		.lib = lib,
		.archive = lib.write_new(),
		.fd = fd,
		.compressor = ZSTD_createCCtx(),
		.out = { g_malloc(PIECE_SIZE), PIECE_SIZE },
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.progress = progress_begin("megabytes packed"),
	};
	ZSTD_CCtx_setParameter(tarball->compressor, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setParameter(tarball->compressor, ZSTD_c_nbWorkers, MIN(g_get_num_processors(), THREADS_MAX));
	ZSTD_CCtx_setParameter(tarball->compressor, ZSTD_c_jobSize, JOB_SIZE);
	ZSTD_CCtx_setParameter(tarball->compressor, ZSTD_c_minMatch, SHORTEST_MATCH);
	lib.write_set_format_gnutar(tarball->archive); /* which keeps names as bytes, of any length */
	lib.write_set_bytes_per_block(tarball->archive, 0);
	lib.write_open(tarball->archive, tarball, NULL, take_tar_bytes, NULL);
	return tarball;
}

void tarball_destroy(struct tarball *tarball)
{
	if (!tarball)
		return;
	tarball->lib.write_free(tarball->archive);
	progress_end(&tarball->progress);
	ZSTD_freeCCtx(tarball->compressor);
	g_free(tarball->out.dst);
	g_hash_table_unref(tarball->names);
	g_clear_error(&tarball->failure);
	g_free(tarball);
}

static bool add_entry(struct tarball *tarball, const char *name, const char *link_target, size_t size)
{
	const struct libarchive *lib = &tarball->lib;

	if (tarball->failure || !g_hash_table_add(tarball->names, g_strdup(name)))
		return false;

	struct archive_entry *entry = lib->entry_new();

	lib->entry_set_pathname(entry, name);
	lib->entry_set_mode(entry, link_target ? S_IFLNK | 0777 : S_IFREG | 0600);
	lib->entry_set_mtime(entry, g_get_real_time() / G_USEC_PER_SEC, 0);
	lib->entry_set_size(entry, size);
	lib->entry_set_symlink(entry, link_target);
	if (lib->write_header(tarball->archive, entry) < ARCHIVE_WARN && !tarball->failure)
		fail(&tarball->failure, "cannot pack '%s': %s", name, lib->error_string(tarball->archive));
	lib->entry_free(entry);
	return !tarball->failure;
}

static void set_level(struct tarball *tarball, int level)
{
	if (tarball->level == level)
		return;
	if (tarball->plain_size)
		compress(tarball, NULL, 0, ZSTD_e_end);
	ZSTD_CCtx_setParameter(tarball->compressor, ZSTD_c_compressionLevel, level);
	tarball->level = level;
}

void tarball_add_file(struct tarball *tarball, const char *name, GBytes *bytes, enum tarball_content content)
{
	size_t size;
	const uint8_t *data = g_bytes_get_data(bytes, &size);

	set_level(tarball, content == CONTENT_CODE ? CODE_LEVEL : RECORDING_LEVEL);
	if (!add_entry(tarball, name, NULL, size))
		return;
	for (size_t done = 0; done < size && !tarball->failure; done += PIECE_SIZE)
		tarball->lib.write_data(tarball->archive, data + done, MIN(size - done, PIECE_SIZE));
}

void tarball_add_link(struct tarball *tarball, const char *name, const char *target)
{
	add_entry(tarball, name, target, 0);
}

/* Stack dumps that never change compress as well as a bomb does. A frame that decoders skip tells the two apart. */
static void pad_to_ratio(struct tarball *tarball)
{
	uint64_t least = tarball->plain_size / EXPANSION_MAX_RATIO + 1;

	if (tarball->plain_size <= EXPANSION_MIN_BYTES || tarball->packed_size >= least)
		return;

	uint32_t size = least - tarball->packed_size;
	const uint32_t head[] = { GUINT32_TO_LE(ZSTD_MAGIC_SKIPPABLE_START), GUINT32_TO_LE(size) };
	g_autofree uint8_t *zeros = g_malloc0(size);

	write_packed(tarball, head, sizeof(head));
	write_packed(tarball, zeros, size);
}

bool tarball_finish(struct tarball *tarball, GError **error)
{
	tarball->lib.write_close(tarball->archive);
	compress(tarball, NULL, 0, ZSTD_e_end);
	progress_end(&tarball->progress);
	if (tarball->plain_size > EXPANSION_MAX_BYTES || g_hash_table_size(tarball->names) > MEMBERS_MAX)
		return fail(error, "an archive holds at most %u GiB and %d files",
			    (unsigned)(EXPANSION_MAX_BYTES >> 30), MEMBERS_MAX);
	pad_to_ratio(tarball);
	if (tarball->failure)
		g_propagate_error(error, g_error_copy(tarball->failure));
	return !tarball->failure;
}
