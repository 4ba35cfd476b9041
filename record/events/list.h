/*
 * The events of one session, from their names to open descriptors.
 *
 *	event_list_create, event_list_add_requests	parse
 *	event_list_add_side_band			the event that carries mappings, names and forks
 *	event_list_configure				apply the sampling settings
 *	event_list_open					open, falling back where the machine requires it
 *	(map a ring for every descriptor)
 *	event_list_describe				events, ids and tracing data into a header
 *	event_list_enable ... event_list_disable
 */
#pragma once

#include "format/header.h"
#include "record/events/settings.h"
#include "record/target/target.h"

/** One perf_event_open(). */
struct event_descriptor {
	int fd;
	int cpu;     /* -1 for any */
	pid_t tid;   /* -1 for all, and in a cgroup */
	uint64_t id; /* in its records */
};

/** What an event's own text decided, which the command's settings must leave alone. */
struct event_terms {
	bool has_rate;		/* period= or freq= */
	bool has_call_graph;	/* call-graph= */
	bool has_privilege;	/* :u, :k or :h */
	bool has_guest_choice;	/* :G or :H */
	bool has_branch_filter; /* branch_type= */
	bool has_name;		/* name= */
	bool max_precision;	/* :P */
	bool sample_read;	/* :S */
	bool weak_group;	/* :W */
	enum cli_choice time, inherit;
	struct call_graph call_graph;
	uint64_t branch_filter;
};

/** What the counting tool measures itself, without the kernel. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION_TIME,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_EVENT_COUNT,
};

struct live_event {
	union {
		struct perf_event_attr attr;
		uint8_t attr_bytes[ATTR_MAX_SIZE];
	};
	char *name;
	struct live_event *leader; /* itself outside a group; members follow their leader in the list */
	char *group_name;	   /* on a leader, or NULL */
	char *filter;		   /* or NULL */
	char *tracepoint;	   /* "system:name", or NULL */
	char *payload_type;	   /* the struct that a bpf-output event carries, or NULL */
	const struct pmu *pmu;	   /* NULL for the kernel's generic events, unless the CPU is hybrid */
	double scale;		   /* from a count to `unit` */
	char *unit;		   /* or NULL */
	struct event_terms terms;
	enum tool_event tool;
	unsigned position; /* among the events as typed; all that one wildcard matched share it */
	bool is_side_band;
	bool all_tasks;	     /* it opens on whole CPUs, whatever the target, and does not wait for an exec */
	bool is_connected;   /* to a map of a user's BPF program */
	bool unsupported;    /* the machine lacks it; only when counting */
	GArray *descriptors; /* struct event_descriptor, once open */
};

struct event_list {
	GPtrArray *events;   /* struct live_event */
	unsigned verbosity;  /* 1 shows fallbacks and libbpf's log, 2 also each attr */
	GPtrArray *pmus;     /* struct pmu; read on first use */
	GPtrArray *programs; /* struct user_program */
	GPtrArray *probes;   /* struct temporary_probe */
	unsigned next_position;
	bool counting, started;
};

struct event_list *event_list_create(void);
/** Closes the descriptors. */
void event_list_destroy(struct event_list *list);
DEFINE_OWNED(event_list)

/** Add the events of one -e option. @filter, which may be NULL, goes to every tracepoint among them. */
bool event_list_parse(struct event_list *list, const char *text, const char *filter, GError **error);
/** Parse each request; or @fallback, unless NULL, if that gives no event. */
bool event_list_add_requests(struct event_list *list, const struct event_requests *requests, const char *fallback,
			     GError **error);
/** Add an event of @type and @config that the caller shapes further. The list keeps it. */
struct live_event *event_list_add(struct event_list *list, uint32_t type, uint64_t config, const char *name);
/** Add the dummy event that carries all but samples. It opens on every CPU, and wakes its reader for every record. */
struct live_event *event_list_add_side_band(struct event_list *list);

/** Make every event a sampling one. All get IDENTIFIER, sample_id_all and the same clock. */
bool event_list_configure(struct event_list *list, const struct sampling *sampling, const struct target *target,
			  GError **error);

/** Make every event a counter instead. One that the machine lacks is then marked when it is opened, not refused. */
void event_list_configure_counting(struct event_list *list, const struct target *target, bool inherit, bool on_exec);

/** The events start disabled. A refusal names the setting in the way. Attrs and names may change on the way. */
bool event_list_open(struct event_list *list, const struct target *target, GError **error);
/** Close the descriptors, so that the list can be opened again. */
void event_list_close(struct event_list *list);

/** Add the events in order, with ids and groups, and the features that go with them (tracing data, PMUs, BTF). */
bool event_list_describe(struct event_list *list, struct header *header, GError **error);

/** The side band alone, which should run before existing processes are read and through any pause. */
void event_list_enable_side_band(struct event_list *list);
/** All but the side band; then attach the BPF programs. The first call leaves to the exec what waits for it. */
bool event_list_enable(struct event_list *list, GError **error);
/** Detach the BPF programs; then disable all but the side band. */
void event_list_disable(struct event_list *list);

/** A counter's value, and for how long it was enabled and really had the hardware. The layout is the kernel's. */
struct reading {
	uint64_t value, enabled_ns, running_ns;
};

static inline void reading_add(struct reading *sum, struct reading more)
{
	*sum = (struct reading){ sum->value + more.value, sum->enabled_ns + more.enabled_ns,
				 sum->running_ns + more.running_ns };
}

/** The records that @descriptor's ring had no room for, or 0 where the kernel does not count them. */
uint64_t live_event_read_lost(const struct live_event *event, const struct event_descriptor *descriptor);

/** A new event in no list, alone in its group. */
struct live_event *live_event_create(uint32_t type, uint64_t config, const char *name);
void live_event_destroy(struct live_event *event);

/** Takes @name. */
void live_event_rename(struct live_event *event, char *name);

/** For --all-user and --all-kernel, which win over modifiers. */
void live_event_confine(struct live_event *event, bool to_user, bool to_kernel);

/** The cgroup that @event is confined to, or NULL. */
const struct target_cgroup *live_event_cgroup(const struct live_event *event, const struct target *target);

/** An empty array for live_event.descriptors, which closes what leaves it. */
GArray *event_descriptors_create(void);

const GPtrArray *event_list_pmus(struct event_list *list);

static inline bool live_event_is(const struct live_event *event, uint32_t type, uint64_t config)
{
	return event->attr.type == type && event->attr.config == config;
}

static inline struct live_event *event_list_at(const struct event_list *list, size_t index)
{
	return g_ptr_array_index(list->events, index);
}

static inline struct event_descriptor *live_event_descriptor(const struct live_event *event, size_t index)
{
	return &g_array_index(event->descriptors, struct event_descriptor, index);
}
