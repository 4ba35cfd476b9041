/*
 * One BPF object file on its way into the kernel: open, adjust through libbpf, load, connect, attach.
 *
 * libbpf says nothing unless asked to, and a failure becomes one message with the cause and the cure.
 */
#pragma once

#include "record/events/list.h"

#include <bpf/libbpf.h>

struct bpf_unit {
	struct bpf_object *object;
	char *name; /* for messages */
	GBytes *image;
	GPtrArray *links;  /* struct bpf_link, while attached */
	GString *warnings; /* libbpf's, during the last step */
	bool verbose;
};

/** Keeps a reference to @image. With @verbose, libbpf's log goes to standard error. */
struct bpf_unit *bpf_unit_open(GBytes *image, const char *name, bool verbose, GError **error);
/** For an array that rules.mk has made of one of our own programs. */
struct bpf_unit *bpf_unit_open_built_in(const void *bytes, size_t size, const char *name, bool verbose, GError **error);
void bpf_unit_destroy(struct bpf_unit *unit);
DEFINE_OWNED(bpf_unit)

static inline struct bpf_map *bpf_unit_map(const struct bpf_unit *unit, const char *name)
{
	return bpf_object__find_map_by_name(unit->object, name);
}

/** The error's code is the kernel's errno, here and in bpf_unit_attach(). */
bool bpf_unit_load(struct bpf_unit *unit, GError **error);

/** Store each of @event's descriptors in the perf event array @map, at @first_slot plus its CPU. */
bool bpf_map_connect(const struct bpf_map *map, unsigned first_slot, const struct live_event *event, GError **error);

/** Attach every program that was loaded, by the name of its section. Enable the events that they write to first. */
bool bpf_unit_attach(struct bpf_unit *unit, GError **error);
/** Detach, without waiting for the runs that have begun. */
void bpf_unit_unlink(struct bpf_unit *unit);

/** When it returns, no program is still running, so the events can be disabled without refusing any output. */
void bpf_unit_detach(struct bpf_unit *unit);

/** Whether we have the capabilities that tracing programs need. */
bool may_load_bpf(void);
