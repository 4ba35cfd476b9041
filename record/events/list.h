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
	bool has_rate;	       /* period= or freq= */
	bool has_call_graph;   /* call-graph= */
	bool has_privilege;    /* :u, :k or :h */
	bool has_guest_choice; /* :G or :H */
	bool max_precision;    /* :P */
	bool sample_read;      /* :S */
	bool weak_group;       /* :W */
	enum cli_choice time, inherit;
	struct call_graph call_graph;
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
	GArray *cpus;		   /* unsigned; those that its PMU serves, or NULL for all */
	bool is_uncore;		   /* it counts for a package, never for a task */
	double scale;		   /* from a count to `unit` */
	char *unit;		   /* or NULL */
	struct event_terms terms;
	bool is_side_band;
	bool unsupported;    /* the machine lacks it; only when counting */
	GArray *descriptors; /* struct event_descriptor, once open */
};

struct event_list {
	GPtrArray *events; /* struct live_event */
	struct event_list_private *private;
};

struct event_list *event_list_create(void);
/** Closes the descriptors. */
void event_list_destroy(struct event_list *list);
DEFINE_OWNED(event_list)

/** Add the events of one -e option. @filter, which may be NULL, goes to the last of them, wildcards included. */
bool event_list_parse(struct event_list *list, const char *text, const char *filter, GError **error);
/** Parse each request; or @fallback, unless NULL, if there is none. */
bool event_list_add_requests(struct event_list *list, const struct event_requests *requests, const char *fallback,
			     GError **error);
/** Add an event of @type and @config that the caller shapes further. The list keeps it. */
struct live_event *event_list_add(struct event_list *list, uint32_t type, uint64_t config, const char *name);
/** Add the dummy event that carries all but samples, and wakes its ring's reader for every record. */
struct live_event *event_list_add_side_band(struct event_list *list);

/** Make every event a sampling one. All get IDENTIFIER, sample_id_all and the same clock. */
bool event_list_configure(struct event_list *list, const struct sampling *sampling, const struct target *target,
			  GError **error);

/** The events start disabled. A refusal names the setting in the way. Attrs and names may change on the way. */
bool event_list_open(struct event_list *list, const struct target *target, GError **error);
/** Open every event on one more thread, for one that appeared while the others were opened. */
bool event_list_open_thread(struct event_list *list, const struct target *target, pid_t tid, GError **error);

/** Add the events in order, with ids and groups, and the features that go with them (tracing data, PMUs, BTF). */
bool event_list_describe(const struct event_list *list, struct header *header, GError **error);

/** The side band alone, which should run before existing processes are read and through any pause. */
void event_list_enable_side_band(struct event_list *list);
/** All but the side band; then attach the BPF programs. The first call leaves to the exec what waits for it. */
bool event_list_enable(struct event_list *list, GError **error);
/** Detach the BPF programs; then disable all but the side band. */
void event_list_disable(struct event_list *list);

/** The records that @descriptor's ring had no room for, or 0 where the kernel does not count them. */
uint64_t live_event_read_lost(const struct live_event *event, const struct event_descriptor *descriptor);

static inline struct live_event *event_list_at(const struct event_list *list, size_t index)
{
	return g_ptr_array_index(list->events, index);
}

static inline struct event_descriptor *live_event_descriptor(const struct live_event *event, size_t index)
{
	return &g_array_index(event->descriptors, struct event_descriptor, index);
}
