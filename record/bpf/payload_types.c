#include "record/bpf/payload_types.h"

#include "format/put.h"
#include "record/bpf/program.h"

#include <bpf/btf.h>

#define MAX_NESTING 64

typedef struct btf owned_btf;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(owned_btf, btf__free)

uint32_t payload_type_find(const struct btf *btf, const char *name)
{
	static const unsigned kinds[] = { BTF_KIND_STRUCT, BTF_KIND_UNION, BTF_KIND_TYPEDEF };

	for (size_t i = 0; btf && i < G_N_ELEMENTS(kinds); i++) {
		int id = btf__find_by_name_kind(btf, name, kinds[i]);

		if (id > 0 && btf__resolve_size(btf, id) >= 0)
			return id;
	}
	return 0;
}

/* A program's whole BTF would put its source lines in the recording, and the kernel's is megabytes. */
struct copier {
	const struct btf *from;
	struct btf *to;
	GHashTable *new_ids;
};

static struct btf_type *copied_type(const struct copier *copier, uint32_t id)
{
	return (struct btf_type *)btf__type_by_id(copier->to, id);
}

/* Adding a type moves the others, so a pointer to one is only taken after its parts are copied. */
static uint32_t copy_type(const struct copier *copier, uint32_t id, unsigned depth)
{
	const struct btf_type *type = id && depth < MAX_NESTING ? btf__type_by_id(copier->from, id) : NULL;
	int new_id = GPOINTER_TO_INT(g_hash_table_lookup(copier->new_ids, GUINT_TO_POINTER(id)));
	uint32_t part;

	if (new_id || !type || (new_id = btf__add_type(copier->to, copier->from, type)) < 0)
		return MAX(new_id, 0);
	g_hash_table_insert(copier->new_ids, GUINT_TO_POINTER(id), GINT_TO_POINTER(new_id));
	if (btf_is_ptr(type)) {
		copied_type(copier, new_id)->type = 0;
	} else if (btf_is_mod(type) || btf_is_typedef(type)) {
		part = copy_type(copier, type->type, depth + 1);
		copied_type(copier, new_id)->type = part;
	} else if (btf_is_array(type)) {
		part = copy_type(copier, btf_array(type)->type, depth + 1);
		btf_array(copied_type(copier, new_id))->type = part;
		part = copy_type(copier, btf_array(type)->index_type, depth + 1);
		btf_array(copied_type(copier, new_id))->index_type = part;
	}
	for (unsigned i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		part = copy_type(copier, btf_members(type)[i].type, depth + 1);
		btf_members(copied_type(copier, new_id))[i].type = part;
	}
	return new_id;
}

static bool put_type(GByteArray *out, const struct btf *btf, const char *name)
{
	uint32_t id = payload_type_find(btf, name), size = 0;

	if (!id)
		return false;

	g_autoptr(owned_btf) copy = btf__new_empty();
	g_autoptr(GHashTable) new_ids = g_hash_table_new(NULL, NULL);

	put_u32(out, copy_type(&(struct copier){ btf, copy, new_ids }, id, 0));

	const void *bytes = btf__raw_data(copy, &size);

	put_u32(out, size);
	put_bytes(out, bytes, size);
	return true;
}

static bool put_named_type(GByteArray *out, const struct event_list *list, const char *name, GError **error)
{
	for (size_t i = 0; i < list->programs->len; i++)
		if (put_type(out, user_program_btf(list->programs->pdata[i]), name))
			return true;

	libbpf_print_fn_t log = libbpf_set_print(NULL);
	g_autoptr(owned_btf) kernel = btf__load_vmlinux_btf();

	libbpf_set_print(log);
	return put_type(out, kernel, name) ||
	       fail(error,
		    "no BTF has the type '%s'; declare it outside any function, and for a .o file, compile with -g and "
		    "add a global 'struct %s *unused;'",
		    name, name);
}

bool payload_types_describe(const struct event_list *list, struct header *header, GError **error)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	uint32_t count = 0, first_index = header->events->len - list->events->len;

	put_u32(out, count);
	for (size_t i = 0; i < list->events->len; i++) {
		const char *name = event_list_at(list, i)->payload_type;

		if (!name)
			continue;
		put_u32(out, first_index + i);
		if (!put_named_type(out, list, name, error))
			return false;
		count++;
	}
	memcpy(out->data, &count, sizeof(count));
	if (count)
		header_set_feature(header, FEATURE_PAYLOAD_TYPES, g_byte_array_free_to_bytes(g_steal_pointer(&out)));
	return true;
}
