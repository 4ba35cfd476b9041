#include "record/stat/place_list.h"

#include "common/cli/escape.h"
#include "record/target/proc.h"

static int topology_id(unsigned cpu, const char *file)
{
	return MAX(kernel_file_number(0, "/sys/devices/system/cpu/cpu%u/topology/%s", cpu, file), 0);
}

static char *name_of_cpu(enum breakdown breakdown, unsigned cpu)
{
	if (breakdown == BY_CPU)
		return g_strdup_printf("CPU%u", cpu);
	if (breakdown == BY_SOCKET)
		return g_strdup_printf("S%d", topology_id(cpu, "physical_package_id"));
	return g_strdup_printf("S%d-D%d-C%d", topology_id(cpu, "physical_package_id"), topology_id(cpu, "die_id"),
			       topology_id(cpu, "core_id"));
}

static char *name_of_thread(pid_t tid)
{
	struct proc_task task;
	g_autofree char *comm = escape_name(proc_read_task(tid, &task) ? task.name : "unknown");

	return g_strdup_printf("%s-%d", comm, tid);
}

/* Takes @name. Ids of one name share a place. */
static struct place *add_id(struct place_list *places, GHashTable *by_name, uint64_t id, char *name)
{
	struct place *place = g_hash_table_lookup(by_name, name);

	if (place) {
		g_free(name);
	} else {
		place = g_memdup2(&(struct place){ name }, sizeof(*place));
		g_ptr_array_add(places->all, place);
		g_hash_table_insert(by_name, name, place);
	}
	id_map_set(&places->by_id, id, place);
	return place;
}

static void place_free(void *place)
{
	g_free(((struct place *)place)->name);
	g_free(place);
}

void place_list_init(struct place_list *places, enum breakdown breakdown, const struct target *target)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	*places = (struct place_list){ breakdown, g_ptr_array_new_with_free_func(place_free) };
	if (breakdown == BY_THREAD) {
		for (size_t i = 0; i < target->threads->len; i++) {
			pid_t tid = g_array_index(target->threads, struct target_thread, i).tid;

			add_id(places, by_name, tid, name_of_thread(tid));
		}
	} else if (breakdown != BY_NOTHING) {
		for (size_t i = 0; i < target->cpus->len; i++) {
			unsigned cpu = g_array_index(target->cpus, unsigned, i);

			add_id(places, by_name, cpu, name_of_cpu(breakdown, cpu))->cpu_count++;
		}
	}
}

void place_list_deinit(struct place_list *places)
{
	id_map_deinit(&places->by_id);
	g_ptr_array_unref(places->all);
}
