#include "report/archive/pack.h"

#include "common/cli/message.h"
#include "common/objects/cache_layout.h"
#include "common/objects/identity.h"
#include "common/objects/safe_open.h"
#include "format/descriptor.h"
#include "report/archive/copy.h"
#include "report/archive/layout.h"
#include "report/archive/tarball.h"

#define KERNEL_FOLDER "[kernel.kallsyms]"
#define HIDDEN_CODE "\n0000000000000000 T "

struct packing {
	struct inputs *inputs;
	struct tarball *tarball;
	GHashTable *folders; /* build id, in hex -> where its files are */
	GHashTable *missing; /* the objects that were said to be */
	GByteArray *jit_names;
};

/* The path is the recording's, so it must not lead out of the folder that someone unpacks the archive in. */
static char *member_name(const char *folder, const char *path)
{
	g_autofree char *rooted = g_build_filename("/", path, NULL);
	g_autofree char *inside = g_canonicalize_filename(rooted, "/");

	return g_build_filename(folder, inside + 1, NULL);
}

static void add_by_path(struct packing *packing, const char *path, GBytes *content)
{
	g_autofree char *name = member_name(FILES_FOLDER, path);

	tarball_add_file(packing->tarball, name, content, CONTENT_CODE);
}

static void add_by_id(struct packing *packing, const struct build_id *id, const char *path, const char *role,
		      GBytes *content)
{
	const struct build_id_text hex = build_id_text(id);
	const char *folder = g_hash_table_lookup(packing->folders, hex.text);

	if (!folder) {
		g_autofree char *original = member_name("", path);
		/* A member below one of our links, or among the files by path, would be taken for something else. */
		bool clashes = *original == '.' || g_str_has_prefix(original, FILES_FOLDER) ||
			       g_str_has_prefix(original, "perf.data");
		char *added = g_build_filename(clashes ? "other" : original, hex.text, NULL);
		g_autofree char *link = cache_member_name(id, "");
		g_autofree char *target = g_build_filename("../..", added, NULL);

		tarball_add_link(packing->tarball, link, target);
		g_hash_table_insert(packing->folders, g_strdup(hex.text), added);
		folder = added;
	}

	g_autofree char *name = g_build_filename(folder, role, NULL);

	tarball_add_file(packing->tarball, name, content, CONTENT_CODE);
}

static bool add_kallsyms(struct packing *packing, const struct object *kernel)
{
	const struct build_id running = build_id_of_running_kernel();
	/* In this order, since a saved copy may be of another boot, and so wrong about modules. */
	g_autoptr(GBytes) text =
		build_id_equal(&kernel->build_id, &running) ? safe_load(NO_ROOT, "/proc/kallsyms") : NULL;

	/* No code is at address 0, unless the kernel hides its addresses. */
	if (text && memmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text), HIDDEN_CODE, strlen(HIDDEN_CODE)))
		g_clear_pointer(&text, g_bytes_unref);
	text = text ?: finder_saved_kallsyms(packing->inputs->finder, &kernel->build_id);
	if (text)
		add_by_id(packing, &kernel->build_id, KERNEL_FOLDER, "kallsyms", text);
	return text;
}

static GBytes *look_up_hits(struct packing *packing, const struct object *object, struct hits *hits)
{
	struct symbolizer *symbolizer = packing->inputs->symbolizer;
	g_autoptr(GArray) taken = hits_take(hits, object);

	return embedded_unit_make(symbolizer, object, (struct hit *)taken->data, taken->len,
				  symbolizer_detail(symbolizer, object));
}

/* Which .dwo files matter shows only in looking the samples up. */
static void add_split_dwarf(struct packing *packing, const struct object *object, struct hits *hits)
{
	struct finder *finder = packing->inputs->finder;

	g_bytes_unref(look_up_hits(packing, object, hits));

	g_autoptr(GPtrArray) paths = finder_named_paths(finder, object);

	for (size_t i = 0; i < paths->len; i++) {
		g_autoptr(GBytes) content = finder_named_file(finder, object, paths->pdata[i]);

		if (content)
			add_by_path(packing, paths->pdata[i], content);
	}
}

static void add_jit_names(struct packing *packing, const struct object *object, struct hits *hits)
{
	g_autoptr(GBytes) unit = look_up_hits(packing, object, hits);

	if (unit)
		embedded_section_add(packing->jit_names, object, unit);
}

static void add_debug_file(struct packing *packing, const struct object *object, const struct binary *debug)
{
	if (debug->build_id.size) {
		add_by_id(packing, &debug->build_id, object->path, "debug", debug->bytes);
		return;
	}

	/* Where its debug link leads first. */
	g_autofree char *folder = g_path_get_dirname(object->path);
	g_autofree char *name = g_path_get_basename(debug->path);
	g_autofree char *beside = g_build_filename(folder, name, NULL);

	add_by_path(packing, beside, debug->bytes);
}

static void add_binary(struct packing *packing, const struct object *object, const struct binary *binary)
{
	if (binary->build_id.size)
		add_by_id(packing, &binary->build_id, object->path, object->kind == OBJECT_VDSO ? "vdso" : "elf",
			  binary->bytes);
	/* A recording that has no build id for it can ask only by path. */
	if (!object->build_id.size && binary->build_id.size) {
		g_autofree char *name = member_name(FILES_FOLDER, object->path);
		const char *folder = g_hash_table_lookup(packing->folders, build_id_text(&binary->build_id).text);
		g_autoptr(GString) target = g_string_new(NULL);

		for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
			g_string_append(target, "../");
		g_string_append_printf(target, "%s/%s", folder, object->kind == OBJECT_VDSO ? "vdso" : "elf");
		tarball_add_link(packing->tarball, name, target->str);
	} else if (!binary->build_id.size) {
		add_by_path(packing, object->path, binary->bytes);
	}
}

static void add_object(struct packing *packing, const struct object *object, struct hits *hits)
{
	struct finder *finder = packing->inputs->finder;
	const struct binary *binary = finder_binary(finder, object);
	const struct binary *debug = finder_debug_file(finder, object);
	const struct binary *shared = finder_shared_debug_file(finder, object);
	bool has_list = object->kind == OBJECT_KERNEL && add_kallsyms(packing, object);

	if (binary)
		add_binary(packing, object, binary);
	if (debug && debug != binary)
		add_debug_file(packing, object, debug);
	if (shared)
		add_by_id(packing, &shared->build_id, "dwz", "debug", shared->bytes);
	/* Split DWARF cannot do without .debug_addr. */
	if (debug && binary_section(debug, ".debug_addr"))
		add_split_dwarf(packing, object, hits);
	if (object->kind == OBJECT_JIT)
		add_jit_names(packing, object, hits);
	if (!binary && !has_list && object_may_have_files(object) && !packing->inputs->opts->quiet &&
	    g_hash_table_add(packing->missing, (void *)object->name))
		say("%s is not in the archive: %s", object->name, finder_explain(finder, object));
}

/* A directory or a stream becomes one file first, which then stands in for it. */
static bool make_one_file(struct inputs *inputs, size_t index, GError **error)
{
	struct input *input = inputs->list->pdata[index];

	if (!input->bytes && strcmp(input->path, "-") != 0)
		input->bytes = safe_load(NO_ROOT, input->path);
	if (input->bytes)
		return true;

	AUTO_CLOSE int fd = temporary_file_open(error);
	uint64_t samples;

	if (fd < 0)
		return false;

	OWNED(hits) hits = copy_recording(inputs, index, &(struct copy_opts){ .fd = fd }, &samples, error);

	if (!hits)
		return false;
	input->bytes = safe_map(fd);
	g_clear_pointer(&input->path, g_free);
	return input->bytes || fail_errno(error, "cannot read the copy of '%s'", input->name);
}

static bool add_recording(struct packing *packing, size_t index, GPtrArray *all_hits, GError **error)
{
	const struct input *input = packing->inputs->list->pdata[index];
	g_autofree char *name = index ? g_strdup_printf("perf.data.%zu", index + 1) : g_strdup("perf.data");
	uint64_t samples;

	if (!make_one_file(packing->inputs, index, error))
		return false;

	struct hits *hits = copy_recording(packing->inputs, index, &(struct copy_opts){ .fd = -1, .unwind = true },
					   &samples, error);

	if (!hits)
		return false;
	g_ptr_array_add(all_hits, hits);
	tarball_add_file(packing->tarball, name, input->bytes, CONTENT_RECORDING);
	return true;
}

bool archive_pack(struct inputs *inputs, int fd, GError **error)
{
	OWNED(tarball) tarball = tarball_create(fd, error);
	g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) all_hits = g_ptr_array_new_with_free_func((GDestroyNotify)hits_destroy);
	g_autoptr(GByteArray) jit_names = g_byte_array_new();
	struct packing packing = { inputs, tarball, folders, missing, jit_names };

	if (!tarball)
		return false;
	for (size_t i = 0; i < inputs->list->len; i++)
		if (!add_recording(&packing, i, all_hits, error))
			return false;
	for (size_t i = 0; i < all_hits->len; i++) {
		const GPtrArray *objects = hits_objects(all_hits->pdata[i]);

		for (size_t at = 0; at < objects->len; at++)
			add_object(&packing, objects->pdata[at], all_hits->pdata[i]);
	}

	g_autoptr(GBytes) section = g_bytes_new_static(jit_names->data, jit_names->len);

	if (jit_names->len)
		tarball_add_file(tarball, JIT_NAMES, section, CONTENT_CODE);
	return tarball_finish(tarball, error);
}
