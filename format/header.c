#include "format/header.h"

static void event_free(void *pointer)
{
	struct event *event = pointer;

	g_free(event->name);
	g_free(event->group_name);
	g_array_unref(event->ids);
	g_free(event);
}

struct header *header_create(void)
{
	struct header *header = g_new0(struct header, 1);

	header->events = g_ptr_array_new_with_free_func(event_free);
	return header;
}

void header_destroy(struct header *header)
{
	if (!header)
		return;
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		g_bytes_unref(header->features[i]);
	g_ptr_array_unref(header->events);
	id_map_deinit(&header->event_by_id);
	g_free(header);
}

struct event *header_add_event(struct header *header, const void *attr, size_t attr_size, const char *name)
{
	struct event *event = g_new0(struct event, 1);

	memcpy(event->attr_bytes, attr, MIN(attr_size, ATTR_MAX_SIZE));
	event->name = name ? g_strdup(name) : event_default_name(&event->attr);
	event->ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	event->index = event->leader = header->events->len;
	event->layout = record_layout_of(&event->attr);
	g_ptr_array_add(header->events, event);
	return event;
}

void header_add_id(struct header *header, struct event *event, uint64_t id)
{
	g_array_append_val(event->ids, id);
	id_map_set(&header->event_by_id, id, event);
}

void header_set_feature(struct header *header, enum feature feature, GBytes *payload)
{
	g_bytes_unref(header->features[feature]);
	header->features[feature] = payload;
}
