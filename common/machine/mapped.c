#include "common/machine/mapped.h"

#include "format/features.h"

#include <sys/mman.h>

#define HOST_KERNEL "[kernel.kallsyms]"
#define GUEST_KERNEL "[guest.kernel.kallsyms"

void identities_init(struct identities *identities, const struct header *header)
{
	*identities = (struct identities){ header, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
	identities_add(identities, header_feature(header, FEATURE_BUILD_ID));
}

void identities_deinit(struct identities *identities)
{
	g_hash_table_unref(identities->build_ids);
	g_free(identities->kernel_path);
}

void identities_add(struct identities *identities, struct cursor entries)
{
	static const struct build_id zeros = { .size = BUILD_ID_MAX_SIZE };

	for (struct build_id_entry entry; feature_read_build_id(&entries, &entry);) {
		if (!entry.id.size || build_id_equal(&entry.id, &zeros))
			continue;
		/* The one kernel entry that is no module may go by the path of its vmlinux. */
		if (entry.mode == MODE_KERNEL && *entry.path != '[' && !strstr(entry.path, ".ko") &&
		    !identities->kernel_path)
			identities->kernel_path = g_strdup(entry.path);

		const struct build_id *earlier = g_hash_table_lookup(identities->build_ids, entry.path);

		/* Containers have files of their own at one path, and nothing says which mapping has which id. */
		if (earlier && entry.mode == MODE_USER && !build_id_equal(earlier, &entry.id))
			entry.id = (struct build_id){ 0 };
		g_hash_table_insert(identities->build_ids, g_strdup(entry.path),
				    g_memdup2(&entry.id, sizeof(entry.id)));
	}
}

/* Each has at least two characters, which spare most paths the call. */
static bool starts_with_any(const char *path, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (path[0] == (*prefixes)[0] && path[1] == (*prefixes)[1] && g_str_has_prefix(path, *prefixes))
			return true;
	return false;
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = {
		ANONYMOUS_PATH, "/dev/zero", "/anon_hugepage", "/SYSV", "[stack", "[heap]", NULL,
	};

	return starts_with_any(path, prefixes);
}

static enum object_kind kernel_mapping_kind(const char *path)
{
	static const char *const kernels[] = { "[kernel.kallsyms", GUEST_KERNEL, NULL };

	if (starts_with_any(path, kernels))
		return OBJECT_KERNEL;
	return *path == '/' || *path == '[' ? OBJECT_MODULE : OBJECT_KERNEL_CODE;
}

enum object_kind mapping_kind(const struct mmap_record *mmap)
{
	if (mmap->mode == MODE_KERNEL || mmap->mode == MODE_GUEST_KERNEL)
		return kernel_mapping_kind(mmap->path);
	if (strcmp(mmap->path, "[vdso]") == 0)
		return OBJECT_VDSO;
	if (is_anonymous(mmap->path) || g_str_has_prefix(mmap->path, "[anon"))
		return mmap->prot & PROT_EXEC ? OBJECT_JIT : OBJECT_DATA;
	return *mmap->path == '[' ? OBJECT_DATA : OBJECT_FILE;
}

static struct build_id listed_id(const struct identities *identities, const char *path)
{
	const struct build_id *id = path ? g_hash_table_lookup(identities->build_ids, path) : NULL;

	return id ? *id : (struct build_id){ 0 };
}

/* The path is the kernel's name and then that of the symbol whose address is in the offset. */
static void describe_kernel(const struct identities *identities, const struct mmap_record *mmap, struct object *object,
			    GString *path)
{
	const char *bracket = strchr(mmap->path, ']');

	g_string_assign(path, mmap->path);
	if (bracket)
		g_string_truncate(path, bracket + 1 - mmap->path);
	object->path = path->str;
	object->anchor = bracket && bracket[1] ? bracket + 1 : NULL;
	object->load_address = mmap->file_offset;
	if (!object->build_id.size)
		object->build_id = listed_id(identities, object->path);
	if (!object->build_id.size && !object->guest)
		object->build_id = listed_id(identities, identities->kernel_path);
}

/* `perf inject --jit` writes a file for each function, and maps it with the inode of the jitdump. */
static bool is_injected_code(const char *path)
{
	return g_str_has_prefix(strrchr(path, '/') ?: "", "/jitted-") && g_str_has_suffix(path, ".so");
}

static void describe_file(const struct identities *identities, const struct mmap_record *mmap, struct object *object,
			  GString *path)
{
	if (identities->content_hashes && mmap->inode.generation > UINT32_MAX) {
		object->content_hash = mmap->inode.generation;
	} else if (!object->build_id.size) {
		if (!is_injected_code(mmap->path))
			object->inode = mmap->inode;
		/* Our mappings carry every id there is. One listed for the path is that of another build. */
		if (!identities->content_hashes)
			object->build_id = listed_id(identities, mmap->path);
	}
	object->first_pid = mmap->pid;
	object->deleted = g_str_has_suffix(mmap->path, DELETED_SUFFIX);
	if (object->deleted)
		object->path = g_string_truncate(g_string_assign(path, mmap->path),
						 strlen(mmap->path) - strlen(DELETED_SUFFIX))
				       ->str;
	if (g_str_has_prefix(mmap->path, "/memfd:") && mmap->prot & PROT_EXEC && !object->build_id.size &&
	    !object->content_hash) {
		object->kind = OBJECT_JIT;
		object->inode = (struct inode_id){ 0 };
	}
}

struct object identities_describe(const struct identities *identities, const struct mmap_record *mmap,
				  GString *path_buffer)
{
	struct object object = {
		.kind = mapping_kind(mmap),
		.guest = mmap->mode == MODE_GUEST_KERNEL || mmap->mode == MODE_GUEST_USER,
		.path = mmap->path,
		.build_id = mmap->build_id,
	};
	/* A 32-bit process on a 64-bit kernel has another vdso than the one that the header lists. */
	bool other_vdso = object.kind == OBJECT_VDSO && mmap->start <= UINT32_MAX;

	if (object.kind == OBJECT_KERNEL)
		describe_kernel(identities, mmap, &object, path_buffer);
	if (object.kind == OBJECT_FILE)
		describe_file(identities, mmap, &object, path_buffer);
	if (object.kind == OBJECT_JIT && is_anonymous(mmap->path))
		object.path = ANONYMOUS_PATH;
	if (object.kind == OBJECT_MODULE || object.kind == OBJECT_KERNEL_CODE)
		object.load_address = mmap->start;
	if ((object.kind == OBJECT_MODULE || object.kind == OBJECT_VDSO) && !object.build_id.size && !other_vdso)
		object.build_id = listed_id(identities, mmap->path);
	if ((object.kind == OBJECT_KERNEL || object.kind == OBJECT_MODULE || object.kind == OBJECT_VDSO) &&
	    !object.guest && !other_vdso)
		object.release = header_string(identities->header, FEATURE_OSRELEASE);
	return object;
}

struct mapping mapping_of(const struct mmap_record *mmap, const struct object *object)
{
	struct mapping mapping = { .start = mmap->start, .object = object, .executable = mmap->prot & PROT_EXEC };

	mapping.readable = mmap->prot & PROT_READ;
	mapping.writable = mmap->prot & PROT_WRITE;
	mapping.shared = mmap->flags & MAP_SHARED;
	/* A recorder that could not see the kernel's addresses gives it no size. */
	if (__builtin_add_overflow(mmap->start, mmap->size, &mapping.end) ||
	    (object->kind == OBJECT_KERNEL && !mmap->size))
		mapping.end = UINT64_MAX;
	if (object->kind == OBJECT_FILE)
		mapping.start_offset = mmap->file_offset;
	else if (object->kind == OBJECT_JIT || object->kind == OBJECT_DATA || object->kind == OBJECT_KERNEL)
		mapping.start_offset = mmap->start;
	return mapping;
}
