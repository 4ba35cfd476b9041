#include "common/objects/search.h"

#include "common/objects/identity.h"
#include "common/objects/safe_open.h"
#include "format/descriptor.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

/* overlayfs may put the number of a layer into the top bits of an inode number. */
#define OVERLAY_INODE_MASK ((UINT64_C(1) << 48) - 1)

G_GNUC_PRINTF(2, 3) static bool refuse(struct search *search, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!search->refusal)
		search->refusal = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return false;
}

static bool has_inode_number(int fd, uint64_t number, const struct inode_id *recorded)
{
	long generation = 0;

	/* A rebuilt file often gets the number that its predecessor has just freed. */
	if (recorded->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	    (uint32_t)generation != (uint32_t)recorded->generation)
		return false;
	return !((number ^ recorded->number) & OVERLAY_INODE_MASK);
}

static bool is_recorded_inode(int fd, const struct inode_id *recorded)
{
	struct stat status;
	struct statfs file_system;

	if (fstat(fd, &status) < 0 || fstatfs(fd, &file_system) < 0)
		return false;
	/* On these two, stat() and a mapping give different devices. */
	if (file_system.f_type != OVERLAYFS_SUPER_MAGIC &&
	    file_system.f_type != (typeof(file_system.f_type))BTRFS_SUPER_MAGIC &&
	    status.st_dev != makedev(recorded->major, recorded->minor))
		return false;
	return has_inode_number(fd, status.st_ino, recorded);
}

static bool is_before(struct statx_timestamp a, struct statx_timestamp b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Only an id from perf's header comes with an inode. Another inode alone may just be a copy of the same build. */
static bool replaced_while_recorded(const struct search *search, int fd)
{
	const GArray *recordings = search->places->recordings;
	struct statx file;

	if (fd < 0 || !search->object->inode.number ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_INO, &file) < 0 || !(file.stx_mask & STATX_BTIME))
		return false;
	for (size_t i = 0; i < recordings->len; i++) {
		const struct statx *recording = &g_array_index(recordings, struct statx, i);

		if (is_before(recording->stx_btime, file.stx_btime) && is_before(file.stx_btime, recording->stx_mtime))
			return !has_inode_number(fd, file.stx_ino, &search->object->inode);
	}
	return false;
}

GBytes *supplement_link_read(const struct binary *binary, char **path)
{
	g_autoptr(GBytes) section = binary_section_bytes(binary, ".debug_sup");
	struct cursor link = cursor_over_bytes(section, binary->swapped);
	const char *name;
	struct span checksum;

	cursor_take(&link, 3); /* the version, and which of the two files this is */
	name = cursor_string(&link);
	checksum = cursor_span(&link, cursor_varint(&link));
	if (link.overrun)
		return NULL;
	if (path)
		*path = g_strdup(name);
	return g_bytes_new(checksum.bytes, checksum.size);
}

static bool has_supplement_checksum(const struct binary *candidate, GBytes *wanted)
{
	g_autoptr(GBytes) checksum = supplement_link_read(candidate, NULL);

	return checksum && g_bytes_equal(checksum, wanted);
}

/* @fd is negative for a copy, which cannot be held to an inode. */
static bool has_identity(struct search *search, const struct binary *candidate, int fd)
{
	const struct object *object = search->object;

	search->verified = true;
	if (search->supplement_checksum)
		return has_supplement_checksum(candidate, search->supplement_checksum);
	if (search->build_id.size) {
		if (!candidate->build_id.size)
			return refuse(search, "%s has no build id", candidate->path);
		if (!build_id_equal(&candidate->build_id, &search->build_id))
			return refuse(search, "%s has build id %s", candidate->path,
				      build_id_text(&candidate->build_id).text);
		search->done = search->misidentified = replaced_while_recorded(search, fd);
		return !search->misidentified;
	}
	if (search->goal == SEARCH_DEBUG_FILE)
		return search->has_crc &&
		       libdeflate_crc32(0, candidate->image.bytes, candidate->image.size) == search->crc;
	if (object->content_hash)
		return content_hash_of_image(candidate->image) == object->content_hash ||
		       refuse(search, "%s has changed since it was recorded", candidate->path);
	if (object->inode.number && fd >= 0)
		return is_recorded_inode(fd, &object->inode) ||
		       refuse(search, "%s is not the file that was recorded (its inode differs)", candidate->path);
	search->verified = false;
	return true;
}

/* A file that is cut short keeps its build id, which comes first. */
static bool is_whole(const struct binary *binary)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		const struct segment *segment = &binary->segments[i];

		if (segment->executable && segment->file_offset + segment->file_size > binary->image.size)
			return false;
	}
	return true;
}

static bool meets_goal(struct search *search, const struct binary *candidate)
{
	switch (search->goal) {
	case SEARCH_BINARY:
		return binary_has_code(candidate) &&
		       (is_whole(candidate) || refuse(search, "%s is cut short", candidate->path));
	case SEARCH_DEBUG_FILE:
		return binary_has_dwarf(candidate) || (!search->found && binary_section(candidate, ".symtab"));
	default:
		return true;
	}
}

void search_try_bytes(struct search *search, const char *label, GBytes *bytes, int fd)
{
	OWNED(binary) candidate = NULL;

	if (search->done || !bytes)
		return;
	candidate = binary_create(label, bytes);
	if (!candidate) {
		refuse(search, "%s is no ELF file", label);
		return;
	}
	if (!has_identity(search, candidate, fd) || !meets_goal(search, candidate))
		return;
	search->done = search->goal != SEARCH_DEBUG_FILE || binary_has_dwarf(candidate);
	binary_destroy(search->found);
	search->found = g_steal_pointer(&candidate);
}

static char *full_path(const struct search *search, enum path_origin origin, const char *path)
{
	const char *symfs = search->places->opts.symfs;

	return origin != PATH_LOCAL && symfs ? g_build_filename(symfs, path, NULL) : g_strdup(path);
}

static int open_full_path(const struct search *search, enum path_origin origin, const char *path)
{
	return safe_open(origin == PATH_LOCAL ? NO_ROOT : search->root_fd, path);
}

GBytes *search_load(const struct search *search, enum path_origin origin, const char *path)
{
	g_autofree char *full = full_path(search, origin, path);
	AUTO_CLOSE int fd = open_full_path(search, origin, full);

	return fd < 0 ? NULL : safe_map(fd);
}

static void try_full_path(struct search *search, enum path_origin origin, const char *path)
{
	AUTO_CLOSE int fd = open_full_path(search, origin, path);
	g_autoptr(GBytes) bytes = fd < 0 ? NULL : safe_map(fd);
	bool is_original = origin == PATH_RECORDED && !search->places->opts.symfs;

	if (bytes)
		search_try_bytes(search, path, bytes, is_original ? fd : -1);
	else if (fd >= 0)
		refuse(search, "%s is no ELF file", path);
	else if (origin == PATH_RECORDED && errno == ENOTSUP)
		refuse(search, "%s is no regular file", path);
	else if (origin == PATH_RECORDED && errno != ENOENT)
		refuse(search, "cannot open %s: %s", path, g_strerror(errno));
}

void search_try_path(struct search *search, enum path_origin origin, const char *format, ...)
{
	g_autofree char *path = NULL, *full = NULL;
	va_list arguments;

	if (search->done)
		return;
	va_start(arguments, format);
	path = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	full = full_path(search, origin, path);
	try_full_path(search, origin, full);
}

void search_try_member(struct search *search, const char *name)
{
	g_autoptr(GBytes) bytes = places_member(search->places, name);

	search_try_bytes(search, name, bytes, -1);
}

static void append_folders(GString *text, const GPtrArray *folders)
{
	for (size_t i = 0; i < folders->len; i++)
		g_string_append_printf(text, "%s, ", (const char *)g_ptr_array_index(folders, i));
}

char *search_explain(const struct search *search)
{
	const struct object *object = search->object;
	g_autofree char *path = full_path(search, PATH_RECORDED, object->path);
	GString *text;

	if (search->misidentified)
		return g_strdup_printf("%s was replaced during the recording, which has only its successor's build id",
				       path);
	if (!object->build_id.size)
		return search->refusal ? g_strdup(search->refusal)
				       : g_strdup_printf("%s is not there, and has no build id to search by", path);
	text = g_string_new(NULL);
	g_string_printf(text, "build id %s was not found in ", build_id_text(&object->build_id).text);
	if (object->path[0] == '/')
		g_string_append_printf(text, "%s, ", path);
	append_folders(text, search->places->debug_folders);
	append_folders(text, search->places->caches);
	if (search->places->server)
		g_string_append(text, "DEBUGINFOD_URLS, ");
	g_string_truncate(text, text->len - strlen(", "));
	if (search->refusal)
		g_string_append_printf(text, " (%s)", search->refusal);
	return g_string_free(text, FALSE);
}
