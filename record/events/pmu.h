/* The PMUs that sysfs describes: their CPUs, the fields of their configs, and their named events. */
#pragma once

#include "record/events/list.h"
#include "record/events/syntax.h"

struct pmu {
	char *name;
	char *folder;
	uint32_t type;
	GArray *cpus;	/* unsigned; NULL for all */
	bool is_core;	/* it offers the generic hardware events */
	bool is_hybrid; /* one of several core PMUs */
	bool is_uncore; /* it counts for a package or a device, never for a task */
};

/** Every PMU (struct pmu), by name. As in perf, $SYSFS_PATH stands in for /sys. */
GPtrArray *pmus_read(void);

/** None means that the machine has no hardware counters. */
size_t pmus_count_core(const GPtrArray *pmus);

/** `imc`, `uncore_imc` and `uncore_i*` all match uncore_imc_0. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);

/** Sorted. */
GStrv pmu_event_names(const struct pmu *pmu);
GStrv pmu_field_names(const struct pmu *pmu);

/** The terms that the PMU's event @name stands for, or NULL if it has none of that name, in any case. */
char *pmu_event_encoding(const struct pmu *pmu, const char *name);
/** Give @event the scale and the unit of the PMU's event @name. */
void pmu_read_unit(const struct pmu *pmu, const char *name, struct live_event *event);

bool pmu_has_field(const struct pmu *pmu, const char *name);
/** Store @value in the bits of @event's configs that the field @name covers. */
bool pmu_set_field(const struct pmu *pmu, const char *name, uint64_t value, struct live_event *event, GError **error);

/** The attr's `config` or `config1` to `config4`, by that name; or NULL. */
uint8_t *live_event_config_word(struct live_event *event, const char *name);
