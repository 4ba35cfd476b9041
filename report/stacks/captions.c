#include "report/stacks/captions.h"

#include "report/stacks/stable_name.h"

struct captions {
	enum caption_match match;
	GPtrArray *list; /* struct caption */
	GHashTable *set; /* of the same */
	GStringChunk *names;
	GString *scratch;
};

static guint hash_caption(gconstpointer caption)
{
	return g_str_hash(((const struct caption *)caption)->name);
}

static const char *object_name(const struct caption *caption)
{
	return caption->object ? caption->object->name : "";
}

static gboolean equal_by_name(gconstpointer a, gconstpointer b)
{
	return g_str_equal(((const struct caption *)a)->name, ((const struct caption *)b)->name);
}

static gboolean equal_exactly(gconstpointer left, gconstpointer right)
{
	const struct caption *a = left, *b = right;

	return a->kind == b->kind && equal_by_name(a, b) && g_str_equal(object_name(a), object_name(b));
}

static bool is_kernel(const struct object *object)
{
	return object && object_is_kernels(object);
}

static gboolean equal_across_builds(gconstpointer left, gconstpointer right)
{
	const struct caption *a = left, *b = right;

	return is_kernel(a->object) == is_kernel(b->object) && equal_by_name(a, b);
}

struct captions *captions_create(enum caption_match match)
{
	static const GEqualFunc equal[] = { [MATCH_EXACTLY] = equal_exactly,
					    [MATCH_BY_NAME] = equal_by_name,
					    [MATCH_ACROSS_BUILDS] = equal_across_builds };
	struct captions *captions = g_new(struct captions, 1);

	captions->match = match;
	captions->list = g_ptr_array_new_with_free_func(g_free);
	captions->set = g_hash_table_new(hash_caption, equal[match]);
	captions->names = g_string_chunk_new(65536);
	captions->scratch = g_string_new(NULL);
	return captions;
}

void captions_destroy(struct captions *captions)
{
	if (!captions)
		return;
	g_hash_table_unref(captions->set);
	g_ptr_array_unref(captions->list);
	g_string_chunk_free(captions->names);
	g_string_free(captions->scratch, TRUE);
	g_free(captions);
}

static caption_id intern(struct captions *captions, const char *name, const struct object *object,
			 enum caption_kind kind)
{
	struct caption wanted = { name, object, kind, captions->list->len };
	struct caption *caption = g_hash_table_lookup(captions->set, &wanted);

	if (!caption) {
		wanted.name = g_string_chunk_insert(captions->names, name);
		caption = g_memdup2(&wanted, sizeof(wanted));
		g_ptr_array_add(captions->list, caption);
		g_hash_table_add(captions->set, caption);
	}
	return caption->id;
}

caption_id captions_add_command(struct captions *captions, const char *comm)
{
	return intern(captions, comm, NULL, CAPTION_OTHER);
}

static enum caption_kind kind_of(const struct object *object)
{
	if (object->kind == OBJECT_UNKNOWN)
		return CAPTION_OTHER;
	if (object->kind == OBJECT_JIT)
		return CAPTION_JIT;
	return is_kernel(object) ? CAPTION_KERNEL : CAPTION_USER;
}

static caption_id add_nameless(struct captions *captions, const struct object *object)
{
	/* A JIT object's name holds a pid, which would keep processes and runs apart. */
	const char *name = object->kind == OBJECT_JIT ? "[JIT]" : object->name;

	g_string_printf(captions->scratch, name[0] == '[' ? "%s" : "[%s]", name);
	return intern(captions, captions->scratch->str, object, kind_of(object));
}

static caption_id add_function(struct captions *captions, const struct label *label, const char *name)
{
	if (captions->match == MATCH_ACROSS_BUILDS)
		name = stable_name(captions->scratch, name);
	return intern(captions, name, label->object,
		      label->function->inlined ? CAPTION_INLINE : kind_of(label->object));
}

caption_id *captions_add_labels(struct captions *captions, struct labels *labels)
{
	size_t count = labels_count(labels);
	caption_id *ids = g_new(caption_id, count);

	for (label_id id = 0; id < count; id++) {
		const struct label *label = labels_at(labels, id);
		const struct label *previous = id ? labels_at(labels, id - 1) : NULL;

		if (label->function)
			ids[id] = add_function(captions, label, labels_name(labels, id));
		else if (!label->object)
			ids[id] = intern(captions, labels_name(labels, id), NULL, CAPTION_OTHER);
		else if (previous && !previous->function && previous->object == label->object)
			ids[id] = ids[id - 1];
		else
			ids[id] = add_nameless(captions, label->object);
	}
	return ids;
}

size_t captions_count(const struct captions *captions)
{
	return captions->list->len;
}

const struct caption *captions_at(const struct captions *captions, caption_id id)
{
	return captions->list->pdata[id];
}

const char *caption_kind_name(enum caption_kind kind)
{
	static const char *const names[CAPTION_KIND_COUNT] = { "User", "Kernel", "JIT", "Inline", "Other" };

	return names[kind];
}
