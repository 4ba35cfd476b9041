#include "record/events/catalog.h"
#include "record/events/list.h"
#include "record/events/syntax.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* In place of the real one, which would compare nearly every input with all of the machine's events. */
char *catalog_suggest(G_GNUC_UNUSED const char *typed, G_GNUC_UNUSED const GPtrArray *pmus)
{
	return g_strdup("");
}

/* Resolving these would run a compiler, or define probes. */
static bool has_side_effects(const GPtrArray *clauses)
{
	for (size_t i = 0; i < clauses->len; i++) {
		const GPtrArray *phrases = ((const struct clause *)clauses->pdata[i])->phrases;

		for (size_t j = 0; j < phrases->len; j++) {
			enum phrase_kind kind = ((const struct phrase *)phrases->pdata[j])->kind;

			if (kind == PHRASE_PROGRAM || kind == PHRASE_PROBE)
				return true;
		}
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) clauses = syntax_parse(text, &error);

	g_assert(!clauses != !error);
	if (!clauses || has_side_effects(clauses))
		return 0;

	OWNED(event_list) list = event_list_create();
	bool parsed = event_list_parse(list, text, NULL, &error);

	g_assert(parsed == !error);
	g_assert(!parsed || list->events->len);
	return 0;
}
