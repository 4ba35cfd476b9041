#include "common/rewrite/hits.h"

#include "format/chain.h"
#include "format/features.h"

struct object_hits {
	struct id_map numbers; /* offset -> its number among all hits so far, from 1 */
	GArray *pending;       /* struct hit: the latest of them */
	size_t taken;
};

struct hits {
	GPtrArray *by_id; /* struct object_hits, or NULL */
	GPtrArray *objects;
};

static void object_hits_free(void *pointer)
{
	struct object_hits *of = pointer;

	if (!of)
		return;
	id_map_deinit(&of->numbers);
	g_array_unref(of->pending);
	g_free(of);
}

struct hits *hits_create(void)
{
	struct hits *hits = g_new(struct hits, 1);

	*hits = (struct hits){ g_ptr_array_new_with_free_func(object_hits_free), g_ptr_array_new() };
	return hits;
}

void hits_destroy(struct hits *hits)
{
	if (!hits)
		return;
	g_ptr_array_unref(hits->by_id);
	g_ptr_array_unref(hits->objects);
	g_free(hits);
}

static struct object_hits *find(const struct hits *hits, const struct object *object)
{
	return object->id < hits->by_id->len ? hits->by_id->pdata[object->id] : NULL;
}

static struct object_hits *put(GPtrArray *by_id, const struct object *object, struct object_hits *of)
{
	g_ptr_array_set_size(by_id, MAX(by_id->len, object->id + 1));
	return by_id->pdata[object->id] = of;
}

void hits_move(struct hits *hits, struct object_table *objects)
{
	g_autoptr(GPtrArray) old = hits->by_id;

	hits->by_id = g_ptr_array_new_with_free_func(object_hits_free);
	for (size_t i = 0; i < hits->objects->len; i++) {
		const struct object *object = hits->objects->pdata[i];

		hits->objects->pdata[i] = (void *)object_table_adopt(objects, object);
		put(hits->by_id, hits->objects->pdata[i], g_steal_pointer(&old->pdata[object->id]));
	}
}

static struct object_hits *add_object(struct hits *hits, const struct object *object)
{
	struct object_hits *of = g_new0(struct object_hits, 1);

	of->pending = g_array_new(false, false, sizeof(struct hit));
	g_ptr_array_add(hits->objects, (void *)object);
	return put(hits->by_id, object, of);
}

void hits_list_build_id(struct hits *hits, const struct object *object)
{
	if (object->build_id.size && !find(hits, object))
		add_object(hits, object);
}

static void add(struct hits *hits, struct location location, uint64_t time)
{
	enum object_kind kind = location.object->kind;

	/* These have no names, or only the one that their own record gives. */
	if (kind == OBJECT_UNKNOWN || kind == OBJECT_DATA || kind == OBJECT_KERNEL_CODE)
		return;

	struct object_hits *of = find(hits, location.object) ?: add_object(hits, location.object);
	size_t number = GPOINTER_TO_SIZE(id_map_get(&of->numbers, location.offset));

	if (!number) {
		struct hit hit = { location.offset, time, time };

		g_array_append_val(of->pending, hit);
		id_map_set(&of->numbers, location.offset, GSIZE_TO_POINTER(of->taken + of->pending->len));
	} else if (kind == OBJECT_JIT && number > of->taken) {
		struct hit *hit = &g_array_index(of->pending, struct hit, number - 1 - of->taken);

		hit->last_time = MAX(hit->last_time, time);
	}
}

/* For an address that comes without a mode. */
static void add_anywhere(struct hits *hits, struct machine *machine, const struct thread *thread, uint64_t address,
			 uint64_t time)
{
	struct location location = machine_locate(machine, thread, MODE_USER, address);

	if (location.object->kind == OBJECT_UNKNOWN)
		location = machine_locate(machine, thread, MODE_KERNEL, address);
	add(hits, location, time);
}

/* A tracepoint may print any of its pointers as a function. Taking a word too many costs only a name. */
static void add_payload(struct hits *hits, struct machine *machine, const struct thread *thread,
			const struct sample *sample)
{
	struct cursor payload = cursor_over(sample->raw.bytes, sample->raw.size, false);

	while (cursor_left(&payload) >= sizeof(uint64_t)) {
		uint64_t word = cursor_u64(&payload);

		if (word >> 48 == UINT16_MAX && word < (uint64_t)PERF_CONTEXT_MAX)
			add(hits, machine_locate(machine, thread, MODE_KERNEL, word), sample->time);
	}
}

void hits_add_sample(struct hits *hits, struct machine *machine, const struct thread *thread,
		     const struct sample *sample, struct words chain)
{
	struct chain_walk walk = chain_walk(chain);

	add(hits, machine_locate(machine, thread, sample_mode(sample), sample->ip), sample->time);
	for (struct chain_frame frame; chain_next(&walk, &frame);)
		add(hits, machine_locate(machine, thread, frame.mode, chain_lookup_addr(&frame)), sample->time);
	for (size_t i = 0; i < sample_branch_count(sample); i++) {
		struct branch branch = sample_branch(sample, i);

		add_anywhere(hits, machine, thread, branch.from, sample->time);
		add_anywhere(hits, machine, thread, branch.to, sample->time);
	}
	if (sample->addr)
		add_anywhere(hits, machine, thread, sample->addr, sample->time);
	if (sample->raw.size && sample->event->attr.type == PERF_TYPE_TRACEPOINT)
		add_payload(hits, machine, thread, sample);
}

const GPtrArray *hits_objects(const struct hits *hits)
{
	return hits->objects;
}

bool hits_pending(const struct hits *hits, const struct object *object)
{
	const struct object_hits *of = find(hits, object);

	return of && of->pending->len;
}

GArray *hits_take(struct hits *hits, const struct object *object)
{
	if (!hits_pending(hits, object))
		return NULL;

	struct object_hits *of = find(hits, object);
	GArray *taken = of->pending;

	of->taken += taken->len;
	of->pending = g_array_new(false, false, sizeof(struct hit));
	return taken;
}

static enum cpu_mode mode_of(const struct object *object)
{
	if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
		return object->guest ? MODE_GUEST_KERNEL : MODE_KERNEL;
	return object->guest ? MODE_GUEST_USER : MODE_USER;
}

GBytes *hits_build_ids(const struct hits *hits)
{
	g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GByteArray *payload = g_byte_array_new();

	for (size_t i = 0; i < hits->objects->len; i++) {
		const struct object *object = hits->objects->pdata[i];
		g_autofree char *path = g_strconcat(object->path, object->deleted ? DELETED_SUFFIX : NULL, NULL);

		if (object->build_id.size &&
		    g_hash_table_add(listed, g_strconcat(build_id_text(&object->build_id).text, path, NULL)))
			feature_put_build_id(
				payload, &(struct build_id_entry){ mode_of(object), NO_ID, object->build_id, path });
	}
	return g_byte_array_free_to_bytes(payload);
}
