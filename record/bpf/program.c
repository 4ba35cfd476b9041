#include "record/bpf/program.h"

#include "common/cli/suggest.h"
#include "record/bpf/compile.h"
#include "record/bpf/payload_types.h"
#include "record/events/terms.h"

#include <bpf/bpf.h>
#include <inttypes.h>

struct channel {
	const struct bpf_map *map;
	const struct live_event *event;
};

struct user_program {
	struct bpf_unit *unit;
	GArray *channels; /* struct channel */
};

static bool is_map_term(const struct term *term)
{
	return g_str_has_prefix(term->key, "map:");
}

static bool is_identifier(const char *text)
{
	return text && g_regex_match_simple("^[A-Za-z_]\\w*$", text, G_REGEX_RAW, 0);
}

/* The names in /type=NAME/, on the program itself and on the events before it. */
static GPtrArray *wanted_types(const struct phrase *phrase, const struct event_list *list)
{
	GPtrArray *names = g_ptr_array_new();

	for (size_t i = 0; i < list->events->len; i++)
		if (is_identifier(event_list_at(list, i)->payload_type))
			g_ptr_array_add(names, event_list_at(list, i)->payload_type);
	for (size_t i = 0; phrase->terms && i < phrase->terms->len; i++) {
		const struct term *term = phrase->terms->pdata[i];

		if (g_str_equal(term->key, "type") && is_identifier(term->value))
			g_ptr_array_add(names, term->value);
	}
	return names;
}

static struct bpf_unit *open_source(const char *path, const GPtrArray *types, const char *keyword, bool verbose,
				    GError **error)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < types->len; i++)
		g_ptr_array_add(kept, g_strconcat(keyword, types->pdata[i], NULL));
	g_ptr_array_add(kept, NULL);

	g_autoptr(GBytes) image = bpf_compile(path, (const char *const *)kept->pdata, verbose, error);

	return image ? bpf_unit_open(image, path, verbose, error) : NULL;
}

static bool has_a_type(const struct bpf_unit *unit, const GPtrArray *types)
{
	for (size_t i = 0; i < types->len; i++)
		if (payload_type_find(bpf_object__btf(unit->object), types->pdata[i]))
			return true;
	return false;
}

/* Only the compiler can tell whether a name is a struct's or a typedef. */
static struct bpf_unit *compile(const struct phrase *phrase, const struct event_list *list, GError **error)
{
	g_autoptr(GPtrArray) types = wanted_types(phrase, list);
	OWNED(bpf_unit) as_structs = open_source(phrase->name, types, "struct ", list->verbosity, error);
	bool is_done = !as_structs || !types->len || has_a_type(as_structs, types);

	return (is_done ? NULL : open_source(phrase->name, types, "", false, NULL)) ?: g_steal_pointer(&as_structs);
}

static struct bpf_unit *open_object(const char *path, bool verbose, GError **error)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
	g_autoptr(GBytes) image = file ? g_mapped_file_get_bytes(file) : NULL;

	return image ? bpf_unit_open(image, path, verbose, error) : NULL;
}

/* Its author could not know how many CPUs this machine has, and each needs a slot. */
static GPtrArray *size_event_arrays(const struct bpf_unit *unit)
{
	GPtrArray *arrays = g_ptr_array_new();

	for (struct bpf_map *map = NULL; (map = bpf_object__next_map(unit->object, map));) {
		if (bpf_map__type(map) != BPF_MAP_TYPE_PERF_EVENT_ARRAY)
			continue;
		bpf_map__set_max_entries(map, MAX((int64_t)bpf_map__max_entries(map), libbpf_num_possible_cpus()));
		g_ptr_array_add(arrays, map);
	}
	return arrays;
}

static const struct bpf_map *find_map(const struct bpf_unit *unit, const char *name, GError **error)
{
	struct suggestion suggestion = { .typed = name };

	for (struct bpf_map *map = NULL; (map = bpf_object__next_map(unit->object, map));) {
		if (g_str_equal(bpf_map__name(map), name))
			return map;
		suggestion_offer(&suggestion, bpf_map__name(map));
	}

	g_autofree char *advice = suggestion_text(&suggestion);

	fail(error, "%s has no map '%s'%s", unit->name, name, advice);
	return NULL;
}

static void add_channel(struct user_program *program, const struct bpf_map *map, struct live_event *event)
{
	/* The map takes no event that is inherited. */
	event->terms.inherit = CHOICE_NO;
	event->is_connected = true;
	g_array_append_vals(program->channels, &(struct channel){ map, event }, 1);
}

static bool connect_named(struct user_program *program, const struct bpf_map *map, const char *name,
			  const struct event_list *list, GError **error)
{
	if (bpf_map__type(map) != BPF_MAP_TYPE_PERF_EVENT_ARRAY)
		return fail(error, "the map '%s' is no BPF_MAP_TYPE_PERF_EVENT_ARRAY", bpf_map__name(map));
	for (size_t i = 0; i < list->events->len; i++) {
		if (g_str_equal(event_list_at(list, i)->name, name)) {
			add_channel(program, map, event_list_at(list, i));
			return true;
		}
	}
	return fail(error, "no event before it is called '%s'; start with -e bpf-output/name=%s/", name, name);
}

static bool set_elements(const struct bpf_map *map, uint64_t first, uint64_t last, uint64_t value, GError **error)
{
	size_t size = bpf_map__value_size(map);
	const uint8_t *bytes = (const uint8_t *)&value + (G_BYTE_ORDER == G_BIG_ENDIAN ? sizeof(value) - size : 0);

	if (bpf_map__type(map) != BPF_MAP_TYPE_ARRAY || size > sizeof(value))
		return fail(error, "the map '%s' is no BPF_MAP_TYPE_ARRAY of numbers", bpf_map__name(map));
	if (size < sizeof(value) && value >> size * CHAR_BIT)
		return fail(error, "%" PRIu64 " does not fit the %zu-byte values of '%s'", value, size,
			    bpf_map__name(map));
	if (first > last || last >= bpf_map__max_entries(map))
		return fail(error, "the indexes of '%s' run from 0 to %u", bpf_map__name(map),
			    bpf_map__max_entries(map) - 1);
	for (uint32_t index = first; index <= last; index++)
		if (bpf_map_update_elem(bpf_map__fd(map), &index, bytes, BPF_ANY) < 0)
			return fail_errno(error, "cannot set '%s'", bpf_map__name(map));
	return true;
}

/* @indexes is "", "all" or a list such as 0,3...5. */
static bool set_values(const struct bpf_map *map, const char *indexes, const struct term *term, GError **error)
{
	g_auto(GStrv) ranges = g_strsplit(indexes, ",", -1);
	uint64_t value = 0, first = 0, last = 0;

	if (!term_number(term, &value, error))
		return false;
	if (!*indexes || g_str_equal(indexes, "all"))
		return set_elements(map, 0, bpf_map__max_entries(map) - 1, value, error);
	for (char **range = ranges; *range; range++) {
		g_auto(GStrv) ends = g_strsplit(*range, "...", 2);

		if (!cli_u64(&first, ends[0] ?: "", error) || !cli_u64(&last, ends[1] ?: ends[0], error) ||
		    !set_elements(map, first, last, value, error))
			return false;
	}
	return true;
}

static bool apply_map_term(struct user_program *program, const struct term *term, const struct event_list *list,
			   GError **error)
{
	g_auto(GStrv) parts =
		g_regex_split_simple("^map:(.+)\\.(event|value)(?:\\[(.*)\\])?$", term->key, G_REGEX_RAW, 0);

	if (g_strv_length(parts) < 4 || !term->value)
		return fail(error, "'%s' is neither map:NAME.event=EVENT nor map:NAME.value=N", term->key);

	const struct bpf_map *map = find_map(program->unit, parts[1], error);

	if (map && g_str_equal(parts[2], "event"))
		return connect_named(program, map, term->value, list, error);
	return map && set_values(map, parts[3], term, error);
}

static struct live_event *spare_output(struct event_list *list)
{
	for (size_t i = 0; i < list->events->len; i++) {
		struct live_event *event = event_list_at(list, i);

		if (live_event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT) && !event->is_connected)
			return event;
	}
	return event_list_add(list, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, "bpf-output");
}

static bool apply_terms(struct user_program *program, const struct phrase *phrase, const GPtrArray *event_arrays,
			struct event_list *list, GError **error)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();

	for (size_t i = 0; phrase->terms && i < phrase->terms->len; i++) {
		if (!is_map_term(phrase->terms->pdata[i]))
			g_ptr_array_add(others, phrase->terms->pdata[i]);
		else if (!apply_map_term(program, phrase->terms->pdata[i], list, error))
			return false;
	}
	if (program->channels->len || !event_arrays->len)
		return !others->len || fail(error, "'%s' belongs on an event", ((struct term *)others->pdata[0])->key);
	if (event_arrays->len > 1)
		return fail(error, "it has %u perf event arrays; connect them with terms such as map:%s.event=EVENT",
			    event_arrays->len, bpf_map__name(event_arrays->pdata[0]));

	struct live_event *event = spare_output(list);

	add_channel(program, event_arrays->pdata[0], event);
	return terms_apply(others, event, error);
}

struct user_program *user_program_create(const struct phrase *phrase, struct event_list *list, GError **error)
{
	OWNED(user_program) program = g_new0(struct user_program, 1);

	program->channels = g_array_new(FALSE, FALSE, sizeof(struct channel));
	if (*phrase->modifiers)
		fail(error, "%s takes no modifiers; put them on its bpf-output event", phrase->name);
	else if (g_str_has_suffix(phrase->name, ".c"))
		program->unit = compile(phrase, list, error);
	else
		program->unit = open_object(phrase->name, list->verbosity, error);
	if (!program->unit)
		return NULL;

	g_autoptr(GPtrArray) event_arrays = size_event_arrays(program->unit);

	if (!bpf_object__next_program(program->unit->object, NULL)) {
		fail(error, "%s has no program; put a function in a section such as SEC(\"raw_tp/sys_enter\")",
		     phrase->name);
		return NULL;
	}
	if (!bpf_unit_load(program->unit, error))
		return NULL;
	if (!apply_terms(program, phrase, event_arrays, list, error)) {
		g_prefix_error(error, "event '%s': ", phrase->text);
		return NULL;
	}
	return g_steal_pointer(&program);
}

void user_program_destroy(struct user_program *program)
{
	if (!program)
		return;
	bpf_unit_destroy(program->unit);
	g_array_unref(program->channels);
	g_free(program);
}

bool user_program_start(struct user_program *program, GError **error)
{
	for (size_t i = 0; i < program->channels->len; i++) {
		const struct channel *channel = &g_array_index(program->channels, struct channel, i);

		if (!bpf_map_connect(channel->map, 0, channel->event, error))
			return false;
	}
	return bpf_unit_attach(program->unit, error);
}

void user_program_stop(struct user_program *program)
{
	bpf_unit_detach(program->unit);
}

const struct btf *user_program_btf(const struct user_program *program)
{
	return bpf_object__btf(program->unit->object);
}
