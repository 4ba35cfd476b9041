#include "report/model/labels.h"

#include "common/cli/progress.h"
#include "common/cli/text.h"

#define PROGRESS_WAIT_US 100000
#define NAMES_PER_STEP 64

/* The locations of one object, which one thread names. */
struct batch {
	const struct object *object;
	location_id *locations;
	size_t count;
	struct frame *frames; /* of each in turn; NULL if none can have a name */
	size_t frame_count;
	bool is_named;
};

struct naming_work {
	struct labels *labels;
	GArray *batches;
	location_id *locations; /* by batch */
	GAsyncQueue *named;	/* of batches */
	size_t named_count;
	size_t room;		     /* in the arrays of labels and frames */
	struct pair_table functions; /* (function, mode) -> label_id; the loads of a module share their functions */
	label_id next_to_show;	     /* see use_wait() */
	struct progress progress;
};

static void name_batch(void *batch_pointer, void *work_pointer)
{
	const struct naming_work *work = work_pointer;
	const struct labels *labels = work->labels;
	struct batch *batch = batch_pointer;
	size_t room = 0;

	for (size_t i = 0; i < batch->count; i++) {
		const struct located *located = locations_at(labels->profile->locations, batch->locations[i]);

		if (batch->frame_count + FRAMES_MAX > room) {
			room = batch->frame_count + batch->frame_count / 2 + (batch->count - i) + FRAMES_MAX;
			batch->frames = g_renew(struct frame, batch->frames, room);
		}

		struct frame *frames = batch->frames + batch->frame_count;
		uint8_t count =
			symbolizer_lookup(labels->symbolizer, located_location(located), labels->detail, frames);

		if (!count)
			frames[count++] = (struct frame){ 0 };
		/* Without inline frames, the function gets the line of the innermost. */
		if (!labels->inlines) {
			frames[0].function = frames[count - 1].function;
			count = 1;
		}
		labels->depths[batch->locations[i]] = count;
		batch->frame_count += count;
	}
	g_async_queue_push(work->named, batch);
}

/* A location without a name is a label of its own. */
static label_id label_of(struct labels *labels, struct pair_table *functions, const struct located *located,
			 const struct function *function)
{
	label_id id = function ? pair_table_intern_as(functions, (uintptr_t)function, located->mode, labels->count)
			       : labels->count;

	if (id == labels->count)
		labels->list[labels->count++] =
			(struct label){ located->object, function, function ? 0 : located->offset, located->mode };
	return id;
}

static void set_frame(struct labels *labels, size_t index, label_id id, const struct frame *frame)
{
	labels->ids[index] = id;
	if (labels->frames)
		labels->frames[index] = *frame;
}

static void make_room(struct naming_work *work, size_t frame_count)
{
	struct labels *labels = work->labels;

	if (frame_count < work->room)
		return;
	work->room = frame_count + frame_count / 2 + 1; /* no frame has more than one label, and LABEL_CUT has none */
	labels->list = g_renew(struct label, labels->list, work->room);
	labels->ids = g_renew(label_id, labels->ids, work->room);
	if (labels->detail == DETAIL_LINES)
		labels->frames = g_renew(struct frame, labels->frames, work->room);
}

static void add_batch(struct naming_work *work, struct batch *batch)
{
	struct labels *labels = work->labels;
	static const struct frame nameless;
	const struct frame *frame = batch->frames ?: &nameless;

	if (batch->frames)
		make_room(work, labels->frame_count + 2 * (batch->frame_count - batch->count));
	for (size_t i = 0; i < batch->count; i++) {
		location_id location = batch->locations[i];
		const struct located *located = locations_at(labels->profile->locations, location);
		uint8_t depth = labels->depths[location];

		if (depth > 1)
			labels->chain_starts[location] = labels->frame_count;
		for (uint8_t left = depth; left; left--, frame += batch->frames != NULL) {
			label_id id = label_of(labels, &work->functions, located, frame->function);

			if (depth > 1)
				set_frame(labels, labels->frame_count++, id, frame);
			if (left == 1)
				set_frame(labels, location, id, frame);
		}
	}
	g_clear_pointer(&batch->frames, g_free);
}

static int kernel_last(const void *a, const void *b)
{
	return object_is_kernels(((const struct batch *)a)->object) -
	       object_is_kernels(((const struct batch *)b)->object);
}

/* In the order in which objects were first hit, which is the same on any machine. The kernel's names take longest. */
static void make_batches(struct naming_work *work)
{
	const struct locations *locations = work->labels->profile->locations;
	size_t count = locations_count(locations), start = 0;
	g_autofree uint32_t *batch_after = g_new0(uint32_t, object_table_count(work->labels->profile->inputs->objects));

	work->batches = g_array_new(FALSE, FALSE, sizeof(struct batch));
	work->locations = g_new(location_id, count);
	for (location_id id = 0; id < count; id++) {
		const struct object *object = locations_at(locations, id)->object;

		if (!batch_after[object->id])
			batch_after[object->id] = g_array_append_vals(work->batches, &(struct batch){ object }, 1)->len;
		g_array_index(work->batches, struct batch, batch_after[object->id] - 1).count++;
	}

	struct batch *batches = (struct batch *)work->batches->data;

	for (size_t i = 0; i < work->batches->len; i++) {
		batches[i].locations = work->locations + start;
		start += batches[i].count;
		batches[i].count = 0;
	}
	for (location_id id = 0; id < count; id++) {
		struct batch *batch = &batches[batch_after[locations_at(locations, id)->object->id] - 1];

		batch->locations[batch->count++] = id;
	}
	g_array_sort(work->batches, kernel_last);
}

static bool may_have_names(const struct labels *labels, const struct object *object)
{
	const struct profile_opts *opts = &labels->profile->opts;

	return !opts->nameless && !(opts->nameless_kernel && object_is_kernels(object)) &&
	       object->kind != OBJECT_UNKNOWN;
}

/* Demangle a few of the names so far, since most views show them. False if there are none left. */
static bool use_wait(struct naming_work *work)
{
	struct labels *labels = work->labels;
	label_id end = MIN(work->next_to_show + NAMES_PER_STEP, labels->count);

	for (; work->next_to_show < end; work->next_to_show++)
		if (labels->list[work->next_to_show].function)
			labels_name(labels, work->next_to_show);
	return end < labels->count;
}

static void await_batch(struct naming_work *work, const struct batch *batch)
{
	while (!batch->is_named) {
		/* Only the last wait is sure to leave a core idle. */
		bool is_busy = work->named_count + 1 == work->batches->len && use_wait(work);
		struct batch *named = is_busy ? g_async_queue_try_pop(work->named)
					      : g_async_queue_timeout_pop(work->named, PROGRESS_WAIT_US);

		if (named) {
			named->is_named = true;
			work->named_count++;
		}
		progress_update(&work->progress, work->named_count, work->batches->len);
	}
}

static void name_locations(struct labels *labels)
{
	struct naming_work work = { labels, .named = g_async_queue_new(),
				    .progress = progress_begin("reading symbols") };
	/* One more thread than cores, since one may only be waiting for a load that is under way. */
	GThreadPool *pool = g_thread_pool_new(name_batch, &work, g_get_num_processors() + 1, FALSE, NULL);

	make_room(&work, labels->frame_count);
	labels->list[labels->count++] = (struct label){ 0 }; /* LABEL_CUT */
	make_batches(&work);

	struct batch *batches = (struct batch *)work.batches->data;

	for (size_t i = 0; i < work.batches->len; i++) {
		if (may_have_names(labels, batches[i].object))
			g_thread_pool_push(pool, &batches[i], NULL);
		else
			g_async_queue_push(work.named, &batches[i]);
	}
	for (size_t i = 0; i < work.batches->len; i++) {
		await_batch(&work, &batches[i]);
		add_batch(&work, &batches[i]);
	}
	progress_end(&work.progress);
	g_thread_pool_free(pool, FALSE, TRUE);
	g_async_queue_unref(work.named);
	g_array_unref(work.batches);
	g_free(work.locations);
	pair_table_deinit(&work.functions);
}

struct labels *labels_create(const struct profile *profile)
{
	struct labels *labels = g_new0(struct labels, 1);
	size_t count = locations_count(profile->locations);

	labels->profile = profile;
	labels->symbolizer = profile->inputs->symbolizer;
	labels->detail = inputs_detail(profile->inputs, profile->opts.detail);
	labels->inlines = profile->inputs->opts->inlines != CHOICE_NO;
	g_mutex_init(&labels->addresses_lock);
	labels->frame_count = count;
	labels->depths = memset(g_malloc(count + 1), 1, count + 1);
	labels->chain_starts = g_new(uint32_t, count);
	name_locations(labels);
	return labels;
}

void labels_destroy(struct labels *labels)
{
	if (!labels)
		return;
	sequence_table_deinit(&labels->addresses);
	g_mutex_clear(&labels->addresses_lock);
	g_free(labels->list);
	g_free(labels->ids);
	g_free(labels->frames);
	g_free(labels->depths);
	g_free(labels->chain_starts);
	g_free(labels);
}

const char *labels_name(struct labels *labels, label_id id)
{
	const struct label *label = labels_at(labels, id);

	if (label->function)
		return symbolizer_name(labels->symbolizer, label->function);
	if (id == LABEL_CUT)
		return "[cut]";

	g_autoptr(GString) address = g_string_new("0x");
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&labels->addresses_lock);

	text_hex(address, label->offset, 0);
	return sequence_table_text(&labels->addresses, address->str, address->len);
}
