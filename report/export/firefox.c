/*
 * The Firefox Profiler's processed format, which it upgrades from whatever version a file states. In this version
 * each thread has its own tables of functions, frames and stacks. A frame is a function here, so they share indices.
 */
#include "common/cli/escape.h"
#include "report/export/formats.h"
#include "report/output/json.h"
#include "report/stacks/stack_tree.h"
#include "report/stacks/threads.h"

#define PROCESSED_VERSION 55
#define GECKO_VERSION 31
#define RESOURCE_LIBRARY 1

/* Dense indices for the few ids that one thread uses, out of those of the whole profile. */
struct subset {
	GArray *ids;	   /* uint32_t, by index */
	uint32_t *indices; /* by id: the index plus one, or 0 */
};

struct timed_sample {
	uint64_t elapsed_ns, period;
	node_id node;
	bool waits;
};

struct writer {
	struct output *output;
	const struct selection *selection;
	struct stack_tree *tree;
	node_id *row_nodes;
	struct sampled_threads *threads;
	struct subset libraries;		  /* of the profile, by object id */
	struct subset nodes, captions, resources; /* of the thread that is being written; resources by object id */
	GArray *unseen;				  /* node_id */
};

static struct subset subset_make(size_t id_count)
{
	return (struct subset){ g_array_new(FALSE, FALSE, sizeof(uint32_t)), g_new0(uint32_t, id_count) };
}

static void subset_deinit(struct subset *subset)
{
	g_array_unref(subset->ids);
	g_free(subset->indices);
}

static uint32_t subset_id(const struct subset *subset, size_t index)
{
	return g_array_index(subset->ids, uint32_t, index);
}

static uint32_t subset_add(struct subset *subset, uint32_t id)
{
	if (!subset->indices[id])
		subset->indices[id] = g_array_append_val(subset->ids, id)->len;
	return subset->indices[id] - 1;
}

static void subset_clear(struct subset *subset)
{
	for (size_t i = 0; i < subset->ids->len; i++)
		subset->indices[subset_id(subset, i)] = 0;
	g_array_set_size(subset->ids, 0);
}

/* A stack's prefix must come before it. */
static uint32_t add_stack(struct writer *writer, node_id leaf)
{
	for (node_id id = leaf; id != NODE_ROOT && !writer->nodes.indices[id];
	     id = stack_tree_at(writer->tree, id).parent)
		g_array_append_val(writer->unseen, id);
	for (; writer->unseen->len; writer->unseen->len--)
		subset_add(&writer->nodes, g_array_index(writer->unseen, node_id, writer->unseen->len - 1));
	return subset_add(&writer->nodes, leaf);
}

static void put(struct writer *writer, const char *text)
{
	text_string(writer->output->text, text);
}

static void put_separator(struct writer *writer, size_t index)
{
	output_drain(writer->output);
	if (index)
		text_char(writer->output->text, ',');
}

/* A column that has one value throughout. */
static void put_constant(struct writer *writer, const char *name, const char *value, size_t count)
{
	put(writer, ",\"");
	put(writer, name);
	put(writer, "\":[");
	for (size_t i = 0; i < count; i++) {
		put_separator(writer, i);
		put(writer, value);
	}
	put(writer, "]");
}

/* The column 0, 1, 2... from @first. */
static void put_counting(struct writer *writer, const char *name, size_t first, size_t count)
{
	output_printf(writer->output, ",\"%s\":[", name);
	for (size_t i = 0; i < count; i++)
		output_json_element(writer->output, i, first + i);
	put(writer, "]");
}

static void begin_table(struct writer *writer, const char *name, size_t length)
{
	output_printf(writer->output, ",\"%s\":{\"length\":%zu", name, length);
}

/* Most periods are the one before, and its digits are copied. */
static void put_periods(struct writer *writer, const struct timed_sample *samples, size_t count, bool cpu_us)
{
	g_autoptr(GString) last_text = g_string_new(NULL);
	uint64_t last = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t value = !cpu_us ? samples[i].period : samples[i].waits ? 0 : samples[i].period / 1000;

		if (!i || value != last)
			text_unsigned(g_string_truncate(last_text, 0), last = value, 0);
		put_separator(writer, i);
		text_bytes(writer->output->text, last_text->str, last_text->len);
	}
}

static void write_samples(struct writer *writer, const struct timed_sample *samples, size_t count)
{
	begin_table(writer, "samples", count);
	put(writer, ",\"weightType\":\"samples\",\"stack\":[");
	for (size_t i = 0; i < count; i++)
		output_json_element(writer->output, i, add_stack(writer, samples[i].node));
	put(writer, "],\"time\":[");
	for (size_t i = 0; i < count; i++) {
		put_separator(writer, i);
		text_fixed(writer->output->text, samples[i].elapsed_ns / 1000, 3, 0);
	}
	put(writer, "],\"weight\":[");
	put_periods(writer, samples, count, false);
	/* The Profiler ranks threads and draws their activity by this column. */
	if (writer->selection->is_time) {
		put(writer, "],\"threadCPUDelta\":[");
		put_periods(writer, samples, count, true);
	}
	put(writer, "]}");
}

static void write_stacks(struct writer *writer)
{
	size_t count = writer->nodes.ids->len;

	begin_table(writer, "stackTable", count);
	put(writer, ",\"frame\":[");
	for (size_t i = 0; i < count; i++) {
		caption_id caption = stack_tree_at(writer->tree, subset_id(&writer->nodes, i)).caption;

		output_json_element(writer->output, i, subset_add(&writer->captions, caption));
	}
	put(writer, "],\"prefix\":[");
	for (size_t i = 0; i < count; i++) {
		node_id parent = stack_tree_at(writer->tree, subset_id(&writer->nodes, i)).parent;

		put_separator(writer, i);
		if (parent == NODE_ROOT)
			put(writer, "null");
		else
			text_unsigned(writer->output->text, subset_add(&writer->nodes, parent), 0);
	}
	put(writer, "]}");
}

static const struct caption *caption_at(const struct writer *writer, size_t index)
{
	return captions_at(writer->tree->captions, subset_id(&writer->captions, index));
}

static const struct object *object_at(const struct writer *writer, const struct subset *subset, size_t index)
{
	return object_table_at(writer->selection->inputs->objects, subset_id(subset, index));
}

static void write_frames(struct writer *writer)
{
	size_t count = writer->captions.ids->len;

	begin_table(writer, "frameTable", count);
	put_counting(writer, "func", 0, count);
	put_constant(writer, "address", "-1", count);
	put_constant(writer, "inlineDepth", "0", count);
	put_constant(writer, "subcategory", "0", count);
	put_constant(writer, "innerWindowID", "0", count);
	put_constant(writer, "nativeSymbol", "null", count);
	put_constant(writer, "line", "null", count);
	put_constant(writer, "column", "null", count);
	put(writer, ",\"category\":[");
	for (size_t i = 0; i < count; i++)
		output_json_element(writer->output, i, caption_at(writer, i)->kind);
	put(writer, "]}");
}

static void write_functions(struct writer *writer)
{
	size_t count = writer->captions.ids->len;

	begin_table(writer, "funcTable", count);
	put_counting(writer, "name", 0, count);
	put_constant(writer, "isJS", "false", count);
	put_constant(writer, "relevantForJS", "false", count);
	put_constant(writer, "fileName", "null", count);
	put_constant(writer, "lineNumber", "null", count);
	put_constant(writer, "columnNumber", "null", count);
	put(writer, ",\"resource\":[");
	for (size_t i = 0; i < count; i++) {
		const struct object *object = caption_at(writer, i)->object;

		put_separator(writer, i);
		text_signed(writer->output->text, object ? (int64_t)subset_add(&writer->resources, object->id) : -1, 0);
	}
	put(writer, "]}");
}

/* The strings are the names of the functions, and then those of the resources. */
static void write_resources_and_strings(struct writer *writer)
{
	size_t count = writer->resources.ids->len;
	json_t *strings = json_array();

	begin_table(writer, "resourceTable", count);
	put_counting(writer, "name", writer->captions.ids->len, count);
	put_constant(writer, "host", "null", count);
	put_constant(writer, "type", G_STRINGIFY(RESOURCE_LIBRARY), count);
	put(writer, ",\"lib\":[");
	for (size_t i = 0; i < count; i++)
		output_json_element(writer->output, i,
				    subset_add(&writer->libraries, subset_id(&writer->resources, i)));
	put(writer, "]},\"stringArray\":");
	for (size_t i = 0; i < writer->captions.ids->len; i++)
		json_array_append_new(strings, json_string_nocheck(caption_at(writer, i)->name));
	for (size_t i = 0; i < count; i++)
		json_array_append_new(strings, json_string_nocheck(object_at(writer, &writer->resources, i)->name));
	output_json(writer->output, strings, JSON_COMPACT);
}

static json_t *task_id(const struct writer *writer, const struct sampled_thread *thread, uint32_t id)
{
	return writer->threads->many_hosts ? json_sprintf("%d@%s", (int)id, thread->host) : json_sprintf("%d", (int)id);
}

static void write_thread(struct writer *writer, const struct sampled_thread *thread, const struct timed_sample *samples,
			 size_t count)
{
	bool is_main = thread->pid == thread->tid;

	put(writer, "{");
	output_json_members(writer->output,
			    json_pack("{ss ss* so so sb}", "name", thread->comm, "processName",
				      is_main ? thread->comm : NULL, "pid", task_id(writer, thread, thread->pid), "tid",
				      task_id(writer, thread, thread->tid), "isMainThread", is_main));
	put(writer, ",\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
		    "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],"
		    "\"markers\":{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],\"phase\":[],"
		    "\"category\":[]},"
		    "\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]}");
	write_samples(writer, samples, count);
	write_stacks(writer);
	write_frames(writer);
	write_functions(writer);
	write_resources_and_strings(writer);
	put(writer, "}");
	subset_clear(&writer->nodes);
	subset_clear(&writer->captions);
	subset_clear(&writer->resources);
}

static int compare_times(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;

	return (a->elapsed_ns > b->elapsed_ns) - (a->elapsed_ns < b->elapsed_ns);
}

static void sort_by_time(struct timed_sample *samples, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (compare_times(&samples[i - 1], &samples[i]) > 0) {
			qsort(samples, count, sizeof(*samples), compare_times);
			return;
		}
	}
}

/* The samples of one thread after another. Each thread's entry in @ends says where its own end. */
static struct timed_sample *gather_samples(const struct writer *writer, size_t *ends)
{
	const struct selection *selection = writer->selection;
	const struct profile *profile = selection->profile;
	struct timed_sample *samples = g_new(struct timed_sample, selection->samples);

	for (const struct row *row = NULL; (row = selection_next(selection, row));)
		ends[sampled_thread_of(writer->threads, row)->index + 1] += row->samples;
	for (size_t i = 1; i < writer->threads->list->len; i++)
		ends[i] += ends[i - 1];
	for (size_t i = 0; i < profile->timeline->len; i++) {
		const struct moment *moment = &g_array_index(profile->timeline, struct moment, i);
		const struct row *row = &g_array_index(profile->rows, struct row, moment->row);

		if (selection->chosen[row->event])
			samples[ends[sampled_thread_of(writer->threads, row)->index]++] =
				(struct timed_sample){ moment->time - MIN(moment->time, profile->first_time),
						       moment->period, writer->row_nodes[moment->row],
						       selection->input.wall &&
							       profile_value(profile, row, COLUMN_WAITING) };
	}
	return samples;
}

static void write_threads(struct writer *writer)
{
	const GPtrArray *threads = writer->threads->list;
	g_autofree size_t *ends = g_new0(size_t, threads->len + 1);
	g_autofree struct timed_sample *samples = gather_samples(writer, ends);

	for (size_t i = 0, start = 0; i < threads->len && !writer->output->closed; start = ends[i++]) {
		put_separator(writer, i);
		sort_by_time(samples + start, ends[i] - start);
		write_thread(writer, threads->pdata[i], samples + start, ends[i] - start);
	}
}

/* Breakpad's id is the first 16 bytes of the build id, read as a little-endian GUID, and then an age of 0. */
static json_t *breakpad_id(const struct build_id *id)
{
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
		text_hex_zeros(text, id->bytes[order[i]], 2);
	return json_sprintf("%s0", g_string_ascii_up(text)->str);
}

static json_t *make_libraries(const struct writer *writer)
{
	json_t *libraries = json_array();

	for (size_t i = 0; i < writer->libraries.ids->len; i++) {
		const struct object *object = object_at(writer, &writer->libraries, i);
		g_autofree char *path = escape_name(object->path ?: "");
		struct build_id_text id = build_id_text(&object->build_id);

		json_array_append_new(libraries, json_pack("{ss ss ss ss so ss? ss}", "name", object->name, "debugName",
							   object->name, "path", path, "debugPath", path, "breakpadId",
							   breakpad_id(&object->build_id), "codeId",
							   object->build_id.size ? id.text : NULL, "arch", ""));
	}
	return libraries;
}

/* The usual time between two samples of a busy thread. The timeline draws each sample this wide. */
static double interval_ms(const struct selection *selection)
{
	const struct perf_event_attr *attr = &selection->event->attr;

	if (attr->freq && attr->sample_freq)
		return 1e3 / (double)attr->sample_freq;
	return selection->is_time && attr->sample_period > 1000 ? (double)attr->sample_period / 1e6 : 1;
}

static json_t *make_meta(const struct selection *selection)
{
	/* The first grey category is the default one. */
	static const char *const colours[CAPTION_KIND_COUNT] = { "yellow", "orange", "green", "lightblue", "grey" };
	const struct profile *profile = selection->profile;
	double start_ms = profile->epoch_ns ? (double)(profile->epoch_ns + profile->first_time) / 1e6 : 0;
	json_t *categories = json_array();

	for (enum caption_kind kind = 0; kind < CAPTION_KIND_COUNT; kind++)
		json_array_append_new(categories, json_pack("{ss ss s[s]}", "name", caption_kind_name(kind), "color",
							    colours[kind], "subcategories", "Other"));
	return json_pack("{si si ss ss sf sf si si so s[] sb sb sb sb s{ss ss ss}}", "version", GECKO_VERSION,
			 "preprocessedProfileVersion", PROCESSED_VERSION, "product", selection->event->name,
			 "importedFrom", "rep export", "interval", interval_ms(selection), "startTime", start_ms,
			 "processType", 0, "stackwalk", 1, "categories", categories, "markerSchema", "symbolicated",
			 true, "symbolicationNotSupported", true, "usesOnlyOneStackType", true,
			 "sourceCodeIsNotOnSearchfox", true, "sampleUnits", "time", "ms", "eventDelay", "ms",
			 "threadCPUDelta", "µs");
}

static void write_firefox(struct output *output, const struct selection *selection)
{
	OWNED(stack_tree) tree = stack_tree_create(MATCH_EXACTLY);
	OWNED(sampled_threads) threads = sampled_threads_create(selection);
	g_autofree node_id *row_nodes = stack_tree_add(tree, selection, false);
	g_autoptr(GArray) unseen = g_array_new(FALSE, FALSE, sizeof(node_id));
	size_t object_count = object_table_count(selection->inputs->objects);
	struct writer writer = {
		.output = output,
		.selection = selection,
		.tree = tree,
		.row_nodes = row_nodes,
		.threads = threads,
		.libraries = subset_make(object_count),
		.nodes = subset_make(stack_tree_count(tree)),
		.captions = subset_make(captions_count(tree->captions)),
		.resources = subset_make(object_count),
		.unseen = unseen,
	};

	put(&writer, "{\"meta\":");
	output_json(output, make_meta(selection), JSON_COMPACT);
	put(&writer, ",\"threads\":[");
	write_threads(&writer);
	put(&writer, "],\"libs\":");
	output_json(output, make_libraries(&writer), JSON_COMPACT);
	put(&writer, "}\n");
	subset_deinit(&writer.libraries);
	subset_deinit(&writer.nodes);
	subset_deinit(&writer.captions);
	subset_deinit(&writer.resources);
}

const struct export_format firefox_format = {
	.name = "firefox",
	.needs = { .columns = THREAD_COLUMNS | COLUMN_BIT(COLUMN_WAITING),
		   .stacks = true,
		   .detail = DETAIL_INLINES,
		   .timeline = true },
	.write = write_firefox,
};
