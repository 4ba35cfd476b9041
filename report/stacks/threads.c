#include "report/stacks/threads.h"

static guint hash_thread(gconstpointer thread)
{
	return ((const struct sampled_thread *)thread)->tid;
}

static gboolean equal_threads(gconstpointer left, gconstpointer right)
{
	const struct sampled_thread *a = left, *b = right;

	return a->tid == b->tid && a->pid == b->pid && a->host == b->host;
}

static struct sampled_thread *find_thread(struct sampled_threads *threads, GHashTable *known,
					  const struct profile *profile, const struct row *row)
{
	struct sampled_thread wanted = {
		.host = profile_text(profile, row, COLUMN_HOST),
		.pid = profile_value(profile, row, COLUMN_PID),
		.tid = profile_value(profile, row, COLUMN_TID),
		.index = threads->list->len,
	};
	struct sampled_thread *thread = g_hash_table_lookup(known, &wanted);

	if (!thread) {
		thread = g_memdup2(&wanted, sizeof(wanted));
		g_ptr_array_add(threads->list, thread);
		g_hash_table_add(known, thread);
		threads->many_hosts |= thread->host != ((struct sampled_thread *)threads->list->pdata[0])->host;
	}
	thread->comm = profile_text(profile, row, COLUMN_COMM);
	return thread;
}

struct sampled_threads *sampled_threads_create(const struct selection *selection)
{
	struct sampled_threads *threads = g_new0(struct sampled_threads, 1);
	g_autoptr(GHashTable) known = g_hash_table_new(hash_thread, equal_threads);

	threads->list = g_ptr_array_new_with_free_func(g_free);
	threads->by_key = g_new0(const struct sampled_thread *, profile_key_count(selection->profile));
	for (size_t key = 0; key < profile_key_count(selection->profile); key++)
		if (selection->key_rows[key])
			threads->by_key[key] =
				find_thread(threads, known, selection->profile, selection->key_rows[key]);
	return threads;
}

void sampled_threads_destroy(struct sampled_threads *threads)
{
	if (!threads)
		return;
	g_free(threads->by_key);
	g_ptr_array_unref(threads->list);
	g_free(threads);
}
