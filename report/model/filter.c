#include "report/model/filter.h"

#include "common/cli/escape.h"
#include "common/cli/lines.h"
#include "common/symbols/demangle.h"
#include "report/model/time_ranges.h"

#define LIST_FILE_PREFIX "file://"

enum place_verdict {
	PLACE_UNJUDGED,
	PLACE_SHOWN,
	PLACE_HIDDEN
};

struct filter {
	struct symbolizer *symbolizer;
	const struct locations *locations;
	GHashTable *comms, *dsos, *symbols, *pids, *tids; /* sets of escaped names; NULL passes all */
	struct id_map cpus;
	GArray *times;
	GArray *places; /* enum place_verdict as a byte, by location */
	/* The last thread's verdict, since samples come in runs of one thread. */
	uint64_t judged_serial;
	const char *judged_comm;
	bool thread_shown;
};

/* An item is a name, or file://PATH for a file with a name on each line. */
static bool add_names(GHashTable *set, const char *item, GError **error)
{
	char *text;
	size_t size;

	if (!g_str_has_prefix(item, LIST_FILE_PREFIX)) {
		g_hash_table_add(set, escape_name(item));
		return true;
	}
	if (!g_file_get_contents(item + strlen(LIST_FILE_PREFIX), &text, &size, error))
		return false;

	g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
	g_auto(GStrv) lines = lines_copy(bytes);

	for (char **line = lines; *line; line++)
		g_hash_table_add(set, escape_name(g_strstrip(*line)));
	return true;
}

static bool make_set(const GPtrArray *items, GHashTable **set, GError **error)
{
	if (items)
		*set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t i = 0; items && i < items->len; i++)
		if (!add_names(*set, items->pdata[i], error))
			return false;
	return true;
}

static GArray *make_times(struct inputs *inputs, size_t index, GError **error)
{
	const struct input *input = inputs->list->pdata[index];
	const char *text = inputs->opts->filter.time;

	if (!time_ranges_are_relative(text))
		return time_ranges_parse(text, (struct time_range){ 0 }, error);
	if (!input_can_be_reread(input)) {
		fail(error, "--time in percent needs the end of '%s' first, which a pipe cannot give", input->name);
		return NULL;
	}

	OWNED(reader) reader = inputs_open(inputs, index, &(struct reader_opts){ .file_order = true }, error);

	return reader ? time_ranges_parse(text, time_span_of(reader), error) : NULL;
}

bool filter_is_asked(const struct filter_opts *opts)
{
	return opts->comms || opts->dsos || opts->symbols || opts->pids || opts->tids || opts->cpus || opts->time;
}

bool filter_open(struct inputs *inputs, size_t index, const struct locations *locations, struct filter **opened,
		 GError **error)
{
	const struct filter_opts *opts = &inputs->opts->filter;

	*opened = NULL;
	if (!filter_is_asked(opts))
		return true;

	OWNED(filter) filter = g_new0(struct filter, 1);

	filter->symbolizer = inputs->symbolizer;
	filter->locations = locations;
	filter->places = g_array_new(FALSE, TRUE, sizeof(uint8_t));
	for (size_t i = 0; opts->cpus && i < opts->cpus->len; i++)
		id_map_set(&filter->cpus, g_array_index(opts->cpus, unsigned, i), filter);
	if (!make_set(opts->comms, &filter->comms, error) || !make_set(opts->dsos, &filter->dsos, error) ||
	    !make_set(opts->symbols, &filter->symbols, error) || !make_set(opts->pids, &filter->pids, error) ||
	    !make_set(opts->tids, &filter->tids, error))
		return false;
	if (opts->time)
		filter->times = make_times(inputs, index, error);
	if (opts->time && !filter->times)
		return false;
	*opened = g_steal_pointer(&filter);
	return true;
}

void filter_destroy(struct filter *filter)
{
	if (!filter)
		return;

	GHashTable *sets[] = { filter->comms, filter->dsos, filter->symbols, filter->pids, filter->tids };

	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
		g_clear_pointer(&sets[i], g_hash_table_unref);
	id_map_deinit(&filter->cpus);
	g_clear_pointer(&filter->times, g_array_unref);
	g_array_unref(filter->places);
	g_free(filter);
}

static bool passes(GHashTable *set, const char *name)
{
	return !set || g_hash_table_contains(set, name);
}

static bool passes_number(GHashTable *set, uint32_t number)
{
	char text[sizeof("-2147483648")];

	if (!set)
		return true;
	g_snprintf(text, sizeof(text), "%d", (int)number);
	return passes(set, text);
}

static bool shows_thread(struct filter *filter, const struct thread *thread)
{
	if (thread->serial != filter->judged_serial || thread->comm != filter->judged_comm) {
		filter->judged_serial = thread->serial;
		filter->judged_comm = thread->comm;
		filter->thread_shown = passes(filter->comms, thread->comm) &&
				       passes_number(filter->tids, thread->tid) &&
				       passes_number(filter->pids, thread->process->pid);
	}
	return filter->thread_shown;
}

static bool shows_place(const struct filter *filter, const struct located *place)
{
	struct frame frames[FRAMES_MAX];

	if (!passes(filter->dsos, place->object->name) && !passes(filter->dsos, place->object->path))
		return false;
	if (!filter->symbols)
		return true;

	size_t count = symbolizer_lookup(filter->symbolizer, located_location(place), DETAIL_FUNCTION, frames);

	if (!count) {
		g_autofree char *address = g_strdup_printf("0x%016" G_GINT64_MODIFIER "x", place->offset);

		return passes(filter->symbols, address);
	}

	/* A signature has commas, which end an item of the list, so the bare name will do too. */
	g_autofree char *bare = demangle(frames[count - 1].function->linkage_name);

	return passes(filter->symbols, symbolizer_name(filter->symbolizer, frames[count - 1].function)) ||
	       (bare && passes(filter->symbols, bare));
}

enum verdict filter_judge(struct filter *filter, const struct sample *sample, const struct thread *thread,
			  location_id ip)
{
	if ((filter->times && !time_ranges_hold(filter->times, sample->time)) ||
	    (filter->cpus.count && !id_map_get(&filter->cpus, sample->cpu)))
		return VERDICT_OUTSIDE;
	if (!shows_thread(filter, thread))
		return VERDICT_HIDDEN;
	if (ip >= filter->places->len)
		g_array_set_size(filter->places, ip + 1);

	uint8_t *place = &g_array_index(filter->places, uint8_t, ip);

	if (*place == PLACE_UNJUDGED)
		*place = shows_place(filter, locations_at(filter->locations, ip)) ? PLACE_SHOWN : PLACE_HIDDEN;
	return *place == PLACE_SHOWN ? VERDICT_SHOWN : VERDICT_HIDDEN;
}
