#include "report/model/labels.h"

#include "common/cli/progress.h"
#include "common/cli/text.h"

#define PROGRESS_WAIT_US 100000

/* The new locations of one object, which one thread names. */
struct batch {
	GArray *locations; /* location_id */
	GArray *counts;	   /* uint8_t: the frames of each; empty if none can have a name */
	GArray *frames;
	GAsyncQueue *named; /* where it goes once it is */
};

static void name_batch(void *batch_pointer, void *labels_pointer)
{
	const struct labels *labels = labels_pointer;
	struct batch *batch = batch_pointer;

	for (size_t i = 0; i < batch->locations->len; i++) {
		const struct located *located =
			locations_at(labels->profile->locations, g_array_index(batch->locations, location_id, i));
		struct frame frames[FRAMES_MAX];
		uint8_t count =
			symbolizer_lookup(labels->symbolizer, located_location(located), labels->detail, frames);

		/* Without inline frames, the function gets the line of the innermost. */
		if (count > 1 && !labels->inlines) {
			frames[0].function = frames[count - 1].function;
			count = 1;
		}
		g_array_append_val(batch->counts, count);
		g_array_append_vals(batch->frames, frames, count);
	}
	g_async_queue_push(batch->named, batch);
}

static void add_frame(struct labels *labels, const struct located *located, const struct frame *frame)
{
	struct label label = { located->object, frame->function, frame->function ? 0 : located->offset, located->mode };
	label_id id = labels->list->len;

	/* A location without a name is a label of its own. */
	if (frame->function) {
		uint32_t known = pair_table_intern(&labels->functions, (uintptr_t)frame->function, located->mode);

		if (known == labels->function_labels->len)
			g_array_append_val(labels->function_labels, id);
		id = g_array_index(labels->function_labels, label_id, known);
	}
	if (id == labels->list->len)
		g_array_append_val(labels->list, label);
	g_array_append_val(labels->ids, id);
	if (labels->detail == DETAIL_LINES)
		g_array_append_vals(labels->frames, frame, 1);
}

static void add_batch(struct labels *labels, const struct batch *batch)
{
	size_t next_frame = 0;

	for (size_t i = 0; i < batch->locations->len; i++) {
		location_id location = g_array_index(batch->locations, location_id, i);
		const struct located *located = locations_at(labels->profile->locations, location);
		uint8_t count = batch->counts->len ? g_array_index(batch->counts, uint8_t, i) : 0;

		g_array_index(labels->places, struct label_place, location) =
			(struct label_place){ labels->ids->len, MAX(count, 1) };
		if (!count)
			add_frame(labels, located, &(struct frame){ 0 });
		while (count--)
			add_frame(labels, located, &g_array_index(batch->frames, struct frame, next_frame++));
	}
}

static void batch_free(void *pointer)
{
	struct batch *batch = pointer;

	g_array_unref(batch->locations);
	g_array_unref(batch->counts);
	g_array_unref(batch->frames);
	g_free(batch);
}

/* In the order in which objects were first hit, which is the same on any machine. */
static GPtrArray *make_batches(const struct labels *labels)
{
	const struct locations *locations = labels->profile->locations;
	GPtrArray *batches = g_ptr_array_new_with_free_func(batch_free);
	struct id_map by_object = { 0 };

	for (location_id id = labels->places->len; id < locations_count(locations); id++) {
		uint32_t object = locations_at(locations, id)->object->id;
		struct batch *batch = id_map_get(&by_object, object);

		if (!batch) {
			batch = g_new(struct batch, 1);
			batch->locations = g_array_new(FALSE, FALSE, sizeof(location_id));
			batch->counts = g_array_new(FALSE, FALSE, sizeof(uint8_t));
			batch->frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
			id_map_set(&by_object, object, batch);
			g_ptr_array_add(batches, batch);
		}
		g_array_append_val(batch->locations, id);
	}
	id_map_deinit(&by_object);
	return batches;
}

static bool may_have_names(const struct labels *labels, const struct batch *batch)
{
	location_id first = g_array_index(batch->locations, location_id, 0);
	const struct object *object = locations_at(labels->profile->locations, first)->object;
	const struct profile_opts *opts = &labels->profile->opts;

	return !opts->nameless && !(opts->nameless_kernel && object_is_kernels(object)) &&
	       object->kind != OBJECT_UNKNOWN;
}

static void name_locations(struct labels *labels)
{
	g_autoptr(GPtrArray) batches = make_batches(labels);
	g_autoptr(GAsyncQueue) named = g_async_queue_new();
	struct progress progress = progress_begin("reading symbols");
	/* One more thread than cores, since one may only be waiting for a load that is under way. */
	GThreadPool *pool = g_thread_pool_new(name_batch, labels, g_get_num_processors() + 1, FALSE, NULL);

	for (size_t i = 0; i < batches->len; i++) {
		struct batch *batch = batches->pdata[i];

		batch->named = named;
		if (may_have_names(labels, batch))
			g_thread_pool_push(pool, batch, NULL);
		else
			g_async_queue_push(named, batch);
	}
	for (size_t done = 0; done < batches->len; done += g_async_queue_timeout_pop(named, PROGRESS_WAIT_US) != NULL)
		progress_update(&progress, done, batches->len);
	progress_end(&progress);
	g_thread_pool_free(pool, FALSE, TRUE);
	g_array_set_size(labels->places, locations_count(labels->profile->locations));
	for (size_t i = 0; i < batches->len; i++)
		add_batch(labels, batches->pdata[i]);
}

struct labels *labels_create(const struct profile *profile)
{
	struct labels *labels = g_new0(struct labels, 1);

	labels->profile = profile;
	labels->symbolizer = profile->inputs->symbolizer;
	labels->detail = inputs_detail(profile->inputs, profile->opts.detail);
	labels->inlines = profile->inputs->opts->inlines != CHOICE_NO;
	labels->list = g_array_sized_new(FALSE, FALSE, sizeof(struct label), locations_count(profile->locations));
	labels->places = g_array_new(FALSE, FALSE, sizeof(struct label_place));
	labels->ids = g_array_new(FALSE, FALSE, sizeof(label_id));
	labels->frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
	labels->function_labels = g_array_new(FALSE, FALSE, sizeof(label_id));
	g_array_append_vals(labels->list, &(struct label){ 0 }, 1); /* LABEL_CUT */
	name_locations(labels);
	return labels;
}

void labels_destroy(struct labels *labels)
{
	if (!labels)
		return;
	pair_table_deinit(&labels->functions);
	g_array_unref(labels->function_labels);
	sequence_table_deinit(&labels->addresses);
	g_array_unref(labels->list);
	g_array_unref(labels->places);
	g_array_unref(labels->ids);
	g_array_unref(labels->frames);
	g_free(labels);
}

size_t labels_count(const struct labels *labels)
{
	return labels->list->len;
}

const char *labels_name(struct labels *labels, label_id id)
{
	const struct label *label = labels_at(labels, id);

	if (label->function)
		return symbolizer_name(labels->symbolizer, label->function);
	if (id == LABEL_CUT)
		return "[cut]";

	g_autoptr(GString) address = g_string_new("0x");

	text_hex(address, label->offset, 0);
	return sequence_table_text(&labels->addresses, address->str, address->len);
}

const struct frame *labels_frames(const struct labels *labels, location_id location)
{
	return &g_array_index(labels->frames, struct frame,
			      g_array_index(labels->places, struct label_place, location).first);
}
