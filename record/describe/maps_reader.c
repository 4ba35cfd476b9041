#include "record/describe/maps_reader.h"

#include "record/target/proc.h"

/* What one thread works on. It has its own references, since it may outlive the reader. */
struct shift {
	GArray *pids;
	size_t first;
	GAsyncQueue *texts;
	gint abandoned;
};

struct maps_reader {
	GArray *pids;
	size_t next;
	struct shift *shift; /* NULL until it is needed */
};

static char *read_maps_of(pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", tid);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static char *read_maps(pid_t pid)
{
	g_autofree char *text = read_maps_of(pid);
	/* A first thread that has ended before the others shows no mappings. */
	g_autoptr(GArray) tids = *text ? NULL : proc_threads(pid);

	return tids && tids->len > 1 ? read_maps_of(g_array_index(tids, pid_t, tids->len - 1)) : g_steal_pointer(&text);
}

static void clear_shift(void *element)
{
	struct shift *shift = element;

	g_array_unref(shift->pids);
	g_async_queue_unref(shift->texts);
}

static void *work(void *context)
{
	struct shift *shift = context;

	for (size_t i = shift->first; i < shift->pids->len && !g_atomic_int_get(&shift->abandoned); i++)
		g_async_queue_push(shift->texts, read_maps(g_array_index(shift->pids, pid_t, i)));
	g_atomic_rc_box_release_full(shift, clear_shift);
	return NULL;
}

static void begin_shift(struct maps_reader *reader)
{
	reader->shift = g_atomic_rc_box_new0(struct shift);
	*reader->shift = (struct shift){ g_array_ref(reader->pids), reader->next, g_async_queue_new_full(g_free) };
	g_thread_unref(g_thread_new("rec-maps", work, g_atomic_rc_box_acquire(reader->shift)));
}

static void abandon_shift(struct maps_reader *reader)
{
	if (!reader->shift)
		return;
	g_atomic_int_set(&reader->shift->abandoned, true);
	g_atomic_rc_box_release_full(g_steal_pointer(&reader->shift), clear_shift);
}

struct maps_reader *maps_reader_create(GArray *pids)
{
	struct maps_reader *reader = g_new0(struct maps_reader, 1);

	reader->pids = g_array_ref(pids);
	return reader;
}

void maps_reader_destroy(struct maps_reader *reader)
{
	if (!reader)
		return;
	abandon_shift(reader);
	g_array_unref(reader->pids);
	g_free(reader);
}

char *maps_reader_next(struct maps_reader *reader, unsigned patience_ms)
{
	if (!reader->shift)
		begin_shift(reader);
	reader->next++;

	char *text = g_async_queue_timeout_pop(reader->shift->texts, (guint64)patience_ms * 1000);

	if (!text)
		abandon_shift(reader);
	return text;
}
