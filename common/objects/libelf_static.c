/*
 * The static libraries of elfutils 0.192 (Debian 13) call these and do not have them. Only `make static` links this
 * file, and only where they are lacking. A tree starts with its root. Its lock is not needed: no handle is shared.
 */
#include <search.h>
#include <stddef.h>

void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, void (*free_node)(void *));
typeof(tsearch) eu_tsearch;
typeof(tfind) eu_tfind;
typeof(tdelete) eu_tdelete;

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

void eu_search_tree_fini(void **root, void (*free_node)(void *))
{
	tdestroy(*root, free_node);
	*root = NULL;
}

void *eu_tsearch(const void *key, void **root, comparison_fn_t compare)
{
	return tsearch(key, root, compare);
}

void *eu_tfind(const void *key, void *const *root, comparison_fn_t compare)
{
	return tfind(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, comparison_fn_t compare)
{
	return tdelete(key, root, compare);
}
