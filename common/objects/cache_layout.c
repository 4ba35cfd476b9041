#include "common/objects/cache_layout.h"

#include <glib.h>

char *cache_member_name(const struct build_id *id, const char *suffix)
{
	struct build_id_text hex = build_id_text(id);

	return g_strdup_printf(".build-id/%.2s/%s%s", hex.text, id->size ? hex.text + 2 : "", suffix);
}

char *cache_store_folder(void)
{
	return g_build_filename(g_get_user_cache_dir(), "rep", "store-1", NULL);
}
