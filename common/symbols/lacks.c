#include "common/symbols/lacks.h"

#define LISTED_LIMIT 6

typedef bool lack_test(const struct asked_object *asked);

static bool is_missing(const struct asked_object *asked)
{
	return asked->misses && (asked->naming.state == NAMING_MISSING || asked->naming.state == NAMING_HIDDEN);
}

static bool lacks_dwarf(const struct asked_object *asked)
{
	return asked->naming.state == NAMING_OK;
}

static bool is_unverified(const struct asked_object *asked)
{
	return asked->naming.state == NAMING_UNVERIFIED;
}

/* Programs come before the kernel, which has more places but is less often what the user lacks. */
static int compare_importance(const void *left, const void *right)
{
	const struct asked_object *a = left, *b = right;

	if (a->object->kind != b->object->kind)
		return a->object->kind < b->object->kind ? -1 : 1;
	if (a->misses != b->misses)
		return a->misses > b->misses ? -1 : 1;
	return strcmp(a->object->path, b->object->path)
		       ?: memcmp(&a->object->build_id, &b->object->build_id, sizeof(struct build_id));
}

static char *brief_name(const struct object *object)
{
	if (!object->build_id.size)
		return g_strdup(object->name);
	return g_strdup_printf("%s (%s)", object->name, build_id_text(&object->build_id).text);
}

/* The first object with its explanation, and the next few by name. */
static void describe(GString *text, const GArray *all, lack_test *applies, const char *lead)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	unsigned count = 0;

	for (size_t i = 0; i < all->len; i++) {
		const struct asked_object *asked = &g_array_index(all, struct asked_object, i);
		char *name = asked->naming.explanation && applies(asked) ? brief_name(asked->object) : NULL;

		if (!name || !g_hash_table_add(seen, name))
			continue;
		if (count == 0)
			g_string_append_printf(text, "%s%s %s: %s", text->len ? "; " : "", lead, asked->object->name,
					       asked->naming.explanation);
		else if (count < LISTED_LIMIT)
			g_string_append_printf(text, "%s%s", count == 1 ? "; likewise " : ", ", name);
		count++;
	}
	if (count > LISTED_LIMIT)
		g_string_append_printf(text, " and %u more", count - LISTED_LIMIT);
}

char *lacks_describe(GArray *asked)
{
	GString *text = g_string_new(NULL);

	g_array_sort(asked, compare_importance);
	describe(text, asked, is_missing, "no names for");
	describe(text, asked, lacks_dwarf, "no inline frames for");
	describe(text, asked, is_unverified, "unverified names for");
	return g_string_free(text, text->len == 0);
}
