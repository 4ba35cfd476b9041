/* Reads recordings into a profile: each into its own, side by side, and those merged in the order they were given. */
#include "common/cli/progress.h"
#include "report/model/profile.h"

#define SAMPLES_PER_PROGRESS 4096

struct part {
	size_t index;
	struct profile *profile;
	GError *error;
	GThread *thread;
	struct inputs *inputs;
	const struct profile_opts *opts;
};

static struct profile *load_one(struct inputs *inputs, size_t index, const struct profile_opts *opts, GError **error)
{
	OWNED(profile) profile = profile_create(inputs, opts);
	struct stream_opts streaming = { .stacks = opts->stacks,
					 .one_unknown = opts->one_unknown,
					 .nameless = opts->nameless,
					 .nameless_kernel = opts->nameless_kernel,
					 .any_order = !opts->timeline,
					 .detail = opts->detail };
	OWNED(stream) stream = stream_open(inputs, index, profile->locations, &streaming, error);
	struct progress progress = progress_begin("reading");
	size_t count = 0;

	if (!stream)
		return NULL;

	const struct reader_status *status = reader_status(stream_reader(stream));

	for (const struct stream_item *item; (item = stream_next(stream));) {
		profile_queue(profile, stream, item);
		if (++count % SAMPLES_PER_PROGRESS == 0 && inputs->list->len == 1)
			progress_update(&progress, status->bytes_read, status->data_size);
	}
	progress_end(&progress);
	profile_end_stream(profile, stream);
	return stream_finish(stream, error) ? g_steal_pointer(&profile) : NULL;
}

static void *load_part(void *pointer)
{
	struct part *part = pointer;

	part->profile = load_one(part->inputs, part->index, part->opts, &part->error);
	return NULL;
}

static struct profile *load_many(struct inputs *inputs, const struct profile_opts *opts, GError **error)
{
	size_t count = inputs->list->len, started = 0;
	g_autofree struct part *parts = g_new0(struct part, count);
	struct progress progress = progress_begin("merging");
	OWNED(profile) merged = NULL;
	GError *failure = NULL;

	for (size_t i = 0; i < (failure ? started : count); i++) {
		for (; !failure && started < MIN(count, i + g_get_num_processors()); started++) {
			parts[started] = (struct part){ .index = started, .inputs = inputs, .opts = opts };
			parts[started].thread = g_thread_new("read", load_part, &parts[started]);
		}
		g_thread_join(parts[i].thread);

		OWNED(profile) part = parts[i].profile;
		g_autoptr(GError) part_failure = parts[i].error;

		if (!part && !failure)
			failure = g_steal_pointer(&part_failure);
		else if (!merged)
			merged = g_steal_pointer(&part);
		else if (part)
			profile_merge(merged, part);
		progress_update(&progress, i + 1, count);
	}
	progress_end(&progress);
	if (!failure)
		return g_steal_pointer(&merged);
	g_propagate_error(error, failure);
	return NULL;
}

struct profile *profile_load(struct inputs *inputs, const struct profile_opts *opts, GError **error)
{
	struct profile *profile =
		inputs->list->len == 1 ? load_one(inputs, 0, opts, error) : load_many(inputs, opts, error);

	if (profile)
		profile_seal(profile);
	return profile;
}
