#include "common/machine/modules.h"

#include "format/put.h"

#include <sys/mman.h>

#define NOTE_VERSION 1

struct module_notes {
	GHashTable *waiting; /* mapping_key() -> struct loaded_module */
};

static char *mapping_key(uint64_t start, uint64_t time)
{
	return g_strdup_printf("%" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x", start, time);
}

static GHashTable *module_table_create(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)loaded_module_destroy);
}

struct module_notes *module_notes_create(void)
{
	struct module_notes *notes = g_new(struct module_notes, 1);

	notes->waiting = module_table_create();
	return notes;
}

void module_notes_destroy(struct module_notes *notes)
{
	if (!notes)
		return;
	g_hash_table_unref(notes->waiting);
	g_free(notes);
}

void module_notes_add(struct module_notes *notes, struct cursor payload)
{
	uint32_t version = cursor_u32(&payload);
	uint64_t base = cursor_u64(&payload), time = cursor_u64(&payload);

	if (payload.overrun || version != NOTE_VERSION)
		return;

	g_autofree char *key = mapping_key(base, time);
	struct loaded_module *module = g_hash_table_lookup(notes->waiting, key);

	if (!module) {
		module = loaded_module_create("", base);
		g_hash_table_insert(notes->waiting, g_steal_pointer(&key), module);
	}
	while (cursor_left(&payload)) {
		struct module_section section;

		section.start = cursor_u64(&payload);
		section.size = cursor_u64(&payload);
		section.name = cursor_string(&payload);
		if (!payload.overrun && section.start + section.size > section.start)
			loaded_module_add_section(module, section);
	}
}

/* A section's size is only an upper bound, which must not cover a BPF program that lies behind it. */
static uint64_t end_before_kernel_code(const struct address_space *space, uint64_t start, uint64_t end)
{
	for (size_t i = 0; i < space->count && space->mappings[i].start < end; i++)
		if (space->mappings[i].start > start && space->mappings[i].object->kind == OBJECT_KERNEL_CODE)
			return space->mappings[i].start;
	return end;
}

static void map_object(struct address_space *space, struct object_table *objects, const struct object *object,
		       uint64_t end)
{
	address_space_add(space, &(struct mapping){ .start = object->load_address,
						    .end = end,
						    .object = object_table_intern(objects, object),
						    .executable = true });
}

void module_notes_map(struct module_notes *notes, const struct mmap_record *mmap, uint64_t time,
		      const struct object *whole, struct object_table *objects, struct address_space *space)
{
	g_autofree char *key = mapping_key(mmap->start, time);
	const struct loaded_module *module = g_hash_table_lookup(notes->waiting, key);
	struct object object = *whole;

	object.load_address = object.module_base = mmap->start;
	object.since = time;
	if (!module) {
		map_object(space, objects, &object, mmap->start + MIN(mmap->size, UINT64_MAX - mmap->start));
		return;
	}
	for (size_t i = 0; i < module->sections->len; i++) {
		const struct module_section *section = loaded_module_section_at(module, i);
		uint64_t end = section->start + section->size;

		object.anchor = section->name;
		object.load_address = section->start;
		if (i + 1 == module->sections->len || loaded_module_section_at(module, i + 1)->start != end)
			end = end_before_kernel_code(space, section->start, end);
		map_object(space, objects, &object, end);
	}
	g_hash_table_remove(notes->waiting, key);
}

bool modules_unmap(struct address_space *space, const struct ksymbol_record *removal)
{
	if (*removal->name != '[' || !(removal->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		return false;
	for (size_t i = space->count; i--;) {
		struct mapping mapping = space->mappings[i];

		if (mapping.start - removal->start < removal->size && mapping.object->kind == OBJECT_MODULE &&
		    g_str_equal(mapping.object->path, removal->name))
			address_space_remove(space, mapping.start, mapping.end);
	}
	return true;
}

static void encode_notes(GByteArray *out, const struct header *header, const struct loaded_module *module,
			 uint64_t time)
{
	for (size_t next = 0; next < module->sections->len;) {
		g_autoptr(GByteArray) payload = g_byte_array_new();

		put_u32(payload, NOTE_VERSION);
		put_u64(payload, module->base);
		put_u64(payload, time);
		for (; next < module->sections->len && payload->len < NOTE_MAX_SIZE / 2; next++) {
			const struct module_section *section = loaded_module_section_at(module, next);

			if (strlen(section->name) > NOTE_MAX_SIZE / 4)
				continue;
			put_u64(payload, section->start);
			put_u64(payload, section->size);
			put_string(payload, section->name, 1);
		}
		note_encode(out, header, NOTE_MODULE_SECTIONS, payload->data, payload->len);
	}
}

/* The adjoining sections of one kind from @first on. Returns the index after them. */
static size_t find_run(const struct loaded_module *module, size_t first, struct module_section *run)
{
	size_t next = first + 1;

	*run = *loaded_module_section_at(module, first);
	for (; next < module->sections->len; next++) {
		const struct module_section *section = loaded_module_section_at(module, next);

		if (section->start != run->start + run->size ||
		    module_section_is_init(section->name) != module_section_is_init(run->name))
			break;
		run->size += section->size;
	}
	return next;
}

void module_encode(GByteArray *out, const struct header *header, const struct loaded_module *module, uint64_t size,
		   const struct stamp *stamp)
{
	/* Given the path of a .ko, perf would prefer it to kallsyms, and misname all but .text. */
	g_autofree char *path = g_strdup_printf("[%s]", module->name);

	for (size_t next = 0; next < module->sections->len;) {
		struct module_section run;

		next = find_run(module, next, &run);
		if (run.start == module->base)
			size = run.size;
	}
	encode_notes(out, header, module, stamp->time);
	mmap_encode(out,
		    &(struct mmap_record){ .pid = NO_ID,
					   .start = module->base,
					   .size = size,
					   .build_id = module->build_id,
					   .prot = PROT_READ | PROT_EXEC,
					   .mode = MODE_KERNEL,
					   .path = path },
		    stamp);
}

void module_encode_removal(GByteArray *out, const struct loaded_module *module, bool init, const struct stamp *stamp)
{
	g_autofree char *path = g_strdup_printf("[%s]", module->name);

	for (size_t next = 0; next < module->sections->len;) {
		struct module_section run;

		next = find_run(module, next, &run);
		if (module_section_is_init(run.name) != init)
			continue;
		/* There is no record for a module that goes, but this one makes perf drop a mapping too. */
		ksymbol_encode(out,
			       &(struct ksymbol_record){ .start = run.start,
							 .size = run.size,
							 .kind = PERF_RECORD_KSYMBOL_TYPE_OOL,
							 .flags = PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
							 .name = path },
			       stamp);
	}
}

void modules_encode_space(GByteArray *out, const struct header *header, const struct address_space *space,
			  const struct stamp *stamp)
{
	g_autoptr(GHashTable) by_key = module_table_create();
	g_autoptr(GPtrArray) in_order = g_ptr_array_new();

	for (size_t i = 0; i < space->count; i++) {
		const struct mapping *mapping = &space->mappings[i];
		const struct object *object = mapping->object;

		/* What remains behind a newer mapping was never the module's: its size was an upper bound. */
		if (object->kind != OBJECT_MODULE || mapping->start_offset)
			continue;

		g_autofree char *key = mapping_key(object->module_base, object->since);
		g_autofree char *name = module_name_of(object->path);
		struct loaded_module *module = g_hash_table_lookup(by_key, key);
		uint64_t size = mapping->end - mapping->start;

		if (!module) {
			module = loaded_module_create(name, object->module_base);
			module->build_id = object->build_id;
			g_hash_table_insert(by_key, g_steal_pointer(&key), module);
			if (object->anchor)
				g_ptr_array_add(in_order, module);
			else
				module_encode(out, header, module, size, stamp);
		}
		if (object->anchor)
			loaded_module_add_section(module,
						  (struct module_section){ object->anchor, mapping->start, size });
	}
	for (size_t i = 0; i < in_order->len; i++)
		module_encode(out, header, in_order->pdata[i], 1, stamp);
}
