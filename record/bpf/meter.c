#include "record/bpf/meter.h"

#include "common/cli/message.h"
#include "common/cli/suggest.h"
#include "format/descriptor.h"
#include "record/bpf/meter.bpf.h"
#include "record/bpf/meter_maps.h"
#include "record/bpf/unit.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>

struct metered {
	int fd;
	struct bpf_prog_info info; /* when it was found */
	char *function;		   /* from its BTF, or NULL */
	struct bpf_unit *unit;	   /* NULL if we could not attach */
};

struct meter {
	GPtrArray *programs; /* struct metered */
	int statistics_fd;   /* the kernel keeps run statistics while it is open */
	unsigned cpu_count;
};

static void metered_destroy(struct metered *program)
{
	if (!program)
		return;
	bpf_unit_destroy(program->unit);
	clear_fd(&program->fd);
	g_free(program->function);
	g_free(program);
}
DEFINE_OWNED(metered)

static struct bpf_prog_info read_info(int fd, struct bpf_func_info *first_function)
{
	struct bpf_prog_info info = { .func_info = (uintptr_t)first_function,
				      .nr_func_info = first_function != NULL,
				      .func_info_rec_size = first_function ? sizeof(*first_function) : 0 };

	bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){ sizeof(info) });
	return info;
}

/* On NULL, errno has the cause. */
static struct metered *metered_open(uint32_t id)
{
	int fd = bpf_prog_get_fd_by_id(id);
	struct bpf_func_info function = { 0 };

	if (fd < 0)
		return NULL;

	struct metered program = { fd, read_info(fd, &function) };
	struct btf *btf = function.type_id ? btf__load_from_kernel_by_id(program.info.btf_id) : NULL;
	const struct btf_type *type = btf ? btf__type_by_id(btf, function.type_id) : NULL;

	program.function = type ? g_strdup(btf__name_by_offset(btf, type->name_off)) : NULL;
	btf__free(btf);
	return g_memdup2(&program, sizeof(program));
}

/* The kernel keeps 15 characters of a name; BTF has all of it. */
static const char *metered_name(const struct metered *program)
{
	return program->function ?: program->info.name;
}

static void add_program(struct meter *meter, struct metered *program)
{
	for (size_t i = 0; i < meter->programs->len; i++) {
		if (((const struct metered *)meter->programs->pdata[i])->info.id == program->info.id) {
			metered_destroy(program);
			return;
		}
	}
	g_ptr_array_add(meter->programs, program);
}

static bool refuse_lookup(GError **error)
{
	return fail_errno(error, "cannot find BPF programs");
}

static bool add_by_id(struct meter *meter, uint32_t id, GError **error)
{
	struct metered *program = metered_open(id);

	if (!program && errno == ENOENT)
		return fail(error, "no BPF program has the id %u; 'bpftool prog' lists them", id);
	if (!program)
		return refuse_lookup(error);
	add_program(meter, program);
	return true;
}

static bool add_by_name(struct meter *meter, const char *name, GError **error)
{
	g_autoptr(GStringChunk) seen = g_string_chunk_new(256);
	struct suggestion suggestion = { .typed = name };
	bool found = false;

	for (uint32_t id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
		OWNED(metered) program = metered_open(id);

		if (program && (g_str_equal(name, metered_name(program)) || g_str_equal(name, program->info.name))) {
			add_program(meter, g_steal_pointer(&program));
			found = true;
		} else if (program) {
			suggestion_offer(&suggestion, g_string_chunk_insert(seen, metered_name(program)));
		}
	}
	if (errno != ENOENT)
		return refuse_lookup(error);

	g_autofree char *advice = suggestion_text(&suggestion);

	return found ||
	       fail(error, "no BPF program is called '%s'%s", name, *advice ? advice : "; 'bpftool prog' lists them");
}

static bool attach(struct metered *program, const struct event_list *events, unsigned cpu_count, GError **error)
{
	OWNED(bpf_unit)
	unit = bpf_unit_open_built_in(meter_bpf, sizeof(meter_bpf), "our probes", events->verbosity, error);
	uint32_t shape[] = { events->events->len, cpu_count };

	if (!unit)
		return false;
	bpf_map__set_initial_value(bpf_unit_map(unit, ".rodata"), shape, sizeof(shape));
	bpf_map__set_max_entries(bpf_unit_map(unit, "counters"), MAX(events->events->len, 1) * cpu_count);
	for (struct bpf_program *probe = NULL; (probe = bpf_object__next_program(unit->object, probe));)
		bpf_program__set_attach_target(probe, program->fd, program->function);
	if (!bpf_unit_load(unit, error))
		return false;
	for (size_t i = 0; i < events->events->len; i++)
		if (!bpf_map_connect(bpf_unit_map(unit, "counters"), i * cpu_count, event_list_at(events, i), error))
			return false;
	if (!bpf_unit_attach(unit, error))
		return false;
	program->unit = g_steal_pointer(&unit);
	return true;
}

static const char *obstacle(const struct metered *program, const GError *problem)
{
	if (!program->function)
		return "it has no BTF (compile it with -g)";
	if (program->info.type == BPF_PROG_TYPE_TRACING && problem->code == EINVAL)
		return "it is a tracing program, and this kernel will not attach to one";
	if (problem->code == EPERM && may_load_bpf())
		return "this kernel does not permit fentry programs";
	return problem->message;
}

static bool start_program(struct meter *meter, struct metered *program, const struct event_list *events, GError **error)
{
	g_autoptr(GError) problem = NULL;

	if (program->function && attach(program, events, meter->cpu_count, &problem))
		return true;

	g_autofree char *why = g_strdup_printf("cannot attach to BPF program %u (%s): %s", program->info.id,
					       metered_name(program), obstacle(program, problem));

	if (meter->statistics_fd < 0 && (meter->statistics_fd = bpf_enable_stats(BPF_STATS_RUN_TIME)) < 0)
		return fail(error, "%s", why);
	say("%s; giving only its runs and time, from the kernel's statistics", why);
	program->info = read_info(program->fd, NULL);
	return true;
}

struct meter *meter_create(const GPtrArray *programs, const struct event_list *events, GError **error)
{
	OWNED(meter) meter = g_new0(struct meter, 1);
	unsigned id = 0;

	libbpf_set_print(NULL);
	*meter = (struct meter){ g_ptr_array_new_with_free_func((GDestroyNotify)metered_destroy), -1,
				 libbpf_num_possible_cpus() };
	if (events->events->len > METER_MAX_EVENTS) {
		fail(error, "-b counts %d events at most", METER_MAX_EVENTS);
		return NULL;
	}
	for (size_t i = 0; i < programs->len; i++)
		if (!(cli_uint(&id, programs->pdata[i], NULL) ? add_by_id(meter, id, error)
							      : add_by_name(meter, programs->pdata[i], error)))
			return NULL;
	for (size_t i = 0; i < meter->programs->len; i++)
		if (!start_program(meter, meter->programs->pdata[i], events, error))
			return NULL;
	return g_steal_pointer(&meter);
}

void meter_destroy(struct meter *meter)
{
	if (!meter)
		return;
	g_ptr_array_unref(meter->programs);
	clear_fd(&meter->statistics_fd);
	g_free(meter);
}

size_t meter_program_count(const struct meter *meter)
{
	return meter->programs->len;
}

/* An element for each possible CPU; zeros if it cannot be read. */
static void *read_per_cpu(const struct meter *meter, const struct bpf_unit *unit, const char *name, uint32_t key)
{
	const struct bpf_map *map = bpf_unit_map(unit, name);
	void *values = g_malloc0_n(meter->cpu_count, bpf_map__value_size(map));

	bpf_map_lookup_elem(bpf_map__fd(map), &key, values);
	return values;
}

struct program_runs meter_read_runs(const struct meter *meter, size_t program)
{
	const struct metered *metered = meter->programs->pdata[program];
	struct program_runs sum = { metered_name(metered), metered->info.id, metered->unit != NULL };

	if (!metered->unit) {
		struct bpf_prog_info now = read_info(metered->fd, NULL);

		sum.count = now.run_cnt - metered->info.run_cnt;
		sum.time_ns = now.run_time_ns - metered->info.run_time_ns;
		return sum;
	}

	g_autofree struct meter_runs *runs = read_per_cpu(meter, metered->unit, "runs", 0);

	for (unsigned cpu = 0; cpu < meter->cpu_count; cpu++) {
		sum.count += runs[cpu].count;
		sum.time_ns += runs[cpu].time_ns;
	}
	return sum;
}

struct reading meter_read_event(const struct meter *meter, size_t index, unsigned cpu)
{
	struct reading sum = { 0 };

	for (size_t i = 0; i < meter->programs->len; i++) {
		const struct bpf_unit *unit = ((const struct metered *)meter->programs->pdata[i])->unit;
		g_autofree struct reading *totals = unit ? read_per_cpu(meter, unit, "totals", index) : NULL;

		if (totals)
			reading_add(&sum, totals[cpu]);
	}
	return sum;
}
