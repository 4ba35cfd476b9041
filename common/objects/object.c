#include "common/objects/object.h"

#include "common/cli/escape.h"

struct object_table {
	GMutex lock;
	GHashTable *set;
	GPtrArray *by_id;
	GStringChunk *strings;
};

static guint object_hash(const void *pointer)
{
	const struct object *object = pointer;
	uint64_t id_start;

	memcpy(&id_start, object->build_id.bytes, sizeof(id_start));

	uint64_t numbers = id_start + object->inode.number + object->content_hash + object->load_address +
			   object->since + object->pid;

	return g_str_hash(object->path) + (numbers * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean object_equal(const void *a_pointer, const void *b_pointer)
{
	const struct object *a = a_pointer, *b = b_pointer;

	return a->kind == b->kind && a->guest == b->guest && a->deleted == b->deleted && !strcmp(a->path, b->path) &&
	       !memcmp(&a->build_id, &b->build_id, sizeof(a->build_id)) &&
	       !memcmp(&a->inode, &b->inode, sizeof(a->inode)) && a->content_hash == b->content_hash &&
	       a->load_address == b->load_address && a->module_base == b->module_base &&
	       !g_strcmp0(a->anchor, b->anchor) && !g_strcmp0(a->release, b->release) && a->pid == b->pid &&
	       a->since == b->since && a->parent == b->parent;
}

struct object_table *object_table_create(void)
{
	struct object_table *table = g_new0(struct object_table, 1);

	g_mutex_init(&table->lock);
	table->set = g_hash_table_new(object_hash, object_equal);
	table->by_id = g_ptr_array_new_with_free_func(g_free);
	table->strings = g_string_chunk_new(4096);
	return table;
}

void object_table_destroy(struct object_table *table)
{
	if (!table)
		return;
	g_hash_table_unref(table->set);
	g_ptr_array_unref(table->by_id);
	g_string_chunk_free(table->strings);
	g_mutex_clear(&table->lock);
	g_free(table);
}

/* The kernel calls the module in snd-pcm.ko.xz snd_pcm. */
static char *module_name(const char *base)
{
	const char *suffix = g_strrstr(base, ".ko");

	if (*base == '[' || !suffix)
		return g_strdup(base);
	return g_strdelimit(g_strdup_printf("[%.*s]", (int)(suffix - base), base), "-", '_');
}

static char *plain_name(const struct object *object)
{
	const char *slash = strrchr(object->path, '/'), *base = slash && slash[1] ? slash + 1 : object->path;

	if (object->kind == OBJECT_MODULE)
		return module_name(base);
	if (object->kind == OBJECT_JIT && strcmp(object->path, ANONYMOUS_PATH) == 0)
		return g_strdup_printf("[JIT] tid %d", (int)object->pid);
	return g_strconcat(base, object->deleted ? DELETED_SUFFIX : "", NULL);
}

static const char *keep(struct object_table *table, const char *text)
{
	return text ? g_string_chunk_insert_const(table->strings, text) : NULL;
}

const struct object *object_table_intern(struct object_table *table, const struct object *wanted)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&table->lock);
	struct object *object = g_hash_table_lookup(table->set, wanted);

	(void)locked;
	if (object)
		return object;

	g_autofree char *plain = plain_name(wanted);
	g_autofree char *escaped = escape_name(plain);

	object = g_memdup2(wanted, sizeof(*wanted));
	object->path = keep(table, wanted->path);
	object->anchor = keep(table, wanted->anchor);
	object->release = keep(table, wanted->release);
	object->name = keep(table, escaped);
	object->id = table->by_id->len;
	g_ptr_array_add(table->by_id, object);
	g_hash_table_add(table->set, object);
	return object;
}

const struct object *object_table_adopt(struct object_table *table, const struct object *object)
{
	g_autoptr(GPtrArray) line = g_ptr_array_new();
	const struct object *adopted = NULL;

	for (; object; object = object->parent)
		g_ptr_array_add(line, (void *)object);
	for (size_t i = line->len; i--;) {
		struct object wanted = *(const struct object *)line->pdata[i];

		wanted.parent = adopted;
		adopted = object_table_intern(table, &wanted);
	}
	return adopted;
}

const char *object_table_text(struct object_table *table, const char *name)
{
	g_autofree char *escaped = escape_name(name);

	g_mutex_lock(&table->lock);

	const char *kept = keep(table, escaped);

	g_mutex_unlock(&table->lock);
	return kept;
}

size_t object_table_count(struct object_table *table)
{
	g_mutex_lock(&table->lock);

	size_t count = table->by_id->len;

	g_mutex_unlock(&table->lock);
	return count;
}

const struct object *object_table_at(struct object_table *table, uint32_t id)
{
	g_mutex_lock(&table->lock);

	const struct object *object = table->by_id->pdata[id];

	g_mutex_unlock(&table->lock);
	return object;
}
