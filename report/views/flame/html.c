/* The page: the files under page/, and the profile as JSON in the shape that page/profile.js calls FlameData. */
#include "report/output/json.h"
#include "report/stacks/threads.h"
#include "report/views/flame/flame.h"

#define DATA_MARK "@DATA@"

static const char page[] = {
#include <flame_page.h>
	0
};

/* What the rows of one key have in common. In a difference, the thread is a command and there is one bucket. */
struct slice {
	uint32_t thread, bucket;
};

struct page_data {
	GArray *slices; /* struct slice: by the new side's key, and then by the old side's */
	json_t *threads;
	uint64_t bucket_ns, bucket_count;
};

/* Numbers texts in the order in which they come, and lists them. */
struct text_list {
	GHashTable *indices;
	json_t *texts;
};

static uint32_t text_list_add(struct text_list *list, const char *text)
{
	gpointer index;

	if (!g_hash_table_lookup_extended(list->indices, text, NULL, &index)) {
		index = GUINT_TO_POINTER(g_hash_table_size(list->indices));
		g_hash_table_insert(list->indices, (gpointer)text, index);
		json_array_append_new(list->texts, json_string_nocheck(text));
	}
	return GPOINTER_TO_UINT(index);
}

static json_t *describe_thread(const struct sampled_threads *threads, const struct sampled_thread *thread)
{
	if (threads->many_hosts)
		return json_sprintf("%s %d on %s", thread->comm, (int)thread->tid, thread->host);
	return json_sprintf("%s %d", thread->comm, (int)thread->tid);
}

static void slice_by_time(struct page_data *data, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	OWNED(sampled_threads) threads = sampled_threads_create(selection);
	unsigned shift = growing_bucket_shift(profile->last_time - profile->first_time);
	uint64_t first_bucket = profile->first_time >> shift;

	data->bucket_ns = UINT64_C(1) << shift;
	data->bucket_count = (profile->last_time >> shift) - first_bucket + 1;
	for (size_t i = 0; i < threads->list->len; i++)
		json_array_append_new(data->threads, describe_thread(threads, threads->list->pdata[i]));
	for (size_t key = 0; key < profile_key_count(profile); key++) {
		const struct row *row = selection->key_rows[key];
		struct slice slice = { 0 };

		if (row) {
			uint64_t bucket = MAX(profile_value(profile, row, COLUMN_TIME) >> shift, first_bucket);

			slice.thread = sampled_thread_of(threads, row)->index;
			slice.bucket = MIN(bucket - first_bucket, data->bucket_count - 1);
		}
		g_array_append_val(data->slices, slice);
	}
}

/* Thread ids differ between runs, so a difference is filtered by command. */
static void slice_by_command(struct page_data *data, const struct selection *new)
{
	g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
	struct text_list commands = { indices, data->threads };

	data->bucket_count = 1;
	for (const struct selection *side = new; side; side = side->old) {
		for (size_t key = 0; key < profile_key_count(side->profile); key++) {
			const struct row *row = side->key_rows[key];
			struct slice slice = { 0 };

			if (row)
				slice.thread = text_list_add(&commands, profile_text(side->profile, row, COLUMN_COMM));
			g_array_append_val(data->slices, slice);
		}
	}
}

static void write_slices(struct output *output, const GArray *slices)
{
	text_string(output->text, ",\"slices\":[");
	for (size_t i = 0; i < slices->len; i++) {
		output_json_element(output, i, g_array_index(slices, struct slice, i).thread);
		output_json_element(output, 1, g_array_index(slices, struct slice, i).bucket);
	}
	text_char(output->text, ']');
}

/* A timer's periods are all multiples of one, and dividing by it halves the page. */
static uint64_t common_period(const struct selection *selection)
{
	uint64_t divisor = 0;

	for (const struct row *row = NULL; divisor != 1 && (row = selection_next(selection, row));) {
		for (uint64_t rest = row->period; divisor != rest && rest;) {
			uint64_t remainder = divisor % rest;

			divisor = rest;
			rest = remainder;
		}
	}
	return MAX(divisor, 1);
}

static void write_side(struct output *output, const char *name, const struct flame_side *side, size_t first_slice)
{
	const struct selection *selection = side->selection;
	uint64_t unit = common_period(selection);
	size_t count = 0;

	output_printf(output, ",\"%s\":{\"runs\":%u,\"periodUnit\":%" G_GUINT64_FORMAT ",\"rows\":[", name, side->runs,
		      unit);
	for (const struct row *row = NULL; (row = selection_next(selection, row));) {
		output_json_element(output, count++, side->row_nodes[selection_row_index(selection, row)]);
		output_json_element(output, 1, first_slice + row->key);
		if (row->period == unit)
			text_string(output->text, ",1");
		else
			output_json_element(output, 1, row->period / unit);
	}
	text_string(output->text, "]}");
}

static void write_tree(struct output *output, const struct stack_tree *tree)
{
	text_string(output->text, ",\"nodes\":[0,0");
	for (node_id id = NODE_ROOT + 1; id < stack_tree_count(tree); id++) {
		struct stack_node node = stack_tree_at(tree, id);

		output_json_element(output, 1, id - node.parent);
		output_json_element(output, 1, node.caption);
	}
	text_char(output->text, ']');
}

static void write_captions(struct output *output, const struct captions *captions)
{
	g_autoptr(GHashTable) indices = g_hash_table_new(g_str_hash, g_str_equal);
	struct text_list objects = { indices, json_array() };
	json_t *names = json_array();

	text_string(output->text, ",\"captions\":[");
	for (caption_id id = 0; id < captions_count(captions); id++) {
		const struct caption *caption = captions_at(captions, id);

		json_array_append_new(names, json_string_nocheck(caption->name));
		output_json_element(output, id, caption->kind);
		output_json_element(output, 1, text_list_add(&objects, caption->object ? caption->object->name : ""));
	}
	text_string(output->text, "],");
	output_json_members(output, json_pack("{so so}", "names", names, "objects", objects.texts));
}

static void write_data(struct output *output, const struct flame *flame)
{
	const struct selection *selection = flame->new.selection;
	g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(struct slice));
	struct page_data data = { .slices = slices, .threads = json_array() };

	(selection->old ? slice_by_command : slice_by_time)(&data, selection);
	text_char(output->text, '{');
	output_json_members(output, json_pack("{ss ss sb sI sI sI so}", "title", flame->title, "event",
					      selection->event->name, "isTime", selection->is_time, "samples",
					      (json_int_t)selection->samples, "bucketNs", (json_int_t)data.bucket_ns,
					      "bucketCount", (json_int_t)data.bucket_count, "threads", data.threads));
	write_captions(output, flame->tree->captions);
	write_tree(output, flame->tree);
	write_slices(output, slices);
	write_side(output, "new", &flame->new, 0);
	if (selection->old)
		write_side(output, "old", &flame->old, profile_key_count(selection->profile));
	text_char(output->text, '}');
}

void flame_write_html(struct output *output, const struct flame *flame)
{
	const char *mark = strstr(page, DATA_MARK);

	text_bytes(output->text, page, mark - page);
	write_data(output, flame);
	text_string(output->text, mark + strlen(DATA_MARK));
}
