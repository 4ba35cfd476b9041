/* The page: the files under page/, and the profile as JSON in the shape that page/profile.js calls FlameData. */
#include "report/output/json.h"
#include "report/stacks/threads.h"
#include "report/views/flame/flame.h"

#define DATA_MARK "@DATA@"
/* The strip's buckets are a power of two wide, so that each of the profile's falls into one of them. */
#define FEWEST_BUCKETS 128
#define SHORTEST_BUCKET_NS (1 << 20)

static const char page[] = {
#include <flame_page.h>
	0
};

/* The columns of a row. A row of a difference has a command for its thread, and is all in one bucket. */
struct page_row {
	uint32_t node, thread, bucket;
	uint64_t period;
};

struct page_data {
	GArray *rows; /* struct page_row: the old side's, then the new side's */
	json_t *threads;
	size_t old_row_count;
	uint64_t bucket_ns, bucket_count;
};

static json_t *describe_thread(const struct sampled_threads *threads, const struct sampled_thread *thread)
{
	if (threads->many_hosts)
		return json_sprintf("%s %d on %s", thread->comm, (int)thread->tid, thread->host);
	return json_sprintf("%s %d", thread->comm, (int)thread->tid);
}

static void gather_timed_rows(struct page_data *data, const struct flame_side *side)
{
	const struct profile *profile = side->selection->profile;
	OWNED(sampled_threads) threads = sampled_threads_create(side->selection);
	unsigned shift =
		g_bit_storage(MAX((profile->last_time - profile->first_time) / FEWEST_BUCKETS, SHORTEST_BUCKET_NS)) - 1;
	uint64_t first_bucket = profile->first_time >> shift;

	data->bucket_ns = UINT64_C(1) << shift;
	data->bucket_count = (profile->last_time >> shift) - first_bucket + 1;
	for (size_t i = 0; i < threads->list->len; i++)
		json_array_append_new(data->threads, describe_thread(threads, threads->list->pdata[i]));
	for (const struct row *row = NULL; (row = selection_next(side->selection, row));) {
		uint64_t bucket = MAX(profile_value(profile, row, COLUMN_TIME) >> shift, first_bucket) - first_bucket;
		struct page_row added = { side->row_nodes[selection_row_index(side->selection, row)],
					  sampled_thread_of(threads, row)->index, MIN(bucket, data->bucket_count - 1),
					  row->period };

		g_array_append_val(data->rows, added);
	}
}

/* Thread ids differ between runs, so a difference is filtered by command. */
static void gather_compared_rows(struct page_data *data, const struct flame_side *side, GHashTable *commands)
{
	for (const struct row *row = NULL; (row = selection_next(side->selection, row));) {
		const char *comm = profile_text(side->selection->profile, row, COLUMN_COMM);
		gpointer index;

		if (!g_hash_table_lookup_extended(commands, comm, NULL, &index)) {
			index = GUINT_TO_POINTER(g_hash_table_size(commands));
			g_hash_table_insert(commands, (gpointer)comm, index);
			json_array_append_new(data->threads, json_string_nocheck(comm));
		}

		struct page_row added = { side->row_nodes[selection_row_index(side->selection, row)],
					  GPOINTER_TO_UINT(index), 0, row->period };

		g_array_append_val(data->rows, added);
	}
}

static void gather_rows(struct page_data *data, const struct flame *flame)
{
	g_autoptr(GHashTable) commands = g_hash_table_new(g_str_hash, g_str_equal);

	if (!flame->old.selection) {
		gather_timed_rows(data, &flame->new);
		return;
	}
	data->bucket_count = 1;
	gather_compared_rows(data, &flame->old, commands);
	data->old_row_count = data->rows->len;
	gather_compared_rows(data, &flame->new, commands);
}

/* A timer's periods are all multiples of one, and dividing by it halves the page. */
static uint64_t common_period(const GArray *rows)
{
	uint64_t divisor = 0;

	for (size_t i = 0; i < rows->len && divisor != 1; i++) {
		for (uint64_t rest = g_array_index(rows, struct page_row, i).period; divisor != rest && rest;) {
			uint64_t remainder = divisor % rest;

			divisor = rest;
			rest = remainder;
		}
	}
	return MAX(divisor, 1);
}

static void write_rows(struct output *output, const GArray *rows)
{
	uint64_t unit = common_period(rows);

	output_printf(output, ",\"periodUnit\":%" G_GUINT64_FORMAT ",\"rows\":[", unit);
	for (size_t i = 0; i < rows->len; i++) {
		const struct page_row *row = &g_array_index(rows, struct page_row, i);

		output_json_element(output, i, row->node);
		output_json_element(output, 1, row->thread);
		output_json_element(output, 1, row->bucket);
		output_json_element(output, 1, row->period / unit);
	}
	text_char(output->text, ']');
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
	json_t *names = json_array(), *objects = json_array();

	text_string(output->text, ",\"captions\":[");
	for (caption_id id = 0; id < captions_count(captions); id++) {
		const struct caption *caption = captions_at(captions, id);
		const char *object = caption->object ? caption->object->name : "";
		gpointer index;

		if (!g_hash_table_lookup_extended(indices, object, NULL, &index)) {
			index = GUINT_TO_POINTER(g_hash_table_size(indices));
			g_hash_table_insert(indices, (gpointer)object, index);
			json_array_append_new(objects, json_string_nocheck(object));
		}
		json_array_append_new(names, json_string_nocheck(caption->name));
		output_json_element(output, id, caption->kind);
		output_json_element(output, 1, GPOINTER_TO_UINT(index));
	}
	text_string(output->text, "],");
	output_json_members(output, json_pack("{so so}", "names", names, "objects", objects));
}

static void write_data(struct output *output, const struct flame *flame)
{
	const struct selection *selection = flame->new.selection;
	g_autoptr(GArray) rows =
		g_array_sized_new(FALSE, FALSE, sizeof(struct page_row), selection->profile->rows->len);
	struct page_data data = { .rows = rows, .threads = json_array() };

	gather_rows(&data, flame);
	text_char(output->text, '{');
	output_json_members(output,
			    json_pack("{ss ss sb sI sb si si sI sI sI so}", "title", flame->title, "event",
				      selection->event->name, "isTime", selection->is_time, "samples",
				      (json_int_t)selection->samples, "isDifference", flame->old.selection != NULL,
				      "newRuns", flame->new.runs, "oldRuns", flame->old.runs, "oldRowCount",
				      (json_int_t)data.old_row_count, "bucketNs", (json_int_t)data.bucket_ns,
				      "bucketCount", (json_int_t)data.bucket_count, "threads", data.threads));
	write_captions(output, flame->tree->captions);
	write_tree(output, flame->tree);
	write_rows(output, rows);
	text_char(output->text, '}');
}

void flame_write_html(struct output *output, const struct flame *flame)
{
	const char *mark = strstr(page, DATA_MARK);

	text_bytes(output->text, page, mark - page);
	write_data(output, flame);
	text_string(output->text, mark + strlen(DATA_MARK));
}
