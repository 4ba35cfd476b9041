#include "report/buildid/recorded.h"

#include "common/machine/mapped.h"
#include "format/features.h"
#include "report/model/profile.h"

#include <sys/mman.h>

struct collection {
	GPtrArray *objects;
	GHashTable *seen; /* by build id and path */
};

const char *recorded_path(const struct object *object)
{
	return object->kind == OBJECT_KERNEL ? object->name : object->path;
}

static void collect(struct collection *collection, const struct object *object)
{
	if (g_hash_table_add(collection->seen,
			     g_strconcat(build_id_text(&object->build_id).text, recorded_path(object), NULL)))
		g_ptr_array_add(collection->objects, (void *)object);
}

static void collect_listed(struct collection *collection, struct inputs *inputs, const struct header *header)
{
	struct cursor entries = header_feature(header, FEATURE_BUILD_ID);
	g_autoptr(GString) path = g_string_new(NULL);
	struct identities identities;
	struct build_id_entry entry;

	identities_init(&identities, header);
	while (feature_read_build_id(&entries, &entry)) {
		struct mmap_record mapping = {
			.build_id = entry.id, .prot = PROT_EXEC, .mode = entry.mode, .path = entry.path
		};
		struct object object = identities_describe(&identities, &mapping, path);

		collect(collection, object_table_intern(inputs->objects, &object));
	}
	identities_deinit(&identities);
}

static bool collect_sampled(struct collection *collection, struct inputs *inputs, GError **error)
{
	OWNED(profile)
	profile = profile_load(inputs, &(struct profile_opts){ .stacks = true, .nameless = true }, error);
	g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);

	for (location_id id = 0; profile && id < locations_count(profile->locations); id++) {
		const struct object *object = locations_at(profile->locations, id)->object;

		if (object_may_have_files(object) && g_hash_table_add(objects, (void *)object))
			collect(collection, object);
	}
	return profile;
}

/* A pipe can be read only once, and lists its ids late if at all. */
static bool may_be_pipe(const struct input *input)
{
	return input->path && !g_file_test(input->path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR);
}

GPtrArray *recorded_objects(struct inputs *inputs, bool sampled_only, GError **error)
{
	g_autoptr(GPtrArray) objects = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct collection collection = { objects, seen };
	bool needs_samples = sampled_only;

	for (size_t i = 0; !sampled_only && i < inputs->list->len; i++) {
		OWNED(reader) reader = NULL;

		if (may_be_pipe(g_ptr_array_index(inputs->list, i))) {
			needs_samples = true;
			continue;
		}
		reader = inputs_open(inputs, i, NULL, error);
		if (!reader)
			return NULL;
		collect_listed(&collection, inputs, reader_header(reader));
		needs_samples |= !reader_header(reader)->features[FEATURE_BUILD_ID];
	}
	if (needs_samples && !collect_sampled(&collection, inputs, error))
		return NULL;
	return g_steal_pointer(&objects);
}
